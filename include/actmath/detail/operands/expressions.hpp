// Lets an op's operator() take any Eigen expression.
#pragma once

#include "../../executor.hpp"
#include "../../operands.hpp"

namespace Eigen {
template <class Scalar, int kRank, int kOptions, class IndexType>
class Tensor;
}

ACTMATH_BEGIN_DETAIL

template <class S>
using TensorExpressionTest = decltype(Eigen::internal::traits<S>::NumDimensions);

template <class Expression>
ACTMATH_FORCE_INLINE auto evaluated(const Expression& x) {
  if constexpr (kIsEigenMatrix<Expression>) {
    return typename Expression::PlainObject(x);
  } else {
    static_assert(kDetected<TensorExpressionTest, Expression>, "actmath: operator() takes an Eigen expression");
    using Traits = Eigen::internal::traits<Expression>;
    return Eigen::Tensor<std::remove_const_t<typename Traits::Scalar>, Traits::NumDimensions, Traits::Layout,
                         typename Traits::Index>(x);
  }
}

// The operand itself if it has storage, or else its value.
template <class Source>
ACTMATH_FORCE_INLINE decltype(auto) stored(const Source& x) {
  if constexpr (kIsEigenMatrix<Source> ? !kHasDirectAccess<Source>
                                       : !kIsTensor<Source> && kDetected<TensorExpressionTest, Source>) {
    return evaluated(x);
  } else {
    return x;
  }
}

// A plain object of x's kind and shape with the scalar Y, not yet filled.
template <class Y, class Source>
ACTMATH_FORCE_INLINE auto plain_like([[maybe_unused]] const Source& x) {
  if constexpr (kind_of<Source>() == SourceKind::kNumber) {
    return Y{};
  } else {
    decltype(evaluated(x.template cast<Y>())) y;
    if constexpr (kIsEigenMatrix<Source>) {
      y.resize(x.rows(), x.cols());
    } else {
      y.resize(x.dimensions());
    }
    return y;
  }
}

// The same with one element along an axis, which need not exist. For a vector it is a number.
template <class Y, class Source>
ACTMATH_FORCE_INLINE auto plain_for_rows([[maybe_unused]] const Source& x, [[maybe_unused]] Index axis) {
  if constexpr (!kIsEigenMatrix<Source>) {
    decltype(evaluated(x.template cast<Y>())) y;
    auto extents = y.dimensions();
    const auto rank = static_cast<Index>(extents.size());
    for (Index k = 0; k < rank; ++k) extents[k] = k == axis || k == axis + rank ? 1 : x.dimension(k);
    y.resize(extents);
    return y;
  } else if constexpr (Source::IsVectorAtCompileTime) {
    return Y{};
  } else {
    constexpr bool kIsArray = std::is_base_of_v<Eigen::ArrayBase<Source>, Source>;
    using Plain = std::conditional_t<kIsArray, Eigen::Array<Y, Eigen::Dynamic, Eigen::Dynamic>,
                                     Eigen::Matrix<Y, Eigen::Dynamic, Eigen::Dynamic>>;
    return axis % 2 == 0 ? Plain(1, x.cols()) : Plain(x.rows(), 1);
  }
}

// Returns y, a plain object of x's kind and shape, from `op.forward(x, between..., y, executor)`.
template <class T, class Op, class Expression, class... Between, UnlessTraced<Expression, Between...> = 0>
auto forward_to_plain(const Op& op, const Expression& x, Executor executor, const Between&... between) {
  using Plain = decltype(evaluated(x));
  static_assert(std::is_same_v<typename Plain::Scalar, T>, "actmath: the operand's scalar type is not the op's");
  if constexpr (!std::is_same_v<typename Plain::Scalar, T>) {
    return Plain();  // spares the user a second error
  } else if constexpr (kIsEigenMatrix<Expression> && kHasDirectAccess<Expression>) {
    Plain y;
    y.resize(x.rows(), x.cols());
    op.forward(x, stored(between)..., y, executor);
    return y;
  } else {
    Plain y = evaluated(x);
    op.forward(y, stored(between)..., y, executor);
    return y;
  }
}

// The ops that can stand inside a formula never come here.
template <class T, class Op, class Expression, class... Between, IfTraced<Expression, Between...> = 0>
Expression forward_to_plain(const Op& /*op*/, const Expression& x, Executor /*executor*/,
                            const Between&... /*between*/) {
  static_assert(kNever<Op>,
                "actmath: Softmax, the norms and MatrixPower cannot stand inside a formula; call the op after the "
                "formula, or write it with reductions, as Softmax is exp(v - log_sum_exp(v))");
  return x;
}

ACTMATH_END_DETAIL
