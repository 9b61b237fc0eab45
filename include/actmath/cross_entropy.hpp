// CrossEntropy of logits against class indices.
#pragma once

#include "axis.hpp"
#include "bounds.hpp"
#include "classes.hpp"
#include "detail/call/launch_rows.hpp"
#include "detail/programs/cross_entropy.hpp"

ACTMATH_BEGIN_DETAIL

// Refuses the first target, in row-major order, that is neither one of `classes` nor ignored.
inline void check_targets(const Operand& target, ClassReader class_at, Index classes, Index ignore) {
  const int last = target.shape.rank() - 1;
  const Index count = count_of(target.shape), run = last < 0 ? 1 : target.shape[last];
  for (Index first = 0; first < count; first += run) {
    Index offset = 0;
    for (Index axis = last - 1, rest = first / run; rest > 0; rest /= target.shape[static_cast<int>(axis--)]) {
      offset += rest % target.shape[static_cast<int>(axis)] * target.strides[static_cast<int>(axis)];
    }
    for (Index i = 0; i < run; ++i) {
      const Index value = class_at(target.data + (offset + i * target.strides[larger(last, 0)]) * target.size);
      if ((value >= 0 && value < classes) || value == ignore) continue;
      refuse("CrossEntropy", "the target of row ", first + i, " is ", value, ", but there are ", classes,
             " classes, and ", ignore, " is ignored");
    }
  }
}

ACTMATH_END_DETAIL

ACTMATH_BEGIN

/// PyTorch's cross_entropy with class indices and no reduction: loss = -ln Softmax(x)[target] along an axis.
///
/// `target`, `loss` and `dloss` have x's shape without the axis, or with 1 there. The last two are in the computing
/// type, and `dloss` may be one number. No probabilities are stored. Without smoothing, the bounds count against each
/// result's own size, also where the answer is sure and the results are tiny.
template <class T>
class CrossEntropy {
  static_assert(detail::kIsReal<T>,
                "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");
  using Compute = detail::ComputeOf<T>;

 public:
  using Scalar = T;
  static constexpr Bounds kBounds{8, 16};

  CrossEntropy() = default;
  /// With a smoothing in [0, 1], that share of the target is spread over all classes. A row whose target is `ignore`
  /// has the loss 0 and the gradient +0, whatever it holds. Any other target out of range is refused.
  ACTMATH_FORCE_INLINE constexpr explicit CrossEntropy(Axis axis, double smoothing = 0, Index ignore = -100)
      : axis_(axis.value), smoothing_(smoothing), ignore_(ignore) {}

  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const Classes& target, const View<Compute>& loss,
                                    Executor executor = {}) const {
    forward_and_backward(x, target, 0, loss, skip, executor);
  }

  /// dx has x's shape, and may be x.
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const Classes& target, const View<const Compute>& dloss,
                                     const Grad<T>& dx, Executor executor = {}) const {
    forward_and_backward(x, target, dloss, Grad<Compute>(skip), dx, executor);
  }

  /// Both at the cost of one.
  ACTMATH_FORCE_INLINE void forward_and_backward(const View<const T>& x, const Classes& target,
                                                 const View<const Compute>& dloss, const View<Compute>& loss,
                                                 const Grad<T>& dx, Executor executor = {}) const {
    using namespace detail;
    constexpr const char* kName = "CrossEntropy";
    if (is_nan(smoothing_) || smoothing_ < 0 || smoothing_ > 1)
      refuse(kName, "smoothing must be in [0, 1], but is ", smoothing_);
    Operand operands[] = {operand("x", x), operand("target", target.bytes_, Role::kPerRow),
                          operand("dloss", dloss, Role::kPerRow), operand("loss", loss, Role::kPerRow),
                          operand("dx", dx)};
    operands[1].size = target.is_wide_ ? 8 : 4;
    const Index classes = x.shape()[checked_axis(kName, axis_, "x", x.shape())];
    const auto share = static_cast<Compute>(smoothing_ / static_cast<double>(larger<Index>(classes, 1)));
    using Program = CrossEntropyProgram<StorageOf<T>>;
    const typename Program::Parameters parameters{{{{}, share}, static_cast<Compute>(smoothing_), static_cast<Compute>(1 - smoothing_)},
                                                  ignore_, {target.is_wide_, target.is_signed_}};
    const Converter converters[] = {converter<T, Compute>(), nullptr, nullptr, nullptr, converter<Compute, T>()};
    const auto job = row_job<Program, Compute>(kName, axis_, {&align_rows}, operands, converters);
    check_targets(operands[1], parameters.class_at, classes, ignore_);
    run_row_program<Program>(job, parameters, executor);
  }

 private:
  Index axis_ = -1;
  double smoothing_ = 0;
  Index ignore_ = -100;
};

ACTMATH_END
