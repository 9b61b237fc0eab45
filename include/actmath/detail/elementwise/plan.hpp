// Cuts an element-wise call into tiles. The cuts follow from the shapes alone, never from the thread count, and in a
// call with sums not from the back end either.
//
// Short rows are folded: the kernel takes several of them as one long row. An operand whose rows do not follow each
// other is then staged.
#pragma once

#include <cassert>

#include "../tiles/walk.hpp"
#include "kernel.hpp"

ACTMATH_BEGIN_DETAIL

// What a plan must know of the outputs that it adds up.
struct PlannedSums {
  OperandSet outputs;
  int lead = -1;  // as in SummedOutputs
  int size = 0;   // of the computing type
};

// The widest block of any kernel. Rows that are a multiple of it waste no lanes.
inline constexpr Index kBlockCols = 64;

// Two tiny inner axes would make tiles that are all overhead.
inline LoopAxes axes_of_tiles(const Call& call) {
  LoopAxes axes(call);
  if (axes.layers().extent > 1) axes.lengthen_rows(smaller<Index>(ceil_div(kBlockCols, axes.cols().extent), 16));
  return axes;
}

// Whether each row of operand i starts where the one before it ends.
inline bool is_flat(const LoopAxes& axes, int i) {
  return axes.rows().stride[i] == axes.cols().extent * axes.cols().stride[i];
}

// The number of rows to fold into one, if the buffers had room.
inline Index wanted_fold(const Call& call, const LoopAxes& axes, const Kernel& kernel, bool has_sums) {
  constexpr Index kLongRow = 256;
  constexpr Index kFewRows = 4;
  const Index cols = axes.cols().extent;
  const Index rows = axes.rows().extent;
  const bool is_narrow = cols < (has_sums ? 16 : kernel.lanes * 3 / 4);
  if (cols >= kLongRow || rows < (is_narrow ? kFewRows : 4 * kFewRows)) return 1;

  // An operand that is the same in every row is staged once, and one that is the same in every layer once for all.
  bool is_free = true;
  bool is_staged_once = axes.layers().extent >= kFewRows && cols < kBlockCols;
  for (int i = 0; i < call.count; ++i) {
    if (is_flat(axes, i) || axes.rows().stride[i] == 0) continue;
    is_free = false;
    is_staged_once = is_staged_once && axes.layers().stride[i] == 0;
  }
  // The fewest rows that fill whole blocks, unless they make a very long one. Sums want a long row too, since the
  // kernel returns after every few.
  Index fold = kBlockCols / smaller(kBlockCols, cols & -cols);
  if (fold * cols > 2 * kLongRow) fold = ceil_div(kLongRow, cols);
  while (has_sums && 2 * fold * cols <= kLongRow && 2 * fold * kMaxPartialRows <= rows) fold *= 2;
  const bool pays = is_narrow || (is_free ? rows >= kFewRows * fold : is_staged_once);
  return pays ? smaller(fold, rows) : 1;
}

// Whether the kernel can take operand i as it lies.
inline bool lies_in_order(const Call& call, const LoopAxes& axes, int i, bool is_folded) {
  const Index stride = axes.cols().stride[i];
  return (stride == 0 || stride == call[i].size) && (!is_folded || is_flat(axes, i));
}

class Plan {
 public:
  // The stack that one task has for buffers and totals.
  static constexpr Index kScratchBytes = 18432;

  Plan(const Call& call, const LoopAxes& axes, const Kernel& kernel, const PlannedSums& sums = {})
      : call_(call),
        axes_(axes),
        kernel_(kernel),
        sums_(sums),
        fold_(choose_fold()),
        staged_(choose_staged()),
        walk_(call, axes, choose_tile(), sums.lead, choose_fastest_axis()) {
    // Where a tile is staged whole, all of it is one row.
    if (fold_ > 1) fold_ = stages_whole_tiles() ? walk_.tile().rows : smaller(fold_, walk_.tile().rows);
    assert(walk_.tile().size() > 0 && buffer_bytes() <= kScratchBytes);
  }

