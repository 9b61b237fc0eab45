// The front end of every op on rows. An op names its operands and their roles, and hands them over with its function.
#pragma once

#include "../operands/align.hpp"
#include "contiguous.hpp"
#include "stage.hpp"

ACTMATH_BEGIN_DETAIL

// Aligns a call and checks its memory. The strides of an empty operand may be anything, so it is skipped.
ACTMATH_NOINLINE inline void prepare_rows(Call& call, const Alignment& alignment, Shape& storage) {
  prepare(call, alignment, storage);
  if (count_of(*call.result) > 0) return;
  for (Operand& a : call) {
    if (count_of(a.shape) == 0) a.access = Access::kSkip;
  }
}

// It has a frame of its own, so that its plan takes no stack in a call with sums.
template <class Sum>
ACTMATH_NOINLINE void run_rows_without_sums(const Call& call, const RowKernel& kernel, const CausalMask& causal,
                                            Executor executor) {
  const LoopAxes axes = axes_of_rows(call, causal);
  run_tiles<RowStage<Sum>>(RowPlan(call, axes, kernel, causal), executor);
}

// Runs a call that has been checked. `Sum` is the computing type of an op whose outputs may be sums, and else void.
template <class Sum>
ACTMATH_NOINLINE void run_planned_rows(const Call& call, const RowKernel& kernel, const CausalMask& causal,
                                       Executor executor) {
  const bool has_rows = count_of_rows(*call.result, call.row_axis) > 0;
  if constexpr (!std::is_void_v<Sum>) {
    const OperandSet sums = sums_of(call);
    if (!has_rows) return write_empty_sums(call, sums);
    for_each_kind_of_sum(call, sums, [&](const SummedOutputs& now) {
      const LoopAxes axes = axes_of_rows(call, causal);
      const RowPlan plan(call, axes, kernel, causal, now.all, now.lead);
      Summation<Sum, RowStage<Sum>, RowPlan>(plan, now.all).run(executor);
    });
    if (!sums.empty()) return;
  }
  if (has_rows && writes_anything(call)) run_rows_without_sums<Sum>(call, kernel, causal, executor);
}

// Runs a call if it is contiguous, needs no executor and is best taken along its rows. Returns whether it has.
template <class Op, class... Operands>
ACTMATH_CALL_INLINE bool ran_contiguous_rows(Op& op, Index axis, const CausalMask& causal, Executor executor,
                                             const Operand& first, const Operands&... rest) {
  Tile tiles[Op::kOperands + Op::kScratchRows];
  RowGroup group;
  const ContiguousRows rows = contiguous_rows<Op::kInputs>({first, rest...}, axis, tiles, group);
  if (rows.count == 0 || (rows.count >= kMinRowsAcross && rows.length < kMinLengthAlong)) return false;
  if (rows.count > 1 && task_count(executor, rows.count * rows.length, grain_of(Cost::kExp)) > 1) return false;
  op.prepare(rows.axis, first, rest...);
  group.rows = rows.count;
  group.length = rows.length;
  const Index matrix_rows = causal.is_active ? first.shape[rows.axis - 1] : rows.count;
  run_contiguous_rows(op, group, tiles, causal, matrix_rows);
  return true;
}

template <class Op, class... Operands>
ACTMATH_FORCE_INLINE void launch_planned_rows(const char* name, Op op, const Alignment& alignment,
                                              const CausalMask& causal, Executor executor, const Operands&... each) {
  Operand operands[] = {each...};
  Call call{name, operands, Op::kOperands};
  Shape storage{0};
  prepare_rows(call, alignment, storage);
  op.prepare(call.row_axis, each...);
  run_planned_rows<std::conditional_t<Op::kSums, typename Op::Lane, void>>(call, row_kernel_of(op), causal, executor);
}

// The operands are the inputs, then the outputs.
template <class Op, class... Operands>
ACTMATH_FORCE_INLINE void launch_rows(const char* name, Op op, const Alignment& alignment, const CausalMask& causal,
                                      Executor executor, const Operands&... each) {
  static_assert(sizeof...(each) == Op::kOperands);
  if (ran_contiguous_rows(op, alignment.row_axis, causal, executor, each...)) return;
  launch_planned_rows(name, op, alignment, causal, executor, each...);
}

ACTMATH_END_DETAIL
