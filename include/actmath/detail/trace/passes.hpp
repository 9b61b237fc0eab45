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

// Runs the graph again, with zero times infinity as zero. Every other lane keeps its bits. `numbers` is as the
// interpreter takes it.
template <class Backend, class Program, int kInputs>
struct Mending {
  using T = typename Program::Lane;
  using V = RegistersOf<Backend, T, 1>;
  static constexpr int kOutputs = Program::kOutputs;

  static ACTMATH_INLINE void run(const Program* program, T* numbers, int lanes) {
    for (T* at = numbers; at != numbers + lanes; at += V::kLanes) {
      trace::Run<V, kInputs, kOutputs> run;
      const auto operand = [&](auto k) ACTMATH_INLINE_LAMBDA { return V::load(at + only_index(k) * lanes); };
      trace::Unrolled<Program, V, MakeIndices<kInputs>>::template run<trace::Goal::kGradients, true>(*program, operand,
                                                                                                     run);
      for (int k = 0; k < kOutputs; ++k) run.values[k].store(at + (kInputs + kOutputs + k) * lanes);
      for (int k = 0; k < kInputs; ++k) run.derivatives[k].store(at + (kInputs + 2 * kOutputs + k) * lanes);
    }
  }
};

// Hands the operands k... to a kernel of their own through memory. That keeps rare code out of the loop.
template <class Backend, class Body, class Program, class Read, class V, int kInputs, int kOutputs, int... k>
ACTMATH_INLINE void run_apart(const Program& program, const Read& operand, trace::Run<V, kInputs, kOutputs>& numbers,
                              Indices<k...> /*unused*/) {
  constexpr int kValues = kInputs + kOutputs;
  typename V::Lane memory[2 * kValues][V::kLanes];
  (operand(Indices<k>{}).store(memory[k]), ...);
  Backend::template kernel<Body>(&program, &memory[0][0], +V::kLanes);
  ACTMATH_UNROLL
  for (int i = 0; i < kOutputs; ++i) numbers.values[i] = V::load(memory[kValues + i]);
  ACTMATH_UNROLL
  for (int i = 0; i < (sizeof...(k) > kInputs ? kInputs : 0); ++i)
    numbers.derivatives[i] = V::load(memory[kValues + kOutputs + i]);
}

template <trace::Goal kGoal, class Program, class Read, class V, int kInputs, int kOutputs>
ACTMATH_INLINE void run_program(const Program& program, const Read& operand,
                                trace::Run<V, kInputs, kOutputs>& numbers) {
  using Code = trace::Unrolled<Program, V, MakeIndices<kInputs>>;
  // The rare kernels are compiled once for all back ends that have the same bits.
  using Rare = std::conditional_t<kFuses<V>, ShortBackend, typename V::Backend>;
  constexpr MakeIndices<kInputs + (kGoal == trace::Goal::kValues ? 0 : kOutputs)> kOperands;
  constexpr bool kGuesses = Program::kFacts.guesses;
  constexpr bool kMayMend = kGoal == trace::Goal::kGradients && Code::kMayNeedMending;
  if (!kGuesses || ACTMATH_LIKELY(program.guessed_right)) {
    Code::template run<kGoal, false>(program, operand, numbers);
    if (!kMayMend || ACTMATH_LIKELY(!Code::needs_mending(numbers))) return;
  }
  // The interpreter mends too.
  if constexpr (kGuesses) {
    run_apart<Rare, trace::Interpreter<Rare, Program, kInputs, kGoal>>(program, operand, numbers, kOperands);
  } else if constexpr (kMayMend) {
    run_apart<Rare, Mending<Rare, Program, kInputs>>(program, operand, numbers, kOperands);
  }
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
    trace::Run<V, 1, 1> numbers{{x}, {x}};
    run_program<kGoal>(
        program, [&](auto k) ACTMATH_INLINE_LAMBDA { return only_index(k) == 0 ? x : dy; }, numbers);
    return {numbers.values[0], numbers.derivatives[0]};
  }
};

template <class V, int... k>
ACTMATH_INLINE Results<V, sizeof...(k)> results_of(const V* values, Indices<k...> /*unused*/) {
  return {{values[k]...}};
}

template <class Program>
struct TracedForward : TracedPass<Program> {
  static constexpr bool kReadsOnDemand = true;
  Program program;

  template <class V, int kOperands, class Read>
  [[nodiscard]] ACTMATH_INLINE auto apply_on_demand(const Read& operand) const {
    trace::Run<V, kOperands, Program::kOutputs> numbers;
    run_program<trace::Goal::kValues>(program, operand, numbers);
    return results_of(numbers.values, MakeIndices<Program::kOutputs>{});
  }
};

// The operands are the inputs, then a dy for each output.
template <class Program>
struct TracedBackward : TracedForward<Program> {
  template <class V, int kOperands, class Read>
  [[nodiscard]] ACTMATH_INLINE auto apply_on_demand(const Read& operand) const {
    constexpr int kInputs = kOperands - Program::kOutputs;
    trace::Run<V, kInputs, Program::kOutputs> numbers;
    run_program<trace::Goal::kGradients>(this->program, operand, numbers);
    return results_of(numbers.derivatives, MakeIndices<kInputs>{});
  }
};

ACTMATH_END_DETAIL
