// The sine and the cosine.
#pragma once

#include "../math/trigonometry.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct SinMath : ActivationMath<SinMath> {
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    SineAndCosine<V> both = sine_and_cosine(x);
    return {both.sine, both.cosine};
  }

  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return -point(x).value;
  }
};

struct CosMath : ActivationMath<CosMath> {
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    SineAndCosine<V> both = sine_and_cosine(x);
    return {both.cosine, -both.sine};
  }

  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return -point(x).value;
  }
};

ACTMATH_END_DETAIL
