// Swish: y = x s, with u = beta x and s = sigmoid(u).
#pragma once

#include "../math/logistic.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct SwishMath : ActivationMath<SwishMath<T>> {
  static constexpr bool kFewLiveValues = true;
  Rate<T> rate;  // -beta
  T beta;

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    if (ACTMATH_LIKELY(in_range(x, rate)))
      return FastestLogistic<V, ExpRange::kNormal>::of(reduce_product(x, rate)).times(x);
    V finite = finite_where_s_vanishes(x);  // its branches come first, so that they do not cut the critical path
    return FastestLogistic<V, ExpRange::kMayOverflow>::of(reduce_product(confined(x, rate), rate)).times(finite);
  }

  template <class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> point(const V& x) const {
    if (ACTMATH_LIKELY(kFuses<V> ? in_half_range(x, rate) : in_range(x, rate))) {
      const auto s = FastestLogistic<V, ExpRange::kNormal>::of(reduce_product(x, rate));
      return {s.times(x), derivative_at(s, x)};
    }
    const V z = confined(x, rate);
    const auto s = FastestLogistic<V, ExpRange::kMayOverflow>::of(reduce_product(z, rate));
    return {s.times(finite_where_s_vanishes(x)), derivative_at(s, z)};
  }

  // y'' = beta s (1 - s) (2 - u tanh(u / 2))
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V second_derivative(const V& x) const {
    return with_sigmoid_derivative(x, rate, [&](const auto& slope, const V& z) ACTMATH_INLINE_LAMBDA {
      return slope.times(fma(-abs(z * rate.prescaled), slope.half_tanh(), 2), beta);
    });
  }

 private:
  // The infinity on that side gives 0, and not inf * 0.
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V finite_where_s_vanishes(const V& x) const {
    return beta > 0 ? at_least(x, -Format<T>::kMax) : beta < 0 ? at_most(x, Format<T>::kMax) : x;
  }

  template <template <class, ExpRange> class Form, class V, ExpRange kRange>
  [[nodiscard]] ACTMATH_INLINE V derivative_at(const Form<V, kRange>& s, const V& z) const {
    const V e = s.exponential();
    if constexpr (!kFuses<V>) {
      // Without FMA, derivative_from rounds too often. This is y' = s (1 + |u| min(s, 1 - s) + min(u, 0)), in which
      // what cancels is exact. An exact product is dear here, and the usual beta needs none.
      const V u = z * rate.prescaled;
      const V even_part = fma(abs(u), at_most(e, 1) / s.divisor, 1);
      const V whole = beta == 1 ? u + even_part : exact_fma(z, rate.prescaled, even_part);
      return s.times(select_by_sign(u, whole, even_part));
    } else if constexpr (kRange == ExpRange::kNormal) {
      return derivative_from(e, z);
    } else {
      // Where e is too large to square, y' is (1 + u) / e.
      const auto large = e > kLargeSquareRoot<T>;
      return select(large, s.times(exact_fma(z, rate.prescaled, 1)), derivative_from(zero_where(large, e), z));
    }
  }

  // y' = (1 + e (1 + u)) / (1 + e)^2, with e = e^-u. The bound needs what rounding leaves out of 1 + u. Where e is
  // large, only the product u rounds, so 1 - sum is exact.
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative_from(const V& e, const V& z) const {
    V sum = z + 1;
    V rest = 1;
    if (!ACTMATH_LIKELY(beta == 1)) {
      sum = z * rate.prescaled + 1;
      rest = fma(e, exact_fma(z, rate.prescaled, 1 - sum), 1);
    }
    return fma(e, sum, rest) / square_of_one_plus(e);
  }
};

ACTMATH_END_DETAIL
