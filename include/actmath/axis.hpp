// Names an axis.
#pragma once

#include "detail/base/config.hpp"

ACTMATH_BEGIN

/// An axis of x. Each op that takes one says what it does with it.
struct Axis {
  ACTMATH_FORCE_INLINE constexpr explicit Axis(Index axis) : value(axis) {}
  Index value;
};

ACTMATH_END
