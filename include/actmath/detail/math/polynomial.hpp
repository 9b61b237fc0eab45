// Horner's rule.
#pragma once

#include "../simd/vec.hpp"

ACTMATH_BEGIN_DETAIL

// c[kFrom] + x * (c[kFrom + 1] + ...). With kMonic there is a last term with the coefficient 1, which needs no product.
template <bool kMonic = false, std::size_t kFrom = 0, class V, class T, std::size_t kSize>
ACTMATH_INLINE V polynomial(const V& x, const T (&c)[kSize]) {
  if constexpr (kFrom + 1 == kSize) {
    return kMonic ? x + c[kFrom] : c[kFrom];
  } else {
    return fma(polynomial<kMonic, kFrom + 1>(x, c), x, c[kFrom]);
  }
}

ACTMATH_END_DETAIL
