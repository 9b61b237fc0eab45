// Elu and its relatives Selu and Celu. Parameters are rounded to the computing type, where they must be finite.
// Each maps a zero to itself, and takes the derivative of the left side there.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/celu.hpp"
#include "detail/ops/elu.hpp"

ACTMATH_BEGIN

/// y = x > 0 ? x : alpha * (e^x - 1). backward_from_output refuses alpha <= 0.
template <class T>
class Elu : public detail::InvertibleActivation<Elu<T>, T> {
 public:
  static constexpr Bounds kBounds{2, 3};

  Elu() = default;
  ACTMATH_FORCE_INLINE constexpr explicit Elu(double alpha) : alpha_(alpha) {}

 private:
  friend detail::Activation<Elu, T>;
  static constexpr const char* kName = "Elu";

  [[nodiscard]] ACTMATH_FORCE_INLINE detail::EluMath<detail::ComputeOf<T>, false> math() const {
    return {{}, detail::finite_parameter<T>(kName, "alpha", alpha_), 1};
  }

  double alpha_ = 1;
};

/// y = gamma * Elu(x). In float, the defaults are ONNX's. backward_from_output refuses alpha <= 0 and gamma <= 0.
template <class T>
class Selu : public detail::InvertibleActivation<Selu<T>, T> {
 public:
  static constexpr Bounds kBounds{3, 4};
  static constexpr double kAlpha = 1.6732632423543772848;
  static constexpr double kGamma = 1.0507009873554804934;

  Selu() = default;
  ACTMATH_FORCE_INLINE constexpr explicit Selu(double alpha, double gamma = kGamma) : alpha_(alpha), gamma_(gamma) {}

 private:
  friend detail::Activation<Selu, T>;
  static constexpr const char* kName = "Selu";

  [[nodiscard]] ACTMATH_FORCE_INLINE detail::EluMath<detail::ComputeOf<T>, true> math() const {
    const auto alpha = detail::finite_parameter<T>(kName, "alpha", alpha_);
    const auto gamma = detail::finite_parameter<T>(kName, "gamma", gamma_);
    return {{}, detail::finite_parameter<T>(kName, "alpha * gamma", double{alpha} * double{gamma}), gamma};
  }

  double alpha_ = kAlpha;
  double gamma_ = kGamma;
};

/// y = x > 0 ? x : alpha * (e^(x / alpha) - 1). alpha may be negative, but not zero or subnormal.
template <class T>
class Celu : public detail::InvertibleActivation<Celu<T>, T> {
 public:
  static constexpr Bounds kBounds{3, 3};

  Celu() = default;
  ACTMATH_FORCE_INLINE constexpr explicit Celu(double alpha) : alpha_(alpha) {}

 private:
  friend detail::Activation<Celu, T>;
  static constexpr const char* kName = "Celu";

  [[nodiscard]] ACTMATH_FORCE_INLINE detail::CeluMath<detail::ComputeOf<T>> math() const {
    const auto alpha = detail::finite_parameter<T>(kName, "alpha", alpha_);
    if (rate_.high == 0) detail::refuse(kName, "alpha must not be zero or subnormal, but is ", alpha_);
    return {{}, rate_, alpha};
  }

  double alpha_ = 1;
  detail::Rate<detail::ComputeOf<T>> rate_ = detail::Rate<detail::ComputeOf<T>>::of(alpha_, 1, /*inverse=*/true);
};

ACTMATH_END

ACTMATH_VECTORISES(Elu);
ACTMATH_VECTORISES(Selu);
ACTMATH_VECTORISES(Celu);
