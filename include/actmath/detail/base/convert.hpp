// Loads and stores of single elements.
//
// Eigen's 16-bit conversions and <cmath>'s float overloads are inline functions whose code follows the -m flags, so
// at -O0 the linker may swap them between files. The library keeps to these and to the C functions.
#pragma once

#include "format.hpp"
#include "storage.hpp"

ACTMATH_BEGIN_DETAIL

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

// A number from memory of any type and alignment.
template <class Number>
ACTMATH_FORCE_INLINE Number load_bits(const void* address) {
  Number bits;
  std::memcpy(&bits, address, sizeof bits);
  return bits;
}

template <class S>
ACTMATH_FORCE_INLINE ComputeOf<S> load_scalar(const void* address) {
  using Raw = std::conditional_t<kIs16Bit<S>, std::uint16_t, std::conditional_t<kIsMask<S>, std::uint8_t, S>>;
  const Raw raw = load_bits<Raw>(address);
  if constexpr (std::is_same_v<S, bool>) {
    return raw != 0 ? 1 : 0;  // a host's mask may hold any byte for true
  } else if constexpr (std::is_same_v<S, Eigen::half>) {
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

// Stores a float or a double, rounded once. On its way to 16 bits, a double goes to the neighbouring float that is odd.
template <class S, class T>
ACTMATH_CALL_INLINE void store_rounded(void* address, T x) {
  auto nearest = static_cast<ComputeOf<S>>(x);
  if constexpr (kIs16Bit<S> && std::is_same_v<T, double>) {
    if (is_finite(nearest) && double{nearest} != x) {
      const std::uint32_t truncated =
          bit_cast<std::uint32_t>(nearest) - (std::fabs(double{nearest}) > std::fabs(x) ? 1 : 0);
      nearest = bit_cast<float>(truncated | 1U);
    }
  }
  store_scalar<S>(address, nearest);
}

ACTMATH_END_DETAIL
