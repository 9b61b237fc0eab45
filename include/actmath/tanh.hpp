// The hyperbolic tangent.
#pragma once

#include "detail/activation.hpp"
#include "detail/formulas/sigmoid.hpp"

ACTMATH_BEGIN

/// y = tanh(x), within 4 ULP, and its derivative within 4, in both tails.
template <class T>
class Tanh : public detail::InvertibleActivation<Tanh<T>, T> {
  friend detail::Activation<Tanh, T>;
  static constexpr const char* kName = "Tanh";
  static ACTMATH_FORCE_INLINE detail::TanhFormula formula() { return {}; }
};

ACTMATH_END
