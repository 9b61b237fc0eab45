// Tanh.
#pragma once

#include "../math/logistic.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct TanhMath : ActivationMath<TanhMath> {
  template <class V>
  static ACTMATH_INLINE V value(const V& x) {
    if constexpr (kFuses<V> && Format<typename V::Lane>::kSingle) {
      return flip_sign(from_nearest_node(abs(x)), x);
    } else {
      return from_exponential(x);
    }
  }

  // y' = 4 sigmoid'(2 x), and y'' = -2 y y'. Taking y' from the value's exponential would speed a fused cell up by a
  // few percent, but slow the op's own backward pass down by a third.
  template <class V>
  static ACTMATH_INLINE V derivative(const V& x) {
    return times_sigmoid_derivative(V(4), x);
  }
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return times_sigmoid_derivative(value(x) * -8, x);
  }

  template <class V>
  static ACTMATH_INLINE V derivative_from_output(const V& y) {
    return exact_fma(-y, y, 1);
  }

 private:
  // With t = tanh(c) at the nearest of eight nodes c,
  //   tanh(c + r) = t + (1 - t^2) r / (r coth(r) + t r).
  // The first node is 0, where that is r over a number of at least 1.
  template <class V>
  static ACTMATH_INLINE V from_nearest_node(const V& magnitude) {
    using Table = Coefficients<float>;
    constexpr float kStep = Table::kTanhStep[0];
    constexpr float kSaturated = 9.02F;  // tanh rounds to 1 here, within reach of the last node
    const V a = at_most(magnitude, kSaturated);
    const V shifted = fma(a, 1 / kStep, kShifter<float>);
    const V r = fma(shifted - kShifter<float>, -kStep, a);
    const V t = lookup(Table::kTanhAtNodes, bits(shifted));
    const V square = floored_square(r);
    const V divisor = fma(square, polynomial(square, Table::kCoth), fma(t, r, 1));
    return fma(fma(-t, t, 1), r / divisor, t);
  }

  // With a = -|x| and m = e^(2 a) - 1, tanh(a) = m / (m + 2). Rounding could take that beyond a.
  template <class V>
  static ACTMATH_INLINE V from_exponential(const V& x) {
    const V a = at_least(minus_abs(x), -kSaturation<typename V::Lane> / 2);
    const V m = scaled_expm1<2>(1, a);
    return from_bits(bits(at_least(m / (m + 2), a)) & (bits(x) | ~Format<typename V::Lane>::kSign));
  }

  template <class V>
  static ACTMATH_INLINE V times_sigmoid_derivative(const V& a, const V& x) {
    constexpr auto kRate = Rate<typename V::Lane>::exactly(-2);
    return with_sigmoid_derivative(
        x, kRate, [&](const auto& slope, const V& /*z*/) ACTMATH_INLINE_LAMBDA { return slope.times(a); });
  }
};

ACTMATH_END_DETAIL
