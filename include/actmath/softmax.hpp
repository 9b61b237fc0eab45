// Softmax and LogSoftmax along an axis.
#pragma once

#include "detail/base/bounds.hpp"
#include "detail/operands/broadcast.hpp"
#include "detail/operands/expressions.hpp"
#include "detail/ops/softmax.hpp"
#include "detail/rows/launch.hpp"
#include "shape.hpp"

ACTMATH_BEGIN

/// Keeps column j of row i, in the last two axes, where j <= i + offset, and with a window only the last
/// so many of those.
struct Causal {
  /// The offset 0, for square matrices only. For others, frameworks disagree on which corner the diagonal starts from.
  explicit Causal() = default;

  /// With m queries that are the last of n keys, the offset is n - m.
  ACTMATH_FORCE_INLINE constexpr explicit Causal(Index diagonal) : offset(diagonal), has_offset(true) {}

  /// Keeps i + offset - window < j <= i + offset. A call refuses a window below 1.
  ACTMATH_FORCE_INLINE constexpr explicit Causal(Index diagonal, Index width)
      : offset(diagonal), window(width), has_offset(true), has_window(true) {}

  Index offset = 0, window = 0;
  bool has_offset = false, has_window = false;
};

ACTMATH_END
ACTMATH_BEGIN_DETAIL

// Finds the columns that row 0 keeps, where a number far below 0 or above the length is as good as any.
inline CausalMask causal_mask(const char* op, const Causal& causal, const char* name, const Shape& shape,
                              Index given_axis) {
  const int axis = checked_axis(op, given_axis, name, shape);
  const int rank = shape.rank();
  if (rank < 2) refuse(op, "Causal needs two axes, but ", name, " has shape ", shape);
  if (axis != rank - 1) {
    refuse(op, "Causal needs the op's axis to be the last, but it is axis ", Index{axis}, " of shape ", shape);
  }
  check_count(op, name, shape);
  const Index rows = shape[rank - 2];
  const Index cols = shape[rank - 1];
  if (!causal.has_offset && rows != cols) {
    refuse(op, "Causal{} needs square matrices, but ", name, " has shape ", shape,
           "; pass Causal{0} to start the diagonal at the top left, or Causal{", cols - rows,
           "} to end it at the bottom right");
  }
  if (causal.has_window && causal.window < 1)
    refuse(op, "the window of Causal must be at least 1, but is ", causal.window);
  const Index offset = larger(causal.offset, -rows);
  const bool reaches_start = !causal.has_window || causal.window - rows > offset;
  return {true, {reaches_start ? -rows : smaller(offset - causal.window, cols) + 1, smaller(offset, cols) + 1}};
}

ACTMATH_END_DETAIL
ACTMATH_BEGIN

namespace detail {

template <class T, bool kLog>
class SoftmaxCalls {
  static_assert(kIsReal<T>, "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");
  using Compute = ComputeOf<T>;
  template <bool kMasked>
  using Forward = SoftmaxForward<StorageOf<T>, kLog, kMasked>;
  template <bool kMasked>
  using Backward = SoftmaxBackward<StorageOf<T>, kLog, kMasked>;
  template <bool kMasked>
  using FromOutput = SoftmaxBackwardFromOutput<StorageOf<T>, kLog, kMasked>;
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
    run<Forward>(nullptr, nullptr, executor, y, x);
  }

  /// All have one shape, and dx may be x or dy. The gradient includes the scale. A probability of 0 adds nothing to it,
  /// whatever dy holds there.
  ACTMATH_FORCE_INLINE void backward(In x, In dy, const Grad<T>& dx, Executor executor = {}) const {
    run<Backward>(nullptr, nullptr, executor, dx, x, dy);
  }

  /// The same from y, which is faster, and as accurate as y allows.
  ACTMATH_FORCE_INLINE void backward_from_output(In y, In dy, const Grad<T>& dx, Executor executor = {}) const {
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

  // Either mask may be nullptr. `saved` is x or y.
  template <template <bool> class Pass, class MaybeCausal, class MaybeKeep, class... Dy>
  ACTMATH_FORCE_INLINE void run([[maybe_unused]] MaybeCausal causal, [[maybe_unused]] MaybeKeep keep, Executor executor,
                                const View<T>& out, In saved, const Dy&... dy) const {
    constexpr bool kIsCausal = !std::is_null_pointer_v<MaybeCausal>;
    constexpr bool kHasBools = !std::is_null_pointer_v<MaybeKeep>;
    Pass<kIsCausal || kHasBools> op{};
    op.scale = static_cast<Compute>(scale_);
    if (!is_finite(op.scale) || op.scale <= 0) {
      refuse(kName, "scale must be finite and positive in the computing type, but is ", scale_);
    }
    const char* const name = std::is_same_v<Pass<false>, FromOutput<false>> ? "y" : "x";
    CausalMask diagonal;
    if constexpr (kIsCausal) diagonal = causal_mask(kName, *causal, name, saved.shape(), axis_);
    const auto launch = [&](Aligner align, const auto&... bools) ACTMATH_ALWAYS_INLINE {
      launch_rows(kName, op, on_rows(align, axis_), diagonal, executor, operand(name, saved),
                  operand("dy", dy, Role::kSeed)..., bools..., operand(sizeof...(dy) > 0 ? "dx" : "y", out));
    };
    if constexpr (kHasBools) {
      launch(&align_broadcast, operand("keep", *keep, Role::kParameter));
    } else if constexpr (kIsCausal) {
      launch(&align_alike<true>, absent(View<const bool>(nullptr, 0)));
    } else {
      launch(&align_alike<true>);
    }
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
