// LogSumExp: y = m + ln(1 + the sum of e^(x - m) without the largest term), and dx = dy p.
#pragma once

#include "softmax.hpp"

ACTMATH_BEGIN_DETAIL

// Further statistics of a row.
inline constexpr int kRowSeed = 4;    // its dy
inline constexpr int kRowResult = 5;  // its y
inline constexpr int kRowCounts = 6;  // 1, or 0 where its gradient is +0 whatever it holds

template <class V>
struct LogOfSum : SweepDefaults<0, 0, kRowResult> {
  static constexpr bool kIsPerRow = true;
  using T = typename V::Lane;
  using Parameters = SoftmaxParameters<T>;

  static ACTMATH_INLINE Results<V, 1> constants(const Parameters& parameters, const RowsInLanes<V>& row) {
    const RowExponential<V> exponential(parameters, RowExponential<V>::constants(parameters, row));
    return {{row[kMaximum] + log_one_plus(exponential.others_over_largest(row))}};
  }
};

template <class T>
struct SharedGradientParameters : SoftmaxParameters<T> {
  T share = 0;  // what every element gives up of its probability
};

// From terms to dy (p - share). Where that difference is 0, it adds nothing, even beside an infinite dy.
template <class V>
struct ScaledProbabilities : PlainSweep<V, 4, SweepDefaults<1, 1>, SharedGradientParameters<typename V::Lane>> {
  using ScaledProbabilities::PlainSweep::PlainSweep;

  static ACTMATH_INLINE Results<V, 4> constants(const SoftmaxParameters<typename V::Lane>& parameters,
                                                const RowsInLanes<V>& row) {
    auto reciprocal = Probabilities<V>::constants(parameters, row);
    return {{reciprocal.of[0], reciprocal.of[1], row[kRowSeed], row[kRowCounts]}};
  }

  ACTMATH_INLINE Results<V, 1> operator()(const V* term) const {
    const V* const of_row = this->row.of;
    return {{scaled(Probabilities<V>::of(*term, of_row[0], of_row[1]) - this->parameters.share, of_row)}};
  }

  static ACTMATH_INLINE V scaled(const V& difference, const V* of_row) {
    return zero_where((difference == 0) | (of_row[3] == 0), difference * of_row[2]);
  }
};

ACTMATH_END_DETAIL
