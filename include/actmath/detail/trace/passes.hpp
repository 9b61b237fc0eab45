// A user's formula as the engine takes it.
#pragma once

#include "interpreter.hpp"
#include "unrolled.hpp"

ACTMATH_BEGIN_DETAIL

template <class Program>
struct TracedPass : PassDefaults {
  static constexpr Cost kCost = Program::kFacts.cost;
  static constexpr int kMaxBlockBytes = Program::kFacts.max_block_bytes;
  static constexpr bool kFewLiveValues = true;
  static constexpr bool kSums = true;
};

template <trace::Goal kGoal, class Program, class V, int kInputs, int kOutputs>
ACTMATH_INLINE void run_program(const Program& program, trace::Run<V, kInputs, kOutputs>& numbers) {
  if constexpr (Program::kFacts.guesses) {
    if (!ACTMATH_LIKELY(program.guessed_right)) return trace::interpret<kGoal>(program, numbers);
  }
  trace::Unrolled<Program, V, MakeIndices<kInputs>>::template run<kGoal>(program, numbers);
}

// With one input and one output, it is an activation.
template <class Program>
struct TracedFormula : TracedPass<Program> {
  static constexpr bool kHasFlats = true;  // it may have, and inside Gated or another formula only a 0 tells of them
  Program program;

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    return run<trace::Goal::kValues>(x, x).value;
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V gradient(const V& x, const V& dy) const {
    return run<trace::Goal::kGradients>(x, dy).derivative;
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> point(const V& x) const {
    return run<trace::Goal::kGradients>(x, V(1));
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative(const V& x) const {
    return point(x).derivative;
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V second_derivative(const V& x) const {
    return run<trace::Goal::kSecondDerivative>(x, x).derivative;
  }

 private:
  template <trace::Goal kGoal, class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> run(const V& x, const V& dy) const {
    trace::Run<V, 1, 1> numbers{{x}, {dy}, {x}, {x}};
    run_program<kGoal>(program, numbers);
    return {numbers.values[0], numbers.derivatives[0]};
  }
};

template <class Program>
struct TracedForward : TracedPass<Program> {
  Program program;
};

template <class Program>
struct TracedBackward : TracedForward<Program> {};

template <class V, int... k>
ACTMATH_INLINE Results<V, sizeof...(k)> results_of(const V* values, Indices<k...> /*unused*/) {
  return {{values[k]...}};
}

template <class Program, class V, class... Rest>
ACTMATH_INLINE auto apply(const TracedForward<Program>& pass, const V& first, const Rest&... rest) {
  trace::Run<V, 1 + sizeof...(Rest), Program::kOutputs> numbers{{first, rest...}, {}, {}, {}};
  run_program<trace::Goal::kValues>(pass.program, numbers);
  return results_of(numbers.values, MakeIndices<Program::kOutputs>{});
}

template <class V, int... kInput, int... kOutput>
ACTMATH_INLINE trace::Run<V, sizeof...(kInput), sizeof...(kOutput)> run_from(const V* operands,
                                                                             Indices<kInput...> /*unused*/,
                                                                             Indices<kOutput...> /*unused*/) {
  return {{operands[kInput]...}, {operands[sizeof...(kInput) + kOutput]...}, {}, {}};
}

// The operands are the inputs, then a dy for each output.
template <class Program, class V, class... Rest>
ACTMATH_INLINE auto apply(const TracedBackward<Program>& pass, const V& first, const Rest&... rest) {
  constexpr int kInputs = 1 + sizeof...(Rest) - Program::kOutputs;
  V operands[] = {first, rest...};
  auto numbers = run_from(operands, MakeIndices<kInputs>{}, MakeIndices<Program::kOutputs>{});
  run_program<trace::Goal::kGradients>(pass.program, numbers);
  return results_of(numbers.derivatives, MakeIndices<kInputs>{});
}

ACTMATH_END_DETAIL
