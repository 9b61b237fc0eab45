// expm1: y = e^x - 1, and every derivative is e^x.
#pragma once

#include "exp.hpp"

ACTMATH_BEGIN_DETAIL

struct Expm1Math : ActivationMath<Expm1Math> {
  // From e^x = 3 on, subtracting 1 loses little.
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    using T = typename V::Lane;
    constexpr T kLarge = T(1.125);
    const V e = ExpMath::point(x).value;
    return {select(x > kLarge, e - 1, scaled_expm1(1, clamp(x, -kSaturation<T>, kLarge))), e};
  }

  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return ExpMath::point(x).value;
  }
};

ACTMATH_END_DETAIL
