// The common calls, which skip the plan: every operand is dense, and they form one tile.
#pragma once

#include "overlap.hpp"
#include "plan.hpp"

ACTMATH_BEGIN_DETAIL

// If element i of the dense `full` meets element (i / period) % count of the dense `part`, returns the period.
// Returns 0 if there is none.
inline Index period_of(const Shape& full_shape, const Strides& full_strides, const Shape& shape, const Strides& strides,
                       int first_axis) {
  Index period = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 1) period = full_strides[first_axis + axis];
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int along = first_axis + axis;
    if (shape[axis] > 1 && (shape[axis] != full_shape[along] || strides[axis] * period != full_strides[along]))
      return 0;
  }
  return period;
}

struct DenseCall {
  Index count = 0;  // 0 if the call needs a plan
  int summed = -1;  // the port that maps a gradient which is yet to be summed into
};

// How a dense operand meets the elements of a tile.
enum class Spread { kEach, kOneValue, kPerRow, kPerColumn };

// Fills `ports` if the operands are laid out alike, and each output is apart from or equal to the rest. One that
// broadcasts may also hold one value, one for each row, or one for each column. The shapes have been checked.
template <std::size_t kCount>
ACTMATH_FORCE_INLINE DenseCall dense_ports(const Operand (&operands)[kCount], const Operand& full, Port* ports) {
  DenseCall call{dense_count(full)};
  if (call.count == 0) return {};

  Index rows = 1;
  Index cols = call.count;
  Index values[kCount];
  Spread spread[kCount];
  ACTMATH_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) {
    const Operand& a = operands[i];
    values[i] = call.count;
    spread[i] = Spread::kEach;
    if (a.skipped()) continue;
    if (a.data == nullptr) return {};
    if (&a.strides == &full.strides || (a.strides == full.strides && (a.role == Role::kFull || a.shape == full.shape)))
      continue;

    if (a.role == Role::kFull || (a.written() && call.summed >= 0)) return {};
    if (a.written()) call.summed = static_cast<int>(i);
    values[i] = dense_count(a);
    spread[i] = Spread::kOneValue;
    if (values[i] == 0 || values[i] >= call.count || values[i] > kMaxTotals) return {};
    if (values[i] == 1) continue;
    const Index period = period_of(full.shape, full.strides, a.shape, a.strides, a.first_axis);
    const bool per_column = period == 1 && values[i] % kBlockCols == 0;
    if (!per_column && (period < kMinCols || period * values[i] != call.count)) return {};
    const Index width = per_column ? values[i] : period;
    if (rows > 1 && cols != width) return {};
    if (rows == 1) rows = per_column ? call.count / width : values[i];
    cols = width;
    spread[i] = per_column ? Spread::kPerColumn : Spread::kPerRow;
  }

  Range ranges[kCount];
  ACTMATH_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) {
    const Operand& a = operands[i];
    const bool each = spread[i] == Spread::kEach;
    const Index size = a.skipped() ? 0 : a.size;
    const Index row_stride = each ? cols * size : spread[i] == Spread::kPerRow ? size : 0;
    ports[i] = {make_tile(a.data, rows, cols, row_stride, each || spread[i] == Spread::kPerColumn ? size : 0),
                a.access};
    ranges[i] = {address_of(a), address_of(a, values[i])};
    ACTMATH_UNROLL
    for (std::size_t j = 0; j < i; ++j) {
      if (!a.written() || ACTMATH_LIKELY(!ranges[i].meets(ranges[j]))) continue;
      const bool in_place =
          ranges[i].low == ranges[j].low && ranges[i].high == ranges[j].high && a.size == operands[j].size;
      if (!in_place || !each || operands[j].written()) return {};
    }
  }
  return call;
}

ACTMATH_END_DETAIL
