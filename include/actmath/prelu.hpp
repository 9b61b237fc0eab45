// PRelu: a rectifier with learned slopes.
#pragma once

#include "detail/base/bounds.hpp"
#include "detail/elementwise/launch.hpp"
#include "detail/elementwise/small.hpp"
#include "detail/elementwise/summing_stage.hpp"
#include "detail/operands/broadcast.hpp"
#include "detail/ops/prelu.hpp"

ACTMATH_BEGIN

/// Where a rank-1 slope lies: along axis 1 of x, or along its last axis.
enum class Layout { NCHW, NHWC };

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
    using namespace detail;
    launch<Types<T, W>, Types<T>>("PRelu", PReluForward{}, alignment(x, slope), executor, operand("x", x),
                                  operand("slope", slope, Role::kParameter), operand("y", y));
  }

  /// dslope has the slope's shape, and is the sum of x * dy over the elements that are not positive.
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const W>& slope, const View<const T>& dy,
                                     const Grad<T>& dx, const Grad<W>& dslope, Executor executor = {}) const {
    using namespace detail;
    launch<Types<T, W, T>, Types<T, W>>("PRelu", PReluBackward{}, alignment(x, slope), executor, operand("x", x),
                                        operand("slope", slope, Role::kParameter), operand("dy", dy, Role::kSeed),
                                        operand("dx", dx), gradient("dslope", dslope, 1));
  }

  /// y for two numbers, or for any Eigen expressions, as a plain object of x's kind.
  template <class Expression, class Slope = View<const W>, detail::UnlessTraced<Expression, Slope> = 0>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& x, const Slope& slope,
                                                     Executor executor = {}) const {
    if constexpr (detail::are_small<Expression, Slope>()) {
      return detail::evaluate_small<T, 1, T, W>(detail::PReluForward{}, x, slope);
    } else {
      return detail::forward_to_plain<T>(*this, x, executor, slope);
    }
  }

  /// For values inside a formula. The slope broadcasts as any input of a formula does, whatever the Layout.
  template <class X, class Slope, detail::IfTraced<X, Slope> = 0>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const X& x, Slope&& slope) const {
    return prelu_steps(detail::Types<detail::ComputeOf<T>>{}, x, std::forward<Slope>(slope));
  }

  /// For Eigen's binaryExpr.
  template <class Packet>
  [[nodiscard]] ACTMATH_FORCE_INLINE Packet packetOp(const Packet& x, const Packet& slope) const {
    return detail::evaluate_packets<T>(detail::PReluForward{}, x, slope);
  }

 private:
  [[nodiscard]] ACTMATH_FORCE_INLINE detail::Alignment alignment(const View<const T>& x,
                                                                 const View<const W>& slope) const {
    const bool channels_first = layout_ == Layout::NCHW;
    return {&detail::align_broadcast, channels_first && slope.rank() == 1 && x.rank() > 1 ? 1 : -1, false,
            channels_first ? "NCHW" : "NHWC"};
  }

  Layout layout_ = Layout::NCHW;
};

ACTMATH_END

ACTMATH_VECTORISES(PRelu);
