// What one step does on vectors: its value, its part of the backward pass, and its part of a second derivative.
//
// A site is a step in its surroundings. It has
//   Rule, rule() and own(), the step's slot;
//   is_constant(k), constant(k) and slot(k), for argument k;
//   kMayMove<k> and moves(k), whether that argument has a derivative;
//   always_live(), always_live(k) and is_first(k), as in Analysis, where false is always a safe answer.
#pragma once

#include "rules.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

template <int k, class Site>
ACTMATH_INLINE auto argument(const Site& site) {
  if constexpr ((Site::Rule::kConditions >> k & 1U) != 0) {
    return site.is_constant(k) ? site.constant(k) > 0 : site.slot(k).lanes;
  } else {
    return site.is_constant(k) ? site.constant(k) : site.slot(k).value;
  }
}

template <class Site>
using ArgumentsOf = MakeIndices<Site::Rule::kArguments>;

// With kDerives, the slot also gets the derivative of a rule that has one.
template <bool kDerives, class Site, int... k>
ACTMATH_INLINE void step_forward(const Site& site, Indices<k...> /*unused*/) {
  auto& own = site.own();
  if constexpr (Site::Rule::kIsCondition) {
    own.lanes = Site::Rule::value(argument<k>(site)...);
  } else if constexpr (kDerives && Site::Rule::kHasPoint) {
    auto at = site.rule().point(argument<k>(site)...);
    own.value = at.value, own.derivative = at.derivative;
  } else {
    own.value = site.rule().value(argument<k>(site)...);
  }
}

// Gives argument kTo its share of the step's gradient. Lanes that are not live get +0, whatever the product is there.
template <int kTo, bool kMends, class Site, int... k>
ACTMATH_INLINE void pass_back(const Site& site, Indices<k...> /*unused*/) {
  using Rule = typename Site::Rule;
  if constexpr (Site::template kMayMove<kTo>) {
    if (!site.moves(kTo)) return;
    const auto& own = site.own();
    auto& to = site.slot(kTo);
    auto share = Rule::template chain<kTo>(Product<kMends>{}, own.gradient, own, argument<k>(site)...);
    if (Rule::kBlocks || !site.always_live()) {
      auto lanes = own.lanes;
      if constexpr (Rule::kBlocks) {
        auto passed = Rule::template passes<kTo>(own, argument<k>(site)...);
        lanes = site.always_live() ? passed : lanes & passed;
      }
      share = only_where(lanes, share);
      if (!site.always_live(kTo)) to.lanes = site.is_first(kTo) ? lanes : to.lanes | lanes;
    }
    to.gradient = site.is_first(kTo) ? share : to.gradient + share;
  }
}

template <bool kMends, class Site, int... k>
ACTMATH_INLINE void step_backward(const Site& site, Indices<k...> arguments) {
  (pass_back<k, kMends>(site, arguments), ...);
}

// For a second derivative, a slot that has had its turn holds its first derivative by the formula's input in
// `gradient`, its second in `derivative`, and in `lanes` those where it depends on the input. Elsewhere both are 0.
template <int kFrom, class V, class Site, int... k>
ACTMATH_INLINE void pass_on(const Site& site, V& tangent, Slot<V>& sum, Indices<k...> /*unused*/) {
  using Rule = typename Site::Rule;
  if constexpr (Site::template kMayMove<kFrom>) {
    if (!site.moves(kFrom)) return;
    const Slot<V>& from = site.slot(kFrom);
    auto lanes = from.lanes;
    if constexpr (Rule::kBlocks && !Rule::kIsCurved)
      lanes = lanes & Rule::template passes<kFrom>(site.own(), argument<k>(site)...);
    const auto chained = [&](const V& d) ACTMATH_INLINE_LAMBDA {
      return only_where(lanes, Rule::template chain<kFrom>(MendedProduct{}, d, site.own(), argument<k>(site)...));
    };
    tangent = from.gradient;
    sum.gradient = sum.gradient + chained(from.gradient);
    sum.derivative = sum.derivative + chained(from.derivative);
    sum.lanes = sum.lanes | lanes;
  }
}

template <class Site, int... k>
ACTMATH_INLINE void step_twice_derived(const Site& site, Indices<k...> arguments) {
  using Rule = typename Site::Rule;
  auto& own = site.own();
  using V = decltype(own.value);
  Slot<V> sum{own.value, 0, 0, V(0) < 0};
  V tangents[] = {(static_cast<void>(k), V(0))...};
  (pass_on<k>(site, tangents[k], sum, arguments), ...);
  if constexpr (Rule::kIsCurved) {
    V values[] = {argument<k>(site)...};
    sum.derivative = sum.derivative + only_where(sum.lanes, site.rule().curvature(sum.gradient, own, values, tangents));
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
