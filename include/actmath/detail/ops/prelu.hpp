// PRelu and LeakyRelu: y = x for x > 0, and slope x elsewhere.
#pragma once

#include "../base/refuse.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

// The factor comes first, so that a slope does not overflow the lanes that it does not apply to.
template <class V>
ACTMATH_INLINE V leak_factor(const V& x, const V& slope) {
  return select(x > 0, 1, slope);
}

struct PReluForward : FunctorDefaults {
  static constexpr Cost kCost = Cost::kCopy;
  static constexpr bool kFitsArmv7 = true;
  static constexpr bool kHasNarrowBlocks = true;
  using Patterns = Types<Pattern<0b10>, Pattern<0>>;
};

struct PReluBackward : PReluForward {
  static constexpr bool kSums = true;
  using Patterns = Types<Pattern<0b10, LastOutput::kSumOfRows>, Pattern<0, LastOutput::kSumOfColumns>>;
};

template <class V>
ACTMATH_INLINE Results<V, 1> apply(const PReluForward& /*unused*/, const V& x, const V& slope) {
  return {{x * leak_factor(x, slope)}};
}

template <class V>
ACTMATH_INLINE Results<V, 2> apply(const PReluBackward& /*unused*/, const V& x, const V& slope, const V& dy) {
  return {{dy * leak_factor(x, slope), zero_where(x > 0, x) * zero_where(x > 0, dy)}};
}

template <class T>
struct LeakyReluMath : PiecewiseLinear<LeakyReluMath<T>> {
  static constexpr bool kHasFlats = false;
  T alpha;

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    return x * derivative(x);
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative(const V& x) const {
    return leak_factor(x, V(alpha));
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative_from_output(const V& y) const {
    return derivative(y);
  }

  void check_invertible(const char* op) const {
    if (alpha <= 0) refuse(op, "backward_from_output needs alpha > 0, or else y does not tell the sign of x");
  }
};

ACTMATH_END_DETAIL
