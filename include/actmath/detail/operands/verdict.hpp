// Decides how an object is read as an operand, or why it cannot be.
#pragma once

#include "../../executor.hpp"
#include "../../view_traits.hpp"
#include "../base/storage.hpp"
#include "plain_range.hpp"

ACTMATH_BEGIN_DETAIL

template <class Source>
using TraitsView = decltype(ViewTraits<Bare<Source>>::view(std::declval<Source&>()));
template <class Source, class T>
using UntypedTraitsView = decltype(ViewTraits<Bare<Source>>::template view<T>(std::declval<Source&>()));
template <class Source, class T>
using ConversionTest = decltype(std::declval<Source>().operator View<T>());
template <class T>
void is_view(const View<T>*);
template <class S>
using ViewTest = decltype(detail::is_view(std::declval<S*>()));

// kUntyped has ViewTraits that check the element type at run time.
enum class SourceKind { kUnknown, kNumber, kTraits, kUntyped, kDense, kTensor, kRange, kArray };

template <class Source>
constexpr SourceKind kind_of() {
  using S = Bare<Source>;
  if constexpr (std::is_arithmetic_v<S> || kIsReal<S>) {
    return SourceKind::kNumber;
  } else if constexpr (std::extent_v<S> > 0) {
    return SourceKind::kArray;
  } else if constexpr (kDetected<TraitsView, S>) {
    return SourceKind::kTraits;
  } else if constexpr (kDetected<UntypedTraitsView, S, float>) {
    return SourceKind::kUntyped;
  } else if constexpr (kIsEigenMatrix<S>) {
    return SourceKind::kDense;
  } else if constexpr (kIsTensor<S>) {
    return SourceKind::kTensor;
  } else {
    return kDetected<PlainRangeTest, S> ? SourceKind::kRange : SourceKind::kUnknown;
  }
}

// Returns a pointer to the source's element type, which is const where the source does not allow writing.
template <class Source>
auto element_pointer() {
  using S = std::remove_reference_t<Source>;
  constexpr SourceKind kKind = kind_of<S>();
  if constexpr (kKind == SourceKind::kNumber || kKind == SourceKind::kArray) {
    return static_cast<std::remove_all_extents_t<S>*>(nullptr);
  } else if constexpr (kKind == SourceKind::kTraits) {
    return static_cast<DataOf<TraitsView<S>>*>(nullptr);
  } else if constexpr (kKind == SourceKind::kDense) {
    constexpr bool kReadOnly = std::is_const_v<S> || (S::Flags & Eigen::LvalueBit) == 0;
    return static_cast<std::conditional_t<kReadOnly, const typename S::Scalar, typename S::Scalar>*>(nullptr);
  } else {
    return static_cast<DataOf<S>*>(nullptr);
  }
}
template <class Source>
using ElementOf = std::remove_pointer_t<decltype(element_pointer<Source>())>;

template <class Source>
inline constexpr bool kIsTyped = kind_of<Source>() != SourceKind::kUnknown&& kind_of<Source>() != SourceKind::kUntyped;

template <class S>
using SpanTest = typename S::element_type;
template <class S>
using TensorMapTest = typename S::StoragePointerType;
template <class S>
using WritableIfConstTest = std::enable_if_t<!std::is_const_v<DataOf<TraitsView<const S>>>>;

template <class S>
constexpr bool owns_its_data() {
  if constexpr (kind_of<S>() == SourceKind::kDense) return std::is_base_of_v<Eigen::PlainObjectBase<S>, S>;
  return !kDetected<SpanTest, S> && !kDetected<TensorMapTest, S> && !kDetected<WritableIfConstTest, S>;
}

// kOther is for what becomes a View in another way, and for an executor, which another overload may want.
enum class Verdict { kOther, kFits, kUnknownLayout, kNoStorage, kWrongScalar, kConstOutput, kTemporaryOutput };

// Whether a `Source&&` can be viewed as elements of type T, or why not.
template <class T, class Source>
constexpr Verdict verdict() {
  using S = Bare<Source>;
  if constexpr (kDetected<ViewTest, S> || kDetected<ConversionTest, Source, T>) {
    return Verdict::kOther;
  } else if constexpr (kind_of<S>() == SourceKind::kUnknown) {
    return std::is_convertible_v<Source, Executor> ? Verdict::kOther : Verdict::kUnknownLayout;
  } else if constexpr (kind_of<S>() == SourceKind::kUntyped ||
                       (std::is_arithmetic_v<S> && std::is_const_v<T> && kIsReal<std::remove_const_t<T>>)) {
    return Verdict::kFits;
  } else if constexpr (kind_of<S>() == SourceKind::kDense && !kHasDirectAccess<S>) {
    return Verdict::kNoStorage;
  } else {
    using Element = ElementOf<Source>;
    if (!std::is_same_v<const Element, const T>) return Verdict::kWrongScalar;
    if (std::is_const_v<T>) return Verdict::kFits;
    if (std::is_const_v<Element>) return Verdict::kConstOutput;
    return owns_its_data<S>() && !std::is_lvalue_reference_v<Source> ? Verdict::kTemporaryOutput : Verdict::kFits;
  }
}

template <Verdict kVerdict, class T, class Source>
using When = std::enable_if_t<verdict<T, Source>() == kVerdict, int>;

ACTMATH_END_DETAIL
