// The logistic function, 1 / (1 + e^-u), and its derivative.
#pragma once

#include "exp.hpp"

ACTMATH_BEGIN_DETAIL

// An exponential up to this can be squared. One beyond it is not changed by adding 1.
template <class T>
inline constexpr T kLargeSquareRoot = static_cast<T>(Format<T>::kSingle ? 0x1p63 : 0x1p511);

// Whether e^(k x) and its reciprocal are within that in every lane.
template <class V>
ACTMATH_INLINE bool in_half_range(const V& x, const Rate<typename V::Lane>& rate) {
  return rate.plain && all_within(x, rate.usual / 2);
}

template <class V>
ACTMATH_INLINE V square_of_one_plus(const V& e) {
  return fma(e, e, fma(e, 2, 1));
}

// s = 1 / (1 + e) for an exponential e.
template <class V, ExpRange kRange>
struct Logistic {
  Exp2<V, kRange> e;
  V divisor;

  // The coarse power comes last, so that a large e rounds only once.
  ACTMATH_CALL_INLINE explicit Logistic(const Reduced<V>& z) : e(z), divisor(fma(e.coarse, e.rest, 1) + e.coarse) {}

  // a * s
  [[nodiscard]] ACTMATH_INLINE V times(const V& a) const { return e.shrink(a / divisor); }

  // 1 - s, without cancellation.
  [[nodiscard]] ACTMATH_INLINE V complement() const { return e.value() / divisor; }
};

// 1 / (1 + e^(k x)) for any x.
template <class V>
ACTMATH_INLINE V logistic(const V& x, const Rate<typename V::Lane>& rate) {
  if (ACTMATH_LIKELY(in_range(x, rate))) return Logistic<V, ExpRange::kNormal>(reduce_product(x, rate)).times(1);
  return Logistic<V, ExpRange::kMayOverflow>(reduce_product(confined(x, rate), rate)).times(1);
}

// s (1 - s) = e / (1 + e)^2 with e = exp(-|u|), which cancels in neither tail.
template <class V, ExpRange kRange>
struct SigmoidDerivative {
  Exp2<V, kRange> decay;
  V e;

  ACTMATH_CALL_INLINE explicit SigmoidDerivative(const Reduced<V>& z) : decay(z), e(decay.value()) {}

  // a * s (1 - s)
  [[nodiscard]] ACTMATH_INLINE V times(const V& a) const { return decay.shrink(a * e / fma(e, e + 2, 1)); }
  // The same times b, which may be huge.
  [[nodiscard]] ACTMATH_INLINE V times(const V& a, const V& b) const {
    return decay.shrink(a * e / fma(e, e + 2, 1) * b);
  }
  [[nodiscard]] ACTMATH_INLINE V value() const { return decay.shrink(e / fma(e, e + 2, 1)); }

  // tanh(|u| / 2), to the last bits of 1.
  [[nodiscard]] ACTMATH_INLINE V half_tanh() const { return (1 - e) / (1 + e); }
};

// Returns use(slope, z), where slope is the SigmoidDerivative at u = k x, and z is x as confined.
template <class V, class Use>
ACTMATH_INLINE V with_sigmoid_derivative(const V& x, const Rate<typename V::Lane>& rate, const Use& use) {
  if (ACTMATH_LIKELY(in_range(x, rate))) return use(SigmoidDerivative<V, ExpRange::kNormal>(reduce_decay(x, rate)), x);
  const V z = confined_evenly(x, rate);
  return use(SigmoidDerivative<V, ExpRange::kMayUnderflow>(reduce_decay(z, rate)), z);
}

ACTMATH_END_DETAIL
