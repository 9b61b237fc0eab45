// The back end for any CPU: the compiler's vectors of 16 bytes on x86 and WebAssembly, and single numbers elsewhere.
// scalar.hpp describes the operations.
#pragma once

#include "../base/indices.hpp"
#include "scalar.hpp"

#if defined(ACTMATH_GNU) && (defined(__x86_64__) || defined(__wasm_simd128__))
#define ACTMATH_PORTABLE_VECTORS 1
#ifdef __x86_64__
#include <emmintrin.h>
#else
#include <wasm_simd128.h>
#endif
#endif

#define ACTMATH_TARGET

ACTMATH_BEGIN_DETAIL
namespace portable {

inline constexpr int kRegisters = 16;
inline constexpr bool kHasFma = false;
inline constexpr bool kHasLdexp = false;  // whether ldexp(a, n) is an instruction
// Whether it has load_first, store_first, spread_narrow and store_narrow, and loads bytes as doubles. avx2.hpp does.
inline constexpr bool kHasPartialMoves = false;

using scalar::and_not;
using scalar::opaque;

#ifndef ACTMATH_PORTABLE_VECTORS
using scalar::Simd;
#else
using Floats = Vector16<float>;
using TwoDoubles = Vector16<double>;
using Words = Vector16<std::uint32_t>;
using SignedWords = Vector16<std::int32_t>;

// What the compiler's vectors cannot say, or not in one instruction.
#ifdef __x86_64__
ACTMATH_NATIVE Floats roots(Floats a) { return _mm_sqrt_ps(a); }
ACTMATH_NATIVE TwoDoubles roots(TwoDoubles a) { return _mm_sqrt_pd(a); }
ACTMATH_NATIVE Floats lesser(Floats a, Floats b) { return _mm_min_ps(b, a); }
ACTMATH_NATIVE TwoDoubles lesser(TwoDoubles a, TwoDoubles b) { return _mm_min_pd(b, a); }
ACTMATH_NATIVE Floats greater(Floats a, Floats b) { return _mm_max_ps(b, a); }
ACTMATH_NATIVE TwoDoubles greater(TwoDoubles a, TwoDoubles b) { return _mm_max_pd(b, a); }
ACTMATH_NATIVE bool all_set(Words m) { return _mm_movemask_ps(Floats(m)) == 0xf; }
ACTMATH_NATIVE TwoDoubles half_of(Floats a, int part) {
  return _mm_cvtps_pd(part == 0 ? a : Floats(_mm_movehl_ps(a, a)));
}
ACTMATH_NATIVE Floats joined(TwoDoubles a, TwoDoubles b) { return _mm_movelh_ps(_mm_cvtpd_ps(a), _mm_cvtpd_ps(b)); }
#else
ACTMATH_NATIVE Floats roots(Floats a) { return Floats(wasm_f32x4_sqrt(v128_t(a))); }
ACTMATH_NATIVE TwoDoubles roots(TwoDoubles a) { return TwoDoubles(wasm_f64x2_sqrt(v128_t(a))); }
template <class Reg>
ACTMATH_NATIVE Reg lesser(Reg a, Reg b) {
  return b < a ? b : a;
}
template <class Reg>
ACTMATH_NATIVE Reg greater(Reg a, Reg b) {
  return a < b ? b : a;
}
ACTMATH_NATIVE bool all_set(Words m) { return wasm_i32x4_all_true(v128_t(m)); }
ACTMATH_NATIVE TwoDoubles half_of(Floats a, int part) { return TwoDoubles{a[2 * part], a[2 * part + 1]}; }
ACTMATH_NATIVE Floats joined(TwoDoubles a, TwoDoubles b) {
  return Floats{float(a[0]), float(a[1]), float(b[0]), float(b[1])};
}
#endif

// The conversions of convert.hpp, on four lanes. Those of half are too long to inline.
using Shorts = Vector16<std::uint16_t>;

ACTMATH_NATIVE Words upper_halves(const void* p) {
  std::uint64_t four = 0;
  std::memcpy(&four, p, sizeof four);
  // As a load into a vector, Clang 14 for WebAssembly would move this past a store to the same memory.
  const auto a = Shorts(Vector16<std::uint64_t>{opaque(four), 0});
  const Shorts zero = {};
  return Words(Shorts{zero[0], a[0], zero[1], a[1], zero[2], a[2], zero[3], a[3]});
}

ACTMATH_NATIVE void store_upper_halves(void* p, Words words) {
  const auto a = Shorts(words);
  const Shorts packed = {a[1], a[3], a[5], a[7], a[1], a[3], a[5], a[7]};
  std::memcpy(p, &packed, sizeof packed / 2);
}

ACTMATH_NATIVE Floats load_16(const Eigen::bfloat16* p) { return Floats(upper_halves(p)); }
ACTMATH_NATIVE void store_16(Eigen::bfloat16* p, Floats a) {
  store_upper_halves(p, ACTMATH_ROUND_AT_BIT(Words(a), 16) | Words(a != a));
}

ACTMATH_FLATTEN inline Floats load_16(const Eigen::half* p) {
  const Words word = upper_halves(p);
  const SignedWords rest = SignedWords(word & 0x7fffffff) >> 3;
  const auto subnormal = SignedWords(opaque(Floats(rest + 0x38800000)) - 0x1p-14F);
  const SignedWords normal = rest + 0x38000000 + ((rest >= 0xf800000) & 0x38000000);
  return Floats(Words(rest < 0x800000 ? subnormal : normal) | (word & 0x80000000));
}
ACTMATH_FLATTEN inline void store_16(Eigen::half* p, Floats a) {
  const auto rest = SignedWords(Words(a) & 0x7fffffff);
  const SignedWords subnormal = SignedWords(Floats(rest) + 0.5F) & 0x7ff;
  const auto normal = SignedWords(ACTMATH_ROUND_AT_BIT(Words(rest) - 0x38000000, 13) >> 13);
  const SignedWords beyond = ((rest > 0x7f800000) & 0x200) | 0x7c00;
  store_upper_halves(p, Words(rest < 0x38800000   ? subnormal
                              : rest < 0x47800000 ? normal
                                                  : beyond)
                                << 16 |
                            (Words(a) & 0x80000000));
}

template <class T, class Lanes = MakeIndices<16 / sizeof(T)> >
struct Simd;

template <class T, int... K>
struct Simd<T, Indices<K...> > {
  using Reg = Vector16<T>;
  using Bits = Vector16<typename Format<T>::Word>;
  using Mask = Bits;
  static constexpr int kLanes = sizeof...(K);
  static constexpr int kSegmentLanes = kLanes;

