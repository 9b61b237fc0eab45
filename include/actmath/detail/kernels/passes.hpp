// A pass is what a kernel computes for each element: `apply(pass, inputs...)` returns the outputs. This file has the
// passes that every one-input activation shares, which it joins by defining `evaluate(formula, x)`.
#pragma once

#include "../loop/tile.hpp"
#include "../simd/vec.hpp"

ACTMATH_BEGIN_DETAIL

// What an element costs. It sets the registers per block and the work per task.
enum class Cost { kCopy, kExp, kPow };

// The defaults of a pass or a formula.
struct Traits {
  static constexpr Cost kCost = Cost::kExp;
  static constexpr bool kSums = false;  // whether a gradient may be summed
  static constexpr bool kFitsArmv7 = false;

  // Refuses parameters under which y does not tell the derivative.
  static void check_invertible(const char* /*op*/) {}
};

template <class Formula>
struct PassOf : Traits {
  static constexpr Cost kCost = Formula::kCost;
  Formula formula;
};

template <class Formula>
struct Forward : PassOf<Formula> {};
template <class Formula>
struct Backward : PassOf<Formula> {};
template <class Formula>
struct BackwardFromOutput : PassOf<Formula> {};

template <class... T>
struct Types {};

template <class Pass, class Inputs, class Outputs>
struct Signature {};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../kernels/tile_loop.inl"
#include "../simd/each_target.inl"
#define ACTMATH_PER_TARGET "../kernels/passes.inl"
#include "../simd/each_target.inl"
