// Tiles, the two-dimensional pieces of the operands.
#pragma once

#include "../base/convert.hpp"

ACTMATH_BEGIN_DETAIL

// An element that is only moved, never read as a number. As a map's scalar, it also puts the build flags into the name
// of Eigen's code for that map.
template <int kSize>
struct Cell {
  unsigned char bytes[static_cast<unsigned>(kSize)];
};
using Byte = Cell<1>;

template <class Element>
using StridedMap = Eigen::Map<Eigen::Array<Element, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>, Eigen::Unaligned,
                              Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

// A tile maps the first byte of each element, so it serves every element type, and its strides count bytes.
using Tile = StridedMap<Byte>;

// The most elements, `stride` bytes apart, that a tile can span. Only an Eigen index of 32 bits sets a limit.
ACTMATH_FORCE_INLINE constexpr Index max_tile_extent(Index stride) {
  return sizeof(Eigen::Index) >= sizeof(Index) ? INT64_MAX : INT32_MAX / 2 / larger<Index>(magnitude(stride), 1) + 1;
}

// The extents must be within max_tile_extent, so a stride that Eigen's index cannot hold is never used.
template <class Element = Byte>
ACTMATH_FORCE_INLINE StridedMap<Element> make_tile(const void* data, Index rows, Index cols, Index row_stride,
                                                   Index col_stride) {
  return {static_cast<Element*>(const_cast<void*>(data)),
          static_cast<Eigen::Index>(rows),
          static_cast<Eigen::Index>(cols),
          {static_cast<Eigen::Index>(row_stride), static_cast<Eigen::Index>(col_stride)}};
}

// A const tile does not change where it points, but its elements may be written.
ACTMATH_FORCE_INLINE Byte* address(const Tile& tile, Index row = 0, Index col = 0) {
  return const_cast<Byte*>(tile.data()) + row * tile.outerStride() + col * tile.innerStride();
}

ACTMATH_FORCE_INLINE Tile transposed(const Tile& tile) {
  return make_tile(tile.data(), tile.cols(), tile.rows(), tile.innerStride(), tile.outerStride());
}

// Calls visit(tile, row, col) for tiles of at most `most_cols` columns that cover a matrix, where (row, col) is the
// tile's corner.
template <class Visit>
void for_each_tile(Byte* data, Index rows, Index cols, Index row_stride, Index col_stride, Index most_cols,
                   const Visit& visit) {
  const Index height = smaller(rows, max_tile_extent(row_stride));
  const Index width = smaller(most_cols, max_tile_extent(col_stride));
  for (Index row = 0; row < rows; row += height) {
    for (Index col = 0; col < cols; col += width) {
      visit(make_tile(data + row * row_stride + col * col_stride, smaller(height, rows - row),
                      smaller(width, cols - col), row_stride, col_stride),
            row, col);
    }
  }
}

ACTMATH_END_DETAIL
