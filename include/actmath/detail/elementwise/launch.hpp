// The front end of every element-wise op. An op names its operands and their roles, and hands them over with a routine.
#pragma once

#include "../operands/align.hpp"
#include "../operands/contiguous.hpp"
#include "dense.hpp"
#include "stage.hpp"
#include "tile_loop.hpp"

ACTMATH_BEGIN_DETAIL

// The rule of an op that broadcasts, with the last three members of Alignment. launch_broadcast.hpp defines it.
template <bool kSums>
ACTMATH_CALL_INLINE Alignment broadcasting(int start = -1, bool by_user = false, const char* layout = nullptr);

// For a call that has been aligned to `result`.
ACTMATH_NOINLINE inline void run_planned(const Call& call, const Shape& result, const Kernel& kernel,
                                         const Alignment& rule, Executor executor) {
  check_operands(call, result);
  if (&result != &call[0].shape) check_count(call.op, "the result", result);
  const Index elements = count_of(result);
  unsigned outputs = 0;
  unsigned sums = 0;
  for (int i = 0; i < call.count; ++i) {
    if (call[i].written()) (count_of(call[i].shape) != elements ? sums : outputs) |= 1U << i;
  }
  const Job job{result, call.operands, call.count, kernel};
  if (sums != 0) return rule.sum_by_plan(job, sums, executor);
  if (outputs != 0 && elements > 0) run_without_sums(job, executor);
}

ACTMATH_CALL_INLINE void run_one_tile(const DenseCall& call, const Kernel& kernel, const Alignment& rule) {
  Port ports[kMaxOperands];
  if (!call.check(ports)) return;
  if (call.sums != 0) return rule.sum_one_tile(call, kernel, ports);
  if (call.cols >= kernel.register_lanes) return kernel.function(kernel.functor, ports);
  run_short_rows({call[0].shape, call.operands, call.count, kernel}, ports);
}

// The operands are the inputs, then the outputs.
ACTMATH_NOINLINE inline void run_elementwise(const char* op, Operand* operands, int count, const Alignment& rule,
                                             const Kernel& kernel, Executor executor) {
  DenseCall call({op, operands, count});
  const Shape& first = operands[0].shape;
  Shape storage{0};  // an empty one would be cleared, which takes 10 ns
  const Shape& result = call.are_all_alike() ? first : rule.align(call, rule, storage);
  const bool shares_out = executor && call.size >= 2 * grain_of(kernel.cost);
  const bool is_one_tile = call.size > 0 && &result == &first && !shares_out &&
                           (call.is_one_row || (rule.cut_into_rows != nullptr && rule.cut_into_rows(call, kernel)));
  if (!is_one_tile) return run_planned(call, result, kernel, rule, executor);
  run_one_tile(call, kernel, rule);
}

// The most elements of a contiguous call that is short. Beyond, a CPU with full-width AVX-512 runs the tile loop
// faster.
inline constexpr int kMaxShortCall = 48;

// From this many elements on, the operands do not fit the second-level cache.
inline constexpr Index kLargeCall = 1 << 19;

// Runs a call if it is plain and needs no executor, and returns whether it has. Only operands that all have the
// computing type make a short call.
template <class Functor, class... In, class... Out, class... Operands>
ACTMATH_CALL_INLINE bool ran_contiguous(const Functor& functor, Types<In...> inputs, Types<Out...> outputs,
                                        Executor executor, const Operands&... each) {
  using T = std::common_type_t<ComputeOf<In>...>;
  const Few few = contiguous_call<sizeof...(In)>({each...});
  if constexpr ((std::is_same_v<In, T> && ...) && (std::is_same_v<Out, T> && ...)) {
    if (few.count > 0 && few.count <= kMaxShortCall && has_short_backend<Functor::kFitsArmv7>()) {
      const auto& its_form = for_short_calls(functor);
      FewLoop<ShortBackend, Bare<decltype(its_form)>, Types<In...>, Types<Out...>>::call(
          its_form, few, reinterpret_cast<T*>(each.skipped() ? nullptr : each.data)...);
      return true;
    }
  }
  if (few.count < kMinCols || (executor && few.count >= 2 * grain_of(Functor::kCost))) return false;
  Port ports[sizeof...(each)];
  int i = 0;
  ((ports[i].set(make_tile(each.data, 1, few.count, 0, (few.constant >> i & 1) != 0 ? 0 : each.size), each.access),
    ports[i].is_rounded_number = each.is_rounded_number(), ++i),
   ...);
  kernel_of(functor, inputs, outputs, few.count >= kLargeCall).function(&functor, ports);
  return true;
}

// `Inputs` and `Outputs` are the Types of the operands' elements.
template <class Inputs, class Outputs, class Functor, class... Operands>
ACTMATH_FORCE_INLINE void launch(const char* op, const Functor& functor, const Alignment& rule, Executor executor,
                                 const Operands&... each) {
  if (ran_contiguous(functor, Inputs{}, Outputs{}, executor, each...)) return;
  Operand operands[] = {each...};
  const bool is_large = Functor::kStreams && count_of(operands[0].shape) >= kLargeCall;
  run_elementwise(op, operands, sizeof...(each), rule, kernel_of(functor, Inputs{}, Outputs{}, is_large), executor);
}

// A call of an op with one input: forward, or backward with a dy. `name` is that of the first operand, x or y.
template <class T, class Functor, class... Dy>
ACTMATH_FORCE_INLINE void launch_unary(const char* op, const Functor& functor, Executor executor, const View<T>& out,
                                       const char* name, const View<const T>& first, const Dy&... dy) {
  Alignment rule;
  if constexpr (Functor::kSums) rule = broadcasting<Functor::kSums>();
  launch<Types<T, Repeat<T, sizeof(Dy)>...>, Types<T>>(
      op, functor, rule, executor, operand(name, first), operand("dy", dy, Role::kSeed)...,
      operand(sizeof...(dy) > 0 ? "dx" : "y", out, Functor::kSums ? Role::kSummable : Role::kFull));
}

ACTMATH_END_DETAIL
