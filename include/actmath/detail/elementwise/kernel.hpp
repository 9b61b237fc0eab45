// An element-wise kernel as the code that prepares a call sees it.
#pragma once

#include "../tiles/tile.hpp"

ACTMATH_BEGIN_DETAIL

struct TileModes : Modes {
  // Whether the sums run along the rows. The tile of such a sum has a RowLanes for each row, which the kernel
  // overwrites.
  bool sums_rows = false;
};

// A kernel and its functor, with their types erased, so that the code which prepares a call serves all ops.
struct Kernel {
  // Computes tiles of the first one's extents: the inputs, then the outputs.
  void (*function)(const void* functor, const Tile* tiles, const TileModes* modes);
  const void* functor;
  int lanes;  // of a register
  Cost cost;

  ACTMATH_FORCE_INLINE void operator()(const Tile* tiles, const TileModes& modes) const {
    function(functor, tiles, &modes);
  }
};

ACTMATH_END_DETAIL
