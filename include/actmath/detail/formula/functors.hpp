// A user's formula without reductions, as the element-wise loops take it.
#pragma once

#include "../../view.hpp"
#include "../elementwise/few.hpp"
#include "../elementwise/summing_stage.hpp"
#include "../operands/broadcast.hpp"
#include "frame.hpp"
#include "interpreter.hpp"
#include "second_derivative.hpp"

ACTMATH_BEGIN_DETAIL

template <class Program>
struct TracedDefaults : FunctorDefaults {
  static constexpr Cost kCost = Program::kFacts.cost;
  static constexpr int kMaxBlockBytes = Program::kFacts.max_block_bytes;
  // A long formula spills anyway, and needs wide blocks to fill the CPU. They also spread the interpreter's cost.
  static constexpr bool kFewLiveValues = Program::kFacts.has_few_live_values ||
                                         Program::kFacts.work > 4 * trace::kWorkOfExp ||
                                         Program::kFallback == trace::Fallback::kInterpreter;
  static constexpr bool kSums = true;
};

// Its operands are the inputs, and then for gradients a dy for each output. Its results are the values, the wanted
// gradients, or both.
//
// Gradients first run with plain products. Zero times infinity then shows as a NaN, and such a block runs again in the
// form with kZeroAbsorbs, which leaves every other lane its bits. Single registers run that form at once.
template <class Program, int kInputs, trace::Goal kGoal, unsigned kWanted = 0, bool kZeroAbsorbs = false,
          class Operands = MakeIndices<kInputs + (trace::has_gradients(kGoal) ? Program::kOutputs : 0)>,
          class Values = MakeIndices<trace::has_values(kGoal) ? Program::kOutputs : 0>,
          class Wanted = decltype(bits_of<kWanted>())>
struct TracedFunctor;

template <class Program, int kInputs, trace::Goal kGoal, unsigned kWanted, bool kZeroAbsorbs, int... k, int... kValue,
          int... kInput>
struct TracedFunctor<Program, kInputs, kGoal, kWanted, kZeroAbsorbs, Indices<k...>, Indices<kValue...>,
                     Indices<kInput...>> : TracedDefaults<Program> {
  using T = typename Program::Lane;
  using ShortForm = TracedFunctor<Program, kInputs, kGoal, kWanted, true>;
  template <class V>
  using Outputs = Results<V, sizeof...(kValue) + sizeof...(kInput)>;
  static constexpr bool kReadsOnDemand = true;
  // A long backward pass has too many instructions to overlap with the next register's, so blocks pay sooner.
  static constexpr int kMaxShortCall = trace::has_gradients(kGoal) && Program::kFacts.work >= 3 * trace::kWorkOfExp
                                           ? 24
                                           : FunctorDefaults::kMaxShortCall;

  const Program& program;
  bool has_plain_dy = false;  // whether each dy is one number, and far from both 0 and infinity

  friend ACTMATH_FORCE_INLINE ShortForm for_single_registers(const TracedFunctor& functor) {
    return {{}, functor.program};
  }

  // `operand(Indices<k>{})` reads input k, or a dy from kInputs on.
  template <class V, class Read>
  [[nodiscard]] ACTMATH_INLINE Outputs<V> apply_on_demand(const Read& operand) const {
    if constexpr (Program::kFallback == trace::Fallback::kUnshared) {
      if (!ACTMATH_LIKELY(program.guessed_right)) return run_apart<V>(program.unshared, operand);
    } else if constexpr (Program::kFallback == trace::Fallback::kInterpreter) {
      if (!ACTMATH_LIKELY(program.guessed_right)) return run_apart<V>(program, operand);
    }
    if constexpr (kGoal == trace::Goal::kSecondDerivative) {
      return {{trace::second_derivative_of(program, operand(Indices<0>{}), MakeIndices<Program::Steps::kSize>{})}};
    } else {
      trace::Frame<Nodes, V> frame(program);
      run_nodes(frame, operand, MakeIndices<kNeeded.count>{});
      if constexpr (!kZeroAbsorbs && (Nodes::kList.nodes[Nodes::kList.gradients[kInput]].is_multiplied || ...)) {
        const bool is_safe = kNumberOf<Nodes::kList.multiplies_only_dy> && has_plain_dy;
        using Gradients = Indices<Nodes::kList.gradients[kInput]...>;
        if (!ACTMATH_LIKELY(is_safe || !frame.may_have_met_zero_times_infinity(Gradients{})))
          return run_apart<V>(program, operand);
      }
      return {{frame.template value<Nodes::kList.outputs[kValue]>()...,
               frame.template value<Nodes::kList.gradients[kInput]>()...}};
    }
  }

 private:
  using Nodes = trace::Lowered<Program, kInputs, kWanted>;

  static constexpr auto kNeeded = [] {
    trace::NodeOrder<Nodes::List::kCapacity> order;
    ((order.contains[Nodes::kList.outputs[kValue]] = true), ...);
    ((order.contains[Nodes::kList.gradients[kInput]] = true), ...);
    order.close(Nodes::kList, [](int /*node*/) { return false; });
    return order;
  }();

  static constexpr bool pairs(int node) {
    return trace::is_paired(Nodes::kList, node, [](int other) { return kNeeded.contains[other]; });
  }

  template <class Frame, class Read, int... kAt>
  static ACTMATH_INLINE void run_nodes(Frame& frame, const Read& operand, Indices<kAt...> /*unused*/) {
    (run_node<kNeeded.nodes[kAt]>(frame, operand), ...);
  }

  template <int kNode, class Frame, class Read>
  static ACTMATH_INLINE void run_node(Frame& frame, [[maybe_unused]] const Read& operand) {
    constexpr trace::NodeKind kKind = Nodes::kList.nodes[kNode].kind;
    if constexpr (kKind == trace::NodeKind::kOperand) {
      frame.template value<kNode>() = operand(Indices<Nodes::kList.nodes[kNode].number>{});
    } else {
      frame.template evaluate<kNode, pairs(kNode), kZeroAbsorbs && kKind == trace::NodeKind::kTerm>();
    }
  }

  // The operands go through memory to a kernel of their own, which keeps rare code out of the loop. It is compiled once
  // for all back ends that have the same bits.
  template <class V, class Other, class Read>
  static ACTMATH_INLINE Outputs<V> run_apart(const Other& other, const Read& operand) {
    using Rare = HelperBackend<typename V::Backend>;
    using Vectors = trace::InterpretedVectors<kInputs, Program::kOutputs>;
    constexpr int kValues = Vectors::kValues;
    constexpr int kDerivatives = Vectors::kDerivatives;
    T memory[Vectors::kCount][V::kLanes];
    (operand(Indices<k>{}).store(memory[k]), ...);
    if constexpr (Other::kFallback == trace::Fallback::kInterpreter) {
      Rare::template kernel<trace::Interpreter<Rare, Program, kInputs, kGoal>>(&other, &memory[0][0], +V::kLanes);
    } else {
      using Absorbing = TracedFunctor<Other, kInputs, kGoal, kWanted, true>;
      FewLoop<Rare, Absorbing, Types<Repeat<T, k>...>, Types<Repeat<T, kValue>..., Repeat<T, kInput>...>>::call(
          {{}, other}, Few{V::kLanes}, memory[k]..., memory[kValues + kValue]..., memory[kDerivatives + kInput]...);
    }
    return {{V::load(memory[kValues + kValue])..., V::load(memory[kDerivatives + kInput])...}};
  }
};

