// Tiles: the two-dimensional pieces of the operands that a kernel works on.
#pragma once

#include "../numbers/compensated.hpp"
#include "../numbers/convert.hpp"

ACTMATH_BEGIN_DETAIL

// An element that is only moved, never read as a number.
template <int kSize>
struct Cell {
  unsigned char bytes[static_cast<unsigned>(kSize)];
};
using Byte = Cell<1>;

// Rows and columns of elements of any type, with strides in bytes. It is no Eigen map, since Eigen's index may be set
// to 32 bits.
struct Tile {
  Byte* data;
  Index rows, cols;
  Index row_stride, col_stride;

  [[nodiscard]] ACTMATH_FORCE_INLINE Index size() const { return rows * cols; }
  [[nodiscard]] ACTMATH_FORCE_INLINE Byte* at(Index row, Index col) const {
    return data + row * row_stride + col * col_stride;
  }
  [[nodiscard]] ACTMATH_FORCE_INLINE Tile transposed() const { return {data, cols, rows, col_stride, row_stride}; }
};

ACTMATH_FORCE_INLINE Tile make_tile(const void* data, Index rows, Index cols, Index row_stride, Index col_stride) {
  return {static_cast<Byte*>(const_cast<void*>(data)), rows, cols, row_stride, col_stride};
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

// A kernel ends a row with a register that overlaps the one before it, so a row that is shorter than a register needs
// room before it. No register has more lanes than this.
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
struct Port {
  Tile tile;
  Access access;
};

// Computes tiles of equal shape: the inputs, then the outputs.
using Kernel = void (*)(const void* pass, const Port* ports);

// A pass with its type erased, so that the code which prepares a call serves all ops.
struct Routine {
  Kernel kernel;
  const void* pass;
  int lanes;      // of a register
  int short_row;  // rows below this length leave so much of a block empty that copying them together pays
  Index grain;    // the number of elements that is worth a task
};

ACTMATH_END_DETAIL
