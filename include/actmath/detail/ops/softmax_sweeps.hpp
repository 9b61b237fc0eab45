// The order of the sweeps of Softmax and LogSoftmax. `Rows` is a SweptRows or a OneRow. The operands are x or y, in a
// backward pass dy, those of a mask, and last the output.
#pragma once

#include "../rows/plan.hpp"
#include "softmax.hpp"

ACTMATH_BEGIN_DETAIL

// A row that keeps nothing gets the maximum 0, which makes all its terms 0.
template <class T, class Rows>
ACTMATH_INLINE void find_maxima(const SoftmaxParameters<T>& parameters, Rows& rows) {
  rows.for_each_piece([&]() ACTMATH_INLINE_LAMBDA { rows.template sweep<FindMaximum>(parameters, rows.input(0)); });
  T* const maxima = rows.statistic(kMaximum);
  for (Index row = 0; rows.is_masked() && row < rows.count(); ++row) {
    if (maxima[row] < -Format<T>::kMax && rows.keeps_nothing(row)) maxima[row] = 0;
  }
  // Further lanes of the last vector have masks of their own.
  for (Index row = rows.count(); rows.is_masked() && row % kChains<T> != 0; ++row) {
    if (maxima[row] < -Format<T>::kMax) maxima[row] = 0;
  }
}

// Sums the terms of all pieces, and leaves them in the scratch if kWritten.
template <bool kWritten, int kSums, class T, class Rows>
ACTMATH_INLINE void sum_terms(const SoftmaxParameters<T>& parameters, Rows& rows) {
  rows.for_each_piece([&]() ACTMATH_INLINE_LAMBDA {
    rows.template sweep<Terms<kWritten, kSums>::template Sweep>(parameters, rows.input(0), rows.scratch());
  });
}

// The terms of a piece, which are computed again if the scratch has not kept them. So are their sums, which come
// out as before.
template <int kSums, class T, class Rows>
ACTMATH_INLINE decltype(auto) terms_of_piece(const SoftmaxParameters<T>& parameters, Rows& rows) {
  if (!rows.keeps_scratch())
    rows.template sweep<Terms<true, kSums>::template Sweep>(parameters, rows.input(0), rows.scratch());
  return rows.scratch();
}

// `saved(first)` gives what the sweep `Gradient` takes beside dy, where `first` says that no sweep has taken it yet.
// Only a row whose dot is huge or NaN can meet 0 times infinity, and then the dots are taken again.
template <bool kLog, template <class> class Gradient, class T, class Rows, class Saved>
ACTMATH_INLINE void write_gradient(SoftmaxParameters<T> parameters, Rows& rows, const Saved& saved) {
  constexpr auto kHuge = Format<T>::kMax / Format<T>::kIntegers / 8;
  for (bool first = true;; first = false) {
    rows.for_each_piece([&]() ACTMATH_INLINE_LAMBDA {
      if constexpr (kLog) {
        rows.template sweep<SoftmaxGradient<kLog>::template Dot>(parameters, rows.input(1));
      } else {
        rows.template sweep<SoftmaxGradient<kLog>::template Dot>(parameters, saved(first), rows.input(1));
      }
    });
    using Word = typename Format<T>::Word;
    const T* const dots = rows.statistic(kDot);
    Word carries = 0;  // into the sign bit, from a magnitude above kHuge
    for (Index row = 0, count = rows.count(); row < count; ++row)
      carries |= (bit_cast<Word>(dots[row]) & ~Format<T>::kSign) + (Format<T>::kSign - 1 - bit_cast<Word>(kHuge));
    parameters.zero_absorbs |= carries >= Format<T>::kSign;
    if (kLog || !first || !parameters.zero_absorbs) break;
  }
  rows.for_each_piece([&]() ACTMATH_INLINE_LAMBDA {
    rows.template sweep<Gradient>(parameters, saved(kLog), rows.input(1), rows.output(rows.last()));
    rows.deliver(rows.last());
  });
}

template <class T, bool kLog>
struct SoftmaxForward {
  using Parameters = SoftmaxParameters<T>;
  static constexpr RowNeeds kNeeds{3, kLog ? 3 : 2, false, !kLog};

  template <class Rows>
  static ACTMATH_INLINE void run(const Parameters& parameters, Rows& rows) {
    find_maxima(parameters, rows);
    sum_terms<!kLog, kLog ? 2 : 1>(parameters, rows);
    rows.for_each_piece([&]() ACTMATH_INLINE_LAMBDA {
      if constexpr (kLog) {
        rows.template sweep<LogProbabilities>(parameters, rows.input(0), rows.output(rows.last()));
      } else {
        rows.template sweep<Probabilities>(parameters, terms_of_piece<1>(parameters, rows), rows.output(rows.last()));
      }
      rows.deliver(rows.last());
    });
  }
};

template <class T, bool kLog>
struct SoftmaxBackward {
  using Parameters = SoftmaxParameters<T>;
  static constexpr RowNeeds kNeeds{3, 3, false, true};

  template <class Rows>
  static ACTMATH_INLINE void run(const Parameters& parameters, Rows& rows) {
    find_maxima(parameters, rows);
    sum_terms<true, 1>(parameters, rows);
    write_gradient<kLog, SoftmaxGradient<kLog>::template FromProbabilities>(
        parameters, rows, [&](bool first) ACTMATH_INLINE_LAMBDA -> decltype(auto) {
          if (first || !rows.keeps_scratch()) {
            const auto& terms = terms_of_piece<1>(parameters, rows);
            rows.template sweep<Probabilities>(parameters, terms, terms);
          }
          return rows.scratch();
        });
  }
};

template <class T, bool kLog>
struct SoftmaxBackwardFromOutput {
  using Parameters = SoftmaxParameters<T>;
  static constexpr RowNeeds kNeeds{3, 3, false, false, !kLog};

  template <class Rows>
  static ACTMATH_INLINE void run(const Parameters& parameters, Rows& rows) {
    const auto y = [&](bool /*first*/) ACTMATH_INLINE_LAMBDA -> decltype(auto) { return rows.input(0); };
    if constexpr (kLog) {
      write_gradient<kLog, SoftmaxGradient<kLog>::template FromLogarithms>(parameters, rows, y);
    } else {
      write_gradient<kLog, SoftmaxGradient<kLog>::template FromProbabilities>(parameters, rows, y);
    }
  }
};

ACTMATH_END_DETAIL
