// What the library throws.
#pragma once

#include <stdexcept>

#include "detail/base/config.hpp"

ACTMATH_BEGIN

/// A refused argument. The message names the op, the operand and the shapes, and nothing has been written.
/// In a build without exceptions, the message goes to stderr and the program aborts.
class Error : public std::invalid_argument {
 public:
  ACTMATH_FORCE_INLINE explicit Error(const char* message) : std::invalid_argument(message) {}
};

/// MatrixPower met a zero pivot while inverting.
class SingularMatrix : public Error {
 public:
  ACTMATH_FORCE_INLINE SingularMatrix(const char* message, Index batch_index)
      : Error(message), batch_index_(batch_index) {}

  /// The first singular matrix, counted in row-major order over the batch axes.
  [[nodiscard]] ACTMATH_FORCE_INLINE Index batch_index() const noexcept { return batch_index_; }

 private:
  Index batch_index_;
};

ACTMATH_END
