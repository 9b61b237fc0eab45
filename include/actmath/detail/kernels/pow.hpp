// The passes of Pow with a tensor of exponents.
#pragma once

#include "../math/pow.hpp"
#include "passes.hpp"

ACTMATH_BEGIN_DETAIL

struct PowForward : Traits {
  static constexpr Cost kCost = Cost::kPow;
};

struct PowBackward : Traits {
  static constexpr Cost kCost = Cost::kPow;
  static constexpr bool kSums = true;
  bool wants_dx, wants_de;
};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../kernels/pow.inl"
#include "../simd/each_target.inl"
