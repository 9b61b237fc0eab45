// A user's formula as the engine takes it.
#pragma once

#include "tree.hpp"

ACTMATH_BEGIN_DETAIL

constexpr const char* gradient_name(int k) { return &"dx0\0dx1\0dx2\0dx3"[4 * k]; }
constexpr const char* input_name(int k) { return gradient_name(k) + 1; }

// With one input, it is an activation.
template <class Tree>
struct TracedFormula : ActivationFormula<TracedFormula<Tree>> {
  static constexpr Cost kCost = Tree::kCost;
  static constexpr bool kHasFlats = true;  // it may have, and inside Gated or another formula only a 0 tells of them
  Tree tree;

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    return trace::record<false>(tree, &x).at.value;
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V gradient(const V& x, const V& dy) const {
    return trace::gradients_of(tree, trace::record<true>(tree, &x), dy, Indices<0>{}).of[0];
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> point(const V& x) const {
    auto taken = trace::record<true>(tree, &x);
    return {taken.at.value, trace::gradients_of(tree, taken, V(1), Indices<0>{}).of[0]};
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V second_derivative(const V& x) const {
    return trace::jet_of<V>(tree, trace::record<true>(tree, &x)).second;
  }
};

template <class Tree>
struct TracedForward : PassDefaults {
  static constexpr Cost kCost = Tree::kCost;
  Tree tree;
};

template <class Tree>
struct TracedBackward : TracedForward<Tree> {
  static constexpr bool kSums = true;
};

template <class Tree, class V, class... Rest>
ACTMATH_INLINE Results<V, 1> apply(const TracedForward<Tree>& pass, const V& first, const Rest&... rest) {
  V inputs[] = {first, rest...};
  return {{trace::record<false>(pass.tree, inputs).at.value}};
}

// The last operand is dy.
template <class Tree, class V, class... Rest>
ACTMATH_INLINE Results<V, sizeof...(Rest)> apply(const TracedBackward<Tree>& pass, const V& first,
                                                 const Rest&... rest) {
  V inputs[] = {first, rest...};
  return trace::gradients_of(pass.tree, trace::record<true>(pass.tree, inputs), inputs[sizeof...(Rest)],
                             MakeIndices<sizeof...(Rest)>{});
}

ACTMATH_END_DETAIL
