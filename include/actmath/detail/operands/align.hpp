// An alignment lays the operands of a call against each other, and refuses shapes that do not fit. The one here is
// for operands that all have one shape. The others build on it, and only the ops that name them compile them.
#pragma once

#include "check.hpp"

ACTMATH_BEGIN_DETAIL

// Whether two shapes are equal, or are [n] and [n, 1].
inline bool fit_alike(const Shape& a, const Shape& b) {
  return a == b ||
         (a.rank() + b.rank() == 3 && a[0] == b[0] && (a.rank() == 2 ? a[1] == 1 : b.rank() == 2 && b[1] == 1));
}

// Refuses a `sum_to` or an `along` that the operand cannot have in a result of this rank.
ACTMATH_COLD void check_marks(const char* op, const Operand& a, int rank, bool may_lie_along, bool may_sum) {
  if (a.marks.is_sum && !may_sum) refuse(op, a.name, " cannot be a sum: sum_to is for the outputs of a formula");
  if (!a.marks.has_axis) return;
  if (a.marks.axis < -rank || a.marks.axis >= rank)
    refuse(op, a.name, " lies along axis ", Index{a.marks.axis}, ", but the result has rank ", Index{rank});
  if (!may_lie_along && rank != 1) refuse(op, a.name, " does not broadcast, so pass it without along");
}

[[noreturn]] ACTMATH_COLD void refuse_shape(const char* op, const Operand& a, const char* model, const Shape& wanted) {
  refuse(op, a.name, " has shape ", a.shape, ", but ", model, " has shape ", wanted);
}

// For an operand with the result's shape, which is that of `model`.
ACTMATH_FORCE_INLINE void match_result(const char* op, const Operand& a, const Shape& result, const char* model) {
  if (!fit_alike(a.shape, result) && (a.shape.rank() > 0 || a.role != Role::kSeed)) refuse_shape(op, a, model, result);
}

// Whether an operand fits a shape from its first_axis on, or would once it has widened that shape's axes of one
// element.
ACTMATH_FORCE_INLINE bool broadcasts_to(const Operand& a, const Shape& shape, bool may_widen) {
  for (int own = 0, axis = a.first_axis; own < a.shape.rank(); ++own, ++axis) {
    if (a.shape[own] == 1) continue;
    if (a.first_axis < 0 || axis >= shape.rank()) return false;
    if (shape[axis] != a.shape[own] && (!may_widen || shape[axis] != 1)) return false;
  }
  return true;
}

struct Alignment;
struct DenseCall;
struct Job;

// The rule for operands of one shape.
inline const Shape& align_alike(const Call& call, const Alignment& /*unused*/, Shape& /*unused*/) {
  for (const Operand& a : call) {
    if (a.skipped()) continue;
    if (a.is_marked()) check_marks(call.op, a, call[0].shape.rank(), false, a.role == Role::kSummable);
    match_result(call.op, a, call[0].shape, call[0].name);
  }
  return call[0].shape;
}

// An op's rule, and what the op tells it.
struct Alignment {
  // Sets the place of each operand. Returns the result's shape, which is the first operand's or is put into `storage`.
  const Shape& (*align)(const Call& call, const Alignment& rule, Shape& storage) = &align_alike;
  // For an element-wise op that broadcasts: whether an aligned call is one tile.
  bool (*cut_into_rows)(DenseCall& dense, const Kernel& kernel) = nullptr;
  // For one whose outputs may be sums: runs such a tile, or any other call, where `sums` has a bit for each sum.
  void (*sum_one_tile)(const DenseCall& call, const Kernel& kernel, Port* ports) = nullptr;
  void (*sum_by_plan)(const Job& job, unsigned sums, Executor executor) = nullptr;

  // For a rule that broadcasts: the axis of operand 0 where operand 1 starts, or -1 to align their last axes. Messages
  // say whether the user chose it with an Axis, or else name the Layout that did.
  int start = -1;
  bool by_user = false;
  const char* layout = nullptr;

  int row_axis = -1;  // the axis that an op on rows works along
};

// Aligns and checks the operands of an op whose result has the shape of the first.
ACTMATH_NOINLINE inline void prepare(const Call& call, const Alignment& rule) {
  Shape unused{0};
  check_operands(call, rule.align(call, rule, unused));
}

ACTMATH_END_DETAIL
