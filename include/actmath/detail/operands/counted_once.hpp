// Refuses a call of a formula that would count an output more often than NumPy does.
//
// Every output has the result's shape, even one such as w * w that depends only on a smaller input. That shows in its
// operand, unless the operand is a sum_to or the dy is a plain number. Then the repeats would be added up unseen.
#pragma once

#include "check.hpp"

ACTMATH_BEGIN_DETAIL

// Whether any of these inputs, given as bits, has more than one element along an axis of the result.
inline bool any_extends_along(const Call& call, unsigned inputs, int axis) {
  for (int i = 0; i < call.count && call[i].role == Role::kBroadcast; ++i) {
    const int own = axis - call[i].first_axis;
    if ((inputs >> i & 1U) != 0 && own >= 0 && own < call[i].shape.rank() && call[i].shape[own] != 1) return true;
  }
  return false;
}

// Whether a dy is one number that reaches a gradient. Zero may be counted any number of times.
inline bool is_number_that_counts(const Call& call, const Operand& dy) {
  if (dy.shape.rank() > 0 || dy.data == nullptr || value_of_number(dy) == 0) return false;
  for (const Operand& a : call) {
    if (a.role == Role::kGradient && a.written() && (dy.sources.in_any_way >> a.input & 1) != 0) return true;
  }
  return false;
}

// `row_axis` is that of the formula's reductions, or -1.
inline void check_counted_once(const Call& call, const Shape& result, int row_axis) {
  for (const Operand& a : call) {
    if (a.sources.by_element == Sources::kEveryInput || a.skipped()) continue;
    if (a.written() ? !a.marks.is_sum : !is_number_that_counts(call, a)) continue;
    for (int axis = 0; axis < result.rank(); ++axis) {
      const bool is_added_up = result[axis] > 1 && a.stride_along(axis) == 0;
      if (!is_added_up || (axis == row_axis && a.role == Role::kPerRow)) continue;
      if (any_extends_along(call, axis == row_axis ? a.sources.by_element : a.sources.in_any_way, axis)) continue;
      refuse(call.op, a.written() ? "sum_to as " : "a plain number as ", a.name, " would count that output ",
             result[axis], " times, since none of its inputs extends along axis ", Index{axis},
             " of the result, of shape ", result,
             axis == row_axis ? ". Move them into the reduction, as in sum(w * v * v)"
                              : ". Give that output a formula of its own",
             ", or, to count every repeat, pass an operand of the output's shape");
    }
  }
}

ACTMATH_END_DETAIL
