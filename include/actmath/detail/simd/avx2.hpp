// The back end for AVX2 with FMA and F16C. scalar.hpp describes the operations.
#pragma once

#include "x86_intrinsics.hpp"

#ifdef ACTMATH_GNU
#define ACTMATH_AVX2_FEATURES __attribute__((target("avx2,fma,f16c")))
#else
#define ACTMATH_AVX2_FEATURES
#endif
#ifdef ACTMATH_AVX2_BY_FLAGS
#define ACTMATH_TARGET
#else
#define ACTMATH_TARGET ACTMATH_AVX2_FEATURES
#endif

#include "avx2_registers.hpp"

ACTMATH_BEGIN_DETAIL
namespace avx2 {

inline constexpr int kRegisters = 16;
inline constexpr bool kHasFma = true;
inline constexpr bool kHasLdexp = false;
inline constexpr bool kHasPartialMoves = true;

ACTMATH_NATIVE __m128i load_128(const void* p) { return _mm_loadu_si128(static_cast<const __m128i*>(p)); }
ACTMATH_NATIVE void store_128(void* p, __m128i a) { _mm_storeu_si128(static_cast<__m128i*>(p), a); }

// A mask of the first `count` words of 32 bits, for a count between -8 and 16.
ACTMATH_HIDDEN ACTMATH_NATIVE __m256i first_words(Index count) {
  static constexpr std::int32_t kOnesThenZeros[32] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(kOnesThenZeros + 16 - count));
}

// Copies 1 to 8 elements of one or two bytes to `lanes` without converting them, and repeats the last to make 8.
template <class Stored>
ACTMATH_NATIVE void spread_narrow(void* lanes, const Stored* from, Index count) {
  if constexpr (sizeof(Stored) == 2) {
    const __m128i last = _mm_set1_epi16(load_bits<std::int16_t>(from + count - 1));
    const __m128i pairs = _mm256_castsi256_si128(first_words(count >> 1));
    store_128(lanes, _mm_blendv_epi8(last, _mm_maskload_epi32(reinterpret_cast<const int*>(from), pairs), pairs));
  } else {
    // The parts may overlap, and then agree.
    const auto at = [&](Index first, std::uint64_t bytes) ACTMATH_ALWAYS_INLINE { return bytes << (8 * first); };
    std::uint64_t all = at(count - 1, load_bits<std::uint8_t>(from + count - 1) * 0x0101010101010101ULL);
    if (count >= 4) {
      all |= load_bits<std::uint32_t>(from) | at(count - 4, load_bits<std::uint32_t>(from + count - 4));
    } else {
      all |= load_bits<std::uint8_t>(from) | at(count >> 1, load_bits<std::uint8_t>(from + (count >> 1)));
    }
    std::memcpy(lanes, &all, sizeof all);
  }
}

// Copies 1 to 8 elements of two bytes from `lanes`, by moves that may overlap.
ACTMATH_NATIVE void store_narrow(void* to, const void* lanes, Index count) {
  const auto move = [&](Index first, std::size_t bytes) ACTMATH_ALWAYS_INLINE {
    std::memcpy(static_cast<char*>(to) + 2 * first, static_cast<const char*>(lanes) + 2 * first, bytes);
  };
  if (count >= 4) {
    move(0, 8);
    move(count - 4, 8);
  } else {
    move(0, 2);
    move(count >> 1, 2);
    move(count - 1, 2);
  }
}

// GCC would negate a mask that serves twice, and then need one instruction more.
template <class Bits>
ACTMATH_NATIVE Bits and_not(Bits m, Bits a) {
  return Bits(_mm256_andnot_ps(as_floats(m), as_floats(a)));
}

template <class T>
struct Simd;

template <>
struct Simd<float> {
  using Reg = Ymm<float>;
  using Bits = Ymm<std::uint32_t>;
  using Mask = Bits;
  static constexpr int kLanes = 8;
  static constexpr int kSegmentLanes = 4;

