// The functors of Pow with a tensor of exponents.
#pragma once

#include "../elementwise/functor.hpp"
#include "../math/pow.hpp"

ACTMATH_BEGIN_DETAIL

struct PowForward : FunctorDefaults {
  static constexpr Cost kCost = Cost::kPow;
};

struct PowBackward : FunctorDefaults {
  static constexpr Cost kCost = Cost::kPow;
  static constexpr bool kSums = true;
  bool wants_dx, wants_de;
};

// Pow computes |x|^e for all lanes alike. A block with an unusual lane (see all_usual, or a huge e)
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

// A block of exponents, as given = exact.high, plus exact.low for integers that one lane cannot hold.
template <class V, class Operand>
struct Exponents {
  static constexpr bool kTwoPart = false;
  TwoPart<V> exact;

  static ACTMATH_INLINE Exponents of(const V& e) { return {{e, 0}}; }
  [[nodiscard]] static ACTMATH_INLINE V parity(const V& bounded) { return parity_of(bounded); }
};

template <class V, class Integer, class D>
struct Exponents<V, Integers<Integer, D>> {
  static constexpr bool kTwoPart = sizeof(Integer) >= sizeof(typename V::Lane);
  D low_half;  // has the parity
  TwoPart<V> exact;

  static ACTMATH_INLINE Exponents of(const Integers<Integer, D>& e) {
    D low_bits = e.lanes;
    TwoPart<D> value{e.lanes, 0};
    if constexpr (sizeof(Integer) == 8) {
      constexpr std::uint32_t kOffset = std::is_signed_v<Integer> ? 0x80000000 : 0;
      low_bits = small_integer<D>(bits(e.lanes) & 0xffffffff, 0);
      value = ordered_sum(small_integer<D>((bits(e.lanes) >> 32) ^ kOffset, kOffset) * 0x1p32, low_bits);
    } else if constexpr (std::is_unsigned_v<Integer>) {
      value.high = select(e.lanes < 0, e.lanes + 0x1p32, e.lanes);
    }
    V high = from_double<V>(value.high);
    return {low_bits, {high, from_double<V>((value.high - to_double(high)) + value.low)}};
  }
  [[nodiscard]] ACTMATH_INLINE V parity(const V& /*bounded*/) const { return from_double<V>(parity_of(low_half)); }
};

// What both passes of a tensor exponent start with. An infinite exponent acts as a huge one, so 1^inf needs no case.
template <class V, class Operand>
struct PowBlock : Exponents<V, Operand> {
  static constexpr auto kHuge = kHugeExponent<typename V::Lane>;
  bool usual;
  TwoPart<V> bounded;
  Split<V> base;
  Power<V> y;

  static ACTMATH_INLINE PowBlock of(const V& x, const Operand& e) {
    PowBlock p{Exponents<V, Operand>::of(e), false, {}, {}, {}};
    p.usual = all_usual(x) && all_within(p.exact.high, kHuge);
    if (ACTMATH_LIKELY(p.usual)) {
      p.bounded = p.exact;
      p.base = split_usual(x);
    } else {
      p.bounded = {clamp(p.exact.high, -kHuge, kHuge), select(abs(p.exact.high) > kHuge, 0, p.exact.low)};
      p.base = split(x);
    }
    p.y = power<PowBlock::kTwoPart>(p.base, p.bounded);
    return p;
  }
};

// a^e for a magnitude a that is 0, inf or NaN. It is 1 at e = 0, even for NaN.
template <class V>
ACTMATH_INLINE V irregular_power(const V& a, const V& e) {
  return select(e > 0, a, select(e < 0, irregular_reciprocal(a), e + 1));
}

template <class V, class Operand>
ACTMATH_INLINE Results<V, 1> apply(const PowForward& /*unused*/, const V& x, const Operand& exponent) {
  auto p = PowBlock<V, Operand>::of(x, exponent);
  V y = p.y.rounded();
  if (ACTMATH_LIKELY(p.usual)) return {{y}};
  const V& e = p.bounded.high;
  const V magnitude = select(is_regular(abs(x)), y, irregular_power(abs(x), e));
  return {{select(x == 1, 1, with_sign(magnitude, x, p.parity(e)))}};  // 1^e is 1, even for NaN
}

// dx = e x^e / x and de = x^e ln(x), with their limits where x is 0 or infinite.
template <class V, class Operand>
ACTMATH_INLINE Results<V, 2> apply(const PowBackward& functor, const V& x, const Operand& exponent, const V& dy) {
  using T = typename V::Lane;
  auto p = PowBlock<V, Operand>::of(x, exponent);
  const V& e = p.bounded.high;
  const V a = abs(x);
  V dx(0);
  V de(0);
  if (functor.wants_dx) {
    constexpr T kLift = 2 * Format<T>::kIntegers;  // makes a subnormal e normal
    Split<V> base = Format<T>::kSingle ? split_normal(p.base.mantissa) : Split<V>{p.base.mantissa, 0};
    const V lifted = e * kLift;
    const V reciprocal = 1 / base.mantissa;
    const V ratio = lifted * reciprocal;
    V residual = exact_fma(-ratio, base.mantissa, lifted);  // so that 3^2 has the derivative 6 exactly
    if (p.kTwoPart) residual = fma(p.bounded.low, kLift, residual);
    dx = p.y.times(ratio, residual * reciprocal, -(Format<T>::kFractionBits + 1) - p.base.exponent - base.exponent);
    if (!ACTMATH_LIKELY(p.usual)) {
      dx = select(a == 1, p.exact.high,
                  select(is_regular(a), dx, e * zero_where(is_regular(a) | (e == 0), irregular_power(a, e - 1))));
      dx = select(e == 0, 0, with_sign(dx, x, 1 - p.parity(e)));
    }
  }
  if (std::is_same_v<V, Operand> && functor.wants_de) {
    de = p.y.times(p.y.log, 0);
    if (!ACTMATH_LIKELY(p.usual)) {
      de = select(x == 0, select(e >= 0, 0, e - inf<T>()), de);
      de = select(x > Format<T>::kMax, select(e < 0, 0, e + inf<T>()), de);
      de = select(x >= 0, de, quiet_nan<T>());
    }
  }
  return {{dx * dy, de * dy}};
}

ACTMATH_END_DETAIL
