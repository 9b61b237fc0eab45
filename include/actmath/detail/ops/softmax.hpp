// Softmax and LogSoftmax. With s = scale x and m the row's largest s,
//   p = e^(s - m) / sum of e^(s - m),   ln p = (s - m) - ln(1 + the sum without the largest term).
#pragma once

#include "row_exponential.hpp"

ACTMATH_BEGIN_DETAIL

// The operands are x or y, in a backward pass dy, with kMasked the bools of a mask, and last the output.
template <class S, int kTensors, bool kMasked, class T = ComputeOf<S>>
struct SoftmaxOp : RowOp<T> {
  static constexpr int kInputs = kTensors + (kMasked ? 1 : 0);
  static constexpr int kOperands = kInputs + 1;
  static constexpr int kBools = kMasked ? kTensors : -1;
  static constexpr OperandSet kVaryingInputs{(1U << kTensors) - 1};

  T scale;

  static ACTMATH_INLINE T masked_input() { return -inf<T>(); }

  // A row that keeps nothing gets the maximum 0, which makes all its terms 0.
  template <class Rows>
  [[nodiscard]] ACTMATH_INLINE RowExponential<Rows, S> exponential_of(const Rows& rows) const {
    auto maximum = row_max(rows, [](const auto& at) ACTMATH_INLINE_LAMBDA { return at(Input<S, 0>{}); });
    if constexpr (kMasked) {
      if (!rows.holds_for_all([&](const auto& at) ACTMATH_INLINE_LAMBDA { return at(maximum) >= -Format<T>::kMax; })) {
        const auto keeps =
            row_max(rows, [](const auto& at) ACTMATH_INLINE_LAMBDA { return at.where_kept(at.constant(1)); });
        rows.each_row([&](const auto& at)
                          ACTMATH_INLINE_LAMBDA { at.store(maximum, only_where(at(keeps) > 0, at(maximum))); });
      }
    }
    return RowExponential<Rows, S>::of(rows, maximum, scale, /*takes_limits=*/false);
  }
};

template <class S, bool kLog, bool kMasked>
struct SoftmaxForward : SoftmaxOp<S, 1, kMasked> {
  static constexpr int kSumsPerSweep = kLog ? 2 : 1;
  static constexpr int kScratchRows = kLog ? 0 : 1;
  static constexpr bool kScratchMayBeOutput = !kLog && !kIs16Bit<S>;
  static constexpr bool kPrefetches = kLog;

  template <class Rows>
  ACTMATH_INLINE void operator()(const Rows& rows) const {
    const Input<S, 0> x{};
    const Output<S, SoftmaxForward::kInputs> y{};
    auto exponential = this->exponential_of(rows);
    exponential.template sum_terms</*kKeeps=*/!kLog, /*kLesser=*/kLog>(rows);
    if constexpr (kLog) {
      const auto log_of_sum = rows.per_row(
          [&](const auto& at) ACTMATH_INLINE_LAMBDA { return log_one_plus(exponential.others_over_largest(at)); });
      const auto store = [&](const auto& at, const auto& element) ACTMATH_INLINE_LAMBDA {
        at.store(y, (exponential.scaled(at, element) - at(exponential.m())) - at(log_of_sum));
      };
      rows.each([&](const auto& at) ACTMATH_INLINE_LAMBDA { store(at, at(x)); },
                [&](const auto& at) ACTMATH_INLINE_LAMBDA { store(at, at.constant(this->masked_input())); });
    } else {
      rows.each([&](const auto& at) ACTMATH_INLINE_LAMBDA { at.store(y, exponential.probability(at)); },
                [&](const auto& at)
                    ACTMATH_INLINE_LAMBDA { at.store(y, exponential.probability(at, at.constant(0))); });
    }
  }
};

// Softmax has dx = scale p (dy - sum of p dy), and LogSoftmax has dx = scale (dy - p sum of dy). A probability of 0
// adds nothing, even beside an infinity. Only a row whose sum is huge or NaN can meet that case.
template <class S, bool kLog, int kDx, class Rows, class Probability, class T = typename Rows::Lane>
ACTMATH_INLINE void softmax_gradient(const Rows& rows, T scale, const Probability& probability) {
  const Input<S, 1> dy{};
  const Output<S, kDx> dx{};
  bool zero_absorbs = false;
  const auto term = [&](const auto& at) ACTMATH_INLINE_LAMBDA {
    if constexpr (kLog) {
      return terms_of(at(dy));
    } else {
      auto p = probability(at);
      auto product = p * at(dy);
      return terms_of(ACTMATH_LIKELY(!zero_absorbs) ? product : zero_where(p == 0, product));
    }
  };
  typename Rows::Values dot;
  const auto is_ordinary = [&](const auto& at) ACTMATH_INLINE_LAMBDA {
    return abs(at(dot)) <= Format<T>::kMax / Format<T>::kIntegers / 8;
  };
  while (true) {
    rows.template reduce<Reduce::kSum>(term, dot);
    if (zero_absorbs || rows.holds_for_all(is_ordinary)) break;
    zero_absorbs = true;
  }

  const auto store = [&](const auto& at) ACTMATH_INLINE_LAMBDA {
    auto p = probability(at);
    auto seed = at(dy);
    auto gradient = kLog ? fma(-p, at(dot), seed) : p * (seed - at(dot));
    if (!ACTMATH_LIKELY(!zero_absorbs))
      gradient = select((p == 0) & !is_number(gradient), kLog ? seed : at.constant(0), gradient);
    // From logarithms, the critical path is so long that a product with 1 would show.
    if (!kLog || !ACTMATH_LIKELY(scale == 1)) gradient = gradient * scale;
    at.store(dx, at.where_kept(gradient));
  };
  rows.each(store, [&](const auto& at) ACTMATH_INLINE_LAMBDA { at.store(dx, at.constant(0)); });
}

template <class S, bool kLog, bool kMasked>
struct SoftmaxBackward : SoftmaxOp<S, 2, kMasked> {
  static constexpr int kScratchRows = 1;
  static constexpr bool kScratchMayBeOutput = !kIs16Bit<S>;

  template <class Rows>
  ACTMATH_INLINE void operator()(const Rows& rows) const {
    auto exponential = this->exponential_of(rows);
    exponential.template sum_terms</*kKeeps=*/true, /*kLesser=*/false>(rows);
    softmax_gradient<S, kLog, SoftmaxBackward::kInputs>(
        rows, this->scale, [&](const auto& at) ACTMATH_INLINE_LAMBDA { return exponential.probability(at); });
  }
};

template <class S, bool kLog, bool kMasked, class T = ComputeOf<S>>
struct SoftmaxBackwardFromOutput : SoftmaxOp<S, 2, kMasked> {
  static constexpr int kGroupBytes = kLog ? kSecondLevelCacheBytes : kFirstLevelCacheBytes;

  static ACTMATH_INLINE T masked_input() { return kLog ? -inf<T>() : 0; }

  template <class Rows>
  ACTMATH_INLINE void operator()(const Rows& rows) const {
    softmax_gradient<S, kLog, SoftmaxBackwardFromOutput::kInputs>(
        rows, this->scale, [](const auto& at) ACTMATH_INLINE_LAMBDA {
          auto y = at(Input<S, 0>{});
          if constexpr (kLog) {
            auto shift = exp_shift(at.constant(0), T(1), false);
            return shifted_exp(at_most(y, 0), shift.floor, shift.shifter) * kUnlift<T>;
          } else {
            return y;
          }
        });
  }
};

ACTMATH_END_DETAIL
