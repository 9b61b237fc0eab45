// Cuts a call on rows into groups. A row's own results do not depend on the cuts. Sums over rows do, so the cuts follow
// from the shapes and strides alone.
#pragma once

#include <cassert>

#include "../tiles/walk.hpp"
#include "kernel.hpp"
#include "masks.hpp"

ACTMATH_BEGIN_DETAIL

// The stack that one task has for buffers, scratch rows, chains and totals.
inline constexpr Index kRowScratchBytes = 28672;

// The most of it that the buffers leave to the totals and partial sums of columns.
inline constexpr Index kMaxLineBytes = 20480;

// Every line of a buffer is padded to so many elements, which are whole registers on every back end.
inline constexpr Index kPadding = kChains<float>;

// Rows below this length are faster across, even where they must be transposed for it, if there are enough of them.
inline constexpr Index kMinLengthAlong = 32;
inline constexpr Index kMinRowsAcross = 8;

// The rows of a group that goes along: the largest power of two whose rows fit `group_bytes`, and at least one.
inline Index rows_per_group(Index bytes_per_row, Index group_bytes) {
  Index rows = kMaxRowsAlong;
  while (rows > 1 && rows * bytes_per_row > group_bytes) rows /= 2;
  return rows;
}

// Whether a call is too large for the caches, and its rows too long for the CPU to overlap their sweeps by itself.
ACTMATH_FORCE_INLINE bool is_worth_prefetching(Index elements, Index length) {
  return elements >= 1 << 22 && length >= 1024;
}

// Where an op's scratch rows lie. Without any, it computes their values again.
enum class ScratchPlace { kNowhere, kOwnMemory, kOutput };

// As a scratch row, the output is fetched while the costly sweep runs. Padding gains more only where a short line ends
// in a partial register, since a load from the next line waits for that register's store.
inline bool prefers_output_as_scratch(Index line_length) { return line_length >= 256 || line_length % kPadding == 0; }

// Whether the op's last operand can hold its scratch row: it is overwritten, and the op reads no input that lies there.
ACTMATH_CALL_INLINE bool is_free_output(const Modes& modes, const Tile* tiles, int count) {
  if (modes.not_overwritten.contains(count - 1)) return false;
  for (int i = 1; i < count - 1; ++i) {
    if (tiles[i].data == tiles[count - 1].data) return false;
  }
  return true;
}

struct GroupShape {
  bool across;
  Index rows;
  Index cols;  // of a tile; fewer than a row has only where its buffers would not fit
  ScratchPlace scratch;
};

// A group takes its rows from the second loop axis. The causal mask needs the index of each along the last but one.
inline LoopAxes axes_of_rows(const Call& call, const CausalMask& causal) {
  LoopAxes axes(call, causal.is_active ? call.row_axis - 1 : -1);
  axes.lengthen_rows(kMaxRowsAlong);
  return axes;
}

class RowPlan {
 public:
  static constexpr Index kScratchBytes = kRowScratchBytes;

  // `sums` are the outputs to add up, and `lead` is as in SummedOutputs.
  RowPlan(const Call& call, const LoopAxes& axes, const RowKernel& kernel, const CausalMask& causal,
          OperandSet sums = {}, int lead = -1)
      : call_(call),
        axes_(axes),
        kernel_(kernel),
        causal_(causal),
        sums_(sums),
        length_(axes.cols().extent),
        across_(choose_across()),
        staged_(staged_operands(across_)),
        shape_(choose_shape()),
        walk_(call, axes, {length_, shape_.rows, 1}, lead) {
    assert(shape_.rows > 0 && (!sums.empty() || buffer_bytes() <= kScratchBytes));
  }

  [[nodiscard]] const Walk& walk() const { return walk_; }
  [[nodiscard]] const RowKernel& kernel() const { return kernel_; }
  [[nodiscard]] const CausalMask& causal() const { return causal_; }
  [[nodiscard]] const GroupShape& shape() const { return shape_; }
  [[nodiscard]] Index grain() const { return grain_of(sums_.empty() ? Cost::kExp : Cost::kCopy); }
  [[nodiscard]] OperandSet sums() const { return sums_; }
  // The operands whose tiles go through a buffer. That of a sum holds its terms.
  [[nodiscard]] OperandSet staged() const { return staged_; }

  // The other sums have one line of partial sums, as long as a row, to which the kernel adds every row.
  [[nodiscard]] bool has_summed_line(int i) const { return sums_.contains(i) && !staged_.contains(i); }

  // Whether operand i's tile has several columns, or several rows, that differ.
  [[nodiscard]] bool varies_by_col(int i) const {
    return sums_.contains(i) ? !call_[i].has_row_values : axes_.cols().stride[i] != 0;
  }
  [[nodiscard]] bool varies_by_row(int i) const { return sums_.contains(i) || axes_.rows().stride[i] != 0; }

