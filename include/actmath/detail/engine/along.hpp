// The register loop of a sweep whose vectors lie along the rows.
#pragma once

#include "lines.hpp"

ACTMATH_BEGIN_DETAIL

template <class V, class Sweep, bool kMasked>
struct SweepAlong {
  using T = typename V::Lane;
  using OfRow = Chains<Sweep, V, VecOf<typename V::Backend, double, kTotalsOfRow<V>>>;
  using Line = Lines<V, Sweep, kMasked, false>;
  static constexpr int kLanes = V::kLanes;

  // Runs the rows of a piece from `first` on, one for each lane of the constants.
  template <class Constants, int... k>
  static ACTMATH_INLINE void run(const Piece<T>& piece, const Strip<T>* const* strips, Index first,
                                 const typename Sweep::Parameters& parameters, const Constants& constants,
                                 Indices<k...> /*unused*/) {
    T each[sizeof...(k)][kLanes];
    (constants.of[k].store(each[k]), ...);
    Line line(strips, piece.keep, first);
    for (Index row = first, end = smaller<Index>(piece.rows, first + kLanes); row < end; ++row, line.move_to_next_row()) {
      OfRow chains;
      if (!ACTMATH_LIKELY(piece.starts_rows)) {
        chains.for_each([&](auto at, int which, V& chain, auto& totals) ACTMATH_INLINE_LAMBDA {
          if (OfRow::template kIsMaximum<only_index(at)>) return void(chain = *piece.statistic(which, row));
          totals.load(piece.totals_of(which, row));
        });
      }
      run_row(Sweep(parameters, Constants{{V(each[k][row - first])...}}), line, piece.length,
              piece.within(piece.begin + row * piece.step), piece.within(piece.end + row * piece.step), chains);
      chains.for_each([&](auto at, int which, const V& chain, const auto& totals) ACTMATH_INLINE_LAMBDA {
        if constexpr (OfRow::template kIsMaximum<only_index(at)>) {
          *piece.statistic(which, row) = chain.largest();
        } else if (ACTMATH_LIKELY(piece.ends_rows)) {
          *piece.statistic(which, row) = static_cast<T>(totals.value().total());
        } else {
          totals.store(piece.totals_of(which, row));
        }
      });
    }
  }

  // Runs one row of at least a vector, of which a mask keeps the elements from `begin` up to `end`. What follows the
  // whole vectors lies in a last one, which overlaps them. It is computed first, since they may overwrite its input.
  static ACTMATH_INLINE void run_row(const Sweep& sweep, const Line& line, Index length, Index begin, Index end,
                                     OfRow& chains) {
    const Index whole = length & -kLanes;
    const Index start = kMasked ? smaller(begin & -kLanes, whole) : 0;
    const Index stop = kMasked ? smaller((end + kLanes - 1) & -kLanes, whole) : whole;
    // The vectors that start at so many places from `begin` on are within the range.
    const auto inner = static_cast<std::uint64_t>(larger<Index>(end - begin - (kLanes - 1), 0));
    const std::uint64_t unmasked = line.has_keep() ? 0 : inner;
    const auto visit = [&](Index j) ACTMATH_INLINE_LAMBDA {
      const auto place = static_cast<std::uint64_t>(j - begin);
      return line.visit(sweep, j, place >= unmasked, place < inner, [&]() ACTMATH_INLINE_LAMBDA {
        return (lane_numbers<V>() >= static_cast<T>(begin - j)) & (lane_numbers<V>() < static_cast<T>(end - j));
      });
    };

    const bool has_last = whole < length;
    typename Line::Swept last{};
    if (has_last) last = visit(length - kLanes), drop_terms(last, kLanes - (length - whole));
    Index j = start;
    const auto step = [&]() ACTMATH_INLINE_LAMBDA {
      auto results = visit(j);
      line.store(j, results), chains.add(results), j += kLanes;
    };
    constexpr Index kRun = OfRow::kDepth * kLanes;
    for (Index flush_at = OfRow::kHasSums ? (start & -kRun) + kRun : length + 1;; flush_at += kRun) {
      const Index run_end = smaller(flush_at, stop);
      if constexpr (Sweep::kIsCheap && !kMasked) {
        while (j + 4 * kLanes <= run_end) step(), step(), step(), step();
      }
      while (j < run_end) step();
      if (j < flush_at || (j == stop && !has_last)) break;
      chains.flush();
    }
    // Where the row's last run starts beyond `stop`, the last vector is masked.
    if (has_last) chains.add(last);
    chains.flush();
    line.fill(sweep, 0, start), line.fill(sweep, larger(start, stop), whole);
    if (has_last) line.store(length - kLanes, last);
  }

 private:
  // The first `count` lanes belong to another vector, so they add nothing to a sum.
  static ACTMATH_INLINE void drop_terms(typename Line::Swept& results, Index count) {
    ACTMATH_UNROLL
    for (int k = 0; k < Sweep::kFound; ++k) {
      V& term = results.of[Sweep::kOutputs + k];
      if ((Sweep::kMaxima >> k & 1U) == 0) term = zero_where(lane_numbers<V>() < static_cast<T>(count), term);
    }
  }
};

ACTMATH_END_DETAIL
