// Lets a tensor of libtorch be an operand, and at::Half and at::BFloat16 be element types.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/GradMode.h>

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

namespace detail {

// The one element of a ZeroTensor, which has no memory of its own.
alignas(8) ACTMATH_HIDDEN inline constexpr unsigned char kZeroElement[8] = {};

}  // namespace detail

/// A call refuses a tensor that is not strided, not on the CPU, or not of the op's element type. Autograd records no
/// call, so a tensor that requires a gradient is refused while grad mode is on. An output's version is raised, so
/// autograd refuses a saved value that has been overwritten. A ZeroTensor, which it may pass as dy, is read as zeros.
template <>
struct ViewTraits<at::Tensor> {
  template <class T, class Element = std::remove_const_t<T>>
  static ACTMATH_FORCE_INLINE constexpr at::ScalarType type_of() {
    using Half = std::conditional_t<detail::kIsBFloat16<T>, at::BFloat16, at::Half>;
    return c10::CppTypeToScalarType<std::conditional_t<detail::kIs16Bit<Element>, Half, Element>>::value;
  }

  template <class T>
  static ACTMATH_FORCE_INLINE bool holds(const at::Tensor& t) {
    return t.defined() && t.scalar_type() == type_of<T>();
  }

  template <class T>
  static ACTMATH_FORCE_INLINE View<T> view(const at::Tensor& t) {
    if (!t.defined()) detail::refuse("View", "the tensor is undefined");
    if (!t.is_cpu()) detail::refuse("View", "the tensor is not on the CPU, but on ", t.device().str().c_str());
    if (t.layout() != at::kStrided || t.is_nested()) detail::refuse("View", "the tensor is not strided");
    if (t.is_neg()) detail::refuse("View", "the tensor is a negated view; pass resolve_neg() of it");
    if (t.requires_grad() && c10::GradMode::is_enabled()) {
      detail::refuse("View",
                     "the tensor requires a gradient, but autograd cannot record this call; pass detach() of it, ",
                     "or make the call in a custom function, derived from torch::autograd::Function");
    }
    if (!holds<T>(t)) {
      detail::refuse("View", "the tensor holds ", at::toString(t.scalar_type()), ", but the op takes ",
                     at::toString(type_of<T>()));
    }
    if constexpr (std::is_const_v<T>) {
      if (!t._is_zerotensor()) return {static_cast<T*>(t.const_data_ptr()), t.sizes(), t.strides()};
      Strides none;
      while (none.rank() < t.dim()) none.push_back(0);
      return {reinterpret_cast<T*>(detail::kZeroElement), t.sizes(), none};
    } else {
      if (t._is_zerotensor()) detail::refuse("View", "a ZeroTensor cannot be an output");
      if (!t.is_inference()) t.unsafeGetTensorImpl()->bump_version();  // which such a tensor lacks
      return {static_cast<T*>(t.mutable_data_ptr()), t.sizes(), t.strides()};
    }
  }
};

ACTMATH_END
