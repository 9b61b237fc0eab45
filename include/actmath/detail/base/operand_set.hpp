// A set of a call's operands, by their positions.
#pragma once

#include "config.hpp"

ACTMATH_BEGIN_DETAIL

struct OperandSet {
  std::uint32_t bits = 0;

  [[nodiscard]] ACTMATH_FORCE_INLINE constexpr bool contains(int i) const { return (bits >> i & 1U) != 0; }
  [[nodiscard]] ACTMATH_FORCE_INLINE constexpr bool empty() const { return bits == 0; }

  ACTMATH_FORCE_INLINE constexpr void insert(int i) { bits |= 1U << i; }
  ACTMATH_FORCE_INLINE constexpr void insert_if(bool condition, int i) { bits |= (condition ? 1U : 0U) << i; }

  friend ACTMATH_FORCE_INLINE constexpr OperandSet operator|(OperandSet a, OperandSet b) { return {a.bits | b.bits}; }
  friend ACTMATH_FORCE_INLINE constexpr OperandSet operator&(OperandSet a, OperandSet b) { return {a.bits & b.bits}; }
  friend ACTMATH_FORCE_INLINE constexpr OperandSet operator-(OperandSet a, OperandSet b) { return {a.bits & ~b.bits}; }
  friend ACTMATH_FORCE_INLINE constexpr bool operator==(OperandSet a, OperandSet b) { return a.bits == b.bits; }
};

ACTMATH_END_DETAIL
