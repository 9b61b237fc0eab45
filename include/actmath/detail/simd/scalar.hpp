// Registers of one number, in standard C++. This file also documents what every back end provides.
#pragma once

#define ACTMATH_TARGET

ACTMATH_BEGIN_DETAIL
namespace scalar {

// Hides a value's origin from the optimiser, which then cannot fuse or reorder the operations around it.
// Without a constraint for the registers it costs a store, so it is left out where the compiler can do neither. Clang
// always might, so it gets the constraint under ACTMATH_PORTABLE too.
template <class Reg>
ACTMATH_NATIVE Reg opaque(Reg a) {
#ifdef ACTMATH_PLAIN_INTRINSICS
  return a;  // such a compiler neither fuses nor regroups
#elif (defined(ACTMATH_GNU) || defined(__clang__)) && defined(__x86_64__)
  asm("" : "+x"(a));
  return a;
#elif (defined(ACTMATH_GNU) || defined(__clang__)) && defined(__aarch64__)
  asm("" : "+w"(a));
  return a;
#elif defined(ACTMATH_GNU) && defined(__wasm__)
  asm("" : "+r"(a));
  return a;
#elif defined(ACTMATH_LOOSE_MATH) || defined(__FP_FAST_FMA) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
  const volatile Reg hidden = a;
  return hidden;
#else
  return a;
#endif
}

// The outcome of a comparison. Clang would gather several into ARMv7's NEON, which takes subnormals for zero.
ACTMATH_NATIVE bool unvectorised(bool holds) {
#if defined(ACTMATH_GNU) && defined(__clang__) && defined(__arm__)
  asm("" : "+r"(holds));
#endif
  return holds;
}

template <class Bits>
ACTMATH_NATIVE Bits and_not(Bits m, Bits a) {
  return ~m & a;
}

// exact_fma for doubles. It splits by masking, since Veltkamp's product overflows and does not survive contraction.
template <class S, class Reg>
ACTMATH_NATIVE Reg fma_by_halves(Reg a, Reg b, Reg c) {
  using Bits = typename S::Bits;
  constexpr std::uint64_t kHighHalf = ~std::uint64_t{0} << 27;
  const auto a_high = bit_cast<Reg>(bit_cast<Bits>(a) & kHighHalf);
  const auto b_high = bit_cast<Reg>(bit_cast<Bits>(b) & kHighHalf);
  Reg high = opaque(a_high * b_high);
  Reg low = S::fma(a_high, b - b_high, opaque((a - a_high) * b));
  add_compensated(high, low, c);
  return S::select(S::equal(low, S::splat(0)), high, high + low);  // keeps the sign of a zero
}

template <class T>
struct Simd {
  using Reg = T;                          // has + - * /
  using Bits = typename Format<T>::Word;  // the same lanes as unsigned integers, with their operators
  using Mask = Bits;                      // has & | ~
  static constexpr int kLanes = 1;

  static ACTMATH_NATIVE Reg splat(T x) { return x; }

  // Loads and stores take any alignment. Their last argument names the stored type.
  template <class S>
  static ACTMATH_NATIVE Reg load(const void* p, const S* /*type*/) {
    if constexpr (std::is_same_v<S, std::int32_t>) {
      std::int32_t integer = 0;
      std::memcpy(&integer, p, sizeof integer);
      return integer;
    } else {
      return load_scalar<S>(p);
    }
  }
  template <class S>
  static ACTMATH_NATIVE void store(void* p, Reg a, const S* /*type*/) {
    store_scalar<S>(p, a);
  }

  // a * b + c. A back end without kHasFma rounds the product too.
  static ACTMATH_NATIVE Reg fma(Reg a, Reg b, Reg c) { return opaque(a * b) + c; }

  // a * b + c where the low half of the product counts, as when the two cancel.
  static ACTMATH_NATIVE Reg exact_fma(Reg a, Reg b, Reg c) {
    if constexpr (Format<T>::kSingle) {
      return static_cast<T>(opaque(double{a} * b) + c);
    } else {
      return fma_by_halves<Simd>(a, b, c);
    }
  }

  // A NaN in `a` comes out; `b` is never NaN. Which of two zeros comes out differs between back ends.
  static ACTMATH_NATIVE Reg at_most(Reg a, Reg b) { return unvectorised(b < a) ? b : a; }
  static ACTMATH_NATIVE Reg at_least(Reg a, Reg b) { return unvectorised(a < b) ? b : a; }
  static ACTMATH_NATIVE Reg sqrt(Reg a) { return a < 0 ? quiet_nan<T>() : static_cast<T>(std::sqrt(double{a})); }
  static ACTMATH_NATIVE Reg round(Reg a) { return static_cast<T>(std::rint(double{a})); }

  // Comparisons with NaN are false.
  static ACTMATH_NATIVE Mask less(Reg a, Reg b) { return 0 - Mask{unvectorised(a < b)}; }
  static ACTMATH_NATIVE Mask less_equal(Reg a, Reg b) { return 0 - Mask{unvectorised(a <= b)}; }
  static ACTMATH_NATIVE Mask equal(Reg a, Reg b) { return 0 - Mask{unvectorised(a == b)}; }
  static ACTMATH_NATIVE Mask ordered(Reg a, Reg b) { return equal(a, a) & equal(b, b); }  // neither is NaN
  static ACTMATH_NATIVE Mask same(Bits a, Bits b) { return 0 - Mask{a == b}; }
  static ACTMATH_NATIVE Reg select(Mask m, Reg a, Reg b) {
    // A branch would follow the data.
    return bit_cast<T>((bit_cast<Bits>(a) & m) | (bit_cast<Bits>(b) & ~m));
  }
  static ACTMATH_NATIVE Reg select_by_sign(Reg s, Reg a, Reg b) {
    return select(0 - Mask{bit_cast<Bits>(s) >= Format<T>::kSign}, a, b);
  }
  // The larger, as unsigned integers. A back end may compare each 32 bits on their own.
  static ACTMATH_NATIVE Bits max_words(Bits a, Bits b) { return larger(a, b); }
  static ACTMATH_NATIVE bool all(Mask m) { return m != 0; }

  // The entry of a table that the low three bits name.
  static ACTMATH_NATIVE Reg lookup(const T (&table)[8], Bits index) { return table[index & 7]; }

  // Simd<double> only. A float register widens into as many parts as it takes, and those narrow back into one.
  static ACTMATH_NATIVE Reg widen(float a, int /*part*/) { return a; }
  static ACTMATH_NATIVE float narrow(const Reg* parts) { return static_cast<float>(parts[0]); }
  static ACTMATH_NATIVE T sum(Reg a) { return a; }

  // For transposing. A register is a row of segments, of 16 bytes or of one lane, which lie `stride` elements apart in
  // memory. Within each segment, zip alternates the lanes of the low or the high halves of `a` and `b`.
  static constexpr int kSegmentLanes = 1;
  static ACTMATH_NATIVE Reg load_segments(const T* p, Index /*stride*/) { return *p; }
  static ACTMATH_NATIVE void store_segments(T* p, Index /*stride*/, Reg a) { *p = a; }
};

}  // namespace scalar
ACTMATH_END_DETAIL

#undef ACTMATH_TARGET
