// The NEON back end: complete on AArch64, and what PRelu needs on ARMv7. scalar.hpp describes the operations.
#pragma once

#include <arm_neon.h>

#define ACTMATH_TARGET

ACTMATH_BEGIN_DETAIL
namespace neon {

#ifdef __aarch64__
inline constexpr bool kHasFma = true;
inline constexpr int kRegisters = 32;
using Floats = float32x4_t;
#else
inline constexpr bool kHasFma = false;
inline constexpr int kRegisters = 16;

// On ARMv7, GCC turns the operators of float32x4_t into scalar code; only the intrinsics give NEON.
struct Floats {
  Floats() = default;
  ACTMATH_NATIVE Floats(float32x4_t a) : lanes(a) {}
  ACTMATH_NATIVE operator float32x4_t() const { return lanes; }
  friend ACTMATH_NATIVE Floats operator+(Floats a, Floats b) { return vaddq_f32(a, b); }
  friend ACTMATH_NATIVE Floats operator*(Floats a, Floats b) { return vmulq_f32(a, b); }
  float32x4_t lanes;
};
#endif
inline constexpr bool kHasLdexp = false;
inline constexpr bool kHasPartialMoves = false;

template <class Reg>
ACTMATH_NATIVE Reg opaque(Reg a) {
  asm("" : "+w"(a));
  return a;
}
#ifndef __aarch64__
ACTMATH_NATIVE Floats opaque(Floats a) { return opaque(a.lanes); }  // Clang gives no register to a struct
#endif

// The outcome of a comparison. Clang 14 would turn a choice by it into fmax, which gives +0 for x < 0 ? 0 : x at -0.
template <class Mask>
ACTMATH_NATIVE Mask as_written(Mask m) {
#ifdef __clang__
  return opaque(m);
#else
  return m;
#endif
}

using scalar::and_not;

// Bytes may alias a host's own 16-bit type.
ACTMATH_NATIVE uint8x8_t load_64(const void* p) { return vld1_u8(static_cast<const std::uint8_t*>(p)); }
ACTMATH_NATIVE void store_64(void* p, uint8x8_t a) { vst1_u8(static_cast<std::uint8_t*>(p), a); }
ACTMATH_NATIVE uint8x16_t load_128(const void* p) { return vld1q_u8(static_cast<const std::uint8_t*>(p)); }
ACTMATH_NATIVE void store_128(void* p, uint8x16_t a) { vst1q_u8(static_cast<std::uint8_t*>(p), a); }

template <class T>
struct Simd;

template <>
struct Simd<float> {
  using Reg = Floats;
  using Bits = uint32x4_t;
  using Mask = Bits;
  static constexpr int kLanes = 4;

  static ACTMATH_NATIVE Reg splat(float x) { return vdupq_n_f32(x); }
  static ACTMATH_NATIVE Reg load(const void* p, const float*) { return vreinterpretq_f32_u8(load_128(p)); }
  static ACTMATH_NATIVE Reg load(const void* p, const Eigen::bfloat16*) {
    return vreinterpretq_f32_u32(vshll_n_u16(vreinterpret_u16_u8(load_64(p)), 16));
  }
  static ACTMATH_NATIVE Reg load(const void* p, const std::uint8_t*) {
    std::uint32_t four = 0;
    std::memcpy(&four, p, sizeof four);
    return vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four)))));
  }
  static ACTMATH_NATIVE void store(void* p, Reg a, const float*) { store_128(p, vreinterpretq_u8_f32(a)); }
  static ACTMATH_NATIVE void store(void* p, Reg a, const Eigen::bfloat16*) {
    const Bits word = vreinterpretq_u32_f32(a);
    store_64(p, vreinterpret_u8_u16(vshrn_n_u32(ACTMATH_ROUND_AT_BIT(word, 16) | ~equal(a, a), 16)));
  }

  static ACTMATH_NATIVE Mask less(Reg a, Reg b) { return as_written(vcltq_f32(a, b)); }
  static ACTMATH_NATIVE Mask less_equal(Reg a, Reg b) { return as_written(vcleq_f32(a, b)); }
  static ACTMATH_NATIVE Mask equal(Reg a, Reg b) { return vceqq_f32(a, b); }
  static ACTMATH_NATIVE Reg select(Mask m, Reg a, Reg b) { return vbslq_f32(m, a, b); }

