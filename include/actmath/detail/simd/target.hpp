// The back ends, and the choice among them.
//
// Math and loops are ordinary templates over Vec, which name no instruction set. They become a back end's code by
// being inlined into one of its kernels. Only code that touches registers is compiled for each back end, from .inl
// files, with these prefixes:
//   ACTMATH_KERNEL  ordinary code may call it; it takes and returns no vectors, and inlines all that it calls
//   ACTMATH_VEC_OP  an operation of Vec, which an op's math may call; forcing it inline there would be an error
//   ACTMATH_NATIVE  only the other two call it, so it may take and return registers
#pragma once

#include "../base/compensated.hpp"
#include "../base/convert.hpp"

// Each back end defines the macros on the right. ACTMATH_FEATURES is its target attribute, and ACTMATH_TARGET is the
// same, or nothing where the compiler's flags already give those features.
#define ACTMATH_KERNEL ACTMATH_FEATURES ACTMATH_FLATTEN
#define ACTMATH_NATIVE ACTMATH_TARGET ACTMATH_INLINE

#include "windows_stack.hpp"
// The back ends come after that.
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
#if !defined(ACTMATH_GNU) && defined(_MSC_VER)
#include <intrin.h>
#elif !defined(ACTMATH_GNU)
#include <cpuid.h>
#endif
#endif

ACTMATH_BEGIN_DETAIL

enum class Target { kPortable, kNeon, kAvx2, kAvx512 };

ACTMATH_HIDDEN inline const char* name_of(Target target) {
  static constexpr const char* kNames[] = {"portable", "neon", "avx2", "avx512"};
  return kNames[static_cast<int>(target)];
}

#ifdef ACTMATH_ASKS_CPU
struct CpuId {
  unsigned eax, ebx, ecx, edx;
};

#ifdef ACTMATH_GNU
// <cpuid.h> would not do: its macros clash with MinGW's <intrin.h>, and Clang 14 cannot read it under -masm=intel.
ACTMATH_COLD CpuId cpuid(unsigned leaf) {
  CpuId id{};
  asm volatile("cpuid" : "=a"(id.eax), "=b"(id.ebx), "=c"(id.ecx), "=d"(id.edx) : "a"(leaf), "c"(0));
  return id;
}

// A bit for each set of registers that the operating system saves.
ACTMATH_COLD unsigned saved_registers() {
  unsigned saved = 0;
  asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  return saved;
}
#else
ACTMATH_COLD CpuId cpuid(unsigned leaf) {
  int words[4] = {};
  __cpuidex(words, static_cast<int>(leaf), 0);
  return bit_cast<CpuId>(words);
}

ACTMATH_COLD unsigned saved_registers() { return static_cast<unsigned>(_xgetbv(0)); }
#endif

// By the feature bits, since __builtin_cpu_supports of GCC 12 knows only Intel and AMD. The operating system must save
// the registers too.
inline Target widest_of_cpu() {
  constexpr unsigned kFmaXsaveAvxF16c = 1U << 12 | 1U << 27 | 1U << 28 | 1U << 29;
  constexpr unsigned kAvx2 = 1U << 5;
  constexpr unsigned kAvx512FDqBwVl = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31;
  const auto has = [](unsigned word, unsigned wanted) { return (word & wanted) == wanted; };
  if (cpuid(0).eax < 7 || !has(cpuid(1).ecx, kFmaXsaveAvxF16c)) return Target::kPortable;
  const unsigned saved = saved_registers();
  const unsigned features = cpuid(7).ebx;
  if (!has(features, kAvx2) || !has(saved, 0x6)) return Target::kPortable;
  return has(features, kAvx512FDqBwVl) && has(saved, 0xe0) ? Target::kAvx512 : Target::kAvx2;
}
#endif

// Whether `target` is compiled in and this CPU runs it.
inline bool can_run(Target target) {
#ifdef ACTMATH_ASKS_CPU
  if (target > widest_of_cpu()) return false;
#endif
  constexpr int kCompiled[] = {1 - ACTMATH_BIT(ACTMATH_FMA_BY_FLAGS), ACTMATH_BIT(ACTMATH_HAS_NEON),
                               ACTMATH_BIT(ACTMATH_HAS_AVX2) - ACTMATH_BIT(ACTMATH_ALWAYS_AVX512),
                               ACTMATH_BIT(ACTMATH_HAS_AVX512)};
  return kCompiled[static_cast<int>(target)] != 0;
}

ACTMATH_COLD Target best_target() {
  int target = static_cast<int>(Target::kAvx512);
  while (target > 0 && !can_run(static_cast<Target>(target))) --target;
  return static_cast<Target>(target);
}

// The back end that calls use. Tests and benchmarks assign to it.
ACTMATH_HIDDEN inline Target& active_target() {
  static Target target = best_target();
  return target;
}

ACTMATH_END_DETAIL
ACTMATH_BEGIN

/// The back end that calls use: "avx512", "avx2", "neon" or "portable".
ACTMATH_FORCE_INLINE const char* instruction_set() { return detail::name_of(detail::active_target()); }

ACTMATH_END
