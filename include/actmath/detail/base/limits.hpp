// The sizes that all loops agree on.
#pragma once

#include "config.hpp"

ACTMATH_BEGIN_DETAIL

// Without optimisation, every frame is larger, so blocks and buffers are smaller, to stay within 64 KB of stack.
inline constexpr bool kOptimised = ACTMATH_BIT(ACTMATH_OPTIMISED) == 1;

// The bytes of a block, for math that allows so many where the compiler optimises.
constexpr int block_bytes(int allowed) { return kOptimised ? allowed : allowed / 4; }

// The largest call is a backward pass: the inputs, a dy for each output, and a gradient for each input.
inline constexpr int kMaxInputs = 12;
inline constexpr int kMaxOutputs = 4;
inline constexpr int kMaxOperands = 2 * kMaxInputs + kMaxOutputs;

// A cache line, and the widest register.
inline constexpr Index kCacheLineBytes = 64;

// What a loop may fill of a cache, if it is to find it there again.
inline constexpr int kFirstLevelCacheBytes = 24576;
inline constexpr int kSecondLevelCacheBytes = 98304;

// A partial sum over rows joins its total after this many rows.
inline constexpr Index kMaxPartialRows = 16;

// A sum along a row is dealt out to this many chains of additions on every back end, so that its bits are the same.
template <class T>
inline constexpr int kChains = kCacheLineBytes / sizeof(T);

// What an element costs. It sets the registers of a block and the elements of a task.
enum class Cost : unsigned char { kCopy, kExp, kPow };

// The number of elements that is worth a task.
constexpr Index grain_of(Cost cost) { return cost == Cost::kCopy ? 65536 : cost == Cost::kExp ? 16384 : 4096; }

ACTMATH_END_DETAIL
