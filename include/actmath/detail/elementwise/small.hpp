// An element-wise op's operator() on numbers, packets and small Eigen objects, which needs no view and no check.
#pragma once

#include <tuple>

#include "../operands/expressions.hpp"
#include "few.hpp"

ACTMATH_BEGIN_DETAIL

template <class S>
inline constexpr bool kIsNumber = kind_of<S>() == SourceKind::kNumber;

// The most elements that an Eigen object may have room for, to count as small.
inline constexpr int kMaxSmall = 128;

template <class S>
using SmallTest = std::enable_if_t<(S::MaxSizeAtCompileTime > 0 && S::MaxSizeAtCompileTime <= kMaxSmall)>;

// Whether an operand beside the first is a number, or has the first's shape as their types show.
template <class First, class S>
constexpr bool fits_small() {
  if constexpr (kIsNumber<S> || kIsNumber<First> || !kIsEigenMatrix<S>) {
    return kIsNumber<S>;
  } else {
    constexpr auto kRank = [](int size, bool is_vector) { return is_vector && size != 1 ? 1 : 2; };
    return int{S::SizeAtCompileTime} == First::SizeAtCompileTime && S::SizeAtCompileTime > 0 &&
           kRank(S::SizeAtCompileTime, S::IsVectorAtCompileTime) ==
               kRank(First::SizeAtCompileTime, First::IsVectorAtCompileTime) &&
           (S::IsVectorAtCompileTime || int{S::RowsAtCompileTime} == First::RowsAtCompileTime);
  }
}

// Whether these operands of an op can go to evaluate_small.
template <class First, class... Rest>
constexpr bool are_small() {
  if (kReshapes<First> || (kReshapes<Rest> || ...)) return false;  // Eigen 3.4.0 misreads parts of those
  if constexpr (kIsNumber<First> || kDetected<SmallTest, First>) return (fits_small<First, Rest>() && ...);
  return false;
}

template <class S>
using BlockTest = decltype(std::declval<const S&>().startRow());

// Whether an Eigen object's elements lie side by side from data() on, in the order of the result.
template <class S, class Result>
constexpr bool is_in_order() {
  if constexpr (std::is_same_v<S, typename S::PlainObject>) {
    return S::IsVectorAtCompileTime || bool{S::IsRowMajor} == bool{Result::IsRowMajor};
  } else {
    const bool has_data = kDetected<BlockTest, S> || !kDetected<NestedIn, S>;
    return kHasDirectAccess<S> && has_data && S::IsVectorAtCompileTime && S::InnerStrideAtCompileTime == 1;
  }
}

// The type in which an operand S reaches the loop, as an input of type X in an op that computes in T.
template <class X, class T, class S>
using ElementFor = std::conditional_t<kIsNumber<S> && !std::is_same_v<S, X>, T, StorageOf<X>>;

// The elements of an operand, as neighbours in the order of the result.
template <class X, class T, class Result, class S>
ACTMATH_FORCE_INLINE decltype(auto) in_order(const S& x) {
  if constexpr (std::is_same_v<S, X>) {
    return x;
  } else if constexpr (kIsNumber<S>) {
    static_assert(std::is_arithmetic_v<S> && kIsReal<X>, "actmath: the operand's scalar type is not the op's");
    return static_cast<T>(static_cast<double>(x));
  } else {
    static_assert(std::is_same_v<typename S::Scalar, X>, "actmath: the operand's scalar type is not the op's");
    if constexpr (!std::is_same_v<typename S::Scalar, X>) {
      return X{};  // spares the user a second error
    } else if constexpr (is_in_order<S, Result>()) {
      return x;
    } else if constexpr (S::IsVectorAtCompileTime) {
      return evaluated(x);
    } else {
      return decltype(evaluated(std::declval<Result>().template cast<X>()))(x);
    }
  }
}

template <class S>
ACTMATH_FORCE_INLINE auto* elements_of(const S& x) {
  if constexpr (kIsEigenMatrix<S>) {
    return reinterpret_cast<StorageOf<typename S::Scalar>*>(const_cast<typename S::Scalar*>(x.data()));
  } else {
    return reinterpret_cast<StorageOf<S>*>(const_cast<S*>(&x));
  }
}

