// Lays the operands of a call against each other by their roles, and refuses shapes that do not fit.
#pragma once

#include "check.hpp"

ACTMATH_BEGIN_DETAIL

// What an op says about alignment, beside the roles of its operands.
struct Alignment {
  int start = -1;                // the axis of operand 0 where operand 1 starts, or -1 to align their last axes
  bool by_user = false;          // whether the user chose that with an Axis
  const char* layout = nullptr;  // the name of the layout that chose it, for messages
  int row_axis = -1;             // the axis that an op on rows works along
};

// The axis of a result of this rank that the first axis of a broadcast operand lies along. It may be out of range.
inline int first_axis_of(const Operand& a, const Operand& first, const Alignment& rule, int rank) {
  if (a.marks.has_axis) return a.marks.axis + (a.marks.axis < 0 ? rank : 0);
  return &a == &first + 1 && rule.start >= 0 ? first.first_axis + rule.start : rank - a.shape.rank();
}

// Whether two shapes are equal, or are [n] and [n, 1].
inline bool fit_alike(const Shape& a, const Shape& b) {
  return a == b ||
         (a.rank() + b.rank() == 3 && a[0] == b[0] && (a.rank() == 2 ? a[1] == 1 : b.rank() == 2 && b[1] == 1));
}

class Aligner {
 public:
  Aligner(const char* op, Operand* operands, int count, const Alignment& rule)
      : op_(op), begin_(operands), end_(operands + count), rule_(rule) {}

  // Sets the place of each operand, and returns the shape of the result.
  Shape align() {
    const bool widens = begin_->role == Role::kBroadcast;
    result_ = widens ? ones(rank_of_result()) : begin_->shape;
    for (Operand* a = begin_; widens && a != end_; ++a) {
      if (a->role == Role::kBroadcast) broadcast(*a, true);
    }
    for (Operand* a = begin_; a != end_; ++a) {
      if (a->skipped()) continue;
      if (a->marks.is_sum && a->role != Role::kSummable && a->role != Role::kGradient) {
        refuse(op_, a->name, " cannot be a sum: sum_to is for the outputs of a formula");
      }
      const bool is_sum =
          a->role == Role::kSummable && a->marks.is_sum && (a->marks.has_axis || !fit_alike(a->shape, result_));
      if (a->role == Role::kParameter || is_sum) broadcast(*a, false);
      if (a->role == Role::kBroadcast || a->role == Role::kParameter || is_sum) {
        if (is_unplaced_column(*a)) refuse_beside_square(*a);
      } else {
        match(*a);
      }
    }
    return result_;
  }

 private:
  static Shape ones(int rank) {
    Shape shape;
    while (shape.rank() < rank) shape.push_back(1);
    return shape;
  }

  // Operands that lie along a given axis may leave the rank to an output, or to a dy.
  [[nodiscard]] int rank_of_result() const {
    int of_inputs = 0;
    int of_all = 0;
    bool any_axis = false;
    for (const Operand* a = begin_; a != end_; ++a) {
      if (a->role == Role::kBroadcast)
        of_inputs = larger(of_inputs, a->shape.rank()), any_axis = any_axis || a->marks.has_axis;
      if (a->role != Role::kGradient) of_all = larger(of_all, a->shape.rank());
    }
    return any_axis ? of_all : of_inputs;
  }

  // For an operand that `along` has marked.
  ACTMATH_COLD void check_axis(const Operand& a) const {
    const int rank = result_.rank();
    if (a.shape.rank() != 1) refuse(op_, "along takes an operand of rank 1, but ", a.name, " has shape ", a.shape);
    if (a.marks.axis < -rank || a.marks.axis >= rank) {
      refuse(op_, a.name, " lies along axis ", Index{a.marks.axis}, ", but the result has rank ", Index{rank});
    }
  }

  void broadcast(Operand& a, bool widens) {
    if (a.marks.has_axis) check_axis(a);
    a.first_axis = first_axis_of(a, *begin_, rule_, result_.rank());
    if (a.first_axis < 0 && count_of(a.shape) != 1) refuse_broadcast(a, widens);
    for (int own = 0; own < a.shape.rank(); ++own) {
      const int axis = a.first_axis + own;
      if (a.shape[own] == 1) continue;
      if (axis >= result_.rank() || (result_[axis] != a.shape[own] && (!widens || result_[axis] != 1)))
        refuse_broadcast(a, widens);
    }
    for (int own = 0; widens && own < a.shape.rank(); ++own) {
      if (a.shape[own] != 1) result_[a.first_axis + own] = a.shape[own];
    }
  }

