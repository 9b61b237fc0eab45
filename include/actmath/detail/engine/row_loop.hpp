// The register loops of a sweep. Vectors lie along the rows or across them, and a row gets the same bits both ways.
#pragma once

#include "../simd/dispatch.hpp"
#include "chains.hpp"

ACTMATH_BEGIN_DETAIL

// Has all bits set in its first `count` lanes, and none in the others.
template <class V>
ACTMATH_HIDDEN ACTMATH_INLINE V first_lanes(Index count) {
  constexpr auto kAll = ~typename V::Word{0};
  static constexpr typename V::Word kWords[2 * kMinCols] = {kAll, kAll, kAll, kAll, kAll, kAll, kAll, kAll,
                                                            kAll, kAll, kAll, kAll, kAll, kAll, kAll, kAll};
  return V::load(reinterpret_cast<const typename V::Lane*>(kWords + kMinCols - count));
}

template <class Backend, class T, template <class> class SweepOf>
class RowLoop {
  // The portable back end has bits of its own anyway, so it takes fewer chains, which cost less to compile.
  static constexpr int kLanes = Backend::kFuses ? kChains<T> : 2 * Backend::template kLanes<T>;
  static constexpr int kTotals = smaller(kLanes, 8);
  using V = VecOf<Backend, T, kLanes>;
  using Sweep = SweepOf<V>;
  using Parameters = typename Sweep::Parameters;

 public:
  using ChainsOfRow = Chains<Sweep, V, VecOf<Backend, double, kTotals>>;

  static ACTMATH_INLINE void run(const void* pass, const Piece<T>* given, RowStatistics<T>* statistics) {
    const auto& parameters = *static_cast<const Parameters*>(pass);
    const Piece<T> piece = *given;  // a store could alias the original
    for (Index first = 0; first < piece.rows; first += kLanes) {
      const Index row = piece.first_row + first;
      const Index count = piece.across ? kLanes : piece.rows - first;
      auto constants =
          Sweep::constants(parameters, RowsInLanes<V>{statistics->of[0] + row, statistics->kMaxRows, count});
      if constexpr (Sweep::kInputs == 0) {
        for (int k = 0; k < Sweep::kStatistics; ++k)
          constants.of[k].store(statistics->of[Sweep::kFirstStatistic + k] + row);
      } else if (piece.across) {
        across(piece, *statistics, first, Sweep(parameters, constants));
      } else {
        along(piece, *statistics, first, parameters, constants, MakeIndices<sizeof constants / sizeof(V)>{});
      }
    }
  }

  // The operands of one row, or of the rows in one vector.
  struct Line {
    const T* a;
    const T* b;
    T* out;
    T masked_a;  // a masked element of b is 0
  };

