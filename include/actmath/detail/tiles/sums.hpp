// The outputs that one run over a call adds up, and their totals.
#pragma once

#include "totals.hpp"
#include "walk.hpp"

ACTMATH_BEGIN_DETAIL

// The outputs that are added up together. They lack the same axes as the one at `lead`, or have one element.
struct SummedOutputs {
  OperandSet all;
  int lead = -1;
};

// A set of totals has one for each element of one tile of each output. The grand totals come first. They are those of
// the outputs with one element, to which every tile adds.
template <class T>
class Sums {
 public:
  static constexpr Index kParts = Format<T>::kSingle ? 1 : 2;  // the doubles of a total

  Sums(const Walk& walk, OperandSet outputs) : walk_(walk), outputs_(outputs) {
    for (int i = 0; i < walk.call().count; ++i) {
      if (outputs.contains(i) && is_grand_total(i)) first_[i] = count_++;
    }
    grand_totals_ = count_;
    for (int i = 0; i < walk.call().count; ++i) {
      if (!outputs.contains(i) || is_grand_total(i)) continue;
      first_[i] = count_;
      count_ += (keeps_rows(i) ? walk.tile().rows : 1) * width(i);
    }
  }

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index grand_totals() const { return grand_totals_; }

  // The first `count` totals of a set, in memory of their own.
  static Totals set_at(double* memory, Index count) { return {memory, kParts == 2 ? count : 0}; }

  // Moves partial sums of output i to a set. Their tile starts at the column `first_col`. Along one of its sides, they
  // are neighbours.
  void move(int i, const Tile& partial_sums, const Totals& set, Index first_col = 0) const {
    const Index row_step = keeps_rows(i) ? width(i) : 0;
    const Index col_step = keeps_cols(i) ? 1 : 0;
    const Totals totals = set.from(first_[i] + first_col * col_step);
    const bool by_columns =
        partial_sums.col_stride != sizeof(T) || (partial_sums.cols == 1 && partial_sums.row_stride == sizeof(T));
    const Tile lines = by_columns ? partial_sums.transposed() : partial_sums;
    dispatch_helper([&](auto backend) {
      using Backend = decltype(backend);
      Backend::template kernel<MovePartialSums<Backend, T>>(&lines, totals, by_columns ? col_step : row_step,
                                                            by_columns ? row_step : col_step);
    });
  }

  // Rounds a set into the tiles of the outputs at a cursor, except for the grand totals.
  void write(const Totals& set, const Walk::Cursor& cursor) const {
    for (int i = 0; i < walk_.call().count; ++i) {
      if (!outputs_.contains(i) || first_[i] < grand_totals_) continue;
      const Operand& output = walk_.call()[i];
      const Tile tile = cursor.tile(i);
      const Totals totals = set.from(first_[i]);
      if (!keeps_cols(i)) totals.write(output, tile.data, tile.row_stride, keeps_rows(i) ? tile.rows : 1);
      for (Index row = 0; keeps_cols(i) && row < (keeps_rows(i) ? tile.rows : 1); ++row) {
        totals.from(row * width(i)).write(output, tile.at(row), tile.col_stride, tile.cols);
      }
    }
  }

  void write_grand_totals(const Totals& set) const {
    for (int i = 0; i < walk_.call().count; ++i) {
      const Operand& output = walk_.call()[i];
      if (outputs_.contains(i) && first_[i] < grand_totals_) set.from(first_[i]).write(output, output.data, 0, 1);
    }
  }

 private:
  [[nodiscard]] bool is_grand_total(int i) const { return count_of(walk_.call()[i].shape) == 1; }
  [[nodiscard]] bool keeps_rows(int i) const { return walk_.axes().rows().stride[i] != 0; }
  [[nodiscard]] bool keeps_cols(int i) const { return walk_.axes().cols().stride[i] != 0; }
  [[nodiscard]] Index width(int i) const { return keeps_cols(i) ? walk_.tile().cols : 1; }

  const Walk& walk_;
  OperandSet outputs_;
  Index first_[kMaxOperands];  // of each output's totals
  Index count_ = 0;
  Index grand_totals_ = 0;
};

// A bit for each axis along which an output has several elements. The axis of an op on rows does not count.
inline unsigned kept_axes(const Call& call, const Operand& a) {
  unsigned axes = 0;
  for (int axis = 0; axis < call.result->rank(); ++axis) {
    if (axis != call.row_axis && a.extent_along(axis) != 1) axes |= 1U << axis;
  }
  return axes;
}

// The next sums that can be added up together.
inline SummedOutputs next_sums(const Call& call, OperandSet left) {
  const auto has_one_element = [&](int i) { return count_of(call[i].shape) == 1; };
  SummedOutputs sums;
  for (int i = 0; i < call.count; ++i) {
    if (left.contains(i) && (sums.lead < 0 || has_one_element(sums.lead))) sums.lead = i;
  }
  for (int i = 0; i < call.count; ++i) {
    if (!left.contains(i)) continue;
    const bool joins =
        i == sums.lead || has_one_element(i) || kept_axes(call, call[i]) == kept_axes(call, call[sums.lead]);
    sums.all.insert_if(joins, i);
  }
  return sums;
}

// Calls run(SummedOutputs) once for each set of axes that outputs are summed along, with the other sums skipped. The
// outputs that are no sums wait for the last run, since they may overwrite an input.
template <class Run>
void for_each_kind_of_sum(const Call& call, OperandSet sums, const Run& run) {
  Access wanted[kMaxOperands];
  for (int i = 0; i < call.count; ++i) wanted[i] = call[i].access;
  for (OperandSet left = sums; !left.empty();) {
    const SummedOutputs now = next_sums(call, left);
    left = left - now.all;
    for (int i = 0; i < call.count; ++i) {
      const bool waits = sums.contains(i) ? !now.all.contains(i) : !left.empty() && wanted[i] != Access::kRead;
      call[i].access = waits ? Access::kSkip : wanted[i];
    }
    run(now);
  }
}

// The outputs of a call that are sums.
inline OperandSet sums_of(const Call& call) {
  OperandSet sums;
  for (int i = 0; i < call.count; ++i) sums.insert_if(is_sum(call, call[i]), i);
  return sums;
}

// Gives the sums of a call without elements their value.
ACTMATH_COLD void write_empty_sums(const Call& call, OperandSet sums) {
  for (int i = 0; i < call.count; ++i) {
    if (sums.contains(i) && call[i].access == Access::kWrite) write_zeros(call[i]);
  }
}

ACTMATH_END_DETAIL
