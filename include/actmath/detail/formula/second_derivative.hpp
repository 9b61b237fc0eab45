// The second derivative of a formula of one input, as straight code. It runs forward through the graph.
#pragma once

#include "program.hpp"
#include "steps.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// Step kStep of the graph, as steps.hpp describes a bound step.
template <class Program, int kStep, class V>
struct GraphStep {
  using Rule = TypeAt<Program::kFacts.steps[kStep].rule, typename Program::Steps::Rules>;

  const Program& program;
  StepValues<V>* values;

  static ACTMATH_INLINE int source(int k) {
    constexpr Step kItself = Program::kFacts.steps[kStep];
    return k == 0   ? kNumberOf<kItself.arguments[0]>
           : k == 1 ? kNumberOf<kItself.arguments[1]>
                    : kNumberOf<kItself.arguments[2]>;
  }
  [[nodiscard]] ACTMATH_INLINE decltype(auto) rule() const {
    return program.template rule_of<Rule>(program.entry_of[kStep]);
  }
  [[nodiscard]] ACTMATH_INLINE StepValues<V>& own() const { return values[kMaxInputs + kStep]; }
  static ACTMATH_INLINE bool is_constant(int k) { return source(k) == kConstant; }
  [[nodiscard]] ACTMATH_INLINE V constant(int k) const { return program.entry_of[kStep].constants[k]; }
  [[nodiscard]] ACTMATH_INLINE StepValues<V>& of(int k) const { return values[larger(source(k), 0)]; }

  ACTMATH_INLINE void run() const {
    step_forward<true>(*this, MakeIndices<Rule::kArguments>{});
    step_twice_derived(*this, MakeIndices<Rule::kArguments>{});
  }
};

template <class Program, class V, int... kStep>
ACTMATH_INLINE V second_derivative_of([[maybe_unused]] const Program& program, const V& x,
                                      Indices<kStep...> /*unused*/) {
  StepValues<V> values[kMaxInputs + sizeof...(kStep)];
  values[0] = twice_derived_input(x);
  (GraphStep<Program, kStep, V>{program, values}.run(), ...);
  return values[kNumberOf<Program::id_of_output(0)>].derivative;
}

}  // namespace trace
ACTMATH_END_DETAIL
