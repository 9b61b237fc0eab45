// factor * x^exponent, which with kScaled is a derivative. Without it the factor is 1.
template <bool kScaled, class V>
ACTMATH_INLINE V power_law(const GeneralPower& f, const V& x) {
  using D = Doubles<V>;
  const bool usual = all_positive_normal(x) && f.finite;
  const Split<V> base = ACTMATH_LIKELY(usual) ? split_positive_normal(x) : split(x);
  const Unbounded<V> magnitude = power<kScaled>(base, TwoPart<D>{f.high, f.low}).value;
  const V y = (kScaled ? magnitude * Unbounded<V>::of(f.bounded_factor) : magnitude).rounded();
  if (ACTMATH_LIKELY(usual)) return y;
  if (f.finite) return with_sign(y, x, V(static_cast<typename V::Lane>(f.parity)));
  // 1^e is 1 even for NaN.
  return with_sign(select(abs(x) == 1, from_double<V>(f.factor), y), x, V(static_cast<typename V::Lane>(f.parity)));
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
      return kScaled ? factor * x * x : x * x;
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

template <class Law, class V>
ACTMATH_INLINE Results<V, 1> apply(const ScalarPowForward<Law>& pass, const V& x) {
  return {{power_law<false>(pass.formula, x)}};
}

template <class Law, class V>
ACTMATH_INLINE Results<V, 1> apply(const ScalarPowBackward<Law>& pass, const V& x, const V& dy) {
  return {{dy * power_law<true>(pass.formula, x)}};
}
