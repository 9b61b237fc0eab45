// Exponentials: constants and the scalar set-up.
#pragma once

#include "../simd/vec.hpp"
#include "coefficients.hpp"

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

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../math/exp.inl"
#include "../simd/each_target.inl"
