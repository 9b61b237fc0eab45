// A positive power of one matrix of up to 4x4, such as a transform. Scratch and packing would cost many times its
// products.
#pragma once

#include "kernels.hpp"

ACTMATH_BEGIN_DETAIL

inline constexpr int kMaxSmallSide = 4;

template <class Backend, class T, class Rows>
class OneSmallMatrix;

template <class Backend, class T, int... kRow>
class OneSmallMatrix<Backend, T, Indices<kRow...>> {
  static constexpr Index kSide = sizeof...(kRow);
  using V = VecOf<Backend, T, larger(kMaxSmallSide, Backend::template kLanes<T>)>;

  // A product takes its first factor's elements from memory, and its second factor's rows from registers.
  struct Matrix {
    V rows[kSide];
    T elements[kSide][V::kLanes];
  };

 public:
  // Both matrices are dense. With `transposed` they are column-major, and each product's factors change places, which
  // gives the same sums.
  static ACTMATH_INLINE void run(const Exponent* n, const T* x, T* y, bool transposed) {
    Matrix base;
    set(base, V::load_part(x + kRow * kSide, kSide)...);
    Matrix power;
    set(power, base.rows[kRow]...);
    for (int bit = n->top_bit - 1; bit >= 0; --bit) {
      set(power, row_of_product(power.elements[kRow], power)...);
      if ((n->bits >> bit & 1U) == 0) continue;
      if (transposed) {
        set(power, row_of_product(base.elements[kRow], power)...);
      } else {
        set(power, row_of_product(power.elements[kRow], base)...);
      }
    }
    (power.rows[kRow].store_part(y + kRow * kSide, kSide), ...);
  }

 private:
  // It takes copies of the rows, since they may come from the matrix itself.
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  static ACTMATH_INLINE void set(Matrix& a, Repeat<V, kRow>... rows) {
    ((a.rows[kRow] = rows), ...);
    (rows.store(a.elements[kRow]), ...);
  }

  // The same sums as in multiply_tiles.
  static ACTMATH_INLINE V row_of_product(const T* row, const Matrix& b) {
    const T* const factors = opaque_to_optimiser(row);  // a broadcast from memory is cheaper than from a lane
    V sum = 0;
    ((sum = fma(V(factors[kRow]), b.rows[kRow], sum)), ...);
    return sum;
  }
};

template <class T>
void raise_one_small_matrix(Exponent n, const T* x, T* y, Index side, bool column_major) {
  dispatch_helper([&](auto backend) {
    using Backend = decltype(backend);
    const auto run = [&](auto rows) {
      Backend::template kernel<OneSmallMatrix<Backend, T, decltype(rows)>>(&n, x, y, column_major);
    };
    if (side == 2) return run(MakeIndices<2>{});
    if (side == 3) return run(MakeIndices<3>{});
    run(MakeIndices<kMaxSmallSide>{});
  });
}

ACTMATH_END_DETAIL
