// What a loss does with its rows.
#pragma once

#include "detail/base/config.hpp"

ACTMATH_BEGIN

/// kNone keeps the loss of each row. The mean divides by the count, or the weight, of the rows that are not ignored.
enum class Reduction { kNone, kSum, kMean };

ACTMATH_END
