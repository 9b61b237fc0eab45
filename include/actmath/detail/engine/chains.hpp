// How a sweep's terms become its statistics. sweep.hpp gives the order of the additions.
#pragma once

#include "sweep.hpp"
#include "total.hpp"

ACTMATH_BEGIN_DETAIL

// A chain of a sweep's terms in each lane of V, and the totals that they join, or their maximum.
template <class Sweep, class V, class D = Doubles<V>>
class Chains {
  using T = typename V::Lane;

 public:
  using Total = TotalInLanes<T, D>;
  static constexpr int kSums = Sweep::kFindsMaximum ? 0 : Sweep::kStatistics;
  // The terms that a chain takes before it is flushed.
  static constexpr int kDepth = Sweep::kHasSlack || Sweep::kFindsMaximum ? 8 : Format<T>::kSingle ? 4 : 2;

  V maximum = neutral();

  ACTMATH_INLINE void add(const Swept<V>& terms) {
    first_ = Sweep::kFindsMaximum ? at_least(first_, terms.first) : first_ + terms.first;
    if constexpr (kSums > 1) second_ = second_ + terms.second;
  }

  ACTMATH_INLINE void flush() {
    if constexpr (Sweep::kFindsMaximum) maximum = at_least(maximum, first_);
    if constexpr (kSums > 0) first_total_.add(first_);
    if constexpr (kSums > 1) second_total_.add(second_);
    first_ = second_ = neutral();
  }

  [[nodiscard]] ACTMATH_INLINE D first_total() const { return first_total_.value(); }

  // Calls use(statistic, total) for each sum.
  template <class Use>
  ACTMATH_INLINE void for_each_total(const Use& use) {
    if constexpr (kSums > 0) use(Sweep::kFirstStatistic, first_total_);
    if constexpr (kSums > 1) use(Sweep::kFirstStatistic + 1, second_total_);
  }

 private:
  static ACTMATH_INLINE V neutral() { return Sweep::kFindsMaximum ? -inf<T>() : T(0); }

  V first_ = neutral(), second_ = neutral();
  Total first_total_, second_total_;
};

ACTMATH_END_DETAIL
