// rsqrt: y = 1 / sqrt(x).
#pragma once

#include "../math/pow.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct RsqrtMath : ActivationMath<RsqrtMath> {
  // Without optimisation, point() would compute the derivative too, which overflows long before the value does.
  template <class V>
  static ACTMATH_INLINE V value(const V& x) {
    return reciprocal_sqrt(x);
  }

  // y' = -y / (2 x). This is its numerator, which a formula multiplies by dy before it divides. Both steps then move
  // the same way, so nothing underflows or overflows before the gradient itself does.
  template <class V>
  static ACTMATH_INLINE V slope_times_x(const V& y) {
    return y * typename V::Lane(-0.5);
  }

  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    const V y = value(x);
    return {y, slope_times_x(y) / x};
  }

  // y'' = -3 y' / (2 x)
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return point(x).derivative * typename V::Lane(-1.5) / x;
  }
};

ACTMATH_END_DETAIL
