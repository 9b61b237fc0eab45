// Gelu's tanh form: y = x s, with s = sigmoid(u) and u = sqrt(8 / pi) (x + 0.044715 x^3).
#pragma once

#include "../math/logistic.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct GeluTanhMath : ActivationMath<GeluTanhMath> {
  static constexpr bool kFewLiveValues = true;

  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    using T = typename V::Lane;
    if (ACTMATH_LIKELY(all_within(x, kUsual<T>))) return point<ExpRange::kNormal>(x, x);
    const V bounded_below = at_least(x, -kVanished<T>);
    return point<ExpRange::kMayOverflow>(bounded_below, at_most(bounded_below, kUsual<T>));
  }

  // y'' = s (1 - s) (2 u' + x u'' - x u'^2 tanh(u / 2)), which is even.
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    using T = typename V::Lane;
    const V a = at_most(abs(x), kVanished<T>);
    const V square = floored_square(a);
    const auto slope = SigmoidDerivative<V, ExpRange::kMayUnderflow>::of(exponent(a, square));
    const V rise = rise_of_u(square);
    return slope.times(fma(-a * rise * rise, slope.half_tanh(), fma(square, T(12 * kCubic), T(2 * kLinear))));
  }

 private:
  // e^u is in range up to the first. At the second every result has underflowed.
  template <class T>
  static constexpr T kUsual = static_cast<T>(Format<T>::kSingle ? 9.875 : 21);
  template <class T>
  static constexpr T kVanished = Format<T>::kSingle ? 13 : 25;

  // u = kLinear x + kCubic x^3
  static constexpr double kLinear = 1.5957691216057307118;
  static constexpr double kCubic = 0.071354816272600248776;

  // Of e^-u.
  template <class V>
  static ACTMATH_INLINE Reduced<V> exponent(const V& x, const V& square) {
    using T = typename V::Lane;
    return reduce_product(x, fma(square, T(-kCubic * kLog2E), T(-kLinear * kLog2E)));
  }

  template <class V>
  static ACTMATH_INLINE V rise_of_u(const V& square) {
    using T = typename V::Lane;
    return fma(square, T(3 * kCubic), T(kLinear));
  }

  // y' = s (1 + x u' (1 - s)). `z` is x, bounded.
  template <ExpRange kRange, class V>
  static ACTMATH_INLINE Point<V> point(const V& x, const V& z) {
    const V square = floored_square(z);
    const auto s = Logistic<V, kRange>::of(exponent(z, square));
    return {s.times(x), s.times(fma(z * rise_of_u(square), s.complement(), 1))};
  }
};

ACTMATH_END_DETAIL
