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
    transfer<true>(packed, batch, index);
  }

  void unpack(T* packed, const Batch& batch, Index index, Index /*count*/) const {
    transfer<false>(packed, batch, index);
  }

  // The matrix itself, if multiply_unpacked can take it.
  [[nodiscard]] T* unpacked(const Batch& batch, Index index, Index /*count*/) const {
    const bool same = stride_ == m_ && batch.row_stride() == m_ && batch.col_stride() == 1;
    return same ? reinterpret_cast<T*>(batch.start(index)) : nullptr;
  }

  void multiply(T* c, const T* a, const T* b, bool accumulates) const {
    share({c, a, b, stride_, stride_, m_, vectors_, m_, accumulates});
  }

  void multiply_unpacked(T* c, const T* a, const T* b) const { multiply(c, a, b, false); }

  Index invert(T*& a, T*& spare, T* second_spare, Index /*count*/) const {
    const bool has_nan = kernels_.has_nan(a, packed_size());
    if (!has_nan && factor(a, second_spare, spare)) {
      std::memcpy(second_spare, spare, static_cast<std::size_t>(m_ * kBytes));
      solve(spare, a, second_spare);
      swap_values(a, spare);
      return -1;
    }
    for (Index i = 0; i < packed_size(); ++i) a[i] = quiet_nan<T>();
    return has_nan ? -1 : 0;
  }

 private:
  static constexpr Index kBytes = sizeof(T);

  template <bool kIn>
  void transfer(T* packed, const Batch& batch, Index index) const {
    // Few enough rows of a transposed side stay in the cache.
    const Index width = batch.col_stride() == 1 ? m_ : 32;
    for (Index col = 0; col < m_; col += width) {
      const Tile outside = batch.columns(index, col, width);
      const Tile inside{bytes_of(packed + col), m_, outside.cols, stride_ * kBytes, kBytes};
      copy_tile<sizeof(T)>(kIn ? inside : outside, kIn ? outside : inside);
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

  // Adds to the rows [top, bottom) of x what the panel at `first` of the factors makes of x's own rows there.
  void update(T* x, const T* factors, Index first, Index top, Index bottom, Index vectors) const {
    if (top == bottom) return;
    share({x + top * stride_, factors + top * stride_ + first, x + first * stride_, stride_, stride_, bottom - top,
           vectors, smaller(kPanel, m_ - first), true});
  }

  // One panel's step of forward substitution.
  void eliminate(T* x, const T* factors, Index first, Index vectors) const {
    const Index width = smaller(kPanel, m_ - first);
    kernels_.substitute_down(x + first * stride_, factors + first * (stride_ + 1), stride_, width, vectors);
    update(x, factors, first, first + width, m_, vectors);
  }

  // Blocked LU, in place (see inverse.inl). Returns false at a zero pivot.
  bool factor(T* a, T* panel, T* pivots) const {
    for (Index first = 0; first < m_; first += kPanel) {
      if (!kernels_.factor_panel(a, stride_, m_, first, panel, pivots)) return false;
      const Index right = first + kPanel;
      if (right < m_) eliminate(a + right, a, first, vectors_ - right / kernels_.lanes);
    }
    return true;
  }

  // The rows are swapped last, as columns of the inverse, so that the forward steps meet a triangle.
  void solve(T* x, const T* factors, const T* pivots) const {
    std::memset(x, 0, static_cast<std::size_t>(packed_size() * kBytes));
    for (Index i = 0; i < m_; ++i) x[i * (stride_ + 1)] = -1;
    for (Index first = 0; first < m_; first += kPanel) {
      eliminate(x, factors, first, smaller(vectors_, (first + kPanel) / kernels_.lanes));
    }
    for (Index first = (m_ - 1) / kPanel * kPanel; first >= 0; first -= kPanel) {
      kernels_.substitute_up(x + first * stride_, factors + first * (stride_ + 1), stride_, smaller(kPanel, m_ - first),
                             vectors_);
      update(x, factors, first, 0, first, vectors_);
    }
    for (Index k = m_ - 1; k >= 0; --k) {
      const auto other = static_cast<Index>(pivots[k]);
      for (Index i = 0; i < m_ && other != k; ++i) swap_values(x[i * stride_ + k], x[i * stride_ + other]);
    }
  }

  const MatrixKernels<T>& kernels_;
  Index m_, vectors_, stride_;
  Executor executor_;
};

ACTMATH_END_DETAIL
