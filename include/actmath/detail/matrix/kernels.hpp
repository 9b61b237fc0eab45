// The innermost loops of MatrixPower, as a table that the rest of it calls.
//
// Matrices are packed in scratch, row-major, in one of two forms. Along rows, a matrix has its rows padded to whole
// vectors. In lanes, each element is a vector that holds that element of a group of matrices.
#pragma once

#include "../simd/dispatch.hpp"
#include "../tiles/copy.hpp"

ACTMATH_BEGIN_DETAIL

// c = a b, or c += a b. Each element is one chain of multiply-adds in the order of the depth, however the product is
// cut into tiles, so its bits depend neither on the cuts nor on the form.
template <class T>
struct Product {
  T* c;
  const T* a;
  const T* b;
  Index a_stride, stride;  // between rows: of a, and of b and c
  Index rows, vectors, depth;
  bool accumulates;
  Index groups = 1;  // in lanes, or of single tiles: this many products, one after the other in memory
};

// From this size on, a matrix whose rows are one register each is multiplied as a single tile.
inline constexpr Index kMinSingleTile = 8;

// The magnitude of n.
struct Exponent {
  std::uint64_t bits;
  int top_bit;

  static Exponent of(std::int64_t n) {
    Exponent e{n < 0 ? 0 - static_cast<std::uint64_t>(n) : static_cast<std::uint64_t>(n), 0};
    while (e.bits >> e.top_bit > 1) ++e.top_bit;
    return e;
  }
};

// Dense matrices, `stride` elements apart.
template <class T>
struct DenseRun {
  T* data;
  Index stride;
  bool column_major;
};

// The columns that inversion eliminates between two products.
inline constexpr Index kPanel = 16;

template <class T>
struct MatrixKernels {
  Index lanes;
  Index min_interleaved;  // the fewest elements a matrix needs for the two below
  void (*interleave)(T* packed, const int* order, const T* matrices, Index stride, Index elements, Index groups);
  void (*deinterleave)(T* matrices, Index stride, const T* packed, const int* order, Index elements, Index groups);
  void (*clear_padding)(T* packed, Index stride, Index m);
  void (*multiply)(const Product<T>&);
  void (*multiply_in_lanes)(const Product<T>&);
  void (*combine)(T* to, T sign, const T* addend, Index count);
  bool (*has_nan)(const T* packed, Index count);
  bool (*factor_panel)(T* a, Index stride, Index m, Index first, T* panel, T* pivots);
  void (*substitute_down)(T* x, const T* block, Index stride, Index width, Index vectors);
  void (*substitute_up)(T* x, const T* block, Index stride, Index width, Index vectors);
  int (*invert_in_lanes)(T* inverse, T* a, Index m);
  void (*raise_2x2)(DenseRun<T> y, DenseRun<T> x, Index count, Exponent n);
};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../matrix/product.inl"
#include "../simd/each_target.inl"
#define ACTMATH_PER_TARGET "../matrix/inverse.inl"
#include "../simd/each_target.inl"
#define ACTMATH_PER_TARGET "../matrix/packing.inl"
#include "../simd/each_target.inl"
#define ACTMATH_PER_TARGET "../matrix/two_by_two.inl"
#include "../simd/each_target.inl"
#define ACTMATH_PER_TARGET "../matrix/table.inl"
#include "../simd/each_target.inl"
