// The front end of an element-wise op whose outputs may be sums. Other ops do not compile it.
#pragma once

#include "../loop/sums.hpp"
#include "launch.hpp"

ACTMATH_BEGIN_DETAIL

struct SumLauncher {
  static ACTMATH_FORCE_INLINE SumRunners runners() { return {&run_dense, &run_with_sums}; }

  // A sum of everything is first added up like the other sums.
  ACTMATH_NOINLINE static void run_dense(const DenseCall& call, const Routine& routine, Port* ports) {
    using Span = DenseCall::Span;
    alignas(64) Byte scratch[kScratchBytes];
    const Index totals = call.count_of_totals(), room = call.room(), bytes = call.bytes_of_sum(routine);
    const Index low_parts = routine.in_double ? room : 0, size = routine.in_double ? 8 : 4;
    std::memset(scratch, 0, static_cast<std::size_t>(call.count_of_sums() * bytes));
    Byte* next = scratch;
    for (int i = 0; i < call.count_; ++i) {
      if ((call.sums_ >> i & 1U) == 0) continue;
      ports[i].set(make_tile(next, call.rows_, call.cols_, call.is_summed(Span::kColumn) ? 8 : 0, 0),
                   call.is_summed(Span::kRow) ? Access::kSumColumns : Access::kSumRows);
      ports[i].low_parts = static_cast<int>(low_parts);
      next += bytes, ports[i].partial_sums = next - room * size;
    }
    routine.kernel(routine.pass, ports);
    for (int i = 0; i < call.count_; ++i) {
      if ((call.sums_ >> i & 1U) == 0) continue;
      const Operand& a = call.operands_[i];
      const Totals sum(reinterpret_cast<double*>(address(ports[i].tile)), low_parts);
      if (call.spans_[i] == Span::kNothing) sum.add_up_runs(1, totals);
      sum.write(a, a.data, a.size, call.spans_[i] == Span::kNothing ? 1 : totals);
    }
  }
};

ACTMATH_END_DETAIL
