// How a kernel adds up the outputs that are sums. Terms are first added in their own type, a few deep, and then join a
// total of twice the precision. The order follows from the tile alone, so the bits are the same on every back end.
#pragma once

#include "block.hpp"

ACTMATH_BEGIN_DETAIL

// Column sums walk down a band of this many rows before they move right.
inline constexpr Index kBandRows = 12;

// Along a row, column j goes to chain j % kChains, and the chains join the total after this many columns.
inline constexpr Index kChainCols = 256;

// The columns of a row that follow its whole blocks. Their registers overlap, and differently on each back end, so
// their terms are laid out here by column before they join the chains.
template <class V>
struct RowEnd {
  typename V::Lane terms[kMinCols + V::kLanes + kMinCols];
};

// The terms of one output that have not joined a total yet.
template <class V>
class Accumulator {
  using T = typename V::Lane;
  using Chains = VecOf<typename V::Backend, T, smaller(V::kLanes, kChains<T>)>;
  static constexpr bool kCompensated = std::is_same_v<T, double>;
  static_assert(!kFuses<V> || Chains::kLanes == kChains<T>);

 public:
  // For a whole block of a row sum.
  ACTMATH_INLINE void add_to_chains(const V& terms) {
    ACTMATH_UNROLL
    for (int k = 0; k < V::kCount; k += Chains::kCount) chains_ = chains_ + Chains::slice(terms, k);
  }

  // For any other block. One of the next two takes the terms from there.
  ACTMATH_INLINE void hold(const V& terms) { held_ = held_ + terms; }

  // All loads come before the stores, so a column that two registers share is counted once.
  ACTMATH_INLINE void flush_columns(const Port& port, const Block<V>& block) {
    using D = Doubles<V>;
    auto* const totals = reinterpret_cast<double*>(address(port.tile));
    D high = D::template load<double>(totals, block);
    if constexpr (kCompensated) {
      D low = D::template load<double>(totals + port.low_parts, block);
      add_compensated(high, low, held_);
      low.template store<double>(totals + port.low_parts, block);
    } else {
      high = high + to_double(held_);
    }
    high.template store<double>(totals, block);
    held_ = T(-0.0);
  }

  // `body` is the number of columns in whole blocks.
  ACTMATH_INLINE void set_aside(RowEnd<V>& end, Index body, const Block<V>& block) {
    held_.template store<T>(end.terms + kMinCols, [&](int lane) ACTMATH_INLINE_LAMBDA { return block(lane) - body; });
    held_ = T(-0.0);
  }

  ACTMATH_INLINE void flush_chains(const Port& port, Index row) {
    auto* const total = reinterpret_cast<double*>(address(port.tile, row));
    const double term = to_double(chains_).total();
    if constexpr (kCompensated) {
      add_compensated(total[0], total[port.low_parts], term);
    } else {
      total[0] += term;
    }
    chains_ = 0;
  }

  ACTMATH_INLINE void finish_row(const Port& port, Index row, const RowEnd<V>& end, Index body, Index cols) {
    for (Index col = body; col < cols; col += Chains::kLanes) {
      if (col % kChainCols == 0 && col > body) flush_chains(port, row);
      chains_ = chains_ + Chains::load(end.terms + kMinCols + (col - body));
    }
    if (body < cols || cols % kChainCols != 0) flush_chains(port, row);
  }

 private:
  V held_ = T(-0.0);  // the neutral element, so the compiler can drop the first addition
  Chains chains_ = 0;
};

ACTMATH_END_DETAIL
