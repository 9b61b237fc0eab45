// The functors of a gated activation.
#pragma once

#include "../math/scaling.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class Math>
struct GatedForward : FunctorOf<Math> {};
template <class Math>
struct GatedBackward : FunctorOf<Math> {
  static constexpr bool kFewLiveValues = false;
};

template <class Math, class V>
ACTMATH_INLINE Results<V, 1> apply(const GatedForward<Math>& functor, const V& gate, const V& up) {
  return {{functor.math.value(gate) * up}};
}

template <class Math, class V>
ACTMATH_INLINE Results<V, 2> apply(const GatedBackward<Math>& functor, const V& gate, const V& up, const V& dy) {
  Point<V> at = functor.math.point(gate);
  if constexpr (Math::kHasFlats) {
    const auto flat = at.derivative == 0;
    return {
        {zero_where(flat, product_of_three(select(flat, 1, at.derivative), up, zero_where(flat, dy))), at.value * dy}};
  } else {
    return {{product_of_three(at.derivative, up, dy), at.value * dy}};
  }
}

ACTMATH_END_DETAIL
