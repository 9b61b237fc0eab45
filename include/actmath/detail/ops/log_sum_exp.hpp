// LogSumExp: y = m + ln(1 + the sum of e^(x - m) without the largest term), and dx = dy p.
#pragma once

#include "row_exponential.hpp"

ACTMATH_BEGIN_DETAIL

template <class S, class T = ComputeOf<S>>
struct LogSumExpForward : RowOp<T> {
  static constexpr int kInputs = 1;
  static constexpr int kOperands = 2;
  static constexpr OperandSet kVaryingInputs{1};
  static constexpr int kSumsPerSweep = 2;

  template <class Rows>
  ACTMATH_INLINE void operator()(const Rows& rows) const {
    const Input<S, 0> x{};
    const Output<S, 1> y{};
    const auto maximum = row_max(rows, [&](const auto& at) ACTMATH_INLINE_LAMBDA { return at(x); });
    auto exponential = RowExponential<Rows, S>::of(rows, maximum, 1, true);
    exponential.template sum_terms</*kKeeps=*/false, /*kLesser=*/true>(rows);
    rows.each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA {
      at.store(y, at(maximum) + log_one_plus(exponential.others_over_largest(at)));
    });
  }
};

template <class S, class T = ComputeOf<S>>
struct LogSumExpBackward : RowOp<T> {
  static constexpr int kInputs = 2;
  static constexpr int kOperands = 3;
  static constexpr OperandSet kVaryingInputs{1};
  static constexpr int kScratchRows = 1;
  static constexpr bool kScratchMayBeOutput = !kIs16Bit<S>;

  template <class Rows>
  ACTMATH_INLINE void operator()(const Rows& rows) const {
    const Input<S, 0> x{};
    const Input<S, 1> dy{};
    const Output<S, 2> dx{};
    auto maximum = row_max(rows, [&](const auto& at) ACTMATH_INLINE_LAMBDA { return at(x); });
    // The infinite elements of a row get NaN. A row of only -inf gets the maximum 0, which makes all its terms 0.
    const auto seed = rows.per_row([&](const auto& at) ACTMATH_INLINE_LAMBDA {
      auto largest = at(maximum);
      at.store(maximum, zero_where(largest < -Format<T>::kMax, largest));
      return select(largest > Format<T>::kMax, at.constant(quiet_nan<T>()), at(dy));
    });
    auto exponential = RowExponential<Rows, S>::of(rows, maximum, 1, true);
    exponential.template sum_terms</*kKeeps=*/true, /*kLesser=*/false>(rows);
    rows.each([&](const auto& at) ACTMATH_INLINE_LAMBDA {
      auto p = exponential.probability(at);
      at.store(dx, zero_where(p == 0, p * at(seed)));
    });
  }
};

ACTMATH_END_DETAIL
