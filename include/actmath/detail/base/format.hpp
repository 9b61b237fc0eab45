// Facts about float and double, and their special values.
#pragma once

#include <cfloat>
#include <cmath>
#include <type_traits>

#include "utility.hpp"

ACTMATH_BEGIN_DETAIL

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

inline float fused(float a, float b, float c) { return ::fmaf(a, b, c); }
inline double fused(double a, double b, double c) { return std::fma(a, b, c); }

ACTMATH_END_DETAIL
