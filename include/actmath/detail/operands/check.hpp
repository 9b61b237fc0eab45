// Checks the memory of a call's operands: each must be a tensor, and an output must share no element with anything but
// an identical input.
#pragma once

#include "operand.hpp"

ACTMATH_BEGIN_DETAIL

// Counts and distances in bytes stay below these, so that sums of a few cannot overflow. They are checked in double.
inline constexpr double kMaxCount = 0x1p62;
inline constexpr double kMaxSpan = sizeof(void*) == 8 ? 0x1p60 : 0x1p31;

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
    below += smaller<Index>(span, 0);
    above += larger<Index>(span, 0);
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

// Refuses an operand whose count or addresses overflow. Returns whether it has any element.
ACTMATH_COLD bool check_extents(const char* op, const Operand& a) {
  if (!check_count(op, a.name, a.shape)) return false;
  double span = 0;
  for (int axis = 0; axis < a.shape.rank(); ++axis)
    span += static_cast<double>(a.shape[axis] - 1) * std::fabs(static_cast<double>(a.strides[axis]));
  if (span * a.size >= kMaxSpan) {
    refuse(op, "the addresses of ", a.name, " overflow for shape ", a.shape, " and strides ", a.strides);
  }
  return true;
}

// Refuses an operand that is no tensor, and an output that overlaps itself.
ACTMATH_FORCE_INLINE Range checked_range(const char* op, const Operand& a) {
  if (a.skipped()) return {0, 0};
  // Numbers below this limit cannot overflow. One pass finds the range of such an operand, if its strides are not
  // negative, and whether its axes nest in row-major order.
  constexpr std::uint64_t kLimit = sizeof(void*) == 8 ? 1U << 28 : 1U << 14;
  std::uint64_t all_bits = 0;
  std::uint64_t count = 1;
  std::uint64_t span = 0;
  bool nests = true;
  for (int axis = a.shape.rank() - 1; axis >= 0; --axis) {
    const auto steps = static_cast<std::uint64_t>(a.shape[axis]) - 1;
    const auto stride = static_cast<std::uint64_t>(a.strides[axis]);
    all_bits |= steps | stride | count | span;
    nests &= stride > span || steps == 0;
    count *= steps + 1;
    span += steps * stride;
  }
  const bool is_ordinary = all_bits < kLimit;
  if (!ACTMATH_LIKELY(is_ordinary) && !check_extents(op, a)) return {0, 0};
  if (a.data == nullptr) refuse(op, a.name, " is a null pointer, but has shape ", a.shape);
  if (a.written() && !(is_ordinary && nests) && !is_nested(a)) {
    refuse(op, a.name, " overlaps itself, with shape ", a.shape, " and strides ", a.strides);
  }
  return is_ordinary ? Range{address_of(a), address_of(a, static_cast<Index>(span) + 1)} : range_of(a);
}

// The axes of two operands that should have the same strides.
class SharedAxes {
 public:
  SharedAxes(const Operand& a, const Operand& b) : have_equal_strides_(a.size == b.size) {
    for (int axis = 0; axis < larger(a.shape.rank(), b.shape.rank()); ++axis) {
      const Index up = axis < a.shape.rank() ? a.shape[axis] - 1 : 0;
      const Index down = axis < b.shape.rank() ? b.shape[axis] - 1 : 0;
      if (up == 0 && down == 0) continue;
      if (up > 0 && down > 0) have_equal_strides_ &= a.strides[axis] == b.strides[axis];
      const Index stride = magnitude((up > 0 ? a : b).strides[axis]);
      if (stride == 0) continue;
      int place = rank_++;
      for (; place > 0 && at_[place - 1].stride < stride; --place) at_[place] = at_[place - 1];
      at_[place] = {stride, up, down};
      above_ += up * stride;
      below_ += down * stride;
    }
  }

  [[nodiscard]] bool have_equal_strides() const { return have_equal_strides_; }

  // The operands share an element if the distance between their lowest addresses is the sum of steps * stride over the
  // axes, with -down <= steps <= up.
  [[nodiscard]] bool can_meet(Index distance) const { return can_meet(distance, 0, above_, below_); }

 private:
  // The axes from `first` on reach so far above and below. Where they nest, few steps along the first are candidates.
  [[nodiscard]] bool can_meet(Index distance, int first, Index above, Index below) const {
    if (distance > above || distance < -below) return false;
    if (first == rank_) return true;
    const auto [stride, up, down] = at_[first];
    const Index highest = smaller(up, (below + distance) / stride - down);
    for (Index steps = larger(-down, up - (above - distance) / stride); steps <= highest; ++steps) {
      if (can_meet(distance - steps * stride, first + 1, above - up * stride, below - down * stride)) return true;
    }
    return false;
  }

  struct Axis {
    Index stride;    // its magnitude; the largest comes first
    Index up, down;  // the most steps that each operand takes along it
  } at_[kMaxRank];
  int rank_ = 0;
  Index above_ = 0, below_ = 0;
  bool have_equal_strides_;
};

// Whether each element of an output lies on the element of an input that has the same place in the result.
inline bool is_in_place(const Call& call, const Operand& out, const Operand& input) {
  if (input.written() || out.data != input.data || out.size != input.size || is_sum(call, out)) return false;
  for (int axis = 0; axis < call.result->rank(); ++axis) {
    if (out.stride_along(axis) != input.stride_along(axis)) return false;
  }
  return true;
}

// For two operands whose ranges meet, and start `bytes` apart. An output that is no sum may be exactly an input.
ACTMATH_NOINLINE inline void check_pair(const Call& call, const Operand& out, const Operand& other, Index bytes) {
  if (is_in_place(call, out, other)) return;
  const SharedAxes axes(out, other);
  const bool comparable = axes.have_equal_strides() && bytes % out.size == 0;
  if (comparable && !axes.can_meet(bytes / out.size)) return;
  const bool certain = comparable || out.data == other.data;
  refuse(call.op, out.name, " (shape ", out.shape, ", strides ", out.strides, certain ? ") overlaps " : ") and ",
         other.name, " (shape ", other.shape, ", strides ", other.strides,
         certain ? ")" : ") have address ranges that meet, and layouts that differ, so they may share an element");
}

// For a call that has been aligned.
ACTMATH_NOINLINE inline void check_memory(const Call& call) {
  Range ranges[kMaxOperands];
  for (int i = 0; i < call.count; ++i) {
    const Range range = ranges[i] = checked_range(call.op, call[i]);
    if (!call[i].written()) continue;
    for (int j = 0; j < i; ++j) {
      if (ACTMATH_LIKELY(!range.meets(ranges[j]))) continue;
      check_pair(call, call[i], call[j], static_cast<std::intptr_t>(ranges[j].low - range.low));
    }
  }
  if (call.result != &call[0].shape) check_count(call.op, "the result", *call.result);
}

ACTMATH_END_DETAIL
