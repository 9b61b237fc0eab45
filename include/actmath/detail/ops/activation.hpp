// What the math of an activation provides, and the functors that are made from it.
#pragma once

#include "../elementwise/functor.hpp"

ACTMATH_BEGIN_DETAIL

// An activation at x.
template <class V>
struct Point {
  V value, derivative;
};

// The base of the math F of an activation. For any Vec x, F provides
//   value(x) and derivative(x), or where they share work, point(x), whose unused half the compiler drops;
//   second_derivative(x);
//   derivative_from_output(y), if y determines it.
template <class F>
struct ActivationMath : FunctorDefaults {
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
struct PiecewiseLinear : ActivationMath<F> {
  static constexpr Cost kCost = Cost::kCopy;
  static constexpr bool kHasFlats = true;
  using Patterns = Types<Pattern<0>>;

  template <class V>
  static ACTMATH_INLINE V second_derivative(const V& /*x*/) {
    return 0;
  }
};

template <class Math>
struct FunctorOf : FunctorDefaults {
  static constexpr Cost kCost = Math::kCost;
  static constexpr bool kFewLiveValues = Math::kFewLiveValues;
  static constexpr int kMaxBlockBytes = Math::kMaxBlockBytes;
  using Patterns = typename Math::Patterns;
  Math math;
};

template <class Math>
struct Forward : FunctorOf<Math> {
  static constexpr bool kSums = Math::kSums;
};
template <class Math>
struct Derivative : FunctorOf<Math> {};
template <class Math>
struct Backward : FunctorOf<Math> {};
template <class Math>
struct BackwardFromOutput : FunctorOf<Math> {};

template <class Math, class V>
ACTMATH_INLINE Results<V, 1> apply(const Forward<Math>& functor, const V& x) {
  return {{functor.math.value(x)}};
}

template <class Math, class V>
ACTMATH_INLINE Results<V, 1> apply(const Derivative<Math>& functor, const V& x) {
  return {{functor.math.derivative(x)}};
}

template <class Math, class V>
ACTMATH_INLINE Results<V, 1> apply(const Backward<Math>& functor, const V& x, const V& dy) {
  return {{functor.math.gradient(x, dy)}};
}

template <class Math, class V>
ACTMATH_INLINE Results<V, 1> apply(const BackwardFromOutput<Math>& functor, const V& y, const V& dy) {
  return {{Math::vjp(functor.math.derivative_from_output(y), dy)}};
}

ACTMATH_END_DETAIL
