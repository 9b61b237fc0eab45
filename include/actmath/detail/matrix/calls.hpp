// MatrixPower's checks.
#pragma once

#include <optional>

#include "../operands/align.hpp"
#include "../operands/contiguous.hpp"
#include "one_small.hpp"
#include "schedule.hpp"

ACTMATH_BEGIN_DETAIL

inline constexpr const char* kMatrixPower = "MatrixPower";

template <class T>
std::size_t workspace_size(Index m, Index workers) {
  const auto side = static_cast<double>(m);
  if (m < 0 || workers < 1 || (side + 32) * (side + 32) * static_cast<double>(workers) * 128 >= kMaxSpan) {
    refuse(kMatrixPower, "no workspace fits size ", m, " and ", workers, " workers");
  }
  return static_cast<std::size_t>(worker_bytes<T>(m) * workers);
}

template <class T>
Scratch checked_scratch(const Scratch& workspace, const Operand* operands, int count, Index m) {
  const auto needed = static_cast<Index>(workspace_size<T>(m, 1));
  const Index bytes = workspace.bytes;
  if (bytes < needed)
    refuse(kMatrixPower, "workspace has ", bytes, " bytes, but x of shape ", operands[0].shape, " needs ", needed);
  if (workspace.data == nullptr) refuse(kMatrixPower, "workspace is a null pointer");
  const auto start = reinterpret_cast<std::uintptr_t>(workspace.data);
  for (int i = 0; i < count; ++i) {
    if (range_of(operands[i]).meets({start, start + static_cast<std::uintptr_t>(bytes)})) {
      refuse(kMatrixPower, "workspace overlaps ", operands[i].name, " of shape ", operands[i].shape);
    }
  }
  return workspace;
}

// n = 0 gives the identity or a zero gradient, and n = 1 a copy. Neither needs scratch.
template <class T>
void write_trivial_power(const Batch& result, const Batch& source, Index batch, std::int64_t n, bool backward,
                         bool adds) {
  for (Index index = 0; index < batch; ++index) {
    Byte* const to = result.start(index);
    const Byte* const from = source.start(index);
    const bool by_columns = magnitude(result.row_stride()) < magnitude(result.col_stride());
    for (Index outer = 0; outer < result.size(); ++outer) {
      for (Index inner = 0; inner < result.size(); ++inner) {
        const Index i = by_columns ? inner : outer, j = by_columns ? outer : inner;
        Byte* const element = to + result.offset(i, j);
        const T value = n == 1 ? load_scalar<T>(from + source.offset(i, j)) : T(i == j && !backward ? 1 : 0);
        store_scalar<T>(element, adds ? load_scalar<T>(element) + value : value);
      }
    }
  }
}

// The last batch axis, unless an operand breaks it into short runs and another axis is longer.
inline int axis_for_runs(const Operand* operands, int count) {
  const Shape& shape = operands[0].shape;
  int best = shape.rank() - 3;
  Index run = 64;
  for (int i = 0; best > 0 && i < count; ++i) run = smaller(run, Batch(operands[i], false).run_from(0));
  for (int axis = 0; run < 64 && axis < shape.rank() - 3; ++axis) {
    if (shape[axis] <= run) continue;
    best = axis;
    run = shape[axis];
  }
  return best;
}

