// Relu: y = max(x, 0).
#pragma once

#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct ReluMath : PiecewiseLinear<ReluMath> {
  template <class V>
  static ACTMATH_INLINE V value(const V& x) {
    return zero_where(x <= 0, x);
  }
  template <class V>
  static ACTMATH_INLINE V derivative(const V& x) {
    return gradient(x, V(1));
  }
  template <class V>
  static ACTMATH_INLINE V gradient(const V& x, const V& dy) {
    return only_where(x > 0, dy);
  }
  template <class V>
  static ACTMATH_INLINE V derivative_from_output(const V& y) {
    return derivative(y);
  }
};

ACTMATH_END_DETAIL
