// The placeholders that a user's callable is run on, once. Each operation on them gives a larger tree.
#pragma once

#include "../formulas/exp.hpp"
#include "../sources/detect.hpp"
#include "tree.hpp"

ACTMATH_BEGIN_DETAIL

namespace trace {

// The compiler quotes the line of an assertion, so the long text stands apart.
#define ACTMATH_ALLOWED                                                                                               \
  "actmath: a formula may use + - * /, comparisons, select, minimum, maximum, abs, sqrt, exp, log, pow and fma, all " \
  "without std::, plain numbers, and op(v) and op.derivative(v) of an activation with its computing type"

// Value is nested so that argument-dependent lookup finds this namespace alone, and no helper of the library's.
template <class T, class Node>
struct Traced {
  struct Value {
    using TracedScalar = T;
    Node node;

    // Called by an activation.
    template <class Compute, class Pass>
    [[nodiscard]] auto through(const Pass& pass) const {
      static_assert(std::is_same_v<Compute, T>, ACTMATH_ALLOWED);
      if constexpr (std::is_same_v<Compute, T>) {
        return on_values(Activate<Pass>{{}, pass}, *this);
      } else {
        return *this;
      }
    }

    // These catch `if`, `?:`, functions of <cmath> and assignments.
    operator double() const {
      static_assert(kNever<Node>, ACTMATH_ALLOWED);
      return 0;
    }
    template <class Other>
    void operator=(const Other& /*unused*/) {  // NOLINT(misc-unconventional-assign-operator)
      static_assert(kNever<Other>, "actmath: a value in a formula cannot be assigned to; give the result a new name");
    }
  };
};

template <class S>
using ScalarTest = typename S::TracedScalar;
template <class... Any>
using IfTraced = std::enable_if_t<(kDetected<ScalarTest, Any> || ...), int>;

// The computing type, from the first operand that is traced.
template <class First, class... Rest>
auto scalar_of() {
  if constexpr (kDetected<ScalarTest, First>) {
    return typename First::TracedScalar{};
  } else {
    return scalar_of<Rest...>();
  }
}

// The node of a traced value or a number.
template <class T, class A>
auto node_of(const A& a) {
  if constexpr (kDetected<ScalarTest, A>) {
    static_assert(!decltype(a.node)::kIsCondition, "actmath: a comparison is no number; use select(condition, a, b)");
    if constexpr (decltype(a.node)::kIsCondition) {
      return Constant<T>{0};
    } else {
      return a.node;
    }
  } else if constexpr (std::is_arithmetic_v<A>) {
    return Constant<T>{static_cast<T>(a)};
  } else if constexpr (kIs16Bit<A>) {
    return Constant<T>{static_cast<T>(load_scalar<StorageOf<A>>(&a))};
  } else {
    static_assert(kNever<A>, ACTMATH_ALLOWED);
    return Constant<T>{0};
  }
}

template <class T, class Rule, class... Nodes>
auto step(const Rule& rule, const Nodes&... nodes) {
  using Node = Step<Rule, MakeIndices<sizeof...(Nodes)>, Nodes...>;
  return typename Traced<T, Node>::Value{Node{rule, {{nodes}...}}};
}

template <class Rule, class... Any>
auto on_values(const Rule& rule, const Any&... operands) {
  using T = decltype(scalar_of<Any...>());
  return step<T>(rule, node_of<T>(operands)...);
}

template <class S>
using ConditionTest = std::enable_if_t<decltype(S::node)::kIsCondition>;

// The node of a comparison, or of a plain bool.
template <class T, class A>
auto condition_of(const A& a) {
  if constexpr (kDetected<ConditionTest, A>) {
    return a.node;
  } else if constexpr (std::is_same_v<A, bool>) {
    return step<T>(Less{}, Constant<T>{0}, Constant<T>{T(a ? 1 : 0)}).node;
  } else {
    static_assert(kNever<A>, "actmath: a condition in a formula is a comparison, such as x > 0");
    return condition_of<T>(false);
  }
}

template <class Rule, class... Any>
auto on_conditions(const Rule& rule, const Any&... operands) {
  using T = decltype(scalar_of<Any...>());
  return step<T>(rule, condition_of<T>(operands)...);
}

template <class A, class B, IfTraced<A, B> = 0>
auto operator+(const A& a, const B& b) {
  return on_values(Add{}, a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator-(const A& a, const B& b) {
  return on_values(Subtract{}, a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator*(const A& a, const B& b) {
  return on_values(Multiply{}, a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator/(const A& a, const B& b) {
  return on_values(Divide{}, a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator<(const A& a, const B& b) {
  return on_values(Less{}, a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator<=(const A& a, const B& b) {
  return on_values(LessEqual{}, a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator>(const A& a, const B& b) {
  return on_values(Less{}, b, a);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator>=(const A& a, const B& b) {
  return on_values(LessEqual{}, b, a);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator==(const A& a, const B& b) {
  return on_values(Equal{}, a, b);
}
template <class A, IfTraced<A> = 0>
auto operator+(const A& a) {
  return a;
}
template <class A, IfTraced<A> = 0>
auto operator-(const A& a) {
  return on_values(Negate{}, a);
}

template <class A, IfTraced<A> = 0>
auto operator!(const A& a) {
  return on_conditions(Inverted{}, a);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator!=(const A& a, const B& b) {
  return !(a == b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator&&(const A& a, const B& b) {
  return on_conditions(Both{}, a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator||(const A& a, const B& b) {
  return on_conditions(Either{}, a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator&(const A& a, const B& b) {
  return a && b;
}
template <class A, class B, IfTraced<A, B> = 0>
auto operator|(const A& a, const B& b) {
  return a || b;
}

template <class A, class B, IfTraced<A, B> = 0>
auto minimum(const A& a, const B& b) {
  return on_values(Extreme<false>{}, a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto maximum(const A& a, const B& b) {
  return on_values(Extreme<true>{}, a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto pow(const A& a, const B& b) {
  return on_values(Raise{}, a, b);
}
template <class A, IfTraced<A> = 0>
auto abs(const A& a) {
  return on_values(Magnitude{}, a);
}
template <class A, IfTraced<A> = 0>
auto sqrt(const A& a) {
  return on_values(SquareRoot{}, a);
}
template <class A, IfTraced<A> = 0>
auto log(const A& a) {
  return on_values(Logarithm{}, a);
}
template <class A, IfTraced<A> = 0>
auto exp(const A& a) {
  return on_values(Activate<Forward<ExpFormula>>{}, a);
}

template <class A, class B, class C, IfTraced<A, B, C> = 0>
auto fma(const A& a, const B& b, const C& c) {
  return on_values(MultiplyAdd{}, a, b, c);
}

template <class C, class A, class B, IfTraced<C, A, B> = 0>
auto select(const C& condition, const A& a, const B& b) {
  using T = decltype(scalar_of<C, A, B>());
  return step<T>(Select{}, condition_of<T>(condition), node_of<T>(a), node_of<T>(b));
}

// Likely slips. The parentheses keep the macros of windows.h away.
template <class A, class B, IfTraced<A, B> = 0>
auto(min)(const A& a, const B& b) {
  static_assert(kNever<A>, ACTMATH_ALLOWED);
  return minimum(a, b);
}
template <class A, class B, IfTraced<A, B> = 0>
auto(max)(const A& a, const B& b) {
  static_assert(kNever<A>, ACTMATH_ALLOWED);
  return maximum(a, b);
}
#undef ACTMATH_ALLOWED

template <class T, int kPosition>
using Placeholder = typename Traced<T, Input<kPosition>>::Value;

template <class T, class F, int... kPosition>
constexpr bool takes(Indices<kPosition...> /*unused*/) {
  return std::is_invocable_v<F&, Placeholder<T, kPosition>...>;
}

// The number of inputs of a callable, or 0.
template <class T, class F, int kCount = 1>
constexpr int count_inputs() {
  if constexpr (kCount > 4) {
    return 0;
  } else if constexpr (takes<T, F>(MakeIndices<kCount>{})) {
    return kCount;
  } else {
    return count_inputs<T, F, kCount + 1>();
  }
}

template <class T, class F, int... kPosition>
auto tree_of(F& f, Indices<kPosition...> /*unused*/) {
  return node_of<T>(f(Placeholder<T, kPosition>{}...));
}

}  // namespace trace

ACTMATH_END_DETAIL
