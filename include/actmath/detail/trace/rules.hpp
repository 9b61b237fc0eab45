// The steps that a user's formula is made of. A rule has
//   value(arguments...);
//   pull<k>(d, at, arguments...): d times the derivative by argument k, where `at` is what the step gave;
//   passes<k>(at, arguments...): the lanes in which argument k has any effect, if that is not all;
//   curvature<kMoves...>(y1, at, arguments..., tangents...): the terms of y'' that are products of first derivatives,
//     if there are any. y1 is y', and kMoves tells the arguments that are no constants.
#pragma once

#include "../formulas/activation.hpp"
#include "../formulas/pow.hpp"

ACTMATH_BEGIN_DETAIL

namespace trace {

struct AllLanes {};

template <class V>
struct Outcome {
  V value;
};

struct Rule {
  static constexpr Cost kCost = Cost::kCopy;
  static constexpr bool kIsCondition = false;
  static constexpr bool kIsCurved = false;
  static constexpr bool kHasPoint = false;  // whether point() gives the value and the derivative at once

  template <int k, class... Any>
  static ACTMATH_INLINE AllLanes passes(const Any&... /*unused*/) {
    return {};
  }
};

struct Curved : Rule {
  static constexpr bool kIsCurved = true;
};

struct Add : Rule {
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b) {
    return a + b;
  }
  template <int k, class V, class... Any>
  static ACTMATH_INLINE V pull(const V& d, const Any&... /*unused*/) {
    return d;
  }
};

struct Subtract : Rule {
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b) {
    return a - b;
  }
  template <int k, class V, class... Any>
  static ACTMATH_INLINE V pull(const V& d, const Any&... /*unused*/) {
    return k == 0 ? d : -d;
  }
};

struct Negate : Rule {
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return -a;
  }
  template <int k, class V, class... Any>
  static ACTMATH_INLINE V pull(const V& d, const Any&... /*unused*/) {
    return -d;
  }
};

struct Multiply : Curved {
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b) {
    return a * b;
  }
  template <int k, class V>
  static ACTMATH_INLINE V pull(const V& d, const Outcome<V>& /*at*/, const V& a, const V& b) {
    return d * (k == 0 ? b : a);
  }
  template <bool kA, bool kB, class V>
  static ACTMATH_INLINE V curvature(const V& /*y1*/, const Outcome<V>& /*at*/, const V& /*a*/, const V& /*b*/,
                                    const V& a1, const V& b1) {
    return kA && kB ? a1 * b1 * 2 : 0;
  }
};

struct MultiplyAdd : Curved {
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b, const V& c) {
    return strict_fma(a, b, c);
  }
  template <int k, class V>
  static ACTMATH_INLINE V pull(const V& d, const Outcome<V>& at, const V& a, const V& b, const V& /*c*/) {
    return k == 2 ? d : Multiply::pull<k>(d, at, a, b);
  }
  template <bool kA, bool kB, bool kC, class V>
  static ACTMATH_INLINE V curvature(const V& y1, const Outcome<V>& at, const V& a, const V& b, const V& /*c*/,
                                    const V& a1, const V& b1, const V& /*c1*/) {
    return Multiply::curvature<kA, kB>(y1, at, a, b, a1, b1);
  }
};

struct Divide : Curved {
  static constexpr Cost kCost = Cost::kExp;
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b) {
    return a / b;
  }
  template <int k, class V>
  static ACTMATH_INLINE V pull(const V& d, const Outcome<V>& at, const V& /*a*/, const V& b) {
    return k == 0 ? d / b : -(d / b) * at.value;
  }
  template <bool kA, bool kB, class V>
  static ACTMATH_INLINE V curvature(const V& y1, const Outcome<V>& /*at*/, const V& /*a*/, const V& b, const V& /*a1*/,
                                    const V& b1) {
    return kB ? y1 * (b1 / b) * -2 : 0;
  }
};

struct SquareRoot : Curved {
  static constexpr Cost kCost = Cost::kExp;
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return sqrt(a);
  }
  template <int k, class V>
  static ACTMATH_INLINE V pull(const V& d, const Outcome<V>& at, const V& /*a*/) {
    return d / (at.value + at.value);
  }
  template <bool kA, class V>
  static ACTMATH_INLINE V curvature(const V& y1, const Outcome<V>& at, const V& /*a*/, const V& /*a1*/) {
    return -y1 * (y1 / at.value);
  }
};

struct Logarithm : Curved {
  static constexpr Cost kCost = Cost::kPow;
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return logarithm(a);
  }
  template <int k, class V>
  static ACTMATH_INLINE V pull(const V& d, const Outcome<V>& /*at*/, const V& a) {
    return d / a;
  }
  template <bool kA, class V, class... Any>
  static ACTMATH_INLINE V curvature(const V& y1, const Any&... /*unused*/) {
    return -y1 * y1;
  }
};

struct Raise : Curved {
  static constexpr Cost kCost = Cost::kPow;
  template <class V>
  static ACTMATH_INLINE V value(const V& x, const V& e) {
    return apply(PowForward{}, x, e).of[0];
  }
  template <int k, class V>
  static ACTMATH_INLINE V pull(const V& d, const Outcome<V>& /*at*/, const V& x, const V& e) {
    return apply(PowBackward{{}, k == 0, k == 1}, x, e, d).of[k];
  }

