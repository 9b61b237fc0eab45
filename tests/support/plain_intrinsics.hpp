// Gives the intrinsics of AVX2 types that have no operators and no casts, as those of Microsoft's compiler have none.
// The preset `no_extensions` forces this header ahead of each file.
#pragma once
#pragma GCC system_header

// Whatever uses the compiler's own types comes first.
#include <immintrin.h>
#include <Eigen/Core>
#include <random>

// These run on the hardware, since SIMDe rounds them otherwise, or reads the lanes that a mask leaves out.
namespace plain {

template <class Hardware, class Reg, class F, class... More>
Reg on_hardware(F f, Reg a, More... more) {
  return __builtin_bit_cast(Reg, f(__builtin_bit_cast(Hardware, a), __builtin_bit_cast(Hardware, more)...));
}
template <class Reg>
Reg fmadd_ps(Reg a, Reg b, Reg c) {
  return on_hardware<__m256>(_mm256_fmadd_ps, a, b, c);
}
template <class Reg>
Reg fmadd_pd(Reg a, Reg b, Reg c) {
  return on_hardware<__m256d>(_mm256_fmadd_pd, a, b, c);
}
template <class To, class From>
To from_halves(From a) {
  return __builtin_bit_cast(To, _mm256_cvtph_ps(__builtin_bit_cast(__m128i, a)));
}
template <class To, int kMode, class From>
To to_halves(From a) {
  return __builtin_bit_cast(To, _mm256_cvtps_ph(__builtin_bit_cast(__m256, a), kMode));
}
template <class To, class Mask>
To masked_floats(const float* p, Mask m) {
  return __builtin_bit_cast(To, _mm256_maskload_ps(p, __builtin_bit_cast(__m256i, m)));
}
template <class To, class Mask>
To masked_doubles(const double* p, Mask m) {
  return __builtin_bit_cast(To, _mm256_maskload_pd(p, __builtin_bit_cast(__m256i, m)));
}
template <class Reg>
Reg masked_words(const int* p, Reg m) {
  return __builtin_bit_cast(Reg, _mm_maskload_epi32(p, __builtin_bit_cast(__m128i, m)));
}

}  // namespace plain

// SIMDe's aliases then declare these names, and not the compiler's again.
#define __m64 plain_m64
#define __m128 plain_m128
#define __m128d plain_m128d
#define __m128i plain_m128i
#define __m256 plain_m256
#define __m256d plain_m256d
#define __m256i plain_m256i
#define SIMDE_NO_NATIVE
#define SIMDE_NO_VECTOR
#undef _MM_FLUSH_ZERO_MASK
#undef _MM_FLUSH_ZERO_ON
#undef _MM_FLUSH_ZERO_OFF
#define SIMDE_NO_INLINE
#define SIMDE_ENABLE_NATIVE_ALIASES
// SIMDe would hand its arrays to the compiler's built-ins for vectors.
#include <simde/hedley.h>
#undef HEDLEY_HAS_BUILTIN
#define HEDLEY_HAS_BUILTIN(name) 0
#include <simde/x86/avx2.h>

// With -fms-extensions, this is a built-in that wants Microsoft's declaration.
extern "C" void __cpuidex(int words[4], int leaf, int subleaf) noexcept;

static_assert(std::is_union_v<__m256> && std::is_union_v<__m256i> && std::is_union_v<__m128d>);

#undef _mm256_cvtps_ph
#undef _mm256_maskload_ps
#undef _mm256_maskload_pd
#undef _mm_maskload_epi32
#define _mm_maskload_epi32 plain::masked_words<__m128i>
#define _mm256_maskload_ps plain::masked_floats<__m256, __m256i>
#define _mm256_maskload_pd plain::masked_doubles<__m256d, __m256i>
#define _mm256_fmadd_ps plain::fmadd_ps<__m256>
#define _mm256_fmadd_pd plain::fmadd_pd<__m256d>
#define _mm256_cvtph_ps plain::from_halves<__m256>
#define _mm256_cvtps_ph(a, mode) plain::to_halves<__m128i, mode, __m256>(a)
