// What one step does on vectors: its value, its part of the backward pass, and its part of a second derivative.
//
// A bound step is a step together with the slots that it works on. It has
//   Rule, rule() and own(), the step's slot;
//   is_constant(k), constant(k) and slot(k), for argument k;
//   kMayRequireGradient<k> and requires_gradient(k), whether that argument has a derivative;
//   always_live(), always_live(k) and is_first(k), as in Analysis, where false is always a safe answer.
#pragma once

#include "rules.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

template <int k, class BoundStep>
ACTMATH_INLINE auto argument(const BoundStep& bound) {
  if constexpr ((BoundStep::Rule::kConditions >> k & 1U) != 0) {
    return bound.is_constant(k) ? bound.constant(k) > 0 : bound.slot(k).lanes;
  } else {
    return bound.is_constant(k) ? bound.constant(k) : bound.slot(k).value;
  }
}

template <class BoundStep>
using ArgumentsOf = MakeIndices<BoundStep::Rule::kArguments>;

// With kDerives, the slot also gets the derivative of a rule that has one.
template <bool kDerives, class BoundStep, int... k>
ACTMATH_INLINE void step_forward(const BoundStep& bound, Indices<k...> /*unused*/) {
  auto& own = bound.own();
  if constexpr (BoundStep::Rule::kIsCondition) {
    own.lanes = BoundStep::Rule::value(argument<k>(bound)...);
  } else if constexpr (kDerives && BoundStep::Rule::kHasPoint) {
    auto at = bound.rule().point(argument<k>(bound)...);
    own.value = at.value, own.derivative = at.derivative;
  } else {
    own.value = bound.rule().value(argument<k>(bound)...);
  }
}

// Gives argument kTo its share of the step's gradient. Lanes that are not live get +0, whatever the product is there.
template <int kTo, bool kZeroAbsorbs, class BoundStep, int... k>
ACTMATH_INLINE void pass_back(const BoundStep& bound, Indices<k...> /*unused*/) {
  using Rule = typename BoundStep::Rule;
  if constexpr (BoundStep::template kMayRequireGradient<kTo>) {
    if (!bound.requires_gradient(kTo)) return;
    const auto& own = bound.own();
    auto& to = bound.slot(kTo);
    auto share = Rule::template vjp<kTo>(Product<kZeroAbsorbs>{}, own.gradient, own, argument<k>(bound)...);
    if (Rule::kBlocks || !bound.always_live()) {
      auto lanes = own.lanes;
      if constexpr (Rule::kBlocks) {
        auto passed = Rule::template passes<kTo>(own, argument<k>(bound)...);
        lanes = bound.always_live() ? passed : lanes & passed;
      }
      share = only_where(lanes, share);
      if (!bound.always_live(kTo)) to.lanes = bound.is_first(kTo) ? lanes : to.lanes | lanes;
    }
    to.gradient = bound.is_first(kTo) ? share : to.gradient + share;
  }
}

template <bool kZeroAbsorbs, class BoundStep, int... k>
ACTMATH_INLINE void step_backward(const BoundStep& bound, Indices<k...> arguments) {
  (pass_back<k, kZeroAbsorbs>(bound, arguments), ...);
}

// For a second derivative, a slot that has had its turn holds its first derivative by the formula's input in
// `gradient`, its second in `derivative`, and in `lanes` those where it depends on the input. Elsewhere both are 0.
template <int kFrom, class V, class BoundStep, int... k>
ACTMATH_INLINE void pass_on(const BoundStep& bound, V& tangent, Slot<V>& sum, Indices<k...> /*unused*/) {
  using Rule = typename BoundStep::Rule;
  if constexpr (BoundStep::template kMayRequireGradient<kFrom>) {
    if (!bound.requires_gradient(kFrom)) return;
    const Slot<V>& from = bound.slot(kFrom);
    auto lanes = from.lanes;
    if constexpr (Rule::kBlocks && !Rule::kIsCurved)
      lanes = lanes & Rule::template passes<kFrom>(bound.own(), argument<k>(bound)...);
    const auto chained = [&](const V& d) ACTMATH_INLINE_LAMBDA {
      return only_where(lanes, Rule::template vjp<kFrom>(AbsorbingProduct{}, d, bound.own(), argument<k>(bound)...));
    };
    tangent = from.gradient;
    sum.gradient = sum.gradient + chained(from.gradient);
    sum.derivative = sum.derivative + chained(from.derivative);
    sum.lanes = sum.lanes | lanes;
  }
}

template <class BoundStep, int... k>
ACTMATH_INLINE void step_twice_derived(const BoundStep& bound, Indices<k...> arguments) {
  using Rule = typename BoundStep::Rule;
  auto& own = bound.own();
  using V = decltype(own.value);
  Slot<V> sum{own.value, 0, 0, V(0) < 0};
  V tangents[] = {(static_cast<void>(k), V(0))...};
  (pass_on<k>(bound, tangents[k], sum, arguments), ...);
  if constexpr (Rule::kIsCurved) {
    V values[] = {argument<k>(bound)...};
    sum.derivative =
        sum.derivative + only_where(sum.lanes, bound.rule().curvature(sum.gradient, own, values, tangents));
    // An op with flat pieces is on one where it has neither a slope nor a curvature.
    if constexpr (Rule::kBlocks) {
      sum.lanes = sum.lanes & !((own.derivative == 0) & !(abs(sum.derivative) > 0));
      sum.gradient = only_where(sum.lanes, sum.gradient), sum.derivative = only_where(sum.lanes, sum.derivative);
    }
  }
  own = sum;
}

// Makes a slot that of the input, for a second derivative.
template <class V>
ACTMATH_INLINE void start_twice_derived(Slot<V>& input) {
  input.gradient = 1, input.derivative = 0, input.lanes = V(0) < 1;
}

// What a run of a formula is for. kPoint is the value and the gradient of an activation.
enum class Goal { kValues, kGradients, kPoint, kSecondDerivative };

constexpr bool has_values(Goal goal) { return goal == Goal::kValues || goal == Goal::kPoint; }
constexpr bool has_gradients(Goal goal) { return goal == Goal::kGradients || goal == Goal::kPoint; }

// What one run gives. `derivatives` has one for each input.
template <class V, int kInputs, int kOutputs>
struct Run {
  V values[kOutputs], derivatives[kInputs];
};

}  // namespace trace
ACTMATH_END_DETAIL
