// The order of the sweeps of CrossEntropy.
#pragma once

#include "../formulas/cross_entropy.hpp"
#include "softmax.hpp"

ACTMATH_BEGIN_DETAIL

// Reads a class index. An unsigned one beyond the range of Index is as far out of range as the largest.
struct ClassReader {
  bool is_wide, is_signed;

  Index operator()(const Byte* element) const {
    if (is_wide) {
      std::uint64_t word = 0;
      std::memcpy(&word, element, sizeof word);
      return static_cast<Index>(is_signed ? word : smaller<std::uint64_t>(word, INT64_MAX));
    }
    std::uint32_t word = 0;
    std::memcpy(&word, element, sizeof word);
    return is_signed ? Index{static_cast<std::int32_t>(word)} : Index{word};
  }
};

// The operands are x, target, dloss, loss and dx. Any of the last three may be skipped. x holds elements of type S.
template <class S, class T = ComputeOf<S>>
struct CrossEntropyProgram {
  struct Parameters : CrossEntropyParameters<T> {
    Index ignore;
    ClassReader class_at;
  };
  static constexpr RowNeeds kNeeds{kTargetGradient + 1, kMeanGap + 1, false, true};

  template <class Rows>
  static void run(const Parameters& parameters, Rows& rows) {
    Index targets[kMaxGroupRows];
    const Byte *const first_target = rows.element(1, 0), *const x = rows.length() > 0 ? rows.element(0, 0) : nullptr;
    const Index target_stride = rows.row_stride(1), row_stride = rows.row_stride(0),
                class_stride = rows.element_stride(0);
    const ClassReader class_at = parameters.class_at;
    for (Index row = 0, count = rows.count(), ignore = parameters.ignore; row < count; ++row) {
      const Index target = class_at(first_target + row * target_stride);
      const bool counts = target != ignore;
      targets[row] = counts ? target : -1;
      rows.statistic(kRowSeed)[row] = 0;
      rows.statistic(kRowCounts)[row] = counts ? 1 : 0;
      rows.statistic(kTargetLogit)[row] = counts ? load_scalar<S>(x + row * row_stride + target * class_stride) : 0;
    }
    const bool derives = !rows.operand(4).skipped();
    if (derives) rows.move_rows(2, kRowSeed);
    find_maxima(parameters, rows);
    if (parameters.smoothing > 0) {
      rows.for_each_piece([&] { rows.template sweep<MeanGap>(parameters, rows.input(0)); });
    }
    sum_terms<true, 2>(parameters, rows);
    rows.template derive<LossAndTargetGradient>(parameters);
    rows.move_rows(3, kLoss);
    if (!derives) return;
    rows.for_each_piece([&] {
      rows.template sweep<ScaledProbabilities>(parameters, terms_of_piece<2>(parameters, rows), rows.output(4));
      rows.scatter(4, kTargetGradient, targets);
      rows.deliver(4);
    });
  }
};

ACTMATH_END_DETAIL
