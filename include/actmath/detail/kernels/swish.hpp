// Swish's formula.
#pragma once

#include "../math/exp.hpp"
#include "passes.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
struct SwishFormula : Traits {
  Rate<T> rate;  // -beta
  T prescaled_beta;
  T lowest, highest;

  ACTMATH_FORCE_INLINE explicit SwishFormula(T beta)
      : rate(beta == 1 ? Rate<T>::exactly(-1) : Rate<T>::of(-double{beta})),
        prescaled_beta(rate.prescale == 1 ? beta : beta / rate.prescale),
        lowest(beta > 0 ? -Format<T>::kMax : -inf<T>()),
        highest(beta < 0 ? Format<T>::kMax : inf<T>()) {}
};

ACTMATH_END_DETAIL

#define ACTMATH_PER_TARGET "../kernels/swish.inl"
#include "../simd/each_target.inl"
