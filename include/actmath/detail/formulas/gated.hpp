// The passes of a gated activation.
#pragma once

#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class Formula>
struct GatedForward : PassOf<Formula> {};
template <class Formula>
struct GatedBackward : PassOf<Formula> {};

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const GatedForward<Formula>& pass, const V& gate, const V& up) {
  return {{value_at(pass.formula, gate) * up}};
}

template <class Formula, class V>
ACTMATH_INLINE Results<V, 2> apply(const GatedBackward<Formula>& pass, const V& gate, const V& up, const V& dy) {
  Point<V> at = evaluate(pass.formula, gate);
  return {{at.slope * up * dy, at.y * dy}};
}

ACTMATH_END_DETAIL
