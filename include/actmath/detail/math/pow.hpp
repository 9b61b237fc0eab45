// Powers.
#pragma once

#include "exp.hpp"
#include "log.hpp"

ACTMATH_BEGIN_DETAIL

// |x|^e = (high + low) * 2^exponent, before it is rounded, so that a factor can still bring it into range.
template <class V>
struct Power {
  TwoPart<V> mantissa;
  V exponent;
  bool in_range;  // whether all lanes are normal as they are
  V shifted;      // if so, the exponent for times_pow2
  V log;          // ln |x|

  [[nodiscard]] ACTMATH_INLINE V rounded() const {
    const V sum = mantissa.high + mantissa.low;
    return ACTMATH_LIKELY(in_range) ? times_pow2(sum, shifted) : scaled(sum, exponent);
  }

  // Times factor * 2^shift, or (factor + rest) * 2^shift.
  [[nodiscard]] ACTMATH_INLINE V times(const V& factor, const V& shift) const {
    return shifted_by(exact_fma(mantissa.high, factor, mantissa.low * factor), shift);
  }
  [[nodiscard]] ACTMATH_INLINE V times(const V& factor, const V& rest, const V& shift) const {
    return shifted_by(exact_fma(mantissa.high, factor, fma(mantissa.low, factor, mantissa.high * rest)), shift);
  }

  // One power of two is usually enough, and gives the same bits.
  [[nodiscard]] ACTMATH_INLINE V shifted_by(const V& a, const V& shift) const {
    const V n = exponent + shift;
    if (!V::Backend::kScales && ACTMATH_LIKELY(all_within(n, kNear<typename V::Lane>))) return a * pow2(n);
    return scaled(a, n);
  }
};

// Beyond this exponent, |x|^e is 0, 1 or inf, and so are its derivatives. It is even.
template <class T>
inline constexpr T kHugeExponent = static_cast<T>(Format<T>::kSingle ? 0x1p40 : 0x1p70);

// Nothing brings 2^n back into range beyond this n.
template <class T>
inline constexpr T kLostExponent = T(3.25) * Format<T>::kBias;

// e ln(x) / 2 = n ln(2) / 2 + r, with n a multiple of 1/8; then x^e = 2^n e^(2 r).
template <bool kTwoPart, class V>
ACTMATH_INLINE Power<V> power_of_float(const Split<V>& x, const TwoPart<V>& e) {
  using Table = Coefficients<float>;
  const TwoPart<V> half_log = half_log_of_float(x);
  const V sum = half_log.high + half_log.low;
  V shifted = fma(e.high * static_cast<float>(2 * kLog2E), sum, kToEighths<float>);
  V n = shifted - kToEighths<float>;
  V r =
      fma(e.high, half_log.low, fma(n, -Table::kHalfLn2[1], exact_fma(e.high, half_log.high, n * -Table::kHalfLn2[0])));
  if (kTwoPart) r = fma(e.low, sum, r);
  const bool in_range = all_within(n, kNear<float>);
  if (!ACTMATH_LIKELY(in_range)) {
    r = select(abs(n) > kLostExponent<float>, 0, r);
    n = clamp(n, -kLostExponent<float>, kLostExponent<float>);
    shifted = n + kToEighths<float>;
  }
  const V high = lookup(Table::kPow2High, bits(shifted));
  const V low = fma(high * r, polynomial(r, Table::kExpOfTwice), lookup(Table::kPow2Low, bits(shifted)));
  return {{high, low}, round(n - 7.0F / 16), in_range, from_bits(bits(shifted) >> 3), sum + sum};
}

// e ln(x) = n ln(2) + r, with an integer n; then x^e = 2^n e^r.
template <bool kTwoPart, class V>
ACTMATH_INLINE Power<V> power_of_double(const Split<V>& x, const TwoPart<V>& e) {
  constexpr double kLost = kLostExponent<double> * kLn2;
  const TwoPart<V> log = log_of_double(x);
  TwoPart<V> z = kTwoPart ? product(log, e) : product(log, e.high);
  const bool in_range = all_within(z.high, kNear<double> * kLn2);
  if (!ACTMATH_LIKELY(in_range)) {
    z.low = select(abs(z.high) > kLost, 0, z.low);
    z.high = clamp(z.high, -kLost, kLost);
  }
  const V shifted = fma(z.high, kLog2E, kShifter<double>);
  const V n = shifted - kShifter<double>;
  const V r_high = fma(n, -kLn2Short, z.high);
  const V r_low = fma(n, -kLn2Rest, z.low);
  const V r = r_high + r_low;
  const TwoPart<V> linear = ordered_sum(V(1), r_high);
  return {{linear.high, linear.low + fma(r * r, expm1_tail(r), r_low)}, n, in_range, shifted, log.high + log.low};
}

