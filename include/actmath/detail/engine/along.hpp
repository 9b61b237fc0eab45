// The register loop of a sweep whose vectors lie along the rows.
#pragma once

#include "line.hpp"

ACTMATH_BEGIN_DETAIL

// Has all bits set in its first `count` lanes, and none in the others.
template <class V, int... kLane>
ACTMATH_HIDDEN ACTMATH_INLINE V first_lanes(Index count, Indices<kLane...> /*unused*/) {
  using Word = typename V::Word;
  static constexpr Word kOnesThenZeros[2 * V::kLanes] = {~Repeat<Word, kLane>{0}...};
  return V::load(reinterpret_cast<const typename V::Lane*>(kOnesThenZeros + V::kLanes - count));
}

template <class V, class Sweep, bool kCausal>
struct SweepAlong {
  using T = typename V::Lane;
  using OfRow = Chains<Sweep, V, VecOf<typename V::Backend, double, kTotalsOfRow<V>>>;
  static constexpr int kLanes = V::kLanes;

  // Runs the rows of a piece from `first` on, one for each lane of the constants.
  template <class Constants, int... k>
  static ACTMATH_INLINE void run(const Piece<T>& piece, RowStatistics<T>& statistics, Index first,
                                 const typename Sweep::Parameters& parameters, const Constants& constants,
                                 Indices<k...> /*unused*/) {
    constexpr Index kDoubles = OfRow::Total::kDoubles;
    T each[sizeof...(k)][kLanes];
    (constants.of[k].store(each[k]), ...);
    Line<T> at = line_of(piece, first);
    const Index a_stride = piece.a->tile.outerStride() / Index{sizeof(T)};
    const Index b_stride = piece.b->tile.outerStride() / Index{sizeof(T)};
    const Index out_stride = piece.out->tile.outerStride() / Index{sizeof(T)};
    const Index end = smaller<Index>(piece.rows, first + kLanes);
    for (Index row = first;; at.a += a_stride, at.b += b_stride, at.out += out_stride) {
      OfRow chains;
      if (!ACTMATH_LIKELY(piece.starts_rows)) {
        chains.maximum = statistics.of[Sweep::kFirstStatistic][row];
        chains.load_totals(statistics.totals_of(row, kDoubles));
      }
      run_row(Sweep(parameters, Constants{{V(each[k][row - first])...}}), at, piece.length,
              kCausal ? piece.kept_of(row) : piece.length, chains);
      if constexpr (Sweep::kFindsMaximum) statistics.of[Sweep::kFirstStatistic][row] = chains.maximum.largest();
      chains.store_totals(statistics.totals_of(row, kDoubles));
      if (++row == end) break;
    }
    // In a loop of their own, the long chains of operations that add up each row's totals overlap.
    for (Index row = first; OfRow::kSums > 0 && piece.ends_rows && row < end; ++row) {
      OfRow chains;
      chains.load_totals(statistics.totals_of(row, kDoubles));
      if constexpr (OfRow::kSums > 0)
        statistics.of[Sweep::kFirstStatistic][row] = static_cast<T>(chains.first_total.value().total());
      if constexpr (OfRow::kSums > 1)
        statistics.of[Sweep::kFirstStatistic + 1][row] = static_cast<T>(chains.second_total.value().total());
    }
  }

  // Runs one row of at least a vector, whose first `kept` elements count. What follows the whole vectors of those lies
  // in a last one, which may overlap them. It is computed first, since they may overwrite its input.
  static ACTMATH_INLINE void run_row(const Sweep& sweep, const Line<T>& at, Index length, Index kept, OfRow& chains) {
    constexpr MakeIndices<kLanes> kEach;
    const Index whole = kept & -kLanes;
    const Index last_start = smaller(whole, length - kLanes);
    const bool has_last = whole < length;
    Swept<V> last{0};
    if (has_last) {
      if constexpr (kCausal) {
        last = apply_masked(sweep, V::load(at.a + last_start), V::load(at.b + last_start), at.masked_a, kept < length,
                            first_lanes<V>(kept - last_start, kEach));
      } else {
        last = sweep(V::load(at.a + last_start), V::load(at.b + last_start));
      }
      if constexpr (OfRow::kSums > 0) {
        auto own = bits(first_lanes<V>(whole - last_start, kEach)) ^ ~typename V::Word{0};
        last.first = from_bits(bits(last.first) & own), last.second = from_bits(bits(last.second) & own);
      }
    }
    Index i = 0;
    // A maximum has no order to keep, so it need not wait for one chain.
    if constexpr (Sweep::kFindsMaximum) {
      const auto term = [&](Index k) ACTMATH_INLINE_LAMBDA { return sweep(V::load(at.a + i + k * kLanes), 0).first; };
      for (; i + 4 * kLanes <= whole; i += 4 * kLanes)
        chains.add({0, at_least(at_least(term(0), term(1)), at_least(term(2), term(3)))});
    }
    const Index run = OfRow::kSums > 0 ? OfRow::kDepth * kLanes : length + 1;
    for (Index flush_at = run;; flush_at += run) {
      for (const Index end = smaller(flush_at, whole); i < end; i += kLanes) {
        Swept<V> result = sweep(V::load(at.a + i), V::load(at.b + i));
        if constexpr (Sweep::kWrites) result.out.store(at.out + i);
        chains.add(result);
      }
      if (i < flush_at && has_last) chains.add(last);
      chains.flush();
      if (i < flush_at || i == length) break;
    }
    if (!Sweep::kWrites || !has_last) return;
    if constexpr (kCausal && Sweep::kWritesMasked) {
      if (whole + kLanes < length) {
        V output = masked_output<V>(sweep, at.masked_a);
        for (i = whole + kLanes; i < length - kLanes; i += kLanes) output.store(at.out + i);
        output.store(at.out + length - kLanes);
      }
    }
    last.out.store(at.out + last_start);
  }
};

ACTMATH_END_DETAIL
