// Exponentials.
#pragma once

#include "coefficients.hpp"
#include "polynomial.hpp"
#include "rate.hpp"
#include "scaling.hpp"

ACTMATH_BEGIN_DETAIL

// Adding this rounds to a multiple of 1/8, and leaves the eighths in the low three bits.
template <class T>
inline constexpr T kToEighths = kShifter<T> / 8;

// An exponent as n + r, where n is a multiple of 1/8 and |r| <= 1/16. `shifted` is n + kToEighths. A shifter
// that is larger by an integer multiplies the power by two to that integer, at no cost.
template <class V>
struct Reduced {
  V shifted, n, r;
};

template <class V>
ACTMATH_INLINE Reduced<V> reduce_product(const V& a, const V& b, const V& shifter = kToEighths<typename V::Lane>) {
  const V shifted = fma(a, b, shifter);
  const V n = shifted - shifter;
  return {shifted, n, exact_fma(a, b, -n)};
}

template <class V>
ACTMATH_INLINE Reduced<V> reduce_product(const V& x, const Rate<typename V::Lane>& rate,
                                         const V& shifter = kToEighths<typename V::Lane>) {
  V shifted = fma(x, rate.high, shifter), n = shifted - shifter;
  if constexpr (kFuses<V>) {
    return {shifted, n, fma(x, rate.low, fma(x, rate.high, -n))};
  } else {
    // Without FMA, the product of the upper halves is exact, and the others are small.
    using T = typename V::Lane;
    constexpr auto kUpperHalf = ~typename V::Word{0} << (Format<T>::kFractionBits / 2 + 1);
    const auto rate_upper = bit_cast<T>(bit_cast<typename V::Word>(rate.high) & kUpperHalf);
    const V x_upper = from_bits(bits(x) & kUpperHalf);
    const V rest = fma(x - x_upper, rate_upper, x * (rate.high - rate_upper + rate.low));
    return {shifted, n, (x_upper * rate_upper - n) + rest};
  }
}

// Whether every lane of x may take an op's short path, where z is x.
template <class V>
ACTMATH_INLINE bool in_range(const V& x, const Rate<typename V::Lane>& rate) {
  return rate.plain && all_within(x, rate.usual);
}

// z for any x, within [lowest, highest]. A prescale above 1 is so large that x = 1 is beyond them.
template <class V>
ACTMATH_INLINE V confined(const V& x, const Rate<typename V::Lane>& rate, typename V::Lane lowest,
                          typename V::Lane highest) {
  if (ACTMATH_LIKELY(rate.plain)) return clamp(x, lowest, highest);
  return clamp((rate.prescale > 1 ? clamp(x, -1, 1) : x) * rate.prescale, lowest, highest);
}

// For an exponent that matters up to kFar, and down to -kNear.
template <class V>
ACTMATH_INLINE V confined(const V& x, const Rate<typename V::Lane>& rate) {
  return confined(x, rate, rate.lowest, rate.highest);
}

// For one that matters up to kFar either way.
template <class V>
ACTMATH_INLINE V confined_evenly(const V& x, const Rate<typename V::Lane>& rate) {
  const auto limit = larger(-rate.lowest, rate.highest);
  return confined(x, rate, -limit, limit);
}

// The exponent of e^-|k x|.
template <class V>
ACTMATH_INLINE Reduced<V> reduce_decay(const V& z, const Rate<typename V::Lane>& rate) {
  return reduce_product(flip_sign(abs(z), V(-rate.high)), rate);
}

// Whether an exponent stays within kNear, or else which way it may pass that.
enum class ExpRange { kNormal, kMayOverflow, kMayUnderflow };

// 2^n from a table of eighths, times 2^excess after an overflow and over 2^excess after an underflow. The excess is 0
// for an exponent within kNear, so such a lane gets the same bits under every ExpRange.
template <class V, ExpRange kRange>
struct CoarsePower {
  using T = typename V::Lane;
  static constexpr T kLimit =
      static_cast<T>(Format<T>::kSingle ? 0x1p100 : 0x1p900);  // leaves room for any factor in use
  V coarse;
  std::conditional_t<kRange == ExpRange::kNormal, char, typename V::Bits> excess;

  // The shift takes n to the exponent field, and its eighths to the fraction, which the table allows for.
  static ACTMATH_INLINE CoarsePower of(const Reduced<V>& z, const T (&table)[8]) {
    auto word = bits(lookup(table, bits(z.shifted))) + (bits(z.shifted) << (Format<T>::kFractionBits - 3));
    if constexpr (kRange == ExpRange::kNormal) {
      return {from_bits(word), 0};
    } else {
      constexpr bool kOverflows = kRange == ExpRange::kMayOverflow;
      auto extended =
          ExtendedFloat<V>::of(word, kOverflows ? z.n > kNear<T> : z.n < -kNear<T>, kOverflows ? kLimit : 1 / kLimit);
      return {extended.value, extended.excess};
    }
  }

