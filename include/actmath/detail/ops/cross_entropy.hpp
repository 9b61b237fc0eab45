// CrossEntropy of n logits x, with the class t, the smoothing e and class weights w, which are 1 by default. With m the
// largest logit, r the sum of the other terms over that one's, and the mass a = (1 - e) w_t + e mean(w),
//   loss = a ln(1 + r) + (1 - e) w_t (m - x_t) + e mean(w (m - x)),
//   dx = dloss (a p - e w / n - (1 - e) w_t [at t]).
// No term of the loss is negative, and where x_t is m, p_t - 1 is -r / (1 + r). So nothing cancels when the answer is
// sure. A class of weight 0 adds nothing, even where its logit is -inf.
#pragma once

#include "log_sum_exp.hpp"

ACTMATH_BEGIN_DETAIL

// Further statistics of a row.
inline constexpr int kMeanGap = 3;  // e mean(w (m - x))
inline constexpr int kLoss = kRowResult;
inline constexpr int kTargetLogit = 7;
inline constexpr int kTargetGradient = 8;
inline constexpr int kTargetWeight = 9;

template <class T>
struct CrossEntropyParameters : SharedGradientParameters<T> {
  T smoothing, confidence;  // e and 1 - e
  T smoothed_weight;        // e mean(w)
};

template <bool kWeighted>
struct CrossEntropySweeps {
  template <class V>
  using Parameters = CrossEntropyParameters<typename V::Lane>;

  template <class V>
  static ACTMATH_INLINE V mass(const Parameters<V>& parameters, const RowsInLanes<V>& row) {
    return kWeighted ? fma(row[kTargetWeight], parameters.confidence, V(parameters.smoothed_weight)) : V(1);
  }

  // Its inputs are x, and then any weights. Halves keep the difference from overflowing.
  template <class V>
  struct MeanGap : PlainSweep<V, 1, SweepDefaults<1 + kWeighted, 0, kMeanGap>, Parameters<V>> {
    using T = typename V::Lane;
    static constexpr bool kBroadcasts = kWeighted;
    using MeanGap::PlainSweep::PlainSweep;

    static ACTMATH_INLINE Results<V, 1> constants(const SoftmaxParameters<T>& /*unused*/, const RowsInLanes<V>& row) {
      return {{row[kMaximum] * T(0.5)}};
    }

    ACTMATH_INLINE Results<V, 1> operator()(const V* inputs) const {
      const V half_gap = fma(inputs[0], T(-0.5), this->row.of[0]), &weight = inputs[kWeighted];
      if constexpr (kWeighted) return {{zero_where(weight == 0, half_gap) * (weight * (2 * this->parameters.share))}};
      return {{half_gap * (2 * this->parameters.share)}};
    }
  };

  template <class V>
  struct LossAndTargetGradient : SweepDefaults<0, 0, kLoss, kTargetGradient> {
    static constexpr bool kIsPerRow = true;
    using Parameters = CrossEntropySweeps::Parameters<V>;

    static ACTMATH_INLINE Results<V, 2> constants(const Parameters& parameters, const RowsInLanes<V>& row) {
      const RowExponential<V> exponential(parameters, RowExponential<V>::constants(parameters, row));
      const auto counts = row[kRowCounts] > 0;
      const V& m = exponential.m();
      const V weight = kWeighted ? row[kTargetWeight] : V(1), logit = select(counts, row[kTargetLogit], m);
      const V weighed_logit = kWeighted ? select(weight == 0, m, logit) : logit;
      const V r = exponential.others_over_largest(row);
      V loss = log_one_plus(r) * mass(parameters, row);
      const V p = exponential.of_scaled(logit) / at_least(row[kAllTerms], 1);
      V shortfall = select(logit == m, -r / (r + 1), p - 1) * mass(parameters, row);
      if (parameters.smoothing == 0) {
        loss = loss + (m - weighed_logit) * weight;
      } else {
        constexpr typename V::Lane kHalf = 0.5;
        if (parameters.confidence > 0)
          loss = fma(m * kHalf - weighed_logit * kHalf, weight * (2 * parameters.confidence), loss);
        loss = loss + row[kMeanGap];
        shortfall = shortfall + (parameters.smoothed_weight - weight * parameters.share);
        // Where the target is unlikely, the two parts of that sum would cancel.
        const V wanted = weight * -(parameters.confidence + parameters.share);
        shortfall = select(p + p < 1, fma(p, mass(parameters, row), wanted), shortfall);
      }
      return {{only_where(counts, loss), only_where(counts, shortfall * row[kRowSeed])}};
    }
  };
};

// From terms and weights to dx, as ScaledProbabilities is without weights.
template <class V>
struct WeightedProbabilities : PlainSweep<V, 5, SweepDefaults<2, 1>, CrossEntropyParameters<typename V::Lane>> {
  static constexpr bool kBroadcasts = true;
  using WeightedProbabilities::PlainSweep::PlainSweep;

  static ACTMATH_INLINE Results<V, 5> constants(const CrossEntropyParameters<typename V::Lane>& parameters,
                                                const RowsInLanes<V>& row) {
    auto c = ScaledProbabilities<V>::constants(parameters, row);
    return {{c.of[0], c.of[1], c.of[2], c.of[3], CrossEntropySweeps<true>::mass(parameters, row)}};
  }

  ACTMATH_INLINE Results<V, 1> operator()(const V* inputs) const {
    const V* const of_row = this->row.of;
    const V p = Probabilities<V>::of(inputs[0], of_row[0], of_row[1]);
    return {{ScaledProbabilities<V>::scaled(fma(p, of_row[4], inputs[1] * -this->parameters.share), of_row)}};
  }
};

ACTMATH_END_DETAIL
