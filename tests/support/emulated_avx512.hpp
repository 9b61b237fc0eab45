// Runs the source of the AVX-512 back end on a CPU with AVX2, with the hardware's bits. The preset `emulated` forces
// this header ahead of each file, which it builds for Haswell with ACTMATH_NO_DISPATCH and -ffp-contract=off.
#pragma once
#pragma GCC system_header

// Whatever reads the macros at the end, or uses their names, comes first.
#include <immintrin.h>
#include <Eigen/Core>
#include <cmath>
#include <functional>

#define SIMDE_X86_AVX512F_ENABLE_NATIVE_ALIASES
#define SIMDE_X86_AVX512BW_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

// What SIMDe 0.7.4 lacks, or rounds otherwise than the hardware. The back end gives each a full mask, but for the
// loads and stores.
namespace emulated {

using Ints = std::int32_t __attribute__((vector_size(64)));
using Longs = std::int64_t __attribute__((vector_size(64)));

template <class Whole, class Half>
Whole joined(const Half& low, const Half& high) {
  const Half halves[] = {low, high};
  return __builtin_bit_cast(Whole, halves);
}

template <class Half, class Whole>
Half half(const Whole& a, int which) {
  Half halves[2];
  std::memcpy(halves, &a, sizeof a);
  return halves[which];
}

// Bit i of the result tells whether the predicate holds in lane i.
template <class Reg>
[[gnu::noinline]] unsigned compare(Reg a, Reg b, int predicate) {
  unsigned bits = 0;
  for (unsigned i = 0; i < sizeof a / sizeof a[0]; ++i) {
    const bool holds = predicate == _CMP_LT_OQ   ? std::isless(a[i], b[i])
                       : predicate == _CMP_LE_OQ ? std::islessequal(a[i], b[i])
                       : predicate == _CMP_EQ_OQ ? a[i] == b[i]
                                                 : !std::isunordered(a[i], b[i]);
    bits |= unsigned{holds} << i;
  }
  return bits;
}

template <class Reg>
[[gnu::noinline]] Reg scale(Reg a, Reg n) {
  for (unsigned i = 0; i < sizeof a / sizeof a[0]; ++i) {
    a[i] = std::isfinite(n[i]) ? std::ldexp(a[i], static_cast<int>(std::fmin(std::fmax(std::floor(n[i]), -9999), 9999)))
                               : a[i] * std::exp2(n[i]);
  }
  return a;
}

// Copies the lanes that have a bit in the mask, and touches no other.
template <class Lane>
[[gnu::noinline]] void copy_lanes(void* to, std::uint64_t mask, const void* from) {
  for (unsigned i = 0; mask >> i != 0; ++i) {
    if ((mask >> i & 1U) != 0) static_cast<Lane*>(to)[i] = static_cast<const Lane*>(from)[i];
  }
}

template <class Reg, class Lane>
Reg load_lanes(Reg others, std::uint64_t mask, const Lane* p) {
  copy_lanes<Lane>(&others, mask, p);
  return others;
}

}  // namespace emulated

// Applies an intrinsic of AVX2 to each half.
#define BY_HALVES(Result, Half, intrinsic, a, ...)                               \
  emulated::joined<Result>(intrinsic(emulated::half<Half>(a, 0), ##__VA_ARGS__), \
                           intrinsic(emulated::half<Half>(a, 1), ##__VA_ARGS__))

#undef _mm512_cmp_ps_mask
#undef _mm512_cmp_pd_mask
#undef _mm512_maskz_cvtps_ph
#undef _mm512_maskz_roundscale_ps
#undef _mm512_maskz_roundscale_pd
#undef _mm512_maskz_scalef_ps
#undef _mm512_maskz_scalef_pd
#undef _mm512_maskz_srai_epi32
#undef _mm512_maskz_srai_epi64
#undef _mm512_mask_loadu_ps
#undef _mm512_mask_loadu_pd
#undef _mm512_mask_storeu_ps
#undef _mm512_mask_storeu_pd
#undef _mm512_mask_loadu_epi8
#undef _mm512_mask_storeu_epi8
#define _mm512_mask_loadu_epi8(others, mask, p) emulated::load_lanes(others, mask, reinterpret_cast<const char*>(p))
#define _mm512_mask_storeu_epi8(p, mask, a) emulated::copy_lanes<char>(p, mask, &(a))
#define _mm512_mask_loadu_ps emulated::load_lanes
#define _mm512_mask_loadu_pd emulated::load_lanes
#define _mm512_mask_storeu_ps(p, mask, a) emulated::copy_lanes<float>(p, mask, &(a))
#define _mm512_mask_storeu_pd(p, mask, a) emulated::copy_lanes<double>(p, mask, &(a))
#define _mm512_cmp_ps_mask(a, b, predicate) __mmask16(emulated::compare(a, b, predicate))
#define _mm512_cmp_pd_mask(a, b, predicate) __mmask8(emulated::compare(a, b, predicate))
#define _mm512_maskz_cvtepi32_pd(all, a) BY_HALVES(__m512d, __m128i, _mm256_cvtepi32_pd, a)
#define _mm512_maskz_cvtepi32_ps(all, a) BY_HALVES(__m512, __m256i, _mm256_cvtepi32_ps, a)
#define _mm512_maskz_cvtepu8_epi32(all, a) \
  emulated::joined<__m512i>(_mm256_cvtepu8_epi32(a), _mm256_cvtepu8_epi32(_mm_unpackhi_epi64(a, a)))
#define _mm512_maskz_cvtpd_ps(all, a) BY_HALVES(__m256, __m256d, _mm256_cvtpd_ps, a)
#define _mm512_maskz_cvtph_ps(all, a) BY_HALVES(__m512, __m128i, _mm256_cvtph_ps, a)
#define _mm512_maskz_cvtps_pd(all, a) BY_HALVES(__m512d, __m128, _mm256_cvtps_pd, a)
#define _mm512_maskz_cvtps_ph(all, a, mode) BY_HALVES(__m256i, __m256, _mm256_cvtps_ph, a, mode)
#define _mm512_maskz_roundscale_ps(all, a, mode) BY_HALVES(__m512, __m256, _mm256_round_ps, a, mode)
#define _mm512_maskz_roundscale_pd(all, a, mode) BY_HALVES(__m512d, __m256d, _mm256_round_pd, a, mode)
#define _mm512_maskz_scalef_ps(all, a, n) emulated::scale(a, n)
#define _mm512_maskz_scalef_pd(all, a, n) emulated::scale(a, n)
#define _mm512_maskz_sqrt_ps(all, a) BY_HALVES(__m512, __m256, _mm256_sqrt_ps, a)
#define _mm512_maskz_sqrt_pd(all, a) BY_HALVES(__m512d, __m256d, _mm256_sqrt_pd, a)
#define _mm512_maskz_srai_epi32(all, a, n) __m512i(emulated::Ints(a) >> (n))
#define _mm512_maskz_srai_epi64(all, a, n) __m512i(emulated::Longs(a) >> (n))

// The library takes the flags for those of AVX-512, while the compiler keeps to AVX2. The empty assembly statements
// that hide a product would need wide registers.
#define __AVX512BW__ 1
#define __AVX512DQ__ 1
#define __AVX512VL__ 1
#define __EVEX512__ 1
#define target(features)
#define asm(...)

// Under Clang the library would also divide by an assembly statement, which only -ffast-math makes necessary.
#include <actmath/detail/base/config.hpp>
#undef ACTMATH_LOOSE_MATH
