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

// Of |x|, for any x. Lanes that are not regular count as 1.
template <class V>
ACTMATH_INLINE Split<V> split(const V& x) {
  using T = typename V::Lane;
  const V a = select(is_regular(abs(x)), abs(x), 1);
  if (ACTMATH_LIKELY(all_usual(a))) return split_usual(a);
  const auto tiny = a < Format<T>::kMin;
  const Split<V> parts = split_normal(select(tiny, a * T(0x1p60), a));
  return {parts.mantissa, select(tiny, parts.exponent - 60, parts.exponent)};
}

ACTMATH_END_DETAIL
