// Gelu: y = x Phi(x), with Phi the normal distribution function and phi its density.
#pragma once

#include "../math/normal.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct GeluMath : ActivationMath<GeluMath> {
  static constexpr Cost kCost = Cost::kPow;

  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    using T = typename V::Lane;
    if (ACTMATH_LIKELY(all_within(x, kUsual<T>))) return point<ExpRange::kNormal>(x, abs(x));
    return point<ExpRange::kMayUnderflow>(x, abs(clamp(x, -kVanished<T>, kUsual<T>)));
  }

  // y'' = phi(x) (2 - x^2)
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    using T = typename V::Lane;
    if (ACTMATH_LIKELY(all_within(x, kUsual<T>))) return second_derivative<ExpRange::kNormal>(x);
    return second_derivative<ExpRange::kMayUnderflow>(at_most(abs(x), kVanished<T>));
  }

 private:
  // e^(-x^2 / 2) is in range up to the first. At the second the fit ends, and every result has underflowed.
  template <class T>
  static constexpr T kUsual = static_cast<T>(Format<T>::kSingle ? 12.75 : 37);
  template <class T>
  static constexpr T kVanished = Format<T>::kSingle ? 15 : 39;

  static constexpr double kPeak = 0x1.9884533d43651p-2;  // phi(0) = 1 / sqrt(2 pi), in two parts
  static constexpr double kPeakLow = -0x1.cbc0d30ebfd15p-56;

  // With a = |x|,
  //   y = max(x, 0) - a Phi(-a),   y'(-a) = Phi(-a) - a phi(a),   y'(a) = 1 - y'(-a).
  template <ExpRange kRange, class V>
  static ACTMATH_INLINE Point<V> point(const V& x, const V& a) {
    using T = typename V::Lane;
    const V ratio = normal_tail_ratio(a);
    const Exp2<V, kRange> e = gaussian<2, kRange, -1>(a);
    const V rest = Format<T>::kSingle ? ratio : fma(a, T(-2 * kPeakLow), ratio);
    const V on_the_left = e.shrink(exact_fma(a, T(-2 * kPeak), rest) * e.value());
    return {e.shrink(fma(-(a * ratio), e.value(), select_by_sign(x, T(-0.0), x))),
            select_by_sign(x, on_the_left, 1 - on_the_left)};
  }

  template <ExpRange kRange, class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    const Exp2<V, kRange> e = gaussian<2, kRange>(x);
    return e.shrink(fma(-x, x, 2) * static_cast<typename V::Lane>(kPeak) * e.value());
  }
};

ACTMATH_END_DETAIL