  // The layout of operand i's buffer, with the extents of the largest tile.
  [[nodiscard]] Tile buffer(int i) const {
    const Index size = sums_.contains(i) ? kernel_.size : call_[i].size;
    if (has_summed_line(i)) return {nullptr, 1, length_, 0, size};
    return layout(varies_by_row(i), varies_by_col(i), size);
  }
  [[nodiscard]] Tile scratch_row() const { return layout(true, true, kernel_.size); }

  static Index bytes_of(const Tile& buffer) {
    const Index last = (buffer.rows - 1) * buffer.row_stride + (buffer.cols - 1) * buffer.col_stride;
    return round_up(larger(larger(buffer.rows * buffer.row_stride, buffer.cols * buffer.col_stride), last + 8),
                    kCacheLineBytes);
  }

  [[nodiscard]] Index chains_bytes() const { return across_ ? round_up(shape_.rows, kPadding) * chains_per_row() : 0; }

  [[nodiscard]] Index buffer_bytes() const {
    Index bytes = chains_bytes();
    for (int i = 0; i < call_.count; ++i) bytes += (staged_ | sums_).contains(i) ? bytes_of(buffer(i)) : 0;
    if (shape_.scratch == ScratchPlace::kOwnMemory) bytes += kernel_.scratch_rows * bytes_of(scratch_row());
    return bytes;
  }

 private:
  // The memory that a group takes, in bytes, apart from scratch rows.
  struct Needs {
    Index per_element = 0, per_row = 0, per_col = 0;
    Index room;  // that it has

    // The most rows of this length that fit, with further bytes for each element.
    [[nodiscard]] Index most_rows(Index cols, Index more) const {
      const Index bytes_per_row = (per_element + more) * cols + per_row;
      const Index left = room - per_col * cols;
      return left < 0 ? 0 : bytes_per_row == 0 ? kRowScratchBytes : left / bytes_per_row;
    }
  };

  [[nodiscard]] Index chains_per_row() const { return kernel_.sums_per_sweep * chain_bytes(kernel_.size); }

  // The elements of each line are neighbours, and so are the values of rows.
  [[nodiscard]] Tile layout(bool by_row, bool by_col, Index size) const {
    const Index rows = by_row ? shape_.rows : 1;
    const Index cols = by_col ? shape_.cols : 1;
    if (across_ || !by_col) return {nullptr, rows, cols, size, by_col ? round_up(rows, kPadding) * size : 0};
    return {nullptr, rows, cols, by_row ? round_up(cols, kPadding) * size : 0, size};
  }

  [[nodiscard]] OperandSet staged_operands(bool across) const {
    OperandSet staged;
    for (int i = 0; i < call_.count; ++i) {
      const Index row_stride = axes_.rows().stride[i];
      const Index col_stride = axes_.cols().stride[i];
      const Index stride = across || col_stride == 0 ? row_stride : col_stride;
      const bool is_summed_line = !across && row_stride == 0 && col_stride != 0;
      staged.insert_if(sums_.contains(i) ? !is_summed_line : stride != 0 && stride != call_[i].size, i);
    }
    return staged;
  }

  // The bytes of one element in each of these operands that differ from element to element and from row to row.
  [[nodiscard]] Index bytes_per_element(OperandSet operands) const {
    Index bytes = 0;
    for (int i = 0; i < call_.count; ++i) {
      if (operands.contains(i) && axes_.rows().stride[i] != 0 && axes_.cols().stride[i] != 0) bytes += call_[i].size;
    }
    return bytes;
  }

  // Whether an operand's rows lie closer together than the elements of each.
  [[nodiscard]] bool any_lies_side_by_side() const {
    for (int i = 0; i < call_.count; ++i) {
      const Index row_distance = magnitude(axes_.rows().stride[i]);
      if (row_distance != 0 && row_distance < magnitude(axes_.cols().stride[i])) return true;
    }
    return false;
  }

  // Rows that lie side by side go across if that stages less, or if few would fit a buffer, which would then take
  // little of each cache line.
  [[nodiscard]] bool choose_across() const {
    if (axes_.rows().extent < kMinRowsAcross || kernel_.across == nullptr) return false;
    if (length_ < kMinLengthAlong) return true;
    if (!any_lies_side_by_side()) return false;
    const Index staged_along = bytes_per_element(staged_operands(false));
    if (4 * length_ * staged_along > kScratchBytes) return true;
    return axes_.rows().extent >= kPadding && bytes_per_element(staged_operands(true)) < staged_along;
  }

