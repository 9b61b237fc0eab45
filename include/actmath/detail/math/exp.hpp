// Exponentials.
#pragma once

#include "coefficients.hpp"
#include "polynomial.hpp"
#include "scaling.hpp"

ACTMATH_BEGIN_DETAIL

// Each Low is what its constant lacks.
inline constexpr double kLog2E = 0x1.71547652b82fep+0;
inline constexpr double kLog2ELow = 0x1.777d0ffda0d24p-56;
inline constexpr double kLn2 = 0x1.62e42fefa39efp-1;

// 2^n times a number near 1 is normal, and so is its reciprocal, for |n| up to kNear.
template <class T>
inline constexpr T kNear = Format<T>::kBias - 2;

// 2^-kFar takes every finite number to zero.
template <class T>
inline constexpr T kFar = T(2.25) * Format<T>::kBias;

// Which way an exponent may pass kNear.
enum class Reach { kInRange, kGrowth, kDecay };

// A factor k in e^(k x) = 2^((high + low) * prescale * x), to twice the precision, since an error in the exponent
// grows with x. `prescale` is a power of two, and is 1 unless k is so large or small that high or low would leave the
// range.
template <class T>
struct Rate {
  T prescale, high, low;
  T near;  // the exponent is in range up to |prescale * x| = near
  T far;   // nothing changes beyond |prescale * x| = far

  // k = numerator / denominator, where one of the two is 1.
  static Rate of(double numerator, double denominator = 1) {
    const double size = std::fabs(numerator / denominator);
    const double prescale = size > 0x1p40 || (size < 0x1p-40 && size > 0) ? std::ldexp(1.0, std::ilogb(size)) : 1;
    double high = kLog2E;
    double low = kLog2ELow;
    if (denominator == 1) {
      const double k = prescale == 1 ? numerator : numerator / prescale;
      high = std::fma(k, kLog2E, 0.0);  // a plain product might be fused into what follows, on some targets only
      low = std::fma(k, kLog2ELow, std::fma(k, kLog2E, -high));
    } else {
      const double period = denominator * prescale / numerator;
      high = kLog2E / period;
      low = (std::fma(-high, period, kLog2E) + kLog2ELow) / period;
    }
    return split(prescale, high, low);
  }

  // k is a power of two, or its negative.
  static constexpr Rate exactly(double k) { return split(1, k * kLog2E, k * kLog2ELow); }

 private:
  static constexpr Rate split(double prescale, double high, double low) {
    const auto first = static_cast<T>(high);
    const T period = first == 0 ? 1 : 1 / larger(first, -first);
    const T rest = Format<T>::kSingle ? static_cast<T>(high - double{first} + low) : static_cast<T>(low);
    return {static_cast<T>(prescale), first, rest, kNear<T> * period, kFar<T> * period};
  }
};

// Adding this rounds to a multiple of 1/8, and leaves the eighths in the low three bits.
template <class T>
inline constexpr T kToEighths = kShifter<T> / 8;

// An exponent as n + r, where n is a multiple of 1/8 and |r| <= 1/16. `shifted` is n + kToEighths.
template <class V>
struct Reduced {
  V shifted, n, r;
};

template <class V>
ACTMATH_INLINE Reduced<V> reduce_product(const V& a, const V& b) {
  const V shifted = fma(a, b, kToEighths<typename V::Lane>);
  const V n = shifted - kToEighths<typename V::Lane>;
  return {shifted, n, exact_fma(a, b, -n)};
}

template <class V>
ACTMATH_INLINE Reduced<V> reduce_product(const V& x, const Rate<typename V::Lane>& rate) {
  const Reduced<V> z = reduce_product(x, V(rate.high));
  return {z.shifted, z.n, fma(x, rate.low, z.r)};
}

// 2^(n + r) = step (1 + rest) / 2^excess after growth, and step (1 + rest) 2^excess after decay. The step is always in
// range, so a formula can work with it and apply the excess last. That is 0 for an exponent in range, so such a lane
// gets the same bits under every Reach.
template <class V, Reach kReach>
struct Exp2 {
  using T = typename V::Lane;
  V excess, step, rest;