template <class Y>
ACTMATH_CALL_INLINE bool is_plain_dy(const View<const Y>& dy) {
  if (dy.rank() > 0 || dy.data() == nullptr) return false;
  const double size = std::fabs(double{load_scalar<StorageOf<Y>>(dy.data())});
  return is_finite(size) && size > 0x1p-24 && size < 0x1p24;
}

// With one input and one output, it is an activation. A call refers to the program, and another formula keeps a copy.
template <class Program, class Held = const Program&>
struct TracedMath : TracedDefaults<Program> {
  static constexpr bool kHasFlats = true;  // it may have, and inside Gated or another formula only a 0 tells of them
  Held program;

  [[nodiscard]] ACTMATH_FORCE_INLINE TracedMath<Program, Program> kept() const { return {{}, program}; }

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    return run<trace::Goal::kValues>(x, x).of[0];
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V gradient(const V& x, const V& dy) const {
    return run<trace::Goal::kGradients>(x, dy).of[0];
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> point(const V& x) const {
    auto results = run<trace::Goal::kPoint>(x, V(1));
    return {results.of[0], results.of[1]};
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative(const V& x) const {
    return gradient(x, V(1));
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V second_derivative(const V& x) const {
    return run<trace::Goal::kSecondDerivative>(x, x).of[0];
  }

 private:
  template <trace::Goal kGoal, class V>
  [[nodiscard]] ACTMATH_INLINE auto run(const V& x, const V& dy) const {
    constexpr unsigned kWanted = kGoal == trace::Goal::kValues ? 0 : 1;
    const TracedFunctor<Program, 1, kGoal, kWanted> functor{{}, program};
    return functor.template apply_on_demand<V>([&](auto k)
                                                   ACTMATH_INLINE_LAMBDA { return only_index(k) == 0 ? x : dy; });
  }
};

// Its output may be a sum_to.
template <class Program>
ACTMATH_FORCE_INLINE Alignment alignment_of(const Forward<TracedMath<Program>>& /*unused*/) {
  return {&align_broadcast};
}

ACTMATH_END_DETAIL
