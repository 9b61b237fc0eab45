// A block of a row: how it lies in registers, and how it is read and written.
#pragma once

#include "../base/plain_number.hpp"
#include "functor.hpp"

ACTMATH_BEGIN_DETAIL

// The columns [first, end) of a row, as the lanes of a V. Where they are too few, registers slide back so that the
// last one ends at `end`, and overlap. A block loads before it stores, so both copies of an element come out the same,
// even in place. A tail thus runs the body's code and touches nothing beyond the row.
template <class V, class Registers = typename V::Registers>
struct Block;

template <class V, int... K>
struct Block<V, Indices<K...>> {
  static constexpr int kWidth = V::S::kLanes;  // of a register
  Index first, end;
  Index starts[sizeof...(K)];

  static ACTMATH_INLINE Block whole(Index first) { return {first, first + V::kLanes, {(first + K * kWidth)...}}; }
  static ACTMATH_INLINE Block part(Index first, Index end) {
    return {first, end, {smaller(first + K * kWidth, end - kWidth)...}};
  }

  ACTMATH_INLINE void advance() { first += V::kLanes, ((starts[K] += V::kLanes), ...); }

  ACTMATH_INLINE Index operator()(int lane) const { return starts[lane / kWidth] + lane % kWidth; }
};

template <class S, class V>
ACTMATH_INLINE void add_into(Byte* row, const Block<V>& block, const V& value) {
  (V::template load<S>(row, block) + value).template store<S>(row, block);
}

// A constant input has one element for the whole row.
template <class S, class V>
ACTMATH_INLINE auto read(const Byte* row, bool is_constant, [[maybe_unused]] bool is_rounded_number,
                         const Block<V>& block) {
  if constexpr (std::is_integral_v<S> && !kIsMask<S>) {
    using D = Doubles<V>;
    using Raw = std::conditional_t<sizeof(S) == 4, std::int32_t, double>;
    if (is_constant) return Integers<S, D>{scalar::Simd<double>::load(row, static_cast<Raw*>(nullptr))};
    return Integers<S, D>{D::template load<Raw>(row, block)};
  } else {
    if (ACTMATH_LIKELY(!is_constant)) return V::template load<S>(row, block);
    if constexpr (!std::is_same_v<S, typename V::Lane>) {
      if (is_rounded_number) return V(static_cast<typename V::Lane>(unrounded_number(row)));
    }
    return V(load_scalar<S>(row));
  }
}

ACTMATH_END_DETAIL
