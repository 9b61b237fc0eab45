// The sizes that all loops agree on.
#pragma once

#include "config.hpp"

ACTMATH_BEGIN_DETAIL

// Without optimisation, every frame is larger, so blocks and buffers are smaller, to stay within 64 KB of stack.
inline constexpr bool kOptimised = ACTMATH_BIT(__OPTIMIZE__) == 1;

// The largest call is a backward pass: the inputs, a dy for each output, and a gradient for each input.
inline constexpr int kMaxInputs = 12;
inline constexpr int kMaxOutputs = 4;
inline constexpr int kMaxOperands = 2 * kMaxInputs + kMaxOutputs;

// A kernel ends a row with a register that overlaps the one before it, so a row that is shorter than a register needs
// room before it. No register has more lanes than this.
inline constexpr Index kMinCols = 16;

// A sum along a row is dealt out to this many chains of additions on every back end, so that its bits are the same.
template <class T>
inline constexpr int kChains = 64 / sizeof(T);

ACTMATH_END_DETAIL
