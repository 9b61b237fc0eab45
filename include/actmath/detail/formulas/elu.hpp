// The formulas of Elu, Selu and Celu.
#pragma once

#include "../math/exp.hpp"
#include "../refuse.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class T, bool kHasGain>
struct EluFormula : PassDefaults {
  T alpha, gain;

  void check_invertible(const char* op) const {
    if (alpha > 0 && gain > 0) return;
    refuse(op, "backward_from_output needs ", kHasGain ? "alpha > 0 and gamma > 0" : "alpha > 0",
           ", or else y does not tell the sign of x");
  }
};

template <class T>
struct CeluFormula : PassDefaults {
  T alpha;
  Rate<T> rate{};  // 1 / alpha

  CeluFormula(const char* op, T value) : alpha(value) {
    if (alpha < Format<T>::kMin) refuse(op, "alpha must be positive and not subnormal, but is ", double{alpha});
    rate = Rate<T>::of(1, alpha);
  }
};

// a * e^(k x) for x <= 0, with k the rate.
template <class V>
ACTMATH_INLINE V scaled_decay(const V& a, const V& x, const Rate<typename V::Lane>& rate) {
  if (ACTMATH_LIKELY(rate.prescale == 1 && all_within(at_most(x, 0), rate.near))) {
    return a * Exp2<V, Reach::kInRange>(reduce_product(x, rate)).value();
  }
  const Exp2<V, Reach::kDecay> e(reduce_product(at_least(x * rate.prescale, -rate.far), rate));
  return e.shrink(a * e.value());
}

// Selu is Elu with a gain: y = gain x for x > 0, and alpha (e^x - 1) below, where alpha includes the gain.
template <class T, bool kHasGain, class V>
ACTMATH_INLINE V value_at(const EluFormula<T, kHasGain>& f, const V& x) {
  return select_by_sign(x, scaled_expm1(f.alpha, x), kHasGain ? x * f.gain : x);
}

template <class T, bool kHasGain, class V>
ACTMATH_INLINE V slope_at(const EluFormula<T, kHasGain>& f, const V& x) {
  constexpr auto kRate = Rate<T>::exactly(1);
  return select(x > 0, f.gain, scaled_decay(V(f.alpha), x, kRate));
}

template <class T, bool kHasGain, class V>
ACTMATH_INLINE V slope_from_output(const EluFormula<T, kHasGain>& f, const V& y) {
  return select(y > 0, f.gain, y + f.alpha);
}

// y = alpha (e^u - 1) with u = x / alpha. That rounds to x long before u can underflow.
template <class T, class V>
ACTMATH_INLINE V value_at(const CeluFormula<T>& f, const V& x) {
  const V u = x / f.alpha;
  return select(u < T(-0x1p-60), scaled_expm1(f.alpha, u), x);
}

template <class T, class V>
ACTMATH_INLINE V slope_at(const CeluFormula<T>& f, const V& x) {
  return select(x > 0, 1, scaled_decay(V(1), x, f.rate));
}

template <class T, class V>
ACTMATH_INLINE V slope_from_output(const CeluFormula<T>& f, const V& y) {
  return select(y > 0, 1, (y + f.alpha) / f.alpha);
}

ACTMATH_END_DETAIL
