// How a kernel adds up the outputs that are sums. Terms are first added in their own type, a few deep, and then join a
// total of twice the precision. The order follows from the tile alone, so the bits are the same on every back end.
#pragma once

#include "../tiles/total_in_lanes.hpp"
#include "block.hpp"

ACTMATH_BEGIN_DETAIL

// The partial sums of columns join the totals after this many rows.
inline constexpr Index kBandRows = 12;

// Along a row, the columns are dealt out to the chains in turn, and those that are left at the end form one more chain.
// The portable back end may have fewer than kChains.
template <class V>
using ChainsOf = VecOf<typename V::Backend, typename V::Lane, smaller(V::kLanes, kChains<typename V::Lane>)>;

// The chains join the total after this many columns, which makes them as deep on every back end.
template <class V>
inline constexpr Index kChainCols = 256 / kChains<typename V::Lane>* ChainsOf<V>::kLanes;

// A short row has also added to the room before its partial sums.
template <class V>
ACTMATH_INLINE void flush_columns(const Port& port, Index cols) {
  using T = typename V::Lane;
  auto* const partial = static_cast<T*>(port.partial_sums);
  FlushColumns<ChainsOf<V>>::run(&cols, partial, reinterpret_cast<double*>(address(port.tile)), port.low_parts);
  if (cols < kMinCols) std::memset(partial - kMinCols, 0, kMinCols * sizeof(T));
}

// The terms of the columns of a row that follow its whole blocks. Their registers overlap, and differently on each
// back end, so they are laid out here by column before they join the chains.
template <class V>
struct RowEnd {
  typename V::Lane terms[kMinCols + V::kLanes + kMinCols];
};

// The terms of a row that have not joined its total yet.
template <class V>
class RowSum {
  using T = typename V::Lane;
  using W = ChainsOf<V>;

 public:
  ACTMATH_INLINE void add(const V& whole_block) {
    ACTMATH_UNROLL
    for (int k = 0; k < V::kCount; k += W::kCount) chains_ = chains_ + W::slice(whole_block, k);
  }

  ACTMATH_INLINE void flush(const Port& port, Index row, T rest = 0) {
    auto* const total = reinterpret_cast<double*>(address(port.tile, row));
    const double term = to_double(chains_).total();
    if constexpr (std::is_same_v<T, double>) {
      add_compensated(total[0], total[port.low_parts], term + rest);
    } else {
      total[0] = (total[0] + double{rest}) + term;
    }
    chains_ = 0;
  }

  // Whether the chains join the total before this column.
  static ACTMATH_INLINE bool flushes_at(Index col, Index cols) {
    return col % kChainCols<V> == 0 && col + W::kLanes <= cols;
  }

  // `body` is the number of columns in whole blocks. The last few terms are read one by one, since a load that spans
  // two recent stores would stall.
  ACTMATH_INLINE void finish(const Port& port, Index row, const RowEnd<V>& end, Index body, Index cols) {
    Index col = body;
    for (; col + W::kLanes <= cols; col += W::kLanes) {
      if (col > body && flushes_at(col, cols)) flush(port, row);
      chains_ = chains_ + W::load(end.terms + kMinCols + (col - body));
    }
    T rest = 0;
    for (; col < cols; ++col) rest += end.terms[kMinCols + (col - body)];
    flush(port, row, rest);
  }

 private:
  W chains_ = 0;
};

ACTMATH_END_DETAIL