  // e (e - 1) x^(e - 2) x'^2 + 2 x^(e - 1) (1 + e ln(x)) x' e' + x^e ln(x)^2 e'^2
  template <bool kX, bool kE, class V>
  static ACTMATH_INLINE V curvature(const V& /*y1*/, const Outcome<V>& at, const V& x, const V& e, const V& x1,
                                    const V& e1) {
    V sum(0);
    if constexpr (kX) sum = zero_where(e == 0, pull<0>(e * x1 * x1, at, x, e - 1));
    if constexpr (kE) {
      const V log = logarithm(x);
      sum = sum + zero_where(at.value == 0, at.value * log * log * e1 * e1);
      if constexpr (kX) sum = sum + value(x, e - 1) * fma(e, log, 1) * x1 * e1 * 2;
    }
    return sum;
  }
};

struct Magnitude : Rule {
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return abs(a);
  }
  template <int k, class V>
  static ACTMATH_INLINE V pull(const V& d, const Outcome<V>& /*at*/, const V& a) {
    return flip_sign(d, a);
  }
  template <int k, class V>
  static ACTMATH_INLINE auto passes(const Outcome<V>& /*at*/, const V& a) {
    return !(a == 0);
  }
};

// A rule whose value is one of its arguments.
struct Pick : Rule {
  template <int k, class V, class... Any>
  static ACTMATH_INLINE V pull(const V& d, const Any&... /*unused*/) {
    return d;
  }
};

struct Select : Pick {
  template <class V>
  static ACTMATH_INLINE V value(const typename V::Mask& condition, const V& a, const V& b) {
    return select(condition, a, b);
  }
  template <int k, class V>
  static ACTMATH_INLINE auto passes(const Outcome<V>& /*at*/, const typename V::Mask& condition, const V& /*a*/,
                                    const V& /*b*/) {
    return k == 1 ? condition : !condition;
  }
};

// A tie gives the first argument, and a NaN on either side comes out.
template <bool kLargest>
struct Extreme : Pick {
  template <class V>
  static ACTMATH_INLINE auto takes_first(const V& a, const V& b) {
    return (kLargest ? a >= b : a <= b) | !(a == a);
  }  // NOLINT(misc-redundant-expression)
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b) {
    return select(takes_first(a, b), a, b);
  }
  template <int k, class V>
  static ACTMATH_INLINE auto passes(const Outcome<V>& /*at*/, const V& a, const V& b) {
    return k == 0 ? takes_first(a, b) : !takes_first(a, b);
  }
};

struct Condition : Rule {
  static constexpr bool kIsCondition = true;
};
struct Less : Condition {
  template <class V>
  static ACTMATH_INLINE auto value(const V& a, const V& b) {
    return a < b;
  }
};
struct LessEqual : Condition {
  template <class V>
  static ACTMATH_INLINE auto value(const V& a, const V& b) {
    return a <= b;
  }
};
struct Equal : Condition {
  template <class V>
  static ACTMATH_INLINE auto value(const V& a, const V& b) {
    return a == b;
  }
};
struct Both : Condition {
  template <class M>
  static ACTMATH_INLINE M value(const M& a, const M& b) {
    return a & b;
  }
};
struct Either : Condition {
  template <class M>
  static ACTMATH_INLINE M value(const M& a, const M& b) {
    return a | b;
  }
};
struct Inverted : Condition {
  template <class M>
  static ACTMATH_INLINE M value(const M& a) {
    return !a;
  }
};

// op(v) for the Forward pass of a formula, and op.derivative(v) for its Derivative pass.
template <class Pass>
struct Activate : Curved {
  using Formula = decltype(Pass::formula);
  static constexpr bool kDerives = std::is_same_v<Pass, Derivative<Formula>>;
  static constexpr Cost kCost = Formula::kCost;
  static constexpr bool kHasPoint = true;
  Pass pass;

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    return apply(pass, x).of[0];
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> point(const V& x) const {
    if constexpr (kDerives) {
      return {value(x), pass.formula.second_derivative(x)};
    } else {
      return pass.formula.point(x);
    }
  }
  template <int k, class V>
  static ACTMATH_INLINE V pull(const V& d, const Point<V>& at, const V& /*x*/) {
    return d * at.derivative;
  }
  template <int k, class V>
  static ACTMATH_INLINE auto passes(const Point<V>& at, const V& /*x*/) {
    if constexpr (Formula::kHasFlats) {
      return !(at.derivative == 0);
    } else {
      return AllLanes{};
    }
  }
  template <bool kX, class V>
  [[nodiscard]] ACTMATH_INLINE V curvature(const V& /*y1*/, const Point<V>& /*at*/, const V& x, const V& x1) const {
    static_assert(!kDerives,
                  "actmath: this needs a third derivative of an activation, and two is the most that there is");
    return pass.formula.second_derivative(x) * x1 * x1;
  }
};

}  // namespace trace

ACTMATH_END_DETAIL
