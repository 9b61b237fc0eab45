// Lists of indices, to unfold code over registers and lanes.
#pragma once

#include <utility>
#include "config.hpp"

ACTMATH_BEGIN_DETAIL

// In place of std::integer_sequence, which would draw std::min and its like into every call on a Vec.
template <int... K>
struct Indices {};

template <int... K>
Indices<K...> indices_of(std::integer_sequence<int, K...>);

template <int N>
using MakeIndices = decltype(indices_of(std::make_integer_sequence<int, N>{}));

template <int K>
constexpr int only_index(Indices<K> /*unused*/) {
  return K;
}

template <int... K>
constexpr int count_of(Indices<K...> /*unused*/) {
  return sizeof...(K);
}

// The positions of the bits that are set.
template <unsigned kBits, int kFirst = 0, int... kFound>
ACTMATH_FORCE_INLINE auto bits_of() {
  if constexpr (kBits >> kFirst == 0) {
    return Indices<kFound...>{};
  } else if constexpr ((kBits >> kFirst & 1U) != 0) {
    return bits_of<kBits, kFirst + 1, kFound..., kFirst>();
  } else {
    return bits_of<kBits, kFirst + 1, kFound...>();
  }
}

// A part of a constexpr object, read so that the object needs no address (see ACTMATH_HIDDEN).
template <auto kValue>
inline constexpr auto kNumberOf = kValue;

// T, once for each element of a pack.
template <class T, auto>
using Repeat = T;

ACTMATH_END_DETAIL
