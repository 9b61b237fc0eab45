// Small matrices, vectorised across the batch. InLanes and AlongRows (along_rows.hpp) offer the same operations on
// packed chunks of the batch.
#pragma once

#include "batch.hpp"
#include "kernels.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
class InLanes {
 public:
  static constexpr Index kMaxSize = 22;

  // Beyond size 11, the matrices of a group no longer share the first-level cache. They are then worth it only where
  // a row would leave clearly more lanes empty than the batch does.
  static bool suits(Index lanes, Index m, Index batch) {
    if (m <= 11) return batch >= smaller(m, lanes);
    const auto filled = [&](Index n) {
      return static_cast<double>(n) / static_cast<double>(ceil_div(n, lanes) * lanes);
    };
    return m <= kMaxSize && filled(m) < 0.85 * filled(batch);
  }

  // Tiny matrices take several groups at a time, to spread the cost of a call.
  InLanes(const MatrixKernels<T>& kernels, Index m, Index batch)
      : kernels_(kernels),
        m_(m),
        groups_(smaller(larger<Index>(1, 64 / (m * m)), ceil_div(batch, kernels.lanes))),
        group_size_(m * m * kernels.lanes) {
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
    transfer<true>(packed, batch, first, count);
  }

  void unpack(T* packed, const Batch& batch, Index first, Index count) const {
    transfer<false>(packed, batch, first, count);
  }

  // Takes a positive power straight from x to y if there is a kernel for it, and returns whether it did.
  bool raise_directly(const Batch& x, const Batch& y, bool transposed, Index first, Index count, Exponent n) const {
    const auto fits = [&](const Batch& a) { return (by_rows(a) || by_cols(a)) && a.run_from(first) >= count; };
    if (m_ != 2 || count % (2 * kernels_.lanes) != 0 || !fits(x) || !fits(y)) return false;
    const auto side = [&](const Batch& a) {
      return DenseRun<T>{reinterpret_cast<T*>(a.start(first)), a.matrix_stride(), by_rows(a) == transposed};
    };
    kernels_.raise_2x2(side(y), side(x), count, n);
    return true;
  }

  void multiply(T* c, const T* a, const T* b, bool accumulates) const {
    const Index stride = m_ * kernels_.lanes;
    kernels_.multiply_in_lanes({c, a, b, stride, stride, m_, m_, m_, accumulates, groups_});
  }

  // The matrices of a whole chunk, if multiply_unpacked can take them as they lie. Single tiles are faster that way:
  // 8x8 floats on AVX2 take 0.6 of the time.
  [[nodiscard]] T* unpacked(const Batch& batch, Index first, Index count) const {
    const bool fits = m_ == kernels_.lanes && m_ >= kMinSingleTile && count == chunk() && by_rows(batch) &&
                      batch.matrix_stride() == m_ * m_ && batch.run_from(first) >= count;
    return fits ? reinterpret_cast<T*>(batch.start(first)) : nullptr;
  }
  void multiply_unpacked(T* c, const T* a, const T* b) const {
    kernels_.multiply({c, a, b, m_, m_, m_, 1, m_, false, chunk()});
  }

  // Points `a` to its inverse, and may trade it for `spare` to do so. Returns the first singular matrix, or -1.
  Index invert(T*& a, T*& spare, T* /*second_spare*/, Index count) const {
    Index singular = -1;
    for (Index group = groups_ - 1; group >= 0; --group) {
      const int lane = kernels_.invert_in_lanes(spare + group * group_size_, a + group * group_size_, m_);
      if (lane >= 0 && group * kernels_.lanes + lane < count) singular = group * kernels_.lanes + lane;
    }
    swap_values(a, spare);
    return singular;
  }

 private:
  [[nodiscard]] bool by_rows(const Batch& a) const { return a.row_stride() == m_ && a.col_stride() == 1; }
  [[nodiscard]] bool by_cols(const Batch& a) const { return a.row_stride() == 1 && a.col_stride() == m_; }

  // For matrices that lie side by side, as those of a column-major tensor do.
  template <bool kIn>
  void move_group(T* packed, const Batch& batch, Index first) const {
    const Index m = m_, bytes = kernels_.lanes * Index{sizeof(T)}, down = batch.offset(1, 0),
                across = batch.offset(0, 1);
    Byte *const start = batch.start(first), *inside = reinterpret_cast<Byte*>(packed);
    for (Index row = 0; row < m; ++row) {
      for (Index col = 0; col < m; ++col, inside += bytes) {
        Byte* const outside = start + row * down + col * across;
        for (Index at = 0; at < bytes; at += 16)
          std::memcpy((kIn ? inside : outside) + at, (kIn ? outside : inside) + at, 16);
      }
    }
  }

  template <bool kIn>
  void transfer(T* packed, const Batch& batch, Index first, Index count) const {
    const Index lanes = kernels_.lanes;
    const bool dense = (by_rows(batch) || by_cols(batch)) && m_ * m_ >= kernels_.min_interleaved;
    const int* const order = order_[by_rows(batch) ? 0 : 1];
    for (Index done = 0, lane = 0; done < count;) {
      const Index available = smaller(count - done, batch.run_from(first + done));
      if (dense && lane == 0 && available >= lanes) {
        const Index groups = available == chunk() ? groups_ : 1;
        T* const matrices = reinterpret_cast<T*>(batch.start(first + done));
        if (kIn) kernels_.interleave(packed, order, matrices, batch.matrix_stride(), m_ * m_, groups);
        if (!kIn) kernels_.deinterleave(matrices, batch.matrix_stride(), packed, order, m_ * m_, groups);
        done += groups * lanes;
        packed += groups * group_size_;
        continue;
      }
      if (batch.matrix_stride() == 1 && lane == 0 && available >= lanes && lanes * Index{sizeof(T)} % 16 == 0) {
        move_group<kIn>(packed, batch, first + done);
        done += lanes;
        packed += group_size_;
        continue;
      }
      const Index run = smaller(lanes - lane, available);
      const Index width = batch.row_stride() == m_ * batch.col_stride() ? m_ * m_ : m_;  // rows may continue each other
      for (Index row = 0; row < m_; row += width == m_ ? 1 : m_) {
        const Tile outside = batch.elements(first + done, run, row, width);
        const Tile inside{bytes_of(packed + row * m_ * lanes + lane), run, width, sizeof(T), lanes * Index{sizeof(T)}};
        copy_tile<sizeof(T)>(kIn ? inside : outside, kIn ? outside : inside);
      }
      done += run;
      lane += run;
      if (lane == lanes) {
        lane = 0;
        packed += group_size_;
      }
    }
  }

  const MatrixKernels<T>& kernels_;
  Index m_, groups_, group_size_;
  int order_[2][kMaxSize * kMaxSize];  // where the elements of a row-major and of a column-major matrix go
};

ACTMATH_END_DETAIL