  static ACTMATH_NATIVE Reg splat(float x) { return _mm256_set1_ps(x); }
  static ACTMATH_NATIVE Reg load(const void* p, const float*) { return _mm256_loadu_ps(static_cast<const float*>(p)); }
  // Flags that give AVX2 may lack F16C, so the two conversions of half always ask for it.
  static ACTMATH_AVX2_FEATURES Reg load(const void* p, const Eigen::half*) { return _mm256_cvtph_ps(load_128(p)); }
  static ACTMATH_NATIVE Reg load(const void* p, const Eigen::bfloat16*) {
    const __m256i spread = _mm256_setr_epi32(0x01008080, 0x03028080, 0x05048080, 0x07068080,  //
                                             0x09088080, 0x0b0a8080, 0x0d0c8080, 0x0f0e8080);
    return Reg(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_128(p)), spread));
  }
  static ACTMATH_NATIVE Reg load(const void* p, const std::uint8_t*) {
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(static_cast<const __m128i*>(p))));
  }
  static ACTMATH_NATIVE void store(void* p, Reg a, const float*) { _mm256_storeu_ps(static_cast<float*>(p), a); }
  static ACTMATH_AVX2_FEATURES void store(void* p, Reg a, const Eigen::half*) {
    store_128(p, _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
  }
  static ACTMATH_NATIVE void store(void* p, Reg a, const Eigen::bfloat16*) {
    const Bits rounded = ACTMATH_ROUND_AT_BIT(Bits(a), 16) | Bits(_mm256_cmp_ps(a, a, _CMP_UNORD_Q));
    const __m256i upper = _mm256_shuffle_epi8(as_integers(rounded), _mm256_set1_epi64x(0x0f0e0b0a07060302));
    store_128(p, _mm256_castsi256_si128(_mm256_permute4x64_epi64(upper, 8)));
  }

  // The first `count` lanes, with `others` in the rest. The count is between minus the lanes and twice as many.
  static ACTMATH_NATIVE Reg load_first(const float* p, Index count, Reg others) {
    const __m256i wanted = first_words(count);
    return _mm256_blendv_ps(others, _mm256_maskload_ps(p, wanted), Reg(wanted));
  }
  // At least one lane, and at most all. A masked store is slow on AMD's older CPUs, so these stores overlap instead,
  // and the later one is right.
  static ACTMATH_HIDDEN ACTMATH_NATIVE void store_first(float* p, Index count, Reg a) {
    static constexpr std::int32_t kTurning[] = {0, 1, 2, 3, 0, 1, 2, 3};
    const __m128 low = _mm256_castps256_ps128(a);
    if (count < 4) {
      _mm_store_ss(p + count - 1, _mm_movehl_ps(low, low));
      _mm_store_ss(p + (count >> 1), _mm_movehdup_ps(low));
      _mm_store_ss(p, low);
      return;
    }
    _mm_storeu_ps(p + count - 4, _mm_permutevar_ps(_mm256_extractf128_ps(a, 1), load_128(kTurning + count - 4)));
    _mm_storeu_ps(p, low);
  }
  static ACTMATH_NATIVE Reg fma(Reg a, Reg b, Reg c) { return _mm256_fmadd_ps(a, b, c); }
  static ACTMATH_NATIVE Reg exact_fma(Reg a, Reg b, Reg c) { return fma(a, b, c); }
  static ACTMATH_NATIVE Reg at_most(Reg a, Reg b) { return _mm256_min_ps(b, a); }
  static ACTMATH_NATIVE Reg at_least(Reg a, Reg b) { return _mm256_max_ps(b, a); }
  static ACTMATH_NATIVE Reg sqrt(Reg a) { return _mm256_sqrt_ps(a); }
  static ACTMATH_NATIVE Reg round(Reg a) { return _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }

  static ACTMATH_NATIVE Mask less(Reg a, Reg b) { return Mask(_mm256_cmp_ps(a, b, _CMP_LT_OQ)); }
  static ACTMATH_NATIVE Mask less_equal(Reg a, Reg b) { return Mask(_mm256_cmp_ps(a, b, _CMP_LE_OQ)); }
  static ACTMATH_NATIVE Mask equal(Reg a, Reg b) { return Mask(_mm256_cmp_ps(a, b, _CMP_EQ_OQ)); }
  static ACTMATH_NATIVE Mask ordered(Reg a, Reg b) { return Mask(_mm256_cmp_ps(a, b, _CMP_ORD_Q)); }
  static ACTMATH_NATIVE Mask same(Bits a, Bits b) { return Mask(_mm256_cmpeq_epi32(as_integers(a), as_integers(b))); }
  static ACTMATH_NATIVE Reg select(Mask m, Reg a, Reg b) { return _mm256_blendv_ps(b, a, Reg(m)); }
  static ACTMATH_NATIVE Reg select_by_sign(Reg s, Reg a, Reg b) { return _mm256_blendv_ps(b, a, s); }
  static ACTMATH_NATIVE Bits max_words(Bits a, Bits b) {
    return Bits(_mm256_max_epu32(as_integers(a), as_integers(b)));
  }
  static ACTMATH_NATIVE Reg min_as_integers(Reg a, Reg b) {
    return Reg(_mm256_min_epi32(as_integers(a), as_integers(b)));
  }
  static ACTMATH_NATIVE Mask below_as_integers(Reg a, Reg b) {
    return Mask(_mm256_cmpgt_epi32(as_integers(b), as_integers(a)));
  }
  static ACTMATH_NATIVE bool all(Mask m) { return _mm256_movemask_ps(Reg(m)) == 0xff; }

  static ACTMATH_NATIVE Reg lookup(const float (&table)[8], Bits index) {
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), as_integers(index));
  }

  static ACTMATH_NATIVE Reg load_segments(const float* p, Index stride) { return _mm256_loadu2_m128(p + stride, p); }
  static ACTMATH_NATIVE void store_segments(float* p, Index stride, Reg a) { _mm256_storeu2_m128(p + stride, p, a); }
  static ACTMATH_NATIVE Reg zip_low(Reg a, Reg b) { return _mm256_unpacklo_ps(a, b); }
  static ACTMATH_NATIVE Reg zip_high(Reg a, Reg b) { return _mm256_unpackhi_ps(a, b); }
};

