// Runs one sweep of a formula with reductions: its steps on row values once for each row, and the others for each
// element.
#pragma once

#include "reductions.hpp"
#include "schedule.hpp"
#include "unrolled.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

template <class Program>
struct SweptParameters {
  const Program& program;
  typename Program::Lane length;  // of a row
};

// The pass for some inputs' gradients, or with none the forward pass. Statistic k holds output k or its dy, where that
// is a row value, and one more is spare for each gradient.
template <class Program, int kInputs, unsigned kWanted>
struct Scheduled {
  using Wanted = decltype(bits_of<kWanted>());
  static constexpr Schedule<Program::Steps::kSize> kFacts{typename Program::Steps{}, typename Program::Outputs{},
                                                          kWanted, Program::kOutputs + count_of(Wanted{})};
  static_assert(kFacts.statistics <= kMaxStatistics,
                "actmath: this formula needs more than 64 statistics of each row; split it in two");
};

// A step that reads only some of its arguments, and adds its shares to gradients that have been cleared.
template <class Base, unsigned kReads>
struct SharingStep : Base {
  static ACTMATH_INLINE bool is_constant(int k) { return Base::is_constant(k) || (kReads >> k & 1U) == 0; }
  static ACTMATH_INLINE bool is_first(int /*k*/) { return false; }
};

template <class Program, int kInputs, unsigned kWanted, int kSweep, class Steps = MakeIndices<Program::Steps::kSize>,
          class Outputs = typename Program::Outputs, class Numbers = MakeIndices<Program::kOutputs>>
struct Swept;

template <class Program, int kInputs, unsigned kWanted, int kSweep, int... kStep, int... kOutput, int... kNumber>
struct Swept<Program, kInputs, kWanted, kSweep, Indices<kStep...>, Indices<kOutput...>, Indices<kNumber...>> {
  using Functor = Scheduled<Program, kInputs, kWanted>;
  static constexpr int kLastStep = sizeof...(kStep) - 1, kSlots = kMaxInputs + sizeof...(kStep);
  static constexpr bool kDerives = kWanted != 0, kWrites = kSweep == Functor::kFacts.sweeps - 1,
                        kIsFinal = kSweep == Functor::kFacts.sweeps;
  static constexpr SweepWork<sizeof...(kStep)> kWork{Functor::kFacts, kSweep, kDerives};

  // These have a bit for each output, and for each operand that the sweep reads: the inputs, and then the dys.
  static constexpr unsigned kRowOutputs = ((Functor::kFacts.is_row[kOutput] ? 1U << kNumber : 0U) | ...);
  static constexpr unsigned kRead = [] {
    unsigned bits = ((kWork.gradient[kOutput] ? 1U << kNumber : 0U) | ...) & ~kRowOutputs;
    for (int input = kInputs - 1; input >= 0; --input) bits = bits << 1 | (kWork.value[input] ? 1U : 0U);
    return bits;
  }();
  using Read = decltype(bits_of<kRead>());
  // The numbers of the outputs that it writes, or of the inputs whose gradients it does.
  using Written = decltype(bits_of < !kWrites ? 0
                           : kDerives         ? kWanted
                                              : ((1U << sizeof...(kNumber)) - 1) & ~kRowOutputs > ());

  template <int kAt>
  static constexpr int kSlotOfOutput = ((kNumber == kAt ? kOutput : 0) + ...);

  template <int... k>
  static auto defaults(Indices<k...>)
      -> std::conditional_t<kIsFinal, SweepDefaults<0, 0, kNumber...>,
                            SweepDefaults<count_of(Read{}), count_of(Written{}), kWork.found[k]...>>;

  template <class V>
  class Sweep : public decltype(defaults(MakeIndices<kWork.found_count>{})) {
    using T = typename V::Lane;
    using Constants = Results<V, kIsFinal ? sizeof...(kNumber) : larger(kWork.constants, 1)>;
    static constexpr int kTerms = count_of(Written{});  // where they start among the results
    using Made = Results<V, larger(kTerms + kWork.found_count, 1)>;
    template <int kSlot>
    using StepAt = GraphStep<Program, Functor, kSlot - kMaxInputs, V>;

