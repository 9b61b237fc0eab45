// Stand-ins for std::min and its like, whose inline code differently built files would share.
#pragma once

#include <atomic>
#include <cstring>

#include "config.hpp"

ACTMATH_BEGIN_DETAIL

#ifdef ACTMATH_GNU
// The compiler's vector of so many bytes. GCC drops the attribute from an alias of a template's parameter.
template <class T, int kBytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kBytes)));  // NOLINT(modernize-use-using)
};
template <class T>
using Vector16 = typename VectorOf<T, 16>::Type;
#endif

template <class To, class From>
ACTMATH_FORCE_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// An index or a pointer that the optimiser must take for new each time, so that it prepares nothing outside of a loop.
template <class T>
ACTMATH_FORCE_INLINE T opaque_to_optimiser(T a) {
#ifdef ACTMATH_GNU
  asm volatile("" : "+r"(a));
#endif
  return a;
}

// Makes the optimiser load anew what it has loaded before, so that a rare branch keeps no registers occupied.
ACTMATH_FORCE_INLINE void forget_memory() { std::atomic_signal_fence(std::memory_order_seq_cst); }

// Asks for the cache line so many bytes after p, which may lie beyond the object, in the second-level cache.
ACTMATH_FORCE_INLINE void prefetch([[maybe_unused]] const void* p, [[maybe_unused]] std::uintptr_t bytes) {
#ifdef ACTMATH_GNU
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(p) + bytes), 0, 2);
#endif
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
ACTMATH_FORCE_INLINE void swap_values(T& a, T& b) {
  const T held = a;
  a = b;
  b = held;
}

ACTMATH_FORCE_INLINE constexpr Index magnitude(Index a) { return a < 0 ? -a : a; }
ACTMATH_FORCE_INLINE constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

// To a multiple of `unit`, which is a power of two.
ACTMATH_FORCE_INLINE constexpr Index round_down(Index a, Index unit) { return a & -unit; }
ACTMATH_FORCE_INLINE constexpr Index round_up(Index a, Index unit) { return round_down(a + unit - 1, unit); }

ACTMATH_FORCE_INLINE constexpr Index clamped(Index a, Index low, Index high) { return smaller(larger(a, low), high); }

ACTMATH_END_DETAIL
