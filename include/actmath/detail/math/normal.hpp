// The normal distribution's density and tail.
#pragma once

#include "exp.hpp"

ACTMATH_BEGIN_DETAIL

// e^(-a^2 / kDivisor), from the exact square.
template <int kDivisor, ExpRange kRange, class V>
ACTMATH_INLINE Exp2<V, kRange> gaussian(const V& a) {
  constexpr auto kRate = Rate<typename V::Lane>::exactly(-1.0 / kDivisor);
  const V square = floored_square(a);
  Reduced<V> z = reduce_product(square, kRate);
  z.r = fma(exact_fma(a, a, -square), kRate.high, z.r);
  return Exp2<V, kRange>(z);
}

// For a >= 0, the tail is Phi(-a) = e^(-a^2 / 2) / (2 + 2 a (sqrt(pi / 2) - G(a))). This is the divisor. The fitted G
// is small beside the rest, which damps its rounding errors.
template <class V>
ACTMATH_INLINE V normal_tail_divisor(const V& a) {
  using T = typename V::Lane;
  constexpr double kRootHalfPi = 1.2533141373155002512;
  const V g =
      polynomial<true>(a, Coefficients<T>::kNormalTail) / polynomial<true>(a, Coefficients<T>::kNormalTailDivisor);
  return fma(a + a, T(kRootHalfPi) - g, 2);
}

ACTMATH_END_DETAIL
