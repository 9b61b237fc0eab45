// The operators and functions that a user's formula may use. Argument-dependent lookup finds them.
#pragma once

#include "../ops/erf.hpp"
#include "../ops/exp.hpp"
#include "../ops/expm1.hpp"
#include "../ops/log1p.hpp"
#include "../ops/sigmoid.hpp"
#include "../ops/sin_cos.hpp"
#include "../ops/tanh.hpp"
#include "reductions.hpp"
#include "value.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

template <class Exponent>
using PowerRule = std::conditional_t<kIsTraced<Exponent>, Raise, RaiseToNumber>;

// Each defines a function of traced values as one step. The operands are forwarded, since a name is a reason to share.
#define ACTMATH_UNARY(name, Rule)            \
  template <class A, IfTraced<A> = 0>        \
  auto name(A&& a) {                         \
    return step(Rule{}, std::forward<A>(a)); \
  }
#define ACTMATH_BINARY(name, Rule, first, second) \
  template <class A, class B, IfTraced<A, B> = 0> \
  auto name(A&& a, B&& b) {                       \
    return step(Rule{}, first, second);           \
  }
#define ACTMATH_A std::forward<A>(a)
#define ACTMATH_B std::forward<B>(b)

ACTMATH_BINARY(operator+, Add, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY(operator-, Subtract, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY(operator*, Multiply<2>, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY(operator/, Divide, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY(pow, PowerRule<B>, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY(minimum, Extreme<false>, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY(maximum, Extreme<true>, ACTMATH_A, ACTMATH_B)
// The parentheses keep the macros of windows.h away.
ACTMATH_BINARY((min), Extreme<false>, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY((max), Extreme<true>, ACTMATH_A, ACTMATH_B)

ACTMATH_BINARY(operator<, Less, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY(operator<=, LessEqual, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY(operator>, Less, ACTMATH_B, ACTMATH_A)
ACTMATH_BINARY(operator>=, LessEqual, ACTMATH_B, ACTMATH_A)
ACTMATH_BINARY(operator==, Equal, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY(operator!=, Unequal, ACTMATH_A, ACTMATH_B)
ACTMATH_BINARY(operator&&, Both, as_condition(ACTMATH_A), as_condition(ACTMATH_B))
ACTMATH_BINARY(operator&, Both, as_condition(ACTMATH_A), as_condition(ACTMATH_B))
ACTMATH_BINARY(operator||, Either, as_condition(ACTMATH_A), as_condition(ACTMATH_B))
ACTMATH_BINARY(operator|, Either, as_condition(ACTMATH_A), as_condition(ACTMATH_B))

ACTMATH_UNARY(operator-, Negate)
ACTMATH_UNARY(abs, Magnitude)
ACTMATH_UNARY(sqrt, SquareRoot)
ACTMATH_UNARY(log, Logarithm)
ACTMATH_UNARY(floor, Floor)
ACTMATH_UNARY(ceil, Ceil)
ACTMATH_UNARY(rint, Round)
ACTMATH_UNARY(stop_gradient, Copy)
ACTMATH_UNARY(exp, Activate<Forward<ExpMath>>)
ACTMATH_UNARY(expm1, Activate<Forward<Expm1Math>>)
ACTMATH_UNARY(log1p, Activate<Forward<Log1pMath>>)
ACTMATH_UNARY(rsqrt, ReciprocalRoot)
ACTMATH_UNARY(sin, Activate<Forward<SinMath>>)
ACTMATH_UNARY(cos, Activate<Forward<CosMath>>)
ACTMATH_UNARY(erf, Activate<Forward<ErfMath>>)
ACTMATH_UNARY(tanh, Activate<Forward<TanhMath>>)
ACTMATH_UNARY(sigmoid, Activate<Forward<SigmoidMath>>)

ACTMATH_UNARY(sum, Sum)
ACTMATH_UNARY(mean, Mean)
ACTMATH_UNARY(amax, Maximum)
ACTMATH_UNARY(log_sum_exp, LogOfSum)
ACTMATH_UNARY(per_row, UsedAs<InputUse::kPerRow>)

template <class A, IfTraced<A> = 0>
A operator+(A&& a) {
  return ACTMATH_A;
}
template <class A, IfTraced<A> = 0>
auto operator!(A&& a) {
  return step(Inverted{}, as_condition(ACTMATH_A));
}
template <class A, class B, class C, IfTraced<A, B, C> = 0>
auto fma(A&& a, B&& b, C&& c) {
  return step(Multiply<3>{}, ACTMATH_A, ACTMATH_B, std::forward<C>(c));
}
template <class C, class A, class B, IfTraced<C, A, B> = 0>
auto select(C&& condition, A&& a, B&& b) {
  return step(Select{}, as_condition(std::forward<C>(condition)), ACTMATH_A, ACTMATH_B);
}
template <class A, class B, IfTraced<A, B> = 0>
auto straight_through(A&& a, B&& b) {
  return step(StraightThrough{}, step_on(tape_of(a, b), Copy{}, Indices<0>{}, ACTMATH_A), ACTMATH_B);
}

// The ops of two inputs call these. T is the op's computing type.
template <class T, class A, class B>
auto prelu_steps(Types<T> type, const A& x, B&& slope) {
  check_computing_type(type, tape_of(x, slope));
  if constexpr (kIsTraced<B>) {
    return x * select(x > 0, 1, step(UsedAs<InputUse::kSlope>{}, std::forward<B>(slope)));
  } else {
    return x * select(x > 0, 1, slope);
  }
}
template <class T, class A, class B>
auto pow_steps(Types<T> type, A&& a, B&& b) {
  check_computing_type(type, tape_of(a, b));
  return pow(ACTMATH_A, ACTMATH_B);
}

#undef ACTMATH_A
#undef ACTMATH_B
#undef ACTMATH_BINARY
#undef ACTMATH_UNARY

}  // namespace trace
ACTMATH_END_DETAIL
