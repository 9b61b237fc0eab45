// Swish, also called SiLU.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/swish.hpp"

ACTMATH_BEGIN

/// y = x * sigmoid(beta * x). It and its derivatives take their limits at the infinities.
/// beta is rounded to the computing type, where it must be finite.
template <class T>
class Swish : public detail::Activation<Swish<T>, T> {
 public:
  static constexpr Bounds kBounds{3, 4};

  Swish() = default;
  ACTMATH_FORCE_INLINE constexpr explicit Swish(double beta) : beta_(beta) {}

 private:
  friend detail::Activation<Swish, T>;
  static constexpr const char* kName = "Swish";

  [[nodiscard]] ACTMATH_FORCE_INLINE detail::SwishMath<detail::ComputeOf<T>> math() const {
    const auto beta = detail::finite_parameter<T>(kName, "beta", beta_);
    return {{}, rate_, beta};
  }

  double beta_ = 1;
  detail::Rate<detail::ComputeOf<T>> rate_ = detail::Rate<detail::ComputeOf<T>>::of(beta_, -1);
};

ACTMATH_END

ACTMATH_VECTORISES(Swish);
