// Tanh.
#pragma once

#include "../math/logistic.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct TanhFormula : ActivationFormula<TanhFormula> {
  static constexpr bool kFewLiveValues = true;

  // With a = -|x| and m = e^(2 a) - 1, tanh(a) = m / (m + 2). Rounding could take that beyond a.
  template <class V>
  static ACTMATH_INLINE V value(const V& x) {
    const V a = at_least(minus_abs(x), -kSaturation<typename V::Lane> / 2);
    return value_from(scaled_expm1(1, a + a), a, x);
  }

  // y' = 4 sigmoid'(2 x) = 4 e / (1 + e)^2 with e = m + 1, and y'' = -2 y y'.
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    constexpr auto kLimit = kSaturation<typename V::Lane> / 2;
    if constexpr (!kFuses<V>) return {value(x), times_sigmoid_derivative(V(4), x)};
    const bool moderate = all_within(x, kLimit - 1);
    V a = minus_abs(x);
    if (!ACTMATH_LIKELY(moderate)) a = at_least(a, -kLimit);
    const Expm1<V> exponential(1, a + a);
    const V e = exponential.whole();
    Point<V> at{value_from(exponential.minus_one(), a, x), e * 4 / fma(e, e + 2, 1)};
    if (!ACTMATH_LIKELY(moderate))
      at.derivative = select(abs(x) > kLimit, times_sigmoid_derivative(V(4), x), at.derivative);
    return at;
  }

  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return times_sigmoid_derivative(value(x) * -8, x);
  }

  template <class V>
  static ACTMATH_INLINE V derivative_from_output(const V& y) {
    return exact_fma(-y, y, 1);
  }

 private:
  template <class V>
  static ACTMATH_INLINE V value_from(const V& m, const V& a, const V& x) {
    return from_bits(bits(at_least(m / (m + 2), a)) & (bits(x) | ~Format<typename V::Lane>::kSign));
  }

  template <class V>
  static ACTMATH_INLINE V times_sigmoid_derivative(const V& a, const V& x) {
    constexpr auto kRate = Rate<typename V::Lane>::exactly(-2);
    return with_sigmoid_derivative(
        x, kRate, [&](const auto& slope, const V& /*z*/) ACTMATH_INLINE_LAMBDA { return slope.times(a); });
  }
};

ACTMATH_END_DETAIL
