// Matrices taken one at a time, vectorised along their rows. lanes.hpp describes the operations.
#pragma once

#include "../../executor.hpp"
#include "batch.hpp"
#include "kernels.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
class AlongRows {
 public:
  // `executor` shares out the rows of each product.
  AlongRows(const MatrixKernels<T>& kernels, Index m, Executor executor = {})
      : kernels_(kernels),
        m_(m),
        vectors_(ceil_div(m, kernels.lanes)),
        stride_(vectors_ * kernels.lanes),
        executor_(executor) {
    // Rows that are a multiple of 512 bytes apart would crowd into a few sets of the cache.
    if (stride_ * kBytes % 512 == 0) stride_ += 64 / kBytes;
  }

  [[nodiscard]] static Index chunk() { return 1; }
  [[nodiscard]] Index packed_size() const { return m_ * stride_; }

  // Padding holds zeros, since stray subnormals would slow the products down.
  void pack(T* packed, const Batch& batch, Index index, Index /*count*/) const {
    if (stride_ > m_) kernels_.clear_padding(packed, stride_, m_);
    copy(as_tile(packed), batch.matrix(index));
  }

  void unpack(T* packed, const Batch& batch, Index index, Index /*count*/) const {
    copy(batch.matrix(index), as_tile(packed));
  }

  void set_diagonal(T* packed, T value) const {
    for (Index i = 0; i < m_; ++i) packed[i * (stride_ + 1)] = value;
  }

  void multiply(T* c, const T* a, const T* b, bool accumulates) const {
    share({c, a, b, stride_, stride_, m_, vectors_, m_, accumulates});
  }

  Index invert(T*& a, T*& spare, T* second_spare, Index /*count*/) const {
    const bool has_nan = kernels_.has_nan(a, packed_size());
    if (!has_nan && eliminate(a, spare, second_spare)) return -1;
    for (Index i = 0; i < packed_size(); ++i) a[i] = quiet_nan<T>();
    return has_nan ? -1 : 0;
  }

 private:
  static constexpr Index kBytes = sizeof(T);

  [[nodiscard]] Tile as_tile(T* packed) const { return make_tile(packed, m_, m_, stride_ * kBytes, kBytes); }

  void copy(const Tile& to, const Tile& from) const {
    if (to.colStride() == kBytes && from.colStride() == kBytes) {
      return kernels_.copy_rows(reinterpret_cast<T*>(start_of(to)), to.rowStride() / kBytes,
                                reinterpret_cast<T*>(start_of(from)), from.rowStride() / kBytes, m_);
    }
    constexpr Index kStrip = 32;  // few enough rows of the transposed side to stay in the cache
    for (Index col = 0; col < m_; col += kStrip) {
      const auto strip = [&](const Tile& t) {
        return make_tile(start_of(t) + col * t.colStride(), m_, smaller(kStrip, m_ - col), t.rowStride(),
                         t.colStride());
      };
      copy_tile<sizeof(T)>(strip(to), strip(from));
    }
  }

  void share(const Product<T>& whole) const {
    constexpr Index kWorthATask = 1 << 15;  // vector multiply-adds
    const Index most = executor_ ? smaller(whole.rows / 32, whole.rows * whole.vectors * whole.depth / kWorthATask) : 1;
    if (most < 2) return kernels_.multiply(whole);
    const Index tasks = most - most % 2;
    executor_(tasks, Task([&](Index task) {
                const Index first = whole.rows * task / tasks;
                Product<T> part = whole;
                part.a += first * part.a_stride;
                part.c += first * part.stride;
                part.rows = whole.rows * (task + 1) / tasks - first;
                kernels_.multiply(part);
              }));
  }

  // Blocked Gauss-Jordan elimination, in place, on the transpose (see inverse.inl). Each panel's transformation
  // reaches the other columns as a product with their elements in the pivot rows.
  bool eliminate(T* a, T* in_pivot_rows, T* pivots) const {
    for (Index first = 0; first < m_; first += kPanel) {
      if (!kernels_.eliminate_panel(a, stride_, m_, first, pivots)) return false;
      const Index width = smaller(kPanel, m_ - first);
      const auto update = [&](Index from, Index to) {
        for (Index k = first; k < first + width; ++k) {
          const auto row = static_cast<Index>(pivots[k]);
          for (Index j = from; j < to && row != k; ++j) exchange(a[j * stride_ + k], a[j * stride_ + row]);
        }
        for (Index j = from; j < to; ++j) {
          std::memcpy(in_pivot_rows + j * width, a + j * stride_ + first, static_cast<std::size_t>(width * kBytes));
          std::memset(a + j * stride_ + first, 0, static_cast<std::size_t>(width * kBytes));
        }
        share({a + from * stride_, in_pivot_rows + from * width, a + first * stride_, width, stride_, to - from,
               vectors_, width, true});
      };
      update(0, first);
      update(first + width, m_);
    }
    // Exchanging rows of a matrix exchanges columns of its inverse.
    for (Index k = m_ - 1; k >= 0; --k) {
      const auto other = static_cast<Index>(pivots[k]);
      for (Index i = 0; i < m_ && other != k; ++i) exchange(a[k * stride_ + i], a[other * stride_ + i]);
    }
    return true;
  }

  const MatrixKernels<T>& kernels_;
  Index m_, vectors_, stride_;
  Executor executor_;
};

ACTMATH_END_DETAIL
