// Logarithms.
#pragma once

#include "coefficients.hpp"
#include "polynomial.hpp"
#include "scaling.hpp"
#include "two_part.hpp"

ACTMATH_BEGIN_DETAIL

// Both logarithms use ln(m / c) = 2 atanh(s) = 2 s + 2/3 s^3 + ..., with s = (m - c) / (m + c).

// Half the logarithm of floats, to a relative 2^-33. c is m rounded to 2^k (1 + j/8), so |s| <= 1/32, and
// ln(c) / 2 = (k + j/8) ln(2) / 2 + kHalfLog[j], where the high parts are short enough to make this exact.
template <class V>
ACTMATH_INLINE TwoPart<V> half_log_of_float(const Split<V>& x) {
  using Table = Coefficients<float>;
  const auto word = bits(x.mantissa) + 0x80000;
  const V c = from_bits(word & 0xfff00000);
  const V eighths = small_integer<V>(word >> 20, Format<float>::kBias, 0.125F) + x.exponent;

  const V f = x.mantissa - c;
  const V reciprocal = 1 / (x.mantissa + c);
  const V s = f * reciprocal;
  const V s_error = exact_fma(-s, f, exact_fma(-s, c + c, f)) * reciprocal;
  const V square = s * s;
  const V low = fma(eighths, Table::kHalfLn2[1], lookup(Table::kHalfLogLow, word >> 20)) + s_error;
  const TwoPart<V> sum = ordered_sum(fma(eighths, Table::kHalfLn2[0], lookup(Table::kHalfLogHigh, word >> 20)), s);
  return {sum.high, fma(square, fma(s, polynomial(square, Table::kAtanhTail), s_error), low + sum.low)};
}

// ln(2) in two parts. The first is short, so that its product with any exponent is exact.
inline constexpr double kLn2Short = 0x1.62e42fefa2p-1;
inline constexpr double kLn2Rest = 0x1.9ef35793c7673p-41;

// The logarithm of doubles, to a relative 2^-65. c is 1, so |s| < 0.172.
template <class V>
ACTMATH_INLINE TwoPart<V> log_of_double(const Split<V>& x) {
  constexpr double kTwoThirds = 2.0 / 3;
  constexpr double kTwoThirdsLow = kTwoThirds * 0x1p-54;
  const V f = x.mantissa - 1;
  const V reciprocal = 1 / (x.mantissa + 1);
  const V s = f * reciprocal;
  const V twice = s + s;
  const V s_error = exact_fma(-s, f, f - twice) * reciprocal;

  const TwoPart<V> square = product(s, s);
  const V tail = polynomial(square.high, Coefficients<double>::kLogTail);
  const V series = fma(square.high, tail, kTwoThirds);
  const V series_low = exact_fma(square.high, tail, kTwoThirds - series) + fma(square.low, tail, kTwoThirdsLow);
  const TwoPart<V> higher = product(product(square, s), TwoPart<V>{series, series_low});

  // The error of s counts with the derivative, 2 + 2 s^2 + 2 s^4.
  const V derivative = fma(square.high, fma(square.high, 2, 2), 2);
  const TwoPart<V> leading = ordered_sum(x.exponent * kLn2Short, twice);
  const TwoPart<V> sum = ordered_sum(leading.high, higher.high);
  return {sum.high, fma(x.exponent, kLn2Rest, (leading.low + sum.low) + fma(s_error, derivative, higher.low))};
}

// ln(x) for any x, within 1 ULP.
template <class V>
ACTMATH_INLINE V logarithm(const V& x) {
  using T = typename V::Lane;
  const bool usual = all_usual(x);
  const Split<V> parts = ACTMATH_LIKELY(usual) ? split_usual(x) : split(x);
  V y(0);
  if constexpr (Format<T>::kSingle) {
    const TwoPart<V> half = half_log_of_float(parts);
    y = (half.high + half.low) * 2;
  } else {
    const TwoPart<V> whole = log_of_double(parts);
    y = whole.high + whole.low;
  }
  if (ACTMATH_LIKELY(usual)) return y;
  return select(is_regular(x), y, select(x == 0, -inf<T>(), select(x < 0, quiet_nan<T>(), x)));
}

// ln(1 + x) for any x. What the sum loses to rounding counts with the derivative.
template <class V>
ACTMATH_INLINE V log_one_plus(const V& x) {
  const V sum = x + 1;
  const auto regular = is_regular(sum);
  const V divisor = select(regular, sum, 1);
  return select(x == 0, x, logarithm(sum) + (only_where(regular, x) - (divisor - 1)) / divisor);
}

// ln(1 + e) for e in [0, 1]. With s = e / (2 + e) it is 2 atanh(s) = 2 s + s^3 P(s^2), and 2 s = e - s e, which leaves
// the rounding of s in the smaller term.
template <class V>
ACTMATH_INLINE V log1p_of_fraction(const V& e) {
  const V s = e / (e + 2);
  const V square = floored_square(s);
  return fma(s, fma(square, polynomial(square, Coefficients<typename V::Lane>::kLog1p), -e), e);
}

ACTMATH_END_DETAIL
