// The mask of causal attention.
#pragma once

#include "detail/base/config.hpp"

ACTMATH_BEGIN

/// Keeps column j of row i, in the last two axes, where j <= i + offset, and with a window only the last
/// so many of those.
struct Causal {
  /// The offset 0, for square matrices only. For others, frameworks disagree on which corner the diagonal starts from.
  explicit Causal() = default;

  /// With m queries that are the last of n keys, the offset is n - m.
  ACTMATH_FORCE_INLINE constexpr explicit Causal(Index diagonal) : offset(diagonal), has_offset(true) {}

  /// Keeps i + offset - window < j <= i + offset. A call refuses a window below 1.
  ACTMATH_FORCE_INLINE constexpr explicit Causal(Index diagonal, Index width)
      : offset(diagonal), window(width), has_offset(true), has_window(true) {}

  Index offset = 0, window = 0;
  bool has_offset = false, has_window = false;
};

ACTMATH_END
