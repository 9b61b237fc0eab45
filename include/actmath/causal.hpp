// The mask of causal attention.
#pragma once

#include "detail/config.hpp"

ACTMATH_BEGIN

/// Keeps column j of row i, in the last two axes, where j <= i + offset.
struct Causal {
  /// The offset 0, for square matrices only. For others, frameworks disagree on which corner the diagonal starts from.
  explicit Causal() = default;

  /// With m queries that are the last of n keys, the offset is n - m.
  ACTMATH_FORCE_INLINE constexpr explicit Causal(Index diagonal) : offset(diagonal), has_offset(true) {}

  Index offset = 0;
  bool has_offset = false;
};

ACTMATH_END
