// Softsign: y = x / (1 + |x|).
#pragma once

#include "../math/scaling.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct SoftsignMath : ActivationMath<SoftsignMath> {
  template <class V>
  static ACTMATH_INLINE V value(const V& x) {
    constexpr auto kBound = kLarge<typename V::Lane>;
    const V z = clamp(x, -kBound, kBound);
    return z / (abs(z) + 1);
  }

  // y' = 1 / (1 + |x|)^2, and y'' = -2 sign(x) / (1 + |x|)^3.
  template <class V>
  static ACTMATH_INLINE V derivative(const V& x) {
    if (ACTMATH_LIKELY(all_within(x, kLarge<typename V::Lane>))) return inverse_square(abs(x));
    const ExtendedFloat<V> a = extended(x);
    return shrunk(inverse_square(a.value), a.excess + a.excess);
  }
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    const ExtendedFloat<V> a = extended(x);
    return shrunk(flip_sign(inverse_square(a.value) * -2 / (a.value + 1), x), a.excess + a.excess + a.excess);
  }

  template <class V>
  static ACTMATH_INLINE V derivative_from_output(const V& y) {
    return (1 - abs(y)) * (1 - abs(y));
  }

 private:
  // From here on, the 1 beside |x| is lost. At its square, both derivatives have underflowed.
  template <class T>
  static constexpr T kLarge = static_cast<T>(Format<T>::kSingle ? 0x1p40 : 0x1p300);

  template <class V>
  static ACTMATH_INLINE ExtendedFloat<V> extended(const V& x) {
    constexpr auto kBound = kLarge<typename V::Lane>;
    const V a = at_most(abs(x), kBound * kBound);
    return ExtendedFloat<V>::of(bits(a), a > kBound, kBound);
  }

  template <class V>
  static ACTMATH_INLINE V inverse_square(const V& a) {
    return 1 / fma(a, a + 2, 1);
  }
};

ACTMATH_END_DETAIL
