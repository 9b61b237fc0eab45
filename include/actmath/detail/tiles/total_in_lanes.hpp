// The totals that a kernel's chains join, in twice the precision of the computing type T.
#pragma once

#include "../simd/vec.hpp"

ACTMATH_BEGIN_DETAIL

// A total in each lane of D. A total of doubles keeps its rounding errors in `low`.
template <class T, class D>
struct TotalInLanes {
  static constexpr bool kHasLow = !Format<T>::kSingle;
  static constexpr Index kDoubles = (kHasLow ? 2 : 1) * D::kLanes;  // that it takes in memory
  D high, low;

  ACTMATH_INLINE void clear() {
    high = 0;
    if constexpr (kHasLow) low = 0;
  }

  // Where there are twice as many terms as lanes, each lane takes one from each half.
  template <class V>
  ACTMATH_INLINE void add(const V& terms) {
    if constexpr (kHasLow) {
      add_compensated(high, low, terms);
    } else {
      Doubles<V> wide = to_double(terms);
      D sum = D::slice(wide, 0);
      if constexpr (V::kLanes > D::kLanes) sum = sum + D::slice(wide, D::kCount);
      high = high + sum;
    }
  }

  // Beside an infinite total, the low part is NaN.
  [[nodiscard]] ACTMATH_INLINE D value() const {
    if constexpr (kHasLow) return high + only_where(abs(high) <= Format<double>::kMax, low);
    return high;
  }

  // The low parts lie `low_parts` doubles after the high ones.
  ACTMATH_INLINE void load(const double* p, Index low_parts = D::kLanes) {
    high = D::load(p);
    if constexpr (kHasLow) low = D::load(p + low_parts);
  }
  ACTMATH_INLINE void store(double* p, Index low_parts = D::kLanes) const {
    high.store(p);
    if constexpr (kHasLow) low.store(p + low_parts);
  }
};

ACTMATH_END_DETAIL