#ifdef __aarch64__
  static ACTMATH_NATIVE Reg load(const void* p, const Eigen::half*) {
    return vcvt_f32_f16(vreinterpret_f16_u8(load_64(p)));
  }
  static ACTMATH_NATIVE void store(void* p, Reg a, const Eigen::half*) {
    store_64(p, vreinterpret_u8_f16(vcvt_f16_f32(a)));
  }

  static ACTMATH_NATIVE Reg fma(Reg a, Reg b, Reg c) { return vfmaq_f32(c, a, b); }
  static ACTMATH_NATIVE Reg exact_fma(Reg a, Reg b, Reg c) { return fma(a, b, c); }
  static ACTMATH_NATIVE Reg at_most(Reg a, Reg b) { return vminq_f32(a, b); }
  static ACTMATH_NATIVE Reg at_least(Reg a, Reg b) { return vmaxq_f32(a, b); }
  static ACTMATH_NATIVE Reg sqrt(Reg a) { return vsqrtq_f32(a); }
  static ACTMATH_NATIVE Reg round(Reg a) { return vrndnq_f32(a); }
  static ACTMATH_NATIVE Reg select_by_sign(Reg s, Reg a, Reg b) {
    return select(vcltzq_s32(vreinterpretq_s32_f32(s)), a, b);
  }
  static ACTMATH_NATIVE Mask ordered(Reg a, Reg b) { return equal(a, a) & equal(b, b); }
  static ACTMATH_NATIVE Mask same(Bits a, Bits b) { return Mask(a == b); }
  static ACTMATH_NATIVE Bits max_words(Bits a, Bits b) { return vmaxq_u32(a, b); }
  static ACTMATH_NATIVE Reg min_as_integers(Reg a, Reg b) { return Reg(vminq_s32(int32x4_t(a), int32x4_t(b))); }
  static ACTMATH_NATIVE Mask below_as_integers(Reg a, Reg b) { return vcltq_s32(int32x4_t(a), int32x4_t(b)); }
  static ACTMATH_NATIVE bool all(Mask m) { return vminvq_u32(m) != 0; }

  static ACTMATH_NATIVE Reg lookup(const float (&table)[8], Bits index) {
    const Bits bytes = (index & 7U) * 0x04040404U + 0x03020100U;
    return vreinterpretq_f32_u8(
        vqtbl2q_u8(vld1q_u8_x2(reinterpret_cast<const std::uint8_t*>(table)), vreinterpretq_u8_u32(bytes)));
  }

  static constexpr int kSegmentLanes = 4;
  static ACTMATH_NATIVE Reg load_segments(const float* p, Index /*stride*/) { return vld1q_f32(p); }
  static ACTMATH_NATIVE void store_segments(float* p, Index /*stride*/, Reg a) { vst1q_f32(p, a); }
  static ACTMATH_NATIVE Reg zip_low(Reg a, Reg b) { return vzip1q_f32(a, b); }
  static ACTMATH_NATIVE Reg zip_high(Reg a, Reg b) { return vzip2q_f32(a, b); }
#endif
};

#ifdef __aarch64__
template <>
struct Simd<double> {
  using Reg = float64x2_t;
  using Bits = uint64x2_t;
  using Mask = Bits;
  static constexpr int kLanes = 2;
  static constexpr int kSegmentLanes = 2;

  static ACTMATH_NATIVE Reg splat(double x) { return vdupq_n_f64(x); }
  static ACTMATH_NATIVE Reg load(const void* p, const double*) { return vreinterpretq_f64_u8(load_128(p)); }
  static ACTMATH_NATIVE Reg load(const void* p, const std::int32_t*) {
    return vcvtq_f64_s64(vmovl_s32(vreinterpret_s32_u8(load_64(p))));
  }
  static ACTMATH_NATIVE void store(void* p, Reg a, const double*) { store_128(p, vreinterpretq_u8_f64(a)); }

