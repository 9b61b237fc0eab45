// The alignment of an op whose operands broadcast, as in NumPy or as `along` says.
#pragma once

#include "align.hpp"

ACTMATH_BEGIN_DETAIL

class Broadcaster {
 public:
  static const Shape& align(const Call& call, const Alignment& rule, Shape& storage) {
    const bool may_widen = call[0].role == Role::kBroadcast;
    const bool widens = may_widen && !Broadcaster(call, rule, call[0].shape).places_inputs();
    const Broadcaster self(call, rule, widens ? storage : call[0].shape);
    if (widens) self.widen(storage);
    if (widens || (may_widen && self.result_.rank() == 1)) self.check_unambiguous();
    for (int i = 0; i < call.count; ++i) {
      Operand& a = call[i];
      if (a.skipped() || a.role == Role::kPerRow || (call.is_alike(i) && !widens)) continue;
      const bool broadcasts = a.role == Role::kBroadcast || a.role == Role::kParameter || self.is_sum(a);
      const bool is_gradient = a.role == Role::kGradient;
      if (a.is_marked())
        check_marks(call.op, a, self.result_.rank(), broadcasts || is_gradient,
                    is_gradient || a.role == Role::kSummable);
      if (broadcasts) {
        if (a.role != Role::kBroadcast && !self.place(a, false)) self.refuse_broadcast(a, false);
        if (self.is_bare(a)) self.refuse_if_it_fits_row_axis(a);
        if (self.is_unplaced_column(a)) self.refuse_beside_square(a);
      } else if (is_gradient) {
        self.match_input(a);
      } else {
        match_result(call.op, a, self.result_, may_widen ? "the broadcast of the inputs" : call[0].name);
      }
    }
    return self.result_;
  }

 private:
  Broadcaster(const Call& call, const Alignment& rule, const Shape& result)
      : call_(call), rule_(rule), result_(result) {}

  [[nodiscard]] bool is_sum(const Operand& a) const {
    return a.role == Role::kSummable && a.marks.is_sum && (a.marks.has_axis || !fit_alike(a.shape, result_));
  }

  // Whether the result, as it stands, has room for every input.
  [[nodiscard]] bool places_inputs() const {
    for (int i = 0; i < call_.count; ++i) {
      Operand& a = call_[i];
      if (call_.is_alike(i) || a.role == Role::kPerRow) continue;
      if (a.shape.rank() > result_.rank() || (a.role == Role::kBroadcast && !place(a, false))) return false;
    }
    return !call_[0].is_marked();
  }

  // The input has its last axis along that of the result, for want of an `along` or an Axis.
  [[nodiscard]] bool is_bare(const Operand& a) const {
    return a.role == Role::kBroadcast && !a.marks.has_axis && (rule_.start < 0 || &a != &call_[1]);
  }

  // Whether an output or a dy has the result's shape, as no sum, number or row value does.
  [[nodiscard]] bool is_shape_given() const {
    for (const Operand& a : call_) {
      const bool is_full =
          a.role != Role::kBroadcast && a.role != Role::kGradient && a.role != Role::kPerRow && !a.marks.is_sum;
      if (is_full && a.shape.rank() > 0) return true;
    }
    return false;
  }

  // Inputs that lie along a given axis leave the rank to the other operands. Where only sums and numbers stand beside
  // them, it is the least that has their axes.
  [[nodiscard]] int rank_of_result() const {
    int of_inputs = 0, of_all = 0, of_axes = 0;
    bool has_matrix = false;
    for (const Operand& a : call_) {
      if (a.role == Role::kGradient || a.role == Role::kPerRow) continue;
      of_all = larger(of_all, a.shape.rank());
      if (a.role != Role::kBroadcast) continue;
      of_inputs = larger(of_inputs, a.shape.rank()),
      has_matrix = has_matrix || (a.shape.rank() > 1 && !a.marks.has_axis);
      if (a.marks.has_axis)
        of_axes = larger(of_axes, a.marks.axis < 0 ? -a.marks.axis : a.marks.axis + larger(a.shape.rank(), 1));
    }
    return of_axes == 0 ? of_inputs : has_matrix || is_shape_given() ? of_all : larger(of_all, of_axes);
  }

  // Unless an operand has the result's shape, a vector that is placed from the last axis may have been meant otherwise.
  void check_unambiguous() const {
    if (is_shape_given()) return;
    const int last = result_.rank() - 1;
    int shown_rank = 0, first_placed = -1;
    bool has_last_axis = false;  // whether an input other than a bare vector extends along it
    for (const Operand& a : call_) {
      const bool shows_rank = a.role != Role::kGradient && a.role != Role::kPerRow && !a.marks.has_axis;
      if (shows_rank) shown_rank = larger(shown_rank, a.shape.rank());
      if (a.role != Role::kBroadcast || count_of(a.shape) == 1) continue;
      if (a.marks.has_axis && a.marks.axis >= 0) first_placed = a.marks.axis;
      const bool is_placed = a.shape.rank() > 1 || !is_bare(a);
      const int own = last - a.first_axis;
      has_last_axis |= is_placed && own < a.shape.rank() && a.shape[own] != 1;
    }
    const bool rank_is_open = first_placed >= 0 && shown_rank < larger(2, last + 1);
    if (has_last_axis && !rank_is_open) return;
    for (const Operand& a : call_) {
      if (a.role != Role::kBroadcast || a.shape.rank() != 1 || a.shape[0] == 1) continue;
      if (rank_is_open && (is_bare(a) || a.marks.axis < 0)) refuse_ambiguous(a, first_placed, first_placed + 1);
      for (int axis = 0; is_bare(a) && axis < last; ++axis) {
        if (result_[axis] == a.shape[0]) refuse_ambiguous(a, axis, last);
      }
    }
  }

