// A user's formula as the compiler sees it: a list of steps, each of which applies a rule to earlier values.
//
// Types do not hold constants, so two steps that look alike may still differ. The graph merges them where no constant
// lies beneath them, and also where the user has given them a name, since a named value is usually one value that is
// used twice. matcher.hpp checks that guess against the steps that really ran.
#pragma once

#include "../base/limits.hpp"
#include "../base/types.hpp"
#include "../base/utility.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

inline constexpr int kMaxSteps = 100;
inline constexpr int kMaxArguments = 3;

// Each value has an id: the inputs have the first, and each step the next. These two stand in the place of an id.
inline constexpr int kConstant = -1;
inline constexpr int kNoArgument = -2;

struct Step {
  int rule = 0;  // its place in the graph's list of rules
  int arguments[kMaxArguments] = {kNoArgument, kNoArgument, kNoArgument};
  bool named = false;

  // As a template argument, a step is one number.
  [[nodiscard]] constexpr std::uint64_t code() const {
    std::uint64_t bits = static_cast<std::uint64_t>(rule) << 1 | (named ? 1U : 0U);
    for (const int argument : arguments) bits = bits << 10 | static_cast<std::uint64_t>(argument - kNoArgument);
    return bits;
  }
  static constexpr Step of(std::uint64_t code) {
    Step step;
    for (int k = kMaxArguments - 1; k >= 0; --k, code >>= 10)
      step.arguments[k] = static_cast<int>(code & 1023) + kNoArgument;
    step.named = (code & 1) != 0;
    step.rule = static_cast<int>(code >> 1);
    return step;
  }
};

template <class RuleList, std::uint64_t... kCodes>
struct Graph {
  using Rules = RuleList;
  static constexpr int kSize = sizeof...(kCodes);
};
using EmptyGraph = Graph<Types<>>;

template <class Rule, class... Rules>
constexpr int index_of(Types<Rules...> /*unused*/) {
  int index = 0;
  static_cast<void>(((std::is_same_v<Rule, Rules> || (++index, false)) || ...));
  return index;
}

// The list with the rules that it lacks.
template <class... Have, class... More>
auto operator|(Types<Have...> /*unused*/, Types<More...> /*unused*/) {
  if constexpr (sizeof...(More) == 1) {
    return std::conditional_t<(index_of<More>(Types<Have...>{}) + ...) < int{sizeof...(Have)}, Types<Have...>,
                              Types<Have..., More...>>{};
  } else {
    return (Types<Have...>{} | ... | Types<More>{});
  }
}

// A value of a graph, as the operand of a further step.
template <class ItsGraph, int kId, bool kNamed>
struct Part {
  using Rules = typename ItsGraph::Rules;
  static constexpr int kSize = ItsGraph::kSize;
};
using ConstantPart = Part<EmptyGraph, kConstant, false>;

// What tells whether two steps are one value. Steps look alike if they apply one rule to arguments that look alike.
struct Identity {
  int first_alike = 0;          // the first value of the graph that looks like it, or kUnlike
  bool has_parameters = false;  // whether a constant, or a parameter of an op, lies beneath it
  int weight = 0;               // the work that is done again if it is not shared
  bool shared = true;
};
inline constexpr int kUnlike = -3;

template <class Rules, int kCapacity>
struct GraphBuilder;

template <class... Rules, int kCapacity>
struct GraphBuilder<Types<Rules...>, kCapacity> {
  Step steps[kCapacity + 1] = {};
  Identity identities[kMaxInputs + kCapacity] = {};
  int size = 0;
  int results[kMaxOutputs] = {};  // ids

  constexpr GraphBuilder() {
    for (int input = 0; input < kMaxInputs; ++input) identities[input].first_alike = input;
  }

  constexpr int append(const Step& step) {
    const int id = kMaxInputs + size;
    identities[id] = identity_of(step, identities);
    if (identities[id].first_alike == kUnlike) identities[id].first_alike = id;
    steps[size++] = step;
    return id;
  }

  // Adds the steps beneath a value that the graph lacks, and returns its id. `inputs` has the ids that stand for
  // the inputs of the value's own graph, if they are not this one's.
  template <class... Own, std::uint64_t... kCodes, int kRoot, bool kNamed>
  constexpr int insert(Part<Graph<Types<Own...>, kCodes...>, kRoot, kNamed> /*unused*/, const int* inputs = nullptr) {
    if (kRoot == kConstant) return kConstant;
    constexpr int kValues = kMaxInputs + sizeof...(kCodes);
    const int rules[] = {index_of<Own>(Types<Rules...>{})..., 0};
    Step source[] = {Step::of(kCodes)..., {}};
    Identity found[kValues] = {};
    int id_map[kValues] = {};
    for (int id = 0; id < kValues; ++id) {
      if (id < kMaxInputs) {
        id_map[id] = inputs != nullptr ? inputs[id] : id;
        found[id] = identities[id_map[id]];
        continue;
      }
      Step& step = source[id - kMaxInputs];
      step.rule = rules[step.rule];
      step.named = step.named || (kNamed && id == kRoot);
      found[id] = identity_of(step, found);
    }
    bool needed[kValues] = {};
    needed[larger(kRoot, 0)] = true;
    for (int id = kRoot; id >= kMaxInputs; --id) {
      if (!needed[id]) continue;
      id_map[id] = find(found[id]);
      if (id_map[id] >= 0) {
        needed[id] = false;
        if (source[id - kMaxInputs].named) steps[id_map[id] - kMaxInputs].named = true;
      }
      for (const int argument : source[id - kMaxInputs].arguments) {
        if (needed[id] && argument >= 0) needed[argument] = true;
      }
    }
    for (int id = kMaxInputs; id <= kRoot; ++id) {
      if (!needed[id]) continue;
      for (int& argument : source[id - kMaxInputs].arguments) argument = argument >= 0 ? id_map[argument] : argument;
      id_map[id] = append(source[id - kMaxInputs]);
    }
    return id_map[larger(kRoot, 0)];
  }

