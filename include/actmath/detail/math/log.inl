// |x| = mantissa * 2^exponent, with the mantissa in [sqrt(1/2), sqrt(2)).
template <class V>
struct Split {
  V mantissa, exponent;
};

template <class V>
ACTMATH_INLINE bool all_positive_normal(const V& x) {
  using T = typename V::Lane;
  return all_at_most(bits(x) + (0 - bit_cast<typename V::Word>(Format<T>::kMin)), Format<T>::kMax / 2);
}

// An unsigned integer below 2^kFractionBits, less `offset`.
template <class V>
ACTMATH_INLINE V small_integer(const typename V::Bits& word, typename V::Lane offset) {
  constexpr auto kIntegers = Format<typename V::Lane>::kIntegers;
  return from_bits(word | bits(V(kIntegers))) - (kIntegers + offset);
}

template <class V>
ACTMATH_INLINE Split<V> split_positive_normal(const V& x) {
  using T = typename V::Lane;
  const auto lowest = bit_cast<typename V::Word>(T(0.7071067811865475244));
  const auto word = bits(x) + (bit_cast<typename V::Word>(T(1)) - lowest);
  return {from_bits((word & Format<T>::kFraction) + lowest),
          small_integer<V>(word >> Format<T>::kFractionBits, Format<T>::kBias)};
}

// For any x. Zero, infinity and NaN get the exponents -inf, inf and NaN, beside some mantissa.
template <class V>
ACTMATH_INLINE Split<V> split(const V& x) {
  using T = typename V::Lane;
  const V a = abs(x);
  const auto tiny = a < Format<T>::kMin;
  const Split<V> parts = split_positive_normal(select(tiny, a * T(0x1p60), a));
  const V exponent = select(tiny, parts.exponent - 60, parts.exponent);
  return {parts.mantissa, select(a == 0, -infinity<T>(), select(a <= Format<T>::kMax, exponent, a))};
}

// The unevaluated sum high + low.
template <class V>
struct TwoPart {
  V high, low;
};

// Exact where |a| >= |b| or a = 0.
template <class V>
ACTMATH_INLINE TwoPart<V> ordered_sum(const V& a, const V& b) {
  const V sum = a + b;
  return {sum, (a - sum) + b};
}

template <class V>
ACTMATH_INLINE TwoPart<V> product(const V& a, const V& b) {
  const V high = a * b;
  return {high, exact_fma(a, b, -high)};
}

template <class V>
ACTMATH_INLINE TwoPart<V> product(const TwoPart<V>& a, const V& b) {
  const TwoPart<V> p = product(a.high, b);
  return {p.high, fma(a.low, b, p.low)};
}

template <class V>
ACTMATH_INLINE TwoPart<V> product(const TwoPart<V>& a, const TwoPart<V>& b) {
  const TwoPart<V> p = product(a, b.high);
  return {p.high, fma(a.high, b.low, p.low)};
}

// ln(2) in two parts. The first is short, so that its product with any exponent is exact.
inline constexpr double kLn2Short = 0x1.62e42fefa2p-1;
inline constexpr double kLn2Rest = 0x1.9ef35793c7673p-41;

// Both logarithms use ln(m) = 2 atanh(s) = 2 s + 2/3 s^3 + ..., with s = (m - 1) / (m + 1) and |s| < 0.172.

// log2 of floats, in double lanes, to a relative 2^-37.
template <class V>
ACTMATH_INLINE Doubles<V> log2_of_float(const Split<V>& x) {
  const Doubles<V> m = to_double(x.mantissa);
  const Doubles<V> s = (m - 1) / (m + 1);
  return fma(s, polynomial(s * s, Coefficients<double>::kLog2ForFloat), to_double(x.exponent));
}

// ln of doubles, to a relative 2^-65.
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
