// Asks what a type can do.
#pragma once

#include <Eigen/Core>
#include <type_traits>
#include <utility>

#include "config.hpp"

ACTMATH_BEGIN_DETAIL

template <class Source>
using Bare = std::remove_cv_t<std::remove_reference_t<Source>>;

template <class Void, template <class...> class Test, class... Arguments>
inline constexpr bool kWellFormed = false;
template <template <class...> class Test, class... Arguments>
inline constexpr bool kWellFormed<std::void_t<Test<Arguments...>>, Test, Arguments...> = true;

// Whether Test<Arguments...> names a type.
template <template <class...> class Test, class... Arguments>
inline constexpr bool kDetected = kWellFormed<void, Test, Arguments...>;

// False, but only once a template is instantiated.
template <class...>
inline constexpr bool kNever = false;

template <class S>
using DataOf = std::remove_pointer_t<decltype(std::declval<S&>().data())>;
template <class S>
using EigenMatrixTest = decltype(S::IsVectorAtCompileTime);
template <class S>
using DirectAccessTest = std::enable_if_t<(S::Flags & Eigen::DirectAccessBit) != 0>;
template <class S>
using TensorTest = std::void_t<DataOf<S>, decltype(S::Layout), decltype(std::declval<S&>().dimension(0))>;

// Eigen's matrices and arrays, those of them whose elements lie in memory, and its tensors with storage.
template <class Source>
inline constexpr bool kIsEigenMatrix = kDetected<EigenMatrixTest, Bare<Source>>;
template <class Source>
inline constexpr bool kHasDirectAccess = kDetected<DirectAccessTest, Bare<Source>>;
template <class Source>
inline constexpr bool kIsTensor = kDetected<TensorTest, Bare<Source>>;

template <class S>
using TracedTest = typename S::TracedScalar;

// Whether any of these is a value inside a user's formula (see formula/value.hpp).
template <class... Any>
inline constexpr bool kIsTraced = (kDetected<TracedTest, Bare<Any>> || ...);
template <class... Any>
using IfTraced = std::enable_if_t<kIsTraced<Any...>, int>;
template <class... Any>
using UnlessTraced = std::enable_if_t<!kIsTraced<Any...>, int>;

ACTMATH_END_DETAIL
