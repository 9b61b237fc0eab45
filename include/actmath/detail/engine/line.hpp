// The operands of a sweep for one row, or for the rows that fill one vector, and what a causal mask does to them.
#pragma once

#include "chains.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct Line {
  const T* a;
  const T* b;
  T* out;
  T masked_a;  // a masked element of b is 0
};

template <class T>
ACTMATH_FORCE_INLINE Line<T> line_of(const Piece<T>& piece, Index row) {
  return {reinterpret_cast<T*>(address(piece.a->tile, row)), reinterpret_cast<T*>(address(piece.b->tile, row)),
          reinterpret_cast<T*>(address(piece.out->tile, row)), piece.a->masked};
}

// Where `masks` is set, `kept` has its sign bit set in the lanes that are kept.
template <class Sweep, class V>
ACTMATH_INLINE Swept<V> apply_masked(const Sweep& sweep, const V& given_a, const V& given_b, typename V::Lane masked_a,
                                     bool masks, const V& kept) {
  V a = given_a, b = given_b;
  if (masks) a = select_by_sign(kept, a, masked_a), b = select_by_sign(kept, b, 0);
  Swept<V> result = sweep(a, b);
  if (Sweep::kMaskedIsZero && masks) result.out = select_by_sign(kept, result.out, 0);
  return result;
}

// What a sweep writes where all lanes are masked.
template <class V, class Sweep>
ACTMATH_INLINE V masked_output(const Sweep& sweep, typename V::Lane masked_a) {
  if constexpr (Sweep::kMaskedIsZero) {
    return 0;
  } else {
    return sweep(masked_a, 0).out;
  }
}

ACTMATH_END_DETAIL
