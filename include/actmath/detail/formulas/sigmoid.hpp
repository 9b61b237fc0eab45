// Sigmoid: y = s = 1 / (1 + e^-x).
#pragma once

#include "../math/logistic.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct SigmoidFormula : ActivationFormula<SigmoidFormula> {
  static constexpr bool kFewLiveValues = true;

  // y' = s (1 - s)
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    constexpr auto kRate = Rate<typename V::Lane>::exactly(-1);
    if (ACTMATH_LIKELY(in_range(x, kRate))) {
      return {Logistic<V, Reach::kInRange>(reduce_product(x, kRate)).times(1),
              Bell<V, Reach::kInRange>(reduce_product(abs(x), kRate)).value()};
    }
    return {Logistic<V, Reach::kGrowth>(reduce_product(confined(x, kRate), kRate)).times(1),
            Bell<V, Reach::kDecay>(reduce_product(at_most(abs(x), -kRate.lowest), kRate)).value()};
  }

  // y'' = -y' tanh(x / 2). The quotient comes from e^-|x| - 1, which keeps its digits near 0.
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    const V m = scaled_expm1(-1, at_least(minus_abs(x), -kSaturation<typename V::Lane>));
    return point(x).derivative * flip_sign(m / (m - 2), x);
  }

  template <class V>
  static ACTMATH_INLINE V derivative_from_output(const V& y) {
    return y * (1 - y);
  }
};

ACTMATH_END_DETAIL
