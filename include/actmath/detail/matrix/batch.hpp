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
    Index offset = index % run_ * matrix_stride_;
    index /= run_;
    for (int axis = axes_ - 1; axis >= 0; index /= a_.shape[axis--])
      offset += index % a_.shape[axis] * a_.strides[axis];
    return a_.data + offset * a_.size;
  }

  // In bytes, from the start of a matrix.
  [[nodiscard]] Index offset(Index row, Index col) const { return (row * row_stride_ + col * col_stride_) * a_.size; }

  // Runs for_each_tile over matrix `index`, in tiles of at most `width` columns.
  template <class Visit>
  void for_matrix(Index index, Index width, const Visit& visit) const {
    for_each_tile(start(index), size(), size(), offset(1, 0), offset(0, 1), width, visit);
  }

  // Runs for_each_tile over `count` matrices within a run, one to a row, taking `width` elements of each from `row` on.
  template <class Visit>
  void for_rows(Index index, Index count, Index row, Index width, const Visit& visit) const {
    for_each_tile(start(index) + offset(row, 0), count, width, matrix_stride_ * a_.size, offset(0, 1), width, visit);
  }

 private:
  const Operand& a_;
  int axes_;  // the batch axes that do not merge into the run
  Index row_stride_, col_stride_;
  Index run_ = 1;
  Index matrix_stride_ = 0;
};

ACTMATH_END_DETAIL
