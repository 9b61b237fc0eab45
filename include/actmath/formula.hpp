// A user's own formula as an op: fused, differentiated, and run on the CPU's best back end.
#pragma once

#include "detail/formula/calls.hpp"

ACTMATH_BEGIN

/// An op from a generic callable of one to twelve inputs, which returns one value or a std::tuple of up to four.
/// `formula<T>(f)` has the type T throughout. `formula<Y, X...>(f)` names the type of the outputs and then each
/// input's, and computes in the widest of their computing types. An input may also be a mask, of bool or std::uint8_t.
///
/// f is called once, here, on placeholders, so what it captures is copied now. docs/formulas.md lists what it may use.
/// Each step is rounded once, and none is fused with another. A named value is computed once, unless it is cheap and
/// holds a constant. Reductions work along `axis` of the result, counted from the last if negative.
template <class Y, class... X, class F>
[[nodiscard]] ACTMATH_FORCE_INLINE auto formula(F f, [[maybe_unused]] Axis axis = Axis{-1}) {
  using T = std::common_type_t<detail::ComputeOf<Y>, detail::ComputeOf<X>...>;
  constexpr int kNamed = sizeof...(X);
  if constexpr (!detail::kIsReal<Y>) {
    static_assert(detail::kNever<Y>,
                  "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");
    return detail::FailedFormula{};
  } else if constexpr (!((detail::kIsReal<X> || detail::kIsMask<X>)&&...)) {
    static_assert(detail::kNever<Y>, "actmath: an input's type must be a floating-point type, bool or std::uint8_t");
    return detail::FailedFormula{};
  } else if constexpr (kNamed == 0) {
    constexpr int kInputs = detail::trace::InputCount<T, F, T>::value;
    static_assert(kInputs > 0, "actmath: a formula is a callable of one to twelve `auto` inputs");
    if constexpr (kInputs > 0)
      return detail::make_uniform_formula<T, Y>(f, axis, detail::MakeIndices<kInputs>{});
    else
      return detail::FailedFormula{};
  } else if constexpr (kNamed <= detail::kMaxInputs && detail::trace::Takes<T, F, detail::Types<X...>>::value) {
    return detail::make_formula<T, Y, X...>(f, axis);
  } else {
    static_assert(detail::kNever<Y>,
                  "actmath: a formula has one to twelve `auto` inputs, one for each input type that is named");
    return detail::FailedFormula{};
  }
}

ACTMATH_END
