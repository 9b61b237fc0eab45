// Tiles, the two-dimensional parts of the operands, and what a kernel does with each.
#pragma once

#include "../base/limits.hpp"
#include "../base/operand_set.hpp"
#include "../base/plain_number.hpp"

ACTMATH_BEGIN_DETAIL

// An element that is only moved, never read as a number. As a map's scalar, it also puts the build flags into the name
// of Eigen's code for that map.
template <int kSize>
struct Cell {
  unsigned char bytes[static_cast<unsigned>(kSize)];
};
using Byte = Cell<1>;

// Its strides count bytes, so it serves every element type.
struct Tile {
  Byte* data;
  Index rows, cols;
  Index row_stride, col_stride;

  [[nodiscard]] ACTMATH_FORCE_INLINE Byte* at(Index row, Index col = 0) const {
    return data + (row * row_stride + col * col_stride);
  }
  [[nodiscard]] ACTMATH_FORCE_INLINE Tile transposed() const { return {data, cols, rows, col_stride, row_stride}; }
};

ACTMATH_FORCE_INLINE Byte* bytes_of(const void* p) { return static_cast<Byte*>(const_cast<void*>(p)); }

enum class Access : unsigned char { kSkip, kRead, kWrite, kAdd };

// How a kernel's tiles differ from the plainest case, in which it reads each element of its inputs and overwrites its
// outputs. A kernel walks along lines, which are the rows of its tiles unless it says otherwise. The elements of a line
// are neighbours, or are one and the same.
struct Modes {
  OperandSet constant;         // inputs with one element for a whole line
  OperandSet rounded_numbers;  // those of them that are a PlainNumber
  OperandSet not_overwritten;  // outputs that are skipped or added to
  OperandSet added;            // those of them that are added to
  OperandSet summed;           // those of them whose tile holds partial sums, in the computing type

  ACTMATH_FORCE_INLINE constexpr void set_output(int i, Access access) {
    not_overwritten.insert_if(access == Access::kSkip || access == Access::kAdd, i);
    added.insert_if(access == Access::kAdd, i);
  }
  ACTMATH_FORCE_INLINE constexpr void set_sum(int i) {
    set_output(i, Access::kAdd);
    summed.insert(i);
  }
};

ACTMATH_END_DETAIL
