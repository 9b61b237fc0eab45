// A user's formula as a tree of types, and its evaluation and differentiation on vectors.
//
// The user's callable cannot run on vectors itself: it is compiled for no back end, and so would not be inlined.
#pragma once

#include "rules.hpp"

ACTMATH_BEGIN_DETAIL

namespace trace {

// A tuple whose code is always inlined.
template <int k, class X>
struct Item {
  X item;
};
template <class Positions, class... X>
struct Items;
template <int... k, class... X>
struct Items<Indices<k...>, X...> : Item<k, X>... {};

template <int k, class X>
ACTMATH_INLINE const X& get(const Item<k, X>& at) {
  return at.item;
}

// The nodes. kUses has a bit for each input that a gradient can reach from there.
template <int kPosition>
struct Input {
  static constexpr unsigned kUses = 1U << kPosition;
  static constexpr Cost kCost = Cost::kCopy;
  static constexpr bool kIsCondition = false;
};

template <class T>
struct Constant {
  static constexpr unsigned kUses = 0;
  static constexpr Cost kCost = Cost::kCopy;
  static constexpr bool kIsCondition = false;
  T value;
};

template <class Rule, class Positions, class... Arguments>
struct Step {
  static constexpr bool kIsCondition = Rule::kIsCondition;
  static constexpr unsigned kUses = kIsCondition ? 0 : (Arguments::kUses | ...);
  static constexpr Cost kCost = Rule::kCost == Cost::kPow || ((Arguments::kCost == Cost::kPow) || ...)   ? Cost::kPow
                                : Rule::kCost == Cost::kExp || ((Arguments::kCost == Cost::kExp) || ...) ? Cost::kExp
                                                                                                         : Cost::kCopy;
  Rule rule;
  Items<Positions, Arguments...> arguments;
};

// What a node gave, and what its arguments did.
template <class At, class Arguments = Items<Indices<>>>
struct Record {
  At at;
  Arguments arguments;
};

// With kDerives, the record also has the derivative of each activation.
template <bool kDerives, int kPosition, class V>
ACTMATH_INLINE Record<Outcome<V>> record(Input<kPosition> /*unused*/, const V* inputs) {
  return {{inputs[kPosition]}, {}};
}

template <bool kDerives, class T, class V>
ACTMATH_INLINE Record<Outcome<V>> record(const Constant<T>& node, const V* /*inputs*/) {
  return {{node.value}, {}};
}

template <bool kDerives, class Rule, int... k, class... Arguments, class V>
ACTMATH_INLINE auto record(const Step<Rule, Indices<k...>, Arguments...>& node, const V* inputs) {
  using Records = Items<Indices<k...>, decltype(record<kDerives>(get<k>(node.arguments), inputs))...>;
  Records arguments{{record<kDerives>(get<k>(node.arguments), inputs)}...};
  if constexpr (kDerives && Rule::kHasPoint && (Arguments::kUses | ...) != 0) {
    return Record<Point<V>, Records>{node.rule.point(get<k>(arguments).at.value...), arguments};
  } else {
    using Value = decltype(node.rule.value(get<k>(arguments).at.value...));
    return Record<Outcome<Value>, Records>{{node.rule.value(get<k>(arguments).at.value...)}, arguments};
  }
}

template <class A, class B>
ACTMATH_INLINE auto common_lanes(const A& a, const B& b) {
  if constexpr (std::is_same_v<A, AllLanes>) {
    return b;
  } else if constexpr (std::is_same_v<B, AllLanes>) {
    return a;
  } else {
    return a & b;
  }
}

template <class Lanes, class V>
ACTMATH_INLINE V only_in(const Lanes& lanes, const V& a) {
  if constexpr (std::is_same_v<Lanes, AllLanes>) {
    return a;
  } else {
    return only_where(lanes, a);
  }
}

// Adds to the inputs' gradients what the node's gradient `d` gives them. The lanes that are not `live` are dropped only
// at the inputs, so nothing on the way can turn their zero into NaN.
template <int kPosition, class Taken, class V, class Lanes>
ACTMATH_INLINE void pull_back(Input<kPosition> /*unused*/, const Taken& /*unused*/, const V& d, const Lanes& live,
                              V* gradients) {
  gradients[kPosition] = gradients[kPosition] + only_in(live, d);
}

template <class Rule, int... k, class... Arguments, class Taken, class V, class Lanes>
ACTMATH_INLINE void pull_back(const Step<Rule, Indices<k...>, Arguments...>& node, const Taken& taken, const V& d,
                              const Lanes& live, V* gradients);

template <int kArgument, class Rule, int... k, class... Arguments, class Taken, class V, class Lanes>
ACTMATH_INLINE void pull_argument(const Step<Rule, Indices<k...>, Arguments...>& node, const Taken& taken, const V& d,
                                  const Lanes& live, V* gradients) {
  if constexpr (((k == kArgument && Arguments::kUses != 0) || ...)) {
    pull_back(get<kArgument>(node.arguments), get<kArgument>(taken.arguments),
              Rule::template pull<kArgument>(d, taken.at, get<k>(taken.arguments).at.value...),
              common_lanes(live, Rule::template passes<kArgument>(taken.at, get<k>(taken.arguments).at.value...)),
              gradients);
  }
}

template <class Rule, int... k, class... Arguments, class Taken, class V, class Lanes>
ACTMATH_INLINE void pull_back(const Step<Rule, Indices<k...>, Arguments...>& node, const Taken& taken, const V& d,
                              const Lanes& live, V* gradients) {
  (pull_argument<k>(node, taken, d, live, gradients), ...);
}

// The gradient of each input. The sums start from -0, which is neutral, so the compiler drops the first addition.
template <class Tree, class Taken, class V, int... kPosition>
ACTMATH_INLINE Results<V, sizeof...(kPosition)> gradients_of(const Tree& tree, const Taken& taken, const V& dy,
                                                             Indices<kPosition...> /*unused*/) {
  using T = typename V::Lane;
  Results<V, sizeof...(kPosition)> gradients{{V((Tree::kUses >> kPosition & 1U) != 0 ? -T(0) : T(0))...}};
  if constexpr (Tree::kUses != 0) pull_back(tree, taken, dy, AllLanes{}, gradients.of);
  return gradients;
}

// The first and second derivative of a node by the one input of its formula.
template <class V>
struct Jet {
  V first, second;
};

template <class V, class Node, class Taken>
ACTMATH_INLINE Jet<V> jet_of(const Node& node, const Taken& taken);

// What argument kArgument adds to a node's jet, apart from curvature.
template <int kArgument, class Rule, int... k, class... Arguments, class Taken, class V>
ACTMATH_INLINE void push_argument(const Step<Rule, Indices<k...>, Arguments...>& /*node*/, const Taken& taken,
                                  const Jet<V>& argument, Jet<V>& sum) {
  if constexpr (((k == kArgument && Arguments::kUses != 0) || ...)) {
    const auto live = Rule::template passes<kArgument>(taken.at, get<k>(taken.arguments).at.value...);
    sum.first = sum.first + only_in(live, Rule::template pull<kArgument>(argument.first, taken.at,
                                                                         get<k>(taken.arguments).at.value...));
    if constexpr (((k == kArgument && !std::is_same_v<Arguments, Input<0>>) || ...)) {
      sum.second = sum.second + only_in(live, Rule::template pull<kArgument>(argument.second, taken.at,
                                                                             get<k>(taken.arguments).at.value...));
    }
  }
}

template <class V, class Rule, int... k, class... Arguments, class Taken>
ACTMATH_INLINE Jet<V> jet_of_step(const Step<Rule, Indices<k...>, Arguments...>& node, const Taken& taken) {
  Jet<V> arguments[] = {jet_of<V>(get<k>(node.arguments), get<k>(taken.arguments))...};
  Jet<V> sum{0, 0};
  (push_argument<k>(node, taken, arguments[k], sum), ...);
  if constexpr (Rule::kIsCurved) {
    sum.second = sum.second + node.rule.template curvature<(Arguments::kUses != 0)...>(
                                  sum.first, taken.at, get<k>(taken.arguments).at.value..., arguments[k].first...);
  }
  return sum;
}

template <class V, class Node, class Taken>
ACTMATH_INLINE Jet<V> jet_of(const Node& node, const Taken& taken) {
  if constexpr (Node::kUses == 0) {
    return {0, 0};
  } else if constexpr (std::is_same_v<Node, Input<0>>) {
    return {1, 0};
  } else {
    return jet_of_step<V>(node, taken);
  }
}

}  // namespace trace

ACTMATH_END_DETAIL
