// Softplus and LogSigmoid. Both take their limits at the infinities.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/softplus.hpp"

ACTMATH_BEGIN

/// y = ln(1 + e^(beta * x)) / beta, with no threshold. beta is rounded to the computing type, where it must be finite
/// and not zero. With beta = 1 it has LogSigmoid's bounds.
template <class T>
class Softplus : public detail::InvertibleActivation<Softplus<T>, T> {
 public:
  static constexpr Bounds kBounds{5, 4};

  Softplus() = default;
  ACTMATH_FORCE_INLINE constexpr explicit Softplus(double beta) : beta_(beta) {}

 private:
  friend detail::Activation<Softplus, T>;
  static constexpr const char* kName = "Softplus";

  [[nodiscard]] ACTMATH_FORCE_INLINE detail::SoftplusMath<detail::ComputeOf<T>> math() const {
    const auto beta = detail::finite_parameter<T>(kName, "beta", beta_);
    if (beta == 0) detail::refuse(kName, "beta must not be zero in the computing type, but is ", beta_);
    return {{}, rate_, beta};
  }

  double beta_ = 1;
  detail::Rate<detail::ComputeOf<T>> rate_ = detail::Rate<detail::ComputeOf<T>>::of(beta_, -1);
};

/// y = ln(sigmoid(x)), which is Softplus with beta = -1.
template <class T>
class LogSigmoid : public detail::InvertibleActivation<LogSigmoid<T>, T> {
 public:
  static constexpr Bounds kBounds{4, 3};

 private:
  friend detail::Activation<LogSigmoid, T>;
  static constexpr const char* kName = "LogSigmoid";
  static ACTMATH_FORCE_INLINE detail::SoftplusMath<detail::ComputeOf<T>> math() {
    constexpr auto kRate = detail::Rate<detail::ComputeOf<T>>::of(-1, -1);
    return {{}, kRate, -1};
  }
};

ACTMATH_END

ACTMATH_VECTORISES(Softplus);
ACTMATH_VECTORISES(LogSigmoid);
