// Lists of indices, to unfold code over registers and lanes.
#pragma once

#include <utility>
#include "../config.hpp"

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

// T, once for each element of a pack.
template <class T, auto>
using Repeat = T;

ACTMATH_END_DETAIL
