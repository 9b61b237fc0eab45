// Checks the memory of a call's operands: each must be a tensor, and an output must share no element with anything but
// an identical input.
#pragma once

#include "../loop/operand.hpp"

ACTMATH_BEGIN_DETAIL

// Counts and distances in bytes stay below these, so that sums of a few cannot overflow. They are checked in double.
inline constexpr double kMaxCount = 0x1p62;
inline constexpr double kMaxSpan = sizeof(void*) == 8 ? 0x1p60 : 0x1p31;

// The number of elements of an operand that fills its memory in row-major or column-major order, or else 0.
// Such an operand needs no further check than that of its pointer.
ACTMATH_FORCE_INLINE Index dense_count(const Shape& shape, const Strides& strides) {
  // Factors below 2^28 cannot overflow, and more elements than that can afford the full checks.
  constexpr std::uint64_t kLimit = 1U << 28;
  const int rank = shape.rank();
  const int direction = rank > 1 && strides[0] == 1 && shape[0] > 1 ? 1 : -1;
  Index count = 1;
  for (int left = rank, axis = direction > 0 ? 0 : rank - 1; left > 0; --left, axis += direction) {
    const Index extent = shape[axis];
    if (static_cast<std::uint64_t>(extent | count) >= kLimit || (strides[axis] != count && extent != 1)) return 0;
    count *= extent;
  }
  return static_cast<std::uint64_t>(count) < kLimit ? count : 0;
}

// Whether two operands have one shape, and their elements in the same order and at the same distances.
ACTMATH_FORCE_INLINE bool lie_alike(const Shape& a, const Strides& a_strides, const Shape& b,
                                    const Strides& b_strides) {
  if (a.rank() != b.rank()) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis] || (a_strides[axis] != b_strides[axis] && a[axis] != 1)) return false;
  }
  return true;
}

// Refuses an operand that is no tensor. Returns whether it has elements.
inline bool check_operand(const char* op, const Operand& a) {
  double count = 1;
  double span = 0;
  for (int axis = 0; axis < a.shape.rank(); ++axis) {
    if (a.shape[axis] < 0) refuse(op, a.name, " has a negative extent in shape ", a.shape);
    count *= static_cast<double>(a.shape[axis]);
    span += static_cast<double>(a.shape[axis] - 1) * std::fabs(static_cast<double>(a.strides[axis]));
  }
  if (count == 0) return false;
  if (count > kMaxCount) refuse(op, "the element count of ", a.name, " overflows for shape ", a.shape);
  if (span * a.size >= kMaxSpan) {
    refuse(op, "the addresses of ", a.name, " overflow for shape ", a.shape, " and strides ", a.strides);
  }
  if (a.data == nullptr) refuse(op, a.name, " is a null pointer, but has shape ", a.shape);
  return true;
}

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
    const Index span = (a.shape[axis] - 1) * a.strides[axis];
    (span < 0 ? below : above) += span;
  }
  return {address_of(a, below), address_of(a, above)};
}

// Whether the axes nest: each stride is larger than the span of all that are smaller.
inline bool is_nested(const Operand& a) {
  for (int outer = 0; outer < a.shape.rank(); ++outer) {
    if (a.shape[outer] == 1) continue;
    const Index stride = magnitude(a.strides[outer]);
    Index span = 0;
    for (int inner = 0; inner < a.shape.rank(); ++inner) {
      if (inner == outer || a.shape[inner] == 1 || magnitude(a.strides[inner]) > stride) continue;
      span += (a.shape[inner] - 1) * magnitude(a.strides[inner]);
    }
    if (stride <= span) return false;
  }
  return true;
}

// An axis that an operand lacks has the extent 1.
inline Index extent_of(const Operand& a, int axis) { return axis < a.shape.rank() ? a.shape[axis] : 1; }

inline int rank_of(const Operand& a, const Operand& b) { return larger(a.shape.rank(), b.shape.rank()); }

