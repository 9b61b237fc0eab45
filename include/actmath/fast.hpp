// Gelu, Tanh and Sigmoid for those who trade digits for time.
//
// A value is within 1e-5 of max(1, |y|), and a derivative within 5e-5, which is what their bounds count against. They
// keep NaN, take their limits at the infinities, and have the same bits on every vector back end.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/fast.hpp"

ACTMATH_BEGIN

namespace fast {

template <class T>
class Gelu : public detail::Activation<Gelu<T>, T> {
  static_assert(!std::is_same_v<T, double>, "actmath: the fast ops are for float and the 16-bit types");

 public:
  static constexpr Bounds kBounds{83, 419};

 private:
  friend detail::Activation<Gelu, T>;
  static constexpr const char* kName = "fast::Gelu";
  static ACTMATH_FORCE_INLINE detail::FastGeluMath math() { return {}; }
};

/// |y| is at most 1.
template <class T>
class Tanh : public detail::InvertibleActivation<Tanh<T>, T> {
  static_assert(!std::is_same_v<T, double>, "actmath: the fast ops are for float and the 16-bit types");

 public:
  static constexpr Bounds kBounds{83, 419};

 private:
  friend detail::Activation<Tanh, T>;
  static constexpr const char* kName = "fast::Tanh";
  static ACTMATH_FORCE_INLINE detail::FastTanhMath math() { return {}; }
};

/// y stays in [0, 1], and reaches both limits.
template <class T>
class Sigmoid : public detail::InvertibleActivation<Sigmoid<T>, T> {
  static_assert(!std::is_same_v<T, double>, "actmath: the fast ops are for float and the 16-bit types");

 public:
  static constexpr Bounds kBounds{83, 419};

 private:
  friend detail::Activation<Sigmoid, T>;
  static constexpr const char* kName = "fast::Sigmoid";
  static ACTMATH_FORCE_INLINE detail::FastSigmoidMath math() { return {}; }
};

}  // namespace fast

ACTMATH_END

ACTMATH_VECTORISES(fast::Gelu);
ACTMATH_VECTORISES(fast::Tanh);
ACTMATH_VECTORISES(fast::Sigmoid);
