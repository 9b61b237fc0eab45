// What it takes to recognise a contiguous call: one whose operands fill their memory, so that a kernel can take their
// pointers with no other check. Whatever is in doubt goes to the general call, which is also the one that refuses.
//
// All of this is inlined into the caller, where the compiler knows the roles and often the ranks. Little is then left
// but the comparisons of addresses.
#pragma once

#include "check.hpp"

ACTMATH_BEGIN_DETAIL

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

// Whether each output shares no memory with an operand before it, or covers exactly an input. `counts` has the number
// of elements of each operand.
template <int kInputs, int kCount>
ACTMATH_CALL_INLINE bool are_apart(const Operand (&operands)[kCount], const Index (&counts)[kCount]) {
  Range ranges[kCount];
  ACTMATH_UNROLL
  for (int i = 0; i < kCount; ++i) {
    const Operand& a = operands[i];
    ranges[i] = {0, 0};
    if (a.skipped()) continue;
    if (a.data == nullptr) return false;
    ranges[i] = {address_of(a), address_of(a, counts[i])};
    if (i < kInputs) continue;
    ACTMATH_UNROLL
    for (int j = 0; j < i; ++j) {
      if (ACTMATH_LIKELY(!ranges[i].meets(ranges[j]))) continue;
      if (j >= kInputs || a.data != operands[j].data || a.size != operands[j].size || counts[i] != counts[j])
        return false;
    }
  }
  return true;
}

// An element-wise call whose operands lie alike, or are numbers.
struct ContiguousCall {
  Index count = 0;  // of elements; 0 if the call is not contiguous
  Modes modes;
};

template <int kInputs, int kCount>
ACTMATH_CALL_INLINE ContiguousCall contiguous_call(const Operand (&operands)[kCount]) {
  const Operand* model = operands;
  ACTMATH_UNROLL
  for (int i = 1; i < kInputs; ++i) {
    if (operands[i].role == Role::kBroadcast && model->shape.rank() == 0) model = operands + i;
  }
  ContiguousCall call{dense_count(model->shape, model->strides), {}};
  Index counts[kCount];
  ACTMATH_UNROLL
  for (int i = 0; i < kCount; ++i) {
    const Operand& a = operands[i];
    const bool is_ignored = i >= kInputs && a.skipped();
    const bool is_alike = is_ignored || &a == model || lie_alike(a.shape, a.strides, model->shape, model->strides);
    const bool is_number = i < kInputs && a.shape.rank() == 0 && a.role != Role::kFull;
    if (!is_ignored && (a.is_marked() || !(is_alike || is_number))) return {};
    if (!is_ignored && a.role == Role::kGradient && call.modes.constant.contains(a.input)) return {};
    counts[i] = is_alike ? call.count : 1;
    set_mode(call.modes, i, a, !is_alike || a.is_rounded_number());
  }
  return are_apart<kInputs>(operands, counts) ? call : ContiguousCall{};
}

ACTMATH_END_DETAIL
