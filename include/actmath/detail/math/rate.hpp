// The factor in an exponent. Functors hold one, so it stands outside the namespace of the build flags.
#pragma once

#include "../base/format.hpp"

ACTMATH_BEGIN
namespace detail {

// kLog2ELow is what kLog2E lacks.
inline constexpr double kLog2E = 0x1.71547652b82fep+0;
inline constexpr double kLog2ELow = 0x1.777d0ffda0d24p-56;
inline constexpr double kLn2 = 0x1.62e42fefa39efp-1;

// For |n| up to kNear, 2^n and its reciprocal stay normal through a few small factors.
template <class T>
inline constexpr T kNear = Format<T>::kBias - 7;

// 2^-kFar takes every finite number to zero.
template <class T>
inline constexpr T kFar = T(2.25) * Format<T>::kBias;

// A factor k in e^(k x) = 2^((high + low) z) with z = prescale * x. It has twice the precision, since an error in the
// exponent grows with x. `prescale` is a power of two, and is 1 unless high or low would leave the range.
template <class T>
struct Rate {
  T prescale, high, low;
  T prescaled;        // the parameter that k was made from, as it goes with z
  T usual;            // the exponent is within kNear up to |z| = usual
  T lowest, highest;  // between these z, the exponent spans [-kNear, kFar]
  bool plain;         // whether the prescale is 1

  // k = sign * parameter, or with `inverse`, k = sign / parameter. The parameter is rounded to T. One that the op is
  // going to refuse gives the rate 0.
  static ACTMATH_FORCE_INLINE constexpr Rate of(double parameter, double sign, bool inverse = false) {
    if (parameter == 1 || parameter == -1)
      return split(1, sign * parameter * kLog2E, sign * parameter * kLog2ELow, parameter);
    constexpr double kOverflow = Format<T>::kSingle ? 0x1.ffffffp127 : DBL_MAX;
    const double given = larger(parameter, -parameter);
    const bool finite = Format<T>::kSingle ? given < kOverflow : given <= kOverflow;
    double p = finite ? double{static_cast<T>(parameter)} : 0;
    if (p == 0 || (inverse && larger(p, -p) < double{Format<T>::kMin})) return split(1, 0, 0, 0);

    double unit = 1;
    if (larger(p, -p) > 0x1p40 || larger(p, -p) < 0x1p-40) {
      for (int step = 0; step < 1100 && larger(p, -p) >= 2; ++step) {
        p /= 2;
        unit *= 2;
      }
      for (int step = 0; step < 1100 && larger(p, -p) < 1; ++step) {
        p *= 2;
        unit /= 2;
      }
    }
    const Halves k = halves(p);
    if (inverse) {
      const Halves q = halves(kLog2E / p);
      const double residual = kLog2E - q.high * k.high - q.high * k.low - q.low * k.high - q.low * k.low;
      return split(1 / unit, sign * (q.high + q.low), sign * (residual + kLog2ELow) / p, p);
    }
    constexpr Halves kLog = halves(kLog2E);
    constexpr double kLogRest = halves(kLog2ELow).high;
    const double middle = k.high * kLog.low + k.low * kLog.high;
    const double sum = rounded(k.high * kLog.high + middle);
    const double rest = k.high * kLog.high - sum + middle + k.low * kLog.low + k.high * kLogRest;
    return split(unit, sign * sum, sign * rest, p);
  }

  // k is a power of two, or its negative.
  static ACTMATH_FORCE_INLINE constexpr Rate exactly(double k) { return split(1, k * kLog2E, k * kLog2ELow, k); }

 private:
  // Of 26 bits each. All products above are of such halves, and exact, so it makes no difference which a compiler
  // fuses.
  struct Halves {
    double high, low;
  };

  // x87 registers hold more digits than a double, until the number is stored.
  static ACTMATH_FORCE_INLINE constexpr double rounded(double a) {
#if FLT_EVAL_METHOD == 2
    if (!__builtin_is_constant_evaluated()) return stored_and_loaded(a);
#endif
    return a;
  }
  static ACTMATH_FORCE_INLINE double stored_and_loaded(double a) {
    const volatile double stored = a;
    return stored;
  }

  static ACTMATH_FORCE_INLINE constexpr Halves halves(double unrounded) {
    const double a = rounded(unrounded);
    const double spread = rounded(a * 0x1p27 + a);
    const double high = rounded(spread - rounded(spread - a));
    return {high, a - high};
  }

  static ACTMATH_FORCE_INLINE constexpr Rate split(double prescale, double high, double low, double prescaled) {
    const auto first = static_cast<T>(high);
    const T rest = Format<T>::kSingle ? static_cast<T>(high - double{first} + low) : static_cast<T>(low);
    const T period = first == 0 ? 1 : 1 / first;
    const T a = -kNear<T> * period;
    const T b = kFar<T> * period;
    return {static_cast<T>(prescale),
            first,
            rest,
            static_cast<T>(prescaled),
            larger(a, -a),
            smaller(a, b),
            larger(a, b),
            prescale == 1};
  }
};

}  // namespace detail
ACTMATH_END
