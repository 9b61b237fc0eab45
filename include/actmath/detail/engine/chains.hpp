// How a sweep's terms become its statistics. sweep.hpp gives the order of the additions.
#pragma once

#include "sweep.hpp"
#include "total.hpp"

ACTMATH_BEGIN_DETAIL

// A lane for each chain of a row. The portable back end has bits of its own anyway, so it takes fewer chains, which
// cost less to compile.
template <class Backend, class T>
using ChainsOfRow = VecOf<Backend, T, Backend::kFuses ? kChains<T> : 2 * Backend::template kLanes<T>>;

template <class V>
inline constexpr int kTotalsOfRow = smaller(V::kLanes, 8);

// A chain of a sweep's terms in each lane of V, and the totals that they join, or their maximum.
template <class Sweep, class V, class D = Doubles<V>>
class Chains {
  using T = typename V::Lane;

 public:
  using Total = TotalInLanes<T, D>;
  static constexpr int kSums = Sweep::kFindsMaximum ? 0 : Sweep::kStatistics;
  // The terms that a chain takes before it is flushed.
  static constexpr int kDepth = Sweep::kHasSlack ? 8 : Format<T>::kSingle ? 4 : 2;

  V maximum = neutral();
  Total first_total, second_total;

  ACTMATH_INLINE void add(const Swept<V>& terms) {
    first_ = Sweep::kFindsMaximum ? at_least(first_, terms.first) : first_ + terms.first;
    if constexpr (kSums > 1) second_ = second_ + terms.second;
  }

  ACTMATH_INLINE void flush() {
    if constexpr (Sweep::kFindsMaximum) maximum = at_least(maximum, first_);
    if constexpr (kSums > 0) first_total.add(first_);
    if constexpr (kSums > 1) second_total.add(second_);
    first_ = second_ = neutral();
  }

  // Where the totals of sum i lie, counted from RowStatistics::totals_of.
  static ACTMATH_FORCE_INLINE constexpr Index place_of(int i) {
    return (Sweep::kFirstStatistic + i) % 2 * RowStatistics<T>::kTotalsApart;
  }

  ACTMATH_INLINE void load_totals(const double* held) {
    if constexpr (kSums > 0) first_total.load(held + place_of(0));
    if constexpr (kSums > 1) second_total.load(held + place_of(1));
  }
  ACTMATH_INLINE void store_totals(double* held) const {
    if constexpr (kSums > 0) first_total.store(held + place_of(0));
    if constexpr (kSums > 1) second_total.store(held + place_of(1));
  }

  // Adds the low parts of the totals to their high ones.
  ACTMATH_INLINE void round_totals() {
    if constexpr (Total::kHasLow) first_total.high = first_total.value(), second_total.high = second_total.value();
  }

 private:
  static ACTMATH_INLINE V neutral() { return Sweep::kFindsMaximum ? -inf<T>() : T(0); }

  V first_ = neutral(), second_ = neutral();
};

ACTMATH_END_DETAIL
