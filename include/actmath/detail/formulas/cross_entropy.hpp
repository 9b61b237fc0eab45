// CrossEntropy of n logits x, with the class t and the smoothing e. With m the largest logit and r the sum of the other
// terms over that one's,
//   loss = ln(1 + r) + (1 - e) (m - x_t) + e mean(m - x),   dx = dloss (p - e / n - (1 - e) [at t]).
// No term of the loss is negative, and where x_t is m, p_t - 1 is -r / (1 + r). So nothing cancels when the answer is
// sure.
#pragma once

#include "log_sum_exp.hpp"

ACTMATH_BEGIN_DETAIL

// Further statistics of a row.
inline constexpr int kTargetLogit = kRowResult;
inline constexpr int kMeanGap = 6;      // e mean(m - x)
inline constexpr int kLoss = kMeanGap;  // which it replaces
inline constexpr int kTargetGradient = 7;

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

template <class T>
struct CrossEntropyParameters : SharedGradientParameters<T> {
  T smoothing, confidence;  // e and 1 - e
  Index ignore;
  ClassReader class_at;
};

// Halves keep the difference from overflowing.
template <class V>
struct MeanGap : PlainSweep<V, 1, SweepDefaults<1, false, 1, kMeanGap>, CrossEntropyParameters<typename V::Lane>> {
  using T = typename V::Lane;
  using MeanGap::PlainSweep::PlainSweep;

  static ACTMATH_INLINE Results<V, 1> constants(const SoftmaxParameters<T>& /*unused*/, const RowsInLanes<V>& row) {
    return {{row[kMaximum] * T(0.5)}};
  }

  ACTMATH_INLINE Swept<V> operator()(const V& x, const V& /*unused*/) const {
    return {0, fma(x, T(-0.5), this->row.of[0]) * (2 * this->parameters.share)};
  }
};

template <class V>
struct LossAndTargetGradient : SweepDefaults<0, false, 2, kLoss> {
  using Parameters = CrossEntropyParameters<typename V::Lane>;

  static ACTMATH_INLINE Results<V, 2> constants(const Parameters& parameters, const RowsInLanes<V>& row) {
    const RowExponential<V> exponential(parameters, RowExponential<V>::constants(parameters, row));
    const auto counts = row[kRowCounts] > 0;
    const V& m = exponential.m();
    const V logit = select(counts, row[kTargetLogit], m);
    const V r = exponential.others_over_largest(row);
    V loss = log_one_plus(r);
    V shortfall = select(logit == m, -r / (r + 1), exponential.of_scaled(logit) / at_least(row[kAllTerms], 1) - 1);
    if (parameters.smoothing == 0) {
      loss = loss + (m - logit);
    } else {
      constexpr typename V::Lane kHalf = 0.5;
      if (parameters.confidence > 0) loss = fma(m * kHalf - logit * kHalf, 2 * parameters.confidence, loss);
      loss = loss + row[kMeanGap];
      shortfall = shortfall + (parameters.smoothing - parameters.share);
    }
    return {{only_where(counts, loss), only_where(counts, shortfall * row[kRowSeed])}};
  }
};

// The operands are x, target, dloss, loss and dx. Any of the last three may be skipped. x holds elements of type S.
template <class S, class T = ComputeOf<S>>
struct CrossEntropyProgram {
  using Parameters = CrossEntropyParameters<T>;

  template <class Rows>
  static void run(const Parameters& parameters, Rows& rows) {
    Index targets[RowStatistics<T>::kMaxRows];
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
    if (derives) rows.read_rows(2, kRowSeed);
    find_maxima(parameters, rows);
    if (parameters.smoothing > 0) {
      rows.for_each_piece([&] {
        const auto& logits = rows.input(0);
        rows.template sweep<MeanGap>(parameters, logits, logits);
      });
    }
    sum_terms<true, 2>(parameters, rows);
    rows.template derive<LossAndTargetGradient>(parameters);
    rows.write_rows(3, kLoss);
    if (!derives) return;
    rows.for_each_piece([&] {
      const auto& terms = terms_of_piece<2>(parameters, rows);
      rows.template sweep<ScaledProbabilities>(parameters, terms, terms, rows.output());
      rows.scatter(kTargetGradient, targets);
      rows.finish_piece();
    });
  }
};

ACTMATH_END_DETAIL
