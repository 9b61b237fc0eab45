// The order of the sweeps of CrossEntropy.
#pragma once

#include "cross_entropy.hpp"
#include "softmax_sweeps.hpp"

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

// The positions of the operands.
struct CrossEntropyOperands {
  static constexpr int kX = 0, kTarget = 1, kWeights = 2, kDloss = 3, kLossOut = 4, kDx = 5;
};

// x holds elements of type S. Any of dloss, loss and dx may be skipped.
template <class S, bool kWeighted, class T = ComputeOf<S>>
struct CrossEntropyProgram : CrossEntropyOperands {
  using Lane = T;
  static constexpr bool kHasWeights = kWeighted;
  struct Parameters : CrossEntropyParameters<T> {
    Index ignore;
    ClassReader class_at;
    double scale_of_rows;  // what a reduction multiplies each row's loss by
  };
  using Sweeps = CrossEntropySweeps<kWeighted>;
  static constexpr RowNeeds kNeeds{kTargetWeight + 1, kMeanGap + 1, kWeighted, true};

  template <class Rows>
  static void run(const Parameters& parameters, Rows& rows) {
    Index targets[kMaxGroupRows];
    read_targets(parameters, rows, targets);
    const bool derives = !rows.operand(kDx).skipped();
    if (derives) rows.move_rows(kDloss, kRowSeed), scale(parameters, rows.statistic(kRowSeed), rows.count());
    find_maxima(parameters, rows);
    if (parameters.smoothing > 0) {
      rows.for_each_piece([&] {
        rows.template sweep<Sweeps::template MeanGap>(parameters, rows.input(kX),
                                                      rows.input(kWeighted ? kWeights : kX));
      });
    }
    sum_terms<true, 2>(parameters, rows);
    rows.template derive<Sweeps::template LossAndTargetGradient>(parameters);
    scale(parameters, rows.statistic(kLoss), rows.count()), rows.move_rows(kLossOut, kLoss);
    if (!derives) return;
    rows.for_each_piece([&] {
      const auto& terms = terms_of_piece<2>(parameters, rows);
      if constexpr (kWeighted) {
        rows.template sweep<WeightedProbabilities>(parameters, terms, rows.input(kWeights), rows.output(kDx));
      } else {
        rows.template sweep<ScaledProbabilities>(parameters, terms, rows.output(kDx));
      }
      rows.scatter(kDx, kTargetGradient, targets);
      rows.deliver(kDx);
    });
  }

 private:
  // An ignored row gets the target -1.
  template <class Rows>
  static void read_targets(const Parameters& parameters, const Rows& rows, Index* targets) {
    const Byte *const first_target = rows.element(kTarget, 0), *const x =
                                                                   rows.length() > 0 ? rows.element(kX, 0) : nullptr;
    const Index target_stride = rows.row_stride(kTarget), row_stride = rows.row_stride(kX),
                class_stride = rows.element_stride(kX);
    const ClassReader class_at = parameters.class_at;
    for (Index row = 0, count = rows.count(), ignore = parameters.ignore; row < count; ++row) {
      const Index target = class_at(first_target + row * target_stride);
      const bool counts = target != ignore;
      targets[row] = counts ? target : -1;
      rows.statistic(kRowSeed)[row] = 0;
      rows.statistic(kRowCounts)[row] = counts ? 1 : 0;
      rows.statistic(kTargetLogit)[row] = counts ? load_scalar<S>(x + row * row_stride + target * class_stride) : 0;
      if constexpr (kWeighted)
        rows.statistic(kTargetWeight)[row] = counts ? load_scalar<T>(rows.element(kWeights, 0, target)) : 0;
    }
  }

  static void scale(const Parameters& parameters, T* values, Index count) {
    for (Index row = 0; parameters.scale_of_rows != 1 && row < count; ++row)
      values[row] = static_cast<T>(double{values[row]} * parameters.scale_of_rows);
  }
};

ACTMATH_END_DETAIL
