// Swish, also called SiLU.
#pragma once

#include "detail/activation.hpp"
#include "detail/formulas/swish.hpp"

ACTMATH_BEGIN

/// y = x * sigmoid(beta * x), within 3 ULP, and its derivative within 4. Both take their limits at the infinities.
/// beta is rounded to the computing type, where it must be finite.
template <class T>
class Swish : public detail::Activation<Swish<T>, T> {
 public:
  Swish() = default;
  ACTMATH_FORCE_INLINE constexpr explicit Swish(double beta) : beta_(beta) {}

 private:
  friend detail::Activation<Swish, T>;
  static constexpr const char* kName = "Swish";

  [[nodiscard]] ACTMATH_FORCE_INLINE auto formula() const {
    return detail::SwishFormula(detail::finite_parameter<T>(kName, "beta", beta_));
  }

  double beta_ = 1;
};

ACTMATH_END
