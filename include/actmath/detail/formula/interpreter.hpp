// Runs a formula from its tape, with its values in memory. That is for one whose graph took two values for one because
// they look alike. It holds each rule's code once, however many steps apply it.
#pragma once

#include "../base/detect.hpp"
#include "../simd/dispatch.hpp"
#include "program.hpp"
#include "steps.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// An entry of the tape, as steps.hpp describes a bound step. The slots of one register lie `stride` apart.
template <class Program, class ItsRule, class V>
struct TapeStep {
  using Rule = ItsRule;
  template <int k>
  static constexpr bool kMayRequireGradient = !Rule::kIsFlat && (Rule::kConditions >> k & 1U) == 0;

  const Program& program;
  int index;
  Slot<V>* frame;
  int stride;

  [[nodiscard]] ACTMATH_INLINE const auto& entry() const { return program.entries[index]; }
  [[nodiscard]] ACTMATH_INLINE decltype(auto) rule() const { return program.template rule_of<Rule>(entry()); }
  [[nodiscard]] ACTMATH_INLINE Slot<V>& own() const { return frame[(kMaxInputs + index) * stride]; }
  [[nodiscard]] ACTMATH_INLINE bool is_constant(int k) const { return entry().arguments[k] == kConstant; }
  [[nodiscard]] ACTMATH_INLINE V constant(int k) const { return entry().constants[k]; }
  [[nodiscard]] ACTMATH_INLINE Slot<V>& slot(int k) const { return frame[entry().arguments[k] * stride]; }
  [[nodiscard]] ACTMATH_INLINE bool requires_gradient(int k) const { return !is_constant(k); }
  static ACTMATH_INLINE bool always_live(int /*k*/ = 0) { return false; }
  static ACTMATH_INLINE bool is_first(int /*k*/) { return false; }
};

template <class Backend, class Program, int kInputs, Goal kGoal, class Rules = typename Program::Steps::Rules,
          class RuleNumbers = typename Rules::Positions>
class Interpreter;

template <class Backend, class Program, int kInputs, Goal kGoal, class... Rules, int... kRule>
class Interpreter<Backend, Program, kInputs, kGoal, Types<Rules...>, Indices<kRule...>> {
  using T = typename Program::Lane;
  using V = RegistersOf<Backend, T, 1>;
  static constexpr int kOutputs = Program::kOutputs;
  static constexpr int kSlots = kMaxInputs + kMaxSteps;

 public:
  // `numbers` holds the inputs, each dy and then a Run, as vectors of `lanes`. Each step takes as many registers as
  // there are slots for, so that they overlap in the CPU.
  static ACTMATH_INLINE void run(const Program* program, T* numbers, int lanes) {
    Slot<V> frame[kSlots];
    const int used = kMaxInputs + program->size;
    for (int first = 0, width = 0; first < lanes; first += width * V::kLanes) {
      width = smaller(kSlots / used, (lanes - first) / V::kLanes);
      const auto each = [&](int count, int place, const auto& use) ACTMATH_INLINE_LAMBDA {
        for (int k = 0; k < count; ++k) {
          for (int r = 0; r < width; ++r) use(k, r, numbers + (place + k) * lanes + first + r * V::kLanes);
        }
      };
      const auto output = [&](int k, int r)
                              ACTMATH_INLINE_LAMBDA -> Slot<V>& { return frame[program->outputs[k] * width + r]; };

      each(kInputs, 0, [&](int k, int r, const T* p) ACTMATH_INLINE_LAMBDA {
        frame[k * width + r] = {V::load(p), 0, T(-0.0), V(0) < 0};
        if constexpr (kGoal == Goal::kSecondDerivative) start_twice_derived(frame[r]);
      });
      for (int i = 0; i < program->size; ++i) {
        visit(*program, i, frame, width, [](const auto& bound, auto arguments) ACTMATH_INLINE_LAMBDA {
          if constexpr (kGoal != Goal::kValues) bound.own().gradient = T(-0.0), bound.own().lanes = V(0) < 0;
          step_forward<kGoal != Goal::kValues>(bound, arguments);
          if constexpr (kGoal == Goal::kSecondDerivative && !Bare<decltype(bound)>::Rule::kIsCondition)
            step_twice_derived(bound, arguments);
        });
      }
      each(kOutputs, kInputs + kOutputs,
           [&](int k, int r, T* p) ACTMATH_INLINE_LAMBDA { output(k, r).value.store(p); });

      constexpr int kDerivatives = kInputs + 2 * kOutputs;
      if constexpr (has_gradients(kGoal)) {
        each(kOutputs, kInputs, [&](int k, int r, const T* p) ACTMATH_INLINE_LAMBDA {
          output(k, r).gradient = output(k, r).gradient + V::load(p), output(k, r).lanes = V(0) < 1;
        });
        for (int i = program->size - 1; i >= 0; --i) {
          visit(*program, i, frame, width,
                [](const auto& bound, auto arguments) ACTMATH_INLINE_LAMBDA { step_backward<true>(bound, arguments); });
        }
        each(kInputs, kDerivatives, [&](int k, int r, T* p) ACTMATH_INLINE_LAMBDA {
          only_where(frame[k * width + r].lanes, frame[k * width + r].gradient).store(p);
        });
      } else if constexpr (kGoal == Goal::kSecondDerivative) {
        each(1, kDerivatives, [&](int k, int r, T* p) ACTMATH_INLINE_LAMBDA { output(k, r).derivative.store(p); });
      }
    }
  }

 private:
  // Calls use(bound, arguments) for each register of entry i.
  template <class Use>
  static ACTMATH_INLINE void visit(const Program& program, int i, Slot<V>* frame, int width, const Use& use) {
    static_cast<void>(
        ((program.entries[i].rule == kRule && (visit_as<Rules>(program, i, frame, width, use), true)) || ...));
  }

  template <class Rule, class Use>
  static ACTMATH_INLINE void visit_as(const Program& program, int i, Slot<V>* frame, int width, const Use& use) {
    for (int r = 0; r < width; ++r)
      use(TapeStep<Program, Rule, V>{program, i, frame + r, width}, MakeIndices<Rule::kArguments>{});
  }
};

}  // namespace trace
ACTMATH_END_DETAIL
