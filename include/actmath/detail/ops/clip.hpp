// Clip and Relu6: y = min(max(x, low), high).
#pragma once

#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct ClipMath : PiecewiseLinear<ClipMath<T>> {
  T low, high;

  // Selections, since back ends differ in which zero is the larger.
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    return select(x <= low, low, select(x >= high, high, x));
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative(const V& x) const {
    return only_where((x > low) & (x < high), V(1));
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative_from_output(const V& y) const {
    return derivative(y);
  }
};

ACTMATH_END_DETAIL
