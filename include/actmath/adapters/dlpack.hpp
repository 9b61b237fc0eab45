// Lets a DLTensor, a DLManagedTensor or a DLManagedTensorVersioned be an operand.
#pragma once

#ifndef DLPACK_DLPACK_H_  // frameworks ship this header under paths of their own
#include <dlpack/dlpack.h>
#endif

#include "../view.hpp"

ACTMATH_BEGIN

/// A call refuses a tensor that is not in the CPU's memory, or whose elements are not of the op's type.
template <>
struct ViewTraits<DLTensor> {
  template <class T>
  static ACTMATH_FORCE_INLINE View<T> view(const DLTensor& t) {
    using Element = std::remove_const_t<T>;
    constexpr Index kBoolCode = 6;  // older headers have no name for it
    constexpr Index kCode = std::is_same_v<Element, bool> ? kBoolCode
                            : detail::kIsBFloat16<T>      ? Index{kDLBfloat}
                            : detail::kIsReal<Element>    ? Index{kDLFloat}
                            : std::is_signed_v<T>         ? Index{kDLInt}
                                                          : Index{kDLUInt};
    constexpr Index kBits = 8 * sizeof(T);
    detail::require_host_memory(static_cast<int>(t.device.device_type));
    if (t.dtype.code != kCode || t.dtype.bits != kBits || t.dtype.lanes != 1) {
      detail::refuse("View", "the tensor has the element type (code ", Index{t.dtype.code}, ", bits ",
                     Index{t.dtype.bits}, ", lanes ", Index{t.dtype.lanes}, "), but the op takes (code ", kCode,
                     ", bits ", kBits, ", lanes 1)");
    }
    T* const data = reinterpret_cast<T*>(static_cast<char*>(t.data) + t.byte_offset);
    Shape shape, strides;
    for (int axis = 0; axis < t.ndim; ++axis) shape.push_back(t.shape[axis]);
    if (t.strides == nullptr) return {data, shape};
    for (int axis = 0; axis < t.ndim; ++axis) strides.push_back(t.strides[axis]);
    return {data, shape, strides};
  }
};

template <>
struct ViewTraits<DLManagedTensor> {
  template <class T>
  static ACTMATH_FORCE_INLINE View<T> view(const DLManagedTensor& t) {
    return t.dl_tensor;
  }
};

#ifdef DLPACK_FLAG_BITMASK_READ_ONLY  // since DLPack 1.0
/// A read-only tensor is refused as an output.
template <>
struct ViewTraits<DLManagedTensorVersioned> {
  template <class T>
  static ACTMATH_FORCE_INLINE View<T> view(const DLManagedTensorVersioned& t) {
    if (t.version.major != DLPACK_MAJOR_VERSION) {
      detail::refuse("View", "the tensor is of DLPack's major version ", Index{t.version.major});
    }
    if (!std::is_const_v<T> && (t.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
      detail::refuse("View", "a read-only tensor cannot be an output");
    }
    return t.dl_tensor;
  }
};
#endif

ACTMATH_END
