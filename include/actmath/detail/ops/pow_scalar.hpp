// Pow with one exponent. Its value and both forms of its derivative are power laws, factor * x^exponent.
#pragma once

#include "../base/refuse.hpp"
#include "activation.hpp"
#include "pow.hpp"

ACTMATH_BEGIN_DETAIL

// Integers up to 64 and halves up to 1/2, in magnitude.
ACTMATH_FORCE_INLINE bool is_shortcut_exponent(double e) {
  return !is_nan(e) && (std::fabs(e) == 0.5 || (std::fabs(e) <= 64 && e == static_cast<int>(e)));
}

struct PowerLaw {
  double factor;
  double high, low;  // the exponent is their sum
  double parity;     // see parity_of

  // x^e
  static PowerLaw value(double e) {
    if (is_nan(e)) return {1, quiet_nan<double>(), 0, 0.5};
    const double high = smaller(larger(e, -DBL_MAX), DBL_MAX);
    return {1, high, 0, parity_of(RegistersOf<portable::Backend, double, 1>(high)).first_lane()};
  }

  // e x^(e - 1), and 0 for e = 0.
  static PowerLaw derivative(double e) {
    if (e == 0) return {0, 0, 0, 0};
    PowerLaw law = value(e);
    add_compensated<double>(law.high, law.low, -1);
    return {is_nan(e) ? law.high : e, law.high, law.low, 1 - law.parity};
  }

  // The same from y = x^e: e |y|^(1 - 1/e). A negative y comes from an odd e, whose derivative is even.
  static PowerLaw derivative_from_output(double e) {
    if (e == 0) refuse("Pow", "backward_from_output needs e != 0, since y = 1 tells nothing about x");
    const double parity = value(e).parity;
    if (parity == 0)
      refuse("Pow", "backward_from_output refuses the even e = ", e, ", since y does not tell the sign of x");
    const double reciprocal = 1 / e;
    PowerLaw law = value(-reciprocal);
    if (is_finite(reciprocal)) law.low = std::fma(reciprocal, e, -1) / e;
    add_compensated<double>(law.high, law.low, 1);
    return {is_nan(e) ? law.high : e, law.high, law.low, parity == 1 ? 0 : law.low == 0 ? value(law.high).parity : 0.5};
  }

  // A float must hold the factor.
  [[nodiscard]] bool has_shortcut() const {
    return is_shortcut_exponent(high) && low == 0 && std::fabs(factor) <= 128 &&
           double{static_cast<float>(factor)} == factor;
  }
};

// A law as power() takes it, in the computing type.
template <class T>
struct GeneralPower : FunctorDefaults {
  static constexpr Cost kCost = Cost::kPow;
  T high, low, parity;
  T at_zero, at_one, at_infinity;  // the law's values
  T factor, factor_rest, shift;    // the factor is (factor + factor_rest) * 2^shift
  bool ordinary;                   // whether the exponent is neither NaN nor huge

