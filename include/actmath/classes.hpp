// The class indices of CrossEntropy, and their weights.
#pragma once

#include "view.hpp"

ACTMATH_BEGIN

/// An input of signed or unsigned integers of 32 or 64 bits, from whatever a View of them can be made from. A tensor
/// that knows its element type only at run time must hold std::int64_t, unless its ViewTraits have `holds`.
class Classes {
  template <class Source>
  using HoldsTest = decltype(ViewTraits<detail::Bare<Source>>::template holds<int>(std::declval<Source&>()));

 public:
  template <class Integer>
  ACTMATH_FORCE_INLINE Classes(const View<Integer>& view)
      : bytes_(reinterpret_cast<const unsigned char*>(view.data()), view.shape(), view.strides()),
        is_wide_(sizeof(Integer) == 8),
        is_signed_(std::is_signed_v<Integer>) {
    static_assert(std::is_integral_v<Integer> && (sizeof(Integer) == 4 || sizeof(Integer) == 8),
                  "actmath: class indices are integers of 32 or 64 bits");
    detail::ViewAccess::marks(bytes_).has_axis = detail::ViewAccess::marks(view).has_axis;
  }

  /// A number is read where it lies, so a temporary must outlive the call.
  template <class Source, std::enable_if_t<!detail::kDetected<detail::ViewTest, detail::Bare<Source>> &&
                                               !std::is_same_v<detail::Bare<Source>, Classes>,
                                           int> = 0>
  ACTMATH_FORCE_INLINE Classes(Source&& source) : Classes(of(source)) {}

  template <class Integer>
  ACTMATH_FORCE_INLINE Classes(const Integer* data, const Shape& shape) : Classes(View<const Integer>(data, shape)) {}
  template <class Integer>
  ACTMATH_FORCE_INLINE Classes(const Integer* data, const Shape& shape, const Strides& strides)
      : Classes(View<const Integer>(data, shape, strides)) {}

 private:
  template <class>
  friend class CrossEntropy;

  template <class Source>
  static ACTMATH_FORCE_INLINE Classes of(Source& source) {
    if constexpr (detail::kIsTyped<Source>) {
      return View<const detail::ElementOf<Source>>(source);
    } else {
      if constexpr (detail::kDetected<HoldsTest, Source>) {
        using Traits = ViewTraits<detail::Bare<Source>>;
        if (Traits::template holds<std::int32_t>(source)) return View<const std::int32_t>(source);
        if (Traits::template holds<std::uint32_t>(source)) return View<const std::uint32_t>(source);
        if (Traits::template holds<std::uint64_t>(source)) return View<const std::uint64_t>(source);
      }
      return View<const std::int64_t>(source);
    }
  }

  View<const unsigned char> bytes_;  // its strides still count integers
  bool is_wide_, is_signed_;
};

/// What `weighted` returns. It refers to its operands, or holds those that were temporaries.
template <class Target, class Weights>
struct Weighted {
  Target target;
  Weights weights;
};

/// In the place of CrossEntropy's target: the same, with a vector of one weight for each class, in the computing type.
template <class Target, class Weights>
[[nodiscard]] ACTMATH_FORCE_INLINE Weighted<Target, Weights> weighted(Target&& target, Weights&& weights) {
  return {std::forward<Target>(target), std::forward<Weights>(weights)};
}

ACTMATH_END