  // For an operand whose shape is given by the result, or by its input.
  void match(Operand& a) const {
    const bool is_gradient = a.role == Role::kGradient;
    const Operand& model = begin_[is_gradient ? a.input : 0];
    const Shape& wanted = is_gradient ? model.shape : result_;
    a.first_axis = is_gradient ? model.first_axis : 0;
    if (a.marks.has_axis) check_axis(a);
    if (a.marks.has_axis && (first_axis_of(a, *begin_, rule_, result_.rank()) != a.first_axis || wanted.rank() != 1)) {
      if (is_gradient) refuse(op_, a.name, " lies as ", model.name, " does, so pass it without along");
      refuse(op_, a.name, " does not broadcast, so pass it without along");
    }
    if (a.shape.rank() == 0 && !a.written() && (a.role == Role::kSeed || a.role == Role::kPerRow)) return;
    if (a.role == Role::kPerRow) return match_rows(a);
    if (fit_alike(a.shape, wanted)) return;
    const bool by_all = !is_gradient && model.role == Role::kBroadcast;
    refuse(op_, a.name, " has shape ", a.shape, ", but ", by_all ? "the broadcast of the inputs" : model.name,
           " has shape ", wanted);
  }

  void match_rows(Operand& a) const {
    Shape with_one = result_;
    with_one[rule_.row_axis] = 1;
    if (a.shape == with_one) return;
    Shape without;
    for (int axis = 0; axis < result_.rank(); ++axis) {
      if (axis != rule_.row_axis) without.push_back(result_[axis]);
    }
    a.missing_axis = rule_.row_axis;
    if (fit_alike(a.shape, without)) return;
    refuse(op_, a.name, " has shape ", a.shape, ", but the rows of ", begin_->name, " of shape ", result_,
           " along axis ", Index{rule_.row_axis}, " need ", without, " or ", with_one);
  }

  // NumPy lays a vector along the last axis, where an Eigen user who passes a column means one value for each row.
  [[nodiscard]] bool is_unplaced_column(const Operand& a) const {
    return a.marks.origin == Origin::kEigenColumn && !a.marks.has_axis && a.shape[0] > 1 &&
           (!rule_.by_user || &a != begin_ + 1);
  }

  [[noreturn]] ACTMATH_COLD void refuse_column(const Operand& a, const char* problem, const Shape& other) const {
    refuse(op_, a.name, " is a column vector of ", a.shape[0], problem, other,
           ". For one value for each row, pass along(Axis{", Index{other.rank() - 2},
           "}, v); for one value for each column, pass v.transpose()");
  }

  void refuse_beside_square(const Operand& a) const {
    const int rank = result_.rank();
    if (rank < 2 || result_[rank - 1] != a.shape[0] || result_[rank - 2] != a.shape[0]) return;
    for (const Operand* other = begin_; other != end_; ++other) {
      if (other->marks.origin == Origin::kEigenMatrix)
        refuse_column(a, ", which could lie either way in shape ", result_);
    }
  }

  [[noreturn]] ACTMATH_COLD void refuse_broadcast(const Operand& a, bool widens) const {
    for (const Operand* column = begin_; column <= &a; ++column) {
      const Shape& other = column == &a ? result_ : a.shape;
      const int rank = other.rank();
      if (is_unplaced_column(*column) && rank >= 2 && other[rank - 2] == column->shape[0] &&
          other[rank - 1] != column->shape[0]) {
        refuse_column(*column, ", which fits only the rows of shape ", other);
      }
    }
    const char* const first = begin_->name;
    if (a.marks.has_axis) {
      refuse(op_, a.name, " of shape ", a.shape, " does not fit axis ", Index{a.marks.axis}, " of shape ", result_);
    }
    if (rule_.layout != nullptr && a.shape.rank() == 1 && a.first_axis >= 0) {
      refuse(op_, a.name, " has shape ", a.shape, ", but ", first, " of shape ", result_, " has ",
             result_[a.first_axis], " channels in ", rule_.layout);
    }
    if (rule_.by_user) {
      refuse(op_, first, " of shape ", begin_->shape, " and ", a.name, " of shape ", a.shape,
             " do not broadcast with Axis{", Index{rule_.start}, "}");
    }
    if (widens)
      refuse(op_, a.name, " of shape ", a.shape, " does not broadcast with the inputs before it, of shape ", result_);
    refuse(op_, a.name, " of shape ", a.shape, " does not broadcast to ", a.written() ? "the result" : first,
           " of shape ", result_);
  }

  const char* op_;
  Operand* begin_;
  Operand* end_;
  const Alignment& rule_;
  Shape result_;
};

// Aligns and checks the operands of any op. Returns the shape of the result.
ACTMATH_NOINLINE inline Shape prepare(const char* op, Operand* operands, int count, const Alignment& rule) {
  const Shape shape = Aligner(op, operands, count, rule).align();
  check_operands(op, operands, count, shape);
  return shape;
}

ACTMATH_END_DETAIL
