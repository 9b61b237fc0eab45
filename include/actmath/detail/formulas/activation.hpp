// What a formula of one input provides, and the passes that are made from it.
#pragma once

#include "../engine/pass.hpp"

ACTMATH_BEGIN_DETAIL

template <class Formula>
struct PassOf : PassDefaults {
  static constexpr Cost kCost = Formula::kCost;
  using Patterns = typename Formula::Patterns;
  Formula formula;
};

template <class Formula>
struct Forward : PassOf<Formula> {};
template <class Formula>
struct Backward : PassOf<Formula> {};
template <class Formula>
struct BackwardFromOutput : PassOf<Formula> {};

// An activation at x.
template <class V>
struct Point {
  V y, slope;
};

// A formula overloads either the first two of these, or, where they share work, the third. The compiler then drops
// the field that a pass does not read.
template <class Formula, class V>
ACTMATH_INLINE V value_at(const Formula& f, const V& x) {
  return evaluate(f, x).y;
}

template <class Formula, class V>
ACTMATH_INLINE V slope_at(const Formula& f, const V& x) {
  return evaluate(f, x).slope;
}

template <class Formula, class V>
ACTMATH_INLINE Point<V> evaluate(const Formula& f, const V& x) {
  return {value_at(f, x), slope_at(f, x)};
}

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const Forward<Formula>& pass, const V& x) {
  return {{value_at(pass.formula, x)}};
}

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const Backward<Formula>& pass, const V& x, const V& dy) {
  return {{dy * slope_at(pass.formula, x)}};
}

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const BackwardFromOutput<Formula>& pass, const V& y, const V& dy) {
  return {{dy * slope_from_output(pass.formula, y)}};
}

ACTMATH_END_DETAIL
