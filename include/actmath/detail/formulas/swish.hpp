// Swish: y = x s, with u = beta x and s = sigmoid(u).
#pragma once

#include "../math/logistic.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct SwishFormula : ActivationFormula<SwishFormula<T>> {
  static constexpr bool kFewLiveValues = true;
  Rate<T> rate;  // -beta
  T beta;

  template <class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> point(const V& x) const {
    if (ACTMATH_LIKELY(in_range(x, rate))) return point<Reach::kInRange>(x, x);
    // The infinity on the side where s vanishes becomes finite, so that it gives 0 and not inf * 0.
    const V finite = beta > 0 ? at_least(x, -Format<T>::kMax) : beta < 0 ? at_most(x, Format<T>::kMax) : x;
    return point<Reach::kGrowth>(finite, confined(x, rate));
  }

  // y'' = beta s (1 - s) (2 - u tanh(u / 2))
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V second_derivative(const V& x) const {
    return with_bell(x, rate, [&](const auto& bell, const V& z) ACTMATH_INLINE_LAMBDA {
      return bell.times(fma(-abs(z * rate.prescaled), bell.half_tanh(), 2), beta);
    });
  }

 private:
  // y' = s (1 + u (1 - s)). The second factor is formed as 1 + |u| min(s, 1 - s) + min(u, 0), so that what cancels is
  // exact.
  template <Reach kReach, class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> point(const V& x, const V& z) const {
    const Logistic<V, kReach> s(reduce_product(z, rate));
    const V u = z * rate.prescaled;
    const V even_part = fma(abs(u), s.lesser(), 1);
    // Without FMA, an exact product is dear, and the usual beta needs none.
    const V whole = !kFuses<V> && beta == 1 ? u + even_part : exact_fma(z, rate.prescaled, even_part);
    return {s.times(x), s.times(select_by_sign(u, whole, even_part))};
  }
};

ACTMATH_END_DETAIL
