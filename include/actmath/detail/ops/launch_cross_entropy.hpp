// The front end of CrossEntropy, which checks the targets and finds the divisor of a mean before anything is written.
#pragma once

#include "../rows/launch_summed_rows.hpp"
#include "cross_entropy_sweeps.hpp"

ACTMATH_BEGIN_DETAIL

struct CrossEntropySettings {
  bool reduces, takes_mean;
  Index axis;
  double smoothing;
  Index ignore;
  ClassReader class_at;
};

// Calls count(class) for each target that is not ignored, in row-major order. Refuses the first that is no class.
template <class Count>
void check_targets(const Operand& target, ClassReader class_at, Index classes, Index ignore, const Count& count) {
  const int last = target.shape.rank() - 1;
  const Index rows = count_of(target.shape), run = last < 0 ? 1 : target.shape[last];
  for (Index first = 0; first < rows; first += run) {
    Index offset = 0;
    for (Index axis = last - 1, rest = first / run; rest > 0; rest /= target.shape[static_cast<int>(axis--)]) {
      offset += rest % target.shape[static_cast<int>(axis)] * target.strides[static_cast<int>(axis)];
    }
    for (Index i = 0; i < run; ++i) {
      const Index value = class_at(target.data + (offset + i * target.strides[larger(last, 0)]) * target.size);
      if (value == ignore) continue;
      if (value < 0 || value >= classes) {
        refuse("CrossEntropy", "the target of row ", first + i, " is ", value, ", but there are ", classes,
               " classes, and ", ignore, " is ignored");
      }
      count(value);
    }
  }
}

// Under a reduction, the loss and dloss are one number each, whatever their rank.
inline void place_total(Operand& a) {
  if (!a.skipped() && (count_of(a.shape) != 1 || a.marks.has_axis))
    refuse("CrossEntropy", a.name, " has shape ", a.shape, ", but with a Reduction it is one number");
  a.role = Role::kPlaced;
}

inline void place_weights(Operand& weights, const Operand& x, int axis) {
  const bool lies_along =
      !weights.marks.has_axis || weights.marks.axis == axis || weights.marks.axis == axis - x.shape.rank();
  if (!fit_alike(weights.shape, {x.shape[axis]}) || !lies_along || weights.marks.is_sum) {
    refuse("CrossEntropy", "weights has shape ", weights.shape, ", but must be a vector along the ", x.shape[axis],
           " classes of x of shape ", x.shape);
  }
  weights.first_axis = axis;
}

template <class Program>
ACTMATH_NOINLINE void launch_cross_entropy(const CrossEntropySettings& settings, Operand (&operands)[6],
                                           const Converter (&converters)[6], Executor executor) {
  using T = typename Program::Lane;
  constexpr const char* kName = "CrossEntropy";
  const double smoothing = settings.smoothing;
  if (is_nan(smoothing) || smoothing < 0 || smoothing > 1)
    refuse(kName, "smoothing must be in [0, 1], but is ", smoothing);
  Operand &x = operands[Program::kX], &weights = operands[Program::kWeights], &dloss = operands[Program::kDloss],
          &loss = operands[Program::kLossOut];
  const int axis = checked_axis(kName, settings.axis, x.name, x.shape);
  if (settings.reduces) place_total(dloss), place_total(loss);
  if (Program::kHasWeights) place_weights(weights, x, axis);
  if (!Program::kHasWeights) weights.access = Access::kSkip, weights.role = Role::kPerRow;
  const RowJob<T> job = row_job<Program, T>(kName, axis, {&align_rows}, operands, converters);
  dloss.role = loss.role = Role::kPerRow;

  // Both sums of weights have a high and a low part.
  const Index classes = x.shape[axis];
  double of_classes[2] = {}, of_targets[2] = {};
  const auto add_weight = [&](double* sum, Index of_class) {
    Totals(sum, 1).add(load_scalar<T>(weights.data + of_class * weights.stride_along(axis) * weights.size));
  };
  Index counted = 0;
  check_targets(operands[Program::kTarget], settings.class_at, classes, settings.ignore,
                [&](Index target) { Program::kHasWeights ? add_weight(of_targets, target) : void(++counted); });
  for (Index j = 0; Program::kHasWeights && smoothing > 0 && j < classes; ++j) add_weight(of_classes, j);
  const double share = smoothing / static_cast<double>(larger<Index>(classes, 1));
  const double smoothed_weight = Program::kHasWeights ? share * Totals(of_classes, 1).value(0) : smoothing;
  // One target may stand for all rows.
  const auto repeats = static_cast<double>(
      settings.takes_mean && operands[Program::kTarget].shape.rank() == 0 ? count_of_rows(x.shape, axis) : 1);
  const double divisor =
      (Program::kHasWeights ? Totals(of_targets, 1).value(0) : static_cast<double>(counted)) * repeats;
  const double scale = !settings.takes_mean ? 1 : divisor != 0 ? 1 / divisor : quiet_nan<double>();

  const typename Program::Parameters parameters{{{{}, static_cast<T>(share)},
                                                 static_cast<T>(smoothing),
                                                 static_cast<T>(1 - smoothing),
                                                 static_cast<T>(smoothed_weight)},
                                                settings.ignore,
                                                settings.class_at,
                                                scale};
  if (!settings.reduces) return run_row_program<Program>(job, parameters, executor);
  run_summed_program<Program>(job, parameters, executor);
  if (is_nan(scale) && loss.written()) store_scalar<T>(loss.data, quiet_nan<T>());
}

ACTMATH_END_DETAIL
