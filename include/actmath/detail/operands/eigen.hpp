// Where the elements of an Eigen expression with direct access lie.
//
// Some expressions report strides that their elements do not have, such as the diagonal of a strided map, and some have
// no data(). Those that pass their indices on to another expression are therefore followed down to the storage.
#pragma once

#include <Eigen/Core>

#include "../base/detect.hpp"

ACTMATH_BEGIN_DETAIL

// Element (i, j) lies i * down + j * across bytes from the first.
struct Grid {
  const char* first;
  Index down, across;

  [[nodiscard]] ACTMATH_FORCE_INLINE const char* at(Index i, Index j) const { return first + i * down + j * across; }
};

template <class Expression>
using NestedIn = Bare<decltype(std::declval<const Expression&>().nestedExpression())>;

template <class Expression>
inline constexpr bool kIsReshaped = false;
template <class Nested, int kRows, int kCols, int kOrder>
inline constexpr bool kIsReshaped<Eigen::Reshaped<Nested, kRows, kCols, kOrder>> = true;

// Whether there is a reshaped() anywhere beneath an expression.
template <class Expression, class = void>
inline constexpr bool kReshapes = false;
template <class Expression>
inline constexpr bool kReshapes<Expression, std::void_t<NestedIn<Expression>>> =
    kIsReshaped<NestedIn<Expression>> || kReshapes<NestedIn<Expression>>;

struct EigenGrid {
  template <class Expression>
  static ACTMATH_CALL_INLINE Grid of(const Expression& x) {
    if constexpr (kReshapes<Expression>) {  // a block, whose data() follows from the strides beneath it
      const Grid nested = of(x.nestedExpression());
      return {nested.at(x.startRow(), x.startCol()), nested.down, nested.across};
    } else {
      constexpr Index kSize = sizeof(typename Expression::Scalar);
      return {reinterpret_cast<const char*>(x.data()), x.rowStride() * kSize, x.colStride() * kSize};
    }
  }

  // It has direct access only where the elements beneath it follow each other at one distance. Eigen 3.4.0 leaves that
  // distance out of the outer stride.
  template <class Nested, int kRows, int kCols, int kOrder>
  static ACTMATH_FORCE_INLINE Grid of(const Eigen::Reshaped<Nested, kRows, kCols, kOrder>& x) {
    const Grid nested = of(x.nestedExpression());
    const Index step = Nested::IsRowMajor ? nested.across : nested.down;
    return kOrder == Eigen::RowMajor ? Grid{nested.first, step * x.cols(), step}
                                     : Grid{nested.first, step, step * x.rows()};
  }

  template <class Nested>
  static ACTMATH_FORCE_INLINE Grid of(const Eigen::ArrayWrapper<Nested>& x) {
    return of(x.nestedExpression());
  }
  template <class Nested>
  static ACTMATH_FORCE_INLINE Grid of(const Eigen::MatrixWrapper<Nested>& x) {
    return of(x.nestedExpression());
  }
  template <class Nested>
  static ACTMATH_FORCE_INLINE Grid of(const Eigen::NestByValue<Nested>& x) {
    return of(static_cast<const Nested&>(x));
  }

  template <class Nested>
  static ACTMATH_FORCE_INLINE Grid of(const Eigen::Transpose<Nested>& x) {
    const Grid nested = of(x.nestedExpression());
    return {nested.first, nested.across, nested.down};
  }

  template <class Nested, int kIndex>
  static ACTMATH_FORCE_INLINE Grid of(const Eigen::Diagonal<Nested, kIndex>& x) {
    const Grid nested = of(x.nestedExpression());
    const Index index = x.size() > 0 ? x.index() : 0;
    return {index > 0 ? nested.at(0, index) : nested.at(-index, 0), nested.down + nested.across, 0};
  }

  // It has direct access only where both lists of indices have a constant step.
  template <class Nested, class Rows, class Cols>
  static ACTMATH_FORCE_INLINE Grid of(const Eigen::IndexedView<Nested, Rows, Cols>& x) {
    const Grid nested = of(x.nestedExpression());
    if (x.size() == 0) return nested;
    const Index row = x.rowIndices()[0];
    const Index col = x.colIndices()[0];
    return {nested.at(row, col), nested.down * (x.rows() > 1 ? x.rowIndices()[1] - row : 1),
            nested.across * (x.cols() > 1 ? x.colIndices()[1] - col : 1)};
  }

  // One part of each element, as from real() and imag().
  template <class... Parameters>
  static ACTMATH_FORCE_INLINE Grid of(const Eigen::CwiseUnaryView<Parameters...>& x) {
    Grid grid = of(x.nestedExpression());
    if (x.size() == 0) return grid;
    auto& whole =
        *reinterpret_cast<typename Bare<decltype(x.nestedExpression())>::Scalar*>(const_cast<char*>(grid.first));
    grid.first = reinterpret_cast<const char*>(&x.functor()(whole));
    return grid;
  }
};

ACTMATH_END_DETAIL
