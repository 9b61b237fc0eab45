// Scratch that the caller provides.
#pragma once

#include <cstddef>

#include "detail/base/config.hpp"

ACTMATH_BEGIN

/// Memory that MatrixPower may use as scratch, at any alignment. It is not kept after the call.
struct Workspace {
  ACTMATH_FORCE_INLINE Workspace(void* memory, std::size_t bytes) : data(memory), size(bytes) {}
  void* data;
  std::size_t size;
};

ACTMATH_END
