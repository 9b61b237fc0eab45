// The axes of a call in the order in which to walk them.
#pragma once

#include "../operands/operand.hpp"

ACTMATH_BEGIN_DETAIL

struct LoopAxis {
  Index extent;
  Index stride[kMaxOperands];  // in bytes; 0 where the operand is broadcast
};

// The axes of a shape, innermost first by the operands' total stride. Those of one element are left out, and those
// that continue each other are merged. Axes of one element then fill the list up to three.
struct LoopAxes {
  int rank = 0;
  LoopAxis at[kMaxRank];

  LoopAxes(const Shape& shape, const Operand* operands, int count, int left_out = -1) {
    Index keys[kMaxRank];
    int order[kMaxRank];
    int sorted = 0;
    for (int along = shape.rank() - 1; along >= 0; --along) {
      if (shape[along] == 1 || along == left_out) continue;
      Index key = 0;
      for (int i = 0; i < count; ++i) key += magnitude(operands[i].stride_along(along));
      int place = sorted++;
      for (; place > 0 && keys[place - 1] > key; --place)
        order[place] = order[place - 1], keys[place] = keys[place - 1];
      order[place] = along, keys[place] = key;
    }
    for (int a = 0; a < sorted; ++a) {
      LoopAxis& axis = at[rank];
      axis.extent = shape[order[a]];
      for (int i = 0; i < count; ++i) axis.stride[i] = operands[i].stride_along(order[a]) * operands[i].size;
      // In a call that mixes NCHW and NHWC, the channels sort between H and W, which still merge.
      int inner = 0;
      while (inner < rank && !continues(axis, at[inner], count)) ++inner;
      inner < rank ? at[inner].extent *= axis.extent : ++rank;
    }
    for (; rank < 3; ++rank) {
      at[rank].extent = 1;
      for (int i = 0; i < count; ++i)
        at[rank].stride[i] =
            rank == 0 && !operands[i].skipped() && !operands[i].is_rounded_number() ? operands[i].size : 0;
    }
  }

 private:
  static bool continues(const LoopAxis& outer, const LoopAxis& inner, int count) {
    for (int i = 0; i < count; ++i) {
      if (outer.stride[i] != inner.stride[i] * inner.extent) return false;
    }
    return true;
  }
};

ACTMATH_END_DETAIL
