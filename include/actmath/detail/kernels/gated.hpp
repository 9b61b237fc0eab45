// The passes of a gated activation.
#pragma once

#include "passes.hpp"

ACTMATH_BEGIN_DETAIL

template <class Formula>
struct GatedForward : PassOf<Formula> {};
template <class Formula>
struct GatedBackward : PassOf<Formula> {};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../kernels/gated.inl"
#include "../simd/each_target.inl"
