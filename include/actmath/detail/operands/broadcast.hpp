// The alignment of an op whose operands broadcast, as in NumPy or as `along` says. It finds the result's shape, places
// the operands in it, and then refuses what could be read in two ways.
#pragma once

#include "ambiguity.hpp"

ACTMATH_BEGIN_DETAIL

// The axis of a result of this rank that the first axis of a broadcast operand lies along. It may be out of range.
ACTMATH_FORCE_INLINE int first_axis_of(const Call& call, const Alignment& alignment, const Operand& a, int rank) {
  if (a.marks.has_axis) return a.marks.axis + (a.marks.axis < 0 ? rank : 0);
  if (alignment.start >= 0 && &a == &call[1]) return call[0].first_axis + alignment.start;
  return rank - a.shape.rank();
}

// Sets the operand's place in the result, and returns whether it fits there.
ACTMATH_FORCE_INLINE bool place(const Call& call, const Alignment& alignment, Operand& a, bool may_widen) {
  a.first_axis = first_axis_of(call, alignment, a, call.result->rank());
  return broadcasts_to(a, *call.result, may_widen);
}

// Says why an operand does not fit the result, which `widens` while it is still being found.
[[noreturn]] ACTMATH_COLD void refuse_misfit(const Call& call, const Alignment& alignment, const Operand& a,
                                             bool widens) {
  const Shape& result = *call.result;
  for (const Operand* column = call.begin(); column <= &a; ++column) {
    const Shape& other = column == &a ? result : a.shape;
    const int rank = other.rank();
    if (!is_unplaced_column(call, alignment, *column) || rank < 2) continue;
    if (other[rank - 2] == column->shape[0] && other[rank - 1] != column->shape[0]) {
      refuse_column(call, *column, ", which fits only the rows of shape ", other);
    }
  }
  const char* const op = call.op;
  const char* const first = call[0].name;
  if (a.marks.has_axis) {
    refuse(op, a.name, " of shape ", a.shape, " does not fit axis ", Index{a.marks.axis}, " of shape ", result);
  }
  if (alignment.layout != nullptr && a.shape.rank() == 1 && a.first_axis >= 0) {
    refuse(op, a.name, " has shape ", a.shape, ", but ", first, " of shape ", result, " has ", result[a.first_axis],
           " channels in ", alignment.layout);
  }
  if (alignment.by_user) {
    refuse(op, first, " of shape ", call[0].shape, " and ", a.name, " of shape ", a.shape,
           " do not broadcast with Axis{", Index{alignment.start}, "}");
  }
  if (widens) {
    refuse(op, a.name, " of shape ", a.shape, " does not broadcast with the inputs before it, of shape ", result);
  }
  refuse(op, a.name, " of shape ", a.shape, " does not broadcast to ", a.written() ? "the result" : first, " of shape ",
         result);
}

// Inputs that lie along a given axis leave the rank to the other operands. Where only sums and numbers stand beside
// them, it is the least that has their axes.
inline int rank_of_result(const Call& call) {
  int of_inputs = 0;
  int of_all = 0;
  int of_axes = 0;
  bool has_matrix = false;
  for (const Operand& a : call) {
    if (a.role == Role::kGradient || a.has_row_values) continue;
    const int rank = a.shape.rank();
    of_all = larger(of_all, rank);
    if (a.role != Role::kBroadcast) continue;
    of_inputs = larger(of_inputs, rank);
    has_matrix = has_matrix || (rank > 1 && !a.marks.has_axis);
    if (a.marks.has_axis) of_axes = larger(of_axes, a.marks.axis < 0 ? -a.marks.axis : a.marks.axis + larger(rank, 1));
  }
  if (of_axes == 0) return of_inputs;
  return has_matrix || is_shape_shown(call) ? of_all : larger(of_all, of_axes);
}

// Whether the first input, taken as the result, has room for all the others.
ACTMATH_FORCE_INLINE bool first_input_has_room(const Call& call, const Alignment& alignment) {
  if (call[0].is_marked() || call[0].has_row_values) return false;
  for (int i = 1; i < call.count; ++i) {
    Operand& a = call[i];
    if (!a.has_row_values && a.shape.rank() > call.result->rank()) return false;
    if (a.may_widen() && !place(call, alignment, a, false)) return false;
  }
  return true;
}

