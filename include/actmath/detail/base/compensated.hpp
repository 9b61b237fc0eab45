// Sums that keep their rounding errors, for numbers and vectors alike.
#pragma once

#include "config.hpp"

ACTMATH_BEGIN_DETAIL

// high += term, where `low` gathers the rounding errors (Knuth's two-sum).
template <class V>
ACTMATH_INLINE void add_compensated(V& high, V& low, const V& term) {
  const V sum = high + term;
  const V taken = sum - high;
  low = low + ((high - (sum - taken)) + (term - taken));
  high = sum;
}

ACTMATH_END_DETAIL
