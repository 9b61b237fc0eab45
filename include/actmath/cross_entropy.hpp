// CrossEntropy of logits against class indices.
#pragma once

#include "axis.hpp"
#include "bounds.hpp"
#include "classes.hpp"
#include "detail/ops/launch_cross_entropy.hpp"
#include "reduction.hpp"

ACTMATH_BEGIN

/// PyTorch's cross_entropy with class indices: loss = -ln Softmax(x)[target] along an axis.
///
/// `target` has x's shape without the axis, or with 1 there. So have `loss` and `dloss`, unless a reduction makes them
/// one number. They are in the computing type, and `dloss` may always be one number. No probabilities are stored.
/// Without smoothing, the bounds count against each result's own size, also where the answer is sure and the results
/// are tiny.
template <class T>
class CrossEntropy {
  static_assert(detail::kIsReal<T>,
                "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");
  using Compute = detail::ComputeOf<T>;
  using In = const View<const T>&;
  using Seed = const View<const Compute>&;

 public:
  using Scalar = T;
  static constexpr Bounds kBounds{8, 16};

  CrossEntropy() = default;
  /// With a smoothing in [0, 1], that share of the target is spread over all classes. A row whose target is `ignore`
  /// has the loss 0 and the gradient +0, whatever it holds. Any other target out of range is refused. Where every row
  /// is ignored, the mean is NaN.
  ACTMATH_FORCE_INLINE constexpr explicit CrossEntropy(Reduction reduction, Axis axis = Axis{-1}, double smoothing = 0,
                                                       Index ignore = -100)
      : reduction_(reduction), axis_(axis.value), smoothing_(smoothing), ignore_(ignore) {}
  ACTMATH_FORCE_INLINE constexpr explicit CrossEntropy(Axis axis, double smoothing = 0, Index ignore = -100)
      : CrossEntropy(Reduction::kNone, axis, smoothing, ignore) {}

  ACTMATH_FORCE_INLINE void forward(In x, const Classes& target, const View<Compute>& loss,
                                    Executor executor = {}) const {
    forward_and_backward(x, target, 0, loss, skip, executor);
  }

  /// dx has x's shape, and may be x.
  ACTMATH_FORCE_INLINE void backward(In x, const Classes& target, Seed dloss, const Grad<T>& dx,
                                     Executor executor = {}) const {
    forward_and_backward(x, target, dloss, Grad<Compute>(skip), dx, executor);
  }

  /// Both at the cost of one.
  ACTMATH_FORCE_INLINE void forward_and_backward(In x, const Classes& target, Seed dloss, const View<Compute>& loss,
                                                 const Grad<T>& dx, Executor executor = {}) const {
    run<false>(x, target, {nullptr, 0}, dloss, loss, dx, executor);
  }

  /// The same three with class weights.
  template <class Target, class Weights>
  ACTMATH_FORCE_INLINE void forward(In x, const Weighted<Target, Weights>& target, const View<Compute>& loss,
                                    Executor executor = {}) const {
    forward_and_backward(x, target, 0, loss, skip, executor);
  }
  template <class Target, class Weights>
  ACTMATH_FORCE_INLINE void backward(In x, const Weighted<Target, Weights>& target, Seed dloss, const Grad<T>& dx,
                                     Executor executor = {}) const {
    forward_and_backward(x, target, dloss, Grad<Compute>(skip), dx, executor);
  }
  template <class Target, class Weights>
  ACTMATH_FORCE_INLINE void forward_and_backward(In x, const Weighted<Target, Weights>& target, Seed dloss,
                                                 const View<Compute>& loss, const Grad<T>& dx,
                                                 Executor executor = {}) const {
    run<true>(x, target.target, target.weights, dloss, loss, dx, executor);
  }

 private:
  template <bool kWeighted>
  ACTMATH_FORCE_INLINE void run(In x, const Classes& target, Seed weights, Seed dloss, const View<Compute>& loss,
                                const Grad<T>& dx, Executor executor) const {
    using namespace detail;
    using Program = CrossEntropyProgram<StorageOf<T>, kWeighted>;
    Operand operands[] = {operand("x", x),
                          operand("target", target.bytes_, Role::kPerRow),
                          operand("weights", weights, Role::kPlaced),
                          operand("dloss", dloss, Role::kPerRow),
                          operand("loss", loss, Role::kPerRow),
                          operand("dx", dx)};
    operands[Program::kTarget].size = target.is_wide_ ? 8 : 4;
    const Converter converters[] = {converter<T, Compute>(), nullptr, nullptr, nullptr, nullptr,
                                    converter<Compute, T>()};
    launch_cross_entropy<Program>({reduction_ != Reduction::kNone,
                                   reduction_ == Reduction::kMean,
                                   axis_,
                                   smoothing_,
                                   ignore_,
                                   {target.is_wide_, target.is_signed_}},
                                  operands, converters, executor);
  }

  Reduction reduction_ = Reduction::kNone;
  Index axis_ = -1;
  double smoothing_ = 0;
  Index ignore_ = -100;
};

ACTMATH_END
