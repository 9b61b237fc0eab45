// The front end of an op on rows whose outputs may be sums. Other ops on rows do not compile it.
#pragma once

#include "../operands/counted_once.hpp"
#include "launch.hpp"
#include "row_summation.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
ACTMATH_NOINLINE void run_summed_rows(const RowJob<T>& job, RowProgram<SummedRows<T>> program, const void* parameters,
                                      Executor executor) {
  const Call call{"", job.operands, job.count};
  if (has_work(call, job.shape, job.axis)) return RowSummation<T>(job, program, parameters, executor).run();
  for (const Operand& a : call) {
    if (a.access == Access::kWrite) write_zeros(a);
  }
}

// Runs a checked job.
template <class Program, class T>
ACTMATH_FORCE_INLINE void run_summed_program(const RowJob<T>& job, const typename Program::Parameters& parameters,
                                             Executor executor) {
  run_summed_rows<T>(job, &run_erased<Program, SummedRows<T>>, &parameters, executor);
}

// Checks a call whose inputs broadcast, and returns the result's shape. It counts the axis from the first.
ACTMATH_NOINLINE inline const Shape& prepare_broadcast_rows(const Call& call, Index& axis, Shape& storage) {
  Alignment rule;
  if (axis >= -kMaxRank && axis < kMaxRank) rule.row_axis = static_cast<int>(axis);
  const Shape& result = Broadcaster::align(call, rule, storage);
  axis = checked_axis(call.op, axis, "the result", result);
  for (Operand& a : call) {
    if (a.role == Role::kPerRow && !a.skipped())
      match_rows(call.op, a, "the result", result, static_cast<int>(axis), a.written());
  }
  check_counted_once(call, result, static_cast<int>(axis));
  check_operands(call, result);
  if (&result != &call[0].shape) check_count(call.op, "the result", result);
  skip_empty_operands(call, result);
  return result;
}

// A call of a formula. The operands are the inputs, then the outputs, which have elements of these types.
template <class Program, class... In, class... Out, class... Operands>
ACTMATH_FORCE_INLINE void launch_formula_on_rows(const typename Program::Parameters& program, Types<In...> /*unused*/,
                                                 Types<Out...> /*unused*/, Executor executor, const Operands&... each) {
  using T = typename Program::Parameters::Lane;
  constexpr int kCount = sizeof...(each);
  constexpr RowNeeds kNeeds = Program::kNeeds;
  Operand operands[] = {each...};
  const Converter converters[] = {converter<In, T>()..., converter<T, Out>()...};
  Shape storage{0};
  Index axis = program.axis;
  const Shape& result = prepare_broadcast_rows({"formula", operands, kCount}, axis, storage);
  run_summed_program<Program, T>({result, operands, kCount, static_cast<int>(axis), converters, kNeeds}, program,
                                 executor);
}

ACTMATH_END_DETAIL
