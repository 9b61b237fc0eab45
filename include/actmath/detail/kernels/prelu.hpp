// The passes of PRelu, and the formulas of LeakyRelu and Relu.
#pragma once

#include "passes.hpp"

ACTMATH_BEGIN_DETAIL

struct PReluForward : Traits {
  static constexpr Cost kCost = Cost::kCopy;
  static constexpr bool kFitsArmv7 = true;
  using Patterns = Types<Pattern<0b10>, Pattern<0>>;
};

struct PReluBackward : PReluForward {
  static constexpr bool kSums = true;
  using Patterns = Types<Pattern<0b10, Access::kSumRows>, Pattern<0, Access::kSumColumns>>;
};

struct ReluFormula : Traits {
  static constexpr Cost kCost = Cost::kCopy;
  using Patterns = Types<Pattern<0>>;
};

template <class T>
struct LeakyReluFormula : ReluFormula {
  T alpha;
};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../kernels/prelu.inl"
#include "../simd/each_target.inl"
