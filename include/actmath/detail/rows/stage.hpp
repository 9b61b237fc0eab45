// Hands a plan's groups to the kernel, through buffers where the kernel cannot take them as they lie.
#pragma once

#include "../tiles/buffer.hpp"
#include "../tiles/summation.hpp"
#include "plan.hpp"

ACTMATH_BEGIN_DETAIL

// One task's buffers. `Sum` is the computing type where the plan has sums, and else void.
template <class Sum>
class RowStage {
  static constexpr bool kSums = !std::is_void_v<Sum>;

 public:
  RowStage(const RowPlan& plan, Byte* memory)
      : plan_(plan),
        call_(plan.walk().call()),
        shape_(plan.shape()),
        lines_(plan.sums() - plan.staged()),
        masks_(plan.causal()) {
    const LoopAxes& axes = plan.walk().axes();
    group_.length = axes.cols().extent;
    group_.tiles = tiles_;
    group_.is_worth_prefetching = is_worth_prefetching(count_of(*call_.result), group_.length);
    group_.chains = memory;
    memory += plan.chains_bytes();
    for (int i = 0; i < call_.count; ++i) memory += lay_out_operand(i, memory);
    lay_out_scratch(memory);

    const bool is_cut = shape_.cols < group_.length;
    group_.next_tile = is_cut ? &next_tile : nullptr;
    group_.stage = this;
    group_.whole_rows = is_cut ? whole_rows_ : tiles_;
    for (int a = 1; a < axes.rank; ++a) {
      if (plan.causal().is_active && axes.at[a].source == call_.row_axis - 1) causal_axis_ = a;
    }
  }

  ACTMATH_NOINLINE void run(const Walk::Cursor& cursor) {
    group_.rows = cursor.extent(1);
    for (int i = 0; i < call_.count; ++i) {
      if (!lines_.contains(i)) whole_rows_[i].data = cursor.data(i);
    }
    set_mask(cursor);
    if constexpr (kSums) make_room_in_lines();
    fill(plan_.staged(), 0);
    const RowKernel& kernel = plan_.kernel();
    (shape_.across ? kernel.across : kernel.along)(kernel.op, &group_);
    drain(group_.next_tile != nullptr ? plan_.staged() - by_col_ : plan_.staged(), 0);
  }

  void begin_sums(const Sums<Sum>& sums, const Totals& set) {
    sums_ = &sums;
    set_ = &set;
  }

  ACTMATH_NOINLINE void end_sums() {
    for (int i = 0; depth_ > 0 && i < call_.count; ++i) {
      if (lines_.contains(i)) sums_->move(i, whole_rows_[i], *set_);
    }
    depth_ = 0;
  }

 private:
  // Sets operand i's modes and its buffer, and returns the bytes that this takes.
  Index lay_out_operand(int i, Byte* memory) {
    const Operand& a = call_[i];
    const bool is_sum = plan_.sums().contains(i);
    set_mode(group_.modes, i, a, shape_.across ? !plan_.varies_by_row(i) : !plan_.varies_by_col(i));
    group_.same_in_all_rows.insert_if(a.access == Access::kRead && !plan_.varies_by_row(i), i);
    by_col_.insert_if(plan_.varies_by_col(i), i);
    const LoopAxes& axes = plan_.walk().axes();
    whole_rows_[i] = {a.data, shape_.rows, group_.length, axes.rows().stride[i], axes.cols().stride[i]};
    tiles_[i] = whole_rows_[i];
    if (!is_sum && !plan_.staged().contains(i)) return 0;

    buffers_[i].start_at(memory);
    tiles_[i] = plan_.buffer(i);
    tiles_[i].data = memory;
    const Index bytes = RowPlan::bytes_of(tiles_[i]);
    if (lines_.contains(i)) whole_rows_[i] = tiles_[i];
    if (is_sum) {
      group_.modes.set_sum(i);
      std::memset(memory, 0, static_cast<std::size_t>(bytes));
    }
    return bytes;
  }

