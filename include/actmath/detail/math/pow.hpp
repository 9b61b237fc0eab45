// Logarithms and powers.
#pragma once

#include "exp.hpp"

#define ACTMATH_PER_TARGET "../math/log.inl"
#include "../simd/each_target.inl"
#define ACTMATH_PER_TARGET "../math/pow.inl"
#include "../simd/each_target.inl"
