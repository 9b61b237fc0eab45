// Mish: y = x t, with t = tanh(ln(1 + n)) = w / (w + 2), n = e^x and w = n (n + 2).
#pragma once

#include "../math/exp.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct MishMath : ActivationMath<MishMath> {
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    constexpr auto kRate = Rate<typename V::Lane>::exactly(-1);
    if (ACTMATH_LIKELY(in_range(x, kRate))) return point<ExpRange::kNormal>(x);
    return point<ExpRange::kMayUnderflow>(at_least(x, kRate.lowest));
  }

  // With n = p / q, where the larger of the two is 1, and d = p (p + 2 q) + 2 q^2:
  //   y'' = 4 p q^2 (2 (p + q) + x (q - 2 t p)) / d^2.
  // p q^2 is e^x on the left and e^(-2 x) on the right, and is the one factor that may leave the range.
  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    using T = typename V::Lane;
    constexpr auto kRate = Rate<T>::exactly(1);
    const V z = clamp(x, -kRate.highest, kRate.highest);
    const V e =
        Exp2<V, ExpRange::kNormal>::of(reduce_product(at_least(minus_abs(z), -2 * kSaturation<T>), kRate)).value();
    const V p = select_by_sign(z, e, 1);
    const V q = select_by_sign(z, 1, e);
    const V w = p * fma(q, 2, p);
    const V d = fma(q + q, q, w);
    const V factor = fma(z, fma(w / d, p * -2, q), (p + q) * 2) * 4 / (d * d);
    return times_exp(factor, select_by_sign(z, z, z * -2), kRate);
  }

 private:
  // y' = t + x t', with t' = 4 n (n + 1) / (w + 2)^2. From kSaturation on, t is 1.
  template <ExpRange kRange, class V>
  static ACTMATH_INLINE Point<V> point(const V& x) {
    using T = typename V::Lane;
    constexpr auto kRate = Rate<T>::exactly(1);
    const V z = at_most(x, kSaturation<T>);
    const auto e = Exp2<V, kRange>::of(reduce_product(z, kRate));
    const V n = e.value();
    const V w = fma(n, n, n + n);
    const V divisor = w + 2;
    return {e.shrink(x * (w / divisor)), e.shrink(exact_fma(z * 4, fma(n, n, n) / divisor, w) / divisor)};
  }
};

ACTMATH_END_DETAIL
