// A pass is what a kernel computes for each element: `apply(pass, inputs...)` returns the outputs.
#pragma once

#include "../simd/vec.hpp"
#include "kernel.hpp"

ACTMATH_BEGIN_DETAIL

template <class... T>
struct Types {
  using Positions = MakeIndices<sizeof...(T)>;
};

template <int kIndex, class First, class... Rest>
auto type_at(Types<First, Rest...> /*unused*/) {
  if constexpr (kIndex == 0) {
    return static_cast<First*>(nullptr);
  } else {
    return type_at<kIndex - 1>(Types<Rest...>{});
  }
}
template <int kIndex, class List>
using TypeAt = std::remove_pointer_t<decltype(type_at<kIndex>(List{}))>;

// How a kernel's operands lie: which inputs are constant along a row, as bits, and what the last output does, while
// the others are written. A pass that is as fast as a copy names its common patterns, and gets a loop for each with no
// tests in it.
template <unsigned kConstant, Access kLast = Access::kWrite>
struct Pattern {};
struct AnyPattern {};

// The defaults of a pass or a formula.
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
  // Whether it does so little that a large call is faster on AVX2, for the same reason.
  static constexpr bool kStreams = false;
  // The widest block, in bytes. A pass with very many live values lowers it, to stay within the stack.
  static constexpr int kMaxBlockBytes = 256;
  using Patterns = Types<>;

  // On AArch64, GCC prints a note about its ABI wherever floats with an empty base are passed by value.
  char not_empty = 0;
};

// The form of a pass that a short call runs. A pass may have one with the same results and less code.
template <class Functor>
ACTMATH_FORCE_INLINE const Functor& for_short_calls(const Functor& functor) {
  return functor;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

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
