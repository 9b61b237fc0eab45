// Lets a tensor of libtorch be an operand, and at::Half and at::BFloat16 be element types.
#pragma once

#include <ATen/core/Tensor.h>

#include "../view.hpp"

ACTMATH_BEGIN

template <>
struct StorageTraits<at::Half> {
  using type = Eigen::half;
};
template <>
struct StorageTraits<at::BFloat16> {
  using type = Eigen::bfloat16;
};

/// A call refuses a tensor that is not strided, not on the CPU, or not of the op's element type. Autograd does not see
/// what the call reads or writes.
template <>
struct ViewTraits<at::Tensor> {
  template <class T>
  static ACTMATH_FORCE_INLINE View<T> view(const at::Tensor& t) {
    using Element = std::remove_const_t<T>;
    using Half = std::conditional_t<detail::kIsBFloat16<T>, at::BFloat16, at::Half>;
    constexpr at::ScalarType kType =
        c10::CppTypeToScalarType<std::conditional_t<detail::kIs16Bit<Element>, Half, Element>>::value;
    if (!t.defined()) detail::refuse("View", "the tensor is undefined");
    if (!t.is_cpu()) detail::refuse("View", "the tensor is not on the CPU, but on ", t.device().str().c_str());
    if (t.layout() != at::kStrided || t.is_nested()) detail::refuse("View", "the tensor is not strided");
    if (t.is_neg()) detail::refuse("View", "the tensor is a negated view; pass resolve_neg() of it");
    if (t.scalar_type() != kType) {
      detail::refuse("View", "the tensor holds ", at::toString(t.scalar_type()), ", but the op takes ",
                     at::toString(kType));
    }
    if constexpr (std::is_const_v<T>) {
      return {static_cast<T*>(t.const_data_ptr()), t.sizes(), t.strides()};
    } else {
      return {static_cast<T*>(t.mutable_data_ptr()), t.sizes(), t.strides()};
    }
  }
};

ACTMATH_END
