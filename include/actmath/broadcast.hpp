// Says which way a vector lies in a call, and that an output is a sum.
#pragma once

#include "axis.hpp"
#include "grad.hpp"

ACTMATH_BEGIN

/// Lays the first axis of an operand along an axis of the result, counted from the last if negative: a bias for each
/// channel of NCHW, or for each row of a matrix. It goes wherever an operand broadcasts. Its gradient has v's shape,
/// and needs no `along` of its own. An Eigen expression without storage is evaluated.
template <class Source>
[[nodiscard]] ACTMATH_FORCE_INLINE auto along(Axis axis, Source&& v) {
  if (axis.value < -kMaxRank || axis.value >= kMaxRank) detail::refuse("along", "no result has the axis ", axis.value);
  detail::Marks marks;
  marks.has_axis = true, marks.axis = static_cast<int>(axis.value);
  if constexpr (detail::kIsDense<Source> && !detail::kHasDirectAccess<Source>) {
    return detail::Marked<typename detail::Bare<Source>::PlainObject>{v, marks};
  } else {
    return detail::Marked<Source>{std::forward<Source>(v), marks};
  }
}

/// In place of an output of a formula: overwrite `operand` with the sum over the axes that it lacks.
template <class Source>
[[nodiscard]] ACTMATH_FORCE_INLINE auto sum_to(Source&& operand) {
  detail::Marks marks;
  marks.is_sum = true;
  return detail::Marked<Source>{std::forward<Source>(operand), marks};
}

/// A braced operand needs the type: `along<const T>(axis, {p, n})` and `sum_to<T>({p, shape})`.
template <class T>
[[nodiscard]] ACTMATH_FORCE_INLINE auto along(Axis axis, std::common_type_t<View<T>> v) {
  return along(axis, v).operator View<T>();
}
template <class T>
[[nodiscard]] ACTMATH_FORCE_INLINE auto sum_to(std::common_type_t<View<T>> operand) {
  return sum_to(operand).operator View<T>();
}

ACTMATH_END
