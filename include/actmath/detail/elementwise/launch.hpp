// The front end of every element-wise op. An op names its operands and their roles, and hands them over with a routine.
#pragma once

#include "../operands/align.hpp"
#include "../operands/contiguous.hpp"
#include "dense.hpp"
#include "stage.hpp"
#include "tile_loop.hpp"

ACTMATH_BEGIN_DETAIL

// The rule of an op that broadcasts, with the last three members of ShapeRule. launch_broadcast.hpp defines it.
template <bool kSums>
ACTMATH_CALL_INLINE ShapeRule broadcasting(int start = -1, bool by_user = false, const char* layout = nullptr);

// For a call that has been aligned to `result`.
ACTMATH_NOINLINE inline void run_planned(const Call& call, const Shape& result, const Routine& routine,
                                         const ShapeRule& rule, Executor executor) {
  check_operands(call, result);
  if (&result != &call[0].shape) check_count(call.op, "the result", result);
  const Index elements = count_of(result);
  unsigned outputs = 0;
  unsigned sums = 0;
  for (int i = 0; i < call.count; ++i) {
    if (call[i].written()) (count_of(call[i].shape) != elements ? sums : outputs) |= 1U << i;
  }
  const Job job{result, call.operands, call.count, routine};
  if (sums != 0) return rule.sum_by_plan(job, sums, executor);
  if (outputs != 0 && elements > 0) run_without_sums(job, executor);
}

ACTMATH_CALL_INLINE void run_one_tile(const DenseCall& call, const Routine& routine, const ShapeRule& rule) {
  Port ports[kMaxOperands];
  if (!call.check(ports)) return;
  if (call.sums != 0) return rule.sum_one_tile(call, routine, ports);
  if (call.cols >= routine.register_lanes) return routine.kernel(routine.pass, ports);
  run_short_rows({call[0].shape, call.operands, call.count, routine}, ports);
}

// The operands are the inputs, then the outputs.
ACTMATH_NOINLINE inline void run_elementwise(const char* op, Operand* operands, int count, const ShapeRule& rule,
                                             const Routine& routine, Executor executor) {
  DenseCall call({op, operands, count});
  const Shape& first = operands[0].shape;
  Shape storage{0};  // an empty one would be cleared, which takes 10 ns
  const Shape& result = call.are_all_alike() ? first : rule.align(call, rule, storage);
  const bool shares_out = executor && call.size >= 2 * grain_of(routine.cost);
  const bool is_one_tile = call.size > 0 && &result == &first && !shares_out &&
                           (call.is_one_row || (rule.cut_into_rows != nullptr && rule.cut_into_rows(call, routine)));
  if (!is_one_tile) return run_planned(call, result, routine, rule, executor);
  run_one_tile(call, routine, rule);
}

// The most elements of a plain call that is short. Beyond, a CPU with full-width AVX-512 runs the tile loop faster.
inline constexpr int kMaxShortCall = 48;

// From this many elements on, the operands do not fit the second-level cache.
inline constexpr Index kLargeCall = 1 << 19;

// Runs a call if it is plain and needs no executor, and returns whether it has. Only operands that all have the
// computing type make a short call.
template <class Pass, class... In, class... Out, class... Operands>
ACTMATH_CALL_INLINE bool ran_plain(const Pass& pass, Types<In...> inputs, Types<Out...> outputs, Executor executor,
                                   const Operands&... each) {
  using T = std::common_type_t<ComputeOf<In>...>;
  const Few few = plain_call<sizeof...(In)>({each...});
  if constexpr ((std::is_same_v<In, T> && ...) && (std::is_same_v<Out, T> && ...)) {
    if (few.count > 0 && few.count <= kMaxShortCall && has_short_backend<Pass::kFitsArmv7>()) {
      const auto& its_form = for_short_calls(pass);
      FewLoop<ShortBackend, Bare<decltype(its_form)>, Types<In...>, Types<Out...>>::call(
          its_form, few, reinterpret_cast<T*>(each.skipped() ? nullptr : each.data)...);
      return true;
    }
  }
  if (few.count < kMinCols || (executor && few.count >= 2 * grain_of(Pass::kCost))) return false;
  Port ports[sizeof...(each)];
  int i = 0;
  ((ports[i].set(make_tile(each.data, 1, few.count, 0, (few.constant >> i & 1) != 0 ? 0 : each.size), each.access),
    ports[i].is_rounded_number = each.is_rounded_number(), ++i),
   ...);
  routine_of(pass, inputs, outputs, few.count >= kLargeCall).kernel(&pass, ports);
  return true;
}

// `Inputs` and `Outputs` are the Types of the operands' elements.
template <class Inputs, class Outputs, class Pass, class... Operands>
ACTMATH_FORCE_INLINE void launch(const char* op, const Pass& pass, const ShapeRule& rule, Executor executor,
                                 const Operands&... each) {
  if (ran_plain(pass, Inputs{}, Outputs{}, executor, each...)) return;
  Operand operands[] = {each...};
  const bool is_large = Pass::kStreams && count_of(operands[0].shape) >= kLargeCall;
  run_elementwise(op, operands, sizeof...(each), rule, routine_of(pass, Inputs{}, Outputs{}, is_large), executor);
}

// A call of an op with one input: forward, or backward with a dy. `name` is that of the first operand, x or y.
template <class T, class Pass, class... Dy>
ACTMATH_FORCE_INLINE void launch_unary(const char* op, const Pass& pass, Executor executor, const View<T>& out,
                                       const char* name, const View<const T>& first, const Dy&... dy) {
  ShapeRule rule;
  if constexpr (Pass::kSums) rule = broadcasting<Pass::kSums>();
  launch<Types<T, Repeat<T, sizeof(Dy)>...>, Types<T>>(
      op, pass, rule, executor, operand(name, first), operand("dy", dy, Role::kSeed)...,
      operand(sizeof...(dy) > 0 ? "dx" : "y", out, Pass::kSums ? Role::kSummable : Role::kFull));
}

ACTMATH_END_DETAIL
