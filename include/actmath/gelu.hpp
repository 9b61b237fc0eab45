// Gelu in its two forms. Both take their limits at the infinities.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/gelu.hpp"
#include "detail/ops/gelu_tanh.hpp"

ACTMATH_BEGIN

/// y = x * Phi(x), with Phi the normal distribution function.
template <class T>
class Gelu : public detail::Activation<Gelu<T>, T> {
 public:
  static constexpr Bounds kBounds{6, 6};

 private:
  friend detail::Activation<Gelu, T>;
  static constexpr const char* kName = "Gelu";
  static ACTMATH_FORCE_INLINE detail::GeluMath math() { return {}; }
};

/// y = x * sigmoid(u) = x * (1 + tanh(u / 2)) / 2, with u = sqrt(8 / pi) * (x + 0.044715 * x^3).
/// Where u < -1, the bounds grow by the factor -u, as the effect of rounding u does.
template <class T>
class GeluTanh : public detail::Activation<GeluTanh<T>, T> {
 public:
  static constexpr Bounds kBounds{6, 8};

 private:
  friend detail::Activation<GeluTanh, T>;
  static constexpr const char* kName = "GeluTanh";
  static ACTMATH_FORCE_INLINE detail::GeluTanhMath math() { return {}; }
};

ACTMATH_END

ACTMATH_VECTORISES(Gelu);
ACTMATH_VECTORISES(GeluTanh);
