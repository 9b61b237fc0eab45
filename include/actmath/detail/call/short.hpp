// Recognises the calls that are so plain that a short kernel can take their pointers, with no other check.
#pragma once

#include "../simd/dispatch.hpp"
#include "check.hpp"

ACTMATH_BEGIN_DETAIL

// The number of elements of a call whose operands are dense, lie alike, and are each apart from the output or in its
// place. For any other call, and for one of more than `most` elements, it is 0.
template <class T, class... Inputs>
ACTMATH_FORCE_INLINE Index count_if_short(Index most, const View<T>& out, const Inputs&... in) {
  const Marks& marks = ViewAccess::marks(out);
  const Index count = dense_count(out.shape(), out.strides());
  if (count > most || marks.mode != GradMode::kOverwrite || marks.has_axis || marks.is_sum || out.data() == nullptr)
    return 0;
  const auto range = [&](const T* data) ACTMATH_ALWAYS_INLINE {
    const auto low = reinterpret_cast<std::uintptr_t>(data);
    return Range{low, low + static_cast<std::uintptr_t>(count) * sizeof(T)};
  };
  const auto fits = [&](const View<const T>& a) ACTMATH_ALWAYS_INLINE {
    return lie_alike(a.shape(), a.strides(), out.shape(), out.strides()) && !ViewAccess::marks(a).has_axis &&
           a.data() != nullptr && (a.data() == out.data() || !range(a.data()).meets(range(out.data())));
  };
  return (fits(in) && ...) && has_short_backend() ? count : 0;
}

ACTMATH_END_DETAIL