  [[nodiscard]] const Walk& walk() const { return walk_; }
  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] Index grain() const { return grain_of(kernel_.cost); }
  [[nodiscard]] Index fold() const { return fold_; }

  // The operands with a buffer. That of a sum holds partial sums.
  [[nodiscard]] OperandSet staged() const { return staged_; }
  [[nodiscard]] OperandSet sums() const { return sums_.outputs; }
  // Whether the kernel adds up each row, rather than adding to partial sums of its columns.
  [[nodiscard]] bool sums_rows() const { return sums_.lead >= 0 && fold_ == 1 && axes_.cols().stride[sums_.lead] == 0; }

  // The size of an element in operand i's buffer, and whether that holds only the rows of one fold.
  [[nodiscard]] Index element_size(int i) const { return sums().contains(i) ? sums_.size : call_[i].size; }
  [[nodiscard]] bool is_same_in_all_rows(int i) const {
    return axes_.rows().stride[sums().contains(i) ? sums_.lead : i] == 0;
  }

  [[nodiscard]] Index buffer_bytes(int i) const {
    const TileExtents& tile = walk_.tile();
    if (sums().contains(i) && sums_rows()) return tile.rows * kCacheLineBytes;
    return round_up((is_same_in_all_rows(i) ? fold_ : tile.rows) * tile.cols * element_size(i), kCacheLineBytes);
  }
  [[nodiscard]] Index buffer_bytes() const {
    Index bytes = 0;
    for (int i = 0; i < call_.count; ++i) bytes += staged_.contains(i) ? buffer_bytes(i) : 0;
    return bytes;
  }

  // The most rows of a tile whose rows are added up.
  static constexpr Index kMaxSummedRows = 128;

 private:
  // A sum has two sets of totals, each twice as wide as its partial sums.
  [[nodiscard]] Index total_bytes(int i) const {
    return sums().contains(i) && count_of(call_[i].shape) != 1 ? 4 * sums_.size : 0;
  }

  // The number of elements that each of these operands' buffers can hold in so many bytes, with its totals.
  [[nodiscard]] Index capacity(OperandSet operands, Index bytes) const {
    Index per_element = 0;
    for (int i = 0; i < call_.count; ++i) per_element += operands.contains(i) ? element_size(i) + total_bytes(i) : 0;
    const Index elements = (bytes - (call_.count + 4) * kCacheLineBytes) / larger<Index>(per_element, 1);
    return elements > kBlockCols ? round_down(elements, kBlockCols) : elements;
  }

  [[nodiscard]] Index choose_fold() const {
    const Index fold = wanted_fold(call_, axes_, kernel_, !sums().empty());
    if (fold == 1) return 1;
    return clamped(capacity({~0U}, kScratchBytes) / axes_.cols().extent, 1, fold);
  }

  [[nodiscard]] OperandSet choose_staged() const {
    OperandSet staged = sums();
    for (int i = 0; i < call_.count; ++i) staged.insert_if(!lies_in_order(call_, axes_, i, fold_ > 1), i);
    return staged;
  }

  // The operands whose buffers hold rows of a tile.
  [[nodiscard]] OperandSet buffered_rows() const { return sums_rows() ? staged_ - sums() : staged_; }

  [[nodiscard]] bool stages_whole_tiles() const {
    for (int i = 0; i < call_.count; ++i) {
      if (buffered_rows().contains(i) && !is_same_in_all_rows(i)) return true;
    }
    return false;
  }

  // Whether an operand is staged whose rows lie closer together than its columns.
  [[nodiscard]] bool transposes() const {
    for (int i = 0; i < call_.count; ++i) {
      const Index row_distance = magnitude(axes_.rows().stride[i]);
      const bool is_copied = (staged_ - sums()).contains(i);
      if (is_copied && row_distance != 0 && row_distance < magnitude(axes_.cols().stride[i])) return true;
    }
    return false;
  }

  // The most rows for which the kernel's row sums have room in so many bytes.
  [[nodiscard]] Index most_summed_rows(Index bytes) const {
    Index per_row = 0;
    for (int i = 0; i < call_.count; ++i) per_row += sums().contains(i) ? kCacheLineBytes + total_bytes(i) : 0;
    const Index rows = smaller((bytes - 4 * kCacheLineBytes) / per_row, kMaxSummedRows);
    return rows > 16 ? round_down(rows, 16) : rows;
  }

  // A tile is as large as a task is worth, or as its buffers allow.
  [[nodiscard]] TileExtents choose_tile() const {
    constexpr Index kSquare = 16;  // a tile that is transposed should span whole cache lines both ways
    const bool has_buffers = !buffered_rows().empty();
    const Index bytes = sums_rows() && has_buffers ? kScratchBytes / 2 : kScratchBytes;
    const Index room = has_buffers ? capacity(buffered_rows(), bytes) : grain();
    const bool is_transposed = has_buffers && fold_ == 1 && transposes();

    Index cols = smaller(axes_.cols().extent, room);
    if (is_transposed && cols * kSquare > room) cols = smaller(cols, kBlockCols);

    const Index elements = stages_whole_tiles() ? room : grain();
    Index rows = axes_.rows().extent;
    if (rows * cols > elements) {
      rows = larger<Index>(elements / cols, 1);
      if (is_transposed && rows > kSquare) rows = round_down(rows, kSquare);
      if (fold_ > 1) rows = larger(rows - rows % fold_, fold_);
    }
    if (sums_rows()) rows = smaller(rows, most_summed_rows(bytes));
    return {cols, rows, choose_layers(cols, rows)};
  }

  // A tile that is folded into one row leaves the kernel's rows free for the next axis, if its buffers are the same all
  // along that. The batch of PRelu on small planes is such an axis.
  [[nodiscard]] Index choose_layers(Index cols, Index rows) const {
    if (fold_ == 1 || (rows > fold_ && !stages_whole_tiles())) return 1;
    for (int i = 0; i < call_.count; ++i) {
      if (staged_.contains(i) && axes_.layers().stride[i] != 0) return 1;
    }
    return smaller(axes_.layers().extent, ceil_div(grain(), rows * cols));
  }

  // Tiles that follow each other along the layers may find an input in its buffer.
  [[nodiscard]] int choose_fastest_axis() const {
    for (int i = 0; i < call_.count; ++i) {
      if ((staged_ - sums()).contains(i) && axes_.layers().stride[i] == 0) return 2;
    }
    return 0;
  }

  const Call& call_;
  const LoopAxes& axes_;
  const Kernel& kernel_;
  PlannedSums sums_;
  Index fold_;
  OperandSet staged_;
  Walk walk_;
};

ACTMATH_END_DETAIL
