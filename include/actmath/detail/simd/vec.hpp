// Vec for every back end.
#pragma once

#include <utility>

#include "target.hpp"

ACTMATH_BEGIN_DETAIL

// In place of std::integer_sequence, which would draw std::min and its like into every call on a Vec.
template <int... K>
struct Indices {};

template <int... K>
Indices<K...> indices_of(std::integer_sequence<int, K...>);

template <int N>
using MakeIndices = decltype(indices_of(std::make_integer_sequence<int, N>{}));

ACTMATH_END_DETAIL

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
ACTMATH_INLINE V masked(const V& a, const V& ones_or_zeros) {
  return from_bits(bits(a) & bits(ones_or_zeros));
}

template <class V>
ACTMATH_INLINE bool all_within(const V& x, typename V::Lane limit) {
  return all_at_most(bits(abs(x)), limit);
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

template <class V>
ACTMATH_INLINE double sum_of_lanes(const V& a) {
  return to_double(a.folded()).folded().total();
}

// Calls `use` with the active back end's Backend.
// ARMv7 NEON flushes subnormals and has no division, so it serves only work that sets kFitsArmv7.
template <bool kFitsArmv7, class Use>
ACTMATH_FORCE_INLINE decltype(auto) dispatch(const Use& use) {
  [[maybe_unused]] const Target target = active_target();
#ifdef ACTMATH_HAS_AVX512
  if (target == Target::kAvx512) return use(avx512::Backend{});
#endif
#ifdef ACTMATH_HAS_AVX2
  if (target == Target::kAvx2) return use(avx2::Backend{});
#endif
#ifdef ACTMATH_HAS_NEON
  if constexpr (kFitsArmv7 || neon::kComplete) {
    if (target == Target::kNeon) return use(neon::Backend{});
  }
#endif
  return use(portable::Backend{});
}

ACTMATH_END_DETAIL
