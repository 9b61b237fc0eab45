// How a host's tensor type becomes an operand.
#pragma once

#include "detail/operands/libraries.hpp"

ACTMATH_BEGIN

/// Says where the elements of a type lie. Specialise it to pass your own tensors as they are:
///
///     template <>
///     struct actmath::ViewTraits<MyTensor> {
///       static actmath::View<float> view(const MyTensor& t) { return {t.data, t.shape, t.strides}; }
///     };
///
/// A tensor that is writable only where it is not const gets two overloads of `view`. One that knows its element type
/// only at run time gets `template <class T> static View<T> view(const MyTensor&)`, where T is const for an input.
/// With `template <class T> static bool holds(const MyTensor&)` beside that, it may hold class indices of any type.
///
/// The arrays of Boost.MultiArray, xtensor, pybind11 and nanobind, and mdspan, need no specialisation. Those of
/// libtorch and DLPack are in adapters/.
template <class Source>
struct ViewTraits : detail::LibraryTraits<Source> {};

ACTMATH_END
