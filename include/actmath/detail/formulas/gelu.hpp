// The formulas of Gelu and GeluTanh.
#pragma once

#include "../math/exp.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct GeluFormula : PassDefaults {
  static constexpr Cost kCost = Cost::kPow;
};
struct GeluTanhFormula : PassDefaults {};

// With a = |x|, the normal distribution's tail is Phi(-a) = e^(-a^2 / 2) / (2 + 2 a (sqrt(pi / 2) - G(a))). The fitted
// G is small beside the rest, which damps its rounding errors. Then
//   y = max(x, 0) - a Phi(-a),   y'(-a) = Phi(-a) - a e^(-a^2 / 2) / sqrt(2 pi),   y'(a) = 1 - y'(-a).
template <Reach kReach, class V>
ACTMATH_INLINE Point<V> gelu(const V& x, const V& a) {
  using T = typename V::Lane;
  constexpr auto kRate = Rate<T>::exactly(-0.5);
  constexpr double kRootHalfPi = 1.2533141373155002512;
  constexpr double kPeak = 0x1.9884533d43651p-2;  // 1 / sqrt(2 pi)
  constexpr double kPeakLow = -0x1.cbc0d30ebfd15p-56;
  const V g =
      polynomial<true>(a, Coefficients<T>::kNormalTail) / polynomial<true>(a, Coefficients<T>::kNormalTailDivisor);
  const V square = a * a;
  Reduced<V> z = reduce_product(square, kRate);
  z.r = fma(exact_fma(a, a, -square), kRate.high, z.r);
  const Exp2<V, kReach> e(z);
  const V divisor = fma(a + a, T(kRootHalfPi) - g, 2);
  const V y = at_least(x, 0) - e.shrink(a * e.value() / divisor);
  const V ratio = Format<T>::kSingle ? 1 / divisor : fma(a, T(-kPeakLow), 1 / divisor);
  const V left_slope = e.shrink(exact_fma(a, T(-kPeak), ratio) * e.value());
  return {from_bits(bits(y) | (bits(x) & Format<T>::kSign)), select_by_sign(x, left_slope, 1 - left_slope)};
}

template <class V>
ACTMATH_INLINE Point<V> evaluate(const GeluFormula& /*unused*/, const V& x) {
  constexpr bool kSingle = Format<typename V::Lane>::kSingle;
  const V a = abs(x);
  if (ACTMATH_LIKELY(all_within(x, kSingle ? 13 : 37))) return gelu<Reach::kInRange>(x, a);
  return gelu<Reach::kDecay>(x, at_most(a, kSingle ? 15 : 39));  // where the fit ends and the tail has underflowed
}

// y = x s and y' = s (1 + x u' (1 - s)), with s = sigmoid(u) and u = sqrt(8 / pi) (x + 0.044715 x^3).
// `z` is x, bounded.
template <Reach kReach, class V>
ACTMATH_INLINE Point<V> gelu_tanh(const V& x, const V& z) {
  using T = typename V::Lane;
  constexpr double kLinear = 1.5957691216057307118;
  constexpr double kCubic = 0.071354816272600248776;
  const V square = z * z;
  const Logistic<V, kReach> s(reduce_product(z, fma(square, T(-kCubic * kLog2E), T(-kLinear * kLog2E))));
  return {s.times(x), s.times(fma(z * fma(square, T(3 * kCubic), T(kLinear)), s.complement(), 1))};
}

template <class V>
ACTMATH_INLINE Point<V> evaluate(const GeluTanhFormula& /*unused*/, const V& x) {
  constexpr bool kSingle = Format<typename V::Lane>::kSingle;
  if (ACTMATH_LIKELY(all_at_most(bits(x * x), kSingle ? 98 : 441))) return gelu_tanh<Reach::kInRange>(x, x);
  const V bounded_below = at_least(x, kSingle ? -13 : -25);
  return gelu_tanh<Reach::kGrowth>(bounded_below, at_most(bounded_below, kSingle ? 13 : 25));
}

ACTMATH_END_DETAIL
