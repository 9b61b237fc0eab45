// What the formula of an activation provides, and the passes that are made from it.
#pragma once

#include "../elementwise/functor.hpp"

ACTMATH_BEGIN_DETAIL

// An activation at x.
template <class V>
struct Point {
  V value, derivative;
};

// The base of a formula F. For any Vec x, F provides
//   value(x) and derivative(x), or where they share work, point(x), whose unused half the compiler drops;
//   second_derivative(x);
//   derivative_from_output(y), if y determines it.
template <class F>
struct ActivationFormula : PassDefaults {
  // Whether a derivative of 0 stops the gradient, which is then +0 whatever dy holds.
  static constexpr bool kHasFlats = false;

  // Refuses parameters under which y does not tell the derivative.
  static ACTMATH_INLINE void check_invertible(const char* /*op*/) {}

  // A copy that refers to nothing else.
  [[nodiscard]] ACTMATH_INLINE F kept() const { return self(); }

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    return self().point(x).value;
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative(const V& x) const {
    return self().point(x).derivative;
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> point(const V& x) const {
    return {self().value(x), self().derivative(x)};
  }

  template <class V>
  static ACTMATH_INLINE V vjp(const V& derivative, const V& dy) {
    if constexpr (F::kHasFlats) return zero_where(derivative == 0, dy * derivative);
    return dy * derivative;
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V gradient(const V& x, const V& dy) const {
    return vjp(self().derivative(x), dy);
  }

 private:
  [[nodiscard]] ACTMATH_INLINE const F& self() const { return static_cast<const F&>(*this); }
};

// The base of one that is made of straight pieces, and as fast as a copy.
template <class F>
struct PiecewiseLinear : ActivationFormula<F> {
  static constexpr Cost kCost = Cost::kCopy;
  static constexpr bool kHasFlats = true;
  using Patterns = Types<Pattern<0>>;

  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& /*x*/) {
    return 0;
  }
};

template <class Formula>
struct PassOf : PassDefaults {
  static constexpr Cost kCost = Formula::kCost;
  static constexpr bool kFewLiveValues = Formula::kFewLiveValues;
  static constexpr int kMaxBlockBytes = Formula::kMaxBlockBytes;
  using Patterns = typename Formula::Patterns;
  Formula formula;
};

template <class Formula>
struct Forward : PassOf<Formula> {
  static constexpr bool kSums = Formula::kSums;
};
template <class Formula>
struct Derivative : PassOf<Formula> {};
template <class Formula>
struct Backward : PassOf<Formula> {};
template <class Formula>
struct BackwardFromOutput : PassOf<Formula> {};

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const Forward<Formula>& pass, const V& x) {
  return {{pass.formula.value(x)}};
}

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const Derivative<Formula>& pass, const V& x) {
  return {{pass.formula.derivative(x)}};
}

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const Backward<Formula>& pass, const V& x, const V& dy) {
  return {{pass.formula.gradient(x, dy)}};
}

template <class Formula, class V>
ACTMATH_INLINE Results<V, 1> apply(const BackwardFromOutput<Formula>& pass, const V& y, const V& dy) {
  return {{Formula::vjp(pass.formula.derivative_from_output(y), dy)}};
}

ACTMATH_END_DETAIL
