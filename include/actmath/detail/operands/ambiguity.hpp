// Refuses a call whose operands fit, but could be meant in another way than NumPy reads them.
#pragma once

#include "align.hpp"

ACTMATH_BEGIN_DETAIL

// Whether an input has its last axis along that of the result, for want of an `along` or an Axis.
inline bool is_bare(const Call& call, const Alignment& alignment, const Operand& a) {
  return a.may_widen() && !a.marks.has_axis && (alignment.start < 0 || &a != &call[1]);
}

ACTMATH_FORCE_INLINE bool is_vector(const Operand& a) { return a.shape.rank() == 1 && a.shape[0] != 1; }

// Whether an output or a dy has the result's shape, as no sum, number or row value does.
inline bool is_shape_shown(const Call& call) {
  for (const Operand& a : call) {
    const bool is_full = a.role != Role::kBroadcast && a.role != Role::kGradient && a.role != Role::kPerRow;
    if (is_full && !a.marks.is_sum && a.shape.rank() > 0) return true;
  }
  return false;
}

// NumPy lays a vector along the last axis, where an Eigen user who passes a column means one value for each row.
ACTMATH_FORCE_INLINE bool is_unplaced_column(const Call& call, const Alignment& alignment, const Operand& a) {
  return a.marks.origin == Origin::kEigenColumn && !a.marks.has_axis && a.shape[0] > 1 &&
         (!alignment.by_user || &a != &call[1]);
}

[[noreturn]] ACTMATH_COLD void refuse_column(const Call& call, const Operand& a, const char* problem,
                                             const Shape& other) {
  refuse(call.op, a.name, " is a column vector of ", a.shape[0], problem, other,
         ". For one value for each row, pass along(Axis{", Index{other.rank() - 2},
         "}, v); for one value for each column, pass v.transpose()");
}

ACTMATH_NOINLINE inline void refuse_column_beside_square(const Call& call, const Operand& column) {
  const Shape& result = *call.result;
  const int rank = result.rank();
  const bool broadcasts =
      column.may_widen() || column.role == Role::kParameter || (column.role == Role::kSummable && column.marks.is_sum);
  if (!broadcasts || rank < 2 || result[rank - 1] != column.shape[0] || result[rank - 2] != column.shape[0]) return;
  for (const Operand& other : call) {
    if (other.marks.origin == Origin::kEigenMatrix)
      refuse_column(call, column, ", which could lie either way in shape ", result);
  }
}

// The gain of a norm is meant to lie along the norm's axis, which need not be the last.
ACTMATH_NOINLINE inline void refuse_vector_that_fits_row_axis(const Call& call, const Alignment& alignment) {
  const Shape& result = *call.result;
  for (const Operand& a : call) {
    if (!is_bare(call, alignment, a) || !is_vector(a) || result[call.row_axis] != a.shape[0]) continue;
    refuse(call.op, a.name, " of shape ", a.shape, " could lie along the formula's axis or the last one of shape ",
           result, "; pass along(Axis{", Index{call.row_axis}, "}, v) or along(Axis{", Index{result.rank() - 1},
           "}, v)");
  }
}

// PRelu lays a vector of slopes along axis 1 unless it is told otherwise, and a formula lays it along the last axis.
// `slopes` are positions among the operands, which need not have been aligned.
inline void refuse_slopes_that_fit_two_axes(OperandSet slopes, std::initializer_list<const Operand*> operands) {
  int position = 0;
  for (const Operand* a : operands) {
    if (!slopes.contains(position++) || !is_vector(*a) || a->marks.has_axis || a->has_row_values) continue;
    for (const Operand* other : operands) {
      const int last = other->shape.rank() - 1;
      if (last < 2 || other->shape[1] != a->shape[0]) continue;
      refuse("formula", a->name, " of shape ", a->shape, " holds slopes of PRelu, and fits axis 1 of shape ",
             other->shape, "; pass along(Axis{1}, v) for NCHW, or along(Axis{", Index{last}, "}, v) for NHWC");
    }
  }
}

[[noreturn]] ACTMATH_COLD void refuse_two_axes(const Call& call, const Operand& a, Index axis, Index other) {
  refuse(call.op, a.name, " of shape ", a.shape, " could lie along axis ", axis, " or ", other,
         ", and no output or dy shows the result's shape; pass along(Axis{", axis, "}, v) or along(Axis{", other,
         "}, v)");
}

