// Runs a formula from its tape, with its values in memory. That is for one whose graph took two values for one because
// they look alike. It holds each rule's code once, however many steps apply it.
#pragma once

#include "../base/detect.hpp"
#include "../simd/dispatch.hpp"
#include "program.hpp"
#include "steps.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// An entry of the tape, as steps.hpp describes a bound step.
template <class Program, class ItsRule, class V>
struct TapeStep {
  using Rule = ItsRule;

  const Program& program;
  const Entry<typename V::Lane>& entry;
  StepValues<V>* result;
  StepValues<V>* arguments[kMaxArguments];  // null for a constant
  Index place = 0;                          // of the register among those of each value

  [[nodiscard]] ACTMATH_INLINE decltype(auto) rule() const { return program.template rule_of<Rule>(entry); }
  [[nodiscard]] ACTMATH_INLINE StepValues<V>& own() const { return result[place]; }
  [[nodiscard]] ACTMATH_INLINE bool is_constant(int k) const { return arguments[k] == nullptr; }
  [[nodiscard]] ACTMATH_INLINE V constant(int k) const { return entry.constants[k]; }
  [[nodiscard]] ACTMATH_INLINE StepValues<V>& of(int k) const { return arguments[k][place]; }
};

// Adds a step's gradient term to that of argument kTo. It has the bits of the nodes that nodes.hpp makes for this.
template <int kTo, class BoundStep, int... k>
ACTMATH_INLINE void pass_back(const BoundStep& bound, Indices<k...> /*unused*/) {
  using Rule = typename BoundStep::Rule;
  if constexpr (!Rule::kIsFlat && !kTakesCondition<Rule, kTo>) {
    if (bound.is_constant(kTo)) return;
    const auto& own = bound.own();
    auto lanes = own.mask;
    if constexpr (Rule::kGatesGradient) lanes = lanes & Rule::template passes<kTo>(own, argument<k>(bound)...);
    auto term = Rule::template vjp<kTo>(AbsorbingProduct{}, own.gradient, own, argument<k>(bound)...);
    auto& to = bound.of(kTo);
    to.gradient = to.gradient + only_where(lanes, term);
    to.mask = to.mask | lanes;
  }
}

template <class BoundStep, int... k>
ACTMATH_INLINE void step_backward(const BoundStep& bound, Indices<k...> arguments) {
  (pass_back<k>(bound, arguments), ...);
}

// The vectors that the interpreter is given lie in this order: the inputs, each dy, the outputs, and each input's
// derivative.
template <int kInputs, int kOutputs>
struct InterpretedVectors {
  static constexpr int kDy = kInputs;
  static constexpr int kValues = kDy + kOutputs;
  static constexpr int kDerivatives = kValues + kOutputs;
  static constexpr int kCount = kDerivatives + kInputs;
};

template <class Backend, class Program, int kInputs, Goal kGoal, class Rules = typename Program::Steps::Rules,
          class RuleNumbers = typename Rules::Positions>
class Interpreter;

template <class Backend, class Program, int kInputs, Goal kGoal, class... Rules, int... kRule>
class Interpreter<Backend, Program, kInputs, kGoal, Types<Rules...>, Indices<kRule...>> {
  using T = typename Program::Lane;
  using V = RegistersOf<Backend, T, 1>;
  using Vectors = InterpretedVectors<kInputs, Program::kOutputs>;
  static constexpr int kRoom = kMaxInputs + kMaxSteps;

 public:
  // `vectors` have so many lanes each. A step takes as many registers as there is room for, so that they overlap in the
  // CPU.
  static ACTMATH_INLINE void run(const Program* program, T* vectors, int lanes) {
    StepValues<V> values[kRoom];
    const int used = kMaxInputs + program->size;
    for (int first = 0; first < lanes;) {
      int width = (lanes - first) / V::kLanes;
      while (width * used > kRoom) width /= 2;
      Interpreter(*program, values, width, vectors + first, lanes).run();
      first += width * V::kLanes;
    }
  }

 private:
  ACTMATH_CALL_INLINE Interpreter(const Program& program, StepValues<V>* values, int width, T* vectors, int lanes)
      : program_(program), values_(values), width_(width), vectors_(vectors), lanes_(lanes) {}