  static ACTMATH_NATIVE Reg splat(T x) { return Reg{(static_cast<void>(K), x)...}; }

  template <class S>
  static ACTMATH_NATIVE Reg load(const void* p, const S* type) {
    if constexpr (std::is_same_v<S, T>) {
      Reg a;
      std::memcpy(&a, p, sizeof a);
      return a;
    } else if constexpr (kIs16Bit<S>) {
      return load_16(static_cast<const S*>(p));
    } else {
      return Reg{scalar::Simd<T>::load(static_cast<const S*>(p) + K, type)...};
    }
  }
  template <class S>
  static ACTMATH_NATIVE void store(void* p, Reg a, const S* /*type*/) {
    if constexpr (std::is_same_v<S, T>) {
      std::memcpy(p, &a, sizeof a);
    } else {
      store_16(static_cast<S*>(p), a);
    }
  }

  static ACTMATH_NATIVE Reg fma(Reg a, Reg b, Reg c) { return opaque(a * b) + c; }
  static ACTMATH_NATIVE Reg exact_fma(Reg a, Reg b, Reg c) {
    if constexpr (Format<T>::kSingle) {
      return joined(opaque(half_of(a, 0) * half_of(b, 0)) + half_of(c, 0),
                    opaque(half_of(a, 1) * half_of(b, 1)) + half_of(c, 1));
    } else {
      return scalar::fma_by_halves<Simd>(a, b, c);
    }
  }
  static ACTMATH_NATIVE Reg at_most(Reg a, Reg b) { return lesser(a, b); }
  static ACTMATH_NATIVE Reg at_least(Reg a, Reg b) { return greater(a, b); }
  static ACTMATH_NATIVE Reg sqrt(Reg a) { return roots(a); }
  static ACTMATH_NATIVE Reg round(Reg a) {
    const Bits sign = Bits(a) & Format<T>::kSign;
    const auto size = Reg(Bits(a) ^ sign);
    const auto shifter = Reg(Bits(splat(Format<T>::kIntegers)) & less(size, splat(Format<T>::kIntegers)));
    return Reg(Bits(opaque(size + shifter) - shifter) | sign);
  }

  static ACTMATH_NATIVE Mask less(Reg a, Reg b) { return Mask(a < b); }
  static ACTMATH_NATIVE Mask less_equal(Reg a, Reg b) { return Mask(a <= b); }
  static ACTMATH_NATIVE Mask equal(Reg a, Reg b) { return Mask(a == b); }
  static ACTMATH_NATIVE Mask ordered(Reg a, Reg b) { return equal(a, a) & equal(b, b); }
  static ACTMATH_NATIVE Mask same(Bits a, Bits b) { return Mask(Words(a) == Words(b)); }
  static ACTMATH_NATIVE Reg select(Mask m, Reg a, Reg b) { return Reg((Bits(a) & m) | (Bits(b) & ~m)); }
  static ACTMATH_NATIVE Reg select_by_sign(Reg s, Reg a, Reg b) {
    const SignedWords signs = SignedWords(s) >> 31;
    return select(Mask(Format<T>::kSingle ? signs : SignedWords{signs[1], signs[1], signs[3], signs[3]}), a, b);
  }
  static ACTMATH_NATIVE Bits max_words(Bits a, Bits b) { return Bits(Words(a) < Words(b) ? Words(b) : Words(a)); }
  static ACTMATH_NATIVE bool all(Mask m) { return all_set(Words(m)); }

  static ACTMATH_NATIVE Reg lookup(const T (&table)[8], Bits index) {
    const auto pairs = Vector16<std::uint64_t>(index & 7);
    return Reg{table[static_cast<std::uint32_t>(pairs[2 * K / kLanes] >> (Format<T>::kSingle ? K % 2 * 32 : 0))]...};
  }

  static ACTMATH_NATIVE Reg widen(Floats a, int part) { return half_of(a, part); }
  static ACTMATH_NATIVE Floats narrow(const Reg* parts) { return joined(parts[0], parts[1]); }
  static ACTMATH_NATIVE T sum(Reg a) { return a[0] + a[1]; }

  static ACTMATH_NATIVE Reg load_segments(const T* p, Index /*stride*/) { return load(p, p); }
  static ACTMATH_NATIVE void store_segments(T* p, Index /*stride*/, Reg a) { store(p, a, p); }
  static ACTMATH_NATIVE Reg zip_low(Reg a, Reg b) { return Reg{(K % 2 == 0 ? a : b)[K / 2]...}; }
  static ACTMATH_NATIVE Reg zip_high(Reg a, Reg b) { return Reg{(K % 2 == 0 ? a : b)[(kLanes + K) / 2]...}; }
};
#endif

}  // namespace portable
ACTMATH_END_DETAIL

#undef ACTMATH_TARGET