inline bool have_equal_strides(const Operand& a, const Operand& b) {
  for (int axis = 0; axis < rank_of(a, b); ++axis) {
    if (extent_of(a, axis) > 1 && extent_of(b, axis) > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return a.size == b.size;
}

inline bool are_one_view(const Operand& a, const Operand& b) {
  for (int axis = 0; axis < rank_of(a, b); ++axis) {
    if (extent_of(a, axis) != extent_of(b, axis)) return false;
  }
  return a.data == b.data && have_equal_strides(a, b);
}

// Views with equal strides share an element if the distance between their lowest addresses is the sum of
// steps * |stride| over the axes, with -extent of b < steps < extent of a. Tries the largest stride among `axes`,
// where nesting leaves only a few candidates.
ACTMATH_COLD bool can_meet(const Operand& a, const Operand& b, Index distance, unsigned axes) {
  int widest = -1;
  Index stride = 0;
  Index up = 0;
  Index down = 0;
  for (int axis = 0; axis < rank_of(a, b); ++axis) {
    if ((axes >> axis & 1U) == 0 || (extent_of(a, axis) == 1 && extent_of(b, axis) == 1)) continue;
    const Index here = magnitude(extent_of(a, axis) > 1 ? a.strides[axis] : b.strides[axis]);
    up += (extent_of(a, axis) - 1) * here;
    down += (extent_of(b, axis) - 1) * here;
    if (here > stride) widest = axis, stride = here;
  }
  if (widest < 0 || distance > up || distance < -down) return distance == 0;
  const Index lowest = larger(1 - extent_of(b, widest), extent_of(a, widest) - 1 - (up - distance) / stride);
  const Index highest = smaller(extent_of(a, widest) - 1, 1 - extent_of(b, widest) + (down + distance) / stride);
  for (Index steps = lowest; steps <= highest; ++steps) {
    if (can_meet(a, b, distance - steps * stride, axes & ~(1U << widest))) return true;
  }
  return false;
}

// For two operands whose ranges meet. `may_coincide` allows them to be the same view.
ACTMATH_COLD void check_pair(const char* op, const Operand& out, const Operand& other, bool may_coincide) {
  if (may_coincide && are_one_view(out, other)) return;
  const Index bytes = static_cast<std::intptr_t>(range_of(other).low - range_of(out).low);
  const bool comparable = have_equal_strides(out, other) && bytes % out.size == 0;
  if (comparable && !can_meet(out, other, bytes / out.size, ~0U)) return;
  const bool certain = comparable || out.data == other.data;
  refuse(op, out.name, " (shape ", out.shape, ", strides ", out.strides, certain ? ") overlaps " : ") and ", other.name,
         " (shape ", other.shape, ", strides ", other.strides,
         certain ? ")" : ") have address ranges that meet, and layouts that differ, so they may share an element");
}

// Checks each operand, and each output against everything before it. Inputs come first. An output with fewer
// elements than `full_shape` is a sum, and cannot be written in place. `dense_counts` has the number of elements of
// each operand, where all are known to be dense.
ACTMATH_NOINLINE inline void check_operands(const char* op, const Operand* operands, int count, const Shape& full_shape,
                                            const Index* dense_counts = nullptr) {
  Range ranges[kMaxOperands];
  const Index full_count = count_of(full_shape);
  for (int i = 0; i < count; ++i) {
    const Operand& a = operands[i];
    ranges[i] = {0, 0};
    const Index dense = a.data == nullptr || a.skipped() ? 0
                        : dense_counts != nullptr        ? dense_counts[i]
                                                         : dense_count(a.shape, a.strides);
    if (dense == 0 && (a.skipped() || !check_operand(op, a))) continue;
    ranges[i] = dense > 0 ? Range{address_of(a), address_of(a, dense)} : range_of(a);
    if (!a.written()) continue;
    if (dense == 0 && !is_nested(a))
      refuse(op, a.name, " overlaps itself, with shape ", a.shape, " and strides ", a.strides);
    for (int j = 0; j < i; ++j) {
      if (!ranges[i].meets(ranges[j])) continue;
      check_pair(op, a, operands[j], !operands[j].written() && count_of(a.shape) == full_count);
    }
  }
}

ACTMATH_END_DETAIL
