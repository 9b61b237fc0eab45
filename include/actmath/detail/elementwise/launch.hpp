// The front end of every element-wise op. An op names its operands and their roles, and hands them over with a functor.
#pragma once

#include "../operands/align.hpp"
#include "../operands/contiguous.hpp"
#include "../operands/matrices.hpp"
#include "few.hpp"
#include "stage.hpp"
#include "tile_loop.hpp"

ACTMATH_BEGIN_DETAIL

// An op whose functor has kSums includes summing_stage.hpp, which defines this.
template <class T>
bool ran_with_sums(const Call& call, const Kernel& kernel, Executor executor);

// Runs a call if it is one tile that the kernel can take as it lies, and returns whether it has.
ACTMATH_FORCE_INLINE bool ran_as_one_tile(const Call& call, const LoopAxes& axes, const Kernel& kernel) {
  if (axes.layers().extent > 1 || wanted_fold(call, axes, kernel, false) > 1) return false;
  Tile tiles[kMaxOperands];
  TileModes modes;
  for (int i = 0; i < call.count; ++i) {
    if (!lies_in_order(call, axes, i, false)) return false;
    tiles[i] = {call[i].data, axes.rows().extent, axes.cols().extent, axes.rows().stride[i], axes.cols().stride[i]};
    set_mode(modes, i, call[i], tiles[i].col_stride == 0);
  }
  kernel(tiles, modes);
  return true;
}

ACTMATH_NOINLINE inline void run_without_sums(const Call& call, const Kernel& kernel, Executor executor) {
  const Index elements = count_of(*call.result);
  if (elements == 0 || !writes_anything(call)) return;
  const LoopAxes axes = axes_of_tiles(call);
  if (task_count(executor, elements, grain_of(kernel.cost)) == 1 && ran_as_one_tile(call, axes, kernel)) return;
  run_tiles<Stage>(Plan(call, axes, kernel), executor);
}

// It takes only calls that are too small for an executor.
ACTMATH_NOINLINE inline bool ran_on_matrices(const Call& call, const Kernel& kernel, int sum_size) {
  Tile tiles[kMaxOperands];
  TileModes modes;
  if (!MatricesAsTile(call[0], sum_size).recognise(call, 2 * grain_of(kernel.cost), tiles, modes)) return false;
  for (int i = 0; !modes.summed.empty() && i < call.count; ++i) {
    if (modes.summed.contains(i)) std::memset(tiles[i].data, 0, static_cast<std::size_t>(tiles[i].cols * sum_size));
  }
  kernel(tiles, modes);
  return true;
}

// The general call. `Sum` is the computing type of a functor whose outputs may be sums, and else void.
template <class Sum>
ACTMATH_NOINLINE void run_elementwise(Call& call, const Alignment& alignment, const Kernel& kernel, Executor executor) {
  constexpr int kSumSize = sizeof(std::conditional_t<std::is_void_v<Sum>, char, Sum>);
  if (may_be_matrices(call, alignment) && ran_on_matrices(call, kernel, kSumSize)) return;
  Shape storage{0};  // an empty one would be cleared, which takes 10 ns
  prepare(call, alignment, storage);
  if constexpr (!std::is_void_v<Sum>) {
    if (ran_with_sums<Sum>(call, kernel, executor)) return;
  }
  run_without_sums(call, kernel, executor);
}

// Runs a call if it is contiguous and needs no executor, and returns whether it has. Only operands that all have the
// computing type make a short call.
template <class Functor, class... In, class... Out, class... Operands>
ACTMATH_CALL_INLINE bool ran_contiguous(const Functor& functor, Types<In...> inputs, Types<Out...> outputs,
                                        Executor executor, const Operands&... each) {
  using T = std::common_type_t<ComputeOf<In>...>;
  const ContiguousCall call = contiguous_call<sizeof...(In)>({each...});
  if (call.count == 0) return false;
  if constexpr ((std::is_same_v<In, T> && ...) && (std::is_same_v<Out, T> && ...)) {
    if (call.count <= Functor::kMaxShortCall && has_short_backend<Functor::kFitsArmv7>()) {
      const auto& its_form = for_single_registers(functor);
      const Few few{static_cast<int>(call.count), static_cast<std::uint16_t>(call.modes.constant.bits),
                    static_cast<std::uint16_t>(call.modes.added.bits >> sizeof...(In))};
      FewLoop<ShortBackend, Bare<decltype(its_form)>, Types<In...>, Types<Out...>>::call(
          its_form, few, reinterpret_cast<T*>(each.skipped() ? nullptr : each.data)...);
      return true;
    }
  }
  if (task_count(executor, call.count, grain_of(Functor::kCost)) > 1) return false;
  const Tile tiles[] = {Tile{each.data, 1, call.count, 0, each.size}...};
  kernel_of(functor, inputs, outputs)(tiles, {call.modes});
  return true;
}

template <class... In, class... Out>
std::common_type_t<ComputeOf<In>..., ComputeOf<Out>...> computing_type(Types<In...>, Types<Out...>);

// `Inputs` and `Outputs` are the Types of the operands' elements. The operands are the inputs, then the outputs.
template <class Inputs, class Outputs, class Functor, class... Operands>
ACTMATH_FORCE_INLINE void launch(const char* op, const Functor& functor, const Alignment& alignment, Executor executor,
                                 const Operands&... each) {
  if (ran_contiguous(functor, Inputs{}, Outputs{}, executor, each...)) return;
  using Sum = std::conditional_t<Functor::kSums, decltype(computing_type(Inputs{}, Outputs{})), void>;
  Operand operands[] = {each...};
  Call call{op, operands, sizeof...(each)};
  run_elementwise<Sum>(call, alignment, kernel_of(functor, Inputs{}, Outputs{}), executor);
}

// The alignment of a functor of one input. Only a user's formula, whose output may be a sum, has another.
template <class Functor>
ACTMATH_FORCE_INLINE Alignment alignment_of(const Functor& /*unused*/) {
  return alike();
}

// A call of an op with one input: forward, or backward with a dy. `name` is that of the first operand, x or y.
template <class T, class Functor, class... Dy>
ACTMATH_FORCE_INLINE void launch_unary(const char* op, const Functor& functor, Executor executor, const View<T>& out,
                                       const char* name, const View<const T>& first, const Dy&... dy) {
  launch<Types<T, Repeat<T, sizeof(Dy)>...>, Types<T>>(
      op, functor, alignment_of(functor), executor, operand(name, first), operand("dy", dy, Role::kSeed)...,
      operand(sizeof...(dy) > 0 ? "dx" : "y", out, Functor::kSums ? Role::kSummable : Role::kFull));
}

ACTMATH_END_DETAIL
