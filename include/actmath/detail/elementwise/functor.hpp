// A functor is what an element-wise kernel computes for each element: `apply(functor, inputs...)` returns the outputs.
#pragma once

#include "../base/types.hpp"
#include "../tiles/span.hpp"
#include "kernel.hpp"

ACTMATH_BEGIN_DETAIL

enum class LastOutput { kOverwritten, kSumOfRows, kSumOfColumns };

// Modes that are known beforehand: which inputs are constant along a row, as bits, and what the last output is, while
// the others are overwritten. A functor that is as fast as a copy names its common patterns, and gets a kernel for each
// with no tests in it.
template <unsigned kConstant, LastOutput kLast = LastOutput::kOverwritten>
struct Pattern {};
struct AnyPattern {};

// The defaults of a functor.
struct FunctorDefaults {
  static constexpr Cost kCost = Cost::kExp;
  static constexpr bool kSums = false;  // whether an output may be a sum
  // Whether it has a member `apply_on_demand<V>(read)` in place of `apply`, and reads each input where it needs it.
  static constexpr bool kReadsOnDemand = false;
  static constexpr bool kFitsArmv7 = false;
  // Whether a block of four registers runs with few spills on a CPU that has only sixteen.
  static constexpr bool kFewLiveValues = false;
  // Whether two wide registers are enough, though it costs little. More would spill PRelu's sums with AVX2, and with
  // AVX-512 would load so far ahead of the stores that data from memory comes more slowly.
  static constexpr bool kHasNarrowBlocks = false;
  // The widest block, in bytes. A functor with very many live values lowers it, to stay within the stack.
  static constexpr int kMaxBlockBytes = 256;
  // The most elements of a contiguous call that is short. Beyond, blocks of registers are faster than single ones.
  static constexpr int kMaxShortCall = 48;
  using Patterns = Types<>;

  // On AArch64, GCC prints a note about its ABI wherever floats with an empty base are passed by value.
  char not_empty = 0;
};

// The form of a functor that runs on single registers. A functor may have one with the same results and less code.
template <class Functor>
ACTMATH_FORCE_INLINE const Functor& for_single_registers(const Functor& functor) {
  return functor;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

ACTMATH_END_DETAIL
