// Relu and LeakyRelu, correctly rounded. As in PRelu, the derivative at 0 and at NaN is that of the left side.
#pragma once

#include "detail/activation.hpp"
#include "detail/formulas/prelu.hpp"

ACTMATH_BEGIN

/// y = max(x, 0). NaN gives NaN.
template <class T>
class Relu : public detail::Activation<Relu<T>, T> {
  friend detail::Activation<Relu, T>;
  static constexpr const char* kName = "Relu";
  static ACTMATH_FORCE_INLINE detail::ReluFormula formula() { return {}; }
};

/// y = x > 0 ? x : alpha * x. The default is ONNX's. alpha is rounded to the computing type, where it must be finite.
template <class T>
class LeakyRelu : public detail::Activation<LeakyRelu<T>, T> {
 public:
  LeakyRelu() = default;
  ACTMATH_FORCE_INLINE constexpr explicit LeakyRelu(double alpha) : alpha_(alpha) {}

 private:
  friend detail::Activation<LeakyRelu, T>;
  static constexpr const char* kName = "LeakyRelu";

  [[nodiscard]] ACTMATH_FORCE_INLINE detail::LeakyReluFormula<detail::ComputeOf<T>> formula() const {
    return {{}, detail::finite_parameter<T>(kName, "alpha", alpha_)};
  }

  double alpha_ = 0.01;
};

ACTMATH_END
