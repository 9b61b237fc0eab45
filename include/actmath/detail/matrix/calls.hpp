// MatrixPower's checks.
#pragma once

#include <optional>

#include "../../workspace.hpp"
#include "../loop/overlap.hpp"
#include "schedule.hpp"

ACTMATH_BEGIN_DETAIL

inline constexpr const char* kMatrixPower = "MatrixPower";

template <class T>
std::size_t workspace_size(Index m, Index workers) {
  const auto side = static_cast<double>(m);
  if (m < 0 || workers < 1 || (side + 32) * (side + 32) * static_cast<double>(workers) * 128 >= kMaxReach) {
    refuse(kMatrixPower, "no workspace fits size ", m, " and ", workers, " workers");
  }
  return static_cast<std::size_t>(worker_bytes<T>(m) * workers);
}

template <class T>
Scratch checked_scratch(const Workspace& workspace, const Operand* operands, int count, Index m) {
  const auto needed = static_cast<Index>(workspace_size<T>(m, 1));
  const auto bytes = static_cast<Index>(smaller<std::size_t>(workspace.size, PTRDIFF_MAX));
  if (bytes < needed)
    refuse(kMatrixPower, "workspace has ", bytes, " bytes, but x of shape ", operands[0].shape, " needs ", needed);
  if (workspace.data == nullptr) refuse(kMatrixPower, "workspace is a null pointer");
  const auto start = reinterpret_cast<std::uintptr_t>(workspace.data);
  for (int i = 0; i < count; ++i) {
    if (range_of(operands[i]).meets({start, start + workspace.size})) {
      refuse(kMatrixPower, "workspace overlaps ", operands[i].name, " of shape ", operands[i].shape);
    }
  }
  return {static_cast<Byte*>(workspace.data), bytes};
}

// The operands are x and y, or x, dy and dx.
template <class T>
std::optional<SingularMatrix> matrix_power(std::int64_t n, const Operand* operands, int count,
                                           const Workspace* workspace, Executor executor) {
  const Operand& x = operands[0];
  const Operand& result = operands[count - 1];
  const int rank = x.shape.rank();
  if (rank < 2 || x.shape[rank - 1] != x.shape[rank - 2]) {
    refuse(kMatrixPower, "x has shape ", x.shape, ", but must hold square matrices, [*, M, M]");
  }
  for (int i = 1; i < count; ++i) require_shape(kMatrixPower, operands[i], x.shape, "x");
  check_operands(kMatrixPower, operands, count, x.shape);
  if (result.skipped() || count_of(x.shape) == 0) return {};
  const Index m = x.shape[rank - 1];
  const Scratch scratch = workspace != nullptr ? checked_scratch<T>(*workspace, operands, count, m) : Scratch{};

  // Inversion and the gradient both want x transposed. Otherwise it is packed as it lies.
  const bool backward = count == 3;
  const bool transposed = !backward && (n < 0 || (x.strides[rank - 2] == 1 && x.strides[rank - 1] != 1));
  const Batch dy(operands[1], false);
  const PowerCall call{n,
                       Batch(x, backward || transposed),
                       Batch(result, transposed),
                       backward ? &dy : nullptr,
                       result.access == Access::kAdd,
                       transposed};
  const Index singular = run_power<T>(call, count_of(x.shape) / (m * m), scratch, executor);
  if (singular == kNoneSingular) return {};
  Message message;
  message << "actmath::" << kMatrixPower << ": the matrix at batch index " << singular << " of x, of shape " << x.shape
          << ", is singular and has no power " << Index{n};
  return SingularMatrix(message.text(), singular);
}

template <class T>
std::optional<SingularMatrix> matrix_forward(std::int64_t n, const View<const T>& x, const View<T>& y,
                                             const Workspace* workspace, Executor executor) {
  const Operand operands[] = {operand("x", x), operand("y", y)};
  return matrix_power<T>(n, operands, 2, workspace, executor);
}

template <class T>
std::optional<SingularMatrix> matrix_backward(std::int64_t n, const View<const T>& x, const View<const T>& dy,
                                              const Grad<T>& dx, const Workspace* workspace, Executor executor) {
  const Operand operands[] = {operand("x", x), operand("dy", dy), operand("dx", dx)};
  return matrix_power<T>(n, operands, 3, workspace, executor);
}

inline void raise_if(const std::optional<SingularMatrix>& error) {
  if (error) raise(*error);
}

ACTMATH_END_DETAIL
