// Which back end the calls use.
#pragma once

#include "detail/simd/target.hpp"

ACTMATH_BEGIN

/// "avx512", "avx2", "neon" or "portable".
ACTMATH_FORCE_INLINE const char* instruction_set() { return detail::name_of(detail::active_target()); }

ACTMATH_END
