// Which back end runs a piece of code.
#pragma once

#include "vec.hpp"

ACTMATH_BEGIN_DETAIL

// The back end for kCount lanes that the file's flags allow. Wider registers pay only where they are filled.
template <class T, int kCount>
#if defined(ACTMATH_AVX512_BY_FLAGS) && defined(ACTMATH_AVX2_BY_FLAGS)
using BackendByFlags = std::conditional_t<kCount % avx512::Backend::kLanes<T> == 0, avx512::Backend, avx2::Backend>;
#elif defined(ACTMATH_AVX512_BY_FLAGS)
using BackendByFlags = avx512::Backend;
#elif defined(ACTMATH_AVX2_BY_FLAGS)
using BackendByFlags = avx2::Backend;
#elif defined(ACTMATH_FMA_BY_FLAGS)
using BackendByFlags = neon::Backend;
#else
using BackendByFlags = portable::Backend;
#endif

// Whether that one has the bits of whichever the CPU picks, so that its code may stand in the caller's.
#if defined(ACTMATH_FMA_BY_FLAGS) || !(defined(ACTMATH_HAS_AVX2) || defined(ACTMATH_HAS_AVX512))
inline constexpr bool kInlines = true;
#else
inline constexpr bool kInlines = false;
#endif

// Calls `use` with the active Backend. ARMv7 NEON flushes subnormals and has no division, so it serves only work that
// sets kFitsArmv7.
template <bool kFitsArmv7 = false, class Use>
ACTMATH_FORCE_INLINE decltype(auto) dispatch(const Use& use) {
#ifdef ACTMATH_ALWAYS_AVX512
  return use(avx512::Backend{});
#else
  [[maybe_unused]] const Target target = active_target();
#ifdef ACTMATH_HAS_AVX512
  if (target == Target::kAvx512) return use(avx512::Backend{});
#endif
#ifdef ACTMATH_HAS_AVX2
  if (target == Target::kAvx2) return use(avx2::Backend{});
#endif
#ifdef ACTMATH_HAS_NEON
  if constexpr (kFitsArmv7) {
    if (target == Target::kNeon) return use(neon::Backend{});
  }
#endif
  return use(BackendByFlags<float, 1>{});
#endif
}

// Code for a handful of elements is compiled for one back end only. AVX2 has the bits of AVX-512 and serves it too,
// since wider registers would not be filled. Where has_short_backend() is false, the general code runs instead.
// That includes what ARMv7 runs on NEON, since single numbers would keep the subnormals that it flushes.
#ifdef ACTMATH_HAS_AVX2
using ShortBackend = avx2::Backend;
template <bool kFitsArmv7 = false>
ACTMATH_FORCE_INLINE bool has_short_backend() {
  return ACTMATH_BIT(ACTMATH_FMA_BY_FLAGS) == 1 || active_target() >= Target::kAvx2;
}
#else
using ShortBackend = BackendByFlags<float, 1>;
template <bool kFitsArmv7 = false>
ACTMATH_FORCE_INLINE bool has_short_backend() {
  return !kFitsArmv7 || ShortBackend::kFuses || active_target() != Target::kNeon;
}
#endif

// The back end that runs small helpers for code on `Backend`. It is compiled once for all that have the same bits.
template <class Backend>
using HelperBackend = std::conditional_t<Backend::kFuses, ShortBackend, Backend>;

// The back end for math that allows blocks of so many bytes. The narrower one with the same bits stands in where that
// is less than two registers of AVX-512, since the stack would have no room for the math's values.
template <class Backend, int kBlockBytes>
using BackendWithin =
    std::conditional_t<(Backend::template kLanes<float> < 16 || kBlockBytes >= 128), Backend, ShortBackend>;

// Calls `use` with the back end for helpers that suits this CPU.
template <class Use>
ACTMATH_FORCE_INLINE void dispatch_helper(const Use& use) {
  if (has_short_backend()) return use(ShortBackend{});
  if constexpr (!kInlines) use(portable::Backend{});
}

ACTMATH_END_DETAIL
