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
  static ACTMATH_FORCE_INLINE bool holds(const DLTensor& t) {
    return detail::ElementType{t.dtype.code, t.dtype.bits, t.dtype.lanes}.is<T>();
  }
  template <class T>
  static ACTMATH_FORCE_INLINE View<T> view(const DLTensor& t) {
    detail::require_host_memory(static_cast<int>(t.device.device_type));
    detail::ElementType{t.dtype.code, t.dtype.bits, t.dtype.lanes}.require<T>();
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
  static ACTMATH_FORCE_INLINE bool holds(const DLManagedTensor& t) {
    return ViewTraits<DLTensor>::holds<T>(t.dl_tensor);
  }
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
  static ACTMATH_FORCE_INLINE bool holds(const DLManagedTensorVersioned& t) {
    return t.version.major == DLPACK_MAJOR_VERSION && ViewTraits<DLTensor>::holds<T>(t.dl_tensor);
  }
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
