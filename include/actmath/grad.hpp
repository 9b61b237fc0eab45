// The type of every gradient output.
#pragma once

#include "view.hpp"

ACTMATH_BEGIN

enum class GradMode { kOverwrite, kAdd, kSkip };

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

  ACTMATH_FORCE_INLINE Grad(const View<T>& view, GradMode mode = GradMode::kOverwrite) : View<T>(view), mode_(mode) {
    this->adds_ = mode == GradMode::kAdd;
  }
  ACTMATH_FORCE_INLINE Grad(Skip /*unused*/) : View<T>(nullptr, {}), mode_(GradMode::kSkip) {}

  /// From a host's type with a conversion to View<T>. The second parameter keeps it from hiding View's constructors.
  template <class Source, class = decltype(std::declval<Source>().operator View<T>())>
  ACTMATH_FORCE_INLINE Grad(Source&& source, GradMode mode = GradMode::kOverwrite)
      : Grad(std::forward<Source>(source).operator View<T>(), mode) {}

  [[nodiscard]] ACTMATH_FORCE_INLINE GradMode mode() const { return mode_; }

 private:
  GradMode mode_ = GradMode::kOverwrite;
};

/// In place of a gradient or any other output: add it to what `operand` holds. A braced operand needs the type:
/// `add_to<T>({p, shape})`.
template <class T>
ACTMATH_FORCE_INLINE Grad<T> add_to(const View<T>& operand) {
  return {operand, GradMode::kAdd};
}

template <class Source, class T = std::remove_const_t<detail::ElementOf<Source>>,
          std::enable_if_t<detail::verdict<T, Source>() != detail::Verdict::kNoSource, int> = 0>
ACTMATH_FORCE_INLINE Grad<T> add_to(Source&& operand) {
  return {View<T>(std::forward<Source>(operand)), GradMode::kAdd};
}

ACTMATH_END
