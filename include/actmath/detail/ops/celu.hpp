// Celu: y = x for x > 0, and alpha (e^u - 1) with u = x / alpha elsewhere.
#pragma once

#include "../math/exp.hpp"
#include "../math/log.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct CeluMath : ActivationMath<CeluMath<T>> {
  Rate<T> rate;  // 1 / alpha
  T alpha;

  // y rounds to x long before u can underflow.
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    const V z = confined_evenly(at_most(x, 0), rate);
    const V u = z / rate.prescaled;
    const auto curved = abs(u) > T(0x1p-60);
    if (alpha > 0) return select(curved, scaled_expm1(alpha, at_least(u, -kSaturation<T>)), x);
    return select(curved, growth(only_where(curved, z), only_where(curved, u)), x);
  }

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative(const V& x) const {
    return select(x > 0, 1, times_exp(V(1), at_most(x, 0), rate));
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V second_derivative(const V& x) const {
    return zero_where(x > 0, times_exp(V(1 / alpha), at_most(x, 0), rate));
  }

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative_from_output(const V& y) const {
    const V left = at_most(y, 0);
    return select(y > 0, 1, alpha > 0 ? (left + alpha) / alpha : left / alpha + 1);
  }

 private:
  // Under a negative alpha, u > 0 and the error of its quotient counts e^u times, so that is added to r. With
  // u = n ln(2) + r, y = alpha 2^n ((1 - 2^-n) + (e^r - 1)). The exponent of alpha joins n.
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V growth(const V& z, const V& u) const {
    constexpr double kShort = Format<T>::kSingle ? 0x1.62ep-1 : kLn2Short;  // exact in its product with n
    const V n = round(u * T(kLog2E));
    const V r_high = fma(n, T(-kShort), u);
    const V r_low = fma(n, T(kShort - kLn2Short - kLn2Rest), exact_fma(-u, rate.prescaled, z) / rate.prescaled);
    const V r = r_high + r_low;
    const V sum = ((1 - pow2(-at_most(n, 60))) + r_high) + fma(r * expm1_tail(r), r, r_low);
    const Split<V> size = split_normal(V(-alpha));
    return scaled(-size.mantissa * sum, n + size.exponent);
  }
};

ACTMATH_END_DETAIL