  [[nodiscard]] Needs needs() const {
    Needs needs;
    const Index sets = count_of(*call_.result) > grain() ? 2 : 1;  // of totals, since a long sum is cut into slices
    Index lines = 0;  // the totals of sums over the rows, and their lines of partial sums
    for (int i = 0; i < call_.count; ++i) {
      const bool is_sum = sums_.contains(i);
      const Index size = is_sum ? kernel_.size : call_[i].size;
      if (staged_.contains(i))
        (!varies_by_col(i) ? needs.per_row : varies_by_row(i) ? needs.per_element : needs.per_col) += size;
      if (!is_sum) continue;
      const bool keeps_rows = axes_.rows().stride[i] != 0;
      const bool keeps_cols = axes_.cols().stride[i] != 0;
      if (keeps_rows) (keeps_cols ? needs.per_element : needs.per_row) += 2 * size;
      if (keeps_cols && !keeps_rows) lines += length_ * (2 * sets + (has_summed_line(i) ? 1 : 0)) * size;
    }
    if (across_) needs.per_row += chains_per_row();
    // Long lines go to the heap, and then leave the room to the buffers. Each buffer may lose a cache line to padding.
    const Index on_stack = lines <= kMaxLineBytes ? lines : 0;
    needs.room = kScratchBytes - on_stack - (call_.count + kernel_.scratch_rows + 2) * kCacheLineBytes;
    return needs;
  }

  [[nodiscard]] bool has_free_output() const {
    if (!kernel_.scratch_may_be_output) return false;
    Modes modes;
    Tile tiles[kMaxOperands];
    for (int i = 0; i < call_.count; ++i) {
      tiles[i].data = call_[i].data;
      modes.set_output(i, call_[i].access);
    }
    return is_free_output(modes, tiles, call_.count);
  }

  // The rows that a group should have, if its memory allows them.
  [[nodiscard]] Index wanted_rows() const {
    if (across_) return kernel_.max_rows_across;
    if (!staged_.empty() && any_lies_side_by_side()) return kMaxRowsAlong;
    return rows_per_group(length_ * bytes_per_element({~0U}), kernel_.group_bytes);
  }

  [[nodiscard]] GroupShape choose_shape() const {
    const Needs memory = needs();
    const Index least = across_ ? kPadding : 1;
    const Index padded = across_ ? length_ : round_up(length_, kPadding);
    const bool output_is_free = has_free_output();
    const bool needs_scratch =
        kernel_.scratch_rows > 0 && !(kernel_.scratch_may_be_output && call_[call_.count - 1].skipped());

    ScratchPlace scratch = output_is_free ? ScratchPlace::kOutput : ScratchPlace::kNowhere;
    Index most = 0;
    const Index rows = axes_.rows().extent;
    if (needs_scratch && !(output_is_free && prefers_output_as_scratch(across_ ? rows : length_))) {
      most = memory.most_rows(padded, Index{kernel_.scratch_rows} * kernel_.size);
      // Across, the output stays the scratch row unless all rows fit the padded one.
      if (across_ && output_is_free && most < round_up(rows, kPadding)) most = 0;
      if (most >= least) scratch = ScratchPlace::kOwnMemory;
    }
    if (most < least) most = memory.most_rows(padded, 0);
    if (most < least) return shape_of_long_rows(memory, output_is_free);
    return {across_, balanced(smaller(wanted_rows(), round_down(most, least))), length_, scratch};
  }

  // Along, a tile holds whole blocks, so that each element keeps its chain.
  [[nodiscard]] GroupShape shape_of_long_rows(const Needs& memory, bool output_is_free) const {
    const bool has_room = 2 * kPadding * (memory.per_row + kPadding * memory.per_element) <= memory.room;
    const Index rows = !across_ ? 1 : smaller<Index>(has_room ? 2 * kPadding : kPadding, kernel_.max_rows_across);
    const Index cols = (memory.room - rows * memory.per_row) / (rows * memory.per_element + memory.per_col);
    const bool is_direct = output_is_free && !staged_.contains(call_.count - 1);
    return {across_, smaller(rows, axes_.rows().extent), across_ ? cols : round_down(cols, 2 * kPadding),
            is_direct ? ScratchPlace::kOutput : ScratchPlace::kNowhere};
  }

  // A last group of a few rows would waste most of its lanes.
  [[nodiscard]] Index balanced(Index most) const {
    const Index rows = axes_.rows().extent;
    if (rows <= most) return rows;
    return across_ ? round_up(ceil_div(rows, ceil_div(rows, most)), kPadding) : most;
  }

  const Call& call_;
  const LoopAxes& axes_;
  const RowKernel& kernel_;
  const CausalMask& causal_;
  OperandSet sums_;
  Index length_;
  bool across_;
  OperandSet staged_;
  GroupShape shape_;
  Walk walk_;
};

ACTMATH_END_DETAIL
