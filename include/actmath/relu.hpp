// Relu, Relu6 and LeakyRelu. NaN gives NaN. As in PRelu, the derivative at 0 and at NaN is that of the left side.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/clip.hpp"
#include "detail/ops/prelu.hpp"
#include "detail/ops/relu.hpp"

ACTMATH_BEGIN

/// y = max(x, 0). Where it is flat, the gradient is +0 whatever dy holds.
template <class T>
class Relu : public detail::InvertibleActivation<Relu<T>, T> {
 public:
  static constexpr Bounds kBounds{0, 0, 0};

 private:
  friend detail::Activation<Relu, T>;
  static constexpr const char* kName = "Relu";
  static ACTMATH_FORCE_INLINE detail::ReluMath math() { return {}; }
};

/// y = min(max(x, 0), 6), with the conventions of Clip.
template <class T>
class Relu6 : public detail::InvertibleActivation<Relu6<T>, T> {
 public:
  static constexpr Bounds kBounds{0, 0, 0};

 private:
  friend detail::Activation<Relu6, T>;
  static constexpr const char* kName = "Relu6";
  static ACTMATH_FORCE_INLINE detail::ClipMath<detail::ComputeOf<T>> math() { return {{}, 0, 6}; }
};

/// y = x > 0 ? x : alpha * x. The default is ONNX's. alpha is rounded to the computing type, where it must be finite.
/// backward_from_output refuses alpha <= 0.
template <class T>
class LeakyRelu : public detail::InvertibleActivation<LeakyRelu<T>, T> {
 public:
  static constexpr Bounds kBounds{0.5, 0.5, 0};

  LeakyRelu() = default;
  ACTMATH_FORCE_INLINE constexpr explicit LeakyRelu(double alpha) : alpha_(alpha) {}

 private:
  friend detail::Activation<LeakyRelu, T>;
  static constexpr const char* kName = "LeakyRelu";

  [[nodiscard]] ACTMATH_FORCE_INLINE detail::LeakyReluMath<detail::ComputeOf<T>> math() const {
    return {{}, detail::finite_parameter<T>(kName, "alpha", alpha_)};
  }

  double alpha_ = 0.01;
};

ACTMATH_END

ACTMATH_VECTORISES(Relu);
ACTMATH_VECTORISES(Relu6);
ACTMATH_VECTORISES(LeakyRelu);
