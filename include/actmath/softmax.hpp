// Softmax and LogSoftmax along an axis.
#pragma once

#include "axis.hpp"
#include "bounds.hpp"
#include "detail/expressions.hpp"
#include "detail/softmax_calls.hpp"

ACTMATH_BEGIN

namespace detail {

template <class T, bool kLog>
class SoftmaxCalls {
  static_assert(kIsReal<T>, "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");
  using Compute = ComputeOf<T>;

 public:
  using Scalar = T;
  static constexpr Bounds kBounds{8, 16};

  SoftmaxCalls() = default;

  /// The axis is one of x's, counted from the last if negative. The op sees scale * x, rounded to the computing type,
  /// where the scale must be finite and positive.
  ACTMATH_FORCE_INLINE constexpr explicit SoftmaxCalls(Axis axis, double scale = 1)
      : axis_(axis.value), scale_(scale) {}

  /// y has x's shape, and may be x. A row that holds NaN or +inf, or only -inf, gives NaN.
  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const View<T>& y, Executor executor = {}) const {
    run_softmax<T>(call(executor), &softmax_forward<Compute, kLog>, false, {operand("x", x), operand("y", y)});
  }

  /// All have one shape, and dx may be x or dy. The gradient includes the scale.
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const T>& dy, const Grad<T>& dx,
                                     Executor executor = {}) const {
    run_softmax<T>(call(executor), &softmax_backward<Compute, kLog>, true,
                   {operand("x", x), operand("dy", dy), operand("dx", dx)});
  }

  /// The same from y, which is faster, and as accurate as y allows.
  ACTMATH_FORCE_INLINE void backward_from_output(const View<const T>& y, const View<const T>& dy, const Grad<T>& dx,
                                                 Executor executor = {}) const {
    run_softmax<T>(call(executor), &softmax_backward_from_output<Compute, kLog>, false,
                   {operand("y", y), operand("dy", dy), operand("dx", dx)});
  }

  /// y for any Eigen expression, as a plain object of the same kind.
  template <class Expression>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& x, Executor executor = {}) const {
    return forward_to_plain<T>(*this, x, executor);
  }

 private:
  [[nodiscard]] ACTMATH_FORCE_INLINE SoftmaxCall call(Executor executor) const {
    return {kLog ? "LogSoftmax" : "Softmax", axis_, scale_, executor};
  }

  Index axis_ = -1;
  double scale_ = 1;
};

}  // namespace detail

/// y = e^x / sum of e^x along an axis. A row's bits depend on that row alone.
template <class T>
class Softmax : public detail::SoftmaxCalls<T, false> {
 public:
  using detail::SoftmaxCalls<T, false>::SoftmaxCalls;
};

/// The logarithm of Softmax, accurate also where it is near 0.
template <class T>
class LogSoftmax : public detail::SoftmaxCalls<T, true> {
 public:
  using detail::SoftmaxCalls<T, true>::SoftmaxCalls;
};

ACTMATH_END
