// Activations with flat pieces. There the gradient is +0 whatever dy holds. NaN gives NaN. Parameters are rounded to
// the computing type.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/clip.hpp"
#include "detail/ops/hard_sigmoid.hpp"
#include "detail/ops/hard_swish.hpp"

ACTMATH_BEGIN

/// y = x * clip(x / 6 + 1/2, 0, 1). As in PyTorch, the derivative is 0 at -3 and 1 at 3.
template <class T>
class HardSwish : public detail::Activation<HardSwish<T>, T> {
 public:
  static constexpr Bounds kBounds{2, 2};

 private:
  friend detail::Activation<HardSwish, T>;
  static constexpr const char* kName = "HardSwish";
  static ACTMATH_FORCE_INLINE detail::HardSwishMath math() { return {}; }
};

/// y = clip(alpha * x + beta, 0, 1), for finite parameters. alpha has no default: ONNX's is 0.2, and PyTorch's 1/6.
/// The error counts against the larger of the two terms. The derivative is 0 where y is 0, 1 or NaN.
template <class T>
class HardSigmoid : public detail::InvertibleActivation<HardSigmoid<T>, T> {
 public:
  static constexpr Bounds kBounds{1, 0.5, 0};

  ACTMATH_FORCE_INLINE constexpr explicit HardSigmoid(double alpha, double beta = 0.5) : alpha_(alpha), beta_(beta) {}

 private:
  friend detail::Activation<HardSigmoid, T>;
  static constexpr const char* kName = "HardSigmoid";

  [[nodiscard]] ACTMATH_FORCE_INLINE detail::HardSigmoidMath<detail::ComputeOf<T>> math() const {
    return {detail::finite_parameter<T>(kName, "alpha", alpha_), detail::finite_parameter<T>(kName, "beta", beta_)};
  }

  double alpha_, beta_;
};

/// y = min(max(x, low), high). The limits may be infinite; NaN and low > high are refused. The derivative is 0 at a
/// limit and at NaN.
template <class T>
class Clip : public detail::InvertibleActivation<Clip<T>, T> {
 public:
  static constexpr Bounds kBounds{0, 0, 0};

  ACTMATH_FORCE_INLINE constexpr Clip(double low, double high) : low_(low), high_(high) {}

 private:
  friend detail::Activation<Clip, T>;
  static constexpr const char* kName = "Clip";

  [[nodiscard]] ACTMATH_FORCE_INLINE detail::ClipMath<detail::ComputeOf<T>> math() const {
    if (detail::is_nan(low_) || detail::is_nan(high_) || low_ > high_) {
      detail::refuse(kName, "low must be at most high, but they are ", low_, " and ", high_);
    }
    return {{}, static_cast<detail::ComputeOf<T>>(low_), static_cast<detail::ComputeOf<T>>(high_)};
  }

  double low_, high_;
};

ACTMATH_END

ACTMATH_VECTORISES(HardSwish);
ACTMATH_VECTORISES(HardSigmoid);
ACTMATH_VECTORISES(Clip);