  ACTMATH_INLINE void run() const {
    for_each_register(kInputs, 0, [&](int k, int r, const T* p) ACTMATH_INLINE_LAMBDA {
      if constexpr (kGoal == Goal::kSecondDerivative) input(k, r) = twice_derived_input(V::load(p));
      input(k, r).value = V::load(p);
      clear_gradient(input(k, r));
    });
    for (int i = 0; i < program_.size; ++i) {
      visit(i, [](const auto& bound, auto arguments) ACTMATH_INLINE_LAMBDA {
        clear_gradient(bound.own());
        step_forward<kGoal != Goal::kValues>(bound, arguments);
        if constexpr (kGoal == Goal::kSecondDerivative) step_twice_derived(bound, arguments);
      });
    }
    for_each_register(Program::kOutputs, Vectors::kValues,
                      [&](int k, int r, T* p) ACTMATH_INLINE_LAMBDA { output(k, r).value.store(p); });
    if constexpr (has_gradients(kGoal)) run_backward();
    if constexpr (kGoal == Goal::kSecondDerivative) {
      for_each_register(1, Vectors::kDerivatives,
                        [&](int k, int r, T* p) ACTMATH_INLINE_LAMBDA { output(k, r).derivative.store(p); });
    }
  }

  ACTMATH_INLINE void run_backward() const {
    for_each_register(Program::kOutputs, Vectors::kDy, [&](int k, int r, const T* p) ACTMATH_INLINE_LAMBDA {
      output(k, r).gradient = output(k, r).gradient + V::load(p);
      output(k, r).mask = V(0) < 1;
    });
    for (int i = program_.size - 1; i >= 0; --i) {
      visit(i, [](const auto& bound, auto arguments) ACTMATH_INLINE_LAMBDA { step_backward(bound, arguments); });
    }
    for_each_register(kInputs, Vectors::kDerivatives, [&](int k, int r, T* p) ACTMATH_INLINE_LAMBDA {
      only_where(input(k, r).mask, input(k, r).gradient).store(p);
    });
  }

  // -0 is the one number that leaves the bits of whatever is added to it.
  static ACTMATH_INLINE void clear_gradient([[maybe_unused]] StepValues<V>& value) {
    if constexpr (has_gradients(kGoal)) {
      value.gradient = T(-0.0);
      value.mask = V(0) < 0;
    }
  }

  [[nodiscard]] ACTMATH_INLINE StepValues<V>& input(int k, int r) const { return values_[k * width_ + r]; }
  [[nodiscard]] ACTMATH_INLINE StepValues<V>& output(int k, int r) const {
    return values_[program_.outputs[k] * width_ + r];
  }

  // Calls use(k, r, p) for register r of each of `count` vectors from the one at `place` on.
  template <class Use>
  ACTMATH_INLINE void for_each_register(int count, int place, const Use& use) const {
    for (int k = 0; k < count; ++k) {
      for (int r = 0; r < width_; ++r) use(k, r, vectors_ + (place + k) * lanes_ + r * V::kLanes);
    }
  }

  // Calls use(bound, arguments) for each register of entry i.
  template <class Use>
  ACTMATH_INLINE void visit(int i, const Use& use) const {
    static_cast<void>(((program_.entries[i].rule == kRule && (visit_as<Rules>(i, use), true)) || ...));
  }

  template <class Rule, class Use>
  ACTMATH_INLINE void visit_as(int i, const Use& use) const {
    const Entry<T>& entry = program_.entries[i];
    TapeStep<Program, Rule, V> bound{program_, entry, values_ + (kMaxInputs + i) * width_, {}};
    ACTMATH_UNROLL
    for (int k = 0; k < Rule::kArguments; ++k) {
      bound.arguments[k] = entry.arguments[k] == kConstant ? nullptr : values_ + entry.arguments[k] * width_;
    }
    do {
      use(bound, MakeIndices<Rule::kArguments>{});
    } while (++bound.place < width_);
  }

  const Program& program_;
  StepValues<V>* values_;  // the registers of each value follow each other
  int width_;
  T* vectors_;
  int lanes_;
};

}  // namespace trace
ACTMATH_END_DETAIL