   public:
    using Parameters = SweptParameters<Program>;
    static constexpr std::uint64_t kMaxima = kWork.maxima;
    // All sweeps have one depth, so that a statistic has the same bits in every pass.
    static constexpr int kChainDepth = Functor::kFacts.has_exponentials ? 4 : 8,
                         kChainDepthOfDoubles = Functor::kFacts.has_exponentials ? 2 : 8;
    static constexpr bool kIsPerRow = kIsFinal, kBroadcasts = true;
    static constexpr bool kIsCheap = kWork.element_cost <= 2;

    static ACTMATH_INLINE Constants constants(const Parameters& parameters, const RowsInLanes<V>& row) {
      Slot<V> frame[kSlots];
      Constants made;
      if constexpr (!kIsFinal && kWork.constants == 0) made.of[0] = 0;
      (evaluate_for_row<kMaxInputs + kStep>(parameters, row, frame), ...);
      (seed_for_row<kOutput, kNumber>(row, frame), ...);
      (derive_for_row<kSlots - 1 - kStep>(parameters, row, frame, made.of), ...);
      if constexpr (kIsFinal)
        ((made.of[kNumber] = (kRowOutputs >> kNumber & 1U) != 0 ? frame[kOutput].value : V(0)), ...);
      return made;
    }

    ACTMATH_INLINE Sweep(const Parameters& parameters, const Constants& constants)
        : program_(parameters.program), constants_(constants) {}

    // As in an element-wise formula, zero times infinity is rare, and shows as a NaN among the plain products.
    ACTMATH_INLINE Made operator()(const V* operands) const {
      Slot<V> frame[kSlots];
      Made made;
      take_inputs(operands, frame, MakeIndices<kInputs>{});
      (evaluate<kMaxInputs + kStep>(frame, made.of + kTerms), ...);
      const bool has_no_nan = finish<false>(operands, frame, made.of, Written{});
      if constexpr (kWork.has_products) {
        if (!ACTMATH_LIKELY(has_no_nan)) finish<true>(operands, frame, made.of, Written{});
      }
      return made;
    }

   private:
    template <int kSlot>
    static ACTMATH_INLINE void run_forward(const Program& program, Slot<V>* frame) {
      step_forward<kWork.gradient[kSlot]>(StepAt<kSlot>{program, frame}, ArgumentsOf<StepAt<kSlot>>{});
    }

    template <bool kZeroAbsorbs, int kSlot, int... kTo>
    static ACTMATH_INLINE void run_backward([[maybe_unused]] const Program& program, [[maybe_unused]] Slot<V>* frame,
                                            Indices<kTo...> /*unused*/) {
      (pass_back<kTo, kZeroAbsorbs>(SharingStep<StepAt<kSlot>, Functor::kFacts.reads[kSlot][kTo]>{{program, frame}},
                                    ArgumentsOf<StepAt<kSlot>>{}),
       ...);
    }

    // The neutral element lets the compiler drop the first addition.
    static ACTMATH_INLINE void clear_gradient(Slot<V>& slot) { slot.gradient = T(-0.0), slot.lanes = V(0) < 0; }

