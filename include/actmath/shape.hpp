// The extents, the strides and the axes of a tensor.
#pragma once

#include <cstring>
#include <iterator>
#include <type_traits>

#include "detail/base/refuse.hpp"

ACTMATH_BEGIN

inline constexpr int kMaxRank = 12;

/// Up to kMaxRank integers, outermost axis first. More are refused with an Error.
class Shape {
 public:
  /// Rank 0: one element.
  ACTMATH_FORCE_INLINE constexpr Shape() : extents_{} {}

  /// From a braced list of any integer types.
  template <class... Integers, std::enable_if_t<(std::is_integral_v<Integers> && ...), int> = 0>
  ACTMATH_FORCE_INLINE Shape(Integers... extents) : Shape(RankZero{}) {
    (push_back(static_cast<Index>(extents)), ...);
  }

  /// From any range of integers.
  template <class Range, class Item = decltype(*std::begin(std::declval<const Range&>())),
            std::enable_if_t<std::is_integral_v<std::decay_t<Item>>, int> = 0>
  ACTMATH_FORCE_INLINE Shape(const Range& extents) : Shape(RankZero{}) {
    for (const auto extent : extents) push_back(static_cast<Index>(extent));
  }

  ACTMATH_FORCE_INLINE void push_back(Index extent) {
    if (rank_ == kMaxRank) detail::refuse("Shape", "the rank is above the limit of ", Index{kMaxRank});
    extents_[rank_++] = extent;
  }

  [[nodiscard]] ACTMATH_FORCE_INLINE int rank() const { return rank_; }
  ACTMATH_FORCE_INLINE Index operator[](int axis) const { return extents_[axis]; }
  ACTMATH_FORCE_INLINE Index& operator[](int axis) { return extents_[axis]; }
  [[nodiscard]] ACTMATH_FORCE_INLINE const Index* begin() const { return extents_; }
  [[nodiscard]] ACTMATH_FORCE_INLINE const Index* end() const { return extents_ + rank_; }

  friend ACTMATH_FORCE_INLINE bool operator==(const Shape& a, const Shape& b) {
    if (a.rank_ != b.rank_) return false;
    for (int axis = 0; axis < a.rank_; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }
  friend ACTMATH_FORCE_INLINE bool operator!=(const Shape& a, const Shape& b) { return !(a == b); }

 private:
  template <class>
  friend class View;

  // Clearing all extents would take as long as a small call. Code that reads shape[0] before it checks the rank needs
  // the first ones set.
  struct RankZero {};
  ACTMATH_FORCE_INLINE explicit Shape(RankZero /*unused*/) { extents_[0] = extents_[1] = 0; }

  int rank_ = 0;
  Index extents_[kMaxRank];
};

/// The distance in elements between neighbours along each axis.
using Strides = Shape;

/// An axis of x. Each op that takes one says what it does with it.
struct Axis {
  ACTMATH_FORCE_INLINE constexpr explicit Axis(Index axis) : value(axis) {}
  Index value;
};

ACTMATH_END