// Finds the shape that the inputs broadcast to.
ACTMATH_NOINLINE inline void widen(Call& call, const Alignment& alignment, Shape& result) {
  call.result = &result;
  result = {};
  for (int rank = rank_of_result(call); rank > 0; --rank) result.push_back(1);
  for (Operand* a = call.begin(); a->role == Role::kBroadcast; ++a) {
    if (!a->may_widen()) continue;
    if (a->is_marked()) check_marks(call.op, *a, result.rank(), true, false);
    if (!place(call, alignment, *a, true)) refuse_misfit(call, alignment, *a, true);
    for (int own = 0; own < a->shape.rank(); ++own) {
      if (a->shape[own] != 1) result[a->first_axis + own] = a->shape[own];
    }
  }
}

// The first phase. It also places the inputs that may widen the result.
ACTMATH_FORCE_INLINE void find_shape(Call& call, const Alignment& alignment, Shape& storage) {
  call.result = &call[0].shape;
  const bool may_widen = call[0].role == Role::kBroadcast;
  if (may_widen && !first_input_has_room(call, alignment)) widen(call, alignment, storage);
  if (!alignment.has_rows) return;
  call.row_axis = checked_axis(call.op, alignment.row_axis, may_widen ? "the result" : call[0].name, *call.result);
}

// A gradient has the shape and the place of its input.
ACTMATH_FORCE_INLINE void match_input(const Call& call, const Alignment& alignment, Operand& gradient) {
  const Operand& input = call[gradient.input];
  const int rank = call.result->rank();
  gradient.first_axis = input.first_axis;
  gradient.missing_axis = input.missing_axis;
  if (gradient.is_marked()) check_marks(call.op, gradient, rank, true, true);
  if (gradient.marks.has_axis && (first_axis_of(call, alignment, gradient, rank) != input.first_axis ||
                                  input.shape.rank() != gradient.shape.rank())) {
    refuse(call.op, gradient.name, " lies as ", input.name, " does, so pass it without along");
  }
  if (!fit_alike(gradient.shape, input.shape)) refuse_shape(call.op, gradient, input.name, input.shape);
}

// An input that per_row marks broadcasts to the result with 1 along the axis, or has the result's shape without it.
ACTMATH_NOINLINE inline void place_row_input(const Call& call, const Alignment& alignment, Operand& a) {
  const RowShapes rows(call);
  if (a.is_marked()) check_marks(call.op, a, call.result->rank(), true, false);
  a.first_axis = first_axis_of(call, alignment, a, call.result->rank());
  if (broadcasts_to(a, rows.with_one, false)) return;
  if (a.marks.has_axis || !fit_alike(a.shape, rows.without)) {
    refuse(call.op, a.name, " is marked by per_row, so it must not vary along axis ", Index{call.row_axis},
           " of shape ", *call.result, ". It has shape ", a.shape, ", but needs ", rows.without,
           ", or one that broadcasts to ", rows.with_one);
  }
  a.first_axis = 0;
  a.missing_axis = call.row_axis;
}

// The second phase.
ACTMATH_FORCE_INLINE void place_operands(const Call& call, const Alignment& alignment) {
  const bool may_widen = call[0].role == Role::kBroadcast;
  const int rank = call.result->rank();
  for (Operand& a : call) {
    if (a.skipped()) continue;
    const bool is_sum =
        a.role == Role::kSummable && a.marks.is_sum && (a.marks.has_axis || !fit_alike(a.shape, *call.result));
    if (a.role == Role::kBroadcast && a.has_row_values) {
      place_row_input(call, alignment, a);
    } else if (a.role == Role::kBroadcast || a.role == Role::kParameter || is_sum) {
      if (a.is_marked()) check_marks(call.op, a, rank, true, is_sum);
      if (a.role != Role::kBroadcast && !place(call, alignment, a, false)) refuse_misfit(call, alignment, a, false);
    } else if (a.role == Role::kGradient) {
      match_input(call, alignment, a);
    } else if (a.role == Role::kPerRow) {
      match_rows(call, a, "the result", a.written());
    } else {
      match_result(call, a, may_widen ? "the broadcast of the inputs" : call[0].name);
    }
  }
}

inline void align_broadcast(Call& call, const Alignment& alignment, Shape& storage) {
  find_shape(call, alignment, storage);
  place_operands(call, alignment);
  refuse_ambiguity(call, alignment);
}

ACTMATH_END_DETAIL
