// Tiles: the two-dimensional pieces of the operands that a kernel works on.
#pragma once

#include <Eigen/Core>
#include <new>

#include "../numbers/compensated.hpp"
#include "../numbers/convert.hpp"

ACTMATH_BEGIN_DETAIL

// An element that is only moved, never read as a number. As a type of this namespace it also keeps the Eigen code
// that moves it apart from that of files built with other flags.
template <int kSize>
struct Cell {
  unsigned char bytes[static_cast<unsigned>(kSize)];
};
using Byte = Cell<1>;

template <int kSize>
using CellMap = Eigen::Map<Eigen::Array<Cell<kSize>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>, Eigen::Unaligned,
                           Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

template <int kSize>
ACTMATH_FORCE_INLINE CellMap<kSize> map_cells(void* data, Index rows, Index cols, Index row_stride, Index col_stride) {
  using Size = Eigen::Index;
  return {static_cast<Cell<kSize>*>(data),
          static_cast<Size>(rows),
          static_cast<Size>(cols),
          {static_cast<Size>(row_stride), static_cast<Size>(col_stride)}};
}

// A map of the first byte of each element, with strides in bytes, so one type serves every element type.
using Tile = CellMap<1>;

ACTMATH_FORCE_INLINE Tile make_tile(void* data, Index rows, Index cols, Index row_stride, Index col_stride) {
  return map_cells<1>(data, rows, cols, row_stride, col_stride);
}

ACTMATH_FORCE_INLINE Byte* start_of(const Tile& tile) { return const_cast<Byte*>(tile.data()); }

// Gathers or scatters elements of kSize bytes.
template <int kSize>
void copy_tile(const Tile& to, const Tile& from) {
  const auto cells = [](const Tile& t, bool transposed) {
    const Index down = t.rowStride() / kSize;
    const Index across = t.colStride() / kSize;
    return transposed ? map_cells<kSize>(start_of(t), t.cols(), t.rows(), across, down)
                      : map_cells<kSize>(start_of(t), t.rows(), t.cols(), down, across);
  };
  const bool transposed = to.cols() < 8 && to.rows() > to.cols();  // keeps the inner loop long
  cells(to, transposed) = cells(from, transposed);
}

enum class Access : unsigned char {
  kSkip,
  kRead,
  kWrite,
  kAdd,
  kSumRows,    // adds up each row, into the total at row * row stride
  kSumColumns  // adds up each column, into the total at its index
};

// The largest call is a backward pass: the inputs, dy, and a gradient for each input.
inline constexpr int kMaxInputs = 4;
inline constexpr int kMaxOperands = 2 * kMaxInputs + 1;

// A kernel ends a row with a vector that overlaps the one before it. Rows shorter than this need room before them.
inline constexpr Index kMinCols = 16;

// The most totals that one tile feeds. In a sum of doubles each has a low part, kLowParts further on.
inline constexpr Index kMaxTotals = 512;
inline constexpr Index kLowParts = kMaxTotals + kMinCols;

// Totals of floats are plain doubles; totals of doubles are compensated.
template <class Compute>
ACTMATH_FORCE_INLINE void add_to_total(double* total, double term) {
  if constexpr (std::is_same_v<Compute, double>) {
    add_compensated(total[0], total[kLowParts], term);
  } else {
    total[0] += term;
  }
}

// One operand of a kernel. Along a row its elements are neighbours, or, for an input, one and the same.
// The tile of a sum maps its totals.
class Slot {
 public:
  ACTMATH_FORCE_INLINE Slot() {}  // a Map has no default value
  ACTMATH_FORCE_INLINE ~Slot() {}
  ACTMATH_FORCE_INLINE void set(const Tile& tile, Access access) {
    new (&tile_) Tile(tile);  // assignment would copy the elements
    access_ = access;
  }
  [[nodiscard]] ACTMATH_FORCE_INLINE const Tile& tile() const { return tile_; }
  [[nodiscard]] ACTMATH_FORCE_INLINE Access access() const { return access_; }

 private:
  union {
    Tile tile_;
  };
  Access access_;
};

// Computes tiles of equal shape: the inputs, then the outputs.
using Kernel = void (*)(const void* pass, const Slot* slots);

ACTMATH_END_DETAIL
