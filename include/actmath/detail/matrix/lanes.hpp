// Small matrices, vectorised across the batch. InLanes and Alone (alone.hpp) offer the same operations on packed
// chunks of the batch.
#pragma once

#include "batch.hpp"
#include "kernels.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
class InLanes {
 public:
  // Beyond this size, the matrices of a group no longer share the first-level cache.
  static constexpr Index kMaxSize = 11;

  // Tiny matrices take several groups at a time, to spread the cost of a call.
  InLanes(const MatrixKernels<T>& kernels, Index m)
      : kernels_(kernels), m_(m), groups_(larger<Index>(1, 64 / (m * m))), group_size_(m * m * kernels.lanes) {
    for (Index row = 0; row < m; ++row) {
      for (Index col = 0; col < m; ++col) {
        order_[0][row * m + col] = order_[1][col * m + row] = static_cast<int>((row * m + col) * kernels.lanes);
      }
    }
  }

  // The matrices in a chunk, and the elements of scratch that they take.
  [[nodiscard]] Index chunk() const { return groups_ * kernels_.lanes; }
  [[nodiscard]] Index packed_size() const { return groups_ * group_size_; }

  void pack(T* packed, const Batch& batch, Index first, Index count) const {
    if (count < chunk()) std::memset(packed, 0, static_cast<std::size_t>(packed_size()) * sizeof(T));
    move<true>(packed, batch, first, count);
  }

  void unpack(T* packed, const Batch& batch, Index first, Index count) const {
    move<false>(packed, batch, first, count);
  }

  void set_diagonal(T* packed, T value) const {
    for (Index group = 0; group < groups_; ++group) {
      for (Index i = 0; i < m_; ++i) {
        T* const element = packed + group * group_size_ + i * (m_ + 1) * kernels_.lanes;
        for (Index lane = 0; lane < kernels_.lanes; ++lane) element[lane] = value;
      }
    }
  }

  void multiply(T* c, const T* a, const T* b, bool accumulates) const {
    const Index stride = m_ * kernels_.lanes;
    kernels_.multiply_in_lanes({c, a, b, stride, stride, m_, m_, m_, accumulates, groups_});
  }

  // Points `a` to its inverse, and may trade it for `spare` to do so. Returns the first singular matrix, or -1.
  Index invert(T*& a, T*& spare, T* /*second_spare*/, Index count) const {
    Index singular = -1;
    for (Index group = groups_ - 1; group >= 0; --group) {
      const int lane = kernels_.invert_in_lanes(spare + group * group_size_, a + group * group_size_, m_);
      if (lane >= 0 && group * kernels_.lanes + lane < count) singular = group * kernels_.lanes + lane;
    }
    exchange(a, spare);
    return singular;
  }

 private:
  template <bool kIn>
  void move(T* packed, const Batch& batch, Index first, Index count) const {
    const Index lanes = kernels_.lanes;
    const bool by_rows = batch.row_stride() == m_ && batch.col_stride() == 1;
    const bool by_cols = batch.row_stride() == 1 && batch.col_stride() == m_;
    const bool dense = (by_rows || by_cols) && m_ * m_ >= kernels_.min_interleaved;
    const int* const order = order_[by_rows ? 0 : 1];
    for (Index done = 0, lane = 0; done < count;) {
      const Index available = smaller(count - done, batch.run_from(first + done));
      if (dense && lane == 0 && available >= lanes) {
        const Index groups = available == chunk() ? groups_ : 1;
        T* const matrices = reinterpret_cast<T*>(batch.start(first + done));
        if (kIn) kernels_.interleave(packed, order, matrices, batch.step(), m_ * m_, groups);
        if (!kIn) kernels_.deinterleave(matrices, batch.step(), packed, order, m_ * m_, groups);
        done += groups * lanes;
        packed += groups * group_size_;
        continue;
      }
      const Index run = smaller(lanes - lane, available);
      for (Index row = 0; row < m_; ++row) {
        const Tile inside = make_tile(packed + row * m_ * lanes + lane, run, m_, sizeof(T), lanes * Index{sizeof(T)});
        const Tile outside = batch.rows(first + done, run, row);
        copy_tile<sizeof(T)>(kIn ? inside : outside, kIn ? outside : inside);
      }
      done += run;
      lane += run;
      if (lane == lanes) lane = 0, packed += group_size_;
    }
  }

  const MatrixKernels<T>& kernels_;
  Index m_, groups_, group_size_;
  int order_[2][kMaxSize * kMaxSize];  // where the elements of a row-major and of a column-major matrix go
};

ACTMATH_END_DETAIL
