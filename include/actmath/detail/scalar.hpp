// Facts about the number formats, and conversions of single numbers.
//
// Eigen's 16-bit conversions and <cmath>'s float overloads are inline functions whose code follows the -m flags, so
// at -O0 the linker may swap them between files. The library keeps to these and to the C functions.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstring>

#include "../storage.hpp"

ACTMATH_BEGIN_DETAIL

template <class To, class From>
ACTMATH_FORCE_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

template <class T>
ACTMATH_FORCE_INLINE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
ACTMATH_FORCE_INLINE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
ACTMATH_FORCE_INLINE void exchange(T& a, T& b) {
  const T held = a;
  a = b;
  b = held;
}

ACTMATH_FORCE_INLINE constexpr Index magnitude(Index a) { return a < 0 ? -a : a; }
ACTMATH_FORCE_INLINE constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

template <class T>
struct Format {
  static constexpr bool kSingle = std::is_same_v<T, float>;
  using Word = std::conditional_t<kSingle, std::uint32_t, std::uint64_t>;

  static constexpr int kFractionBits = kSingle ? 23 : 52;
  static constexpr int kBias = kSingle ? 127 : 1023;
  static constexpr Word kSign = Word{1} << (8 * sizeof(T) - 1);
  static constexpr Word kFraction = (Word{1} << kFractionBits) - 1;
  static constexpr Word kInfinity = kSign - 1 - kFraction;
  static constexpr Word kNaN = kInfinity | (kInfinity >> 1);
  static constexpr T kMin = static_cast<T>(kSingle ? double{FLT_MIN} : DBL_MIN);
  static constexpr T kMax = static_cast<T>(kSingle ? double{FLT_MAX} : DBL_MAX);
  // From here up to twice this, the numbers are the integers.
  static constexpr T kIntegers = static_cast<T>(kFraction + 1);
};

// Under -ffinite-math-only, a compiler that sees one of these values may drop the code around it.
template <class T>
ACTMATH_FORCE_INLINE T special(typename Format<T>::Word word) {
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
  const volatile auto hidden = word;
  word = hidden;
#endif
  return bit_cast<T>(word);
}

template <class T>
ACTMATH_FORCE_INLINE T inf() {
  return special<T>(Format<T>::kInfinity);
}

template <class T>
ACTMATH_FORCE_INLINE T quiet_nan() {
  return special<T>(Format<T>::kNaN);
}

// These two test the bits, so that -ffinite-math-only leaves them alone.
template <class T>
ACTMATH_FORCE_INLINE bool is_finite(T x) {
  return (bit_cast<typename Format<T>::Word>(x) & ~Format<T>::kSign) < Format<T>::kInfinity;
}

template <class T>
ACTMATH_FORCE_INLINE bool is_nan(T x) {
  return (bit_cast<typename Format<T>::Word>(x) & ~Format<T>::kSign) > Format<T>::kInfinity;
}

// high += term, where `low` gathers the rounding errors (Knuth's two-sum). This and the next are macros so that
// numbers and every back end's vectors can share them.
#define ACTMATH_ADD_COMPENSATED(high, low, term)                 \
  do {                                                           \
    const auto sum = (high) + (term);                            \
    const auto taken = sum - (high);                             \
    (low) = (low) + (((high) - (sum - taken)) + ((term)-taken)); \
    (high) = sum;                                                \
  } while (false)

inline float from_half(std::uint32_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16;
  const std::uint32_t rest = half & 0x7fffU;
  if (rest < 0x400U) return bit_cast<float>(sign | bit_cast<std::uint32_t>(static_cast<float>(rest) * 0x1p-24F));
  return bit_cast<float>(sign | ((rest << 13) + (rest < 0x7c00U ? 0x38000000U : 0x70000000U)));
}

// Word + half a unit of the bit `kept`, less one on a tie to an even number: truncating this rounds to nearest even.
#define ACTMATH_ROUND_AT_BIT(word, kept) ((word) + ((1U << ((kept)-1)) - 1U) + (((word) >> (kept)) & 1U))

inline std::uint16_t to_half(float x) {
  const auto word = bit_cast<std::uint32_t>(x);
  const std::uint32_t rest = word & 0x7fffffffU;
  std::uint32_t half = 0x7e00U;
  if (rest < 0x38800000U) {  // subnormal: adding 0.5 leaves the multiple of 2^-24 in the low bits
    half = bit_cast<std::uint32_t>(bit_cast<float>(rest) + 0.5F) & 0x7ffU;
  } else if (rest <= 0x7f800000U) {
    half = smaller(ACTMATH_ROUND_AT_BIT(rest - 0x38000000U, 13) >> 13, 0x7c00U);
  }
  return static_cast<std::uint16_t>(((word >> 16) & 0x8000U) | half);
}

template <class S>
ACTMATH_FORCE_INLINE ComputeOf<S> load_scalar(const void* address) {
  std::conditional_t<kIs16Bit<S>, std::uint16_t, S> raw;
  std::memcpy(&raw, address, sizeof raw);
  if constexpr (std::is_same_v<S, Eigen::half>) {
    return from_half(raw);
  } else if constexpr (std::is_same_v<S, Eigen::bfloat16>) {
    return bit_cast<float>(std::uint32_t{raw} << 16);
  } else {
    return raw;
  }
}

template <class S>
ACTMATH_FORCE_INLINE void store_scalar(void* address, ComputeOf<S> x) {
  std::conditional_t<kIs16Bit<S>, std::uint16_t, S> raw;
  if constexpr (std::is_same_v<S, Eigen::half>) {
    raw = to_half(x);
  } else if constexpr (std::is_same_v<S, Eigen::bfloat16>) {
    const auto word = bit_cast<std::uint32_t>(x);
    raw = static_cast<std::uint16_t>((is_nan(x) ? Format<float>::kNaN : ACTMATH_ROUND_AT_BIT(word, 16)) >> 16);
  } else {
    raw = x;
  }
  std::memcpy(address, &raw, sizeof raw);
}

ACTMATH_END_DETAIL
