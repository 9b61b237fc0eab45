// Softmax and LogSoftmax along an axis.
#pragma once

#include "causal.hpp"
#include "detail/base/bounds.hpp"
#include "detail/operands/expressions.hpp"
#include "detail/ops/softmax_sweeps.hpp"
#include "detail/rows/launch.hpp"
#include "shape.hpp"

ACTMATH_BEGIN

namespace detail {

template <class T, bool kLog>
class SoftmaxCalls {
  static_assert(kIsReal<T>, "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");
  using Compute = ComputeOf<T>;
  using Forward = SoftmaxForward<Compute, kLog>;
  using Backward = SoftmaxBackward<Compute, kLog>;
  using FromOutput = SoftmaxBackwardFromOutput<Compute, kLog>;
  using In = const View<const T>&;
  using Keep = const View<const bool>&;

 public:
  using Scalar = T;
  static constexpr Bounds kBounds{8, 16};

  SoftmaxCalls() = default;

  /// The axis is one of x's, counted from the last if negative. The op sees scale * x, rounded to the computing type,
  /// where the scale must be finite and positive.
  ACTMATH_FORCE_INLINE constexpr explicit SoftmaxCalls(Axis axis, double scale = 1)
      : axis_(axis.value), scale_(scale) {}

  /// y has x's shape, and may be x. A row that holds NaN or +inf, or only -inf, gives NaN.
  ACTMATH_FORCE_INLINE void forward(In x, const View<T>& y, Executor executor = {}) const {
    if (!ran_few_rows<Forward>(parameters(), axis_, x, x, y)) run<Forward>(nullptr, nullptr, executor, y, x);
  }

  /// All have one shape, and dx may be x or dy. The gradient includes the scale. A probability of 0 adds nothing to it,
  /// whatever dy holds there.
  ACTMATH_FORCE_INLINE void backward(In x, In dy, const Grad<T>& dx, Executor executor = {}) const {
    run<Backward>(nullptr, nullptr, executor, dx, x, dy);
  }

  /// The same from y, which is faster, and as accurate as y allows.
  ACTMATH_FORCE_INLINE void backward_from_output(In y, In dy, const Grad<T>& dx, Executor executor = {}) const {
    if (!ran_few_rows<FromOutput>(parameters(), axis_, y, dy, dx))
      run<FromOutput>(nullptr, nullptr, executor, dx, y, dy);
  }

  /// The same three under a mask: `Causal`, or bools that broadcast to x and are true where an element is kept. What x,
  /// y and dy hold in a masked place does not matter. The result is that of -inf there, with the gradient +0. A row
  /// that keeps nothing gives zeros, or -inf for LogSoftmax, and a gradient of zeros.
  ACTMATH_FORCE_INLINE void forward(In x, Keep keep, const View<T>& y, Executor executor = {}) const {
    run<Forward>(nullptr, &keep, executor, y, x);
  }
  ACTMATH_FORCE_INLINE void forward(In x, const Causal& causal, const View<T>& y, Executor executor = {}) const {
    run<Forward>(&causal, nullptr, executor, y, x);
  }
  ACTMATH_FORCE_INLINE void backward(In x, Keep keep, In dy, const Grad<T>& dx, Executor executor = {}) const {
    run<Backward>(nullptr, &keep, executor, dx, x, dy);
  }
  ACTMATH_FORCE_INLINE void backward(In x, const Causal& causal, In dy, const Grad<T>& dx,
                                     Executor executor = {}) const {
    run<Backward>(&causal, nullptr, executor, dx, x, dy);
  }
  ACTMATH_FORCE_INLINE void backward_from_output(In y, Keep keep, In dy, const Grad<T>& dx,
                                                 Executor executor = {}) const {
    run<FromOutput>(nullptr, &keep, executor, dx, y, dy);
  }
  ACTMATH_FORCE_INLINE void backward_from_output(In y, const Causal& causal, In dy, const Grad<T>& dx,
                                                 Executor executor = {}) const {
    run<FromOutput>(&causal, nullptr, executor, dx, y, dy);
  }

  /// The same under both masks.
  ACTMATH_FORCE_INLINE void forward(In x, const Causal& causal, Keep keep, const View<T>& y,
                                    Executor executor = {}) const {
    run<Forward>(&causal, &keep, executor, y, x);
  }
  ACTMATH_FORCE_INLINE void backward(In x, const Causal& causal, Keep keep, In dy, const Grad<T>& dx,
                                     Executor executor = {}) const {
    run<Backward>(&causal, &keep, executor, dx, x, dy);
  }
  ACTMATH_FORCE_INLINE void backward_from_output(In y, const Causal& causal, Keep keep, In dy, const Grad<T>& dx,
                                                 Executor executor = {}) const {
    run<FromOutput>(&causal, &keep, executor, dx, y, dy);
  }

  /// y for any Eigen expression, as a plain object of the same kind.
  template <class Expression>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& x, Executor executor = {}) const {
    return forward_to_plain<T>(*this, x, executor);
  }

 private:
  static constexpr const char* kName = kLog ? "LogSoftmax" : "Softmax";

  [[nodiscard]] ACTMATH_FORCE_INLINE SoftmaxParameters<Compute> parameters() const {
    const auto scale = static_cast<Compute>(scale_);
    if (!is_finite(scale) || scale <= 0)
      refuse(kName, "scale must be finite and positive in the computing type, but is ", scale_);
    return {scale};
  }

  template <class Program, class MaybeCausal, class MaybeKeep, class... Dy>
  ACTMATH_FORCE_INLINE void run(MaybeCausal causal, MaybeKeep keep, Executor executor, const View<T>& out, In saved,
                                const Dy&... dy) const {
    constexpr bool kFromOutput = std::is_same_v<Program, FromOutput>;
    const Compute masked = kFromOutput && !kLog ? 0 : -inf<Compute>();
    launch_rows<Program>(kName, parameters(), axis_, causal, keep, masked, executor, sizeof...(dy) > 0 ? "dx" : "y",
                         out, kFromOutput ? "y" : "x", saved, dy...);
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