  static ACTMATH_NATIVE Reg fma(Reg a, Reg b, Reg c) { return vfmaq_f64(c, a, b); }
  static ACTMATH_NATIVE Reg exact_fma(Reg a, Reg b, Reg c) { return fma(a, b, c); }
  static ACTMATH_NATIVE Reg at_most(Reg a, Reg b) { return vminq_f64(a, b); }
  static ACTMATH_NATIVE Reg at_least(Reg a, Reg b) { return vmaxq_f64(a, b); }
  static ACTMATH_NATIVE Reg sqrt(Reg a) { return vsqrtq_f64(a); }
  static ACTMATH_NATIVE Reg round(Reg a) { return vrndnq_f64(a); }

  static ACTMATH_NATIVE Mask less(Reg a, Reg b) { return as_written(vcltq_f64(a, b)); }
  static ACTMATH_NATIVE Mask less_equal(Reg a, Reg b) { return as_written(vcleq_f64(a, b)); }
  static ACTMATH_NATIVE Mask equal(Reg a, Reg b) { return vceqq_f64(a, b); }
  static ACTMATH_NATIVE Reg select(Mask m, Reg a, Reg b) { return vbslq_f64(m, a, b); }
  static ACTMATH_NATIVE Reg select_by_sign(Reg s, Reg a, Reg b) {
    return select(vcltzq_s64(vreinterpretq_s64_f64(s)), a, b);
  }
  static ACTMATH_NATIVE Mask ordered(Reg a, Reg b) { return equal(a, a) & equal(b, b); }
  static ACTMATH_NATIVE Mask same(Bits a, Bits b) { return Mask(a == b); }
  static ACTMATH_NATIVE Bits max_words(Bits a, Bits b) { return Bits(vmaxq_u32(uint32x4_t(a), uint32x4_t(b))); }
  static ACTMATH_NATIVE bool all(Mask m) { return Simd<float>::all(vreinterpretq_u32_u64(m)); }

  static ACTMATH_NATIVE Reg lookup(const double (&table)[8], Bits index) {
    const auto words = vreinterpretq_u32_u64(index);
    const uint32x4_t bytes =
        (vtrn1q_u32(words, words) & 7U) * 0x08080808U + vreinterpretq_u32_u64(vdupq_n_u64(0x0706050403020100));
    return vreinterpretq_f64_u8(
        vqtbl4q_u8(vld1q_u8_x4(reinterpret_cast<const std::uint8_t*>(table)), vreinterpretq_u8_u32(bytes)));
  }

  static ACTMATH_NATIVE Reg widen(Floats a, int part) {
    return part == 0 ? vcvt_f64_f32(vget_low_f32(a)) : vcvt_high_f64_f32(a);
  }
  static ACTMATH_NATIVE Floats narrow(const Reg* parts) { return vcvt_high_f32_f64(vcvt_f32_f64(parts[0]), parts[1]); }
  static ACTMATH_NATIVE double sum(Reg a) { return vaddvq_f64(a); }

  static ACTMATH_NATIVE Reg load_segments(const double* p, Index /*stride*/) { return vld1q_f64(p); }
  static ACTMATH_NATIVE void store_segments(double* p, Index /*stride*/, Reg a) { vst1q_f64(p, a); }
  static ACTMATH_NATIVE Reg zip_low(Reg a, Reg b) { return vzip1q_f64(a, b); }
  static ACTMATH_NATIVE Reg zip_high(Reg a, Reg b) { return vzip2q_f64(a, b); }
};
#else
// ARMv7 has no double vectors: sums finish in scalar registers.
template <>
struct Simd<double> : scalar::Simd<double> {
  static ACTMATH_NATIVE Reg widen(Floats a, int part) { return a.lanes[part]; }
};
#endif

}  // namespace neon
ACTMATH_END_DETAIL

#undef ACTMATH_TARGET
