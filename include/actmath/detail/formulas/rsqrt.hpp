// rsqrt: y = 1 / sqrt(x).
#pragma once

#include "../math/pow.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct RsqrtFormula : ActivationFormula<RsqrtFormula> {
  // Without optimisation, point() would compute the derivative too, which overflows long before the value does.
  template <class V>
  static ACTMATH_INLINE V value(const V& x) {
    return reciprocal_sqrt(x);
  }

  // y' = -y / (2 x)
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    const V y = value(x);
    return {y, y * typename V::Lane(-0.5) / x};
  }

  // y'' = -3 y' / (2 x)
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return point(x).derivative * typename V::Lane(-1.5) / x;
  }
};

ACTMATH_END_DETAIL
