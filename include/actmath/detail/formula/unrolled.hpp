// Runs a formula's graph as straight code, with its values in registers.
#pragma once

#include "program.hpp"
#include "steps.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// Step kStep of the graph, as steps.hpp describes a bound step. Each fact is a bit of a constant, for the argument it
// concerns.
template <class Program, class Facts, int kStep, class V>
struct GraphStep {
  static constexpr int kSlot = kMaxInputs + kStep;
  static constexpr int kFirst = Facts::kFacts.steps[kStep].arguments[0];
  static constexpr int kSecond = Facts::kFacts.steps[kStep].arguments[1];
  static constexpr int kThird = Facts::kFacts.steps[kStep].arguments[2];
  static constexpr bool kRequiresGradient = Facts::kFacts.requires_gradient[kSlot];
  static constexpr bool kHasGradient = kRequiresGradient && Facts::kFacts.uses[kSlot] > 0;
  static constexpr bool kAlwaysLive = Facts::kFacts.always_live[kSlot];
  using Rule = TypeAt<Facts::kFacts.steps[kStep].rule, typename Program::Steps::Rules>;

  static constexpr unsigned of_arguments(const bool* facts) {
    return (kFirst >= 0 && facts[larger(kFirst, 0)] ? 1U : 0U) | (kSecond >= 0 && facts[larger(kSecond, 0)] ? 2U : 0U) |
           (kThird >= 0 && facts[larger(kThird, 0)] ? 4U : 0U);
  }

  template <int k>
  static constexpr bool kMayRequireGradient = (of_arguments(Facts::kFacts.requires_gradient) >> k & 1U) != 0;

  const Program& program;
  Slot<V>* frame;

  static ACTMATH_INLINE int slot_of(int k) { return k == 0 ? kFirst : k == 1 ? kSecond : kThird; }
  [[nodiscard]] ACTMATH_INLINE const auto& entry() const { return program.entry_of[kStep]; }
  [[nodiscard]] ACTMATH_INLINE decltype(auto) rule() const { return program.template rule_of<Rule>(entry()); }
  [[nodiscard]] ACTMATH_INLINE Slot<V>& own() const { return frame[kSlot]; }
  static ACTMATH_INLINE bool is_constant(int k) { return slot_of(k) == kConstant; }
  [[nodiscard]] ACTMATH_INLINE V constant(int k) const { return entry().constants[k]; }
  [[nodiscard]] ACTMATH_INLINE Slot<V>& slot(int k) const { return frame[larger(slot_of(k), 0)]; }
  static ACTMATH_INLINE bool requires_gradient(int /*k*/) { return true; }
  static ACTMATH_INLINE bool always_live() { return kAlwaysLive; }
  static ACTMATH_INLINE bool always_live(int k) {
    constexpr unsigned kBits = of_arguments(Facts::kFacts.always_live);
    return (kBits >> k & 1U) != 0;
  }
  static ACTMATH_INLINE bool is_first(int k) {
    constexpr const bool* kIsFirst = Facts::kFacts.is_first[kStep];
    constexpr unsigned kBits = (kIsFirst[0] ? 1U : 0U) | (kIsFirst[1] ? 2U : 0U) | (kIsFirst[2] ? 4U : 0U);
    return (kBits >> k & 1U) != 0;
  }
};

// `Facts` is a Derivation.
template <class Program, class Facts, class V, class Inputs, class Steps = MakeIndices<Program::Steps::kSize>,
          class Outputs = typename Program::Outputs, class OutputNumbers = MakeIndices<Program::kOutputs>>
struct Unrolled;

template <class Program, class Facts, class V, int... kInput, int... kStep, int... kOutput, int... kNumber>
struct Unrolled<Program, Facts, V, Indices<kInput...>, Indices<kStep...>, Indices<kOutput...>, Indices<kNumber...>> {
  static constexpr int kInputs = sizeof...(kInput);
  using Numbers = Run<V, kInputs, sizeof...(kOutput)>;
  template <int kAt>
  using BoundStep = GraphStep<Program, Facts, kAt, V>;
  template <int kSlot>
  static constexpr bool kIsUsed = Facts::kFacts.uses[kSlot] > 0 && Facts::kFacts.requires_gradient[kSlot];
  template <int kSlot>
  static constexpr bool kIsMultiplied = Facts::kFacts.multiplied[kSlot];

