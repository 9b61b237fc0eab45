// log1p: y = ln(1 + x).
#pragma once

#include "../math/log.hpp"
#include "activation.hpp"

ACTMATH_BEGIN_DETAIL

struct Log1pMath : ActivationMath<Log1pMath> {
  static constexpr Cost kCost = Cost::kPow;

  template <class V>
  static ACTMATH_INLINE V value(const V& x) {
    return log_one_plus(x);
  }

  template <class V>
  static ACTMATH_INLINE V derivative(const V& x) {
    return 1 / (x + 1);
  }

  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& x) {
    return -derivative(x) / (x + 1);
  }
};

ACTMATH_END_DETAIL
