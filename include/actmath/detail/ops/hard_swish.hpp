// HardSwish: y = x clip(x / 6 + 1/2, 0, 1).
#pragma once

#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct HardSwishMath : ActivationMath<HardSwishMath> {
  static constexpr Cost kCost = Cost::kCopy;
  static constexpr bool kHasFlats = true;
  using Patterns = Types<Pattern<0>>;

  // The ramp cancels at -3, so 1/6 has two parts. Their sum errs upwards, which keeps the ramp from ending above 0.
  template <class V>
  static ACTMATH_INLINE V value(const V& x) {
    using T = typename V::Lane;
    constexpr auto kSixthLow = static_cast<T>(Format<T>::kSingle ? -0x1.555554p-28 : 0x1.5555555555556p-57);
    const V bounded_below = at_least(x, -3);
    const V z = at_most(bounded_below, 3);
    return bounded_below * at_least(fma(z, kSixthLow, exact_fma(z, T(1.0 / 6), T(0.5))), 0);
  }

  // At -3 and 3 it is that of the outer pieces.
  template <class V>
  static ACTMATH_INLINE V derivative(const V& x) {
    using T = typename V::Lane;
    return zero_where(x <= -3, select(x >= 3, 1, (x + T(1.5)) * T(1.0 / 3)));
  }
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return only_where(abs(x) < 3, V(static_cast<typename V::Lane>(1.0 / 3)));
  }
};

ACTMATH_END_DETAIL
