// Softplus and LogSigmoid: y = ln(1 + e^u) / beta, with u = beta x.
#pragma once

#include "../math/log.hpp"
#include "../math/logistic.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct SoftplusMath : ActivationMath<SoftplusMath<T>> {
  static constexpr bool kFewLiveValues = true;
  Rate<T> rate;  // -beta
  T beta;
  T reciprocal = 1 / rate.prescaled;  // of beta, where the prescale is 1

  // y = (u > 0 ? x : 0) + ln(1 + e^-|u|) / beta
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    const V ramp = zero_where(beta > 0 ? x < 0 : x > 0, x);
    if (ACTMATH_LIKELY(in_range(x, rate))) {
      return log1p_of_fraction(Exp2<V, ExpRange::kNormal>::of(reduce_decay(x, rate)).value()) * reciprocal + ramp;
    }
    const auto e = Exp2<V, ExpRange::kMayUnderflow>::of(reduce_decay(confined(x, rate), rate));
    const V log = log1p_of_fraction(e.value());
    return e.shrink(rate.plain ? log * reciprocal : log / beta) + ramp;
  }

  // y' = s = sigmoid(u), and y'' = beta s (1 - s).
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative(const V& x) const {
    return logistic(x, rate);
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V second_derivative(const V& x) const {
    return with_sigmoid_derivative(
        x, rate, [&](const auto& slope, const V& /*z*/) ACTMATH_INLINE_LAMBDA { return slope.times(beta); });
  }

  // y' = 1 - e^(-beta y)
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative_from_output(const V& y) const {
    return scaled_expm1(-1, at_least(-abs(confined(y, rate) * rate.prescaled), -kSaturation<T>));
  }
};

ACTMATH_END_DETAIL
