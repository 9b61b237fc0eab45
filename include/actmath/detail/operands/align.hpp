// An alignment lays the operands of a call against each other, and refuses shapes that do not fit. The one here is for
// operands that do not broadcast. broadcast.hpp has the other, which only the ops that name it compile.
#pragma once

#include "check.hpp"

ACTMATH_BEGIN_DETAIL

struct Alignment;

// Sets the result's shape, the op's axis and the place of each operand. A shape that no operand has goes to `storage`.
using Aligner = void (*)(Call& call, const Alignment& alignment, Shape& storage);

struct Alignment {
  Aligner align;
  // The axis of operand 0 where operand 1 starts, or -1 to align their last axes. Messages say whether the user chose
  // it with an Axis, or else name the Layout that did.
  int start = -1;
  bool by_user = false;
  const char* layout = nullptr;
  // The axis of an op on rows, as the user gave it.
  bool has_rows = false;
  Index row_axis = -1;
};

ACTMATH_FORCE_INLINE Alignment on_rows(Aligner align, Index axis) { return {align, -1, false, nullptr, true, axis}; }

// Counts a negative axis from the last.
inline int checked_axis(const char* op, Index axis, const char* name, const Shape& shape) {
  const int rank = shape.rank();
  if (axis < -rank || axis >= rank) refuse(op, "axis ", axis, " is out of range for ", name, " of shape ", shape);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

inline Index count_of_rows(const Shape& shape, int row_axis) {
  std::uint64_t count = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axis != row_axis) count *= static_cast<std::uint64_t>(shape[axis]);
  }
  return static_cast<Index>(count);
}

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
ACTMATH_FORCE_INLINE void match_result(const Call& call, const Operand& a, const char* model) {
  if (a.is_marked()) check_marks(call.op, a, call.result->rank(), false, a.role == Role::kSummable);
  const bool is_one_number = a.shape.rank() == 0 && a.role == Role::kSeed;
  if (!is_one_number && !fit_alike(a.shape, *call.result)) refuse_shape(call.op, a, model, *call.result);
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

// The two shapes of a value for each row: the result's without the op's axis, and with 1 there.
struct RowShapes {
  Shape without;
  Shape with_one;

  explicit RowShapes(const Call& call) : with_one(*call.result) {
    with_one[call.row_axis] = 1;
    for (int axis = 0; axis < with_one.rank(); ++axis) {
      if (axis != call.row_axis) without.push_back(with_one[axis]);
    }
  }
};

// Places an operand with a value for each row of `model`. One that may be a sum broadcasts, if sum_to marks it.
inline void match_rows(const Call& call, Operand& a, const char* model, bool may_sum) {
  const Shape& result = *call.result;
  const int axis = call.row_axis;
  const bool is_sum = may_sum && a.marks.is_sum;
  if (a.is_marked()) check_marks(call.op, a, result.rank(), is_sum, is_sum);
  if (a.shape.rank() == 0 && (!a.written() || count_of_rows(result, axis) == 1)) return;

  const bool is_placed = is_sum && a.marks.has_axis;
  const auto [without, with_one] = RowShapes(call);
  if (!is_placed && fit_alike(a.shape, with_one)) return;

  const bool lacks_axis = !is_placed && (a.shape.rank() < result.rank() || fit_alike(a.shape, without));
  if (lacks_axis) a.missing_axis = axis;
  if (lacks_axis && fit_alike(a.shape, without)) return;

  const Shape& rows = lacks_axis ? without : with_one;
  a.first_axis = is_placed ? a.marks.axis + (a.marks.axis < 0 ? rows.rank() : 0) : rows.rank() - a.shape.rank();
  if (is_sum && broadcasts_to(a, rows, false)) return;
  refuse(call.op, a.name, " has shape ", a.shape, ", but the rows of ", model, " of shape ", result, " along axis ",
         Index{axis}, is_sum ? " need one that broadcasts to " : " need ", without, " or ", with_one);
}

// The result has the shape of the first operand. With kHasRows, an operand may have one value for each row.
template <bool kHasRows>
void align_alike(Call& call, const Alignment& alignment, Shape& /*storage*/) {
  const Operand& first = call[0];
  call.result = &first.shape;
  if constexpr (kHasRows) call.row_axis = checked_axis(call.op, alignment.row_axis, first.name, first.shape);
  for (Operand& a : call) {
    if (a.skipped() || a.role == Role::kPlaced) continue;
    if (kHasRows && a.role == Role::kPerRow) {
      match_rows(call, a, first.name, false);
    } else {
      match_result(call, a, first.name);
    }
  }
}

ACTMATH_FORCE_INLINE Alignment alike() { return {&align_alike<false>}; }

// Aligns a call and checks its memory.
ACTMATH_FORCE_INLINE void prepare(Call& call, const Alignment& alignment, Shape& storage) {
  alignment.align(call, alignment, storage);
  check_memory(call);
}

ACTMATH_END_DETAIL
