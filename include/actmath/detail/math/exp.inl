// c[kFrom] + x * (c[kFrom + 1] + ...). With kMonic there is a last term with the coefficient 1, which needs no product.
template <bool kMonic = false, std::size_t kFrom = 0, class V, class T, std::size_t kSize>
ACTMATH_INLINE V polynomial(const V& x, const T (&c)[kSize]) {
  if constexpr (kFrom + 1 == kSize) {
    return kMonic ? x + c[kFrom] : c[kFrom];
  } else {
    return fma(polynomial<kMonic, kFrom + 1>(x, c), x, c[kFrom]);
  }
}

// Adding this rounds to an integer n and leaves n in the low bits, one shift away from the exponent field.
template <class T>
inline constexpr T kShifter = T(1.5) * Format<T>::kIntegers;

// a * 2^n from n + kShifter, where both a and the result are normal.
template <class V>
ACTMATH_INLINE V times_pow2(const V& a, const V& shifted) {
  return from_bits(bits(a) + (bits(shifted) << Format<typename V::Lane>::kFractionBits));
}

template <class V>
ACTMATH_INLINE V pow2(const V& n) {
  using F = Format<typename V::Lane>;
  return from_bits(bits(n + (kShifter<typename V::Lane> + F::kBias)) << F::kFractionBits);
}

// a * 2^n for an integer n, rounded once: the small step comes first, and is exact unless the result is 0 or inf.
// n may lie beyond both steps only if the result is 0 or inf without the rest.
template <class V>
ACTMATH_INLINE V scaled(const V& a, const V& n) {
  if constexpr (kHasLdexp) {
    return ldexp(a, n);
  } else {
    using T = typename V::Lane;
    constexpr T kBias = Format<T>::kBias;
    const V last = clamp(n, 1 - kBias, kBias);
    const V first = clamp(n - last, 1 - kBias, kBias);
    return a * pow2(first) * pow2(last);
  }
}

// Adding this rounds to a multiple of 1/8, and leaves the eighths in the low three bits.
template <class T>
inline constexpr T kToEighths = kShifter<T> / 8;

// An exponent as n + r, where n is a multiple of 1/8 and |r| <= 1/16. `shifted` is n + kToEighths.
template <class V>
struct Reduced {
  V shifted, n, r;
};

template <class V>
ACTMATH_INLINE Reduced<V> reduce_product(const V& a, const V& b) {
  const V shifted = fma(a, b, kToEighths<typename V::Lane>);
  const V n = shifted - kToEighths<typename V::Lane>;
  return {shifted, n, exact_fma(a, b, -n)};
}

template <class V>
ACTMATH_INLINE Reduced<V> reduce_product(const V& x, const Rate<typename V::Lane>& rate) {
  const Reduced<V> z = reduce_product(x, V(rate.high));
  return {z.shifted, z.n, fma(x, rate.low, z.r)};
}

// 2^(n + r) = step (1 + rest) / 2^excess after growth, and step (1 + rest) 2^excess after decay. The step is always in
// range, so a formula can work with it and apply the excess last. That is 0 for an exponent in range, so such a lane
// gets the same bits under every Reach.
template <class V, Reach kReach>
struct Exp2 {
  using T = typename V::Lane;
  V excess, step, rest;

  ACTMATH_INLINE explicit Exp2(const Reduced<V>& z)
      : excess(min(round(kReach == Reach::kGrowth ? kNear<T> - z.n : kNear<T> + z.n), 0)),
        step(step_of(bits(kReach == Reach::kGrowth  ? max(z.shifted + excess, kToEighths<T> - kNear<T>)
                          : kReach == Reach::kDecay ? z.shifted - excess
                                                    : z.shifted))),
        rest(z.r * polynomial(z.r, Coefficients<T>::kExp2)) {}

  [[nodiscard]] ACTMATH_INLINE V value() const {
    if constexpr (kHasFma) return fma(step, rest, step);
    // step * rest on its own could be subnormal, which -ffast-math flushes.
    const V mantissa = from_bits((bits(step) & Format<T>::kFraction) | bits(V(1)));
    return fma(mantissa, rest, mantissa) * from_bits(bits(step) & Format<T>::kInfinity);
  }

  [[nodiscard]] ACTMATH_INLINE V shrink(const V& a) const { return kReach == Reach::kInRange ? a : scaled(a, excess); }

  // The shift takes n to the exponent field, and its eighths to the fraction, which the table allows for.
  static ACTMATH_INLINE V step_of(const typename V::Bits& shifted) {
    return from_bits(bits(lookup(Coefficients<T>::kSteps, shifted)) + (shifted << (Format<T>::kFractionBits - 3)));
  }
};

// The logistic function s = 1 / (1 + e) of an exponential e.
template <class V, Reach kReach>
struct Logistic {
  Exp2<V, kReach> e;
  V divisor;

  // The step comes last, so that a large e rounds only once.
  ACTMATH_INLINE explicit Logistic(const Reduced<V>& z) : e(z), divisor(fma(e.step, e.rest, 1) + e.step) {}

  // a * s
  [[nodiscard]] ACTMATH_INLINE V times(const V& a) const { return e.shrink(a / divisor); }

  // 1 - s, without cancellation.
  [[nodiscard]] ACTMATH_INLINE V complement() const { return e.value() / divisor; }

  // The smaller of s and 1 - s.
  [[nodiscard]] ACTMATH_INLINE V lesser() const { return min(e.value(), 1) / divisor; }
};

// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2. Since its callers need r^2 anyway, the four highest terms are taken as
// (r^2 + b) (c3 r + c2) + d, which trades a product for a sum. With five, the rounding would break Elu's bound.
template <std::size_t kFrom = 0, class V>
ACTMATH_INLINE V expm1_tail(const V& r, const V& square) {
  using T = typename V::Lane;
  constexpr const T* kC = Coefficients<T>::kExpm1 + kFrom;
  if constexpr (kFrom + 4 < std::extent_v<decltype(Coefficients<T>::kExpm1)>) {
    return fma(expm1_tail<kFrom + 1>(r, square), r, kC[0]);
  } else {
    constexpr T kB = kC[1] / kC[3];
    constexpr auto kD = static_cast<T>(double{kC[0]} - double{kB} * double{kC[2]});
    return fma(square + kB, fma(r, kC[3], kC[2]), kD);
  }
}

// a * (e^x - 1) = s * (e^r - 1) + (s - a) for x <= 0, with x = n ln(2) + r and s = a 2^n.
// One constant for ln(2) is enough: its error grows with |n|, but counts 2^n. The signs keep that of a zero.
template <class V>
ACTMATH_INLINE V scaled_expm1(typename V::Lane a, const V& x) {
  using T = typename V::Lane;
  const V bounded = max(x, Format<T>::kSingle ? -20 : -40);  // e^x is below the last bit
  const V shifted = fma(bounded, T(kLog2E), kShifter<T>);
  const V n = shifted - kShifter<T>;
  const V r = fma(n, T(-kLn2), bounded);
  const bool adds_exponents = !kHasLdexp && ACTMATH_LIKELY(larger(a, -a) > T(0x1p-60));  // s stays normal
  const V s = adds_exponents ? times_pow2(V(a), shifted) : scaled(V(a), n);
  const V square = r * r;
  return exact_fma(-s, exact_fma(-square, expm1_tail(r, square), -r), -(a - s));
}
