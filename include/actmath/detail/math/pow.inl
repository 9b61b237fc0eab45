// A magnitude or product with more range than V's lanes, so that only the final rounding can overflow or underflow.
// Floats are held as doubles, and doubles as a mantissa and an exponent.
template <class V, bool kSingle = Format<typename V::Lane>::kSingle>
struct Unbounded {
  using D = Doubles<V>;
  D value;

  static ACTMATH_INLINE Unbounded of(const D& a) { return {a}; }
  static ACTMATH_INLINE Unbounded magnitude_of(const V& x, const Split<V>& /*parts*/) { return {to_double(abs(x))}; }
  ACTMATH_INLINE Unbounded operator*(const Unbounded& b) const { return {value * b.value}; }
  ACTMATH_INLINE Unbounded operator*(const D& moderate) const { return {value * moderate}; }
  ACTMATH_INLINE Unbounded operator/(const Unbounded& b) const { return {value / b.value}; }
  [[nodiscard]] ACTMATH_INLINE V rounded() const { return from_double<V>(value); }
};

template <class V>
struct Unbounded<V, false> {
  V mantissa, exponent;

  static ACTMATH_INLINE Unbounded of(const V& a) {
    const Split<V> parts = split(a);
    return {flip_sign(parts.mantissa, a), parts.exponent};
  }
  static ACTMATH_INLINE Unbounded magnitude_of(const V& /*x*/, const Split<V>& parts) {
    return {parts.mantissa, parts.exponent};
  }
  ACTMATH_INLINE Unbounded operator*(const Unbounded& b) const { return {mantissa * b.mantissa, exponent + b.exponent}; }
  ACTMATH_INLINE Unbounded operator*(const V& moderate) const { return {mantissa * moderate, exponent}; }
  ACTMATH_INLINE Unbounded operator/(const Unbounded& b) const { return {mantissa / b.mantissa, exponent - b.exponent}; }
  [[nodiscard]] ACTMATH_INLINE V rounded() const { return scaled(mantissa, exponent); }
};

template <class V>
struct Power {
  Unbounded<V> value;  // |x|^e
  Doubles<V> log;      // ln |x|
};

// For any x and a finite e, except where e * ln |x| is 0 * inf. Only doubles need e.low, and only if kTwoPart.
// The exponent of the result is bounded where no factor in range can bring it back.
template <bool kTwoPart, class V>
ACTMATH_INLINE Power<V> power(const Split<V>& x, const TwoPart<Doubles<V>>& e) {
  using D = Doubles<V>;
  if constexpr (Format<typename V::Lane>::kSingle) {
    const D log2 = log2_of_float(x);
    const D z = clamp(log2 * e.high, -600, 600);
    const D shifted = z + kPlainShifter<double>;
    const D r = z - (shifted - kPlainShifter<double>);
    const D mantissa = fma(polynomial(r, Coefficients<double>::kExp2ForFloat), r, 1);
    return {{times_pow2(mantissa, shifted)}, log2 * kLn2};
  } else {
    const TwoPart<V> log = log_of_double(x);
    const TwoPart<V> z = kTwoPart ? product(log, e) : product(log, e.high);
    const V bounded = clamp(z.high, -2400, 2400);
    const V n = fma(bounded, kLog2E, kShifter<double>) - kShifter<double>;
    const V r_high = fma(n, -kLn2Short, bounded);
    const V r_low = fma(n, -kLn2Rest, select(bounded == z.high, z.low, 0));
    const V r = r_high + r_low;
    const TwoPart<V> linear = ordered_sum(V(1), r_high);
    return {{linear.high + (linear.low + fma(r * r, expm1_tail(r), r_low)), n}, log.high + log.low};
  }
}

// The highest set bit of n > 0.
constexpr int top_bit(int n) {
  int bit = 1;
  while (bit <= n / 2) bit *= 2;
  return bit;
}

// factor * x^n for 0 < |n| <= 64, by repeated squaring in twice the precision. `top` is top_bit(|n|).
template <bool kScaled, class V>
ACTMATH_INLINE V integer_power(const V& x, int n, int top, double factor) {
  const int count = n < 0 ? -n : n;
  if constexpr (Format<typename V::Lane>::kSingle) {
    const Doubles<V> base = to_double(x);
    Doubles<V> p = base;
    for (int bit = top / 2; bit != 0; bit /= 2) {
      p = p * p;
      if ((count & bit) != 0) p = p * base;
    }
    if (n < 0) return from_double<V>(factor / p);
    return from_double<V>(kScaled ? factor * p : p);
  } else {
    const Split<V> parts = split(x);
    const V base = select(x == x, flip_sign(parts.mantissa, x), x);
    TwoPart<V> p{base, 0};
    for (int bit = top / 2; bit != 0; bit /= 2) {
      p = product(p, p);
      if ((count & bit) != 0) p = product(p, base);
    }
    if (n < 0) {
      const V q = 1 / p.high;
      p = {q, q * fma(-p.low, q, exact_fma(-p.high, q, 1))};
    }
    if (kScaled) p = product(p, V(factor));
    return scaled(p.high + p.low, parts.exponent * n);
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
