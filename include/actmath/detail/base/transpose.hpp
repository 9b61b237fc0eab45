// Transposes a square of registers.
#pragma once

#include "indices.hpp"

ACTMATH_BEGIN_DETAIL

// It takes a perfect shuffle for each halving of the side. `zip(a, b, Indices<half>{})` interleaves the lower or the
// upper halves of two registers. Where it does so within segments of lanes, each segment is a square of its own.
template <int kSide, class Register, int... K>
ACTMATH_INLINE void transpose_square([[maybe_unused]] Register* rows, [[maybe_unused]] Indices<K...> each) {
  if constexpr (kSide > 1) {
    Register zipped[] = {zip(rows[K / 2], rows[(K + sizeof...(K)) / 2], Indices<K % 2>{})...};
    ((rows[K] = zipped[K]), ...);
    transpose_square<kSide / 2>(rows, each);
  }
}

ACTMATH_END_DETAIL
