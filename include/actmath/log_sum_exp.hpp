// LogSumExp along an axis.
#pragma once

#include "detail/base/bounds.hpp"
#include "detail/ops/log_sum_exp.hpp"
#include "detail/rows/launch.hpp"
#include "shape.hpp"

ACTMATH_BEGIN

/// y = ln(sum of e^x) along an axis. y and dy have x's shape without the axis, or with 1 there.
///
/// An empty row, or one of only -inf, gives -inf and a gradient of zeros. One that holds +inf gives +inf, unless it
/// holds a NaN too, and its finite elements get the gradient 0 and the others NaN. The error of y counts against the
/// larger of y and the row's largest element, in magnitude.
template <class T>
class LogSumExp {
  static_assert(detail::kIsReal<T>,
                "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");

 public:
  using Scalar = T;
  static constexpr Bounds kBounds{8, 8};

  LogSumExp() = default;
  /// The axis is one of x's, counted from the last if negative.
  ACTMATH_FORCE_INLINE constexpr explicit LogSumExp(Axis axis) : axis_(axis.value) {}

  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const View<T>& y, Executor executor = {}) const {
    using namespace detail;
    launch_rows("LogSumExp", LogSumExpForward<StorageOf<T>>{}, on_rows(&align_alike<true>, axis_), {}, executor,
                operand("x", x), operand("y", y, Role::kPerRow));
  }

  /// dx = dy * Softmax(x), and may be x. dy may be one number.
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const T>& dy, const Grad<T>& dx,
                                     Executor executor = {}) const {
    using namespace detail;
    launch_rows("LogSumExp", LogSumExpBackward<StorageOf<T>>{}, on_rows(&align_alike<true>, axis_), {}, executor,
                operand("x", x), operand("dy", dy, Role::kPerRow), operand("dx", dx));
  }

 private:
  Index axis_ = -1;
};

ACTMATH_END
