// Tiles, the two-dimensional pieces of the operands, and how a kernel receives them.
#pragma once

#include <new>

#include "../numbers/convert.hpp"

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

enum class Access : unsigned char {
  kSkip,
  kRead,
  kWrite,
  kAdd,
  kSumRows,    // adds up each row, into the total at the start of that row of the tile
  kSumColumns  // adds up each column, into the total at its index
};

// Without optimisation, every frame is larger, so blocks and buffers are smaller, to stay within 64 KB of stack.
inline constexpr bool kOptimised = ACTMATH_BIT(__OPTIMIZE__) == 1;

// The largest call is a backward pass: the inputs, a dy for each output, and a gradient for each input.
inline constexpr int kMaxInputs = 12;
inline constexpr int kMaxOutputs = 4;
inline constexpr int kMaxOperands = 2 * kMaxInputs + kMaxOutputs;

// A kernel ends a row with a register that overlaps the one before it, so a row that is shorter than a register needs
// room before it. No register has more lanes than this.
inline constexpr Index kMinCols = 16;

// A sum along a row is dealt out to this many chains of additions on every back end, so that its bits are the same.
template <class T>
inline constexpr int kChains = 64 / sizeof(T);

// One operand of a kernel. Along a row its elements are neighbours, or, for an input, one and the same.
// The tile of a sum maps its totals, which are doubles.
struct Port {
  union {
    Tile tile;
  };
  Access access;
  int low_parts;       // in a sum of doubles, each total has a low part this many doubles further on
  void* partial_sums;  // for a sum of columns: zeros in the computing type, with kMinCols more before them

  ACTMATH_FORCE_INLINE Port() {}  // NOLINT(modernize-use-equals-default): a map has no default constructor

  // Assigning to a map would copy its elements.
  ACTMATH_FORCE_INLINE void set(const Tile& map, Access how) { new (&tile) Tile(map), access = how; }
};

// The memory of one sum: `room` totals, in a sum of doubles as many low parts, and then the kernel's partial sums.
struct SumLayout {
  Index room;
  bool in_double;

  [[nodiscard]] ACTMATH_FORCE_INLINE Index low_parts() const { return in_double ? room : 0; }
  [[nodiscard]] ACTMATH_FORCE_INLINE Index totals_bytes() const { return (room + low_parts()) * 8; }
  [[nodiscard]] ACTMATH_FORCE_INLINE Index term_bytes() const { return in_double ? 8 : 4; }
  [[nodiscard]] ACTMATH_FORCE_INLINE Index bytes() const { return totals_bytes() + (kMinCols + room) * term_bytes(); }

  // Tells a port what lies beside its totals.
  ACTMATH_FORCE_INLINE void complete(Port& port, Byte* memory) const {
    port.low_parts = static_cast<int>(low_parts());
    port.partial_sums = memory + totals_bytes() + kMinCols * term_bytes();
  }
};

// Computes tiles of equal shape: the inputs, then the outputs.
using Kernel = void (*)(const void* pass, const Port* ports);

// What an element costs. It sets the registers of a block and the elements of a task.
enum class Cost : unsigned char { kCopy, kExp, kPow };

// The number of elements that is worth a task.
constexpr Index grain_of(Cost cost) { return cost == Cost::kCopy ? 65536 : cost == Cost::kExp ? 16384 : 4096; }

// A pass with its type erased, so that the code which prepares a call serves all ops.
struct Routine {
  Kernel kernel;
  const void* pass;
  int register_lanes, block_lanes;
  Cost cost;
  bool in_double;  // whether it computes in double
};

ACTMATH_END_DETAIL
