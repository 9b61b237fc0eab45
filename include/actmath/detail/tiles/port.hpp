// How a kernel receives a tile, and the memory of a sum.
#pragma once

#include <new>

#include "../base/limits.hpp"
#include "tile.hpp"

ACTMATH_BEGIN_DETAIL

enum class Access : unsigned char {
  kSkip,
  kRead,
  kWrite,
  kAdd,
  kSumRows,    // adds up each row, into the total at the start of that row of the tile
  kSumColumns  // adds up each column, into the total at its index
};

// One operand of a kernel. Along a row its elements are neighbours, or, for an input, one and the same.
// The tile of a sum maps its totals, which are doubles.
struct Port {
  union {
    Tile tile;
  };
  Access access;
  bool is_rounded_number = false;  // whether the tile maps a PlainNumber
  int low_parts;                   // in a sum of doubles, each total has a low part this many doubles further on
  void* partial_sums;              // for a sum of columns: zeros in the computing type, with kMinCols more before them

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

ACTMATH_END_DETAIL
