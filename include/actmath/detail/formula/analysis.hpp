// What the compiler can tell of a formula's graph.
#pragma once

#include "../base/operand_set.hpp"
#include "graph.hpp"
#include "rules.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// What a value varies with: nothing, the row, or the element.
enum class Level : unsigned char { kFixed, kRow, kElement };

// Costs in additions, roughly.
inline constexpr int kWorkOfExp = 12;
inline constexpr int kWorkOfSweep = 6;

// What is known of a rule, without its type.
struct RuleFacts {
  RowReduction reduction;
  InputUse use;
  bool is_flat, is_condition, gates_gradient, has_slope;
  int products, parameter_bytes, work;
  unsigned copies_gradient;
  unsigned reads[kMaxArguments];

  template <class Rule>
  static constexpr RuleFacts of() {
    constexpr int kWork = Rule::kCost == Cost::kCopy  ? 1
                          : Rule::kCost == Cost::kPow ? 2 * kWorkOfExp
                          : Rule::kHasSlope           ? kWorkOfExp
                                                      : 4;
    return {Rule::kReduction,
            Rule::kUse,
            Rule::kIsFlat,
            Rule::kIsCondition,
            Rule::kGatesGradient,
            Rule::kHasSlope,
            Rule::kProducts,
            Rule::kHasParameters ? static_cast<int>(round_up(sizeof(Rule), 8)) : 0,
            Rule::kReduction == RowReduction::kNone        ? kWork
            : Rule::kReduction == RowReduction::kLogSumExp ? 2 * kWorkOfExp
                                                           : kWorkOfSweep,
            Rule::kCopiesGradient,
            {Rule::reads(0), Rule::reads(1), Rule::reads(2)}};
  }

  [[nodiscard]] constexpr bool reduces() const { return reduction != RowReduction::kNone; }
};

// The arrays have an element for each of the graph's values.
template <int kSize>
struct Analysis {
  static constexpr int kValues = kMaxInputs + kSize;

  Step steps[kSize + 1] = {};
  RuleFacts rules[kSize + 1] = {};  // of each step
  Level level[kValues] = {};
  bool has_parameters[kValues] = {};  // whether a constant, or a parameter of an op, lies beneath it
  // A bit for each input beneath it, and for each that reaches it without a reduction.
  unsigned inputs_beneath[kValues] = {};
  unsigned inputs_by_element[kValues] = {};

  OperandSet row_inputs;    // those beneath a per_row
  OperandSet slope_inputs;  // those beneath the slope of a PRelu

  int reductions = 0;
  int work = 0;          // of all steps
  bool guesses = false;  // whether it shares a step on the strength of its name
  // Without guesses, a value with parameters has a step for each of its uses.
  int steps_without_guesses = 0;
  int work_that_guesses_save = 0;
  // The most that its tape can need.
  int most_entries = 0;
  int most_bytes = 0;
  bool has_few_live_values = true;
  Cost cost = Cost::kCopy;
  int max_block_bytes = 0;

  template <class... Rules, std::uint64_t... kCodes, int... kOutput>
  constexpr Analysis(Graph<Types<Rules...>, kCodes...> /*unused*/, Indices<kOutput...> /*unused*/)
      : steps{Step::of(kCodes)...} {
    constexpr RuleFacts kRules[] = {RuleFacts::of<Rules>()..., {}};
    ((cost = larger(cost, Rules::kCost)), ...);
    has_few_live_values = (Rules::kFewLiveValues && ...);
    for (int input = 0; input < kMaxInputs; ++input) inputs_beneath[input] = inputs_by_element[input] = 1U << input;
    for (int i = 0; i < kSize; ++i) {
      rules[i] = kRules[steps[i].rule];
      describe_step(i);
    }
    max_block_bytes = block_bytes_that_fit((inputs_beneath[kOutput] | ...));
    ((max_block_bytes = smaller(max_block_bytes, Rules::kMaxBlockBytes)), ...);
    find_levels();
    int paths[kValues] = {};
    (++paths[kOutput], ...);
    follow_paths(paths);
  }

  // Whether it runs as an op on rows.
  [[nodiscard]] constexpr bool has_rows() const { return reductions > 0 || !row_inputs.empty(); }

 private:
  // At -Og each step has a block of its own on the stack. A call with many inputs leaves less room for those.
  static constexpr int block_bytes_that_fit(unsigned inputs) {
    constexpr int kFewInputs = 6;
    int size = kSize;
    for (int input = kFewInputs; inputs >> input != 0; ++input) size += 6;
    return size <= 24 ? 256 : size <= 48 ? 128 : size <= 80 ? 64 : 32;
  }

  constexpr void describe_step(int i) {
    const int own = kMaxInputs + i;
    has_parameters[own] = rules[i].parameter_bytes > 0;
    work += rules[i].work;
    for (const int argument : steps[i].arguments) {
      if (argument == kConstant) has_parameters[own] = true;
      if (argument < 0) continue;
      has_parameters[own] = has_parameters[own] || has_parameters[argument];
      inputs_beneath[own] |= inputs_beneath[argument];
      inputs_by_element[own] |= inputs_by_element[argument];
    }
    if (rules[i].use == InputUse::kPerRow) row_inputs.bits |= inputs_by_element[own];
    if (rules[i].use == InputUse::kSlope) slope_inputs.bits |= inputs_by_element[own];
    if (!rules[i].reduces()) return;
    ++reductions;
    inputs_by_element[own] = 0;
  }

  constexpr void find_levels() {
    for (int input = 0; input < kMaxInputs; ++input)
      level[input] = row_inputs.contains(input) ? Level::kRow : Level::kElement;
    for (int i = 0; i < kSize; ++i) {
      Level& own = level[kMaxInputs + i];
      for (const int argument : steps[i].arguments) {
        if (argument >= 0) own = larger(own, level[argument]);
      }
      if (rules[i].reduces()) own = Level::kRow;
    }
  }

  // Each path from an output to a step may end in an entry of its own on the tape.
  constexpr void follow_paths(int* paths) {
    int least_bytes = 0;
    for (int i = kSize - 1; i >= 0; --i) {
      const int own = kMaxInputs + i;
      guesses = guesses || (paths[own] > 1 && has_parameters[own]);
      const int copies = has_parameters[own] ? paths[own] : 1;
      steps_without_guesses += copies;
      work_that_guesses_save += (copies - 1) * rules[i].work;
      most_entries += paths[own];
      most_bytes += paths[own] * rules[i].parameter_bytes;
      least_bytes += rules[i].parameter_bytes;
      for (const int argument : steps[i].arguments) {
        if (argument >= 0) paths[argument] = smaller(paths[argument] + paths[own], kMaxSteps + 1);
      }
    }
    most_entries = smaller(most_entries, kMaxSteps);
    most_bytes = smaller(most_bytes, least_bytes + 8192);
  }
};

}  // namespace trace
ACTMATH_END_DETAIL
