// LayerNorm and RmsNorm along an axis.
#pragma once

#include "detail/base/bounds.hpp"
#include "detail/operands/broadcast.hpp"
#include "detail/operands/expressions.hpp"
#include "detail/ops/norm.hpp"
#include "detail/rows/launch.hpp"
#include "shape.hpp"

ACTMATH_BEGIN

namespace detail {

template <class T, class W, bool kCentres>
class NormCalls {
  static_assert(kIsReal<T>, "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");
  static_assert(std::is_same_v<W, T> || std::is_same_v<W, ComputeOf<T>>,
                "actmath: the gain's type must be T, or float beside a 16-bit T");

 public:
  using Scalar = T;
  static constexpr Bounds kBounds{8, 16};

  NormCalls() = default;
  /// The axis is one of x's, counted from the last if negative. A call refuses an epsilon that is negative or not
  /// finite.
  ACTMATH_FORCE_INLINE constexpr explicit NormCalls(Axis axis, double epsilon = 1e-5)
      : axis_(axis.value), epsilon_(epsilon) {}

 protected:
  // An operand of rank 1 lies along the op's axis.
  template <class Element>
  [[nodiscard]] ACTMATH_FORCE_INLINE Operand parameter(const char* name, const View<Element>& view, const Shape& x,
                                                       Role role = Role::kParameter) const {
    Operand a = operand(name, view, role);
    if (view.rank() == 1 && x.rank() > 1 && !a.marks.has_axis) {
      a.marks.has_axis = true;
      a.marks.axis = checked_axis(kName, axis_, "x", x);
    }
    return a;
  }

  template <bool kBackward, class... Operands>
  ACTMATH_FORCE_INLINE void run(Executor executor, const View<const T>& x, const View<const W>& gain,
                                const Operands&... rest) const {
    if (is_nan(epsilon_) || epsilon_ < 0 || epsilon_ > double{Format<ComputeOf<T>>::kMax}) {
      refuse(kName, "epsilon must be finite in the computing type and not negative, but is ", epsilon_);
    }
    const NormOp<StorageOf<T>, StorageOf<W>, kCentres, kBackward> op{{}, static_cast<ComputeOf<T>>(epsilon_)};
    launch_rows(kName, op, on_rows(&align_broadcast, axis_), {}, executor, operand("x", x),
                parameter("gain", gain, x.shape()), rest...);
  }

 private:
  static constexpr const char* kName = kCentres ? "LayerNorm" : "RmsNorm";
  Index axis_ = -1;
  double epsilon_ = 1e-5;
};

}  // namespace detail

/// y = (x - mean) / sqrt(variance + epsilon) * gain + bias along an axis. A constant row gives exactly the bias.
///
/// A gain or a bias of rank 1 lies along the op's axis. It may also be a plain number, or broadcast to x in any other
/// rank. Beside 16-bit data, both may be float (W).
template <class T, class W = T>
class LayerNorm : public detail::NormCalls<T, W, true> {
 public:
  using detail::NormCalls<T, W, true>::NormCalls;

  /// y has x's shape, and may be x.
  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const View<const W>& gain, const View<const W>& bias,
                                    const View<T>& y, Executor executor = {}) const {
    this->template run<false>(executor, x, gain, this->parameter("bias", bias, x.shape()), detail::operand("y", y));
  }

  /// dx may be x or dy. dgain has the gain's shape, and dbias the bias's.
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const W>& gain, const View<const T>& dy,
                                     const Grad<T>& dx, const Grad<W>& dgain, const Grad<W>& dbias,
                                     Executor executor = {}) const {
    using namespace detail;
    // The bias is no operand here, so dbias is the sum of dy in whatever shape it has.
    Operand sum_of_dy = this->parameter("dbias", dbias, x.shape(), Role::kSummable);
    sum_of_dy.marks.is_sum = dbias.shape() != x.shape();
    this->template run<true>(executor, x, gain, operand("dy", dy, Role::kSeed), operand("dx", dx),
                             gradient("dgain", dgain, 1), sum_of_dy);
  }

  /// y for any Eigen expressions, as a plain object of x's kind.
  template <class Expression, class Gain = View<const W>, class Bias = View<const W>>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& x, const Gain& gain, const Bias& bias,
                                                     Executor executor = {}) const {
    return detail::forward_to_plain<T>(*this, x, executor, gain, bias);
  }
};

/// y = x / sqrt(mean of x^2 + epsilon) * gain along an axis. Its operands are as in LayerNorm.
template <class T, class W = T>
class RmsNorm : public detail::NormCalls<T, W, false> {
 public:
  using detail::NormCalls<T, W, false>::NormCalls;

  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const View<const W>& gain, const View<T>& y,
                                    Executor executor = {}) const {
    this->template run<false>(executor, x, gain, detail::operand("y", y));
  }

  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const W>& gain, const View<const T>& dy,
                                     const Grad<T>& dx, const Grad<W>& dgain, Executor executor = {}) const {
    using namespace detail;
    this->template run<true>(executor, x, gain, operand("dy", dy, Role::kSeed), operand("dx", dx),
                             gradient("dgain", dgain, 1));
  }

  template <class Expression, class Gain = View<const W>>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& x, const Gain& gain,
                                                     Executor executor = {}) const {
    return detail::forward_to_plain<T>(*this, x, executor, gain);
  }
};

ACTMATH_END
