// The formulas of Elu, Selu and Celu.
#pragma once

#include "../math/exp.hpp"
#include "../refuse.hpp"
#include "passes.hpp"

ACTMATH_BEGIN_DETAIL

template <class T, bool kHasGain>
struct EluFormula : Traits {
  T alpha, gain;

  void check_invertible(const char* op) const {
    if (alpha > 0 && gain > 0) return;
    refuse(op, "backward_from_output needs ", kHasGain ? "alpha > 0 and gamma > 0" : "alpha > 0",
           ", or else y does not tell the sign of x");
  }
};

template <class T>
struct CeluFormula : Traits {
  T alpha;
  Rate<T> rate{};  // 1 / alpha

  CeluFormula(const char* op, T value) : alpha(value) {
    if (alpha < Format<T>::kMin) refuse(op, "alpha must be positive and not subnormal, but is ", double{alpha});
    rate = Rate<T>::of(1, alpha);
  }
};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../kernels/elu.inl"
#include "../simd/each_target.inl"