  ACTMATH_INLINE explicit Exp2(const Reduced<V>& z)
      : excess(at_most(round(kReach == Reach::kGrowth ? kNear<T> - z.n : kNear<T> + z.n), 0)),
        step(step_of(bits(kReach == Reach::kGrowth  ? at_least(z.shifted + excess, kToEighths<T> - kNear<T>)
                          : kReach == Reach::kDecay ? z.shifted - excess
                                                    : z.shifted))),
        rest(z.r * polynomial(z.r, Coefficients<T>::kExp2)) {}

  [[nodiscard]] ACTMATH_INLINE V value() const {
    if constexpr (kFuses<V>) return fma(step, rest, step);
    // step * rest on its own could be subnormal, which -ffast-math flushes.
    const V mantissa = from_bits((bits(step) & Format<T>::kFraction) | bits(V(1)));
    return fma(mantissa, rest, mantissa) * from_bits(bits(step) & Format<T>::kInfinity);
  }

  [[nodiscard]] ACTMATH_INLINE V shrink(const V& a) const { return kReach == Reach::kInRange ? a : scaled(a, excess); }

  // The shift takes n to the exponent field, and its eighths to the fraction, which the table allows for.
  static ACTMATH_INLINE V step_of(const typename V::Bits& shifted) {
    return from_bits(bits(lookup(Coefficients<T>::kSteps, shifted)) + (shifted << (Format<T>::kFractionBits - 3)));
  }
};

// The logistic function s = 1 / (1 + e) of an exponential e.
template <class V, Reach kReach>
struct Logistic {
  Exp2<V, kReach> e;
  V divisor;

  // The step comes last, so that a large e rounds only once.
  ACTMATH_INLINE explicit Logistic(const Reduced<V>& z) : e(z), divisor(fma(e.step, e.rest, 1) + e.step) {}

  // a * s
  [[nodiscard]] ACTMATH_INLINE V times(const V& a) const { return e.shrink(a / divisor); }

  // 1 - s, without cancellation.
  [[nodiscard]] ACTMATH_INLINE V complement() const { return e.value() / divisor; }

  // The smaller of s and 1 - s.
  [[nodiscard]] ACTMATH_INLINE V lesser() const { return at_most(e.value(), 1) / divisor; }
};

// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2. Since its callers need r^2 anyway, the four highest terms are taken as
// (r^2 + b) (c3 r + c2) + d, which trades a product for a sum. With five, the rounding would break Elu's bound.
template <std::size_t kFrom = 0, class V>
ACTMATH_INLINE V expm1_tail(const V& r, const V& square) {
  using T = typename V::Lane;
  constexpr const T* kC = Coefficients<T>::kExpm1 + kFrom;
  if constexpr (kFrom + 4 < std::extent_v<decltype(Coefficients<T>::kExpm1)>) {
    return fma(expm1_tail<kFrom + 1>(r, square), r, kC[0]);
  } else {
    constexpr T kB = kC[1] / kC[3];
    constexpr auto kD = static_cast<T>(double{kC[0]} - double{kB} * double{kC[2]});
    return fma(square + kB, fma(r, kC[3], kC[2]), kD);
  }
}

// a * (e^x - 1) = s * (e^r - 1) + (s - a) for x <= 0, with x = n ln(2) + r and s = a 2^n.
// One constant for ln(2) is enough: its error grows with |n|, but counts 2^n. The signs keep that of a zero.
template <class V>
ACTMATH_INLINE V scaled_expm1(typename V::Lane a, const V& x) {
  using T = typename V::Lane;
  const V bounded = at_least(x, Format<T>::kSingle ? -20 : -40);  // e^x is below the last bit
  const V shifted = fma(bounded, T(kLog2E), kShifter<T>);
  const V n = shifted - kShifter<T>;
  const V r = fma(n, T(-kLn2), bounded);
  const bool adds_exponents = !V::Backend::kScales && ACTMATH_LIKELY(larger(a, -a) > T(0x1p-60));  // s stays normal
  const V s = adds_exponents ? times_pow2(V(a), shifted) : scaled(V(a), n);
  const V square = r * r;
  return exact_fma(-s, exact_fma(-square, expm1_tail(r, square), -r), -(a - s));
}

ACTMATH_END_DETAIL