 private:
  static constexpr int first_alike(int argument, const Identity* by_id) {
    return argument >= 0 ? by_id[argument].first_alike : argument;
  }

  // `by_id` describes the step's arguments, which may lie in another graph.
  [[nodiscard]] constexpr int find_alike(const Step& step, const Identity* by_id) const {
    int wanted[kMaxArguments] = {};
    int id = kMaxInputs;
    for (int k = 0; k < kMaxArguments; ++k) {
      wanted[k] = first_alike(step.arguments[k], by_id);
      if (wanted[k] == kUnlike) return kUnlike;
      id = larger(id, wanted[k] + 1);
    }
    for (; id < kMaxInputs + size; ++id) {
      const Step& other = steps[id - kMaxInputs];
      bool alike = other.rule == step.rule;
      for (int k = 0; alike && k < kMaxArguments; ++k) alike = first_alike(other.arguments[k], identities) == wanted[k];
      if (alike) return id;
    }
    return kUnlike;
  }

  // Two cheap operations are not worth a guess that may fail, as in `a = v + 1` beside `b = v + 2`.
  [[nodiscard]] constexpr Identity identity_of(const Step& step, const Identity* by_id) const {
    constexpr bool kHasParameters[] = {Rules::kHasParameters..., false};
    constexpr Cost kCosts[] = {Rules::kCost..., Cost::kCopy};
    constexpr int kWorthAGuess = 3;
    Identity identity{find_alike(step, by_id), kHasParameters[step.rule],
                      kCosts[step.rule] == Cost::kCopy ? 1 : kWorthAGuess};
    for (const int argument : step.arguments) {
      identity.has_parameters =
          identity.has_parameters || argument == kConstant || (argument >= 0 && by_id[argument].has_parameters);
      if (argument >= 0 && !by_id[argument].shared) identity.weight += by_id[argument].weight;
    }
    identity.weight = smaller(identity.weight, kWorthAGuess);
    identity.shared = !identity.has_parameters || (step.named && identity.weight == kWorthAGuess);
    return identity;
  }

  // The id of a step that can stand for the value, or -1.
  [[nodiscard]] constexpr int find(const Identity& wanted) const {
    if (!wanted.shared || wanted.first_alike == kUnlike) return -1;
    for (int id = wanted.first_alike; id < kMaxInputs + size; ++id) {
      if (identities[id].first_alike == wanted.first_alike && identities[id].shared) return id;
    }
    return -1;
  }
};

// The three ways to make a graph. Each has Rules, and build() for a builder with the steps and the results.

// A further step.
template <class Rule, class... Parts>
struct Applied {
  using Rules = decltype((Types<>{} | ... | typename Parts::Rules{}) | Types<Rule>{});

  static constexpr auto build() {
    GraphBuilder<Rules, (Parts::kSize + ... + 1)> builder;
    const int id_map[] = {builder.insert(Parts{})..., kNoArgument, kNoArgument};
    builder.results[0] = builder.append({index_of<Rule>(Rules{}), {id_map[0], id_map[1], id_map[2]}});
    return builder;
  }
};

// An output of another formula, for these inputs.
template <class Output, class... Parts>
struct Inlined {
  using Rules = decltype((Types<>{} | ... | typename Parts::Rules{}) | typename Output::Rules{});

  static constexpr auto build() {
    GraphBuilder<Rules, (Parts::kSize + ... + Output::kSize)> builder;
    const int inputs[kMaxInputs] = {builder.insert(Parts{})...};
    builder.results[0] = builder.insert(Output{}, inputs);
    return builder;
  }
};

// The outputs of a formula.
template <class... Parts>
struct Gathered {
  using Rules = decltype((Types<>{} | ... | typename Parts::Rules{}));

  static constexpr auto build() {
    GraphBuilder<Rules, (Parts::kSize + ...)> builder;
    int k = 0;
    ((builder.results[k++] = builder.insert(Parts{})), ...);
    return builder;
  }
};

template <class Recipe>
struct Built {
  static constexpr auto kBuilder = Recipe::build();

  template <int... kStep>
  static Graph<typename Recipe::Rules, kBuilder.steps[kStep].code()...> graph(Indices<kStep...>);

  using Type = decltype(graph(MakeIndices<kBuilder.size>{}));
};

}  // namespace trace
ACTMATH_END_DETAIL
