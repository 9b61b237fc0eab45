// The element types, and how a host adds its own 16-bit type.
#pragma once

#include <Eigen/Core>

#include "config.hpp"

ACTMATH_BEGIN

/// Names the type whose bits T has. Specialise it to use a host's 16-bit type as it is:
///
///     template <>
///     struct actmath::StorageTraits<MyHalf> {
///       using type = Eigen::half;  // or Eigen::bfloat16
///     };
template <class T>
struct StorageTraits {
  using type = T;
};

ACTMATH_END

ACTMATH_BEGIN_DETAIL

template <class T>
using StorageOf = typename StorageTraits<std::remove_const_t<T>>::type;

template <class T>
inline constexpr bool kIsBFloat16 = std::is_same_v<StorageOf<T>, Eigen::bfloat16>;

template <class T>
inline constexpr bool kHas16Bits = std::is_same_v<StorageOf<T>, Eigen::half> || kIsBFloat16<T>;

template <class T>
inline constexpr bool kIs16Bit = kHas16Bits<T> && sizeof(std::conditional_t<kHas16Bits<T>, T, char>) == 2;

template <class T>
inline constexpr bool kIsReal = std::is_same_v<T, float> || std::is_same_v<T, double> || kIs16Bit<T>;

template <class T>
inline constexpr bool kIsMask = std::is_same_v<T, bool> || std::is_same_v<T, std::uint8_t>;

// The type that elements of type T are computed in.
template <class T>
using ComputeOf = std::conditional_t<std::is_same_v<T, double>, double, float>;

ACTMATH_END_DETAIL