  // `operand(Indices<k>{})` reads input k, or a dy from kInputs on. Each step reads its inputs anew, so that they take
  // no registers in between. With kZeroAbsorbs, zero times infinity is zero.
  template <Goal kGoal, bool kZeroAbsorbs, class Read>
  static ACTMATH_INLINE void run(const Program& program, const Read& operand, Numbers& numbers) {
    Slot<V> frame[kMaxInputs + sizeof...(kStep)];
    (forward<kGoal, kStep>(program, operand, frame), ...);
    (fetch<kOutput>(operand, frame), ...);
    ((numbers.values[kNumber] = frame[kOutput].value), ...);
    if constexpr (has_gradients(kGoal)) {
      seed(operand, frame);
      (backward<kZeroAbsorbs, static_cast<int>(sizeof...(kStep)) - 1 - kStep>(program, operand, frame), ...);
      (take_gradient<kInput>(frame, numbers), ...);
    } else if constexpr (kGoal == Goal::kSecondDerivative) {
      start_twice_derived(frame[0]);
      (derive_twice<kStep>(program, frame), ...);
      numbers.derivatives[0] = ((kIsUsed<kOutput> ? frame[kOutput].derivative : V(0)), ...);
    }
  }

  // Zero times infinity is rare, and shows as a NaN in a gradient that has been through a product.
  static constexpr bool kMayNeedRerun = (kIsMultiplied<kInput> || ...);
  static ACTMATH_INLINE bool needs_rerun(const Numbers& numbers) {
    return !all((... & pairs_without_nan(kIsMultiplied<kInput> ? numbers.derivatives[kInput] : V(0))));
  }

 private:
  // Two outputs may be one value. The neutral element lets the compiler drop the first addition.
  template <class Read>
  static ACTMATH_INLINE void seed(const Read& operand, Slot<V>* frame) {
    ((frame[kOutput].gradient = typename V::Lane(-0.0)), ...);
    ((frame[kOutput].gradient = frame[kOutput].gradient + operand(Indices<kInputs + kNumber>{})), ...);
  }

  template <int kAt>
  static ACTMATH_INLINE void take_gradient(const Slot<V>* frame, Numbers& numbers) {
    numbers.derivatives[kAt] = kIsUsed<kAt> ? frame[kAt].gradient : V(0);
  }

  template <int kSlot, class Read>
  static ACTMATH_INLINE void fetch(const Read& operand, Slot<V>* frame) {
    if constexpr (kSlot >= 0 && kSlot < kInputs) frame[kSlot].value = operand(Indices<kSlot>{});
  }

  template <int kAt, class Read>
  static ACTMATH_INLINE BoundStep<kAt> step_with_inputs(const Program& program, const Read& operand, Slot<V>* frame) {
    fetch<BoundStep<kAt>::kFirst>(operand, frame), fetch<BoundStep<kAt>::kSecond>(operand, frame),
        fetch<BoundStep<kAt>::kThird>(operand, frame);
    return {program, frame};
  }

  template <Goal kGoal, int kAt, class Read>
  static ACTMATH_INLINE void forward(const Program& program, const Read& operand, Slot<V>* frame) {
    constexpr bool kDerives = kGoal != Goal::kValues && BoundStep<kAt>::kHasGradient;
    step_forward<kDerives>(step_with_inputs<kAt>(program, operand, frame), ArgumentsOf<BoundStep<kAt>>{});
  }

  template <bool kZeroAbsorbs, int kAt, class Read>
  static ACTMATH_INLINE void backward(const Program& program, const Read& operand, Slot<V>* frame) {
    if constexpr (BoundStep<kAt>::kHasGradient)
      step_backward<kZeroAbsorbs>(step_with_inputs<kAt>(program, operand, frame), ArgumentsOf<BoundStep<kAt>>{});
  }

  template <int kAt>
  static ACTMATH_INLINE void derive_twice(const Program& program, Slot<V>* frame) {
    if constexpr (BoundStep<kAt>::kHasGradient)
      step_twice_derived(BoundStep<kAt>{program, frame}, ArgumentsOf<BoundStep<kAt>>{});
  }
};

}  // namespace trace
ACTMATH_END_DETAIL
