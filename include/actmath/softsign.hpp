// Softsign.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/softsign.hpp"

ACTMATH_BEGIN

/// y = x / (1 + |x|), which is -1 and 1 at the infinities.
template <class T>
class Softsign : public detail::InvertibleActivation<Softsign<T>, T> {
 public:
  static constexpr Bounds kBounds{2, 4};

 private:
  friend detail::Activation<Softsign, T>;
  static constexpr const char* kName = "Softsign";
  static ACTMATH_FORCE_INLINE detail::SoftsignMath math() { return {}; }
};

ACTMATH_END

ACTMATH_VECTORISES(Softsign);
