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
inline constexpr int kMeanGap = 3;  // e mean(m - x)
inline constexpr int kLoss = kMeanGap;  // which it replaces
inline constexpr int kTargetGradient = 7;

template <class T>
struct CrossEntropyParameters : SharedGradientParameters<T> {
  T smoothing, confidence;  // e and 1 - e
};

// Halves keep the difference from overflowing.
template <class V>
struct MeanGap : PlainSweep<V, 1, SweepDefaults<1, 0, kMeanGap>, CrossEntropyParameters<typename V::Lane>> {
  using T = typename V::Lane;
  using MeanGap::PlainSweep::PlainSweep;

  static ACTMATH_INLINE Results<V, 1> constants(const SoftmaxParameters<T>& /*unused*/, const RowsInLanes<V>& row) {
    return {{row[kMaximum] * T(0.5)}};
  }

  ACTMATH_INLINE Results<V, 1> operator()(const V* x) const {
    return {{fma(*x, T(-0.5), this->row.of[0]) * (2 * this->parameters.share)}};
  }
};

template <class V>
struct LossAndTargetGradient : SweepDefaults<0, 0, kLoss, kTargetGradient> {
  static constexpr bool kIsPerRow = true;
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

ACTMATH_END_DETAIL
