// The normal distribution's density and tail.
#pragma once

#include "exp.hpp"

ACTMATH_BEGIN_DETAIL

// 2^kPower e^(-a^2 / kDivisor), from the exact square.
template <int kDivisor, ExpRange kRange, int kPower = 0, class V>
ACTMATH_INLINE Exp2<V, kRange> gaussian(const V& a) {
  using T = typename V::Lane;
  constexpr auto kRate = Rate<T>::exactly(-1.0 / kDivisor);
  if constexpr (kFuses<V> && Format<T>::kSingle && kDivisor == 2) {
    // The remainder stays in units of a^2, which saves a step. The first part of ln(4) has an exact product with n, and
    // the tiny addend keeps the square of a tiny a normal.
    constexpr float kShift = kToEighths<float> + kPower;
    const V shifted = fma(a * kRate.high, a, kShift);
    const V n = shifted - kShift;
    const V r = fma(a, a, fma(n, 4 * Coefficients<float>::kHalfLn2[0], 0x1p-40F));
    return Exp2<V, kRange>::of({shifted, n, fma(n, 4 * Coefficients<float>::kHalfLn2[1], r)},
                               Coefficients<float>::kGaussian);
  } else {
    const V square = floored_square(a);
    Reduced<V> z = reduce_product(square, kRate, V(kToEighths<T> + kPower));
    z.r = fma(exact_fma(a, a, -square), kRate.high, z.r);
    return Exp2<V, kRange>::of(z);
  }
}

// For a >= 0, this is 2 Phi(-a) / e^(-a^2 / 2) = 1 / (1 + a (sqrt(pi / 2) - P(a) / Q(a))). The fitted quotient is small
// beside the rest, which damps the rounding errors of P and Q.
template <class V>
ACTMATH_INLINE V normal_tail_ratio(const V& a) {
  using T = typename V::Lane;
  constexpr double kRootHalfPi = 1.2533141373155002512;
  const V q = polynomial<true>(a, Coefficients<T>::kNormalTailDivisor);
  return q / fma(a, exact_fma(q, T(kRootHalfPi), -polynomial<true>(a, Coefficients<T>::kNormalTail)), q);
}

ACTMATH_END_DETAIL
