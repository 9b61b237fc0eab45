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
  Index count = 0;      // 0 if the call needs a plan
  bool summed = false;  // whether the last slot maps a gradient that is yet to be summed into
};

// Fills `slots` if all operands are laid out like the first, and each output is apart from or equal to the rest.
// With kBroadcasts, operand 1 and its gradient may also hold one value, one for each row, or one for each column.
// Without it, the shapes have been compared.
template <bool kBroadcasts, std::size_t kCount>
ACTMATH_FORCE_INLINE DenseCall dense_slots(const Operand (&operands)[kCount], Slot* slots) {
  const auto alike = [](const Operand& a, const Operand& b) {
    return (!kBroadcasts || a.shape == b.shape) && a.strides == b.strides;
  };
  const Operand& first = operands[0];
  const Operand& second = operands[1];
  const Index count = dense_count(first);
  if (count == 0) return {};

  Index rows = 1;
  Index cols = count;
  Index values = count;  // of operand 1
  bool per_column = false;
  const bool broadcast = kBroadcasts && !alike(second, first);
  if (broadcast) {
    values = dense_count(second);
    if (values == 0 || values >= count || first.first_axis != 0) return {};
    if (values > 1) {
      const Index period = period_of(first.shape, first.strides, second.shape, second.strides, second.first_axis);
      per_column = period == 1 && values % kBlockCols == 0;
      if (values > kMaxTotals || (!per_column && (period < kMinCols || period * values != count))) return {};
      cols = per_column ? values : period;
      rows = per_column ? count / values : values;
    }
  }

  Range ranges[kCount];
  ACTMATH_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) {
    const Operand& a = operands[i];
    const bool small = broadcast && (i == 1 || i == 4);
    if (!a.skipped() && (a.data == nullptr || (i > (kBroadcasts ? 1 : 0) && !alike(a, small ? second : first))))
      return {};
    const Index size = a.skipped() ? 0 : a.size;
    const Index row_stride = !small ? cols * size : per_column || values == 1 ? 0 : size;
    slots[i].set(make_tile(a.data, rows, cols, row_stride, !small || per_column ? size : 0), a.access);
    ranges[i] = {address_of(a), address_of(a, small ? values : count)};
    ACTMATH_UNROLL
    for (std::size_t j = 0; j < i; ++j) {
      if (!a.written() || ACTMATH_LIKELY(!ranges[i].meets(ranges[j]))) continue;
      const bool in_place =
          ranges[i].low == ranges[j].low && ranges[i].high == ranges[j].high && a.size == operands[j].size;
      if (!in_place || small || operands[j].written()) return {};
    }
  }
  return {count, broadcast && kCount == kMaxOperands && operands[kCount - 1].written()};
}

ACTMATH_END_DETAIL
