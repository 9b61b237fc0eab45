// The hyperbolic tangent.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/tanh.hpp"

ACTMATH_BEGIN

/// y = tanh(x). |y| is at most 1 and at most |x|, and never falls as |x| grows from 4. The bounds hold in both tails.
template <class T>
class Tanh : public detail::InvertibleActivation<Tanh<T>, T> {
 public:
  static constexpr Bounds kBounds{3, 4};

 private:
  friend detail::Activation<Tanh, T>;
  static constexpr const char* kName = "Tanh";
  static ACTMATH_FORCE_INLINE detail::TanhMath math() { return {}; }
};

ACTMATH_END

ACTMATH_VECTORISES(Tanh);
