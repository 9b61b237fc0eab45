// Vec for every back end.
#pragma once

#include "../base/indices.hpp"
#include "target.hpp"

#define ACTMATH_PER_TARGET "vec.inl"
#include "each_target.inl"

ACTMATH_BEGIN_DETAIL

template <class Backend, class T, int kLanes>
using VecOf = typename Backend::template Lanes<T, kLanes>;

template <class Backend, class T, int kCount>
using RegistersOf = VecOf<Backend, T, kCount * Backend::template kLanes<T>>;

template <class V>
inline constexpr bool kFuses = V::Backend::kFuses;

template <class V>
ACTMATH_INLINE bool all_within(const V& x, typename V::Lane limit) {
  if constexpr (kFuses<V>) return all_at_most(bits(abs(x)), limit);
  return all(abs(x) <= limit);  // SSE2 has no maximum of integers
}

template <class V>
using Doubles = VecOf<typename V::Backend, double, V::kLanes>;

template <class V>
ACTMATH_INLINE Doubles<V> to_double(const V& a) {
  if constexpr (std::is_same_v<V, Doubles<V>>) {
    return a;
  } else {
    return Doubles<V>::widened(a);
  }
}

template <class V>
ACTMATH_INLINE V from_double(const Doubles<V>& a) {
  if constexpr (std::is_same_v<V, Doubles<V>>) {
    return a;
  } else {
    return V::narrowed(a);
  }
}

ACTMATH_END_DETAIL
