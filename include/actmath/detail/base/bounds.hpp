// How an op states its accuracy.
#pragma once

#include "config.hpp"

ACTMATH_BEGIN

/// The largest errors of an op in float and double, in units in the last place. Each op has them as `kBounds`, which
/// the tests assert. docs/accuracy.md says what a unit is where terms cancel.
struct Bounds {
  double value, derivative;
  double second_derivative = 16;
};

ACTMATH_END
