// Ymm<T>: a register of AVX2 with lanes of T, and the operators of the compiler's own vectors. A cast keeps its bits.
// avx2.hpp includes this file, and defines ACTMATH_TARGET for it.
#pragma once

ACTMATH_BEGIN_DETAIL
namespace avx2 {

#ifdef ACTMATH_GNU
template <class T>
using Ymm = typename VectorOf<T, 32>::Type;

template <class Reg>
ACTMATH_NATIVE Reg opaque(Reg a) {
  asm("" : "+x"(a));
  return a;
}
#else
// The type that the intrinsics have for lanes of T. It has no operators and no casts.
template <class T>
struct Intrinsic {
  using Type = __m256i;
  static ACTMATH_NATIVE Type splat(std::uint32_t x) { return _mm256_set1_epi32(static_cast<int>(x)); }
  static ACTMATH_NATIVE Type splat(std::uint64_t x) { return _mm256_set1_epi64x(static_cast<long long>(x)); }
  static ACTMATH_NATIVE Type of(__m256i a) { return a; }
  static ACTMATH_NATIVE Type of(__m256 a) { return _mm256_castps_si256(a); }
  static ACTMATH_NATIVE Type of(__m256d a) { return _mm256_castpd_si256(a); }
};
template <>
struct Intrinsic<float> {
  using Type = __m256;
  static ACTMATH_NATIVE Type of(__m256i a) { return _mm256_castsi256_ps(a); }
  static ACTMATH_NATIVE Type of(__m256 a) { return a; }
  static ACTMATH_NATIVE Type of(__m256d a) { return _mm256_castpd_ps(a); }
};
template <>
struct Intrinsic<double> {
  using Type = __m256d;
  static ACTMATH_NATIVE Type of(__m256i a) { return _mm256_castsi256_pd(a); }
  static ACTMATH_NATIVE Type of(__m256 a) { return _mm256_castps_pd(a); }
  static ACTMATH_NATIVE Type of(__m256d a) { return a; }
};

template <class T>
struct Ymm {
  using Type = typename Intrinsic<T>::Type;
  Type lanes;

  Ymm() = default;
  ACTMATH_NATIVE Ymm(Type a) : lanes(a) {}
  template <class Other>
  ACTMATH_NATIVE explicit Ymm(Other a) : lanes(Intrinsic<T>::of(a)) {}
  template <class Other>
  ACTMATH_NATIVE explicit Ymm(Ymm<Other> a) : lanes(Intrinsic<T>::of(a.lanes)) {}

  ACTMATH_NATIVE operator Type() const { return lanes; }

  ACTMATH_NATIVE T operator[](int lane) const {
    T all[32 / sizeof(T)];
    std::memcpy(all, &lanes, sizeof all);
    return all[lane];
  }
};

using Floats = Ymm<float>;
using FourDoubles = Ymm<double>;
using Words = Ymm<std::uint32_t>;
using LongWords = Ymm<std::uint64_t>;

ACTMATH_NATIVE Floats operator+(Floats a, Floats b) { return _mm256_add_ps(a, b); }
ACTMATH_NATIVE Floats operator-(Floats a, Floats b) { return _mm256_sub_ps(a, b); }
ACTMATH_NATIVE Floats operator*(Floats a, Floats b) { return _mm256_mul_ps(a, b); }
ACTMATH_NATIVE Floats operator/(Floats a, Floats b) { return _mm256_div_ps(a, b); }
ACTMATH_NATIVE Floats operator-(Floats a) { return _mm256_xor_ps(a, _mm256_set1_ps(-0.0F)); }

ACTMATH_NATIVE FourDoubles operator+(FourDoubles a, FourDoubles b) { return _mm256_add_pd(a, b); }
ACTMATH_NATIVE FourDoubles operator-(FourDoubles a, FourDoubles b) { return _mm256_sub_pd(a, b); }
ACTMATH_NATIVE FourDoubles operator*(FourDoubles a, FourDoubles b) { return _mm256_mul_pd(a, b); }
ACTMATH_NATIVE FourDoubles operator/(FourDoubles a, FourDoubles b) { return _mm256_div_pd(a, b); }
ACTMATH_NATIVE FourDoubles operator-(FourDoubles a) { return _mm256_xor_pd(a, _mm256_set1_pd(-0.0)); }

ACTMATH_NATIVE Words operator+(Words a, Words b) { return _mm256_add_epi32(a, b); }
ACTMATH_NATIVE Words operator-(Words a, Words b) { return _mm256_sub_epi32(a, b); }
ACTMATH_NATIVE Words operator<<(Words a, int n) { return _mm256_slli_epi32(a, n); }
ACTMATH_NATIVE Words operator>>(Words a, int n) { return _mm256_srli_epi32(a, n); }

ACTMATH_NATIVE LongWords operator+(LongWords a, LongWords b) { return _mm256_add_epi64(a, b); }
ACTMATH_NATIVE LongWords operator-(LongWords a, LongWords b) { return _mm256_sub_epi64(a, b); }
ACTMATH_NATIVE LongWords operator<<(LongWords a, int n) { return _mm256_slli_epi64(a, n); }
ACTMATH_NATIVE LongWords operator>>(LongWords a, int n) { return _mm256_srli_epi64(a, n); }

// These are for unsigned lanes. A number on the right stands in every lane.
template <class T>
ACTMATH_NATIVE Ymm<T> operator&(Ymm<T> a, Ymm<T> b) {
  return _mm256_and_si256(a, b);
}
template <class T>
ACTMATH_NATIVE Ymm<T> operator|(Ymm<T> a, Ymm<T> b) {
  return _mm256_or_si256(a, b);
}
template <class T>
ACTMATH_NATIVE Ymm<T> operator^(Ymm<T> a, Ymm<T> b) {
  return _mm256_xor_si256(a, b);
}
template <class T>
ACTMATH_NATIVE Ymm<T> operator+(Ymm<T> a, T b) {
  return a + Ymm<T>(Intrinsic<T>::splat(b));
}
template <class T>
ACTMATH_NATIVE Ymm<T> operator&(Ymm<T> a, T b) {
  return a & Ymm<T>(Intrinsic<T>::splat(b));
}
template <class T>
ACTMATH_NATIVE Ymm<T> operator|(Ymm<T> a, T b) {
  return a | Ymm<T>(Intrinsic<T>::splat(b));
}
template <class T>
ACTMATH_NATIVE Ymm<T> operator^(Ymm<T> a, T b) {
  return a ^ Ymm<T>(Intrinsic<T>::splat(b));
}
template <class T>
ACTMATH_NATIVE Ymm<T> operator~(Ymm<T> a) {
  return a ^ ~T{0};
}

// It takes the place of the copy through memory that vec.inl has for any register.
template <class To, class T>
ACTMATH_NATIVE To reinterpret(Ymm<T> a) {
  return To(a);
}

// config.hpp leaves this back end out where Microsoft's compiler may fuse. GCC and Clang need -ffp-contract=off.
template <class Reg>
ACTMATH_NATIVE Reg opaque(Reg a) {
  return a;
}
#endif

// A register as the intrinsics on floats, and those on integers, take it.
template <class Reg>
ACTMATH_NATIVE Ymm<float> as_floats(Reg a) {
  return Ymm<float>(a);
}
template <class Reg>
ACTMATH_NATIVE __m256i as_integers(Reg a) {
#ifdef ACTMATH_GNU
  return __m256i(a);
#else
  return Words(a);
#endif
}

}  // namespace avx2
ACTMATH_END_DETAIL
