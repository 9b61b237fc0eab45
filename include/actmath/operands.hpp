// What a call does with an operand beside reading or overwriting it: add_to, skip, sum_to and along.
#pragma once

#include "view.hpp"

ACTMATH_BEGIN

namespace detail {

// It stands for an operand in braces, in the overloads that only say what is wrong.
struct Braced {
  Braced(const void* data, const Shape& shape);
  Braced(const void* data, const Shape& shape, const Strides& strides);
};

}  // namespace detail

struct Skip {
  explicit Skip() = default;
};

/// In place of a gradient: do not compute it.
ACTMATH_HIDDEN inline constexpr Skip skip{};

/// Where a gradient goes: anything that converts to View<T> (overwrite it), `add_to(operand)` or `skip`.
/// A gradient has its input's shape, and is summed over the axes along which that input was broadcast.
template <class T>
class Grad : public View<T> {
 public:
  using View<T>::View;

  /// Keeps the view's mode, so `add_to` holds after it has passed through a View.
  ACTMATH_FORCE_INLINE Grad(const View<T>& view) : View<T>(view) {}
  template <class Source, std::enable_if_t<std::is_convertible_v<Source, View<T>>, int> = 0>
  ACTMATH_FORCE_INLINE Grad(Source&& operand, GradMode mode) : Grad(std::forward<Source>(operand)) {
    detail::ViewAccess::marks<View<T>>(*this).mode = mode;
  }
  ACTMATH_FORCE_INLINE Grad(Skip /*unused*/) : View<T>(nullptr, {}) {
    detail::ViewAccess::marks<View<T>>(*this).mode = GradMode::kSkip;
  }

  /// From a host's type with a conversion to View<T>. The second parameter keeps it from hiding View's constructors.
  template <class Source, class = detail::ConversionTest<Source, T>>
  ACTMATH_FORCE_INLINE Grad(Source&& source, Skip* /*unused*/ = nullptr)
      : View<T>(std::forward<Source>(source).operator View<T>()) {}

  [[nodiscard]] ACTMATH_FORCE_INLINE GradMode mode() const {
    return detail::ViewAccess::marks<const View<T>>(*this).mode;
  }
};

/// In place of a gradient or any other output: add it to what `operand` holds. A braced operand needs the type:
/// `add_to<T>({p, shape})`.
template <class T>
ACTMATH_FORCE_INLINE Grad<T> add_to(const View<T>& operand) {
  return {operand, GradMode::kAdd};
}

template <class Source, std::enable_if_t<!detail::kDetected<detail::ViewTest, detail::Bare<Source>>, int> = 0>
ACTMATH_FORCE_INLINE auto add_to(Source&& operand) {
  if constexpr (detail::kIsTyped<Source>) {
    return add_to(View<std::remove_const_t<detail::ElementOf<Source>>>(std::forward<Source>(operand)));
  } else {
    return detail::Marked<Source>{std::forward<Source>(operand), {GradMode::kAdd}};
  }
}

/// Lays the first axis of an operand along an axis of the result, counted from the last if negative: a bias for each
/// channel of NCHW, or for each row of a matrix. It goes wherever an operand broadcasts. Its gradient has v's shape,
/// and needs no `along` of its own. An Eigen expression without storage is evaluated.
template <class Source>
[[nodiscard]] ACTMATH_FORCE_INLINE auto along(Axis axis, Source&& v) {
  if (axis.value < -kMaxRank || axis.value >= kMaxRank) detail::refuse("along", "no result has the axis ", axis.value);
  detail::Marks marks;
  marks.has_axis = true;
  marks.axis = static_cast<int>(axis.value);
  if constexpr (detail::kIsEigenMatrix<Source> && !detail::kHasDirectAccess<Source>) {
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

// The compiler quotes the line that it refuses, so each of these carries its reason.
// clang-format off
void add_to(detail::Braced) = delete;  // actmath: a braced operand needs its type, as in add_to<float>({p, shape})
void sum_to(detail::Braced) = delete;  // actmath: a braced operand needs its type, as in sum_to<float>({p, shape})
void along(Axis, detail::Braced) = delete;  // actmath: a braced operand needs its type, as in along<const float>(axis, {p, n})
// clang-format on

ACTMATH_END
