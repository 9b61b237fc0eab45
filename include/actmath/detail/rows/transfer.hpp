// Moves a matrix between an operand and a buffer of the computing type, where a copy will not do.
#pragma once

#include "../elementwise/stage.hpp"
#include "../elementwise/tile_loop.hpp"

ACTMATH_BEGIN_DETAIL

// The elements of each row of `from` are neighbours.
template <class T>
void add_tile(const Tile& to, const Tile& from) {
  using V = RegistersOf<portable::Backend, T, 1>;
  const Index cols = to.cols(), in_vectors = to.innerStride() == sizeof(T) ? cols & -V::kLanes : 0;
  for (Index row = 0; row < to.rows(); ++row) {
    T* const sums = reinterpret_cast<T*>(address(to, row));
    const T* const terms = reinterpret_cast<T*>(address(from, row));
    prefetch(sums, 64);  // the next tile of rows that lie side by side
    for (Index j = 0; j < in_vectors; j += V::kLanes) (V::load(sums + j) + V::load(terms + j)).store(sums + j);
    for (Index j = in_vectors; j < cols; ++j) *reinterpret_cast<T*>(address(to, row, j)) += terms[j];
  }
}

struct Transfer : FunctorDefaults {
  static constexpr Cost kCost = Cost::kCopy;
};

template <class V>
ACTMATH_INLINE Results<V, 1> apply(const Transfer& /*unused*/, const V& x) {
  return {{x}};
}

// Runs an element-wise call on matrices, with little stack. It needs a plan unless their rows are long and dense.
ACTMATH_NOINLINE inline void run_on_matrices(const Job& job) {
  Port ports[2];
  bool is_one_tile = job.shape[1] >= 2 * kMinCols;
  for (int i = 0; i < job.count; ++i) {
    const Operand& a = job.operands[i];
    is_one_tile = is_one_tile && a.strides[1] == 1 && max_tile_extent(a.strides[0] * a.size) >= job.shape[0];
    ports[i].set(make_tile(a.data, job.shape[0], job.shape[1], a.strides[0] * a.size, a.size), a.access);
  }
  if (is_one_tile) return job.kernel.function(job.kernel.functor, ports);
  constexpr Index kBytes = kOptimised ? 2048 : 1024;
  alignas(64) Byte scratch[kBytes];
  const Plan plan(job, kBytes);
  run_tiles(plan, scratch, 0, plan.groups());
}

// Takes a source and a destination.
using Converter = void (*)(const Operand& from, const Operand& to);

template <class From, class To>
void convert(const Operand& from, const Operand& to) {
  const Transfer functor;
  Operand operands[] = {from, to};
  run_on_matrices({from.shape, operands, 2, kernel_of(functor, Types<From>{}, Types<To>{})});
}

// It is null where a copy will do, so that such a call compiles no plan.
template <class From, class To>
constexpr Converter converter() {
  if constexpr (std::is_same_v<From, To>) {
    return nullptr;
  } else {
    return &convert<From, To>;
  }
}

// A part of an operand. Its strides count bytes.
struct MatrixPart {
  Byte* data;
  Index rows, cols, row_stride, col_stride;
};

// Moves a part of an input to a buffer whose rows lie `stride` elements apart, or the buffer to an output.
template <class T>
ACTMATH_NOINLINE void move_matrix(const Operand& a, Converter convert, const MatrixPart& part, T* buffer,
                                  Index stride) {
  if (a.skipped() || part.rows * part.cols == 0) return;
  if (convert == nullptr) {
    return for_each_tile(part.data, part.rows, part.cols, part.row_stride, part.col_stride, part.cols,
                         [&](const Tile& outside, Index row, Index col) {
                           const Tile inside = make_tile(buffer + row * stride + col, outside.rows(), outside.cols(),
                                                         stride * Index{sizeof(T)}, sizeof(T));
                           if (a.access == Access::kAdd) return add_tile<T>(outside, inside);
                           a.written() ? a.copy(outside, inside) : a.copy(inside, outside);
                         });
  }
  if (a.is_rounded_number()) {
    for (Index row = 0; row < part.rows; ++row) {
      for (Index col = 0; col < part.cols; ++col) buffer[row * stride + col] = static_cast<T>(value_of_number(a));
    }
    return;
  }
  const Shape shape{part.rows, part.cols};
  const Strides outer{part.row_stride / a.size, part.col_stride / a.size};
  const Operand outside = restrided(a, part.data, shape, outer);
  const View<T> view(buffer, shape, {stride, 1});
  Operand inside = operand("", view);
  if (!a.written()) return convert(outside, inside);
  inside.access = Access::kRead;
  convert(inside, outside);
}

ACTMATH_END_DETAIL
