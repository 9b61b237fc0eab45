// Moves elements between tiles of any strides.
#pragma once

#include "tile.hpp"

ACTMATH_BEGIN_DETAIL

template <int kSize>
ACTMATH_FORCE_INLINE void copy_cells(const Tile& given_to, const Tile& given_from) {
  const bool swapped = given_to.cols < 8 && given_to.rows > given_to.cols;  // keeps the inner loop long
  const Tile to = swapped ? given_to.transposed() : given_to;
  const Tile from = swapped ? given_from.transposed() : given_from;
  for (Index row = 0; row < to.rows; ++row) {
    for (Index col = 0; col < to.cols; ++col) std::memcpy(to.at(row, col), from.at(row, col), kSize);
  }
}

// Gathers or scatters elements of kSize bytes.
template <int kSize>
void copy_tile(const Tile& to, const Tile& from) {
  copy_cells<kSize>(to, from);
}

ACTMATH_END_DETAIL
