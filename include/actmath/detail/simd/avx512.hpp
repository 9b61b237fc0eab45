// The back end for AVX-512 F, BW, DQ and VL. scalar.hpp describes the operations.
//
// GCC 12 warns of an uninitialised variable inside many unmasked intrinsics, so their zero-masking forms stand here
// with a full mask, which gives the same instructions.
#pragma once

#include "x86_intrinsics.hpp"

#ifdef ACTMATH_KNOWS_EVEX512
#define ACTMATH_AVX512_FEATURES __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,evex512,avx2,fma,f16c")))
#else
#define ACTMATH_AVX512_FEATURES __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,f16c")))
#endif
#ifdef ACTMATH_AVX512_BY_FLAGS
#define ACTMATH_TARGET
#else
#define ACTMATH_TARGET ACTMATH_AVX512_FEATURES
#endif

ACTMATH_BEGIN_DETAIL
namespace avx512 {

inline constexpr int kRegisters = 32;
inline constexpr bool kHasFma = true;
inline constexpr bool kHasLdexp = true;
inline constexpr bool kHasPartialMoves = true;

template <class Reg>
ACTMATH_NATIVE Reg opaque(Reg a) {
  asm("" : "+v"(a));
  return a;
}

ACTMATH_NATIVE __m256i load_256(const void* p) { return _mm256_loadu_si256(static_cast<const __m256i*>(p)); }
ACTMATH_NATIVE void store_256(void* p, __m256i a) { _mm256_storeu_si256(static_cast<__m256i*>(p), a); }

// Without optimisation, GCC's intrinsics with an immediate are macros that pass the mask as a signed number.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"

// Opaque, or Clang turns it back into a comparison.
ACTMATH_NATIVE __m512i choose_bits(__m512i m, __m512i a, __m512i b) {
  return _mm512_ternarylogic_epi32(opaque(m), a, b, 0xca);
}

// These two are as in avx2.hpp, for up to 16 elements. The first writes 64 bytes of `lanes`, and the second reads 32.
template <class Stored>
ACTMATH_NATIVE void spread_narrow(void* lanes, const Stored* from, Index count) {
  __m512i last;
  if constexpr (sizeof(Stored) == 2) {
    last = _mm512_set1_epi16(load_bits<std::int16_t>(from + count - 1));
  } else {
    last = _mm512_set1_epi8(load_bits<char>(from + count - 1));
  }
  _mm512_storeu_si512(lanes, _mm512_mask_loadu_epi8(last, (1ULL << (count * Index{sizeof(Stored)})) - 1, from));
}
ACTMATH_NATIVE void store_narrow(void* to, const void* lanes, Index count) {
  const __m512i halves = _mm512_castsi256_si512(load_256(lanes));
  _mm512_mask_storeu_epi8(to, (1ULL << (2 * count)) - 1, halves);
}

using Words = VectorOf<std::uint32_t, 64>::Type;

// Adds half of the last place, unless that would round a tie up to an odd number.
ACTMATH_NATIVE Words rounded_at_bit_16(Words word) {
  const __mmask16 rounds = _mm512_test_epi32_mask(__m512i(word), _mm512_set1_epi32(0x17fff));
  return Words(_mm512_mask_add_epi32(__m512i(word), rounds, __m512i(word), _mm512_set1_epi32(0x8000)));
}

template <class T>
struct Simd;

template <>
struct Simd<float> {
  using Reg = float __attribute__((vector_size(64)));
  using Bits = Words;
  using Halves = std::uint16_t __attribute__((vector_size(64)));
  using Mask = __mmask16;
  static constexpr Mask kAll = 0xffff;
  static constexpr int kLanes = 16;
  static constexpr int kSegmentLanes = 4;

