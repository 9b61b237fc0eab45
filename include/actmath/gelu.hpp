// Gelu in its two forms. Both take their limits at the infinities.
#pragma once

#include "detail/activation.hpp"
#include "detail/formulas/gelu.hpp"

ACTMATH_BEGIN

/// y = x * Phi(x), with Phi the normal distribution function, within 6 ULP, and its derivative within 6.
template <class T>
class Gelu : public detail::Activation<Gelu<T>, T> {
  friend detail::Activation<Gelu, T>;
  static constexpr const char* kName = "Gelu";
  static ACTMATH_FORCE_INLINE detail::GeluFormula formula() { return {}; }
};

/// y = x * sigmoid(u) = x * (1 + tanh(u / 2)) / 2, with u = sqrt(8 / pi) * (x + 0.044715 * x^3), within 6 ULP, and its
/// derivative within 8. Where u < -1, both bounds grow by the factor -u, as the effect of rounding u does.
template <class T>
class GeluTanh : public detail::Activation<GeluTanh<T>, T> {
  friend detail::Activation<GeluTanh, T>;
  static constexpr const char* kName = "GeluTanh";
  static ACTMATH_FORCE_INLINE detail::GeluTanhFormula formula() { return {}; }
};

ACTMATH_END
