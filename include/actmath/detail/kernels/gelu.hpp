// The formulas of Gelu and GeluTanh.
#pragma once

#include "../math/exp.hpp"
#include "passes.hpp"

ACTMATH_BEGIN_DETAIL

struct GeluFormula : Traits {
  static constexpr Cost kCost = Cost::kPow;
};
struct GeluTanhFormula : Traits {};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../kernels/gelu.inl"
#include "../simd/each_target.inl"
