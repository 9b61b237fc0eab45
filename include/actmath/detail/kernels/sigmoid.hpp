// The formulas of Sigmoid and Tanh.
#pragma once

#include "../math/exp.hpp"
#include "passes.hpp"

ACTMATH_BEGIN_DETAIL

struct SigmoidFormula : Traits {};
struct TanhFormula : Traits {};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../kernels/sigmoid.inl"
#include "../simd/each_target.inl"