    template <int kSlot>
    static ACTMATH_INLINE void evaluate_for_row(const Parameters& parameters, const RowsInLanes<V>& row,
                                                Slot<V>* frame) {
      if constexpr (kWork.value[kSlot] && Functor::kFacts.reduces(kSlot)) {
        frame[kSlot].value =
            StepAt<kSlot>::Rule::value(row.from(kNumberOf<Functor::kFacts.first_statistic[kSlot]>), parameters.length);
      } else if constexpr (kWork.value[kSlot] && !Functor::kFacts.is_element[kSlot]) {
        run_forward<kSlot>(parameters.program, frame);
      }
      if constexpr (kWork.gradient[kSlot] && Functor::kFacts.is_row[kSlot]) {
        constexpr int kSum = Functor::kFacts.gradient_statistic[kSlot];
        constexpr bool kIsCollected = Functor::kFacts.gradient_sweep[kSlot] >= 0;
        clear_gradient(frame[kSlot]);
        if constexpr (kIsCollected) frame[kSlot].gradient = row[kSum];
        if constexpr (kIsCollected && !StepAt<kSlot>::kAlwaysLive) frame[kSlot].lanes = row[kSum + 1] > 0;
      }
    }

    template <int kSlot, int kAt>
    static ACTMATH_INLINE void seed_for_row(const RowsInLanes<V>& row, Slot<V>* frame) {
      if constexpr (kWork.gradient[kSlot] && Functor::kFacts.is_row[kSlot])
        frame[kSlot].gradient = frame[kSlot].gradient + row[kAt];
    }

    // The constants of a row value are itself, and for a reduction its gradient, whether that counts, and its rule's.
    template <int kSlot>
    static ACTMATH_INLINE void derive_for_row(const Parameters& parameters, const RowsInLanes<V>& row, Slot<V>* frame,
                                              V* constants) {
      using Rule = typename StepAt<kSlot>::Rule;
      [[maybe_unused]] V* const own = constants + kNumberOf < kIsFinal ? 0 : kWork.first_constant[kSlot] > ;
      if constexpr (Functor::kFacts.reduces(kSlot) && (kWork.gradient[kSlot] || kWork.second_terms[kSlot])) {
        const RowsInLanes<V> its = row.from(kNumberOf<Functor::kFacts.first_statistic[kSlot]>);
        own[0] = own[1] = own[2] = 0;
        if constexpr (kWork.gradient[kSlot])
          own[1] = Rule::spread(frame[kSlot].gradient, its, parameters.length),
          own[2] = only_where(frame[kSlot].lanes, V(1));
        if constexpr (Rule::kReducing.second > 0) copy(Rule::template constants<kWork.gradient[kSlot]>(its), own + 3);
      } else if constexpr (Functor::kFacts.is_row[kSlot]) {
        run_backward<true, kSlot>(parameters.program, frame, bits_of<kWork.shares[kSlot]>());
      }
      if constexpr (kWork.is_exported[kSlot] && Rule::kIsCondition) {
        own[0] = only_where(frame[kSlot].lanes, V(1));
      } else if constexpr (kWork.is_exported[kSlot]) {
        own[0] = frame[kSlot].value;
      }
    }

    template <int kOperand>
    static ACTMATH_INLINE const V& operand(const V* operands) {
      return operands[count_of(decltype(bits_of<kRead&((1U << kOperand) - 1)>()){})];
    }

    template <int... kInput>
    static ACTMATH_INLINE void take_inputs([[maybe_unused]] const V* operands, Slot<V>* frame,
                                           Indices<kInput...> /*unused*/) {
      (((kRead >> kInput & 1U) != 0 ? void(frame[kInput].value = operand<kInput>(operands)) : void()), ...);
    }

