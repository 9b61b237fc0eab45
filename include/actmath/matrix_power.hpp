// MatrixPower: an integer power of each matrix in a batch.
#pragma once

#include "detail/matrix/calls.hpp"
#include "detail/operands/expressions.hpp"

ACTMATH_BEGIN

/// Memory that MatrixPower may use as scratch, at any alignment. It is not kept after the call.
struct Workspace {
  ACTMATH_FORCE_INLINE Workspace(void* memory, std::size_t bytes) : data(memory), size(bytes) {}
  void* data;
  std::size_t size;
};

/// y = x^n for operands of shape [*, M, M] with any strides. y may be x, and dx may be dy or x.
/// Both passes take O(log |n|) products. n = 0 gives the identity and a zero gradient, whatever x holds.
///
/// n < 0 inverts first, with partial pivoting. A matrix with a zero pivot is singular: its result is all NaN, every
/// other matrix of the batch gets its result, and the first one is reported. A matrix that holds a NaN gives NaN and no
/// error.
///
/// A call allocates its scratch, unless it is given a Workspace. n = 0 and n = 1 need none.
template <class T>
class MatrixPower {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "actmath: MatrixPower takes float or double");

 public:
  using Scalar = T;

  ACTMATH_FORCE_INLINE constexpr explicit MatrixPower(std::int64_t n) : n_(n) {}

  /// The bytes that either pass needs for matrices of size m, so that up to `workers` threads can share a batch.
  /// It does not depend on the batch or on n.
  [[nodiscard]] static ACTMATH_FORCE_INLINE std::size_t workspace_size(Index m, Index workers = 1) {
    return detail::workspace_size<T>(m, workers);
  }

  /// These throw SingularMatrix.
  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const View<T>& y, Executor executor = {}) const {
    detail::raise_if(try_forward(x, y, executor));
  }
  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const View<T>& y, const Workspace& workspace,
                                    Executor executor = {}) const {
    detail::raise_if(try_forward(x, y, workspace, executor));
  }
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const T>& dy, const Grad<T>& dx,
                                     Executor executor = {}) const {
    detail::raise_if(try_backward(x, dy, dx, executor));
  }
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const T>& dy, const Grad<T>& dx,
                                     const Workspace& workspace, Executor executor = {}) const {
    detail::raise_if(try_backward(x, dy, dx, workspace, executor));
  }

  /// These return it, or nothing on success. A refused argument is still an Error.
  [[nodiscard]] ACTMATH_FORCE_INLINE std::optional<SingularMatrix> try_forward(const View<const T>& x, const View<T>& y,
                                                                               Executor executor = {}) const {
    return detail::matrix_forward(n_, x, y, nullptr, executor);
  }
  [[nodiscard]] ACTMATH_FORCE_INLINE std::optional<SingularMatrix> try_forward(const View<const T>& x, const View<T>& y,
                                                                               const Workspace& workspace,
                                                                               Executor executor = {}) const {
    const detail::Scratch scratch = scratch_in(workspace);
    return detail::matrix_forward(n_, x, y, &scratch, executor);
  }
  [[nodiscard]] ACTMATH_FORCE_INLINE std::optional<SingularMatrix> try_backward(const View<const T>& x,
                                                                                const View<const T>& dy,
                                                                                const Grad<T>& dx,
                                                                                Executor executor = {}) const {
    return detail::matrix_backward(n_, x, dy, dx, nullptr, executor);
  }
  [[nodiscard]] ACTMATH_FORCE_INLINE std::optional<SingularMatrix> try_backward(const View<const T>& x,
                                                                                const View<const T>& dy,
                                                                                const Grad<T>& dx,
                                                                                const Workspace& workspace,
                                                                                Executor executor = {}) const {
    const detail::Scratch scratch = scratch_in(workspace);
    return detail::matrix_backward(n_, x, dy, dx, &scratch, executor);
  }

  /// x^n for any Eigen expression, as a plain object of the same kind.
  template <class Expression>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& x, Executor executor = {}) const {
    return detail::forward_to_plain<T>(*this, x, executor);
  }

 private:
  static ACTMATH_FORCE_INLINE detail::Scratch scratch_in(const Workspace& workspace) {
    const auto bytes = static_cast<Index>(detail::smaller<std::size_t>(workspace.size, PTRDIFF_MAX));
    return {static_cast<detail::Byte*>(workspace.data), bytes};
  }

  std::int64_t n_;
};

ACTMATH_END
