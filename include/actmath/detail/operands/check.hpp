// Checks the memory of a call's operands: each must be a tensor, and an output must share no element with anything but
// an identical input.
#pragma once

#include "operand.hpp"

ACTMATH_BEGIN_DETAIL

// The operands that an op hands to the front end: the inputs, then the outputs.
struct Call {
  const char* op;
  Operand* operands;
  int count;
  unsigned alike = 0;  // a bit for each operand that is known to lie as the first does

  ACTMATH_FORCE_INLINE Operand& operator[](int i) const { return operands[i]; }
  [[nodiscard]] ACTMATH_FORCE_INLINE bool is_alike(int i) const { return (alike >> i & 1U) != 0; }
  [[nodiscard]] ACTMATH_FORCE_INLINE Operand* begin() const { return operands; }
  [[nodiscard]] ACTMATH_FORCE_INLINE Operand* end() const { return operands + count; }
};

// Counts and distances in bytes stay below these, so that sums of a few cannot overflow. They are checked in double.
inline constexpr double kMaxCount = 0x1p62;
inline constexpr double kMaxSpan = sizeof(void*) == 8 ? 0x1p60 : 0x1p31;

// The number of elements of an operand that fills its memory in row-major or column-major order, or else 0.
// Such an operand needs no further check than that of its pointer.
ACTMATH_FORCE_INLINE Index dense_count(const Shape& shape, const Strides& strides) {
  // Factors below 2^28 cannot overflow, and more elements than that can afford the full checks.
  constexpr std::uint64_t kLimit = 1U << 28;
  const int rank = shape.rank();
  if (rank == 1)
    return static_cast<std::uint64_t>(shape[0]) < kLimit && (strides[0] == 1 || shape[0] == 1) ? shape[0] : 0;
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
  const auto differs = [&](int axis) ACTMATH_ALWAYS_INLINE {
    return a[axis] != b[axis] || (a_strides[axis] != b_strides[axis] && b[axis] != 1);
  };
  // The first two extents and strides are 0 where the rank is lower.
  if (a.rank() != b.rank() || differs(0) || differs(1)) return false;
  // GCC warns of an unset extent unless the bound names both ranks.
  for (int axis = 2; !ACTMATH_LIKELY(axis >= a.rank() || axis >= b.rank()); ++axis) {
    if (differs(axis)) return false;
  }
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

// Refuses a shape that no tensor can have. Returns whether it has any element.
inline bool check_count(const char* op, const char* name, const Shape& shape) {
  double count = 1;
  for (const Index extent : shape) {
    if (extent < 0) refuse(op, name, " has a negative extent in shape ", shape);
    count *= static_cast<double>(extent);
  }
  if (count > kMaxCount) refuse(op, "the element count of ", name, " overflows for shape ", shape);
  return count > 0;
}

// Refuses an operand that is no tensor, and an output that overlaps itself.
ACTMATH_NOINLINE inline Range checked_range(const char* op, const Operand& a) {
  if (a.skipped() || !check_count(op, a.name, a.shape)) return {0, 0};
  double span = 0;
  for (int axis = 0; axis < a.shape.rank(); ++axis)
    span += static_cast<double>(a.shape[axis] - 1) * std::fabs(static_cast<double>(a.strides[axis]));
  if (span * a.size >= kMaxSpan) {
    refuse(op, "the addresses of ", a.name, " overflow for shape ", a.shape, " and strides ", a.strides);
  }
  if (a.data == nullptr) refuse(op, a.name, " is a null pointer, but has shape ", a.shape);
  if (a.written() && !is_nested(a))
    refuse(op, a.name, " overlaps itself, with shape ", a.shape, " and strides ", a.strides);
  return range_of(a);
}

// The axes of two operands that should have the same strides.
struct SharedAxes {
  struct Axis {
    Index stride;    // its magnitude
    Index up, down;  // the most steps that each operand takes along it
  } at[kMaxRank];
  int rank = 0;
  bool equal_strides, equal_extents = true;

  SharedAxes(const Operand& a, const Operand& b) : equal_strides(a.size == b.size) {
    for (int axis = 0; axis < larger(a.shape.rank(), b.shape.rank()); ++axis) {
      const Index up = axis < a.shape.rank() ? a.shape[axis] - 1 : 0,
                  down = axis < b.shape.rank() ? b.shape[axis] - 1 : 0;
      equal_extents &= up == down;
      if (up > 0 && down > 0) equal_strides &= a.strides[axis] == b.strides[axis];
      if (up > 0 || down > 0) at[rank++] = {magnitude((up > 0 ? a : b).strides[axis]), up, down};
    }
  }

  // The operands share an element if the distance between their lowest addresses is the sum of steps * stride over the
  // axes, with -down <= steps <= up. Tries the largest stride among `axes`, where nesting leaves only a few candidates.
  ACTMATH_COLD bool can_meet(Index distance, unsigned axes = ~0U) const {
    int widest = -1;
    Index stride = 0, above = 0, below = 0;
    for (int axis = 0; axis < rank; ++axis) {
      if ((axes >> axis & 1U) == 0) continue;
      above += at[axis].up * at[axis].stride, below += at[axis].down * at[axis].stride;
      if (at[axis].stride > stride) widest = axis, stride = at[axis].stride;
    }
    if (widest < 0 || distance > above || distance < -below) return distance == 0;
    const Index up = at[widest].up, down = at[widest].down;
    const Index highest = smaller(up, (below + distance) / stride - down);
    for (Index steps = larger(-down, up - (above - distance) / stride); steps <= highest; ++steps) {
      if (can_meet(distance - steps * stride, axes & ~(1U << widest))) return true;
    }
    return false;
  }
};

// Whether each element of an output lies on the element of an input that has the same place in the result.
inline bool is_in_place(const Operand& out, const Operand& input, const Shape& result) {
  const bool is_row_value = out.role == Role::kPerRow && !out.marks.is_sum;
  const bool is_sum = !is_row_value && count_of(out.shape) != count_of(result);
  if (is_sum || input.written() || out.data != input.data || out.size != input.size) return false;
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (out.stride_along(axis) != input.stride_along(axis)) return false;
  }
  return true;
}

