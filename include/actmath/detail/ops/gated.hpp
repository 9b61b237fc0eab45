// The passes of a gated activation.
#pragma once

#include "../math/scaling.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class Formula>
struct GatedForward : PassOf<Formula> {};
template <class Formula>
struct GatedBackward : PassOf<Formula> {};

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const GatedForward<Formula>& pass, const V& gate, const V& up) {
  return {{pass.formula.value(gate) * up}};
}

template <class Formula, class V>
ACTMATH_INLINE Results<V, 2> apply(const GatedBackward<Formula>& pass, const V& gate, const V& up, const V& dy) {
  Point<V> at = pass.formula.point(gate);
  if constexpr (Formula::kHasFlats) {
    const auto flat = at.derivative == 0;
    return {
        {zero_where(flat, product_of_three(select(flat, 1, at.derivative), up, zero_where(flat, dy))), at.value * dy}};
  } else {
    return {{product_of_three(at.derivative, up, dy), at.value * dy}};
  }
}

ACTMATH_END_DETAIL
