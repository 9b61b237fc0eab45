// A pass is what a kernel computes for each element: `apply(pass, inputs...)` returns the outputs.
#pragma once

#include "../loop/tile.hpp"
#include "../simd/vec.hpp"

ACTMATH_BEGIN_DETAIL

// What an element costs. It sets the registers per block and the work per task.
enum class Cost { kCopy, kExp, kPow };

template <class... T>
struct Types {
  using Positions = MakeIndices<sizeof...(T)>;
};

// How a kernel's operands lie: which inputs are constant along a row, as bits, and what the last output does, while
// the others are written. A pass that is as fast as a copy names its common patterns, and gets a loop for each with no
// tests in it.
template <unsigned kConstant, Access kLast = Access::kWrite>
struct Pattern {};
struct AnyPattern {};

// The defaults of a pass or a formula.
struct PassDefaults {
  static constexpr Cost kCost = Cost::kExp;
  static constexpr bool kSums = false;  // whether a gradient may be summed
  static constexpr bool kFitsArmv7 = false;
  static constexpr bool kHoldsLittle = false;  // whether four registers of lanes run in sixteen with few spills
  using Patterns = Types<>;

  // On AArch64, GCC prints a note about its ABI wherever floats with an empty base are passed by value.
  char not_empty = 0;
};

template <class V, unsigned kCount>
struct Results {
  V of[kCount];
};

// Integer operands. Those of 32 bits are exact as doubles; those of 64 keep their bits.
template <class Integer, class D>
struct Integers {
  D lanes;
};

ACTMATH_END_DETAIL
