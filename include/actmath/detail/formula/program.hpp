// A user's formula as an op holds it: the graph in its type, and the tape in its value.
#pragma once

#include "matcher.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

inline constexpr unsigned kAllInputs = (1U << kMaxInputs) - 1;

// What the compiler can tell of a graph, whose outputs lie in the given slots. `wanted` has a bit for each input whose
// gradient is asked for.
template <int kSize>
struct Analysis {
  static constexpr int kSlots = kMaxInputs + kSize;

  Step steps[kSize + 1] = {};
  bool has_parameters[kSlots] = {};
  bool requires_gradient[kSlots] = {};           // whether the value has a derivative by a wanted input
  int uses[kSlots] = {};                         // by the outputs, and by steps that pass a gradient on to it
  bool always_live[kSlots] = {};                 // whether its gradient counts in every lane
  bool multiplied[kSlots] = {};                  // whether its gradient has been through a product
  bool is_first[kSize + 1][kMaxArguments] = {};  // whether an argument has had no gradient before this step's

  bool multiplies_only_dy = true;        // whether one factor of each product of the chain rule is a dy
  bool guesses = false;                  // whether it shares a step on the strength of its name
  int most_entries = 0, most_bytes = 0;  // that its tape can need
  int reductions = 0;
  // A bit for each input beneath a value, and for each that reaches it without a reduction.
  unsigned inputs_beneath[kSlots] = {}, inputs_by_element[kSlots] = {};
  Cost cost = Cost::kCopy;
  int max_block_bytes = kSize <= 24 ? 256 : kSize <= 48 ? 128 : 64;

  template <class... Rules, std::uint64_t... kCodes, int... kOutput>
  constexpr Analysis(Graph<Types<Rules...>, kCodes...> /*unused*/, Indices<kOutput...> /*unused*/, unsigned wanted)
      : steps{Step::of(kCodes)...} {
    constexpr int kBytes[] = {(Rules::kHasParameters ? (static_cast<int>(sizeof(Rules)) + 7) & -8 : 0)..., 0};
    constexpr bool kIsFlat[] = {Rules::kIsFlat..., false};
    constexpr bool kBlocks[] = {Rules::kBlocks..., false};
    constexpr int kReduces[] = {(Rules::kReducing.first > 0 ? 1 : 0)..., 0};
    constexpr int kProducts[] = {Rules::kProducts..., 0};
    ((cost = larger(cost, Rules::kCost), max_block_bytes = smaller(max_block_bytes, Rules::kMaxBlockBytes)), ...);
    for (int input = 0; input < kMaxInputs; ++input) requires_gradient[input] = (wanted >> input & 1U) != 0;
    for (int input = 0; input < kMaxInputs; ++input) inputs_beneath[input] = inputs_by_element[input] = 1U << input;
    for (int i = 0, slot = kMaxInputs; i < kSize; ++i, ++slot) {
      has_parameters[slot] = kBytes[steps[i].rule] > 0, reductions += kReduces[steps[i].rule];
      for (const int argument : steps[i].arguments) {
        if (argument >= 0) inputs_beneath[slot] |= inputs_beneath[argument];
        if (argument >= 0 && kReduces[steps[i].rule] == 0) inputs_by_element[slot] |= inputs_by_element[argument];
        has_parameters[slot] =
            has_parameters[slot] || argument == kConstant || (argument >= 0 && has_parameters[argument]);
        requires_gradient[slot] =
            requires_gradient[slot] || (argument >= 0 && requires_gradient[argument] && !kIsFlat[steps[i].rule]);
      }
    }
    int paths[kSlots] = {};  // from the outputs, each of which may end in an entry of its own
    ((++paths[kOutput], ++uses[kOutput], always_live[kOutput] = true), ...);
    bool added[kSlots] = {};  // whether a gradient has been through a sum
    int least_bytes = 0;
    for (int i = kSize - 1, slot = kSlots - 1; i >= 0; --i, --slot) {
      const int rule = steps[i].rule;
      guesses = guesses || (paths[slot] > 1 && has_parameters[slot]);
      most_entries += paths[slot], most_bytes += paths[slot] * kBytes[rule], least_bytes += kBytes[rule];
      for (int k = 0; k < kMaxArguments; ++k) {
        const int argument = steps[i].arguments[k];
        if (argument < 0) continue;
        paths[argument] = smaller(paths[argument] + paths[slot], kMaxSteps);
        if (uses[slot] == 0 || !requires_gradient[slot] || !requires_gradient[argument]) continue;
        is_first[i][k] = uses[argument]++ == 0;
        always_live[argument] = always_live[argument] || (always_live[slot] && !kBlocks[rule]);
        multiplied[argument] = multiplied[argument] || multiplied[slot] || kProducts[rule] > 0;
        added[argument] = added[argument] || added[slot] || uses[slot] > 1;
        multiplies_only_dy =
            multiplies_only_dy &&
            (kProducts[rule] == 0 || (kProducts[rule] == 1 && !multiplied[slot] && !added[slot] && uses[slot] == 1));
      }
    }
    most_entries = smaller(most_entries, kMaxSteps), most_bytes = smaller(most_bytes, least_bytes + 8192);
  }
};

