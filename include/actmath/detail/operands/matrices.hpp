// Recognises an element-wise call on a few rows of matrices, beside vectors and numbers, which is one tile. A bias, the
// gates of a cell and the halves of a rotation are such calls, and the general checks would cost more than their math.
// Whatever is in doubt goes to the general call.
#pragma once

#include "align.hpp"

ACTMATH_BEGIN_DETAIL

class MatricesAsTile {
 public:
  // The tiles' rows lie along the axis on which the first operand's elements are neighbours. The gradient of a vector
  // is taken if its elements have `sum_size` bytes, as partial sums do.
  MatricesAsTile(const Operand& first, int sum_size)
      : shape_(first.shape),
        inner_(first.strides[1] == 1 ? 1 : 0),
        rows_(shape_[1 - inner_]),
        cols_(shape_[inner_]),
        sum_size_(sum_size) {}

  // Sets the tiles and modes, and returns whether the call is of this kind and has fewer than so many elements.
  bool recognise(const Call& call, Index elements, Tile* tiles, Modes& modes) const {
    // More rows may gain from a plan, and their sums need totals.
    if (rows_ < 1 || rows_ >= kMaxPartialRows || cols_ < 1 || cols_ >= elements || rows_ * cols_ >= elements)
      return false;
    Range ranges[kMaxOperands];
    for (int i = 0; i < call.count; ++i) {
      const Operand& a = call[i];
      Tile& tile = tiles[i] = {a.data, rows_, cols_, 0, 0};
      ranges[i] = {0, 0};
      if (a.skipped()) {
        modes.set_output(i, Access::kSkip);
        continue;
      }
      if (a.data == nullptr || a.is_marked() || !find_strides(call, a, tile)) return false;
      set_mode(modes, i, a, tile.col_stride == 0);
      if (a.written() && a.shape.rank() == 1) modes.set_sum(i);
      ranges[i] = {address_of(a), reinterpret_cast<std::uintptr_t>(tile.at(rows_ - 1, cols_ - 1) + a.size)};
      for (int j = 0; a.written() && j < i; ++j) {
        if (ranges[i].meets(ranges[j]) && !may_share_range(tile, tiles[j], call[j])) return false;
      }
    }
    return true;
  }

 private:
  static constexpr Index kLimit = 1 << 22;  // of a stride, so that no address overflows, even in 32 bits

  bool find_strides(const Call& call, const Operand& a, Tile& tile) const {
    const int rank = a.shape.rank();
    const bool broadcasts = a.role == Role::kBroadcast || a.role == Role::kParameter;
    Index strides[] = {0, 0};
    if (rank == 2 && a.shape[0] == shape_[0] && a.shape[1] == shape_[1]) {
      if (a.role == Role::kGradient && call[a.input].shape.rank() != 2) return false;
      strides[0] = a.strides[0];
      strides[1] = a.strides[1];
    } else if (rank == 1 && broadcasts && a.shape[0] == shape_[1] && a.marks.origin != Origin::kEigenColumn) {
      strides[1] = a.strides[0];
    } else if (rank == 1 && a.role == Role::kGradient) {
      tile.col_stride = a.size;
      return a.shape == call[a.input].shape && a.strides[0] == 1 && inner_ == 1 && a.access == Access::kWrite &&
             a.size == sum_size_;
    } else if (rank != 0 || !broadcasts) {
      return false;
    }
    const Index row_stride = strides[1 - inner_];
    const Index col_stride = strides[inner_];
    if (row_stride < 0 || row_stride >= kLimit || col_stride < 0 || col_stride > 1) return false;
    tile.row_stride = row_stride * a.size;
    tile.col_stride = col_stride * a.size;
    return !a.written() || (col_stride == 1 && row_stride >= cols_);
  }

  // Whether an output is exactly an input, or has its rows between those of the other operand.
  [[nodiscard]] bool may_share_range(const Tile& output, const Tile& other, const Operand& its_operand) const {
    if (output.row_stride == 0 || output.row_stride != other.row_stride || output.col_stride != other.col_stride)
      return false;
    const Index distance = magnitude(output.data - other.data);
    const Index width = cols_ * output.col_stride;
    return distance == 0 ? !its_operand.written() : distance >= width && distance + width <= output.row_stride;
  }

  const Shape& shape_;
  int inner_;
  Index rows_, cols_;
  int sum_size_;
};

// A first look. An alignment may lay the second operand along another axis than the last.
ACTMATH_FORCE_INLINE bool may_be_matrices(const Call& call, const Alignment& alignment) {
  return call[0].shape.rank() == 2 && !call[call.count - 1].is_marked() &&
         (alignment.start < 0 || alignment.start + call[1].shape.rank() == 2);
}

ACTMATH_END_DETAIL
