// The ViewTraits of other libraries' arrays. Each family is recognised by a set of members that only it has, so none
// of their headers is included.
#pragma once

#include "../../shape.hpp"
#include "detect.hpp"

ACTMATH_BEGIN

template <class T>
class View;

// These are bases of a public type, so they stand outside the namespace of the build flags.
namespace detail {

// With std::void_t, Clang takes the specialisations below for one and the same.
template <class...>
struct WellFormed {
  using Type = void;
};
template <class... Types>
using IfWellFormed = typename WellFormed<Types...>::Type;

template <class S, class = void>
struct LibraryTraits {};

// Boost.MultiArray. origin() is where the index 0 would lie, though the indices may start anywhere.
template <class S>
struct LibraryTraits<S, IfWellFormed<typename S::element, decltype(&S::index_bases), decltype(&S::num_dimensions),
                                     decltype(&S::num_elements), decltype(std::declval<S&>().origin())>> {
  template <class Array>
  static ACTMATH_FORCE_INLINE auto view(Array& a) {
    auto* first = a.origin();
    Shape shape, strides;
    for (std::size_t axis = 0; axis < a.num_dimensions(); ++axis) {
      shape.push_back(static_cast<Index>(a.shape()[axis]));
      strides.push_back(a.strides()[axis]);
      first += a.index_bases()[axis] * a.strides()[axis];
    }
    return View<std::remove_pointer_t<decltype(first)>>(first, shape, strides);
  }
};

// xtensor's containers, adaptors and strided views.
template <class S>
struct LibraryTraits<S,
                     IfWellFormed<decltype(S::static_layout), decltype(S::contiguous_layout), DataOf<S>,
                                  decltype(std::declval<S&>().data_offset()), decltype(std::declval<S&>().strides())>> {
  template <class Array>
  static ACTMATH_FORCE_INLINE View<DataOf<Array>> view(Array& a) {
    return {a.data() + a.data_offset(), Shape(a.shape()), Strides(a.strides())};
  }
};

// pybind11's array_t, whose strides count bytes.
template <class S>
struct LibraryTraits<S, IfWellFormed<typename S::value_type, decltype(&S::owndata), decltype(&S::writeable),
                                     decltype(&S::itemsize), decltype(std::declval<S&>().mutable_data())>> {
  using T = typename S::value_type;

  static ACTMATH_FORCE_INLINE View<const T> view(const S& a) {
    constexpr Index kSize = sizeof(T);
    Shape shape, strides;
    for (int axis = 0; axis < a.ndim(); ++axis) {
      const Index bytes = a.strides(axis);
      if (bytes % kSize != 0 && a.shape(axis) > 1) {
        refuse("View", "a stride of ", bytes, " bytes does not fit elements of ", kSize, " bytes");
      }
      shape.push_back(a.shape(axis));
      strides.push_back(bytes / kSize);
    }
    return {a.data(), shape, strides};
  }
  static ACTMATH_FORCE_INLINE View<T> view(S& a) {
    if (!a.writeable()) refuse("View", "a read-only array cannot be an output");
    const View<const T> readable = view(static_cast<const S&>(a));
    return {a.mutable_data(), readable.shape(), readable.strides()};
  }
};

// Whether the CPU can read the memory of a DLPack device: its own, or the pinned memory of CUDA or ROCm.
ACTMATH_FORCE_INLINE void require_host_memory(int device) {
  if (device != 1 && device != 3 && device != 11) {
    refuse("View", "the tensor is not on the CPU, but on DLPack's device type ", Index{device});
  }
}

// nanobind's ndarray, whose strides count elements.
template <class S>
struct LibraryTraits<S, IfWellFormed<decltype(&S::shape_ptr), decltype(&S::stride_ptr), decltype(&S::device_type),
                                     decltype(&S::nbytes), std::enable_if_t<!std::is_void_v<DataOf<S>>>>> {
  static ACTMATH_FORCE_INLINE View<DataOf<S>> view(const S& a) {
    require_host_memory(a.device_type());
    Shape shape, strides;
    for (std::size_t axis = 0; axis < a.ndim(); ++axis) {
      shape.push_back(a.shape_ptr()[axis]);
      strides.push_back(a.stride_ptr()[axis]);
    }
    return {a.data(), shape, strides};
  }
};

// mdspan with a strided layout and the default accessor, which is known by the name that a class has within itself. Any
// other accessor may move the elements, or stand for a device's memory.
template <class S>
struct LibraryTraits<
    S, std::enable_if_t<S::mapping_type::is_always_strided() &&
                        std::is_same_v<typename S::accessor_type, struct S::accessor_type::default_accessor>>> {
  static ACTMATH_FORCE_INLINE View<typename S::element_type> view(const S& a) {
    return view(a, std::make_index_sequence<S::rank()>{});
  }
  template <std::size_t... kAxis>
  static ACTMATH_FORCE_INLINE View<typename S::element_type> view(const S& a,
                                                                  std::index_sequence<kAxis...> /*unused*/) {
    return {a.data_handle() + (a.empty() ? 0 : a.mapping()(kAxis * 0 ...)), {a.extent(kAxis)...}, {a.stride(kAxis)...}};
  }
};

}  // namespace detail

ACTMATH_END
