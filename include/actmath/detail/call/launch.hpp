// The front end of every element-wise op. An op names its operands and their roles, and hands them over with a routine.
#pragma once

#include "../engine/few.hpp"
#include "../engine/tile_loop.hpp"
#include "../loop/sums.hpp"
#include "align.hpp"
#include "short.hpp"

ACTMATH_BEGIN_DETAIL

// The commonest calls need no alignment and no plan: every operand is dense and lies as the first does, or is an input
// of one number. Returns their number of elements, or 0 for any other call.
inline Index count_if_alike(const Operand* operands, int count) {
  const Operand& first = operands[0];
  for (const Operand* a = operands; a != operands + count; ++a) {
    if (a->skipped()) continue;
    if (a->marks.has_axis || a->marks.is_sum) return 0;
    if (a->shape.rank() == 0 && !a->written() && a->role != Role::kFull) continue;
    if (a->role == Role::kGradient && operands[a->input].shape.rank() != first.shape.rank()) return 0;
    if (!lie_alike(a->shape, a->strides, first.shape, first.strides)) return 0;
  }
  return dense_count(first.shape, first.strides);
}

// Only ops whose outputs may be sums pass this on, so that the others do not compile it.
using RunWithSums = void (*)(const Job& job, unsigned sums, Executor executor);

// The operands are the inputs, then the outputs.
ACTMATH_NOINLINE inline void run_elementwise(const char* op, Operand* operands, int count, const Alignment& rule,
                                             const Routine& routine, RunWithSums with_sums, Executor executor) {
  const Index alike = count_if_alike(operands, count);
  if (alike > 0 && (!executor || alike < 2 * grain_of(routine.cost))) {
    check_operands(op, operands, count, operands[0].shape, /*all_dense=*/true);
    Port ports[kMaxOperands];
    bool writes = false;
    for (int i = 0; i < count; ++i) {
      const Operand& a = operands[i];
      const bool is_constant = a.skipped() || (a.shape.rank() == 0 && !a.written());
      ports[i].set(make_tile(a.data, 1, alike, 0, is_constant ? 0 : a.size), a.access);
      writes = writes || a.written();
    }
    if (!writes) return;
    if (alike >= routine.register_lanes) return routine.kernel(routine.pass, ports);
    return run_short_rows({operands[0].shape, operands, count, routine}, ports);
  }
  const Shape shape = prepare(op, operands, count, rule);
  const Index elements = count_of(shape);
  unsigned outputs = 0;
  unsigned sums = 0;
  for (int i = 0; i < count; ++i) {
    if (operands[i].written()) (count_of(operands[i].shape) != elements ? sums : outputs) |= 1U << i;
  }
  const Job job{shape, operands, count, routine};
  if (sums != 0) return with_sums(job, sums, executor);
  if (outputs != 0 && elements > 0) run_without_sums(job, executor);
}

// `Inputs` and `Outputs` are the Types of the operands' elements.
template <class Inputs, class Outputs, class Pass, class... Operands>
ACTMATH_FORCE_INLINE void launch(const char* op, const Pass& pass, const Alignment& rule, Executor executor,
                                 const Operands&... each) {
  Operand operands[] = {each...};
  RunWithSums with_sums = nullptr;
  if constexpr (Pass::kSums) with_sums = &run_with_sums;
  run_elementwise(op, operands, sizeof...(each), rule, routine_of(pass, Inputs{}, Outputs{}), with_sums, executor);
}

// A call of an op with one input: forward, or backward with a dy. `name` is that of the first operand, x or y.
template <class T, class Pass, class... Dy>
ACTMATH_NOINLINE void launch_any_unary(const char* op, const Pass& pass, Executor executor, const View<T>& out,
                                       const char* name, const View<const T>& first, const Dy&... dy) {
  launch<Types<T, Repeat<T, sizeof(Dy)>...>, Types<T>>(
      op, pass, {}, executor, operand(name, first), operand("dy", dy, Role::kSeed)...,
      operand(sizeof...(dy) > 0 ? "dx" : "y", out, Pass::kSums ? Role::kSummable : Role::kFull));
}

template <class T, class Pass, class... Dy>
ACTMATH_FORCE_INLINE void launch_unary(const char* op, const Pass& pass, Executor executor, const View<T>& out,
                                       const char* name, const View<const T>& first, const Dy&... dy) {
  if constexpr (std::is_floating_point_v<T>) {
    const Index count = count_if_short(kMaxShortCall, out, first, dy...);
    if (count > 0)
      return ShortBackend::kernel<ShortLoop<Pass, T>>(&pass, count, out.data(), first.data(), dy.data()...);
  }
  launch_any_unary(op, pass, executor, out, name, first, dy...);
}

ACTMATH_END_DETAIL
