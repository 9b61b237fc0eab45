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
      if (!kScaled && kHasFma && f.twice_exponent == 6) return cube(x);
      return integer_power<kScaled>(x, f.twice_exponent / 2, f.top_bit, f.factor);
  }
}

template <class V>
ACTMATH_INLINE Results<V, 1> apply(const SquareForward& /*unused*/, const V& x) {
  return {{x * x}};
}

template <class Law, class V>
ACTMATH_INLINE Results<V, 1> apply(const ScalarPowForward<Law>& pass, const V& x) {
  return {{power_law<false>(pass.formula, x)}};
}

template <class Law, class V>
ACTMATH_INLINE Results<V, 1> apply(const ScalarPowBackward<Law>& pass, const V& x, const V& dy) {
  return {{dy * power_law<true>(pass.formula, x)}};
}
