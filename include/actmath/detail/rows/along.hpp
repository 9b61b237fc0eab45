// The register loop of a sweep whose vectors lie along the rows.
#pragma once

#include "lines.hpp"

ACTMATH_BEGIN_DETAIL

template <class V, template <class> class SweepOf, bool kMasked>
struct SweepAlong {
  using T = typename V::Lane;
  using Sweep = SweepOf<V>;
  using D = VecOf<typename V::Backend, double, kTotalsOfRow<V>>;
  using OfRow = Chains<Sweep, V, D>;
  using Line = Lines<V, Sweep, kMasked, false>;
  static constexpr int kLanes = V::kLanes;
  // Two vectors at a time overlap better in the CPU, where there are registers for them.
  using Block = VecOf<typename V::Backend, T,
                      kOptimised && kFuses<V> && V::kCount <= (Sweep::kIsCheap ? 2 : 1) ? 2 * kLanes : kLanes>;

  // The length of some rows, and the ranges in which a mask keeps elements of any of them, and of all.
  struct Extent {
    Index length, any_begin = 0, all_begin = 0, all_end = 0, any_end = 0;
  };

  // Runs the rows of a piece from `first` on, one for each lane of the constants. The lanes of each row are combined in
  // a loop of their own, where the latencies of several rows overlap.
  template <class Constants, int... k>
  static ACTMATH_INLINE void run(const Piece<T>& piece, const Strip<T>* const* strips, Index first,
                                 const typename Sweep::Parameters& parameters, const Constants& constants,
                                 Indices<k...> /*unused*/) {
    T each[sizeof...(k)][kLanes];
    (constants.of[k].store(each[k]), ...);
    Line line(strips, piece.keep, first);
    const Index end = smaller<Index>(piece.rows, first + kLanes), width = piece.end - piece.begin;
    for (Index from = first; from < end; from += kHeldRows) {
      alignas(64) Held held[larger(Sweep::kFound, 1)][kHeldRows];
      const Index to = smaller(end, from + kHeldRows);
      const Index begin = piece.begin + from * piece.step, shift = (to - from - 1) * piece.step;
      const Extent extent{piece.length, piece.within(begin), piece.within(begin + shift), piece.within(begin + width),
                          piece.within(begin + width + shift)};
      for (Index row = from; row < to; ++row, line.move_to_next_row()) {
        OfRow chains;
        if (!ACTMATH_LIKELY(piece.starts_rows)) resume(piece, row, chains);
        run_row(
            Sweep(parameters, {{V(each[k][row - first])...}}),
            SweepOf<Block>(parameters, {{Block(each[k][row - first])...}}), line, extent,
            [&](Index j) ACTMATH_INLINE_LAMBDA {
              return kept_lanes(j, piece.begin + row * piece.step, piece.end + row * piece.step);
            },
            chains);
        chains.for_each([&](auto at, int which, const V& chain, const auto& totals) ACTMATH_INLINE_LAMBDA {
          Held& its = held[only_index(at)][row - from];
          if constexpr (OfRow::template kIsMaximum<only_index(at)>) {
            chain.store(its.maxima);
          } else {
            totals.value().store(its.totals);
            if (!ACTMATH_LIKELY(piece.ends_rows)) totals.store(piece.totals_of(which, row));
          }
        });
      }
      OfRow().for_each([&](auto at, int which, const V& /*chain*/, const auto& /*totals*/) ACTMATH_INLINE_LAMBDA {
        constexpr bool kIsMaximum = OfRow::template kIsMaximum<only_index(at)>;
        for (Index row = from; row < to && (kIsMaximum || piece.ends_rows); ++row) {
          const Held& its = held[only_index(at)][row - from];
          *piece.statistic(which, row) =
              kIsMaximum ? V::load(its.maxima).largest() : static_cast<T>(D::load(its.totals).total());
        }
      });
    }
  }

  // Runs one row of at least a vector, where `kept(j)` gives the lanes from element j on that are in the mask's range.
  // What follows the whole vectors lies in a last one, which overlaps them. It is computed first, since they may
  // overwrite its input.
  template <class Kept>
  static ACTMATH_INLINE void run_row(const Sweep& sweep, const SweepOf<Block>& of_blocks, const Line& line,
                                     const Extent& extent, const Kept& kept, OfRow& chains) {
    const Index length = extent.length, whole = length & -kLanes;
    const Index start = kMasked ? extent.any_begin & -kLanes : 0;
    const Index stop = kMasked ? smaller((extent.any_end + kLanes - 1) & -kLanes, whole) : whole;
    const auto visit = [&](Index j) ACTMATH_INLINE_LAMBDA {
      return line.template visit<V>(sweep, j, false, [&]() ACTMATH_INLINE_LAMBDA { return kept(j); });
    };
    const auto add = [&](Index j, const auto& results) ACTMATH_INLINE_LAMBDA {
      if (OfRow::kHasSums && (j & (OfRow::kDepth * kLanes - 1)) == 0 && j != start) chains.flush();
      chains.add(results);
    };

    const bool has_last = whole < length;
    typename Line::template Swept<V> last;
    ACTMATH_UNROLL
    for (V& each : last.of) each = 0;
    if (has_last) last = visit(length - kLanes), drop_terms(last.of + Sweep::kOutputs, kLanes - (length - whole));
    for (Index j = start;; j += kLanes) {
      if (!kMasked || (j >= extent.all_begin && (j & (Block::kLanes - 1)) == 0)) {
        for (; j + Block::kLanes <= (kMasked ? extent.all_end : length); j += Block::kLanes) {
          auto results =
              line.template visit<Block>(of_blocks, j, true, []() ACTMATH_INLINE_LAMBDA { return Block(0) < 1; });
          line.store(j, results.of), add(j, results), line.prefetch_output(j);
        }
      }
      if ((!kMasked && Block::kLanes == kLanes) || j >= stop) break;
      auto results = visit(j);
      line.store(j, results.of), add(j, results);
      if (!kMasked) break;
    }
    // Where the last vector does not follow those that were visited, it is masked.
    if (has_last) add(whole, last);
    chains.flush();
    line.fill(sweep, 0, start), line.fill(sweep, larger(start, stop), whole);
    if (has_last) line.store(length - kLanes, last.of);
  }

 private:
  static constexpr Index kHeldRows = larger(16 / larger(Sweep::kFound, 1), 1);
  union Held {
    T maxima[kLanes];
    double totals[D::kLanes];
  };

  static ACTMATH_INLINE auto kept_lanes(Index j, Index begin, Index end) {
    const auto before_end = lane_numbers<V>() < static_cast<T>(end - j);
    return j >= begin ? before_end : before_end & (lane_numbers<V>() >= static_cast<T>(begin - j));
  }

  static ACTMATH_INLINE void resume(const Piece<T>& piece, Index row, OfRow& chains) {
    chains.for_each([&](auto at, int which, V& chain, auto& totals) ACTMATH_INLINE_LAMBDA {
      if (OfRow::template kIsMaximum<only_index(at)>) return void(chain = *piece.statistic(which, row));
      totals.load(piece.totals_of(which, row));
    });
  }

  // The first `count` lanes belong to another vector, so they add nothing to a sum.
  static ACTMATH_INLINE void drop_terms(V* terms, Index count) {
    ACTMATH_UNROLL
    for (int k = 0; k < Sweep::kFound; ++k) {
      if ((Sweep::kMaxima >> k & 1U) == 0) terms[k] = zero_where(lane_numbers<V>() < static_cast<T>(count), terms[k]);
    }
  }
};

ACTMATH_END_DETAIL
