// The axes of a call in the order in which to walk them.
#pragma once

#include "../operands/operand.hpp"

ACTMATH_BEGIN_DETAIL

struct LoopAxis {
  Index extent;
  int source;                  // the result's axis, or the innermost of those that it merges, or -1
  Index stride[kMaxOperands];  // in bytes; 0 where the operand is broadcast
};

// The axes of a result, innermost first by the operands' total stride. Those of one element are left out, and those
// that continue each other are merged. Axes of one element then fill the list up to three, which are the columns, the
// rows and the layers of a tile.
class LoopAxes {
 public:
  int rank = 0;
  LoopAxis at[kMaxRank];

  // The axis of an op on rows comes first. Neither it nor the axis `apart` merges with another.
  explicit LoopAxes(const Call& call, int apart = -1) : count_(call.count) {
    const Shape& shape = *call.result;
    int places[kMaxRank];  // of each axis of the result
    if (call.row_axis >= 0) places[call.row_axis] = append(shape[call.row_axis], call.row_axis);
    const int fixed = rank;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      if (shape[axis] != 1 && axis != call.row_axis) places[axis] = append(shape[axis], axis);
    }
    Index distances[kMaxRank] = {};  // the sum of the strides' magnitudes
    for (int i = 0; i < count_; ++i) enter_strides(call[i], i, places, distances);
    for (int next = fixed + 1; next < rank; ++next) {
      for (int a = next; a > fixed && distances[a - 1] > distances[a]; --a) {
        swap_values(distances[a - 1], distances[a]);
        swap(a - 1, a);
      }
    }
    merge(fixed, apart);
    while (rank < 3) append(1, -1);
  }

  [[nodiscard]] const LoopAxis& cols() const { return at[0]; }
  [[nodiscard]] const LoopAxis& rows() const { return at[1]; }
  [[nodiscard]] const LoopAxis& layers() const { return at[2]; }

  // Where the rows are fewer than `enough`, a longer outer axis takes their place.
  void lengthen_rows(Index enough) {
    for (int a = 2; a < rank && rows().extent < enough; ++a) {
      if (at[a].extent > rows().extent) swap(1, a);
    }
  }

 private:
  // Returns the place of a new axis, along which no operand has a stride yet.
  int append(Index extent, int source) {
    LoopAxis& axis = at[rank];
    axis.extent = extent;
    axis.source = source;
    constexpr int kUsualCount = 8;
    std::memset(axis.stride, 0, kUsualCount * sizeof(Index));
    for (int i = kUsualCount; i < count_; ++i) axis.stride[i] = 0;
    return rank++;
  }

  void enter_strides(const Operand& a, int i, const int* places, Index* distances) {
    if (a.skipped()) return;
    for (int own = 0, axis = a.first_axis, end = a.shape.rank(); own < end; ++own, ++axis) {
      if (a.shape[own] == 1) continue;
      const int place = places[axis < a.missing_axis ? axis : axis + 1];
      const Index stride = a.strides[own] * a.size;
      at[place].stride[i] = stride;
      distances[place] += magnitude(stride);
    }
  }

  // In a call that mixes NCHW and NHWC, the channels sort between H and W, which still merge.
  void merge(int fixed, int apart) {
    int kept = fixed;
    for (int a = fixed; a < rank; ++a) {
      int inner = fixed;
      while (inner < kept && (at[a].source == apart || at[inner].source == apart || !continues(at[a], at[inner])))
        ++inner;
      if (inner < kept) {
        at[inner].extent *= at[a].extent;
      } else if (kept++ != a) {
        swap(inner, a);
      }
    }
    rank = kept;
  }

  [[nodiscard]] bool continues(const LoopAxis& outer, const LoopAxis& inner) const {
    for (int i = 0; i < count_; ++i) {
      if (outer.stride[i] != inner.stride[i] * inner.extent) return false;
    }
    return true;
  }

  void swap(int a, int b) {
    swap_values(at[a].extent, at[b].extent);
    swap_values(at[a].source, at[b].source);
    for (int i = 0; i < count_; ++i) swap_values(at[a].stride[i], at[b].stride[i]);
  }

  int count_;
};

ACTMATH_END_DETAIL