  // Runs one row of at least a vector, whose first `kept` elements count. What follows the whole vectors of those lies
  // in a last one, which may overlap them. It is computed first, since they may overwrite its input.
  static ACTMATH_INLINE void along_row(const Sweep& sweep, const Line& at, Index length, Index kept,
                                       ChainsOfRow& chains) {
    const Index whole = kept & -kLanes;
    const Index last_start = smaller(whole, length - kLanes);
    const bool has_last = whole < length;
    Swept<V> last{0};
    if (has_last) {
      last = apply_masked(sweep, at, V::load(at.a + last_start), V::load(at.b + last_start), kept < length,
                          first_lanes<V>(kept - last_start));
      if constexpr (ChainsOfRow::kSums > 0) {
        auto own = bits(first_lanes<V>(whole - last_start)) ^ ~typename V::Word{0};
        last.first = from_bits(bits(last.first) & own), last.second = from_bits(bits(last.second) & own);
      }
    }
    const Index run = Sweep::kStatistics > 0 ? ChainsOfRow::kDepth * kLanes : length + 1;
    for (Index i = 0, flush_at = run;; flush_at += run) {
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
    if (Sweep::kWritesMasked && whole + kLanes < length) {
      V output = masked_output(sweep, at);
      for (Index i = whole + kLanes; i < length - kLanes; i += kLanes) output.store(at.out + i);
      output.store(at.out + length - kLanes);
    }
    last.out.store(at.out + last_start);
  }

 private:
  // `kept` has its sign bit set in the lanes that are kept.
  static ACTMATH_INLINE Swept<V> apply_masked(const Sweep& sweep, const Line& at, const V& given_a, const V& given_b,
                                              bool masks, const V& kept) {
    V a = given_a, b = given_b;
    if (masks) a = select_by_sign(kept, a, at.masked_a), b = select_by_sign(kept, b, 0);
    Swept<V> result = sweep(a, b);
    if (Sweep::kMaskedIsZero && masks) result.out = select_by_sign(kept, result.out, 0);
    return result;
  }

  static ACTMATH_INLINE V masked_output(const Sweep& sweep, const Line& at) {
    if constexpr (Sweep::kWritesMasked && !Sweep::kMaskedIsZero) return sweep(at.masked_a, 0).out;
    return 0;
  }

  static ACTMATH_INLINE Line line(const Piece<T>& piece, Index row) {
    const auto start = [&](const RowPort<T>* port)
                           ACTMATH_INLINE_LAMBDA { return reinterpret_cast<T*>(address(port->tile, row)); };
    return {start(piece.a), start(piece.b), start(piece.out), piece.a->masked};
  }

  // Where the totals of a row, or of the rows in its vector, wait for the next piece.
  static ACTMATH_INLINE double* held(RowStatistics<T>& statistics, int statistic, Index row) {
    return statistics.totals[statistic % 2] + (row & (statistics.kMaxLongRows - 1)) * ChainsOfRow::Total::kDoubles;
  }

  template <class Constants, int... k>
  static ACTMATH_INLINE void along(const Piece<T>& piece, RowStatistics<T>& statistics, Index first,
                                   const Parameters& parameters, const Constants& constants, Indices<k...> /*unused*/) {
    T each[sizeof...(k)][kLanes];
    (constants.of[k].store(each[k]), ...);
    Line at = line(piece, first);
    const Index a_stride = piece.a->tile.outerStride() / Index{sizeof(T)};
    const Index b_stride = piece.b->tile.outerStride() / Index{sizeof(T)};
    const Index out_stride = piece.out->tile.outerStride() / Index{sizeof(T)};
    const Index end = smaller<Index>(piece.rows, first + kLanes);
    for (Index row = first;; at.a += a_stride, at.b += b_stride, at.out += out_stride) {
      ChainsOfRow chains;
      if (!ACTMATH_LIKELY(piece.starts_rows)) {
        chains.maximum = statistics.of[Sweep::kFirstStatistic][row];
        chains.for_each_total([&](int i, auto& total) ACTMATH_INLINE_LAMBDA { total.load(held(statistics, i, row)); });
      }
      along_row(Sweep(parameters, Constants{{V(each[k][row - first])...}}), at, piece.length, piece.kept_of(row),
                chains);
      if constexpr (Sweep::kFindsMaximum) statistics.of[Sweep::kFirstStatistic][row] = chains.maximum.largest();
      chains.for_each_total([&](int i, const auto& total)
                                ACTMATH_INLINE_LAMBDA { total.store(held(statistics, i, row)); });
      if (++row == end) break;
    }
    // In a loop of their own, the long chains of operations that add up each row's totals overlap.
    for (Index row = first; ChainsOfRow::kSums > 0 && piece.ends_rows && row < end; ++row) {
      ChainsOfRow().for_each_total([&](int i, auto& total) ACTMATH_INLINE_LAMBDA {
        total.load(held(statistics, i, row));
        statistics.of[i][row] = static_cast<T>(total.value().total());
      });
    }
  }

  static ACTMATH_INLINE void across(const Piece<T>& piece, RowStatistics<T>& statistics, Index first,
                                    const Sweep& sweep) {
    using OfRows = Chains<Sweep, V>;
    using D = Doubles<V>;
    const Index length = piece.length, row = piece.first_row + first;
    const Line at = line(piece, first);
    const Index a_stride = piece.a->tile.innerStride() / Index{sizeof(T)};
    const Index b_stride = piece.b->tile.innerStride() / Index{sizeof(T)};
    const Index out_stride = piece.out->tile.innerStride() / Index{sizeof(T)};
    // Every row keeps the elements before `fewest`, and none those from `most` on.
    const Index fewest = piece.kept_of(first), most = piece.kept_of(first + kLanes - 1);
    const auto element = [&](Index j) ACTMATH_INLINE_LAMBDA {
      const bool masks = !ACTMATH_LIKELY(j < fewest);
      V kept = 0;
      if (masks) kept = static_cast<T>(j - piece.kept - first) - lane_numbers<V>();
      Swept<V> result =
          apply_masked(sweep, at, V::load(at.a + j * a_stride), V::load(at.b + j * b_stride), masks, kept);
      if constexpr (Sweep::kWrites) result.out.store(at.out + j * out_stride);
      return result;
    };
    if constexpr (OfRows::kSums == 0) {
      OfRows chains;
      T* const found = statistics.of[Sweep::kFirstStatistic] + row;
      if (Sweep::kFindsMaximum && !piece.starts_rows) chains.maximum = V::load(found);
      for (Index j = 0; j < most; ++j) chains.add(element(j));
      if constexpr (Sweep::kFindsMaximum) chains.flush(), chains.maximum.store(found);
    } else {
      constexpr Index kDoubles = OfRows::Total::kDoubles;
      const bool is_short = piece.starts_rows && length < kShortRow;
      const Index step = is_short ? 1 : kLanes, run = step * OfRows::kDepth, whole = length & -step;
      for (int which = 0; which < (is_short ? 1 : kTotals); ++which) {
        OfRows chains;
        const auto place = [&](int i) ACTMATH_INLINE_LAMBDA { return held(statistics, i, row) + which * kDoubles; };
        if (!piece.starts_rows)
          chains.for_each_total([&](int i, auto& total) ACTMATH_INLINE_LAMBDA { total.load(place(i)); });
        for (Index start = 0, chain = which; start < most;) {
          const Index last = length - step + chain;
          const Index end = smaller(start + run, last >= whole && last < most ? length : smaller(whole, most - chain));
          for (Index i = start; i < end; i += step) chains.add(element(smaller(i + chain, last)));
          chains.flush();
          chain += kTotals;
          if (chain >= step) chain = which, start += run;
        }
        chains.for_each_total([&](int i, const auto& total) ACTMATH_INLINE_LAMBDA {
          if (is_short) return from_double<V>(total.value()).store(statistics.of[i] + row);
          piece.ends_rows ? total.value().store(place(i)) : total.store(place(i));
        });
      }
      for (int i = Sweep::kFirstStatistic; !is_short && piece.ends_rows && i < Sweep::kFirstStatistic + OfRows::kSums;
           ++i) {
        double* const totals = held(statistics, i, row);
        for (Index half = kTotals / 2 * kDoubles; half >= kDoubles; half /= 2) {
          for (double* p = totals; p < totals + half; p += kDoubles) (D::load(p) + D::load(p + half)).store(p);
        }
        from_double<V>(D::load(totals)).store(statistics.of[i] + row);
      }
    }
    for (Index j = most; Sweep::kWritesMasked && j < length; ++j)
      masked_output(sweep, at).store(at.out + j * out_stride);
  }
};

// Runs a sweep over a piece, on the active back end.
template <class T, template <class> class Sweep>
void run_sweep(const void* parameters, const Piece<T>& piece, RowStatistics<T>& statistics) {
  dispatch([&](auto backend) {
    using Backend = decltype(backend);
    Backend::template kernel<RowLoop<Backend, T, Sweep>>(parameters, &piece, &statistics);
  });
}

ACTMATH_END_DETAIL