  static ACTMATH_NATIVE Reg splat(float x) { return _mm512_set1_ps(x); }
  static ACTMATH_NATIVE Reg load(const void* p, const float*) { return _mm512_loadu_ps(p); }
  static ACTMATH_NATIVE Reg load(const void* p, const Eigen::half*) { return _mm512_maskz_cvtph_ps(kAll, load_256(p)); }
  static ACTMATH_NATIVE Reg load(const void* p, const Eigen::bfloat16*) {
    const Halves source = {0, 0, 0, 1, 0, 2,  0, 3,  0, 4,  0, 5,  0, 6,  0, 7,
                           0, 8, 0, 9, 0, 10, 0, 11, 0, 12, 0, 13, 0, 14, 0, 15};
    return Reg(_mm512_maskz_permutexvar_epi16(0xaaaaaaaa, __m512i(source), _mm512_castsi256_si512(load_256(p))));
  }
  static ACTMATH_NATIVE Reg load(const void* p, const std::uint8_t*) {
    const __m128i bytes = _mm_loadu_si128(static_cast<const __m128i*>(p));
    return _mm512_maskz_cvtepi32_ps(kAll, _mm512_maskz_cvtepu8_epi32(kAll, bytes));
  }
  static ACTMATH_NATIVE void store(void* p, Reg a, const float*) { _mm512_storeu_ps(p, a); }
  static ACTMATH_NATIVE void store(void* p, Reg a, const Eigen::half*) {
    store_256(p, _mm512_maskz_cvtps_ph(kAll, a, _MM_FROUND_TO_NEAREST_INT));
  }
  // The indices of the upper halves have NaN's bits beside them, so they also fill the lanes that are no number.
  static ACTMATH_NATIVE void store(void* p, Reg a, const Eigen::bfloat16*) {
    const auto source = __m512i(Halves{1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31} | 0x7fc0);
    const __m512i halves =
        _mm512_mask_permutexvar_epi16(source, equal(a, a), source, __m512i(rounded_at_bit_16(Bits(a))));
    store_256(p, _mm512_maskz_extracti64x4_epi64(0xf, halves, 0));
  }

  static ACTMATH_NATIVE Reg load_first(const float* p, Index count, Reg others) {
    return _mm512_mask_loadu_ps(others, Mask((1U << clamped(count, 0, kLanes)) - 1), p);
  }
  static ACTMATH_NATIVE void store_first(float* p, Index count, Reg a) {
    _mm512_mask_storeu_ps(p, Mask((1U << count) - 1), a);
  }
  static ACTMATH_NATIVE Reg fma(Reg a, Reg b, Reg c) { return _mm512_fmadd_ps(a, b, c); }
  static ACTMATH_NATIVE Reg exact_fma(Reg a, Reg b, Reg c) { return fma(a, b, c); }
  static ACTMATH_NATIVE Reg at_most(Reg a, Reg b) { return _mm512_maskz_min_ps(kAll, b, a); }
  static ACTMATH_NATIVE Reg at_least(Reg a, Reg b) { return _mm512_maskz_max_ps(kAll, b, a); }
  static ACTMATH_NATIVE Reg sqrt(Reg a) { return _mm512_maskz_sqrt_ps(kAll, a); }
  static ACTMATH_NATIVE Reg round(Reg a) { return _mm512_maskz_roundscale_ps(kAll, a, _MM_FROUND_NO_EXC); }
  static ACTMATH_NATIVE Reg ldexp(Reg a, Reg n) { return _mm512_maskz_scalef_ps(kAll, a, n); }

