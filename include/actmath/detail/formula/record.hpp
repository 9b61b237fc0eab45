// Runs a user's callable on placeholders, and makes a program of what it did.
#pragma once

#include "functions.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

template <class T, class X, int kPosition>
using Placeholder = typename Traced<T, EmptyGraph, kPosition, kIsMask<X> ? Kind::kMask : Kind::kNumber>::Value;

// Whether a callable takes inputs of these types. With a variable template here, such as std::is_invocable_v, nvcc 13
// would never finish a caller that has `using namespace actmath` in its body.
template <class T, class F, class Inputs, class Positions = typename Inputs::Positions>
struct Takes;
template <class T, class F, class... X, int... kPosition>
struct Takes<T, F, Types<X...>, Indices<kPosition...>> : std::is_invocable<F&, Placeholder<T, X, kPosition>...> {};

// The number of inputs of a callable, or 0. It tries X first.
template <class T, class F, class... X>
struct InputCount
    : std::conditional_t<
          Takes<T, F, Types<X...>>::value, std::integral_constant<int, sizeof...(X)>,
          std::conditional_t<sizeof...(X) == kMaxInputs, std::integral_constant<int, 0>, InputCount<T, F, T, X...>>> {};

template <class Recipe, class T, int... k>
auto program_of(const Tape<T>& tape, const int* results, [[maybe_unused]] Indices<k...> outputs) {
  if constexpr (Built<Recipe>::kBuilder.size > kMaxSteps) {
    too_many_steps<T>();
    return ProgramOf<T, Definition<EmptyGraph, 0 * k...>>(tape, results);
  } else {
    using Written = decltype(definition_of<Recipe>(outputs));
    static_assert(Written::kFacts.reductions <= 8, "actmath: a formula has at most eight reductions");
    return ProgramOf<T, Written>(tape, results);
  }
}

// One of several outputs may also be used by another, as a named value is.
template <class T, class... Values>
auto program_from(const Tape<T>& tape, const Values&... outputs) {
  const int results[] = {outputs.id...};
  return program_of<Gathered<decltype(part_of<Values, (sizeof...(Values) > 1)>())...>>(
      tape, results, MakeIndices<sizeof...(Values)>{});
}

template <class T, class Result>
auto finish(Tape<T>& tape, const Result& result) {
  return program_from(tape, as_number(tape, result));
}

template <class T, class... Results>
auto finish(Tape<T>& tape, const std::tuple<Results...>& results) {
  constexpr bool kFits = sizeof...(Results) >= 1 && sizeof...(Results) <= kMaxOutputs;
  static_assert(kFits, "actmath: a formula returns one value, or a std::tuple of one to four");
  if constexpr (kFits) {
    return std::apply([&](const auto&... each) { return program_from(tape, as_number(tape, each)...); }, results);
  } else {
    return finish(tape, 0);
  }
}

template <class T, class First, class Second>
auto finish(Tape<T>& tape, const std::pair<First, Second>& results) {
  static_assert(kNever<First>, "actmath: a formula returns several values as a std::tuple, not as a std::pair");
  return finish(tape, std::tuple{results.first, results.second});
}

// Inlined, its tape would take the caller's stack while the formula runs.
template <class T, class... X, class F, int... kPosition>
ACTMATH_NOINLINE auto record(F& f, Index axis, Indices<kPosition...> /*unused*/) {
  using Program = decltype(finish(std::declval<Tape<T>&>(), f(Placeholder<T, X, kPosition>{}...)));
  constexpr int kBytes = Program::kFacts.most_bytes + 8192;
  Entry<T> entries[kTracedSteps];
  alignas(8) unsigned char parameters[kBytes];
  RuleId rules[kTracedSteps];
  Tape<T> tape{entries, kTracedSteps, parameters, kBytes, rules, axis};
  return finish(tape, f(Placeholder<T, X, kPosition>{&tape, kPosition}...));
}

// Calls a formula inside another, by copying its steps. `inputs` are traced numbers, and Parts are their parts.
template <class... Parts, class T, class ItsGraph, int... kOutput, class Run, int... k, class... Values>
auto inline_program(Tape<T>& tape, const ProgramOf<T, Definition<ItsGraph, kOutput...>, Run>& program,
                    Indices<k...> /*unused*/, const Values&... inputs) {
  if (Bare<decltype(program)>::kHasRows && program.axis != tape.axis)
    refuse("formula", "one that reduces along axis ", program.axis, " is called inside one whose axis is ", tape.axis);
  int id_map[kMaxInputs + kMaxSteps] = {inputs.id...};
  const RuleIds<typename ItsGraph::Rules> rules;
  for (int i = 0; i < program.size; ++i) {
    Entry<T> entry = program.entries[i];
    for (short& argument : entry.arguments) argument = argument >= 0 ? static_cast<short>(id_map[argument]) : argument;
    id_map[kMaxInputs + i] = tape.append(entry, program.parameters + entry.first_byte, rules.of[entry.rule]);
  }
  const auto outputs = std::make_tuple(
      value_of<Inlined<Part<ItsGraph, kOutput, (sizeof...(k) > 1)>, Parts...>>(tape, id_map[program.outputs[k]])...);
  if constexpr (sizeof...(k) == 1) {
    return std::get<0>(outputs);
  } else {
    return outputs;
  }
}

// Each of several outputs has a graph of its own, so there the inputs count as named.
template <class Program, class... Any>
auto call(const Program& program, Any&&... operands) {
  auto& tape = tape_of(operands...);
  constexpr bool kFits = std::is_same_v<Bare<decltype(tape)>, Tape<typename Program::Lane>>;
  static_assert(kFits, ACTMATH_ALLOWED);
  if constexpr (kFits) {
    return inline_program<decltype(part_of<decltype(as_number(tape, operands)),
                                           (std::is_lvalue_reference_v<Any> || Program::kOutputs > 1)>())...>(
        tape, program, MakeIndices<Program::kOutputs>{}, as_number(tape, operands)...);
  } else {
    return 0;
  }
}

#undef ACTMATH_ALLOWED
#undef ACTMATH_NO_ASSIGNMENT
#undef ACTMATH_TOO_MANY_STEPS

}  // namespace trace
ACTMATH_END_DETAIL
