// A kernel as the code that prepares a call sees it.
#pragma once

#include "../tiles/port.hpp"

ACTMATH_BEGIN_DETAIL

// Computes tiles of equal shape: the inputs, then the outputs.
using KernelFunction = void (*)(const void* functor, const Port* ports);

// What an element costs. It sets the registers of a block and the elements of a task.
enum class Cost : unsigned char { kCopy, kExp, kPow };

// The number of elements that is worth a task.
constexpr Index grain_of(Cost cost) { return cost == Cost::kCopy ? 65536 : cost == Cost::kExp ? 16384 : 4096; }

// A pass with its type erased, so that the code which prepares a call serves all ops.
struct Kernel {
  KernelFunction function;
  const void* functor;
  int register_lanes, block_lanes;
  Cost cost;
  bool in_double;  // whether it computes in double
};

ACTMATH_END_DETAIL
