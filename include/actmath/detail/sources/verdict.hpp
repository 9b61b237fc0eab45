// Recognises the objects that a View can be made from, without including their headers.
#pragma once

#include <Eigen/Core>

#include "detect.hpp"

ACTMATH_BEGIN_DETAIL

template <class S>
using DenseTest = decltype(S::IsVectorAtCompileTime);
template <class S>
using DirectAccessTest = std::enable_if_t<(S::Flags & Eigen::DirectAccessBit) != 0>;
template <class S>
using DataOf = std::remove_pointer_t<decltype(std::declval<S&>().data())>;
template <class S>
using TensorTest = std::void_t<DataOf<S>, decltype(S::Layout), decltype(std::declval<S&>().dimension(0))>;
template <class S>
using RangeTest = std::void_t<DataOf<S>, decltype(std::declval<S&>().size())>;
template <class S>
using SpanTest = typename S::element_type;
template <class S>
using TensorMapTest = typename S::StoragePointerType;

template <class Source>
inline constexpr bool kIsDense = kDetected<DenseTest, Source>;
template <class Source>
inline constexpr bool kIsTensor = kDetected<TensorTest, Source>;

template <class Source, class S = Bare<Source>, std::enable_if_t<kIsDense<S>, int> = 0>
auto element_of()
    -> std::conditional_t<std::is_const_v<std::remove_reference_t<Source>> || (S::Flags & Eigen::LvalueBit) == 0,
                          const typename S::Scalar, typename S::Scalar>*;
template <class Source, std::enable_if_t<!kIsDense<Source>, int> = 0>
DataOf<Source>* element_of();

// The scalar of a source, const where the source does not allow writing.
template <class Source>
using ElementOf = std::remove_pointer_t<decltype(element_of<Source>())>;

template <class Source>
constexpr bool owns_its_data() {
  using S = Bare<Source>;
  if constexpr (kIsDense<S>) return std::is_base_of_v<Eigen::PlainObjectBase<S>, S>;
  return !kDetected<SpanTest, S> && !kDetected<TensorMapTest, S>;
}

enum class Verdict { kNoSource, kFits, kNoStorage, kWrongScalar, kConstOutput, kTemporaryOutput };

// Whether a `Source&&` can be viewed as elements of type T, or why not.
template <class T, class Source>
constexpr Verdict verdict() {
  if constexpr (kIsDense<Source> && !kDetected<DirectAccessTest, Source>) {
    return Verdict::kNoStorage;
  } else if constexpr (kIsDense<Source> || kIsTensor<Source> || kDetected<RangeTest, Source>) {
    using Element = ElementOf<Source>;
    if (!std::is_same_v<const Element, const T>) return Verdict::kWrongScalar;
    if (std::is_const_v<T>) return Verdict::kFits;
    if (std::is_const_v<Element>) return Verdict::kConstOutput;
    return owns_its_data<Source>() && !std::is_lvalue_reference_v<Source> ? Verdict::kTemporaryOutput : Verdict::kFits;
  } else {
    return Verdict::kNoSource;
  }
}

template <Verdict kVerdict, class T, class Source, class Tag = int>
using When = std::enable_if_t<verdict<T, Source>() == kVerdict, Tag>;

ACTMATH_END_DETAIL