template <class T, class ItsGraph, int... kOutput>
struct ProgramOf {
  using Lane = T;
  using Steps = ItsGraph;
  using Outputs = Indices<kOutput...>;
  static constexpr int kOutputs = sizeof...(kOutput);
  static constexpr Analysis<ItsGraph::kSize> kFacts{ItsGraph{}, Outputs{}, kAllInputs};
  static constexpr bool kReduces = kFacts.reductions > 0;

  static constexpr int slot_of_output(int k) {
    constexpr int kSlots[] = {kOutput...};
    return kSlots[k];
  }

  // Takes the entries that the outputs need. `results` has the slot of each on the tape.
  ProgramOf(const Tape<T>& traced, const int* results) : axis(traced.axis) {
    constexpr auto kOwnFacts = kFacts;  // kFacts itself must need no address (see ACTMATH_HIDDEN)
    const RuleIds<typename ItsGraph::Rules> ids;
    Tape<T> kept{entries, kOwnFacts.most_entries, parameters, kOwnFacts.most_bytes};
    Matcher<T> matcher(kOwnFacts.steps, ids.of, traced, kept);
    int k = 0;
    ((outputs[k] = matcher.match(kOutput, results[k]), ++k), ...);
    size = kept.size, guessed_right = matcher.guessed_right();
    if (!guessed_right && !kOwnFacts.guesses) matcher.refuse_graph();
    for (int i = 0; i < ItsGraph::kSize; ++i) entry_of[i] = matcher.entry_of(i);
  }

  template <class Rule>
  [[nodiscard]] ACTMATH_INLINE decltype(auto) rule_of(const Entry<T>& entry) const {
    if constexpr (Rule::kHasParameters) {
      return *reinterpret_cast<const Rule*>(parameters + entry.first_byte);
    } else {
      return Rule{};
    }
  }

  Entry<T> entries[kFacts.most_entries + 1] = {};
  alignas(8) unsigned char parameters[kFacts.most_bytes + 1] = {};
  Entry<T> entry_of[ItsGraph::kSize + 1] = {};  // for each step of the graph
  int outputs[sizeof...(kOutput)] = {};         // their slots on the tape
  Index axis;
  int size;
  bool guessed_right;  // whether the graph computes what the tape does
};

// A recipe for the graph of a program without its guesses: a value with parameters has a step for each of its uses.
template <class Program>
struct Unshared;

template <class T, class ItsGraph, int... kOutput>
struct Unshared<ProgramOf<T, ItsGraph, kOutput...>> {
  using Rules = typename ItsGraph::Rules;
  using Builder = GraphBuilder<Rules, kMaxSteps + 1>;

  static constexpr auto build() {
    Builder builder;
    int copies[kMaxInputs + ItsGraph::kSize] = {};
    int k = 0;
    ((builder.results[k++] = copy(builder, kOutput, copies)), ...);
    return builder;
  }

  static constexpr int copy(Builder& builder, int slot, int* copies) {
    const auto& facts = ProgramOf<T, ItsGraph, kOutput...>::kFacts;
    if (slot < kMaxInputs || builder.size > kMaxSteps) return smaller(slot, kMaxInputs - 1);
    if (copies[slot] != 0 && !facts.has_parameters[slot]) return copies[slot];
    Step step = facts.steps[slot - kMaxInputs];
    for (int& argument : step.arguments) argument = copy(builder, argument, copies);
    step.named = false;
    return copies[slot] = builder.size > kMaxSteps ? 0 : builder.append(step);
  }
};

// The facts of a program's backward pass for some of its inputs.
template <class Program, unsigned kWanted>
struct Derivation {
  static constexpr Analysis<Program::Steps::kSize> kFacts{typename Program::Steps{}, typename Program::Outputs{},
                                                          kWanted};
};

}  // namespace trace
ACTMATH_END_DETAIL