// For two operands whose ranges meet, and start `bytes` apart. An output that is no sum may be exactly an input.
ACTMATH_COLD void check_pair(const char* op, const Operand& out, const Operand& other, Index bytes,
                             const Shape& result) {
  if (is_in_place(out, other, result)) return;
  const SharedAxes axes(out, other);
  const bool comparable = axes.equal_strides && bytes % out.size == 0;
  if (comparable && !axes.can_meet(bytes / out.size)) return;
  const bool certain = comparable || out.data == other.data;
  refuse(op, out.name, " (shape ", out.shape, ", strides ", out.strides, certain ? ") overlaps " : ") and ", other.name,
         " (shape ", other.shape, ", strides ", other.strides,
         certain ? ")" : ") have address ranges that meet, and layouts that differ, so they may share an element");
}

// Checks operand i, and an output against everything before it, whose ranges are given. `dense` is its dense_count.
ACTMATH_FORCE_INLINE void check_operand(const Call& call, int i, Index dense, const Shape& result, Range* ranges) {
  const Operand& a = call[i];
  Range range{address_of(a), address_of(a, dense)};
  if (!ACTMATH_LIKELY(dense > 0 && a.data != nullptr && !a.skipped())) range = checked_range(call.op, a);
  ranges[i] = range;
  if (!a.written()) return;
  for (int j = 0; j < i; ++j) {
    if (!range.meets(ranges[j])) continue;
    const bool are_one_view = call.is_alike(i) && call.is_alike(j) && a.data == call[j].data &&
                              a.size == call[j].size && !call[j].written() && &result == &call[0].shape;
    if (!are_one_view) check_pair(call.op, a, call[j], static_cast<std::intptr_t>(ranges[j].low - range.low), result);
  }
}

ACTMATH_NOINLINE inline void check_operands(const Call& call, const Shape& result) {
  Range ranges[kMaxOperands];
  for (int i = 0; i < call.count; ++i)
    check_operand(call, i, dense_count(call[i].shape, call[i].strides), result, ranges);
}

ACTMATH_END_DETAIL
