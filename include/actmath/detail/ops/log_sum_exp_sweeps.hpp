// The order of the sweeps of LogSumExp.
#pragma once

#include "log_sum_exp.hpp"
#include "softmax_sweeps.hpp"

ACTMATH_BEGIN_DETAIL

// The operands are x and y.
template <class T>
struct LogSumExpForward {
  using Parameters = SoftmaxParameters<T>;
  static constexpr RowNeeds kNeeds{kRowResult + 1, 3};

  template <class Rows>
  static void run(const Parameters& parameters, Rows& rows) {
    find_maxima(parameters, rows);
    sum_terms<false, 2>(parameters, rows);
    rows.template derive<LogOfSum>(parameters);
    rows.move_rows(1, kRowResult);
  }
};

// The operands are x, dy and dx.
template <class T>
struct LogSumExpBackward {
  using Parameters = SharedGradientParameters<T>;
  static constexpr RowNeeds kNeeds{kRowCounts + 1, 2, false, true};

  template <class Rows>
  static void run(const Parameters& parameters, Rows& rows) {
    rows.move_rows(1, kRowSeed);
    find_maxima(parameters, rows);
    T* const maxima = rows.statistic(kMaximum);
    for (Index row = 0; row < rows.count(); ++row) {
      if (maxima[row] < -Format<T>::kMax) maxima[row] = 0;
      if (maxima[row] > Format<T>::kMax) rows.statistic(kRowSeed)[row] = quiet_nan<T>();  // for the infinite elements
      rows.statistic(kRowCounts)[row] = 1;
    }
    sum_terms<true, 1>(parameters, rows);
    rows.for_each_piece([&] {
      rows.template sweep<ScaledProbabilities>(parameters, terms_of_piece<1>(parameters, rows), rows.output(2));
      rows.deliver(2);
    });
  }
};

ACTMATH_END_DETAIL
