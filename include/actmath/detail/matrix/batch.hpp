// An operand of shape [*, M, M] as a sequence of matrices.
#pragma once

#include "../loop/operand.hpp"

ACTMATH_BEGIN_DETAIL

class Batch {
 public:
  // A transposed batch has each matrix transposed. A vector of one stands for a 1x1 matrix.
  Batch(const Operand& a, bool transposed) : a_(a), axes_(larger(a.shape.rank() - 2, 0)) {
    row_stride_ = size() == 1 ? 1 : a.strides[transposed ? axes_ + 1 : axes_];
    col_stride_ = size() == 1 ? 1 : a.strides[transposed ? axes_ : axes_ + 1];
    for (; axes_ > 0; --axes_) {
      const Index extent = a.shape[axes_ - 1];
      if (extent == 1) continue;
      if (run_ == 1) step_ = a.strides[axes_ - 1];
      if (a.strides[axes_ - 1] != run_ * step_) break;
      run_ *= extent;
    }
  }

  [[nodiscard]] Index size() const { return a_.shape[a_.shape.rank() - 1]; }

  // Strides in elements. Matrices lie step() apart, for run_from(index) matrices.
  [[nodiscard]] Index row_stride() const { return row_stride_; }
  [[nodiscard]] Index col_stride() const { return col_stride_; }
  [[nodiscard]] Index step() const { return step_; }
  [[nodiscard]] Index run_from(Index index) const { return run_ - (axes_ == 0 ? index : index % run_); }

  [[nodiscard]] Byte* start(Index index) const {
    if (axes_ == 0) return a_.data + index * step_ * a_.size;
    Index offset = index % run_ * step_;
    index /= run_;
    for (int axis = axes_ - 1; axis >= 0; index /= a_.shape[axis--])
      offset += index % a_.shape[axis] * a_.strides[axis];
    return a_.data + offset * a_.size;
  }

  [[nodiscard]] Tile matrix(Index index) const {
    return make_tile(start(index), size(), size(), row_stride_ * a_.size, col_stride_ * a_.size);
  }

  // `width` elements, from the start of a row on, of each of `count` matrices within a run.
  [[nodiscard]] Tile rows(Index index, Index count, Index row, Index width) const {
    return make_tile(start(index) + row * row_stride_ * a_.size, count, width, step_ * a_.size, col_stride_ * a_.size);
  }

 private:
  const Operand& a_;
  int axes_;  // the batch axes that do not merge into the run
  Index row_stride_, col_stride_;
  Index run_ = 1;
  Index step_ = 0;
};

ACTMATH_END_DETAIL