    template <int kSlot>
    ACTMATH_INLINE void evaluate(Slot<V>* frame, V* terms) const {
      using Rule = typename StepAt<kSlot>::Rule;
      [[maybe_unused]] const V* const own = constants_.of + kNumberOf<kWork.first_constant[kSlot]>;
      if constexpr (kWork.is_exported[kSlot]) frame[kSlot].value = own[0];
      if constexpr (kWork.is_exported[kSlot] && Rule::kIsCondition) frame[kSlot].lanes = own[0] > 0;
      if constexpr (kWork.value[kSlot] && !Functor::kFacts.is_row[kSlot]) run_forward<kSlot>(program_, frame);
      if constexpr (Functor::kFacts.reduces(kSlot)) {
        [[maybe_unused]] const V& x = frame[StepAt<kSlot>::kFirst].value;
        [[maybe_unused]] V* const its_terms = terms + kNumberOf<kWork.first_term[kSlot]>;
        if constexpr (kWork.first_terms[kSlot]) copy(Rule::first_terms(x), its_terms);
        if constexpr (kWork.second_terms[kSlot])
          copy(Rule::second_terms(x, own + 3), its_terms, kNumberOf<Functor::kFacts.second_count[kSlot]>);
        if constexpr (kWork.gradient[kSlot]) frame[kSlot].gradient = own[1], frame[kSlot].lanes = own[2] > 0;
        if constexpr (kWork.gradient[kSlot] && Rule::kReducing.second > 0)
          frame[kSlot].derivative = Rule::weight(x, own + 3);
      }
    }

    // Makes the outputs, and the terms of gradients. Returns whether no product has given a NaN.
    template <bool kZeroAbsorbs, int... kWritten>
    ACTMATH_INLINE bool finish([[maybe_unused]] const V* operands, [[maybe_unused]] Slot<V>* frame,
                               [[maybe_unused]] V* made, Indices<kWritten...> /*unused*/) const {
      if constexpr (kDerives) {
        auto numbers = V(0) < 1;
        (clear_gradient(frame[kWritten]), ...), (clear<kMaxInputs + kStep>(frame), ...);
        (((kRead >> (kInputs + kNumber) & 1U) != 0
              ? void(frame[kOutput].gradient = frame[kOutput].gradient + operand<kInputs + kNumber>(operands))
              : void()),
         ...);
        (derive<kZeroAbsorbs, kSlots - 1 - kStep>(frame, made + kTerms, numbers), ...);
        ((*made++ = kNumberOf<Functor::kFacts.has_gradient(kWritten)> ? checked<kWritten>(frame, numbers) : V(0)), ...);
        return all(numbers);
      } else {
        ((*made++ = frame[kSlotOfOutput<kWritten>].value), ...);
        return true;
      }
    }

    template <int kSlot>
    static ACTMATH_INLINE void clear([[maybe_unused]] Slot<V>* frame) {
      if constexpr (Functor::kFacts.is_row[kSlot] ? kWork.collects[kSlot] : kWork.gradient[kSlot])
        clear_gradient(frame[kSlot]);
    }

    template <bool kZeroAbsorbs, int kSlot>
    ACTMATH_INLINE void derive([[maybe_unused]] Slot<V>* frame, [[maybe_unused]] V* terms,
                               [[maybe_unused]] typename V::Mask& numbers) const {
      if constexpr (kWork.collects[kSlot]) {
        constexpr int kTerm = kWork.gradient_term[kSlot];
        terms[kTerm] = checked<kSlot>(frame, numbers);
        if constexpr (!StepAt<kSlot>::kAlwaysLive) terms[kTerm + 1] = only_where(frame[kSlot].lanes, V(1));
      } else if constexpr (Functor::kFacts.visits_elements(kSlot)) {
        run_backward<kZeroAbsorbs, kSlot>(program_, frame, bits_of<kWork.shares[kSlot]>());
      }
    }

    template <int kSlot>
    static ACTMATH_INLINE V checked(const Slot<V>* frame, [[maybe_unused]] typename V::Mask& numbers) {
      if constexpr (kWork.has_products && Functor::kFacts.multiplied[kSlot])
        numbers = numbers & pairs_without_nan(frame[kSlot].gradient);
      return frame[kSlot].gradient;
    }

    template <unsigned kCount>
    static ACTMATH_INLINE void copy(const Results<V, kCount>& from, V* to, int count = kCount) {
      ACTMATH_UNROLL
      for (int k = 0; k < count; ++k) to[k] = from.of[k];
    }

    const Program& program_;
    const Constants& constants_;
  };
};

}  // namespace trace
ACTMATH_END_DETAIL
