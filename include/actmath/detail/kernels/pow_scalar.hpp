// Pow with one exponent. Its value and both forms of its derivative are power laws, factor * x^exponent.
#pragma once

#include "../refuse.hpp"
#include "pow.hpp"

ACTMATH_BEGIN_DETAIL

struct PowerLaw {
  double factor;
  double high, low;  // the exponent is their sum
  double parity;     // see parity_of

  // x^e
  static PowerLaw value(double e) {
    if (is_nan(e)) return {1, quiet_nan<double>(), 0, 0.5};
    const double high = smaller(larger(e, -DBL_MAX), DBL_MAX);
    return {1, high, 0, portable::parity_of(portable::Vec<double, 1>(high)).r[0]};
  }

  // e x^(e - 1), and 0 for e = 0.
  static PowerLaw slope(double e) {
    if (e == 0) return {0, 0, 0, 0};
    PowerLaw law = value(e);
    ACTMATH_ADD_COMPENSATED(law.high, law.low, -1.0);
    return {is_nan(e) ? law.high : e, law.high, law.low, 1 - law.parity};
  }

  // The same from y = x^e, for x >= 0: e y^(1 - 1/e).
  static PowerLaw slope_from_output(double e) {
    if (e == 0) refuse("Pow", "backward_from_output needs e != 0, since y = 1 tells nothing about x");
    const double reciprocal = 1 / e;
    PowerLaw law = value(-reciprocal);
    if (is_finite(reciprocal) && is_finite(e)) law.low = std::fma(reciprocal, e, -1) / e;
    ACTMATH_ADD_COMPENSATED(law.high, law.low, 1.0);
    return {is_nan(e) ? law.high : e, law.high, law.low, law.low == 0 ? value(law.high).parity : 0.5};
  }

  // Integers up to 64 and halves up to 1/2, in magnitude, with a factor that a float holds.
  [[nodiscard]] bool has_shortcut() const {
    if (is_nan(high) || low != 0 || !(std::fabs(factor) <= 128) || double{static_cast<float>(factor)} != factor) {
      return false;
    }
    return std::fabs(high) == 0.5 || (parity != 0.5 && std::fabs(high) <= 64);
  }
};

// A law as power() takes it, in the computing type.
template <class T>
struct GeneralPower : Traits {
  static constexpr Cost kCost = Cost::kPow;
  T high, low, parity;
  T at_zero, at_one, at_infinity;  // the law's values
  T factor, factor_rest, shift;    // the factor is (factor + factor_rest) * 2^shift
  bool ordinary;                   // whether the exponent is neither NaN nor huge

  explicit GeneralPower(const PowerLaw& law) : parity(static_cast<T>(law.parity)), at_one(static_cast<T>(law.factor)) {
    constexpr double kHuge = portable::kHugeExponent<T>;
    ordinary = !is_nan(law.high) && std::fabs(law.high) <= kHuge && is_finite(law.factor);
    const double bounded = smaller(larger(law.high, -kHuge), kHuge);
    high = static_cast<T>(bounded);
    low = bounded == law.high ? static_cast<T>(bounded - double{high} + law.low) : 0;

    const T zero = static_cast<T>(std::copysign(0.0, law.factor));
    const T infinite = static_cast<T>(std::copysign(inf<double>(), law.factor));
    at_zero = is_nan(law.high) ? high : law.high > 0 ? zero : infinite;
    at_infinity = is_nan(law.high) ? high : law.high > 0 ? infinite : zero;

    int exponent = 0;
    const double most = bounded == law.high ? DBL_MAX : kHuge;  // a bounded power must outweigh its factor
    const double mantissa = std::frexp(smaller(larger(law.factor, -most), most), &exponent);
    factor = static_cast<T>(mantissa);
    factor_rest = static_cast<T>(mantissa - double{factor});
    shift = static_cast<T>(exponent);
  }
};

struct ShortcutPower : Traits {
  int twice_exponent, top_bit;
  double factor;

  static ShortcutPower of(const PowerLaw& law) {
    return {{}, static_cast<int>(2 * law.high), portable::top_bit(static_cast<int>(std::fabs(law.high))), law.factor};
  }
};

// The commonest exponent runs at the speed of a copy.
struct SquareForward : Traits {
  static constexpr Cost kCost = Cost::kCopy;
  using Patterns = Types<Pattern<0>>;
};

template <class Law>
struct ScalarPowForward : PassOf<Law> {};
template <class Law>
struct ScalarPowBackward : PassOf<Law> {};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../kernels/pow_scalar.inl"
#include "../simd/each_target.inl"