  [[noreturn]] ACTMATH_COLD void refuse_ambiguous(const Operand& a, Index axis, Index other) const {
    refuse(call_.op, a.name, " of shape ", a.shape, " could lie along axis ", axis, " or ", other,
           ", and no output or dy shows the result's shape; pass along(Axis{", axis, "}, v) or along(Axis{", other,
           "}, v)");
  }

  // Finds the shape that the inputs broadcast to.
  ACTMATH_NOINLINE void widen(Shape& result) const {
    result = {};
    for (int rank = rank_of_result(); rank > 0; --rank) result.push_back(1);
    for (Operand* a = call_.begin(); a->role == Role::kBroadcast; ++a) {
      if (a->is_marked()) check_marks(call_.op, *a, result.rank(), true, false);
      if (!place(*a, true)) refuse_broadcast(*a, true);
      for (int own = 0; own < a->shape.rank(); ++own) {
        if (a->shape[own] != 1) result[a->first_axis + own] = a->shape[own];
      }
    }
  }

  // The axis of the result that the first axis of a broadcast operand lies along. It may be out of range.
  [[nodiscard]] int first_axis_of(const Operand& a) const {
    if (a.marks.has_axis) return a.marks.axis + (a.marks.axis < 0 ? result_.rank() : 0);
    return &a == &call_[1] && rule_.start >= 0 ? call_[0].first_axis + rule_.start : result_.rank() - a.shape.rank();
  }

  // Sets the operand's place, and returns whether it fits there.
  ACTMATH_FORCE_INLINE bool place(Operand& a, bool may_widen) const {
    a.first_axis = first_axis_of(a);
    return broadcasts_to(a, result_, may_widen);
  }

  void match_input(Operand& gradient) const {
    const Operand& input = call_[gradient.input];
    gradient.first_axis = input.first_axis;
    if (gradient.marks.has_axis &&
        (first_axis_of(gradient) != input.first_axis || input.shape.rank() != gradient.shape.rank()))
      refuse(call_.op, gradient.name, " lies as ", input.name, " does, so pass it without along");
    if (!fit_alike(gradient.shape, input.shape)) refuse_shape(call_.op, gradient, input.name, input.shape);
  }

  // NumPy lays a vector along the last axis, where an Eigen user who passes a column means one value for each row.
  [[nodiscard]] bool is_unplaced_column(const Operand& a) const {
    return a.marks.origin == Origin::kEigenColumn && !a.marks.has_axis && a.shape[0] > 1 &&
           (!rule_.by_user || &a != &call_[1]);
  }

  [[noreturn]] ACTMATH_COLD void refuse_column(const Operand& a, const char* problem, const Shape& other) const {
    refuse(call_.op, a.name, " is a column vector of ", a.shape[0], problem, other,
           ". For one value for each row, pass along(Axis{", Index{other.rank() - 2},
           "}, v); for one value for each column, pass v.transpose()");
  }

  // NumPy lays a vector along the last axis, where the gain of a norm is meant to lie along the norm's axis.
  void refuse_if_it_fits_row_axis(const Operand& a) const {
    const Index last = result_.rank() - 1;
    const Index axis = rule_.row_axis < 0 ? rule_.row_axis + result_.rank() : rule_.row_axis;
    if (a.shape.rank() != 1 || a.shape[0] == 1 || axis < 0 || axis >= last) return;
    if (result_[static_cast<int>(axis)] != a.shape[0]) return;
    refuse(call_.op, a.name, " of shape ", a.shape, " could lie along the formula's axis or the last one of shape ",
           result_, "; pass along(Axis{", axis, "}, v) or along(Axis{", last, "}, v)");
  }

  void refuse_beside_square(const Operand& a) const {
    const int rank = result_.rank();
    if (rank < 2 || result_[rank - 1] != a.shape[0] || result_[rank - 2] != a.shape[0]) return;
    for (const Operand& other : call_) {
      if (other.marks.origin == Origin::kEigenMatrix)
        refuse_column(a, ", which could lie either way in shape ", result_);
    }
  }

  [[noreturn]] ACTMATH_COLD void refuse_broadcast(const Operand& a, bool widens) const {
    for (const Operand* column = call_.begin(); column <= &a; ++column) {
      const Shape& other = column == &a ? result_ : a.shape;
      const int rank = other.rank();
      if (is_unplaced_column(*column) && rank >= 2 && other[rank - 2] == column->shape[0] &&
          other[rank - 1] != column->shape[0]) {
        refuse_column(*column, ", which fits only the rows of shape ", other);
      }
    }
    const char *const op = call_.op, *const first = call_[0].name;
    if (a.marks.has_axis) {
      refuse(op, a.name, " of shape ", a.shape, " does not fit axis ", Index{a.marks.axis}, " of shape ", result_);
    }
    if (rule_.layout != nullptr && a.shape.rank() == 1 && a.first_axis >= 0) {
      refuse(op, a.name, " has shape ", a.shape, ", but ", first, " of shape ", result_, " has ", result_[a.first_axis],
             " channels in ", rule_.layout);
    }
    if (rule_.by_user) {
      refuse(op, first, " of shape ", call_[0].shape, " and ", a.name, " of shape ", a.shape,
             " do not broadcast with Axis{", Index{rule_.start}, "}");
    }
    if (widens)
      refuse(op, a.name, " of shape ", a.shape, " does not broadcast with the inputs before it, of shape ", result_);
    refuse(op, a.name, " of shape ", a.shape, " does not broadcast to ", a.written() ? "the result" : first,
           " of shape ", result_);
  }

  const Call& call_;
  const Alignment& rule_;
  const Shape& result_;
};

ACTMATH_END_DETAIL
