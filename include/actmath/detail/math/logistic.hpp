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
  static ACTMATH_INLINE Logistic of(const Reduced<V>& z) {
    Logistic s{Exp2<V, kRange>::of(z), {}};
    s.divisor = fma(s.e.coarse, s.e.rest, 1) + s.e.coarse;
    return s;
  }

  // a * s
  [[nodiscard]] ACTMATH_INLINE V times(const V& a) const { return e.shrink(a / divisor); }

  [[nodiscard]] ACTMATH_INLINE V exponential() const { return e.value(); }

  // 1 - s, without cancellation.
  [[nodiscard]] ACTMATH_INLINE V complement() const { return e.value() / divisor; }
};

// The same in float with FMA, in one step fewer: e is a monic cubic in r, times a coarse power that holds its scale.
template <class V, ExpRange kRange>
struct MonicLogistic {
  static constexpr float kConstantTerm = Coefficients<float>::kMonicExp2[0];
  CoarsePower<V, kRange> power;
  V r, quadratic;

  static ACTMATH_INLINE MonicLogistic of(const Reduced<V>& z) {
    return {CoarsePower<V, kRange>::of(z, Coefficients<float>::kScaledEighthPowers), z.r,
            polynomial<true, 1>(z.r, Coefficients<float>::kMonicExp2)};
  }

  [[nodiscard]] ACTMATH_INLINE V times(const V& a) const {
    return power.shrink(a / fma(power.coarse, fma(quadratic, r, kConstantTerm), 1));
  }

  // The derivatives need e without the rounding of the cubic. To them, one below 2^-64 is as good as any, and the
  // product with r must not underflow.
  [[nodiscard]] ACTMATH_INLINE V exponential() const {
    const V coarse = kRange == ExpRange::kNormal ? power.coarse : at_least(power.coarse, 0x1p-70F);
    return fma(coarse, kConstantTerm, coarse * r * quadratic);
  }
};

template <class V, ExpRange kRange>
using FastestLogistic =
    std::conditional_t<kFuses<V> && Format<typename V::Lane>::kSingle, MonicLogistic<V, kRange>, Logistic<V, kRange>>;

// 1 / (1 + e^(k x)) for any x.
template <class V>
ACTMATH_INLINE V logistic(const V& x, const Rate<typename V::Lane>& rate) {
  if (ACTMATH_LIKELY(in_range(x, rate)))
    return FastestLogistic<V, ExpRange::kNormal>::of(reduce_product(x, rate)).times(1);
  return FastestLogistic<V, ExpRange::kMayOverflow>::of(reduce_product(confined(x, rate), rate)).times(1);
}

// s (1 - s) = e / (1 + e)^2 with e = exp(-|u|), which cancels in neither tail.
template <class V, ExpRange kRange>
struct SigmoidDerivative {
  Exp2<V, kRange> decay;
  V e;

  static ACTMATH_INLINE SigmoidDerivative of(const Reduced<V>& z) {
    SigmoidDerivative slope{Exp2<V, kRange>::of(z), {}};
    slope.e = slope.decay.value();
    return slope;
  }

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
  if (ACTMATH_LIKELY(in_range(x, rate)))
    return use(SigmoidDerivative<V, ExpRange::kNormal>::of(reduce_decay(x, rate)), x);
  const V z = confined_evenly(x, rate);
  return use(SigmoidDerivative<V, ExpRange::kMayUnderflow>::of(reduce_decay(z, rate)), z);
}

ACTMATH_END_DETAIL
