// A user's formula as an op holds it: the graph in its type, and the tape in its value.
#pragma once

#include "analysis.hpp"
#include "matcher.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

template <class T, class ItsGraph, int... kOutput>
struct ProgramOf {
  using Lane = T;
  using Steps = ItsGraph;
  using Outputs = Indices<kOutput...>;
  static constexpr int kOutputs = sizeof...(kOutput);
  static constexpr Analysis<ItsGraph::kSize> kFacts{ItsGraph{}, Outputs{}};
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
    for (int k = 0; k < kOutputs; ++k) outputs[k] = matcher.match(slot_of_output(k), results[k]);
    size = kept.size;
    guessed_right = matcher.guessed_right();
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

}  // namespace trace
ACTMATH_END_DETAIL
