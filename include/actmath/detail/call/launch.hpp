// The front end of every element-wise op. An op names its operands and their roles, and hands them over with a routine.
#pragma once

#include "../engine/few.hpp"
#include "../engine/tile_loop.hpp"
#include "../loop/stage.hpp"
#include "align.hpp"
#include "dense.hpp"
#include "short.hpp"

ACTMATH_BEGIN_DETAIL

// An op whose outputs may be sums includes launch_broadcast.hpp, which provides these.
struct BroadcastLauncher;
struct SumRunners {
  void (*dense)(const DenseCall& call, const Routine& routine, Port* ports) = nullptr;
  void (*planned)(const Job& job, unsigned sums, Executor executor) = nullptr;
};

// For a call that has been aligned to `result`.
ACTMATH_NOINLINE inline void run_planned(const Call& call, const Shape& result, const Routine& routine,
                                         SumRunners with_sums, Executor executor) {
  check_operands(call, result);
  if (&result != &call[0].shape) check_count(call.op, "the result", result);
  const Index elements = count_of(result);
  unsigned outputs = 0;
  unsigned sums = 0;
  for (int i = 0; i < call.count; ++i) {
    if (call[i].written()) (count_of(call[i].shape) != elements ? sums : outputs) |= 1U << i;
  }
  const Job job{result, call.operands, call.count, routine};
  if (sums != 0) return with_sums.planned(job, sums, executor);
  if (outputs != 0 && elements > 0) run_without_sums(job, executor);
}

// The operands are the inputs, then the outputs.
ACTMATH_NOINLINE inline void run_elementwise(const char* op, Operand* operands, int count, const Alignment& rule,
                                             const Routine& routine, SumRunners with_sums, Executor executor) {
  DenseCall call({op, operands, count});
  const Shape& first = operands[0].shape;
  Shape storage{0};  // an empty one would be cleared, which takes 10 ns
  const Shape& result = call.are_all_alike ? first : rule.align(call, rule, storage);
  const bool shares_out = executor && call.size >= 2 * grain_of(routine.cost);
  const bool is_one_tile = call.size > 0 && &result == &first && !shares_out &&
                           (call.is_one_row || (rule.cut_into_rows != nullptr && rule.cut_into_rows(call, routine)));
  if (!is_one_tile) return run_planned(call, result, routine, with_sums, executor);
  Port ports[kMaxOperands];
  if (!call.check(ports)) return;
  if (call.sums != 0) return with_sums.dense(call, routine, ports);
  if (call.cols >= routine.register_lanes) return routine.kernel(routine.pass, ports);
  run_short_rows({first, operands, count, routine}, ports);
}

// `Inputs` and `Outputs` are the Types of the operands' elements.
template <class Inputs, class Outputs, class Pass, class... Operands>
ACTMATH_FORCE_INLINE void launch(const char* op, const Pass& pass, const Alignment& rule, Executor executor,
                                 const Operands&... each) {
  Operand operands[] = {each...};
  SumRunners with_sums;
  if constexpr (Pass::kSums) with_sums = std::enable_if_t<Pass::kSums, BroadcastLauncher>::sum_runners();
  run_elementwise(op, operands, sizeof...(each), rule, routine_of(pass, Inputs{}, Outputs{}), with_sums, executor);
}

// A call of an op with one input: forward, or backward with a dy. `name` is that of the first operand, x or y.
template <class T, class Pass, class... Dy>
ACTMATH_NOINLINE void launch_any_unary(const char* op, const Pass& pass, Executor executor, const View<T>& out,
                                       const char* name, const View<const T>& first, const Dy&... dy) {
  Alignment rule;
  if constexpr (Pass::kSums) rule = std::enable_if_t<Pass::kSums, BroadcastLauncher>::rule();
  launch<Types<T, Repeat<T, sizeof(Dy)>...>, Types<T>>(
      op, pass, rule, executor, operand(name, first), operand("dy", dy, Role::kSeed)...,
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
