// PRelu: a rectifier with learned slopes.
#pragma once

#include "bounds.hpp"
#include "detail/expressions.hpp"
#include "detail/formulas/prelu.hpp"
#include "detail/launch.hpp"

ACTMATH_BEGIN

/// Where a rank-1 slope lies: along axis 1 of x, or along its last axis.
enum class Layout { NCHW, NHWC };

ACTMATH_END

ACTMATH_BEGIN_DETAIL

// The axis of x that the slope's axis 0 lies along.
inline int align_slope(Layout layout, const Shape& x, const Shape& slope) {
  const int first = slope.rank() == 1 && x.rank() > 1 && layout == Layout::NCHW ? 1 : x.rank() - slope.rank();
  bool shared = true;
  bool fits = first >= 0;
  for (int axis = 0; axis < slope.rank(); ++axis) {
    shared = shared && slope[axis] == 1;
    fits = fits && (slope[axis] == 1 || slope[axis] == x[first + axis]);
  }
  if (shared || fits) return first;
  if (slope.rank() != 1 || first < 0)
    refuse("PRelu", "slope of shape ", slope, " does not broadcast to x of shape ", x);
  refuse("PRelu", "slope has shape ", slope, ", but x of shape ", x, " has ", x[first], " channels in ",
         layout == Layout::NCHW ? "NCHW" : "NHWC");
}

template <class T, class W>
void prelu_forward(Layout layout, const View<const T>& x, const View<const W>& slope, const View<T>& y,
                   Executor executor) {
  const int axis = align_slope(layout, x.shape(), slope.shape());
  require_shape("PRelu", operand("y", y), x.shape(), "x");
  using Call = Launch<Types<T, W>, Types<T>>;
  const Operand input = operand("x", x);
  Call::run("PRelu", Call::routine(PReluForward{}), x.shape(), input, executor, input, broadcast("slope", slope, axis),
            operand("y", y));
}

template <class T, class W>
void prelu_backward(Layout layout, const View<const T>& x, const View<const W>& slope, const View<const T>& dy,
                    const Grad<T>& dx, const Grad<W>& dslope, Executor executor) {
  const int axis = align_slope(layout, x.shape(), slope.shape());
  require_shape("PRelu", operand("dy", dy), x.shape(), "x");
  require_shape("PRelu", operand("dx", dx), x.shape(), "x");
  require_shape("PRelu", operand("dslope", dslope), slope.shape(), "slope");
  using Call = Launch<Types<T, W, T>, Types<T, W>>;
  const Operand input = operand("x", x);
  Call::template run<true>("PRelu", Call::routine(PReluBackward{}), x.shape(), input, executor, input,
                           broadcast("slope", slope, axis), operand("dy", dy), operand("dx", dx),
                           broadcast("dslope", dslope, axis));
}

ACTMATH_END_DETAIL

ACTMATH_BEGIN

/// y = x > 0 ? x : slope * x. The derivative at 0 and at NaN is the slope.
///
/// A slope of one element is shared by all. One of rank 1 lies along the channel axis, which is the only axis of a
/// rank-1 x. One of any other rank broadcasts to x as in NumPy. Beside 16-bit data, the slopes may be float (W).
template <class T, class W = T>
class PRelu {
  static_assert(detail::kIsReal<T>,
                "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");
  static_assert(std::is_same_v<W, T> || std::is_same_v<W, detail::ComputeOf<T>>,
                "actmath: the slope's type must be T, or float beside a 16-bit T");

 public:
  using Scalar = T;
  static constexpr Bounds kBounds{0.5, 0.5};

  PRelu() = default;
  ACTMATH_FORCE_INLINE constexpr explicit PRelu(Layout layout) : layout_(layout) {}

  /// y has x's shape, and may be x.
  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const View<const W>& slope, const View<T>& y,
                                    Executor executor = {}) const {
    detail::prelu_forward(layout_, x, slope, y, executor);
  }

  /// dslope has the slope's shape, and is the sum of x * dy over the elements that are not positive.
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const W>& slope, const View<const T>& dy,
                                     const Grad<T>& dx, const Grad<W>& dslope, Executor executor = {}) const {
    detail::prelu_backward(layout_, x, slope, dy, dx, dslope, executor);
  }

  /// y for any Eigen expressions, as a plain object of x's kind.
  template <class Expression, class Slope = View<const W>>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& x, const Slope& slope,
                                                     Executor executor = {}) const {
    return detail::forward_to_plain<T>(*this, x, executor, slope);
  }

 private:
  Layout layout_ = Layout::NCHW;
};

ACTMATH_END
