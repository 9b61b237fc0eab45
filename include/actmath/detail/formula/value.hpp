// The placeholders that a user's callable is run on, once. Each operation on them adds a step to the graph in their
// type, and an entry to the tape.
//
// The callable cannot run on vectors itself: it is compiled for no back end, and so would not be inlined.
#pragma once

#include <tuple>

#include "../base/detect.hpp"
#include "program.hpp"
#include "rules.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// The compiler quotes the line of an assertion, so the long texts stand apart.
#define ACTMATH_ALLOWED                                                                                                \
  "actmath: a formula may use + - * /, comparisons, select, min, max, abs, sqrt, rsqrt, exp, expm1, log, log1p, pow, " \
  "sin, cos, erf, tanh, sigmoid, fma, floor, ceil, rint, stop_gradient, straight_through, sum, mean, amax, "           \
  "log_sum_exp and per_row, all without std::, plain numbers, and ops and formulas of its computing type"
#define ACTMATH_NO_ASSIGNMENT \
  "actmath: a value in a formula cannot be assigned to, as by = or +=; give the result a new name"

// A mask is an input of bool or std::uint8_t, which may serve as a number or as a condition.
enum class Kind { kNumber, kCondition, kMask };

// Value is nested so that argument-dependent lookup finds this namespace alone, and no helper of the library's.
template <class T, class ItsGraph, int kItsId, Kind kItsKind = Kind::kNumber>
struct Traced {
  struct Value {
    using TracedScalar = T;
    template <bool kNamed>
    using AsPart = Part<ItsGraph, kItsId, kNamed>;
    static constexpr Kind kKind = kItsKind;

    Tape<T>* tape;
    int id;  // on the tape

    // Called by an activation, with this value as `self`.
    template <class Compute, class Functor, class Self>
    static auto through(const Functor& functor, Self&& self) {
      static_assert(std::is_same_v<Compute, T>, ACTMATH_ALLOWED);
      if constexpr (std::is_same_v<Compute, T>) {
        return step(Activate<Functor>{{}, functor}, std::forward<Self>(self));
      } else {
        return self;
      }
    }

    // These catch `if`, `?:`, functions of <cmath> and assignments.
    operator double() const {
      static_assert(kNever<T>, ACTMATH_ALLOWED);
      return 0;
    }
    // NOLINTBEGIN(misc-unconventional-assign-operator)
    template <class Other>
    const Value& operator=(const Other& /*unused*/) const {
      static_assert(kNever<Other>, ACTMATH_NO_ASSIGNMENT);
      return *this;
    }
    // NOLINTEND(misc-unconventional-assign-operator)
    template <class Other>
    const Value& operator+=(const Other& /*unused*/) const {
      static_assert(kNever<Other>, ACTMATH_NO_ASSIGNMENT);
      return *this;
    }
    template <class Other>
    const Value& operator-=(const Other& /*unused*/) const {
      static_assert(kNever<Other>, ACTMATH_NO_ASSIGNMENT);
      return *this;
    }
    template <class Other>
    const Value& operator*=(const Other& /*unused*/) const {
      static_assert(kNever<Other>, ACTMATH_NO_ASSIGNMENT);
      return *this;
    }
    template <class Other>
    const Value& operator/=(const Other& /*unused*/) const {
      static_assert(kNever<Other>, ACTMATH_NO_ASSIGNMENT);
      return *this;
    }
  };
};

// The tape of the first operand that is traced.
template <class First, class... Rest>
auto& tape_of(const First& first, const Rest&... rest) {
  if constexpr (kIsTraced<First>) {
    return *first.tape;
  } else {
    return tape_of(rest...);
  }
}

template <class Compute, class T>
void check_computing_type(Types<Compute> /*of_op*/, const Tape<T>& /*tape*/) {
  static_assert(std::is_same_v<Compute, T>, ACTMATH_ALLOWED);
}

