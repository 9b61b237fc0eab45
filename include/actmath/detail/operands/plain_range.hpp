// Recognises a range of neighbours, such as std::vector: it has data() and size(), and no sign of a shape or a stride.
#pragma once

#include "../base/detect.hpp"

ACTMATH_BEGIN_DETAIL

// An overload of layout_sign exists for each member of S that hints at a layout.
#define ACTMATH_SIGN(expression) \
  template <class S>             \
  auto layout_sign(S& s)->decltype(static_cast<void>(expression));
#define ACTMATH_SIGNS(name) ACTMATH_SIGN(&S::name) ACTMATH_SIGN(s.name()) ACTMATH_SIGN(s.name(0))

// clang-format off
ACTMATH_SIGNS(shape)     ACTMATH_SIGNS(Shape)      ACTMATH_SIGNS(get_shape)  ACTMATH_SIGNS(sizes)
ACTMATH_SIGNS(extents)   ACTMATH_SIGNS(dim)        ACTMATH_SIGNS(dims)       ACTMATH_SIGNS(ndim)
ACTMATH_SIGNS(dimension) ACTMATH_SIGNS(dimensions) ACTMATH_SIGNS(rank)       ACTMATH_SIGNS(num_dimensions)
ACTMATH_SIGNS(rows)      ACTMATH_SIGNS(cols)       ACTMATH_SIGNS(columns)    ACTMATH_SIGNS(size1)
ACTMATH_SIGNS(n_rows)    ACTMATH_SIGNS(nrows)      ACTMATH_SIGNS(num_rows)   ACTMATH_SIGNS(numRows)
ACTMATH_SIGNS(width)     ACTMATH_SIGNS(height)     ACTMATH_SIGNS(layout)     ACTMATH_SIGNS(leading_dimension)
ACTMATH_SIGNS(stride)    ACTMATH_SIGNS(strides)    ACTMATH_SIGNS(row_stride) ACTMATH_SIGNS(innerStride)
ACTMATH_SIGNS(step)      ACTMATH_SIGNS(steps)      ACTMATH_SIGNS(pitch)      ACTMATH_SIGNS(spacing)
ACTMATH_SIGNS(ld)        ACTMATH_SIGNS(inc)        ACTMATH_SIGNS(increment)  ACTMATH_SIGNS(itemsize)
// The constant `extent` of std::span is no sign.
ACTMATH_SIGN(s.extent(0)) ACTMATH_SIGN(s.size(0)) ACTMATH_SIGN(s(0, 0)) ACTMATH_SIGN(s.at(0, 0)) ACTMATH_SIGN(s[0][0])
// clang-format on

#undef ACTMATH_SIGNS
#undef ACTMATH_SIGN

    // A call finds this overload only where there is no other.
    struct AnyType {
  template <class S>
  AnyType(const S&);
};
int layout_sign(AnyType);

template <class S>
using PlainRangeTest =
    std::void_t<DataOf<S>, decltype(std::declval<S&>().size()), decltype(detail::layout_sign(std::declval<S&>()) + 0)>;

template <class S>
using IndexedOf = decltype(std::declval<S&>()[1]);
template <class S>
using IteratedOf = decltype(*++std::declval<S&>().begin());

// Whether what a range gives as an element is the one at `address`. Of a copy, only the bits can tell.
template <class Given, class Element>
ACTMATH_FORCE_INLINE bool is_element_at(Given&& given, const Element* address) {
  if constexpr (!std::is_same_v<Bare<Given>, Element>) {
    return true;
  } else if constexpr (std::is_lvalue_reference_v<Given>) {
    return &given == address;
  } else {
    return std::memcmp(&given, address, sizeof given) == 0;  // NOLINT(bugprone-suspicious-memory-comparison)
  }
}

// Whether a range's own operator[] or iterator, if it has one, finds its elements where data() says.
template <class S>
ACTMATH_FORCE_INLINE bool has_neighbours(S& range) {
  const auto size = range.size();
  if (size < 2) return true;
  if constexpr (kDetected<IndexedOf, S>) {
    return is_element_at(range[1], range.data() + 1) && is_element_at(range[size - 1], range.data() + (size - 1));
  } else if constexpr (kDetected<IteratedOf, S>) {
    return is_element_at(*++range.begin(), range.data() + 1);
  }
  return true;
}

ACTMATH_END_DETAIL
