// How a sweep's terms become its statistics. sweep.hpp gives the order of the additions.
#pragma once

#include "sweep.hpp"

ACTMATH_BEGIN_DETAIL

// A total in each lane of D. A total of doubles keeps its rounding errors in `low`.
template <class T, class D>
struct TotalInLanes {
  static constexpr bool kHasLow = !Format<T>::kSingle;
  static constexpr Index kDoubles = (kHasLow ? 2 : 1) * D::kLanes;  // that it takes in memory
  D high = 0, low = 0;

  // Each lane takes its own term, and then those that lie a multiple of its lanes further on.
  template <class V>
  ACTMATH_INLINE void add(const V& terms) {
    if constexpr (kHasLow) {
      add_compensated(high, low, terms);
    } else {
      Doubles<V> wide = to_double(terms);
      high = high + D::slice(wide, 0);
      if constexpr (V::kLanes > D::kLanes) high = high + D::slice(wide, D::kCount);
    }
  }

  // Beside an infinite total, the low part is NaN.
  [[nodiscard]] ACTMATH_INLINE D value() const {
    if constexpr (kHasLow) return high + only_where(abs(high) <= Format<double>::kMax, low);
    return high;
  }

  ACTMATH_INLINE void load(const double* p) {
    high = D::load(p);
    if constexpr (kHasLow) low = D::load(p + D::kLanes);
  }
  ACTMATH_INLINE void store(double* p) const {
    high.store(p);
    if constexpr (kHasLow) low.store(p + D::kLanes);
  }
};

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
