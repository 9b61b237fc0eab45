// The register loop of a sweep whose vectors lie across the rows, with one row in each lane. It takes the chains of the
// rows one after the other, so it adds in the same order as the loop along the rows.
#pragma once

#include "line.hpp"

ACTMATH_BEGIN_DETAIL

template <class V, class Sweep, bool kCausal>
class SweepAcross {
  using T = typename V::Lane;
  using OfRows = Chains<Sweep, V>;
  static constexpr int kLanes = V::kLanes, kTotals = kTotalsOfRow<V>;
  static constexpr Index kDoubles = OfRows::Total::kDoubles;

 public:
  // Runs the rows of a piece from `first` on.
  static ACTMATH_INLINE void run(const Piece<T>& piece, RowStatistics<T>& statistics, Index first, const Sweep& sweep) {
    const SweepAcross rows(piece, first, sweep);
    const Index row = piece.first_row + first;
    T* const found = statistics.of[Sweep::kFirstStatistic] + row;
    if constexpr (OfRows::kSums > 0) {
      rows.sum(found, statistics.totals_of(row, kDoubles / kLanes * kTotals));
    } else {
      OfRows chains;
      if (Sweep::kFindsMaximum && !piece.starts_rows) chains.maximum = V::load(found);
      for (Index j = 0; j < rows.most_; ++j) chains.add(rows.element(j));
      if constexpr (Sweep::kFindsMaximum) chains.flush(), chains.maximum.store(found);
    }
    if constexpr (kCausal && Sweep::kWritesMasked) {
      for (Index j = rows.most_; j < piece.length; ++j)
        masked_output<V>(sweep, rows.at_.masked_a).store(rows.at_.out + j * rows.out_stride_);
    }
  }

 private:
  ACTMATH_FORCE_INLINE SweepAcross(const Piece<T>& piece, Index first, const Sweep& sweep)
      : piece_(piece),
        sweep_(sweep),
        at_(line_of(piece, first)),
        a_stride_(piece.a->tile.innerStride() / Index{sizeof(T)}),
        b_stride_(piece.b->tile.innerStride() / Index{sizeof(T)}),
        out_stride_(piece.out->tile.innerStride() / Index{sizeof(T)}),
        diagonal_(piece.kept + first),
        fewest_(kCausal ? piece.kept_of(first) : piece.length),
        most_(kCausal ? piece.kept_of(first + kLanes - 1) : piece.length) {}

  [[nodiscard]] ACTMATH_INLINE Swept<V> element(Index j) const {
    Swept<V> result{0};
    if constexpr (kCausal) {
      const bool masks = !ACTMATH_LIKELY(j < fewest_);
      V kept = 0;
      if (masks) kept = static_cast<T>(j - diagonal_) - lane_numbers<V>();
      result = apply_masked(sweep_, V::load(at_.a + j * a_stride_), V::load(at_.b + j * b_stride_), at_.masked_a, masks,
                            kept);
    } else {
      result = sweep_(V::load(at_.a + j * a_stride_), V::load(at_.b + j * b_stride_));
    }
    if constexpr (Sweep::kWrites) result.out.store(at_.out + j * out_stride_);
    return result;
  }

  // A short row has one chain and one total. Those of longer rows wait in `held` until the last piece.
  ACTMATH_INLINE void sum(T* found, double* held) const {
    const bool is_short = piece_.starts_rows && piece_.length < kShortRow;
    const Index totals = is_short ? 1 : kTotals, count = is_short ? 1 : kLanes;
    for (Index total = 0; total < totals; ++total) {
      OfRows chains;
      if (!piece_.starts_rows) chains.load_totals(held + total * kDoubles);
      for (Index start = 0, chain = total; start < most_;) {
        add_run(chains, start, chain, count);
        chain += kTotals;
        if (chain >= count) chain = total, start += count * OfRows::kDepth;
      }
      if (piece_.ends_rows) chains.round_totals();
      chains.store_totals(held + total * kDoubles);
    }
    for (int i = 0; piece_.ends_rows && i < OfRows::kSums; ++i)
      add_by_halves(held + OfRows::place_of(i), totals, found + i * RowStatistics<T>::kMaxRows);
  }

  // Adds the terms that one of `count` chains takes between two flushes, of the elements from `start` on.
  ACTMATH_INLINE void add_run(OfRows& chains, Index start, Index chain, Index count) const {
    const Index whole = piece_.length & -count;
    // Along the row, this chain's lane of the last vector would hold this element. It counts if it is none of the whole
    // vectors.
    const Index last = piece_.length - count + chain;
    const bool takes_last = last >= whole && last < most_;
    const Index end =
        smaller(start + count * OfRows::kDepth, takes_last ? piece_.length : smaller(whole, most_ - chain));
    for (Index i = start; i < end; i += count) chains.add(element(smaller(i + chain, last)));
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
  Line<T> at_;
  Index a_stride_, b_stride_, out_stride_;
  Index diagonal_;       // the first element that the first row does not keep, which may lie outside of the piece
  Index fewest_, most_;  // every row keeps the elements before the former, and none those from the latter on
};

ACTMATH_END_DETAIL
