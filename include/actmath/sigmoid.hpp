// The logistic function.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/sigmoid.hpp"

ACTMATH_BEGIN

/// y = 1 / (1 + e^-x), which stays in [0, 1]. The bounds hold in both tails.
template <class T>
class Sigmoid : public detail::InvertibleActivation<Sigmoid<T>, T> {
 public:
  static constexpr Bounds kBounds{3, 4};

 private:
  friend detail::Activation<Sigmoid, T>;
  static constexpr const char* kName = "Sigmoid";
  static ACTMATH_FORCE_INLINE detail::SigmoidMath math() { return {}; }
};

ACTMATH_END

ACTMATH_VECTORISES(Sigmoid);
