// Elu and Selu: y = gain x for x > 0, and alpha (e^x - 1) elsewhere, where alpha includes the gain.
#pragma once

#include "../base/refuse.hpp"
#include "../math/exp.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class T, bool kHasGain>
struct EluMath : ActivationMath<EluMath<T, kHasGain>> {
  T alpha, gain;

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    if constexpr (kFuses<V> && Format<T>::kSingle) {
      // As integers, the floats run from -0 down to -inf, and then come the NaNs and the positive ones.
      const auto is_left = below_as_integers(x, from_bits(bits(V(-inf<T>())) + 1));
      const V left = scaled_expm1(alpha, min_as_integers(x, V(-kSaturation<T>)));
      return select(is_left, left, kHasGain ? zero_where(is_left, x) * gain : x);
    } else {
      const V left = scaled_expm1(alpha, at_least(minus_abs(x), -kSaturation<T>));
      return select_by_sign(x, left, kHasGain ? select_by_sign(x, 0, x) * gain : x);
    }
  }

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative(const V& x) const {
    return select(x > 0, gain, left_derivative(x));
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V second_derivative(const V& x) const {
    return zero_where(x > 0, left_derivative(x));
  }

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative_from_output(const V& y) const {
    return select(y > 0, gain, at_most(y, 0) + alpha);
  }

  void check_invertible(const char* op) const {
    if (alpha > 0 && gain > 0) return;
    refuse(op, "backward_from_output needs ", kHasGain ? "alpha > 0 and gamma > 0" : "alpha > 0",
           ", or else y does not tell the sign of x");
  }

 private:
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V left_derivative(const V& x) const {
    constexpr auto kRate = Rate<T>::exactly(1);
    return times_exp(V(alpha), at_most(x, 0), kRate);
  }
};

ACTMATH_END_DETAIL
