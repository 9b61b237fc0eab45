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
      row_steps_[i] = axes.rows().stride[i];
      tiles_[i].col_stride = axes.cols().stride[i];
      if (!is_staged) continue;
      copied_back_.insert_if(copied_.contains(i) && call_[i].written(), i);
      tiles_[i].col_stride = plan.element_size(i);
      row_steps_[i] = plan.is_same_in_all_rows(i) ? 0 : plan.walk().tile().cols * plan.element_size(i);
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
    const TileExtents shape = cursor.shape();
    if (!copied_.empty()) copy_buffers(cursor, shape, false);
    for (Index row = 0; row < shape.rows;) {
      const Index left = shape.rows - row;
      const Index fold = smaller(plan_.fold(), left);
      const Index folds = fold == 1 ? left : fold == left ? 1 : left / fold;
      set_tiles(cursor, shape, row, fold, folds);
      run_kernel();
      row += folds * fold;
    }
    if (!copied_back_.empty()) copy_buffers(cursor, shape, true);
  }

  // Operand i's buffer, for a tile of this shape.
  [[nodiscard]] Tile buffer_tile(int i, const TileExtents& shape) const {
    const Index size = tiles_[i].col_stride;
    return {buffers_[i].memory(), row_steps_[i] == 0 ? plan_.fold() : shape.rows, shape.cols,
            plan_.walk().tile().cols * size, size};
  }

  const Plan& plan_;
  const Call& call_;
  Buffer buffers_[kMaxOperands];
  Tile tiles_[kMaxOperands];
  TileModes modes_;

 private:
  // The kernel's rows are so many folds from `first_row` on, or are the layers of one fold.
  ACTMATH_FORCE_INLINE void set_tiles(const Walk::Cursor& cursor, const TileExtents& shape, Index first_row, Index fold,
                                      Index folds) {
    const LoopAxis& layers = plan_.walk().axes().layers();
    const OperandSet staged = plan_.staged();
    for (int i = 0, count = call_.count; i < count; ++i) {
      tiles_[i].data = (staged.contains(i) ? buffers_[i].memory() : cursor.data(i)) + first_row * row_steps_[i];
      tiles_[i].row_stride = shape.layers > 1 ? layers.stride[i] : fold * row_steps_[i];
    }
    tiles_[0].rows = folds * shape.layers;
    tiles_[0].cols = fold * shape.cols;
  }

  // Fills the buffers, or with `back` empties those of the outputs.
  ACTMATH_NOINLINE void copy_buffers(const Walk::Cursor& cursor, const TileExtents& shape, bool back) {
    for (int i = 0; i < call_.count; ++i) {
      if (!(back ? copied_back_ : copied_).contains(i)) continue;
      const Tile inside = buffer_tile(i, shape);
      const LoopAxes& axes = plan_.walk().axes();
      const Tile outside{cursor.data(i), inside.rows, inside.cols, axes.rows().stride[i], axes.cols().stride[i]};
      if (back) {
        call_[i].copy(outside, inside);
      } else {
        buffers_[i].fill(call_[i], inside, outside);
      }
    }
  }

  OperandSet copied_, copied_back_;
  Index row_steps_[kMaxOperands];  // the bytes from one row to the next, where the kernel finds them
};

ACTMATH_END_DETAIL
