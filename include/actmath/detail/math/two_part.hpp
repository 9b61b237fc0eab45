// Arithmetic in twice the precision.
#pragma once

#include "../simd/vec.hpp"

ACTMATH_BEGIN_DETAIL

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

ACTMATH_END_DETAIL
