// A pass is what a kernel computes for each element: `apply(pass, inputs...)` returns the outputs. This file has the
// passes that every one-input activation shares, which it joins by defining its formula (see passes.inl).
#pragma once

#include "../loop/tile.hpp"
#include "../simd/vec.hpp"

ACTMATH_BEGIN_DETAIL

// What an element costs. It sets the registers per block and the work per task.
enum class Cost { kCopy, kExp, kPow };

template <class... T>
struct Types {};

// How a kernel's operands lie: which inputs are constant along a row, as bits, and what the last output does, while
// the others are written. A pass that is as fast as a copy names its common patterns, and gets a loop for each with no
// tests in it.
template <unsigned kConstant, Access kLast = Access::kWrite>
struct Pattern {};
struct AnyPattern {};

// The defaults of a pass or a formula.
struct Traits {
  static constexpr Cost kCost = Cost::kExp;
  static constexpr bool kSums = false;  // whether a gradient may be summed
  static constexpr bool kFitsArmv7 = false;
  using Patterns = Types<>;

  // Refuses parameters under which y does not tell the derivative.
  static void check_invertible(const char* /*op*/) {}

  // On AArch64, GCC prints a note about its ABI wherever floats with an empty base are passed by value.
  char not_empty = 0;
};

template <class Formula>
struct PassOf : Traits {
  static constexpr Cost kCost = Formula::kCost;
  using Patterns = typename Formula::Patterns;
  Formula formula;
};

template <class Formula>
struct Forward : PassOf<Formula> {};
template <class Formula>
struct Backward : PassOf<Formula> {};
template <class Formula>
struct BackwardFromOutput : PassOf<Formula> {};

template <class Pass, class Inputs, class Outputs>
struct Signature;

template <class Pass, class... In, class... Out>
struct Signature<Pass, Types<In...>, Types<Out...>> {
  using InIndices = MakeIndices<sizeof...(In)>;
  using OutIndices = MakeIndices<sizeof...(Out)>;
};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../kernels/block.inl"
#include "../simd/each_target.inl"
#define ACTMATH_PER_TARGET "../kernels/tile_loop.inl"
#include "../simd/each_target.inl"
#define ACTMATH_PER_TARGET "../kernels/passes.inl"
#include "../simd/each_target.inl"
