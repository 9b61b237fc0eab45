// The passes of PRelu, and the formulas of LeakyRelu and Relu.
#pragma once

#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct PReluForward : PassDefaults {
  static constexpr Cost kCost = Cost::kCopy;
  static constexpr bool kFitsArmv7 = true;
  using Patterns = Types<Pattern<0b10>, Pattern<0>>;
};

struct PReluBackward : PReluForward {
  static constexpr bool kSums = true;
  using Patterns = Types<Pattern<0b10, Access::kSumRows>, Pattern<0, Access::kSumColumns>>;
};

struct ReluFormula : PassDefaults {
  static constexpr Cost kCost = Cost::kCopy;
  using Patterns = Types<Pattern<0>>;
};

template <class T>
struct LeakyReluFormula : ReluFormula {
  T alpha;
};

// `positive` where x > 0, and slope * positive elsewhere: the value from x, and the gradient from dy.
template <class V>
ACTMATH_INLINE V leak(const V& x, const V& slope, const V& positive) {
  return select(x > 0, positive, slope * positive);
}

template <class V>
ACTMATH_INLINE Results<V, 1> apply(const PReluForward& /*unused*/, const V& x, const V& slope) {
  return {{leak(x, slope, x)}};
}

template <class V>
ACTMATH_INLINE Results<V, 2> apply(const PReluBackward& /*unused*/, const V& x, const V& slope, const V& dy) {
  return {{leak(x, slope, dy), select(x > 0, 0, x * dy)}};
}

template <class T, class V>
ACTMATH_INLINE Point<V> evaluate(const LeakyReluFormula<T>& f, const V& x) {
  return {leak(x, V(f.alpha), x), leak(x, V(f.alpha), V(1))};
}

// Not a slope of 0, which would give NaN at -inf.
template <class V>
ACTMATH_INLINE Point<V> evaluate(const ReluFormula& /*unused*/, const V& x) {
  return {select(x <= 0, 0, x), leak(x, V(0), V(1))};
}

ACTMATH_END_DETAIL
