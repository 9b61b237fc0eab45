// Asks what a type can do.
#pragma once

#include <type_traits>

#include "../config.hpp"

ACTMATH_BEGIN_DETAIL

template <class Source>
using Bare = std::remove_cv_t<std::remove_reference_t<Source>>;

template <template <class> class Test, class Source, class = void>
inline constexpr bool kDetected = false;
template <template <class> class Test, class Source>
inline constexpr bool kDetected<Test, Source, std::void_t<Test<Bare<Source>>>> = true;

// An overload that takes Choice<n> wins over those that take a lower one.
template <int kRank>
struct Choice : Choice<kRank - 1> {};
template <>
struct Choice<0> {};

ACTMATH_END_DETAIL
