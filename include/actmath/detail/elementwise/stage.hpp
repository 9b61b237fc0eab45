// Hands a plan's tiles to the kernel, through buffers where the kernel cannot take them as they lie.
#pragma once

#include "../tiles/buffer.hpp"
#include "plan.hpp"

ACTMATH_BEGIN_DETAIL

// One task's buffers.
class Stage {
 public:
  Stage(const Plan& plan, Byte* memory) : plan_(plan), call_(plan.walk().call()), copied_(plan.staged() - plan.sums()) {
    const LoopAxes& axes = plan.walk().axes();
    for (int i = 0; i < call_.count; ++i) {
      const bool is_staged = plan.staged().contains(i);
      set_mode(modes_, i, call_[i], !is_staged && axes.cols().stride[i] == 0);
      if (!is_staged) continue;
      buffers_[i].start_at(memory);
      memory += plan.buffer_bytes(i);
    }
  }

  void run(const Walk::Cursor& cursor) {
    run(cursor, [&] { plan_.kernel()(tiles_, modes_); });
  }

 protected:
  // Calls run_kernel() with tiles_ set: for the whole folds, and then for the rows that are left, as one shorter row.
  template <class RunKernel>
  ACTMATH_FORCE_INLINE void run(const Walk::Cursor& cursor, const RunKernel& run_kernel) {
    if (!copied_.empty()) copy_buffers(cursor, false);
    const TileShape shape = cursor.shape();
    for (Index row = 0; row < shape.rows;) {
      const Index left = shape.rows - row;
      const Index fold = smaller(plan_.fold(), left);
      const Index folds = fold == 1 ? left : left / fold;
      set_tiles(cursor, row, fold, folds);
      run_kernel();
      row += folds * fold;
    }
    if (!copied_.empty()) copy_buffers(cursor, true);
  }

  // Operand i's buffer, for a tile of this shape.
  [[nodiscard]] Tile buffer_tile(int i, const TileShape& shape) const {
    const Index size = plan_.element_size(i);
    const Index rows = plan_.is_same_in_all_rows(i) ? plan_.fold() : shape.rows;
    return {buffers_[i].memory(), rows, shape.cols, shape.cols * size, size};
  }

  const Plan& plan_;
  const Call& call_;
  Buffer buffers_[kMaxOperands];
  Tile tiles_[kMaxOperands];
  TileModes modes_;

 private:
  // The kernel's rows are so many folds from `first_row` on, or are the layers of one fold.
  ACTMATH_NOINLINE void set_tiles(const Walk::Cursor& cursor, Index first_row, Index fold, Index folds) {
    const TileShape shape = cursor.shape();
    const LoopAxis& layers = plan_.walk().axes().layers();
    for (int i = 0; i < call_.count; ++i) {
      Tile tile = cursor.tile(i);
      if (plan_.staged().contains(i)) {
        tile = buffer_tile(i, shape);
        if (plan_.is_same_in_all_rows(i)) tile.row_stride = 0;
      }
      const Index row_stride = shape.layers > 1 ? layers.stride[i] : fold * tile.row_stride;
      tiles_[i] = {tile.at(first_row), folds * shape.layers, fold * shape.cols, row_stride, tile.col_stride};
    }
  }

  // Fills the buffers, or with `back` empties those of the outputs.
  ACTMATH_NOINLINE void copy_buffers(const Walk::Cursor& cursor, bool back) {
    const TileShape shape = cursor.shape();
    for (int i = 0; i < call_.count; ++i) {
      if (!copied_.contains(i) || (back && !call_[i].written())) continue;
      const Tile inside = buffer_tile(i, shape);
      Tile outside = cursor.tile(i);
      outside.rows = inside.rows;
      if (back) {
        call_[i].copy(outside, inside);
      } else {
        buffers_[i].fill(call_[i], inside, outside);
      }
    }
  }

  OperandSet copied_;
};

ACTMATH_END_DETAIL
