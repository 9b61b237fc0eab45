// Pow computes |x|^e for all lanes alike. A block with an unusual lane (x not positive and normal, or e not finite)
// also runs the selections for C's special cases, each of which leaves the usual lanes as they are.

// An exponent's parity is 0 if it is an even integer, 1 if odd, and 1/2 otherwise.
template <class V>
ACTMATH_INLINE V parity_of(const V& finite) {
  using T = typename V::Lane;
  const V distance = abs(fma(round(finite * T(0.5)), -2, finite));
  return select((distance == 0) | (distance == 1), distance, T(0.5));
}

// x^e from |x|^e: a negative x, -0 and -inf included, keeps its sign under an odd e, and a finite one has no
// fractional power.
template <class V>
ACTMATH_INLINE V with_sign(const V& magnitude, const V& x, const V& parity) {
  using T = typename V::Lane;
  const auto undefined = (x < 0) & (x >= -Format<T>::kMax) & (parity == T(0.5));
  return select(undefined, quiet_nan<T>(), select(parity == 1, flip_sign(magnitude, x), magnitude));
}

// A block of exponents. An infinite one acts as the largest finite one, which is even, so 1^inf needs no case.
template <class V, class Operand>
struct Exponents {
  static constexpr bool kTwoPart = false;
  static constexpr auto kMax = Format<typename V::Lane>::kMax;
  V given, finite;

  ACTMATH_INLINE explicit Exponents(const V& e) : given(e), finite(e) {}
  [[nodiscard]] ACTMATH_INLINE bool all_finite() const { return all_within(given, kMax); }
  ACTMATH_INLINE void make_finite() { finite = clamp(given, -kMax, kMax); }
  [[nodiscard]] ACTMATH_INLINE TwoPart<Doubles<V>> exact() const { return {to_double(finite), 0}; }
  [[nodiscard]] ACTMATH_INLINE V parity() const { return parity_of(finite); }
};

template <class V, class Integer, class D>
struct Exponents<V, Integers<Integer, D>> {
  static constexpr bool kTwoPart = sizeof(Integer) == 8;
  D low_half;  // has the parity
  TwoPart<D> value;
  V given = 0;
  V finite = 0;

  ACTMATH_INLINE explicit Exponents(const Integers<Integer, D>& e) : low_half(e.lanes), value{e.lanes, 0} {
    if constexpr (kTwoPart) {
      constexpr std::uint32_t kOffset = std::is_signed_v<Integer> ? 0x80000000 : 0;
      low_half = small_integer<D>(bits(e.lanes) & 0xffffffff, 0);
      value = ordered_sum(small_integer<D>((bits(e.lanes) >> 32) ^ kOffset, kOffset) * 0x1p32, low_half);
    } else if constexpr (std::is_unsigned_v<Integer>) {
      value.high = select(e.lanes < 0, e.lanes + 0x1p32, e.lanes);
    }
    given = finite = from_double<V>(value.high);
  }
  [[nodiscard]] static ACTMATH_INLINE bool all_finite() { return true; }
  static ACTMATH_INLINE void make_finite() {}
  [[nodiscard]] ACTMATH_INLINE TwoPart<D> exact() const { return value; }
  [[nodiscard]] ACTMATH_INLINE V parity() const { return from_double<V>(parity_of(low_half)); }
};

// What both passes of a tensor exponent start with.
template <class V, class Operand>
struct PowBlock {
  Exponents<V, Operand> e;
  bool usual;
  Split<V> base;
  Power<V> y;

  ACTMATH_INLINE PowBlock(const V& x, const Operand& exponent)
      : e(exponent),
        usual(all_positive_normal(x) && e.all_finite()),
        base(ACTMATH_LIKELY(usual) ? split_positive_normal(x) : (e.make_finite(), split(x))),
        y(power<Exponents<V, Operand>::kTwoPart>(base, e.exact())) {}
};

template <class V, class Operand>
ACTMATH_INLINE Results<V, 1> apply(const PowForward& /*unused*/, const V& x, const Operand& exponent) {
  const PowBlock<V, Operand> p(x, exponent);
  const V y = p.y.value.rounded();
  if (ACTMATH_LIKELY(p.usual)) return {{y}};
  // 1^e and x^0 are 1 even beside NaN.
  return {{select((x == 1) | (p.e.given == 0), 1, with_sign(y, x, p.e.parity()))}};
}

// dx = e x^e / x and de = x^e ln(x), with their limits where x is 0 or infinite.
template <class V, class Operand>
ACTMATH_INLINE Results<V, 2> apply(const PowBackward& pass, const V& x, const Operand& exponent, const V& dy) {
  using T = typename V::Lane;
  const PowBlock<V, Operand> p(x, exponent);
  const V& e = p.e.given;
  const V a = abs(x);
  V dx(0);
  V de(0);
  if (pass.wants_dx) {
    dx = (p.y.value * Unbounded<V>::of(p.e.exact().high) / Unbounded<V>::magnitude_of(x, p.base)).rounded();
    if (!ACTMATH_LIKELY(p.usual)) {
      // |x|^(e - 1) where |x| is 0, inf or NaN.
      const V limit = select(e == 1, 1, select(e > 1, a, 1 / a));
      dx = select(a == 1, e, select((a > 0) & (a <= Format<T>::kMax), dx, limit * p.e.finite));
      dx = select(e == 0, e, with_sign(dx, x, 1 - p.e.parity()));
    }
  }
  if (std::is_same_v<V, Operand> && pass.wants_de) {
    de = (p.y.value * p.y.log).rounded();
    if (!ACTMATH_LIKELY(p.usual)) {
      de = select(x == 0, select(e >= 0, 0, p.e.finite - infinity<T>()), de);
      de = select(x > Format<T>::kMax, select(e < 0, 0, p.e.finite + infinity<T>()), de);
      de = select(x < 0, quiet_nan<T>(), de);
    }
  }
  return {{dx * dy, de * dy}};
}
