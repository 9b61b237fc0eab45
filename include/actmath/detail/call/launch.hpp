// The front end of every element-wise op. An op names its operands and their roles, and hands them over with a routine.
#pragma once

#include "../engine/few.hpp"
#include "../engine/tile_loop.hpp"
#include "dense.hpp"
#include "short.hpp"

ACTMATH_BEGIN_DETAIL

// An op whose outputs may be sums includes launch_sums.hpp, which provides these.
struct SumLauncher;
struct SumRunners {
  void (*dense)(const DenseCall& call, const Routine& routine, Port* ports) = nullptr;
  void (*planned)(const Job& job, unsigned sums, Executor executor) = nullptr;
};

// The operands are the inputs, then the outputs.
ACTMATH_NOINLINE inline void run_elementwise(const char* op, Operand* operands, int count, const Alignment& rule,
                                             const Routine& routine, SumRunners with_sums, Executor executor) {
  const DenseCall dense(operands, count, rule);
  if (dense.fits(routine, static_cast<bool>(executor))) {
    Port ports[kMaxOperands];
    if (!dense.check(op, ports)) return;
    if (dense.has_sums()) return with_sums.dense(dense, routine, ports);
    if (ports[0].tile.cols() >= routine.register_lanes) return routine.kernel(routine.pass, ports);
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
  if (sums != 0) return with_sums.planned(job, sums, executor);
  if (outputs != 0 && elements > 0) run_without_sums(job, executor);
}

// `Inputs` and `Outputs` are the Types of the operands' elements.
template <class Inputs, class Outputs, class Pass, class... Operands>
ACTMATH_FORCE_INLINE void launch(const char* op, const Pass& pass, const Alignment& rule, Executor executor,
                                 const Operands&... each) {
  Operand operands[] = {each...};
  SumRunners with_sums;
  if constexpr (Pass::kSums) with_sums = std::enable_if_t<Pass::kSums, SumLauncher>::runners();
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