  void lay_out_scratch(Byte* memory) {
    const bool is_own = shape_.scratch == ScratchPlace::kOwnMemory;
    group_.keeps_scratch = shape_.scratch != ScratchPlace::kNowhere;
    group_.scratch_is_padded = is_own;
    for (int k = 0; k < plan_.kernel().scratch_rows; ++k) {
      Tile& tile = tiles_[call_.count + k] = is_own ? plan_.scratch_row() : Tile{};
      tile.data = memory;
      if (is_own) memory += RowPlan::bytes_of(tile);
    }
  }

  void set_mask(const Walk::Cursor& cursor) {
    const int bools = plan_.kernel().bools;
    if (bools < 0) return;
    const Index index = causal_axis_ >= 0 ? cursor.start(causal_axis_) : 0;
    group_.mask = masks_.of_group(group_.length, index, causal_axis_ == 1 ? 1 : 0,
                                  call_[bools].skipped() ? nullptr : whole_rows_ + bools);
  }

  void make_room_in_lines() {
    if (depth_ + group_.rows > kMaxPartialRows) end_sums();
    depth_ += group_.rows;
  }

  // The part of operand i's rows that the tile at this column stages. What is the same throughout is staged once.
  [[nodiscard]] Tile part_of(const Tile& rows, int i, Index first_col) const {
    return {rows.at(0, first_col), plan_.varies_by_row(i) ? group_.rows : 1,
            by_col_.contains(i) ? smaller(shape_.cols, group_.length - first_col) : 1, rows.row_stride,
            rows.col_stride};
  }

  // Points the kernel's tiles to a column, and fills the buffers of these operands.
  void fill(OperandSet operands, Index first_col) {
    for (int i = 0; i < call_.count; ++i) {
      if (!plan_.staged().contains(i)) tiles_[i].data = whole_rows_[i].at(0, first_col);
      if (!operands.contains(i)) continue;
      const Tile outside = part_of(whole_rows_[i], i, first_col);
      tiles_[i].rows = outside.rows;
      tiles_[i].cols = outside.cols;
      if (!plan_.sums().contains(i)) buffers_[i].fill(call_[i], tiles_[i], outside);
    }
    if (shape_.scratch == ScratchPlace::kOutput) tiles_[call_.count] = tiles_[call_.count - 1];
    group_.cols = smaller(shape_.cols, group_.length - first_col);
  }

  // Empties the buffers of those among these operands that are outputs.
  void drain(OperandSet operands, Index first_col) {
    for (int i = 0; !operands.empty() && i < call_.count; ++i) {
      if (!operands.contains(i) || !call_[i].written()) continue;
      if (!plan_.sums().contains(i)) {
        call_[i].copy(part_of(whole_rows_[i], i, first_col), tiles_[i]);
      } else if constexpr (kSums) {
        sums_->move(i, tiles_[i], *set_, first_col);
      }
    }
  }

  static Index next_tile(void* stage, bool has_written) {
    auto& self = *static_cast<RowStage*>(stage);
    const OperandSet operands = self.plan_.staged() & self.by_col_;
    if (has_written) self.drain(operands, self.first_col_);
    self.first_col_ = (self.first_col_ + self.group_.cols) % self.group_.length;
    self.fill(operands, self.first_col_);
    return self.first_col_;
  }

  const RowPlan& plan_;
  const Call& call_;
  const GroupShape& shape_;
  OperandSet lines_;  // the sums that have one line of partial sums, which stands in for their rows
  Masks masks_;
  int causal_axis_ = -1;  // the loop axis that counts the rows of a matrix
  OperandSet by_col_;     // the operands that differ from column to column
  Index first_col_ = 0;   // of the tile that is staged
  RowGroup group_;
  Tile tiles_[kMaxOperands + kMaxScratchRows];  // as the kernel takes them
  Tile whole_rows_[kMaxOperands];
  Buffer buffers_[kMaxOperands];
  const Sums<Sum>* sums_ = nullptr;
  const Totals* set_ = nullptr;
  Index depth_ = 0;  // the rows that the lines of partial sums hold
};

ACTMATH_END_DETAIL