// Where no operand shows the result's shape, a vector that is placed from the last axis may have been meant otherwise.
ACTMATH_NOINLINE inline void refuse_vector_in_unshown_shape(const Call& call, const Alignment& alignment) {
  const Shape& result = *call.result;
  const int last = result.rank() - 1;
  int shown_rank = 0;
  int given_axis = -1;         // one that an `along` counts from the first
  bool has_last_axis = false;  // whether an input other than a bare vector extends along it
  for (const Operand& a : call) {
    const bool shows_rank = a.role != Role::kGradient && !a.has_row_values && !a.marks.has_axis;
    if (shows_rank) shown_rank = larger(shown_rank, a.shape.rank());
    if (!a.may_widen() || count_of(a.shape) == 1) continue;
    if (a.marks.has_axis && a.marks.axis >= 0) given_axis = a.marks.axis;
    const bool is_placed = a.shape.rank() > 1 || !is_bare(call, alignment, a);
    has_last_axis = has_last_axis || (is_placed && a.extent_along(last) != 1);
  }
  const bool rank_is_open = given_axis >= 0 && shown_rank < larger(2, last + 1);
  if (has_last_axis && !rank_is_open) return;
  for (const Operand& a : call) {
    if (!a.may_widen() || !is_vector(a)) continue;
    const bool bare = is_bare(call, alignment, a);
    if (rank_is_open && (bare || a.marks.axis < 0)) refuse_two_axes(call, a, given_axis, given_axis + 1);
    for (int axis = 0; bare && axis < last; ++axis) {
      if (result[axis] == a.shape[0]) refuse_two_axes(call, a, axis, last);
    }
  }
}

// Whether any of these inputs, given as bits, has more than one element along an axis of the result.
inline bool any_extends_along(const Call& call, unsigned inputs, int axis) {
  for (int i = 0; i < call.count && call[i].role == Role::kBroadcast; ++i) {
    if (OperandSet{inputs}.contains(i) && call[i].extent_along(axis) != 1) return true;
  }
  return false;
}

// Whether a dy is one number that reaches a gradient. Zero may be counted any number of times.
inline bool is_number_that_counts(const Call& call, const Operand& dy) {
  if (dy.shape.rank() > 0 || dy.data == nullptr || value_of_number(dy) == 0) return false;
  for (const Operand& a : call) {
    if (a.role == Role::kGradient && a.written() && OperandSet{dy.sources.in_any_way}.contains(a.input)) return true;
  }
  return false;
}

// Every output of a formula has the result's shape, even one such as w * w that depends only on a smaller input. That
// shows in its operand, unless this is a sum_to or the dy is a plain number. The repeats would then be added up unseen.
ACTMATH_NOINLINE inline void refuse_unseen_repeats(const Call& call, const Operand& a) {
  if (a.written() ? !a.marks.is_sum : a.skipped() || !is_number_that_counts(call, a)) return;
  const Shape& result = *call.result;
  for (int axis = 0; axis < result.rank(); ++axis) {
    const bool is_row_axis = axis == call.row_axis;
    const bool lacks_axis = is_row_axis && a.role == Role::kPerRow;
    const bool is_added_up = result[axis] > 1 && a.extent_along(axis) == 1 && !lacks_axis;
    if (!is_added_up || any_extends_along(call, is_row_axis ? a.sources.by_element : a.sources.in_any_way, axis))
      continue;
    refuse(call.op, a.written() ? "sum_to as " : "a plain number as ", a.name, " would count that output ",
           result[axis], " times, since none of its inputs extends along axis ", Index{axis},
           " of the result, of shape ", result,
           is_row_axis ? ". Mark them with per_row, as in per_row(w) * sum(v * v)"
                       : ". Give that output a formula of its own",
           ", or, to count every repeat, pass an operand of the output's shape");
  }
}

// The last phase of aligning a call that broadcasts.
ACTMATH_FORCE_INLINE void refuse_ambiguity(const Call& call, const Alignment& alignment) {
  const int rank = call.result->rank();
  const bool first_shows_shape = call.result == &call[0].shape && (rank > 1 || call[0].role != Role::kBroadcast);
  if (!first_shows_shape && !is_shape_shown(call)) refuse_vector_in_unshown_shape(call, alignment);
  if (call.row_axis >= 0 && call.row_axis < rank - 1) refuse_vector_that_fits_row_axis(call, alignment);
  for (const Operand& a : call) {
    if (is_unplaced_column(call, alignment, a) && !a.skipped()) refuse_column_beside_square(call, a);
    if (a.sources.by_element != Sources::kEveryInput) refuse_unseen_repeats(call, a);
  }
}

ACTMATH_END_DETAIL
