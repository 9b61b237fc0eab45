// Recognises a contiguous call: its operands are dense and lie alike, or are numbers, so that a kernel can take their
// pointers with no other check. Whatever is in doubt goes to the general call, which is also the one that refuses.
#pragma once

#include "../elementwise/few.hpp"
#include "check.hpp"

ACTMATH_BEGIN_DETAIL

// The count is 0 unless the call is plain. The operands are the inputs, then the outputs. Where the compiler knows
// their ranks, little is left of this but the comparisons of addresses.
template <int kInputs, int kCount>
ACTMATH_CALL_INLINE Few contiguous_call(const Operand (&operands)[kCount]) {
  const Operand* model = operands;
  ACTMATH_UNROLL
  for (int i = 1; i < kInputs; ++i)
    model = operands[i].role == Role::kBroadcast && model->shape.rank() == 0 ? operands + i : model;
  const Index count = dense_count(model->shape, model->strides);
  unsigned constant = 0, added = 0;
  Range ranges[kCount];
  ACTMATH_UNROLL
  for (int i = 0; i < kCount; ++i) {
    const Operand& a = operands[i];
    ranges[i] = {0, 0};
    if (i >= kInputs && a.skipped()) continue;
    if (a.is_marked() || a.data == nullptr) return {0};
    ranges[i] = {address_of(a), address_of(a, count)};
    if (&a != model && !lie_alike(a.shape, a.strides, model->shape, model->strides)) {
      if (i >= kInputs || a.shape.rank() > 0 || a.role == Role::kFull) return {0};
      constant |= 1U << i, ranges[i].high = address_of(a, 1);
    }
    if (i < kInputs) continue;
    if (a.role == Role::kGradient && (constant >> a.input & 1U) != 0) return {0};
    if (a.access == Access::kAdd) added |= 1U << (i - kInputs);
    ACTMATH_UNROLL
    for (int j = 0; j < i; ++j) {
      if (ACTMATH_LIKELY(!ranges[i].meets(ranges[j]))) continue;
      if (j >= kInputs || ranges[i].low != ranges[j].low || ranges[i].high != ranges[j].high) return {0};
    }
  }
  return {static_cast<int>(count), static_cast<std::uint16_t>(constant), static_cast<std::uint16_t>(added)};
}

ACTMATH_END_DETAIL
