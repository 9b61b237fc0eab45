// The register loop of a sweep whose vectors lie across the rows, with one row in each lane. It takes the chains of the
// rows one after the other, so it adds in the same order as the loop along the rows.
#pragma once

#include "lines.hpp"

ACTMATH_BEGIN_DETAIL

template <class V, class Sweep, bool kMasked>
class SweepAcross {
  using T = typename V::Lane;
  using OfRows = Chains<Sweep, V>;
  static constexpr int kLanes = V::kLanes, kTotals = kTotalsOfRow<V>;
  static constexpr Index kDoubles = OfRows::Total::kDoubles;

 public:
  // Runs the rows of a piece from `first` on, and their elements from `from` up to `to`. A sum takes all elements.
  static ACTMATH_INLINE void run(const Piece<T>& piece, const Strip<T>* const* strips, Index first, Index from,
                                 [[maybe_unused]] Index to, const Sweep& sweep) {
    const SweepAcross rows(piece, strips, first, sweep);
    OfRows chains;
    chains.for_each([&](auto at, int which, V& chain, auto& /*totals*/) ACTMATH_INLINE_LAMBDA {
      if (OfRows::template kIsMaximum<only_index(at)> && (!piece.starts_rows || from > 0))
        chain = V::load(piece.statistic(which, first));
    });
    if constexpr (OfRows::kHasSums) {
      rows.sum(first, chains);
    } else {
      for (Index j = larger(from, rows.start_); j < smaller(to, rows.stop_); ++j) chains.add(rows.element(j));
    }
    chains.for_each([&](auto at, int which, const V& chain, auto& /*totals*/) ACTMATH_INLINE_LAMBDA {
      if (OfRows::template kIsMaximum<only_index(at)>) chain.store(piece.statistic(which, first));
    });
    if (from == 0) rows.lines_.fill(sweep, 0, rows.start_), rows.lines_.fill(sweep, rows.stop_, piece.length);
  }

 private:
  ACTMATH_INLINE SweepAcross(const Piece<T>& piece, const Strip<T>* const* strips, Index first, const Sweep& sweep)
      : piece_(piece),
        sweep_(sweep),
        lines_(strips, piece.keep, first),
        begin_(piece.begin + first * piece.step),
        end_(piece.end + first * piece.step),
        start_(kMasked ? piece.within(begin_) : 0),
        stop_(kMasked ? piece.within(end_ + (kLanes - 1) * piece.step) : piece.length),
        prefetches_(!piece.starts_rows || !piece.ends_rows) {}

  [[nodiscard]] ACTMATH_INLINE auto element(Index j) const {
    const bool in_range = j >= begin_ + (kLanes - 1) * piece_.step && j < end_;
    auto results = lines_.template visit<V>(sweep_, j, in_range, [&]() ACTMATH_INLINE_LAMBDA {
      return (lane_numbers<V>() <= static_cast<T>(j - begin_)) & (lane_numbers<V>() > static_cast<T>(j - end_));
    });
    lines_.store(j, results.of);
    if (prefetches_) lines_.prefetch_next_rows(j);
    return results;
  }

  // A short row has one chain and one total. Longer rows have their totals in memory, where they wait for the last
  // piece.
  ACTMATH_INLINE void sum(Index first, OfRows& chains) const {
    const bool is_whole = piece_.starts_rows && piece_.ends_rows, is_short = is_whole && piece_.length < kShortRow;
    const Index totals = is_short ? 1 : kTotals, count = is_short ? 1 : kLanes;
    double memory[Sweep::kFound][kTotals * kDoubles];
    const auto for_each_sum = [&](const auto& use) ACTMATH_INLINE_LAMBDA {
      chains.for_each([&](auto at, int which, V& /*chain*/, auto& total) ACTMATH_INLINE_LAMBDA {
        if constexpr (!OfRows::template kIsMaximum<only_index(at)>)
          use(which, total, is_whole ? memory[only_index(at)] : piece_.totals_of(which, first));
      });
    };
    for (Index k = 0; k < totals; ++k) {
      for_each_sum([&](int /*which*/, auto& total, double* held) ACTMATH_INLINE_LAMBDA {
        total.high = total.low = 0;
        if (!piece_.starts_rows) total.load(held + k * kDoubles);
      });
      for (Index start = start_ & -(count * OfRows::kDepth), chain = k; start < stop_;) {
        add_run(chains, start, chain, count);
        chain += kTotals;
        if (chain >= count) chain = k, start += count * OfRows::kDepth;
      }
      for_each_sum([&](int /*which*/, auto& total, double* held) ACTMATH_INLINE_LAMBDA {
        if (piece_.ends_rows) total.high = total.value();
        total.store(held + k * kDoubles);
      });
    }
    if (!piece_.ends_rows) return;
    for_each_sum([&](int which, auto& /*total*/, double* held)
                     ACTMATH_INLINE_LAMBDA { add_by_halves(held, totals, piece_.statistic(which, first)); });
  }

  // Adds the terms that one of `count` chains takes between two flushes, of the elements from `start` on.
  ACTMATH_INLINE void add_run(OfRows& chains, Index start, Index chain, Index count) const {
    const Index whole = piece_.length & -count;
    // Along the row, this chain's lane of the last vector would hold this element. It counts if it is none of the whole
    // vectors.
    const Index last = piece_.length - count + chain;
    const bool takes_last = last >= whole && last < stop_;
    const Index end =
        smaller(start + count * OfRows::kDepth, takes_last ? piece_.length : smaller(whole, stop_ - chain));
    for (Index i = start; i < end; i += count) {
      const Index j = smaller(i + chain, last);
      if (!kMasked || j >= start_) chains.add(element(j));
    }
    chains.flush();
  }

  static ACTMATH_INLINE void add_by_halves(double* totals, Index count, T* sum) {
    using D = Doubles<V>;
    for (Index half = count / 2 * kDoubles; half >= kDoubles; half /= 2) {
      for (double* p = totals; p < totals + half; p += kDoubles) (D::load(p) + D::load(p + half)).store(p);
    }
    from_double<V>(D::load(totals)).store(sum);
  }

  const Piece<T>& piece_;
  const Sweep& sweep_;
  Lines<V, Sweep, kMasked, true> lines_;
  Index begin_, end_;   // the range that the first row keeps, which may lie outside of the piece
  Index start_, stop_;  // the range of the piece in which any row keeps an element
  bool prefetches_;
};

ACTMATH_END_DETAIL