// For |e| <= kHugeExponent, or NaN. e.low counts only if kTwoPart.
template <bool kTwoPart, class V>
ACTMATH_INLINE Power<V> power(const Split<V>& x, const TwoPart<V>& e) {
  if constexpr (Format<typename V::Lane>::kSingle) {
    return power_of_float<kTwoPart>(x, e);
  } else {
    return power_of_double<kTwoPart>(x, e);
  }
}

// The highest set bit of n > 0.
constexpr int top_bit(int n) {
  int bit = 1;
  while (bit <= n / 2) bit *= 2;
  return bit;
}

// The product of doubles in twice the precision of the lanes T: plain for floats, and in two parts for doubles.
template <class T, class A, class B>
ACTMATH_INLINE auto wide_product(const A& a, const B& b) {
  if constexpr (Format<T>::kSingle) {
    return a * b;
  } else {
    return product(a, b);
  }
}

// base^count for count >= 2. `top` is top_bit(count).
template <class T, class D>
ACTMATH_INLINE auto by_squaring(const D& base, int count, int top) {
  auto p = wide_product<T>(base, base);
  for (int bit = top >> 1;; bit >>= 1) {
    if ((count & bit) != 0) p = wide_product<T>(p, base);
    if (bit == 1) return p;
    p = wide_product<T>(p, p);
  }
}

// 1 / a for a magnitude that is 0, inf or NaN, without a division and its flags.
template <class V>
ACTMATH_INLINE V irregular_reciprocal(const V& a) {
  using T = typename V::Lane;
  return select(a == 0, inf<T>(), zero_where(a > Format<T>::kMax, a));
}

// factor * x^n for 2 <= |n| <= 64. `top` is top_bit(|n|).
template <bool kScaled, class V>
ACTMATH_INLINE V integer_power(const V& x, int n, int top, double factor) {
  const int count = n < 0 ? -n : n;
  if constexpr (Format<typename V::Lane>::kSingle) {
    // A negative power of a large x is 0 long before the positive one overflows a double.
    const float bound = n < -7 ? bit_cast<float>(static_cast<std::uint32_t>(127 + 500 / top) << 23) : 0;
    Doubles<V> p = by_squaring<float>(to_double(n < -7 ? clamp(x, -bound, bound) : x), count, top);
    if (n < 0) return from_double<V>(factor / p);
    return from_double<V>(kScaled ? factor * p : p);
  } else {
    Split<V> parts = split(x);
    TwoPart<V> p = by_squaring<double>(flip_sign(parts.mantissa, x), count, top);
    if (n < 0) {
      const V q = 1 / p.high;
      p = {q, q * fma(-p.low, q, exact_fma(-p.high, q, 1))};
    }
    if (kScaled) p = product(p, V(factor));
    const V a = abs(x);
    if (ACTMATH_LIKELY(all(is_regular(a)))) return scaled(p.high + p.low, parts.exponent * n);
    return select(is_regular(a), scaled(p.high + p.low, parts.exponent * n),
                  p.high * select(is_regular(a), 0, n > 0 ? a : irregular_reciprocal(a)));
  }
}

// x^3 from the exact square. Beyond the bound it overflows anyway, and the low part would too.
template <class V>
ACTMATH_INLINE V cube(const V& unbounded) {
  using T = typename V::Lane;
  constexpr T kBound = static_cast<T>(Format<T>::kSingle ? 0x1p43 : 0x1p342);
  const V x = clamp(unbounded, -kBound, kBound);
  const TwoPart<V> square = product(x, x);
  return fma(square.high, x, square.low * x);
}

// 1 / sqrt(x) rounds twice; a Newton step on the exact residual removes that. The residual is NaN at 0 and inf.
template <class V>
ACTMATH_INLINE V reciprocal_sqrt(const V& x) {
  const V y = 1 / sqrt(x);
  const TwoPart<V> root = product(x, y);
  const V residual = fma(-root.low, y, exact_fma(-root.high, y, 1));
  return select(residual == residual, fma(y * typename V::Lane(0.5), residual, y), y);
}

ACTMATH_END_DETAIL
