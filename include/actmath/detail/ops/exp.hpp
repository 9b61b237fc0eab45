// Exp: y = e^x, and so is every derivative.
#pragma once

#include "../math/exp.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct ExpMath : ActivationMath<ExpMath> {
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    constexpr auto kRate = Rate<typename V::Lane>::exactly(1);
    const V y = times_exp(V(1), x, kRate);
    return {y, y};
  }
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return point(x).value;
  }
  template <class V>
  static ACTMATH_INLINE V derivative_from_output(const V& y) {
    return y;
  }
};

ACTMATH_END_DETAIL
