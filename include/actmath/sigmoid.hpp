// The logistic function.
#pragma once

#include "detail/activation.hpp"
#include "detail/formulas/sigmoid.hpp"

ACTMATH_BEGIN

/// y = 1 / (1 + e^-x), within 3 ULP, and its derivative within 4, in both tails.
template <class T>
class Sigmoid : public detail::InvertibleActivation<Sigmoid<T>, T> {
  friend detail::Activation<Sigmoid, T>;
  static constexpr const char* kName = "Sigmoid";
  static ACTMATH_FORCE_INLINE detail::SigmoidFormula formula() { return {}; }
};

ACTMATH_END
