// A contiguous call on rows, which reaches its kernel with no plan. Its first operand is dense, and its rows follow
// each other. Every other operand lies alike, is a vector along the axis, has one value for each row, or is a number.
#pragma once

#include "../operands/contiguous.hpp"
#include "plan.hpp"

ACTMATH_BEGIN_DETAIL

struct ContiguousRows {
  Index count = 0;  // 0 if the call is not contiguous
  Index length = 0;
  int axis = 0;
};

// What an operand covers of the rows.
struct Coverage {
  bool rows, cols;
  bool fits = true;  // whether it is of any of the kinds that a contiguous call has
};

ACTMATH_CALL_INLINE bool is_vector_along(const Operand& a, int rank, const ContiguousRows& rows) {
  const bool is_sum_of_one_row = a.role == Role::kSummable && a.marks.is_sum && a.marks.has_axis && rows.count == 1;
  const bool broadcasts = (a.role == Role::kBroadcast || a.role == Role::kParameter) && !a.marks.is_sum;
  // The general call finds out whether these could be meant in another way.
  const bool is_in_doubt = a.marks.has_axis ? rank < 2 : a.marks.origin == Origin::kEigenColumn;
  if (a.role != Role::kPlaced && (!(broadcasts || is_sum_of_one_row) || is_in_doubt)) return false;
  const int along = a.marks.axis + (a.marks.axis < 0 ? rank : 0);
  const int first = a.role == Role::kPlaced ? a.first_axis : a.marks.has_axis ? along : rank - a.shape.rank();
  const int own = rows.axis - first;
  return first >= 0 && first + a.shape.rank() <= rank && own >= 0 && own < a.shape.rank() &&
         a.shape[own] == rows.length && dense_count(a.shape, a.strides) == rows.length;
}

ACTMATH_CALL_INLINE Coverage coverage_of(const Operand& a, const Operand& first, const ContiguousRows& rows) {
  constexpr Coverage kNone{false, false, false};
  if (a.skipped()) return {false, false};
  if (a.shape.rank() == 0) {
    const bool may_repeat = a.sources.by_element != Sources::kEveryInput;
    const bool fits = a.written() ? a.has_row_values && rows.count == 1 : a.role != Role::kFull && !may_repeat;
    return {false, false, fits && !a.is_marked()};
  }
  if (a.has_row_values) {
    const bool is_column = a.role != Role::kPlaced && !a.is_marked() && first.shape.rank() <= 2 && a.shape.rank() == 1;
    return is_column && dense_count(a.shape, a.strides) == rows.count ? Coverage{true, false} : kNone;
  }
  if (&a == &first || lie_alike(a.shape, a.strides, first.shape, first.strides)) return {true, true, !a.is_marked()};
  return is_vector_along(a, first.shape.rank(), rows) ? Coverage{false, true} : kNone;
}

// Sets a tile for each operand, which covers all rows, and the modes of the group.
template <int kInputs, int kCount>
ACTMATH_CALL_INLINE ContiguousRows contiguous_rows(const Operand (&operands)[kCount], Index axis, Tile* tiles,
                                                   RowGroup& group) {
  const Operand& first = operands[0];
  const Index elements = dense_count(first.shape, first.strides);
  const int rank = first.shape.rank();
  if (elements == 0 || first.has_row_values || axis < -rank || axis >= rank) return {};
  ContiguousRows rows;
  rows.axis = static_cast<int>(axis < 0 ? axis + rank : axis);
  rows.length = first.shape[rows.axis];
  if (first.strides[rows.axis] != 1 || rows.length == 1) return {};
  rows.count = rank == 1 ? 1 : rank == 2 ? first.shape[1 - rows.axis] : elements / rows.length;

  Index counts[kCount] = {};
  ACTMATH_UNROLL
  for (int i = 0; i < kCount; ++i) {
    const Operand& a = operands[i];
    // A gradient that is no sum covers what its input does.
    const bool is_gradient = a.role == Role::kGradient && a.written();
    const Operand& model = is_gradient ? operands[a.input] : a;
    if (is_gradient && (counts[a.input] != elements || a.is_marked())) return {};
    if (is_gradient && !lie_alike(a.shape, a.strides, model.shape, model.strides)) return {};
    const Coverage covers = coverage_of(model, first, rows);
    if (!covers.fits) return {};
    const Index cols = covers.cols ? rows.length : 1;
    counts[i] = (covers.rows ? rows.count : 1) * cols;
    tiles[i] = {a.data, rows.count, rows.length, covers.rows ? cols * a.size : 0, covers.cols ? a.size : 0};
    set_mode(group.modes, i, a, !covers.cols);
    group.same_in_all_rows.insert_if(i < kInputs && !covers.rows, i);
    // A vector may have as many elements as a row value, but is not in the same place.
    if (i >= kInputs && covers.rows && !covers.cols && rows.count == rows.length) return {};
  }
  return are_apart<kInputs>(operands, counts) ? rows : ContiguousRows{};
}

