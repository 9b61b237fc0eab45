// What one step does on vectors, for the code that works on steps rather than on nodes: the interpreter, and second
// derivatives.
//
// A bound step is a step together with the values that it works on. It has Rule, rule() and own(), and for argument k
// is_constant(k), constant(k) and of(k).
#pragma once

#include "../base/operand_set.hpp"
#include "rules.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// A value of a formula, and the slope of a rule that has one.
template <class V>
struct StepValues : Point<V> {
  V gradient;
  typename V::Mask mask;  // the lanes in which a condition holds, or in which a number's gradient counts
};

template <class Rule, int k>
inline constexpr bool kTakesCondition = OperandSet{Rule::kConditions}.contains(k);

template <int k, class BoundStep>
ACTMATH_INLINE auto argument(const BoundStep& bound) {
  if constexpr (kTakesCondition<typename BoundStep::Rule, k>) {
    return bound.is_constant(k) ? bound.constant(k) > 0 : bound.of(k).mask;
  } else {
    return bound.is_constant(k) ? bound.constant(k) : bound.of(k).value;
  }
}

// With kDerives, the step also gets the slope of a rule that has one.
template <bool kDerives, class BoundStep, int... k>
ACTMATH_INLINE void step_forward(const BoundStep& bound, Indices<k...> /*unused*/) {
  auto& own = bound.own();
  if constexpr (BoundStep::Rule::kIsCondition) {
    own.mask = BoundStep::Rule::value(argument<k>(bound)...);
  } else if constexpr (kDerives && BoundStep::Rule::kHasSlope) {
    auto at = bound.rule().point(argument<k>(bound)...);
    own.value = at.value;
    own.derivative = at.derivative;
  } else {
    own.value = bound.rule().value(argument<k>(bound)...);
  }
}

// For a second derivative, a step that has had its turn holds its first derivative by the formula's input in
// `gradient`, its second in `derivative`, and in `mask` the lanes where it depends on the input. Elsewhere both are 0.
template <int kFrom, class V, class BoundStep, int... k>
ACTMATH_INLINE void pass_on(const BoundStep& bound, V& tangent, StepValues<V>& sum, Indices<k...> /*unused*/) {
  using Rule = typename BoundStep::Rule;
  if constexpr (!Rule::kIsFlat && !kTakesCondition<Rule, kFrom>) {
    if (bound.is_constant(kFrom)) return;
    const StepValues<V>& from = bound.of(kFrom);
    auto lanes = from.mask;
    if constexpr (Rule::kGatesGradient && !Rule::kIsCurved)
      lanes = lanes & Rule::template passes<kFrom>(bound.own(), argument<k>(bound)...);
    const auto chained = [&](const V& d) ACTMATH_INLINE_LAMBDA {
      return only_where(lanes, Rule::template vjp<kFrom>(AbsorbingProduct{}, d, bound.own(), argument<k>(bound)...));
    };
    tangent = from.gradient;
    sum.gradient = sum.gradient + chained(from.gradient);
    sum.derivative = sum.derivative + chained(from.derivative);
    sum.mask = sum.mask | lanes;
  }
}

// It follows step_forward<true>.
template <class BoundStep, int... k>
ACTMATH_INLINE void step_twice_derived(const BoundStep& bound, [[maybe_unused]] Indices<k...> arguments) {
  using Rule = typename BoundStep::Rule;
  if constexpr (!Rule::kIsCondition) {
    auto& own = bound.own();
    using V = decltype(own.value);
    StepValues<V> sum{{own.value, 0}, 0, V(0) < 0};
    V tangents[] = {(static_cast<void>(k), V(0))...};
    (pass_on<k>(bound, tangents[k], sum, arguments), ...);
    if constexpr (Rule::kIsCurved) {
      V values[] = {argument<k>(bound)...};
      sum.derivative =
          sum.derivative + only_where(sum.mask, bound.rule().curvature(sum.gradient, own, values, tangents));
      // An op with flat pieces is on one where it has neither a slope nor a curvature.
      if constexpr (Rule::kGatesGradient) {
        sum.mask = sum.mask & !((own.derivative == 0) & !(abs(sum.derivative) > 0));
        sum.gradient = only_where(sum.mask, sum.gradient);
        sum.derivative = only_where(sum.mask, sum.derivative);
      }
    }
    own = sum;
  }
}

// The input of a second derivative.
template <class V>
ACTMATH_INLINE StepValues<V> twice_derived_input(const V& x) {
  return {{x, 0}, 1, V(0) < 1};
}

// What a run of a formula is for. kPoint is the value and the gradient of an activation.
enum class Goal { kValues, kGradients, kPoint, kSecondDerivative };

constexpr bool has_values(Goal goal) { return goal == Goal::kValues || goal == Goal::kPoint; }
constexpr bool has_gradients(Goal goal) { return goal == Goal::kGradients || goal == Goal::kPoint; }

}  // namespace trace
ACTMATH_END_DETAIL