template <unsigned kConstant, class First>
ACTMATH_FORCE_INLINE auto extent_of([[maybe_unused]] const First& first) {
  if constexpr (kIsNumber<First>) {
    return FixedFew<1>{};
  } else if constexpr (First::SizeAtCompileTime > 0) {
    return FixedFew<First::SizeAtCompileTime, kConstant>{};
  } else {
    return Few{static_cast<int>(first.size()), kConstant};
  }
}

// Output k among one or several.
template <int k, class Outputs>
ACTMATH_FORCE_INLINE auto& output_of(Outputs& outputs) {
  if constexpr (kIsNumber<Outputs> || kIsEigenMatrix<Outputs>) {
    return outputs;
  } else {
    return std::get<k>(outputs);
  }
}

template <class Y, class Functor, class... X, int... kIn, int... kOut, class First, class... Operands>
ACTMATH_FORCE_INLINE auto small_outputs(const Functor& functor, Types<X...> /*unused*/, Indices<kIn...> /*unused*/,
                                        Indices<kOut...> /*unused*/, const First& first, const Operands&... each) {
  using T = std::common_type_t<ComputeOf<Y>, ComputeOf<X>...>;
  using Result = decltype(plain_like<Y>(first));
  std::conditional_t<sizeof...(kOut) == 1, Result, std::tuple<Repeat<Result, kOut>...>> y;
  if constexpr (!kIsNumber<First>) (output_of<kOut>(y).resize(first.rows(), first.cols()), ...);
  run_few<Types<ElementFor<X, T, Operands>...>, Types<Repeat<StorageOf<Y>, kOut>...>>(
      functor, extent_of<((kIsNumber<Operands> ? 1U << kIn : 0) | ...)>(first),
      elements_of(in_order<X, T, Result>(each))..., elements_of(output_of<kOut>(y))...);
  return y;
}

// The outputs of a functor, as plain objects of the first operand's kind and shape: one, or a std::tuple of several. X
// are the types of the inputs' elements, and Y is that of the outputs'.
template <class Y, int kOutputs, class... X, class Functor, class First, class... Rest>
ACTMATH_FORCE_INLINE auto evaluate_small(const Functor& functor, const First& first, const Rest&... rest) {
  return small_outputs<Y>(functor, Types<X...>{}, MakeIndices<sizeof...(X)>{}, MakeIndices<kOutputs>{}, first, first,
                          rest...);
}

template <class T, class Functor, int... k, class Packet, class... Packets>
ACTMATH_FORCE_INLINE Packet packet_output(const Functor& functor, Indices<k...> /*unused*/, const Packet& /*unused*/,
                                          const Packets&... each) {
  constexpr int kCount = Eigen::internal::unpacket_traits<Packet>::size;
  T values[sizeof...(k)][kCount];
  (Eigen::internal::pstoreu(values[k], each), ...);
  run_few<Types<Repeat<StorageOf<T>, k>...>, Types<StorageOf<T>>>(functor, FixedFew<kCount>{},
                                                                  elements_of(*values[k])..., elements_of(*values[0]));
  return Eigen::internal::ploadu<Packet>(values[0]);
}

// The one output of a functor, for Eigen's unaryExpr and binaryExpr.
template <class T, class Functor, class Packet, class... Rest>
ACTMATH_FORCE_INLINE Packet evaluate_packets(const Functor& functor, const Packet& first, const Rest&... rest) {
  return packet_output<T>(functor, MakeIndices<1 + sizeof...(Rest)>{}, first, first, rest...);
}

ACTMATH_END_DETAIL

ACTMATH_BEGIN

namespace detail {

// What Eigen asks of a functor. It is the base of a public type, so it stands outside the namespace of the build flags.
template <bool kTakesPackets = true>
struct EigenFunctorTraits {
  enum { Cost = 20, PacketAccess = kTakesPackets, IsRepeatable = 1 };
};

}  // namespace detail

ACTMATH_END

// Lets unaryExpr and binaryExpr use the packetOp of the op template `Op`. It stands outside every namespace.
#define ACTMATH_VECTORISES(Op)                                                                                         \
  template <class T>                                                                                                   \
  struct Eigen::internal::functor_traits<ACTMATH_NAMESPACE::Op<T>> : ACTMATH_NAMESPACE::detail::EigenFunctorTraits<> { \
  }