  explicit GeneralPower(const PowerLaw& law) : parity(static_cast<T>(law.parity)) {
    constexpr double kHuge = kHugeExponent<T>;
    ordinary = !is_nan(law.high) && std::fabs(law.high) <= kHuge && is_finite(law.factor);
    const double bounded = smaller(larger(law.high, -kHuge), kHuge);
    high = static_cast<T>(bounded);
    low = bounded == law.high ? static_cast<T>(bounded - double{high} + law.low) : 0;

    const T zero = static_cast<T>(std::copysign(0.0, law.factor));
    const T infinite = static_cast<T>(std::copysign(inf<double>(), law.factor));
    at_one = std::fabs(law.factor) > double{Format<T>::kMax} ? infinite : static_cast<T>(law.factor);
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

struct ShortcutPower : FunctorDefaults {
  int twice_exponent, top_bit;
  double factor;

  static ACTMATH_FORCE_INLINE ShortcutPower of(double factor, double exponent) {
    return {{}, static_cast<int>(2 * exponent), detail::top_bit(static_cast<int>(std::fabs(exponent))), factor};
  }
};

// The commonest exponents run at the speed of a copy.
struct SquareForward : FunctorDefaults {
  static constexpr Cost kCost = Cost::kCopy;
  using Patterns = Types<Pattern<0>>;
};

struct CubeForward : SquareForward {};

template <class Law>
struct ScalarPowForward : FunctorOf<Law> {};
template <class Law>
struct ScalarPowBackward : FunctorOf<Law> {};

// factor * x^exponent, which with kScaled is a derivative. Without it the factor is 1.
template <bool kScaled, class T, class V>
ACTMATH_INLINE V power_law(const GeneralPower<T>& f, const V& x) {
  const bool as_given = f.ordinary && all_usual(x);
  V base = x;
  if (!ACTMATH_LIKELY(as_given)) base = select(x == 0, from_bits(bits(x) | bits(V(1))), x);  // zeros are common
  const bool usual = as_given || (f.ordinary && all_usual(base));
  constexpr bool kTwoPart = kScaled || Format<T>::kSingle;
  Power<V> p = power<kTwoPart>(ACTMATH_LIKELY(usual) ? split_usual(base) : split(base), {f.high, f.low});
  V y = kScaled ? p.times(f.factor, f.factor_rest, f.shift) : p.rounded();
  if (ACTMATH_LIKELY(as_given)) return y;
  y = select(x == 0, f.at_zero, y);
  if (usual) return y;
  const V a = abs(x);
  y = select(a <= Format<T>::kMax, y, select(a == a, f.at_infinity, a));
  if (!f.ordinary) y = select(a == 1, f.at_one, y);
  return with_sign(y, x, V(f.parity));
}

template <bool kScaled, class V>
ACTMATH_INLINE V power_law(const ShortcutPower& f, const V& x) {
  using T = typename V::Lane;
  const V factor = static_cast<T>(f.factor);
  switch (f.twice_exponent) {
    case 0:
      return factor;
    case 2:
      return kScaled ? factor * x : x;
    case 4:
      return factor * x * x;
    case -2:
      return factor / x;
    case 1:
    case -1: {
      const V base = select(x < -Format<T>::kMax, -x, x + 0);  // unlike sqrt, pow takes -inf and -0 as positive
      const V y = f.twice_exponent > 0 ? sqrt(base) : reciprocal_sqrt(base);
      return kScaled ? factor * y : y;
    }
    default:
      return integer_power<kScaled>(x, f.twice_exponent / 2, f.top_bit, f.factor);
  }
}

template <class V>
ACTMATH_INLINE Results<V, 1> apply(const SquareForward& /*unused*/, const V& x) {
  return {{x * x}};
}

template <class V>
ACTMATH_INLINE Results<V, 1> apply(const CubeForward& /*unused*/, const V& x) {
  if constexpr (kFuses<V>) {
    return {{cube(x)}};
  } else {
    return {{integer_power<false>(x, 3, 2, 1)}};
  }
}

template <class Law, class V>
ACTMATH_INLINE Results<V, 1> apply(const ScalarPowForward<Law>& functor, const V& x) {
  return {{power_law<false>(functor.math, x)}};
}

template <class Law, class V>
ACTMATH_INLINE Results<V, 1> apply(const ScalarPowBackward<Law>& functor, const V& x, const V& dy) {
  return {{dy * power_law<true>(functor.math, x)}};
}

// Each calls `use` with the fastest functor that there is for an exponent.
template <class T, class Use>
ACTMATH_FORCE_INLINE void with_power_functor(double e, const Use& use) {
  if (!is_nan(e) && e == 2) return use(SquareForward{});
  if (!is_nan(e) && e == 3) return use(CubeForward{});
  const PowerLaw law = PowerLaw::value(e);
  if (law.has_shortcut()) return use(ScalarPowForward<ShortcutPower>{{{}, ShortcutPower::of(law.factor, law.high)}});
  use(ScalarPowForward<GeneralPower<T>>{{{}, GeneralPower<T>(law)}});
}

template <class T, class Use>
ACTMATH_FORCE_INLINE void with_gradient_functor(const PowerLaw& law, const Use& use) {
  if (law.has_shortcut()) return use(ScalarPowBackward<ShortcutPower>{{{}, ShortcutPower::of(law.factor, law.high)}});
  use(ScalarPowBackward<GeneralPower<T>>{{{}, GeneralPower<T>(law)}});
}

ACTMATH_END_DETAIL