  [[nodiscard]] ACTMATH_INLINE V shrink(const V& a) const {
    if constexpr (kRange == ExpRange::kNormal) {
      return a;
    } else {
      return shrunk(a, excess);
    }
  }
};

// 2^(n + r) = coarse (1 + rest).
template <class V, ExpRange kRange>
struct Exp2 : CoarsePower<V, kRange> {
  using T = typename V::Lane;
  using CoarsePower<V, kRange>::coarse;
  V rest;

  // The polynomial is for the unit that z.r is in.
  template <std::size_t kTerms>
  static ACTMATH_INLINE Exp2 of(const Reduced<V>& z, const T (&coefficients)[kTerms]) {
    return {CoarsePower<V, kRange>::of(z, Coefficients<T>::kEighthPowers), z.r * polynomial(z.r, coefficients)};
  }
  static ACTMATH_INLINE Exp2 of(const Reduced<V>& z) { return of(z, Coefficients<T>::kExp2); }

  [[nodiscard]] ACTMATH_INLINE V value() const {
    if constexpr (kFuses<V>) return fma(coarse, rest, coarse);
    // coarse * rest on its own could be subnormal, which -ffast-math flushes.
    const V mantissa = from_bits((bits(coarse) & Format<T>::kFraction) | bits(V(1)));
    return fma(mantissa, rest, mantissa) * from_bits(bits(coarse) & Format<T>::kInfinity);
  }

  // The same with one product fewer on its critical path. That product may underflow where the value does not.
  [[nodiscard]] ACTMATH_INLINE V low_latency_value(const V& r) const {
    if constexpr (kFuses<V>) return fma(coarse * r, polynomial(r, Coefficients<T>::kExp2), coarse);
    return value();
  }
};

// a e^(k x) for any x.
template <class V>
ACTMATH_INLINE V times_exp(const V& a, const V& x, const Rate<typename V::Lane>& rate) {
  using T = typename V::Lane;
  if (ACTMATH_LIKELY(in_range(x, rate))) return a * Exp2<V, ExpRange::kNormal>::of(reduce_product(x, rate)).value();
  Reduced<V> z = reduce_product(confined_evenly(x, rate), rate);
  const V lift = only_where(z.n > kNear<T>, round(z.n - kNear<T> / 2));
  z.shifted = z.shifted - lift;
  const auto e = Exp2<V, ExpRange::kMayUnderflow>::of(z);
  const V y = e.shrink(a * e.value());
  return all(lift == 0) ? y : scaled(y, lift);
}

// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2. The four highest terms are taken as (r^2 + b) (c3 r + c2) + d, which
// shortens the critical path. With five, the rounding would break Elu's bound.
template <std::size_t kFrom = 0, class V>
ACTMATH_INLINE V expm1_tail(const V& r) {
  using T = typename V::Lane;
  constexpr const T* kC = Coefficients<T>::kExpm1 + kFrom;
  if constexpr (kFrom + 4 < std::extent_v<decltype(Coefficients<T>::kExpm1)>) {
    return fma(expm1_tail<kFrom + 1>(r), r, kC[0]);
  } else {
    constexpr T kB = kC[1] / kC[3];
    constexpr auto kD = static_cast<T>(double{kC[0]} - double{kB} * double{kC[2]});
    return fma(fma(r, r, kB), fma(r, kC[3], kC[2]), kD);
  }
}

// e^-x is below the last bit of 1 from here on.
template <class T>
inline constexpr T kSaturation = Format<T>::kSingle ? 20 : 40;

// a (e^x - 1) = s (e^r - 1) + (s - a) for x = kFactor z = n ln(2) + r in [-kSaturation, 0] and s = a 2^n.
// One constant for ln(2) is enough: its error grows with |n|, but counts 2^n. The signs keep that of a zero.
template <int kFactor = 1, class V>
ACTMATH_INLINE V scaled_expm1(typename V::Lane a, const V& z) {
  static_assert(kFactor == 1 || kFactor == 2);
  using T = typename V::Lane;
  const V shifted = fma(z, T(kFactor * kLog2E), kShifter<T>);
  const V n = shifted - kShifter<T>;
  const V r = fma(n, T(-kLn2), kFactor == 2 ? z + z : z);
  const bool adds_exponents = ACTMATH_LIKELY(larger(a, -a) > T(0x1p-60));  // s stays normal
  const V s = adds_exponents ? times_pow2(V(a), shifted) : scaled(V(a), n);
  const V rise = r * expm1_tail(r);  // r * r would be subnormal for a small r
  return exact_fma(-s, exact_fma(-rise, r, -r), -(a - s));
}

ACTMATH_END_DETAIL
