// The formulas of Sigmoid and Tanh.
#pragma once

#include "../math/exp.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct SigmoidFormula : PassDefaults {};
struct TanhFormula : PassDefaults {};

// sigmoid(g x), and g^2 sigmoid'(g x) = g^2 e / (1 + e)^2 with e = exp(-g |x|).
template <bool kInRange, int kGain, class V>
ACTMATH_INLINE Point<V> sigmoid(const V& x) {
  constexpr auto kRate = Rate<typename V::Lane>::exactly(-kGain);
  const Logistic<V, kInRange ? Reach::kInRange : Reach::kGrowth> s(reduce_product(x, kRate));
  const Exp2<V, kInRange ? Reach::kInRange : Reach::kDecay> decay(reduce_product(abs(x), kRate));
  const V e = decay.value();
  return {s.times(1), decay.shrink((kGain == 1 ? e : e * (kGain * kGain)) / fma(e, e + 2, 1))};
}

template <int kGain, class V>
ACTMATH_INLINE Point<V> sigmoid(const V& x) {
  constexpr auto kRate = Rate<typename V::Lane>::exactly(kGain);
  if (ACTMATH_LIKELY(all_within(x, kRate.near))) return sigmoid<true, kGain>(x);
  return sigmoid<false, kGain>(clamp(x, -kRate.far, kRate.far));
}

template <class V>
ACTMATH_INLINE Point<V> evaluate(const SigmoidFormula& /*unused*/, const V& x) {
  return sigmoid<1>(x);
}

template <class V>
ACTMATH_INLINE V slope_from_output(const SigmoidFormula& /*unused*/, const V& y) {
  return y * (1 - y);
}

// tanh |x| = m / (2 - m) with m = 1 - e^(-2 |x|), and tanh' x = 4 sigmoid'(2 x).
template <class V>
ACTMATH_INLINE V value_at(const TanhFormula& /*unused*/, const V& x) {
  const V m = scaled_expm1(-1, -abs(x + x));
  return flip_sign(m / (2 - m), x);
}

template <class V>
ACTMATH_INLINE V slope_at(const TanhFormula& /*unused*/, const V& x) {
  return sigmoid<2>(x).slope;
}

template <class V>
ACTMATH_INLINE V slope_from_output(const TanhFormula& /*unused*/, const V& y) {
  return exact_fma(-y, y, 1);
}

ACTMATH_END_DETAIL
