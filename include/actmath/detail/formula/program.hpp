// A user's formula as an op holds it: the graph in its type, and the tape in its value.
#pragma once

#include "analysis.hpp"
#include "matcher.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// What runs if a graph has taken two different values for one.
enum class Fallback { kNone, kUnshared, kInterpreter, kRefusal };

// Sweeps cannot be interpreted. The interpreter is slow for cheap steps, but has no more code for many than for few.
template <int kSize>
constexpr Fallback fallback_for(const Analysis<kSize>& facts) {
  if (!facts.guesses) return Fallback::kNone;
  const bool fits = facts.steps_without_guesses <= kMaxSteps;
  if (facts.has_rows()) return fits ? Fallback::kUnshared : Fallback::kRefusal;
  return fits && facts.work_that_guesses_save <= 4 * kWorkOfExp ? Fallback::kUnshared : Fallback::kInterpreter;
}

// Whether to compute values twice rather than to guess, since that costs less than an exponential, or than an eighth of
// the whole.
template <int kSize>
constexpr bool is_cheap_to_unshare(const Analysis<kSize>& facts) {
  const bool is_cheap = facts.work_that_guesses_save < larger(kWorkOfExp, facts.work / 8);
  return facts.guesses && is_cheap && facts.steps_without_guesses <= kMaxSteps;
}

// A graph, and the values that are its outputs.
template <class ItsGraph, int... kOutput>
struct Definition {
  using Steps = ItsGraph;
  using Outputs = Indices<kOutput...>;
  static constexpr int kOutputs = sizeof...(kOutput);
  static constexpr Analysis<ItsGraph::kSize> kFacts{ItsGraph{}, Outputs{}};
  static constexpr bool kHasRows = kFacts.has_rows();

  static constexpr int id_of_output(int k) {
    constexpr int kIds[] = {kOutput...};
    return kIds[k];
  }
};

// A recipe for a definition without its guesses: a value with parameters has a step for each of its uses.
template <class ItsGraph, int... kOutput>
struct Unshared {
  using Rules = typename ItsGraph::Rules;
  using Builder = GraphBuilder<Rules, kMaxSteps + 1>;

  static constexpr auto build() {
    Builder builder;
    int copies[kMaxInputs + ItsGraph::kSize] = {};
    int k = 0;
    ((builder.results[k++] = copy(builder, kOutput, copies)), ...);
    return builder;
  }

  static constexpr int copy(Builder& builder, int id, int* copies) {
    const auto& facts = Definition<ItsGraph, kOutput...>::kFacts;
    if (id < kMaxInputs || builder.size > kMaxSteps) return smaller(id, kMaxInputs - 1);
    if (copies[id] != 0 && !facts.has_parameters[id]) return copies[id];
    Step step = facts.steps[id - kMaxInputs];
    for (int& argument : step.arguments) argument = copy(builder, argument, copies);
    step.named = false;
    return copies[id] = builder.size > kMaxSteps ? 0 : builder.append(step);
  }
};

template <class Recipe, int... k>
Definition<typename Built<Recipe>::Type, Built<Recipe>::kBuilder.results[k]...> definition_of(Indices<k...>);

template <class ItsGraph, int... kOutput>
auto without_guesses(Definition<ItsGraph, kOutput...> /*unused*/) {
  return decltype(definition_of<Unshared<ItsGraph, kOutput...>>(MakeIndices<sizeof...(kOutput)>{})){};
}

template <class Written>
auto definition_to_run() {
  if constexpr (is_cheap_to_unshare(Written::kFacts)) {
    return without_guesses(Written{});
  } else {
    return Written{};
  }
}

template <class T, class Written, class Run = decltype(definition_to_run<Written>())>
struct ProgramOf;

template <class T, class Run, bool kIsNeeded = fallback_for(Run::kFacts) == Fallback::kUnshared>
struct UnsharedFallback {
  UnsharedFallback(const Tape<T>& /*traced*/, const int* /*results*/) {}
};
template <class T, class Run>
struct UnsharedFallback<T, Run, true> {
  using Unshared = ProgramOf<T, decltype(without_guesses(Run{}))>;
  UnsharedFallback(const Tape<T>& traced, const int* results) : unshared(traced, results) {}
  Unshared unshared;
};

// `Run` is the definition that it compiles. Another formula that calls this one takes the steps as they are `Written`.
template <class T, class Written, class Run>
struct ProgramOf : Run, UnsharedFallback<T, Run> {
  using Lane = T;
  using AsWritten = Written;
  using Run::kFacts;
  using Run::kOutputs;
  static constexpr int kSize = Run::Steps::kSize;
  static constexpr Fallback kFallback = fallback_for(kFacts);

  // Takes the entries that the outputs need. `results` has the id of each on the tape.
  ProgramOf(const Tape<T>& traced, const int* results) : UnsharedFallback<T, Run>(traced, results), axis(traced.axis) {
    constexpr auto kOwnFacts = kFacts;  // kFacts itself must need no address (see ACTMATH_HIDDEN)
    const RuleIds<typename Run::Steps::Rules> ids;
    Tape<T> kept{entries, kOwnFacts.most_entries, parameters, kOwnFacts.most_bytes};
    Matcher<T> matcher(kOwnFacts.steps, ids.of, traced, kept);
    for (int k = 0; k < kOutputs; ++k) outputs[k] = matcher.match(Run::id_of_output(k), results[k]);
    size = kept.size;
    guessed_right = matcher.guessed_right();
    if (!guessed_right && kFallback == Fallback::kNone) matcher.refuse_graph();
    if (!guessed_right && kFallback == Fallback::kRefusal) {
      refuse("formula",
             "two named values differ only in their constants, which one with reductions and of this size cannot tell "
             "apart; pass one of those constants as an input");
    }
    for (int i = 0; i < kSize; ++i) entry_of[i] = matcher.entry_of(i);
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
  Entry<T> entry_of[kSize + 1] = {};  // for each step of the graph
  int outputs[kOutputs] = {};         // their ids on the tape
  Index axis;
  int size;
  bool guessed_right;  // whether the graph computes what the tape does
};

}  // namespace trace
ACTMATH_END_DETAIL