// The operands are x and y, or x, dy and dx.
template <class T>
std::optional<SingularMatrix> matrix_power(std::int64_t n, Operand* operands, int count, const Scratch* workspace,
                                           Executor executor) {
  const Operand& x = operands[0];
  const Operand& result = operands[count - 1];
  const int rank = x.shape.rank();
  if (rank < 2 || x.shape[rank - 1] != x.shape[rank - 2]) {
    refuse(kMatrixPower, "x has shape ", x.shape, ", but must hold square matrices, [*, M, M]");
  }
  Call checked{kMatrixPower, operands, count};
  Shape unused{0};
  prepare(checked, alike(), unused);
  if (result.skipped() || count_of(x.shape) == 0) return {};
  const Index m = x.shape[rank - 1];
  const Index batch = count_of(x.shape) / (m * m);
  const bool backward = count == 3;
  if (n == 0 || n == 1) {
    // The source of a copy is x or dy.
    write_trivial_power<T>(Batch(result, false), Batch(operands[count - 2], false), batch, n, backward,
                           result.access == Access::kAdd);
    return {};
  }
  const Scratch scratch = workspace != nullptr ? checked_scratch<T>(*workspace, operands, count, m) : Scratch{};

  // Matrices are packed in runs along the last batch axis. A positive power reports no batch index, so
  // there a longer axis may take its place.
  const int longest = n > 0 ? axis_for_runs(operands, count) : rank - 3;
  if (longest != rank - 3) {
    Shape shape = x.shape;
    Strides strides[] = {x.strides, operands[1].strides, result.strides};
    swap_values(shape[longest], shape[rank - 3]);
    for (Strides& each : strides) swap_values(each[longest], each[rank - 3]);
    const auto turned = [&](int i, int k) { return restrided(operands[i], operands[i].data, shape, strides[k]); };
    Operand others[] = {turned(0, 0), turned(1, 1), turned(count - 1, 2)};
    return matrix_power<T>(n, others, count, workspace, executor);
  }

  // The gradient wants x transposed. Inversion pivots on the rows of x as they are, so it transposes dy and dx instead.
  // A positive power packs x as it lies.
  const bool transposed = !backward && n > 0 && magnitude(x.strides[rank - 2]) < magnitude(x.strides[rank - 1]);
  const Batch dy = Batch(operands[1], n < 0);
  const PowerCall call{n,
                       Batch(x, backward ? n > 0 : transposed),
                       Batch(result, backward ? n < 0 : transposed),
                       backward ? &dy : nullptr,
                       result.access == Access::kAdd,
                       transposed};
  const Index singular = run_power<T>(call, batch, scratch, executor);
  if (singular == kNoneSingular) return {};
  const Message message(kMatrixPower, {"the matrix at batch index ", singular, " of x, of shape ", x.shape,
                                       ", is singular and has no power ", Index{n}});
  return SingularMatrix(message.text(), singular);
}

template <class T>
std::optional<SingularMatrix> matrix_forward(std::int64_t n, const View<const T>& x, const View<T>& y,
                                             const Scratch* workspace, Executor executor) {
  Operand operands[] = {operand("x", x), operand("y", y)};
  const Index m = x.shape()[0];
  const bool is_one_small = n > 1 && x.rank() == 2 && m > 1 && m <= kMaxSmallSide && x.shape()[1] == m;
  const ContiguousCall call = is_one_small ? contiguous_call<1>(operands) : ContiguousCall{};
  if (call.count == 0 || !call.modes.not_overwritten.empty())
    return matrix_power<T>(n, operands, 2, workspace, executor);
  if (workspace != nullptr) checked_scratch<T>(*workspace, operands, 2, m);
  raise_one_small_matrix(Exponent::of(n), x.data(), y.data(), m, x.strides()[0] == 1);
  return {};
}

template <class T>
std::optional<SingularMatrix> matrix_backward(std::int64_t n, const View<const T>& x, const View<const T>& dy,
                                              const Grad<T>& dx, const Scratch* workspace, Executor executor) {
  // A plain number stands for every element.
  Strides none;
  while (none.rank() < x.rank()) none.push_back(0);
  const View<const T> seed = dy.rank() == 0 ? View<const T>(dy.data(), x.shape(), none) : dy;
  Operand operands[] = {operand("x", x), operand("dy", seed), operand("dx", dx)};
  return matrix_power<T>(n, operands, 3, workspace, executor);
}

inline void raise_if(const std::optional<SingularMatrix>& error) {
  if (error) raise(*error);
}

ACTMATH_END_DETAIL
