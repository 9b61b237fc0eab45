// An operand of shape [*, M, M] as a sequence of matrices.
#pragma once

#include "../operands/operand.hpp"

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
      if (run_ == 1) matrix_stride_ = a.strides[axes_ - 1];
      if (a.strides[axes_ - 1] != run_ * matrix_stride_) break;
      run_ *= extent;
    }
  }

  [[nodiscard]] Index size() const { return a_.shape[a_.shape.rank() - 1]; }

  // Strides in elements. Matrices lie matrix_stride() apart, for run_from(index) matrices.
  [[nodiscard]] Index row_stride() const { return row_stride_; }
  [[nodiscard]] Index col_stride() const { return col_stride_; }
  [[nodiscard]] Index matrix_stride() const { return matrix_stride_; }
  [[nodiscard]] Index run_from(Index index) const { return run_ - (axes_ == 0 ? index : index % run_); }

  [[nodiscard]] Byte* start(Index index) const {
    if (axes_ == 0) return a_.data + index * matrix_stride_ * a_.size;
    return a_.data + offset_of(index * size() * size(), a_.shape, a_.strides) * a_.size;
  }

  // In bytes, from the start of a matrix.
  [[nodiscard]] Index offset(Index row, Index col) const { return (row * row_stride_ + col * col_stride_) * a_.size; }

  // The columns of matrix `index` from `first_col` on, and at most `width` of them.
  [[nodiscard]] Tile columns(Index index, Index first_col, Index width) const {
    return {start(index) + offset(0, first_col), size(), smaller(width, size() - first_col), offset(1, 0),
            offset(0, 1)};
  }

  // A tile with a row for each of `count` matrices within a run, which holds `width` elements from `row` on.
  [[nodiscard]] Tile elements(Index index, Index count, Index row, Index width) const {
    return {start(index) + offset(row, 0), count, width, matrix_stride_ * a_.size, offset(0, 1)};
  }

 private:
  const Operand& a_;
  int axes_;  // the batch axes that do not merge into the run
  Index row_stride_, col_stride_;
  Index run_ = 1;
  Index matrix_stride_ = 0;
};

ACTMATH_END_DETAIL
