// Takes numbers apart into a mantissa and a power of two, and puts them together.
#pragma once

#include "../simd/vec.hpp"

ACTMATH_BEGIN_DETAIL

// Adding this rounds to an integer n and leaves n in the low bits, one shift away from the exponent field.
template <class T>
inline constexpr T kShifter = T(1.5) * Format<T>::kIntegers;

// a * 2^n from n + kShifter, where both a and the result are normal.
template <class V>
ACTMATH_INLINE V times_pow2(const V& a, const V& shifted) {
  return from_bits(bits(a) + (bits(shifted) << Format<typename V::Lane>::kFractionBits));
}

template <class V>
ACTMATH_INLINE V pow2(const V& n) {
  using F = Format<typename V::Lane>;
  return from_bits(bits(n + (kShifter<typename V::Lane> + F::kBias)) << F::kFractionBits);
}

// a * 2^n for an integer n, rounded once: the small step comes first, and is exact unless the result is 0 or inf.
// n may lie beyond both steps only if the result is 0 or inf without the rest.
template <class V>
ACTMATH_INLINE V scaled(const V& a, const V& n) {
  if constexpr (V::Backend::kScales) {
    return ldexp(a, n);
  } else {
    using T = typename V::Lane;
    constexpr T kBias = Format<T>::kBias;
    const V last = clamp(n, 1 - kBias, kBias);
    const V first = clamp(n - last, 1 - kBias, kBias);
    return a * pow2(first) * pow2(last);
  }
}

// x = mantissa * 2^exponent. For doubles the mantissa is in [sqrt(1/2), sqrt(2)); for floats, in the usual range.
template <class V>
struct Split {
  V mantissa, exponent;
};

// Whether all lanes are positive, and normal doubles or floats in [2^-32, 2^32].
template <class V>
ACTMATH_INLINE bool all_usual(const V& x) {
  using T = typename V::Lane;
  using Word = typename V::Word;
  const auto lowest = bit_cast<Word>(Format<T>::kSingle ? T(0x1p-32) : Format<T>::kMin);
  const auto highest = bit_cast<Word>(Format<T>::kSingle ? T(0x1p32) : Format<T>::kMax);
  return all_at_most(bits(x) + (0 - lowest), bit_cast<T>(highest - lowest));
}

// An unsigned integer below 2^kFractionBits, times a power of two, less `offset`.
template <class V>
ACTMATH_INLINE V small_integer(const typename V::Bits& word, typename V::Lane offset, typename V::Lane unit = 1) {
  const auto base = Format<typename V::Lane>::kIntegers * unit;
  return from_bits(word | bits(V(base))) - (base + offset);
}

template <class V>
ACTMATH_INLINE Split<V> split_normal(const V& x) {
  using T = typename V::Lane;
  const auto lowest = bit_cast<typename V::Word>(T(0.7071067811865475244));
  const auto word = bits(x) + (bit_cast<typename V::Word>(T(1)) - lowest);
  return {from_bits((word & Format<T>::kFraction) + lowest),
          small_integer<V>(word >> Format<T>::kFractionBits, Format<T>::kBias)};
}

template <class V>
ACTMATH_INLINE Split<V> split_usual(const V& x) {
  if constexpr (Format<typename V::Lane>::kSingle) {
    return {x, 0};
  } else {
    return split_normal(x);
  }
}

// The lanes of a magnitude that are not 0, infinite or NaN.
template <class V>
ACTMATH_INLINE typename V::Mask is_regular(const V& a) {
  return (a > 0) & (a <= Format<typename V::Lane>::kMax);
}

// Of a positive and finite x, which may be subnormal.
template <class V>
ACTMATH_INLINE Split<V> split_positive(const V& x) {
  using T = typename V::Lane;
  const auto tiny = x < Format<T>::kMin;
  const Split<V> parts = split_normal(x * select(tiny, T(0x1p60), 1));
  return {parts.mantissa, select(tiny, parts.exponent - 60, parts.exponent)};
}

// Of |x|, for any x. Lanes that are not regular count as 1.
template <class V>
ACTMATH_INLINE Split<V> split(const V& x) {
  const V a = select(is_regular(abs(x)), abs(x), 1);
  return ACTMATH_LIKELY(all_usual(a)) ? split_usual(a) : split_positive(a);
}

// (a * b) * c, without the overflow or underflow that a * b alone may have.
template <class V>
ACTMATH_INLINE V product_of_three(const V& a, const V& b, const V& c) {
  using T = typename V::Lane;
  using Word = typename V::Word;
  // Each factor is tested for a window of a quarter of all exponents: [2^-48, 2^16) and [2^-32, 2^32) in float.
  constexpr Word kWindow = Format<T>::kSign / 4;
  const auto one = bit_cast<Word>(T(1));
  const auto offsets = (bits(a) + (kWindow / 4 * 3 - one)) | (bits(b) + (kWindow / 2 - one));
  if (ACTMATH_LIKELY(none_has(offsets, 3 * kWindow))) return a * b * c;

  // The power of two that a * b cannot hold moves over to c.
  const auto regular = is_regular(abs(a)) & is_regular(abs(b));
  const Split<V> left = split_positive(select(regular, abs(a), 1));
  const Split<V> right = split_positive(select(regular, abs(b), 1));
  const V mantissa = select(regular, flip_sign(left.mantissa, a), a) * select(regular, flip_sign(right.mantissa, b), b);
  const V exponent = left.exponent + right.exponent;
  const V kept = clamp(exponent, 2 - Format<T>::kBias, Format<T>::kBias - 2);
  return mantissa * pow2(kept) * scaled(c, exponent - kept);
}

// A number that may lie beyond the range, as one within it and the distance between their exponents. An op works
// with the first, and applies the excess last.
template <class V>
struct ExtendedFloat {
  V value;
  typename V::Bits excess;  // in the place of the exponent field

  // Gives the lanes of `beyond` the exponent of `power`. That of `word` may have wrapped around.
  static ACTMATH_INLINE ExtendedFloat of(const typename V::Bits& word, const typename V::Mask& beyond,
                                         typename V::Lane power) {
    V limited =
        select(beyond, from_bits((word & Format<typename V::Lane>::kFraction) | bits(V(power))), from_bits(word));
    return {limited, power > 1 ? word - bits(limited) : bits(limited) - word};
  }
};

// a / 2^excess, rounded once. An operation with a subnormal result costs Intel CPUs some 150 cycles, so a sum rounds at
// the right bit while the number is still normal, and integers take it from there.
template <class V>
ACTMATH_INLINE V shrunk(const V& a, const typename V::Bits& excess) {
  constexpr auto kExponentUnit = Format<typename V::Lane>::kFraction + 1;
  const V least_normal = from_bits(excess + kExponentUnit);
  const auto subnormal = bits(a + flip_sign(least_normal, a)) + (0 - kExponentUnit);
  // That is the larger of the two just where the result is subnormal.
  if constexpr (Format<typename V::Lane>::kSingle) return from_bits(max_words(bits(a), subnormal) - excess);
  return from_bits(bits(select(abs(a) < least_normal, from_bits(subnormal), a)) - excess);
}

// x^2, plus far less than the last bit of 1, so that a tiny x does not make it subnormal.
template <class V>
ACTMATH_INLINE V floored_square(const V& x) {
  using T = typename V::Lane;
  return fma(x, x, static_cast<T>(Format<T>::kSingle ? 0x1p-40 : 0x1p-80));
}

ACTMATH_END_DETAIL
