// Lists of types, and of results.
#pragma once

#include <type_traits>

#include "indices.hpp"

ACTMATH_BEGIN_DETAIL

template <class... T>
struct Types {
  using Positions = MakeIndices<sizeof...(T)>;
};

template <int kIndex, class First, class... Rest>
auto type_at(Types<First, Rest...> /*unused*/) {
  if constexpr (kIndex == 0) {
    return static_cast<First*>(nullptr);
  } else {
    return type_at<kIndex - 1>(Types<Rest...>{});
  }
}
template <int kIndex, class List>
using TypeAt = std::remove_pointer_t<decltype(type_at<kIndex>(List{}))>;

template <class V, unsigned kCount>
struct Results {
  V of[kCount];
};

ACTMATH_END_DETAIL