// An operand that is an lvalue has a name.
template <class A, bool kNamed = std::is_lvalue_reference_v<A>>
auto part_of() {
  if constexpr (kIsTraced<A>) {
    return typename Bare<A>::template AsPart<kNamed>{};
  } else {
    return ConstantPart{};
  }
}

// Makes an operand argument k of an entry.
template <bool kAsCondition, class T, class A>
void set_argument(Entry<T>& entry, int k, const A& a) {
  entry.arguments[k] = kConstant;
  if constexpr (kIsTraced<A>) {
    static_assert(kAsCondition || A::kKind != Kind::kCondition,
                  "actmath: a comparison is no number; use select(condition, a, b)");
    static_assert(!kAsCondition || A::kKind == Kind::kCondition,
                  "actmath: a condition in a formula is a comparison, such as x > 0, or a mask");
    entry.arguments[k] = static_cast<short>(a.id);
  } else if constexpr (kIs16Bit<A> && !kAsCondition) {
    entry.constants[k] = static_cast<T>(load_scalar<StorageOf<A>>(&a));
  } else {
    static_assert(std::is_arithmetic_v<A>, ACTMATH_ALLOWED);
    static_assert(!kAsCondition || std::is_same_v<A, bool>,
                  "actmath: a condition in a formula is a comparison, such as x > 0, or a mask");
    if constexpr (std::is_arithmetic_v<A>) entry.constants[k] = static_cast<T>(a);
  }
}

// It is instantiated once however many steps follow, so the user gets one error.
template <class T>
void too_many_steps() {
  static_assert(kNever<T>, "actmath: " ACTMATH_TOO_MANY_STEPS);
}

// The value of a recipe's first result, which has this id on the tape.
template <class Recipe, Kind kKind = Kind::kNumber, class T>
auto value_of(Tape<T>& tape, int id) {
  if constexpr (Built<Recipe>::kBuilder.size > kMaxSteps) {
    too_many_steps<T>();
    return typename Traced<T, EmptyGraph, 0, kKind>::Value{&tape, 0};
  } else {
    return
        typename Traced<T, typename Built<Recipe>::Type, Built<Recipe>::kBuilder.results[0], kKind>::Value{&tape, id};
  }
}

template <class T, class Rule, int... k, class... Any>
auto step_on(Tape<T>& tape, const Rule& rule, Indices<k...> /*unused*/, Any&&... operands) {
  Entry<T> entry{
      {kNoArgument, kNoArgument, kNoArgument}, 0, 0, Rule::kHasParameters ? static_cast<int>(sizeof rule) : 0, {}};
  (set_argument<(Rule::kConditions >> k & 1U) != 0>(entry, k, operands), ...);
  return value_of < Applied<Rule, decltype(part_of<Any>())...>,
         Rule::kIsCondition ? Kind::kCondition : Kind::kNumber > (tape, tape.append(entry, &rule, &rule_id<Rule>));
}

// Applies a rule to operands, of which at least one is traced.
template <class Rule, class... Any>
auto step(const Rule& rule, Any&&... operands) {
  return step_on(tape_of(operands...), rule, MakeIndices<sizeof...(Any)>{}, std::forward<Any>(operands)...);
}

// A mask becomes a comparison with 0.
template <class A>
decltype(auto) as_condition(A&& a) {
  if constexpr (kIsTraced<A>) {
    if constexpr (Bare<A>::kKind == Kind::kMask)
      return step(Less{}, 0, a);
    else
      return std::forward<A>(a);
  } else {
    return std::forward<A>(a);
  }
}

// A plain number becomes a step, and a comparison is refused.
template <class T, class A>
auto as_number(Tape<T>& tape, const A& a) {
  if constexpr (kIsTraced<A>) {
    static_assert(A::kKind != Kind::kCondition, "actmath: a comparison is no number; use select(condition, a, b)");
    return a;
  } else {
    return step_on(tape, Copy{}, Indices<0>{}, a);
  }
}

}  // namespace trace
ACTMATH_END_DETAIL
