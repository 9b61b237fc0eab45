// Mish.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/mish.hpp"

ACTMATH_BEGIN

/// y = x * tanh(softplus(x)). It and its derivatives take their limits at the infinities.
template <class T>
class Mish : public detail::Activation<Mish<T>, T> {
 public:
  static constexpr Bounds kBounds{6, 8};

 private:
  friend detail::Activation<Mish, T>;
  static constexpr const char* kName = "Mish";
  static ACTMATH_FORCE_INLINE detail::MishMath math() { return {}; }
};

ACTMATH_END

ACTMATH_VECTORISES(Mish);
