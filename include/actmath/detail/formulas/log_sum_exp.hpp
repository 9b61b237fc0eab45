// LogSumExp: y = m + ln(1 + the sum of e^(x - m) without the largest term), and dx = dy p.
#pragma once

#include "softmax.hpp"

ACTMATH_BEGIN_DETAIL

// Further statistics of a row.
inline constexpr int kRowSeed = 3;    // its dy
inline constexpr int kRowResult = 4;  // its y; until that is known, its true maximum
inline constexpr int kRowCounts = 5;  // 1, or 0 where its gradient is +0 whatever it holds

template <class V>
struct LogOfSum : SweepDefaults<0, false, 1, kRowResult> {
  using T = typename V::Lane;
  using Parameters = SoftmaxParameters<T>;

  static ACTMATH_INLINE Results<V, 1> constants(const Parameters& parameters, const RowsInLanes<V>& row) {
    const RowExponential<V> exponential(parameters, RowExponential<V>::constants(parameters, row));
    return {{row[kRowResult] + log_one_plus(exponential.others_over_largest(row))}};
  }
};

template <class T>
struct SharedGradientParameters : SoftmaxParameters<T> {
  T share = 0;  // what every element gives up of its probability
};

// From terms to dy (p - share). Where that difference is 0, it adds nothing, even beside an infinite dy.
template <class V>
struct ScaledProbabilities : PlainSweep<V, 4, SweepDefaults<1, true>, SharedGradientParameters<typename V::Lane>> {
  using ScaledProbabilities::PlainSweep::PlainSweep;

  static ACTMATH_INLINE Results<V, 4> constants(const SoftmaxParameters<typename V::Lane>& parameters,
                                                const RowsInLanes<V>& row) {
    auto reciprocal = Probabilities<V>::constants(parameters, row);
    return {{reciprocal.of[0], reciprocal.of[1], row[kRowSeed], row[kRowCounts]}};
  }

  ACTMATH_INLINE Swept<V> operator()(const V& term, const V& /*unused*/) const {
    const V* const of_row = this->row.of;
    const V difference = Probabilities<V>::of(term, of_row[0], of_row[1]) - this->parameters.share;
    return {zero_where((difference == 0) | (of_row[3] == 0), difference * of_row[2])};
  }
};

// The operands are x, y and no output.
template <class T>
struct LogSumExpForward {
  using Parameters = SoftmaxParameters<T>;

  template <class Rows>
  static void run(const Parameters& parameters, Rows& rows) {
    find_maxima(parameters, rows);
    for (Index row = 0; row < rows.count(); ++row)
      rows.statistic(kRowResult)[row] = rows.length() > 0 ? rows.statistic(kMaximum)[row] : -inf<T>();
    sum_terms<false, 2>(parameters, rows);
    rows.template derive<LogOfSum>(parameters);
    rows.write_rows(1, kRowResult);
  }
};

// The operands are x, dy and dx.
template <class T>
struct LogSumExpBackward {
  using Parameters = SharedGradientParameters<T>;

  template <class Rows>
  static void run(const Parameters& parameters, Rows& rows) {
    rows.read_rows(1, kRowSeed);
    find_maxima(parameters, rows);
    T* const maxima = rows.statistic(kMaximum);
    for (Index row = 0; row < rows.count(); ++row) {
      if (maxima[row] < -Format<T>::kMax) maxima[row] = 0;
      if (maxima[row] > Format<T>::kMax) rows.statistic(kRowSeed)[row] = quiet_nan<T>();  // for the infinite elements
      rows.statistic(kRowCounts)[row] = 1;
    }
    sum_terms<true, 1>(parameters, rows);
    rows.for_each_piece([&] {
      const auto& terms = terms_of_piece<1>(parameters, rows);
      rows.template sweep<ScaledProbabilities>(parameters, terms, terms, rows.output());
      rows.finish_piece();
    });
  }
};

ACTMATH_END_DETAIL
