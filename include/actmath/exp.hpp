// The exponential function.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/exp.hpp"

ACTMATH_BEGIN

/// y = e^x.
template <class T>
class Exp : public detail::InvertibleActivation<Exp<T>, T> {
 public:
  static constexpr Bounds kBounds{2, 2};

 private:
  friend detail::Activation<Exp, T>;
  static constexpr const char* kName = "Exp";
  static ACTMATH_FORCE_INLINE detail::ExpMath math() { return {}; }
};

ACTMATH_END

ACTMATH_VECTORISES(Exp);
