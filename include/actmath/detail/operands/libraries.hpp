// The ViewTraits of other libraries' arrays. Each family is recognised by a set of members that only it has, so none
// of their headers is included.
#pragma once

#include <cstring>

#include "../../shape.hpp"
#include "../base/detect.hpp"
#include "../base/storage.hpp"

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

// Whether the CPU can read the memory of a DLPack device: its own, or the pinned memory of CUDA or ROCm.
ACTMATH_FORCE_INLINE void require_host_memory(int device) {
  if (device != 1 && device != 3 && device != 11) {
    refuse("View", "the tensor is not on the CPU, but on DLPack's device type ", Index{device});
  }
}

// An element type that is known only at run time, in DLPack's terms.
struct ElementType {
  enum Code { kSigned = 0, kUnsigned = 1, kFloat = 2, kBFloat = 4, kBool = 6, kOther = 255 };
  Index code, bits, lanes = 1;

  template <class T, class Element = std::remove_const_t<T>>
  static ACTMATH_FORCE_INLINE ElementType of() {
    return {std::is_same_v<Element, bool> ? kBool
            : kIsBFloat16<T>              ? kBFloat
            : kIsReal<Element>            ? kFloat
            : std::is_signed_v<T>         ? kSigned
                                          : kUnsigned,
            8 * sizeof(T)};
  }

  template <class T>
  [[nodiscard]] ACTMATH_FORCE_INLINE bool is() const {
    return code == of<T>().code && bits == of<T>().bits && lanes == 1;
  }

  template <class T>
  ACTMATH_FORCE_INLINE void require() const {
    if (is<T>()) return;
    refuse("View", "the tensor has the element type ", kind(), bits, lanes == 1 ? "" : " in several lanes",
           ", but the op takes ", of<T>().kind(), of<T>().bits);
  }

 private:
  [[nodiscard]] ACTMATH_FORCE_INLINE const char* kind() const {
    return code == kSigned     ? "int"
           : code == kUnsigned ? "uint"
           : code == kFloat    ? "float"
           : code == kBFloat   ? "bfloat"
           : code == kBool     ? "bool"
                               : "other";
  }
};

// pybind11's arrays, whose strides count bytes.
template <class S>
using NumPyTest = IfWellFormed<decltype(&S::owndata), decltype(&S::writeable), decltype(&S::itemsize),
                               decltype(std::declval<S&>().mutable_data())>;

template <class T, class S>
ACTMATH_FORCE_INLINE View<T> numpy_view(const S& a) {
  constexpr Index kSize = sizeof(T);
  if (!std::is_const_v<T> && !a.writeable()) refuse("View", "a read-only array cannot be an output");
  if (reinterpret_cast<std::uintptr_t>(a.data()) % alignof(T) != 0)
    refuse("View", "the array is not aligned for its elements");
  Shape shape, strides;
  for (int axis = 0; axis < a.ndim(); ++axis) {
    const Index bytes = a.strides(axis);
    if (bytes % kSize != 0 && a.shape(axis) > 1) {
      refuse("View", "a stride of ", bytes, " bytes does not fit elements of ", kSize, " bytes");
    }
    shape.push_back(a.shape(axis));
    strides.push_back(bytes / kSize);
  }
  return {static_cast<T*>(const_cast<void*>(static_cast<const void*>(a.data()))), shape, strides};
}

template <class S>
struct LibraryTraits<S, IfWellFormed<NumPyTest<S>, std::enable_if_t<!std::is_void_v<DataOf<S>>>>> {
  using T = typename S::value_type;

  static ACTMATH_FORCE_INLINE View<const T> view(const S& a) { return numpy_view<const T>(a); }
  static ACTMATH_FORCE_INLINE View<T> view(S& a) { return numpy_view<T>(a); }
};

