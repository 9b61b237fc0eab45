// The error function.
#pragma once

#include "../math/normal.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct ErfMath : ActivationMath<ErfMath> {
  static constexpr Cost kCost = Cost::kPow;

  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    using T = typename V::Lane;
    if (ACTMATH_LIKELY(all_within(x, kUsual<T>))) return point<ExpRange::kNormal>(x, abs(x));
    return point<ExpRange::kMayUnderflow>(x, at_most(abs(x), kVanished<T>));
  }

  // y'' = -2 x y'
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    using T = typename V::Lane;
    const V z = clamp(x, -kVanished<T>, kVanished<T>);
    const auto e = gaussian<1, ExpRange::kMayUnderflow>(z);
    return e.shrink(z * T(-2 * kSlope) * e.value());
  }

 private:
  // e^(-x^2) is in range up to the first. At the second, both derivatives have underflowed.
  template <class T>
  static constexpr T kUsual = Format<T>::kSingle ? 9 : 26;
  template <class T>
  static constexpr T kVanished = static_cast<T>(Format<T>::kSingle ? 10.5 : 27.5);
  static constexpr double kSlope = 1.1283791670955125739;  // y'(0) = 2 / sqrt(pi)

  // With a = |x|, erf(a) is a + a P(a^2) below 1, and 1 - 2 Phi(-a sqrt(2)) from there on. y' = kSlope e^(-a^2).
  template <ExpRange kRange, class V>
  static ACTMATH_INLINE Point<V> point(const V& x, const V& a) {
    using T = typename V::Lane;
    const auto e = gaussian<1, kRange>(a);
    const V near_zero = fma(a, polynomial(floored_square(a), Coefficients<T>::kErf), a);
    const V near_one = fma(-e.value(), normal_tail_ratio(a * T(1.4142135623730950488)), 1);
    return {flip_sign(select(a < 1, near_zero, near_one), x), e.shrink(e.value() * T(kSlope))};
  }
};

ACTMATH_END_DETAIL
