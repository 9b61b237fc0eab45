// Gelu, Tanh and Sigmoid to five digits, without an exponential. Their second derivatives are those of the exact
// formulas.
#pragma once

#include "gelu.hpp"
#include "sigmoid.hpp"
#include "tanh.hpp"

ACTMATH_BEGIN_DETAIL

struct FastGeluMath : ActivationMath<FastGeluMath> {
  // With a = |x|, the tail Phi(-a) is ((kEnd - a) P(a))^8: the power gives a short polynomial the fall of a Gaussian,
  // and the root makes it vanish. Then y = max(x, 0) - a Phi(-a), y'(-a) = Phi(-a) R(a) and y'(a) = 1 - y'(-a).
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    const V a = at_most(abs(x), kEnd);
    const V root = (kEnd - a) * polynomial(a, Coefficients<float>::kFastTail);
    const V square = root * root;
    const V fourth = square * square;
    const V on_the_left = fourth * polynomial(a, Coefficients<float>::kFastSlope) * fourth;
    return {fma(-a * fourth, fourth, zero_where(x < 0, x)), select_by_sign(x, on_the_left, 1 - on_the_left)};
  }

  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return GeluMath::second_derivative(x);
  }

 private:
  static constexpr float kEnd = 6;
};

struct FastTanhMath : ActivationMath<FastTanhMath> {
  // y = x P(x^2) / Q(x^2), which has passed 1 at kEnd.
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    const V z = clamp(x, -kEnd, kEnd);
    const V square = floored_square(z);
    const V y = clamp(z * polynomial(square, Coefficients<float>::kFastTanh) /
                          polynomial<true>(square, Coefficients<float>::kFastTanhDivisor),
                      -1, 1);
    return {y, derivative_from_output(y)};
  }

  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return TanhMath::second_derivative(x);
  }
  template <class V>
  static ACTMATH_INLINE V derivative_from_output(const V& y) {
    return fma(-y, y, 1);
  }

 private:
  static constexpr float kEnd = 10;
};

struct FastSigmoidMath : ActivationMath<FastSigmoidMath> {
  // y = (1 + tanh(x / 2)) / 2
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    const V y = fma(FastTanhMath::point(x * 0.5F).value, 0.5F, 0.5F);
    return {y, derivative_from_output(y)};
  }

  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return SigmoidMath::second_derivative(x);
  }
  template <class V>
  static ACTMATH_INLINE V derivative_from_output(const V& y) {
    return SigmoidMath::derivative_from_output(y);
  }
};

ACTMATH_END_DETAIL
