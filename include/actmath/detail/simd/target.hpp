// The back ends, and the choice among them.
//
// Formulas and loops are ordinary templates over Vec, which name no instruction set. They become a back end's code by
// being inlined into one of its kernels. Only code that touches registers is compiled for each back end, from .inl
// files, with these prefixes:
//   ACTMATH_KERNEL  ordinary code may call it; it takes and returns no vectors, and inlines all that it calls
//   ACTMATH_VEC_OP  an operation of Vec, which a formula may call; forcing it inline there would be an error
//   ACTMATH_NATIVE  only the other two call it, so it may take and return registers
#pragma once

#include "../numbers/compensated.hpp"
#include "../numbers/convert.hpp"

#define ACTMATH_KERNEL ACTMATH_FEATURES ACTMATH_FLATTEN
#define ACTMATH_NATIVE ACTMATH_TARGET ACTMATH_INLINE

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

ACTMATH_END_DETAIL
