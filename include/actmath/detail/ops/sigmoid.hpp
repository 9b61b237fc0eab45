// Sigmoid: y = s = 1 / (1 + e^-x).
#pragma once

#include "../math/logistic.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct SigmoidMath : ActivationMath<SigmoidMath> {
  static constexpr bool kFewLiveValues = true;

  template <class V>
  static ACTMATH_INLINE V value(const V& x) {
    constexpr auto kRate = Rate<typename V::Lane>::exactly(-1);
    return logistic(x, kRate);
  }

  // y' = e / (1 + e)^2, with e = e^-x. Beyond half the range, that is e^-|x|.
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    constexpr auto kRate = Rate<typename V::Lane>::exactly(-1);
    if constexpr (!kFuses<V>) {  // the square of a large e would round too often
      return {value(x), with_sigmoid_derivative(x, kRate, [](const auto& slope, const V& /*z*/) ACTMATH_INLINE_LAMBDA {
                return slope.value();
              })};
    }
    const auto nearby = [&](const V& z) ACTMATH_INLINE_LAMBDA {
      const auto s = FastestLogistic<V, ExpRange::kNormal>::of(reduce_product(z, kRate));
      const V e = s.exponential();
      return Point<V>{s.times(1), e / square_of_one_plus(e)};
    };
    if (ACTMATH_LIKELY(in_half_range(x, kRate))) return nearby(x);
    const auto distant = abs(x) > kRate.usual / 2;
    const auto decay = Exp2<V, ExpRange::kMayUnderflow>::of(reduce_product(at_most(abs(x), -kRate.lowest), kRate));
    return {value(x), select(distant, decay.shrink(decay.value()), nearby(zero_where(distant, x)).derivative)};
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
