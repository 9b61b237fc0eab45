// The back ends, and the choice among them.
//
// Code that computes on vectors lives in .inl files, which each_target.inl includes once per back end, in that back
// end's namespace and with these two function prefixes set for its instruction set:
//   ACTMATH_KERNEL  a function that ordinary code may call; it takes and returns no vectors
//   ACTMATH_INLINE  any other function
#pragma once

#include "../scalar.hpp"

// An optimising GCC clears the upper lanes of a wrapped vector that is returned from a real call, hence the forced
// inlining. Without optimisation it does not, and inlining everything would take megabytes of stack.
#ifdef __OPTIMIZE__
#define ACTMATH_INLINE ACTMATH_KERNEL ACTMATH_FORCE_INLINE
#else
#define ACTMATH_INLINE ACTMATH_KERNEL inline
#endif

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || FLT_EVAL_METHOD == 2
#define ACTMATH_LOOSE_MATH 1
#endif

#include "portable.hpp"
#ifdef ACTMATH_HAS_AVX2
#include "avx2.hpp"
#endif
#ifdef ACTMATH_HAS_AVX512
#include "avx512.hpp"
#endif
#ifdef ACTMATH_HAS_NEON
#include "neon.hpp"
#endif
#if defined(ACTMATH_HAS_AVX2) && !defined(ACTMATH_NO_DISPATCH)
#define ACTMATH_ASKS_CPU 1
#include <cpuid.h>
#endif

ACTMATH_BEGIN_DETAIL

enum class Target { kPortable, kNeon, kAvx2, kAvx512 };

inline const char* name_of(Target target) {
  static constexpr const char* kNames[] = {"portable", "neon", "avx2", "avx512"};
  return kNames[static_cast<int>(target)];
}

// Whether `target` is compiled in and this CPU runs it.
inline bool can_run(Target target) {
#ifdef ACTMATH_ASKS_CPU
  __builtin_cpu_init();
  unsigned leaf[4] = {};
  __get_cpuid(1, &leaf[0], &leaf[1], &leaf[2], &leaf[3]);  // Clang 14 has no name for F16C
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && (leaf[2] & bit_F16C) != 0;
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512vl");
  if ((target == Target::kAvx2 && !has_avx2) || (target == Target::kAvx512 && !has_avx512)) return false;
#endif
  constexpr int kCompiled[] = {1, ACTMATH_BIT(ACTMATH_HAS_NEON), ACTMATH_BIT(ACTMATH_HAS_AVX2),
                               ACTMATH_BIT(ACTMATH_HAS_AVX512)};
  return kCompiled[static_cast<int>(target)] != 0;
}

ACTMATH_COLD Target best_target() {
  int target = static_cast<int>(Target::kAvx512);
  while (!can_run(static_cast<Target>(target))) --target;
  return static_cast<Target>(target);
}

// The back end that calls use. Tests and benchmarks assign to it.
inline Target& active_target() {
  static Target target = best_target();
  return target;
}

// Calls `use` with the active back end's Tag, which finds that back end's functions by argument-dependent lookup.
// ARMv7 NEON flushes subnormals and has no division, so it serves only work that sets kFitsArmv7.
template <bool kFitsArmv7, class Use>
ACTMATH_FORCE_INLINE decltype(auto) dispatch(const Use& use) {
  [[maybe_unused]] const Target target = active_target();
#ifdef ACTMATH_HAS_AVX512
  if (target == Target::kAvx512) return use(avx512::Tag{});
#endif
#ifdef ACTMATH_HAS_AVX2
  if (target == Target::kAvx2) return use(avx2::Tag{});
#endif
#ifdef ACTMATH_HAS_NEON
  if constexpr (kFitsArmv7 || neon::kComplete) {
    if (target == Target::kNeon) return use(neon::Tag{});
  }
#endif
  return use(portable::Tag{});
}

ACTMATH_END_DETAIL