template <class S>
struct LibraryTraits<S, IfWellFormed<NumPyTest<S>, std::enable_if_t<std::is_void_v<DataOf<S>>>>> {
  template <class T>
  static ACTMATH_FORCE_INLINE bool holds(const S& a) {
    return element_type(a).template is<T>();
  }
  template <class T>
  static ACTMATH_FORCE_INLINE View<T> view(const S& a) {
    element_type(a).template require<T>();
    return numpy_view<T>(a);
  }

 private:
  // The start of NumPy's array and of its dtype, which its ABI fixes. pybind11's dtype() would count a reference, and
  // so needs the GIL, which a call is usually bound without.
  using Object = std::remove_pointer_t<Bare<decltype(std::declval<const S&>().ptr())>>;
  struct NumPyType {
    Object head;
    Object* scalar_type;
    char kind, letter, byte_order;
  };
  struct NumPyArray {
    Object head;
    char* data;
    int rank;
    void *shape, *strides, *base;
    const NumPyType* type;
  };

  // For a letter of NumPy's types.
  static ACTMATH_FORCE_INLINE Index bytes_of(char letter) {
    constexpr char kLetters[] = "?bBhHeiIflLqQdg";
    constexpr Index kBytes[] = {1, 1, 1, 2, 2, 2, 4, 4, 4, sizeof(long), sizeof(long), 8, 8, 8, sizeof(long double)};
    const char* const found = letter != 0 ? std::strchr(kLetters, letter) : nullptr;
    return found != nullptr ? kBytes[found - kLetters] : 0;
  }

  static ACTMATH_FORCE_INLINE ElementType element_type(const S& a) {
    const NumPyType& type = *reinterpret_cast<const NumPyArray*>(a.ptr())->type;
    const std::uint16_t one = 1;
    const char foreign_order = *reinterpret_cast<const char*>(&one) == 1 ? '>' : '<';
    if (type.byte_order == foreign_order) refuse("View", "the array does not have this CPU's byte order");
    const char kind = type.kind;
    return {kind == 'f'   ? ElementType::kFloat
            : kind == 'i' ? ElementType::kSigned
            : kind == 'u' ? ElementType::kUnsigned
            : kind == 'b' ? ElementType::kBool
                          : ElementType::kOther,
            8 * bytes_of(type.letter)};
  }
};

// nanobind's ndarray, whose strides count elements.
template <class S>
using NdarrayTest =
    IfWellFormed<decltype(&S::shape_ptr), decltype(&S::stride_ptr), decltype(&S::device_type), decltype(&S::nbytes)>;

template <class T, class S>
ACTMATH_FORCE_INLINE View<T> ndarray_view(const S& a) {
  require_host_memory(a.device_type());
  Shape shape, strides;
  for (std::size_t axis = 0; axis < a.ndim(); ++axis) {
    shape.push_back(a.shape_ptr()[axis]);
    strides.push_back(a.stride_ptr()[axis]);
  }
  return {static_cast<T*>(a.data()), shape, strides};
}

template <class S>
struct LibraryTraits<S, IfWellFormed<NdarrayTest<S>, std::enable_if_t<!std::is_void_v<DataOf<S>>>>> {
  static ACTMATH_FORCE_INLINE View<DataOf<S>> view(const S& a) { return ndarray_view<DataOf<S>>(a); }
};

template <class S>
struct LibraryTraits<S, IfWellFormed<NdarrayTest<S>, std::enable_if_t<std::is_void_v<DataOf<S>>>>> {
  template <class T>
  static ACTMATH_FORCE_INLINE bool holds(const S& a) {
    return element_type(a).template is<T>();
  }
  template <class T>
  static ACTMATH_FORCE_INLINE View<T> view(const S& a) {
    static_assert(std::is_const_v<T> || !std::is_const_v<DataOf<S>>, "actmath: an output must not be const");
    element_type(a).template require<T>();
    return ndarray_view<T>(a);
  }

 private:
  static ACTMATH_FORCE_INLINE ElementType element_type(const S& a) {
    return {a.dtype().code, a.dtype().bits, a.dtype().lanes};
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
