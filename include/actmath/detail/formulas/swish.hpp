// Swish's formula.
#pragma once

#include "../math/exp.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct SwishFormula : PassDefaults {
  Rate<T> rate;  // -beta
  T prescaled_beta;
  T lowest, highest;

  ACTMATH_FORCE_INLINE explicit SwishFormula(T beta)
      : rate(beta == 1 ? Rate<T>::exactly(-1) : Rate<T>::of(-double{beta})),
        prescaled_beta(rate.prescale == 1 ? beta : beta / rate.prescale),
        lowest(beta > 0 ? -Format<T>::kMax : -inf<T>()),
        highest(beta < 0 ? Format<T>::kMax : inf<T>()) {}
};

// y = x s and y' = s (1 + u (1 - s)), with u = beta x and s = sigmoid(u). The second factor is formed as
// 1 + |u| min(s, 1 - s) + min(u, 0), so that what cancels is exact. `z` is x, prescaled for the rate.
template <Reach kReach, class V>
ACTMATH_INLINE Point<V> swish(const SwishFormula<typename V::Lane>& f, const V& x, const V& z) {
  const Logistic<V, kReach> s(reduce_product(z, f.rate));
  const V u = z * f.prescaled_beta;
  const V bump = fma(abs(u), s.lesser(), 1);
  return {s.times(x), s.times(select_by_sign(u, exact_fma(z, f.prescaled_beta, bump), bump))};
}

template <class T, class V>
ACTMATH_INLINE Point<V> evaluate(const SwishFormula<T>& f, const V& x) {
  if (ACTMATH_LIKELY(f.rate.prescale == 1 && all_within(x, f.rate.near))) return swish<Reach::kInRange>(f, x, x);
  // The infinity on the side where s vanishes becomes finite, so that it gives 0 and not inf * 0.
  return swish<Reach::kGrowth>(f, clamp(x, f.lowest, f.highest), clamp(x * f.rate.prescale, -f.rate.far, f.rate.far));
}

ACTMATH_END_DETAIL