template <>
struct Simd<double> {
  using Reg = Ymm<double>;
  using Bits = Ymm<std::uint64_t>;
  using Mask = Bits;
  static constexpr int kLanes = 4;
  static constexpr int kSegmentLanes = 2;

  static ACTMATH_NATIVE Reg splat(double x) { return _mm256_set1_pd(x); }
  static ACTMATH_NATIVE Reg load(const void* p, const double*) {
    return _mm256_loadu_pd(static_cast<const double*>(p));
  }
  static ACTMATH_NATIVE Reg load(const void* p, const std::int32_t*) { return _mm256_cvtepi32_pd(load_128(p)); }
  static ACTMATH_NATIVE Reg load(const void* p, const std::uint8_t*) {
    return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(load_bits<std::int32_t>(p))));
  }
  static ACTMATH_NATIVE void store(void* p, Reg a, const double*) { _mm256_storeu_pd(static_cast<double*>(p), a); }

  static ACTMATH_NATIVE Reg load_first(const double* p, Index count, Reg others) {
    const __m256i wanted = first_words(2 * count);
    return _mm256_blendv_pd(others, _mm256_maskload_pd(p, wanted), Reg(wanted));
  }
  static ACTMATH_NATIVE void store_first(double* p, Index count, Reg a) {
    const __m128d low = _mm256_castpd256_pd128(a);
    const __m128d high = _mm256_extractf128_pd(a, 1);
    _mm_storeh_pd(p + count - 1, high);
    _mm_store_sd(p + smaller<Index>(count - 1, 2), high);
    _mm_storeh_pd(p + smaller<Index>(count - 1, 1), low);
    _mm_store_sd(p, low);
  }
  static ACTMATH_NATIVE Reg fma(Reg a, Reg b, Reg c) { return _mm256_fmadd_pd(a, b, c); }
  static ACTMATH_NATIVE Reg exact_fma(Reg a, Reg b, Reg c) { return fma(a, b, c); }
  static ACTMATH_NATIVE Reg at_most(Reg a, Reg b) { return _mm256_min_pd(b, a); }
  static ACTMATH_NATIVE Reg at_least(Reg a, Reg b) { return _mm256_max_pd(b, a); }
  static ACTMATH_NATIVE Reg sqrt(Reg a) { return _mm256_sqrt_pd(a); }
  static ACTMATH_NATIVE Reg round(Reg a) { return _mm256_round_pd(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }

  static ACTMATH_NATIVE Mask less(Reg a, Reg b) { return Mask(_mm256_cmp_pd(a, b, _CMP_LT_OQ)); }
  static ACTMATH_NATIVE Mask less_equal(Reg a, Reg b) { return Mask(_mm256_cmp_pd(a, b, _CMP_LE_OQ)); }
  static ACTMATH_NATIVE Mask equal(Reg a, Reg b) { return Mask(_mm256_cmp_pd(a, b, _CMP_EQ_OQ)); }
  static ACTMATH_NATIVE Mask ordered(Reg a, Reg b) { return Mask(_mm256_cmp_pd(a, b, _CMP_ORD_Q)); }
  static ACTMATH_NATIVE Mask same(Bits a, Bits b) { return Mask(_mm256_cmpeq_epi64(as_integers(a), as_integers(b))); }
  static ACTMATH_NATIVE Reg select(Mask m, Reg a, Reg b) { return _mm256_blendv_pd(b, a, Reg(m)); }
  static ACTMATH_NATIVE Reg select_by_sign(Reg s, Reg a, Reg b) { return _mm256_blendv_pd(b, a, s); }
  static ACTMATH_NATIVE Bits max_words(Bits a, Bits b) {
    return Bits(_mm256_max_epu32(as_integers(a), as_integers(b)));
  }
  static ACTMATH_NATIVE bool all(Mask m) { return _mm256_movemask_pd(Reg(m)) == 0xf; }

  // The low and the high words of the entries each fill a register.
  static ACTMATH_NATIVE Reg lookup(const double (&table)[8], Bits index) {
    const auto twice = _mm256_castps_si256(_mm256_moveldup_ps(as_floats(index)));
    const __m256 front = _mm256_castpd_ps(_mm256_setr_pd(table[0], table[1], table[4], table[5]));
    const __m256 back = _mm256_castpd_ps(_mm256_setr_pd(table[2], table[3], table[6], table[7]));
    return Reg(_mm256_blend_ps(_mm256_permutevar8x32_ps(_mm256_shuffle_ps(front, back, 0x88), twice),
                               _mm256_permutevar8x32_ps(_mm256_shuffle_ps(front, back, 0xdd), twice), 0xaa));
  }

  static ACTMATH_NATIVE Reg widen(Simd<float>::Reg a, int part) {
    return _mm256_cvtps_pd(part == 0 ? _mm256_castps256_ps128(a) : _mm256_extractf128_ps(a, 1));
  }
  static ACTMATH_NATIVE Simd<float>::Reg narrow(const Reg* parts) {
    return _mm256_set_m128(_mm256_cvtpd_ps(parts[1]), _mm256_cvtpd_ps(parts[0]));
  }
  static ACTMATH_NATIVE double sum(Reg a) {
    const __m128d pair = _mm_add_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return _mm_cvtsd_f64(_mm_add_sd(pair, _mm_unpackhi_pd(pair, pair)));
  }

  static ACTMATH_NATIVE Reg load_segments(const double* p, Index stride) { return _mm256_loadu2_m128d(p + stride, p); }
  static ACTMATH_NATIVE void store_segments(double* p, Index stride, Reg a) { _mm256_storeu2_m128d(p + stride, p, a); }
  static ACTMATH_NATIVE Reg zip_low(Reg a, Reg b) { return _mm256_unpacklo_pd(a, b); }
  static ACTMATH_NATIVE Reg zip_high(Reg a, Reg b) { return _mm256_unpackhi_pd(a, b); }
};

}  // namespace avx2
ACTMATH_END_DETAIL

#undef ACTMATH_TARGET
