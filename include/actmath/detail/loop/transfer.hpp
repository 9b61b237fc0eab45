// Moves a matrix between an operand and a buffer of the computing type, where a copy will not do.
#pragma once

#include "../engine/tile_loop.hpp"
#include "stage.hpp"

ACTMATH_BEGIN_DETAIL

// The elements of each row of `from` are neighbours.
template <class T>
void add_tile(const Tile& to, const Tile& from) {
  using V = RegistersOf<portable::Backend, T, 1>;
  const Index cols = to.cols(), in_vectors = to.innerStride() == sizeof(T) ? cols & -V::kLanes : 0;
  for (Index row = 0; row < to.rows(); ++row) {
    T* const sums = reinterpret_cast<T*>(address(to, row));
    const T* const terms = reinterpret_cast<T*>(address(from, row));
    for (Index j = 0; j < in_vectors; j += V::kLanes) (V::load(sums + j) + V::load(terms + j)).store(sums + j);
    for (Index j = in_vectors; j < cols; ++j) *reinterpret_cast<T*>(address(to, row, j)) += terms[j];
  }
}

// With a mask, the pass puts `masked` in the places that are not kept.
template <class T>
struct Transfer : PassDefaults {
  static constexpr Cost kCost = Cost::kCopy;
  T masked;
};

template <class T, class V>
ACTMATH_INLINE Results<V, 1> apply(const Transfer<T>& /*unused*/, const V& x) {
  return {{x}};
}

template <class T, class V>
ACTMATH_INLINE Results<V, 1> apply(const Transfer<T>& pass, const V& x, const V& keep) {
  return {{select(keep == 0, pass.masked, x)}};
}

// Runs an element-wise call on matrices, with little stack. It needs a plan unless their rows are long and dense.
ACTMATH_NOINLINE inline void run_on_matrices(const Job& job) {
  Port ports[3];
  bool is_one_tile = job.shape[1] >= 2 * kMinCols;
  for (int i = 0; i < job.count; ++i) {
    const Operand& a = job.operands[i];
    is_one_tile = is_one_tile && a.strides[1] == 1 && max_tile_extent(a.strides[0] * a.size) >= job.shape[0];
    ports[i].set(make_tile(a.data, job.shape[0], job.shape[1], a.strides[0] * a.size, a.size), a.access);
  }
  if (is_one_tile) return job.routine.kernel(job.routine.pass, ports);
  constexpr Index kBytes = kOptimised ? 2048 : 1024;
  alignas(64) Byte scratch[kBytes];
  const Plan plan(job, kBytes);
  run_tiles(plan, scratch, 0, plan.groups());
}

// Takes a source, a mask and a destination. The mask is read only if the converter was made for one.
template <class T>
using Converter = void (*)(const Operand& from, const Operand& mask, const Operand& to, T masked);

template <class T, class From, class To, class... Mask>
void convert(const Operand& from, const Operand& mask, const Operand& to, T masked) {
  const Transfer<T> pass{{}, masked};
  Operand operands[] = {from, sizeof...(Mask) > 0 ? mask : to, to};
  run_on_matrices({from.shape, operands, 2 + sizeof...(Mask), routine_of(pass, Types<From, Mask...>{}, Types<To>{})});
}

// It is null where a copy will do, so that such a call compiles no plan.
template <class From, class To, class... Mask>
constexpr Converter<ComputeOf<From>> converter() {
  if constexpr (std::is_same_v<From, To> && sizeof...(Mask) == 0) {
    return nullptr;
  } else {
    return &convert<ComputeOf<From>, From, To, Mask...>;
  }
}

ACTMATH_END_DETAIL
