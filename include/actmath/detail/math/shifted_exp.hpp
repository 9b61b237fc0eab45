// The terms e^(s - m) of a row, where s = scale x and m is the row's largest s, and what follows from their sum. All
// terms of a row share a further factor, which cancels.
//
// s - m would be rounded, and e^s would magnify that by |s - m|. So m is subtracted only where it is far from 0, and
// the difference is exact for every s that counts. Otherwise the integer nearest to m / ln(2) leaves by the exponent
// field. Where m itself would overflow, s is scale (x - the largest x), and m is 0.
#pragma once

#include "exp.hpp"
#include "log.hpp"

ACTMATH_BEGIN_DETAIL

// Terms are 2^kLift too large, which keeps all that count normal and leaves room for a sum of 2^39.
template <class T>
inline constexpr T kLift = Format<T>::kSingle ? 80 : 512;
template <class T>
inline constexpr T kUnlift = static_cast<T>(Format<T>::kSingle ? 0x1p-80 : 0x1p-512);

// What all terms of a row need of its maximum.
template <class V>
struct ExpShift {
  V origin;   // what is subtracted from x before it is scaled
  V m;        // the largest s
  V base;     // what is subtracted from s: m, or 0
  V floor;    // where the bits of the power of two are all 0, so that a masked element gives the term 0 with no test
  V shifter;  // takes the rest of m off in the exponent field
};

// With `takes_limits`, an infinite maximum has the term 1, and not NaN.
template <class V, class T = typename V::Lane>
ACTMATH_INLINE ExpShift<V> exp_shift(const V& maximum, T scale, bool takes_limits) {
  constexpr T kFarFromZero = Format<T>::kSingle ? 256 : 2048;
  V m = maximum;
  V origin = 0;
  if (!ACTMATH_LIKELY(scale == 1)) {
    origin = only_where(abs(maximum * scale) > Format<T>::kMax, maximum);
    m = (maximum - origin) * scale;
  }
  V base = zero_where(abs(m) < kFarFromZero, m);
  V rest = takes_limits ? zero_where(m == base, m) : m - base;
  V twos = fma(rest, T(kLog2E), kShifter<T>) - kShifter<T>;
  return {origin, m, base, (twos - (kLift<T> + Format<T>::kBias)) * T(kLn2), (kToEighths<T> + kLift<T>)-twos};
}

// s - base, which would overflow for a very negative s. Where the base is 0, it is s.
template <class V>
ACTMATH_INLINE V minus_base(const V& s, const V& base) {
  return zero_where(s == base, zero_where((base > 0) & (s < 0), s) - base);
}

// The term of z = s - base.
template <class V>
ACTMATH_INLINE V shifted_exp(const V& z, const V& floor, const V& shifter) {
  constexpr auto kRate = Rate<typename V::Lane>::exactly(1);
  Reduced<V> exponent = reduce_product(at_least(z, floor), kRate, shifter);
  return Exp2<V, ExpRange::kNormal>::of(exponent).low_latency_value(exponent.r);
}

// The sum of all terms but one of the largest, over that one. `lesser` is the sum without any of the largest, so the
// two sums differ by that term once for each element that has it.
template <class V>
ACTMATH_INLINE V others_over_largest(const V& largest, const V& all, const V& lesser) {
  V ties = at_least(round((all - lesser) / largest) - 1, 0);
  return lesser / largest + ties;
}

// The sum of the terms is 0 only in a row that keeps nothing.
template <class V>
ACTMATH_INLINE V reciprocal_of_terms(const V& all) {
  return 1 / at_least(all, 1);
}

// By how much the reciprocal falls short. That is added, so that a term which is the whole sum gives exactly 1.
template <class V>
ACTMATH_INLINE V remainder_of(const V& reciprocal, const V& all) {
  return at_least(exact_fma(-reciprocal, all, 1), 0);
}

template <class V>
ACTMATH_INLINE V probability_of(const V& term, const V& reciprocal, const V& remainder) {
  V p = term * reciprocal;
  return fma(p, remainder, p);
}

ACTMATH_END_DETAIL
