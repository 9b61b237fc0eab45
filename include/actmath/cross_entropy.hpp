// CrossEntropy of logits against class indices.
#pragma once

#include "detail/base/bounds.hpp"
#include "detail/ops/cross_entropy.hpp"
#include "detail/rows/launch.hpp"
#include "shape.hpp"

ACTMATH_BEGIN

/// kNone keeps the loss of each row. The mean divides by the count, or the weight, of the rows that are not ignored.
enum class Reduction { kNone, kSum, kMean };

/// An input of signed or unsigned integers of 32 or 64 bits, from whatever a View of them can be made from. A tensor
/// that knows its element type only at run time must hold std::int64_t, unless its ViewTraits have `holds`.
class Classes {
  template <class Source>
  using HoldsTest = decltype(ViewTraits<detail::Bare<Source>>::template holds<int>(std::declval<Source&>()));

 public:
  template <class Integer>
  ACTMATH_FORCE_INLINE Classes(const View<Integer>& view)
      : bytes_(reinterpret_cast<const unsigned char*>(view.data()), view.shape(), view.strides()),
        is_wide_(sizeof(Integer) == 8),
        is_signed_(std::is_signed_v<Integer>) {
    static_assert(std::is_integral_v<Integer> && (sizeof(Integer) == 4 || sizeof(Integer) == 8),
                  "actmath: class indices are integers of 32 or 64 bits");
    detail::ViewAccess::marks(bytes_).has_axis = detail::ViewAccess::marks(view).has_axis;
  }

  /// A number is read where it lies, so a temporary must outlive the call.
  template <class Source, std::enable_if_t<!detail::kDetected<detail::ViewTest, detail::Bare<Source>> &&
                                               !std::is_same_v<detail::Bare<Source>, Classes>,
                                           int> = 0>
  ACTMATH_FORCE_INLINE Classes(Source&& source) : Classes(of(source)) {}

  template <class Integer>
  ACTMATH_FORCE_INLINE Classes(const Integer* data, const Shape& shape) : Classes(View<const Integer>(data, shape)) {}
  template <class Integer>
  ACTMATH_FORCE_INLINE Classes(const Integer* data, const Shape& shape, const Strides& strides)
      : Classes(View<const Integer>(data, shape, strides)) {}

 private:
  template <class>
  friend class CrossEntropy;

  template <class Source>
  static ACTMATH_FORCE_INLINE Classes of(Source& source) {
    if constexpr (detail::kIsTyped<Source>) {
      return View<const detail::ElementOf<Source>>(source);
    } else {
      if constexpr (detail::kDetected<HoldsTest, Source>) {
        using Traits = ViewTraits<detail::Bare<Source>>;
        if (Traits::template holds<std::int32_t>(source)) return View<const std::int32_t>(source);
        if (Traits::template holds<std::uint32_t>(source)) return View<const std::uint32_t>(source);
        if (Traits::template holds<std::uint64_t>(source)) return View<const std::uint64_t>(source);
      }
      return View<const std::int64_t>(source);
    }
  }

  View<const unsigned char> bytes_;  // its strides still count integers
  bool is_wide_, is_signed_;
};

/// What `weighted` returns. It refers to its operands, or holds those that were temporaries.
template <class Target, class Weights>
struct Weighted {
  Target target;
  Weights weights;
};

/// In the place of CrossEntropy's target: the same, with a vector of one weight for each class, in the computing type.
template <class Target, class Weights>
[[nodiscard]] ACTMATH_FORCE_INLINE Weighted<Target, Weights> weighted(Target&& target, Weights&& weights) {
  return {std::forward<Target>(target), std::forward<Weights>(weights)};
}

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
    run(x, target, detail::absent(View<const Compute>(nullptr, 0)), dloss, loss, dx, executor);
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
    run(x, target.target, detail::operand("weights", View<const Compute>(target.weights)), dloss, loss, dx, executor);
  }

 private:
  ACTMATH_FORCE_INLINE void run(In x, const Classes& target, detail::Operand weights, Seed dloss,
                                const View<Compute>& loss, const Grad<T>& dx, Executor executor) const {
    using namespace detail;
    if (is_nan(smoothing_) || smoothing_ < 0 || smoothing_ > 1) {
      refuse(kCrossEntropy, "smoothing must be in [0, 1], but is ", smoothing_);
    }
    if (!weights.skipped()) place_weights(weights, x.shape(), checked_axis(kCrossEntropy, axis_, "x", x.shape()));
    Operand targets = operand("target", target.bytes_, Role::kPerRow);
    targets.size = target.is_wide_ ? 8 : 4;
    targets.copy = target.is_wide_ ? &copy_tile<8> : &copy_tile<4>;
    Operand seeds = operand("dloss", dloss, Role::kPerRow);
    Operand losses = operand("loss", loss, Role::kPerRow);
    if (reduction_ != Reduction::kNone) {
      place_total(seeds);
      place_total(losses);
    }
    const CrossEntropySettings settings{
        smoothing_, ignore_, {target.is_wide_, target.is_signed_}, reduction_ == Reduction::kMean};
    bool has_no_mean = false;
    launch_rows(kCrossEntropy, CrossEntropyOp<StorageOf<T>>(settings, has_no_mean), on_rows(&align_alike<true>, axis_),
                {}, executor, operand("x", x), targets, weights, seeds, losses, operand("dx", dx));
    if (has_no_mean && losses.written()) store_scalar<Compute>(losses.data, quiet_nan<Compute>());
  }

  Reduction reduction_ = Reduction::kNone;
  Index axis_ = -1;
  double smoothing_ = 0;
  Index ignore_ = -100;
};

ACTMATH_END