// Lays out an op's scratch rows after the tiles of its operands, and returns the rows of a group.
template <class Op>
ACTMATH_CALL_INLINE Index lay_out_contiguous_rows(RowGroup& group, Tile* tiles, Byte* memory) {
  constexpr int kLast = Op::kOperands - 1;
  constexpr Index kSize = sizeof(typename Op::Lane);
  const Index row_bytes = round_up(group.length, kPadding) * kSize;
  const bool output_is_free = Op::kScratchMayBeOutput && is_free_output(group.modes, tiles, Op::kOperands);
  const bool is_unused = Op::kScratchMayBeOutput && (group.modes.not_overwritten - group.modes.added).contains(kLast);
  const bool is_own = !is_unused && !(output_is_free && prefers_output_as_scratch(group.length)) &&
                      Op::kScratchRows * row_bytes <= kRowScratchBytes;
  Index rows = 1;
  if (group.rows > 1) {
    Index bytes = is_own ? Op::kScratchRows * row_bytes : 0;
    for (int i = 0; i < Op::kOperands; ++i) bytes += tiles[i].row_stride;
    rows = rows_per_group(bytes, Op::kGroupBytes);
    while (is_own && rows * Op::kScratchRows * row_bytes > kRowScratchBytes) rows /= 2;
  }
  group.keeps_scratch = is_own || output_is_free;
  group.scratch_is_padded = is_own;
  for (int k = 0; k < Op::kScratchRows; ++k) {
    tiles[Op::kOperands + k].data = is_own ? memory + k * rows * row_bytes : tiles[kLast].data;
    tiles[Op::kOperands + k].row_stride = is_own ? row_bytes : tiles[kLast].row_stride;
  }
  return rows;
}

// `group` has all the rows, of which each `matrix_rows` are one matrix.
template <class Op>
ACTMATH_NOINLINE void run_contiguous_rows(const Op& op, RowGroup& group, Tile* tiles,
                                          [[maybe_unused]] const CausalMask& causal, Index matrix_rows) {
  alignas(kCacheLineBytes) Byte scratch[Op::kScratchRows > 0 ? kRowScratchBytes : 1];
  const Index most_rows = lay_out_contiguous_rows<Op>(group, tiles, scratch);
  const RowKernel::Function kernel = row_kernel_of(op).along;
  group.tiles = tiles;
  group.whole_rows = tiles;
  group.cols = group.length;
  group.next_tile = nullptr;
  group.is_worth_prefetching = is_worth_prefetching(group.rows * group.length, group.length);
  [[maybe_unused]] Masks masks(causal);
  for (Index left = group.rows, index = 0;;) {
    group.rows = smaller(most_rows, left);
    if constexpr (Op::kBools >= 0) {
      group.rows = smaller(group.rows, matrix_rows - index);
      group.mask =
          masks.of_group(group.length, index, 1, tiles[Op::kBools].data != nullptr ? tiles + Op::kBools : nullptr);
      index = index + group.rows == matrix_rows ? 0 : index + group.rows;
    }
    kernel(&op, &group);
    left -= group.rows;
    if (left == 0) return;
    // A scratch row without padding lies in the output, and moves on with it.
    const int moving = Op::kOperands + (group.scratch_is_padded ? 0 : Op::kScratchRows);
    for (int i = 0; i < moving; ++i) tiles[i].data += group.rows * tiles[i].row_stride;
  }
}

ACTMATH_END_DETAIL
