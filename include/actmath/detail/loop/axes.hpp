// The axes of a call in the order in which to walk them.
#pragma once

#include "operand.hpp"

ACTMATH_BEGIN_DETAIL

struct LoopAxis {
  Index extent;
  Index step;                  // the extent of a tile along it
  Index stride[kMaxOperands];  // in bytes; 0 where the operand is broadcast
};

// Lists the axes of `shape` innermost first, by the operands' total stride. Those of one element are left out, and
// those that continue each other are merged. Returns how many there are.
inline int sort_and_merge_axes(const Shape& shape, const Operand* operands, int count, LoopAxis* axes) {
  Index keys[kMaxRank];
  int sorted = 0;
  for (int along = shape.rank() - 1; along >= 0; --along) {
    if (shape[along] == 1) continue;
    LoopAxis axis{shape[along], 1, {}};
    Index key = 0;
    for (int i = 0; i < count; ++i) {
      const Operand& operand = operands[i];
      const int own = along - operand.first_axis;
      if (operand.skipped() || own < 0 || own >= operand.shape.rank() || operand.shape[own] == 1) continue;
      axis.stride[i] = operand.strides[own] * operand.size;
      key += magnitude(operand.strides[own]);
    }
    int at = sorted++;
    for (; at > 0 && keys[at - 1] > key; --at) axes[at] = axes[at - 1], keys[at] = keys[at - 1];
    axes[at] = axis, keys[at] = key;
  }
  int rank = 0;
  for (int a = 0; a < sorted; ++a) {
    // In a call that mixes NCHW and NHWC, the channels sort between H and W, which still merge.
    const auto continues = [&](const LoopAxis& inner) {
      bool all = true;
      for (int i = 0; all && i < count; ++i) all = axes[a].stride[i] == inner.stride[i] * inner.extent;
      return all;
    };
    int inner = 0;
    while (inner < rank && !continues(axes[inner])) ++inner;
    if (inner < rank) {
      axes[inner].extent *= axes[a].extent;
    } else {
      axes[rank++] = axes[a];
    }
  }
  return rank;
}

ACTMATH_END_DETAIL