  static ACTMATH_NATIVE Mask less(Reg a, Reg b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
  static ACTMATH_NATIVE Mask less_equal(Reg a, Reg b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
  static ACTMATH_NATIVE Mask equal(Reg a, Reg b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
  static ACTMATH_NATIVE Mask ordered(Reg a, Reg b) { return _mm512_cmp_ps_mask(a, b, _CMP_ORD_Q); }
  static ACTMATH_NATIVE Mask same(Bits a, Bits b) { return _mm512_cmpeq_epi32_mask(__m512i(a), __m512i(b)); }
  static ACTMATH_NATIVE Reg select(Mask m, Reg a, Reg b) { return _mm512_mask_mov_ps(b, m, a); }
  static ACTMATH_NATIVE Reg select_by_sign(Reg s, Reg a, Reg b) {
    return Reg(choose_bits(_mm512_maskz_srai_epi32(kAll, __m512i(s), 31), __m512i(a), __m512i(b)));
  }
  static ACTMATH_NATIVE Bits max_words(Bits a, Bits b) {
    return Bits(_mm512_maskz_max_epu32(kAll, __m512i(a), __m512i(b)));
  }
  static ACTMATH_NATIVE Reg min_as_integers(Reg a, Reg b) {
    return Reg(_mm512_maskz_min_epi32(kAll, __m512i(a), __m512i(b)));
  }
  static ACTMATH_NATIVE Mask below_as_integers(Reg a, Reg b) { return _mm512_cmpgt_epi32_mask(__m512i(b), __m512i(a)); }
  static ACTMATH_NATIVE bool all(Mask m) { return m == kAll; }

  static ACTMATH_NATIVE Reg lookup(const float (&t)[8], Bits index) {
    const Reg twice = {t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7]};
    return _mm512_maskz_permutexvar_ps(kAll, __m512i(index), twice);
  }

  static ACTMATH_NATIVE Reg load_segments(const float* p, Index stride) {
    Reg a = _mm512_castps128_ps512(_mm_loadu_ps(p));
    a = _mm512_insertf32x4(a, _mm_loadu_ps(p + stride), 1);
    a = _mm512_insertf32x4(a, _mm_loadu_ps(p + 2 * stride), 2);
    return _mm512_insertf32x4(a, _mm_loadu_ps(p + 3 * stride), 3);
  }
  static ACTMATH_NATIVE void store_segments(float* p, Index stride, Reg a) {
    _mm_storeu_ps(p, _mm512_maskz_extractf32x4_ps(0xf, a, 0));
    _mm_storeu_ps(p + stride, _mm512_maskz_extractf32x4_ps(0xf, a, 1));
    _mm_storeu_ps(p + 2 * stride, _mm512_maskz_extractf32x4_ps(0xf, a, 2));
    _mm_storeu_ps(p + 3 * stride, _mm512_maskz_extractf32x4_ps(0xf, a, 3));
  }
  static ACTMATH_NATIVE Reg zip_low(Reg a, Reg b) { return _mm512_maskz_unpacklo_ps(kAll, a, b); }
  static ACTMATH_NATIVE Reg zip_high(Reg a, Reg b) { return _mm512_maskz_unpackhi_ps(kAll, a, b); }
};

template <>
struct Simd<double> {
  using Reg = double __attribute__((vector_size(64)));
  using Bits = std::uint64_t __attribute__((vector_size(64)));
  using Mask = __mmask8;
  static constexpr Mask kAll = 0xff;
  static constexpr int kLanes = 8;
  static constexpr int kSegmentLanes = 2;

  static ACTMATH_NATIVE Reg splat(double x) { return _mm512_set1_pd(x); }
  static ACTMATH_NATIVE Reg load(const void* p, const double*) { return _mm512_loadu_pd(p); }
  static ACTMATH_NATIVE Reg load(const void* p, const std::int32_t*) {
    return _mm512_maskz_cvtepi32_pd(kAll, load_256(p));
  }
  static ACTMATH_NATIVE Reg load(const void* p, const std::uint8_t*) {
    const __m256i integers = _mm256_cvtepu8_epi32(_mm_loadl_epi64(static_cast<const __m128i*>(p)));
    return _mm512_maskz_cvtepi32_pd(kAll, integers);
  }
  static ACTMATH_NATIVE void store(void* p, Reg a, const double*) { _mm512_storeu_pd(p, a); }

  static ACTMATH_NATIVE Reg load_first(const double* p, Index count, Reg others) {
    return _mm512_mask_loadu_pd(others, Mask((1U << clamped(count, 0, kLanes)) - 1), p);
  }
  static ACTMATH_NATIVE void store_first(double* p, Index count, Reg a) {
    _mm512_mask_storeu_pd(p, Mask((1U << count) - 1), a);
  }
  static ACTMATH_NATIVE Reg fma(Reg a, Reg b, Reg c) { return _mm512_fmadd_pd(a, b, c); }
  static ACTMATH_NATIVE Reg exact_fma(Reg a, Reg b, Reg c) { return fma(a, b, c); }
  static ACTMATH_NATIVE Reg at_most(Reg a, Reg b) { return _mm512_maskz_min_pd(kAll, b, a); }
  static ACTMATH_NATIVE Reg at_least(Reg a, Reg b) { return _mm512_maskz_max_pd(kAll, b, a); }
  static ACTMATH_NATIVE Reg sqrt(Reg a) { return _mm512_maskz_sqrt_pd(kAll, a); }
  static ACTMATH_NATIVE Reg round(Reg a) { return _mm512_maskz_roundscale_pd(kAll, a, _MM_FROUND_NO_EXC); }
  static ACTMATH_NATIVE Reg ldexp(Reg a, Reg n) { return _mm512_maskz_scalef_pd(kAll, a, n); }

  static ACTMATH_NATIVE Mask less(Reg a, Reg b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
  static ACTMATH_NATIVE Mask less_equal(Reg a, Reg b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
  static ACTMATH_NATIVE Mask equal(Reg a, Reg b) { return _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ); }
  static ACTMATH_NATIVE Mask ordered(Reg a, Reg b) { return _mm512_cmp_pd_mask(a, b, _CMP_ORD_Q); }
  static ACTMATH_NATIVE Mask same(Bits a, Bits b) { return _mm512_cmpeq_epi64_mask(__m512i(a), __m512i(b)); }
  static ACTMATH_NATIVE Reg select(Mask m, Reg a, Reg b) { return _mm512_mask_mov_pd(b, m, a); }
  static ACTMATH_NATIVE Reg select_by_sign(Reg s, Reg a, Reg b) {
    return Reg(choose_bits(_mm512_maskz_srai_epi64(kAll, __m512i(s), 63), __m512i(a), __m512i(b)));
  }
  static ACTMATH_NATIVE Bits max_words(Bits a, Bits b) {
    return Bits(_mm512_maskz_max_epu64(kAll, __m512i(a), __m512i(b)));
  }
  static ACTMATH_NATIVE bool all(Mask m) { return m == kAll; }

  static ACTMATH_NATIVE Reg lookup(const double (&table)[8], Bits index) {
    return _mm512_maskz_permutexvar_pd(kAll, __m512i(index), _mm512_loadu_pd(table));
  }

  static ACTMATH_NATIVE Reg widen(Simd<float>::Reg a, int part) {
    const __m256d half =
        part == 0 ? _mm512_maskz_extractf64x4_pd(0xf, __m512d(a), 0) : _mm512_maskz_extractf64x4_pd(0xf, __m512d(a), 1);
    return _mm512_maskz_cvtps_pd(kAll, __m256(half));
  }
  static ACTMATH_NATIVE Simd<float>::Reg narrow(const Reg* parts) {
    const auto low = __m256d(_mm512_maskz_cvtpd_ps(kAll, parts[0])),
               high = __m256d(_mm512_maskz_cvtpd_ps(kAll, parts[1]));
    return __m512(_mm512_maskz_insertf64x4(kAll, _mm512_castpd256_pd512(low), high, 1));
  }
  static ACTMATH_NATIVE double sum(Reg a) {
    const __m256d four = _mm512_maskz_extractf64x4_pd(0xf, a, 0) + _mm512_maskz_extractf64x4_pd(0xf, a, 1);
    const __m128d pair = _mm256_castpd256_pd128(four) + _mm256_extractf128_pd(four, 1);
    return pair[0] + pair[1];
  }

  static ACTMATH_NATIVE Reg load_segments(const double* p, Index stride) {
    return Reg(Simd<float>::load_segments(reinterpret_cast<const float*>(p), 2 * stride));
  }
  static ACTMATH_NATIVE void store_segments(double* p, Index stride, Reg a) {
    Simd<float>::store_segments(reinterpret_cast<float*>(p), 2 * stride, Simd<float>::Reg(a));
  }
  static ACTMATH_NATIVE Reg zip_low(Reg a, Reg b) { return _mm512_maskz_unpacklo_pd(kAll, a, b); }
  static ACTMATH_NATIVE Reg zip_high(Reg a, Reg b) { return _mm512_maskz_unpackhi_pd(kAll, a, b); }
};

#pragma GCC diagnostic pop

}  // namespace avx512
ACTMATH_END_DETAIL

#undef ACTMATH_TARGET
