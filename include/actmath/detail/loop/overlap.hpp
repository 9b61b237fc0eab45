// Refuses outputs that share memory with anything but an identical input.
#pragma once

#include "operand.hpp"

ACTMATH_BEGIN_DETAIL

// The addresses from `low` up to, but without, `high`.
struct Range {
  std::uintptr_t low, high;

  [[nodiscard]] ACTMATH_FORCE_INLINE bool meets(const Range& other) const {
    return low < other.high && other.low < high;
  }
};

ACTMATH_FORCE_INLINE std::uintptr_t address_of(const Operand& a, Index offset = 0) {
  return reinterpret_cast<std::uintptr_t>(a.data) + static_cast<std::uintptr_t>(offset * a.size);
}

inline Range range_of(const Operand& a) {
  Index below = 0;
  Index above = 1;
  for (int axis = 0; axis < a.shape.rank(); ++axis) {
    const Index reach = (a.shape[axis] - 1) * a.strides[axis];
    (reach < 0 ? below : above) += reach;
  }
  return {address_of(a, below), address_of(a, above)};
}

// Whether the axes nest: each stride is larger than the reach of all that are smaller.
inline bool is_nested(const Operand& a) {
  for (int outer = 0; outer < a.shape.rank(); ++outer) {
    if (a.shape[outer] == 1) continue;
    const Index stride = magnitude(a.strides[outer]);
    Index reach = 0;
    for (int inner = 0; inner < a.shape.rank(); ++inner) {
      if (inner == outer || a.shape[inner] == 1 || magnitude(a.strides[inner]) > stride) continue;
      reach += (a.shape[inner] - 1) * magnitude(a.strides[inner]);
    }
    if (stride <= reach) return false;
  }
  return true;
}

inline bool have_equal_strides(const Operand& a, const Operand& b) {
  if (a.size != b.size || a.shape.rank() != b.shape.rank()) return false;
  for (int axis = 0; axis < a.shape.rank(); ++axis) {
    if (a.shape[axis] > 1 && b.shape[axis] > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

// Views with equal strides share an element if the distance between their lowest addresses is the sum of
// steps * |stride| over the axes, with -extent of b < steps < extent of a. Tries the largest stride among `axes`,
// where nesting leaves only a few candidates.
ACTMATH_COLD bool can_meet(const Operand& a, const Operand& b, Index distance, unsigned axes) {
  int widest = -1;
  Index stride = 0;
  Index up = 0;
  Index down = 0;
  for (int axis = 0; axis < a.shape.rank(); ++axis) {
    if ((axes >> axis & 1U) == 0 || (a.shape[axis] == 1 && b.shape[axis] == 1)) continue;
    const Index here = magnitude(a.shape[axis] > 1 ? a.strides[axis] : b.strides[axis]);
    up += (a.shape[axis] - 1) * here;
    down += (b.shape[axis] - 1) * here;
    if (here > stride) widest = axis, stride = here;
  }
  if (widest < 0 || distance > up || distance < -down) return distance == 0;
  const Index lowest = larger(1 - b.shape[widest], a.shape[widest] - 1 - (up - distance) / stride);
  const Index highest = smaller(a.shape[widest] - 1, 1 - b.shape[widest] + (down + distance) / stride);
  for (Index steps = lowest; steps <= highest; ++steps) {
    if (can_meet(a, b, distance - steps * stride, axes & ~(1U << widest))) return true;
  }
  return false;
}

// For two operands whose ranges meet. `may_coincide` allows them to be the same view.
ACTMATH_COLD void check_pair(const char* op, const Operand& out, const Operand& other, bool may_coincide) {
  if (have_equal_strides(out, other)) {
    if (may_coincide && out.data == other.data && out.shape == other.shape) return;
    const Index bytes = static_cast<std::intptr_t>(range_of(other).low - range_of(out).low);
    if (bytes % out.size == 0 && !can_meet(out, other, bytes / out.size, ~0U)) return;
  }
  refuse(op, out.name, " (shape ", out.shape, ", strides ", out.strides, ") overlaps ", other.name, " (shape ",
         other.shape, ", strides ", other.strides, ")");
}

// Checks each operand, and each output against everything before it. Inputs come first. An output with fewer
// elements than `full_shape` is a sum, and cannot be written in place.
inline void check_operands(const char* op, const Operand* operands, int count, const Shape& full_shape) {
  Range ranges[kMaxOperands];
  for (int i = 0; i < count; ++i) {
    const Operand& a = operands[i];
    ranges[i] = {0, 0};
    const Index dense = a.data != nullptr && !a.skipped() ? dense_count(a) : 0;
    if (dense == 0 && (a.skipped() || !check_operand(op, a))) continue;
    ranges[i] = dense > 0 ? Range{address_of(a), address_of(a, dense)} : range_of(a);
    if (!a.written()) continue;
    if (dense == 0 && !is_nested(a))
      refuse(op, a.name, " overlaps itself, with shape ", a.shape, " and strides ", a.strides);
    for (int j = 0; j < i; ++j) {
      if (!ranges[i].meets(ranges[j])) continue;
      check_pair(op, a, operands[j], !operands[j].written() && count_of(a.shape) == count_of(full_shape));
    }
  }
}

ACTMATH_END_DETAIL
