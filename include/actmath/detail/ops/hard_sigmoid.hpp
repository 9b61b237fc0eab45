// HardSigmoid: y = clip(alpha x + beta, 0, 1).
#pragma once

#include "activation.hpp"
#include "clip.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct HardSigmoidMath : PiecewiseLinear<HardSigmoidMath<T>> {
  T alpha, beta;
  T limit;  // beyond this |x|, y is flat; it keeps the line from overflowing, and inf from meeting alpha = 0

  ACTMATH_FORCE_INLINE HardSigmoidMath(T slope, T offset) : alpha(slope), beta(offset), limit(inf<T>()) {
    const T size = larger(alpha, -alpha);
    if (size == 0) limit = 1;
    if (size > 1) limit = (smaller(larger(beta, -beta) / size, Format<T>::kMax / 2) + 1 / size) * 2;
  }

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    return ClipMath<T>{{}, 0, 1}.value(fma(clamp(x, -limit, limit), alpha, beta));
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative(const V& x) const {
    return derivative_from_output(value(x));
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative_from_output(const V& y) const {
    return only_where((y > 0) & (y < 1), V(alpha));
  }
};

ACTMATH_END_DETAIL
