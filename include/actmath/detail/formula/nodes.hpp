// Lowers a formula and its gradients to one list of nodes, which only runs forward. The gradient of a row value is then
// a sum like any other, and a gradient that is skipped has no nodes. This is the reverse mode of every compiled
// formula.
#pragma once

#include "../tiles/row_sum.hpp"
#include "analysis.hpp"
#include "reductions.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

enum class NodeKind : unsigned char {
  kOperand,  // an input or a dy
  kStep,     // a step of the graph
  kSlope,    // the derivative that a rule gives beside its value; it follows the node of that step
  kTerm,     // what a step adds to the gradient of one argument
  kPlus,     // the sum of two gradients
  kHelper,   // see reductions.hpp
  kReduce,   // the maximum or a sum along the row
  kFlag,     // 1 in the lanes in which a gradient counts
  kFlagged   // a gradient, from its value and its flag
};

inline constexpr int kNoNode = -1;

// A node takes up to six earlier ones. Those of a step's arguments come first, and a gradient term has these after
// them.
inline constexpr int kOwnValue = 3;
inline constexpr int kOwnSlope = 4;
inline constexpr int kOwnGradient = 5;
inline constexpr int kMaxTaken = 6;

struct Node {
  NodeKind kind = NodeKind::kOperand;
  int number = 0;  // of the operand, the step, the Helper or the Reduce
  int takes[kMaxTaken] = {kNoNode, kNoNode, kNoNode, kNoNode, kNoNode, kNoNode};
  int argument = 0;  // that a gradient term is for
  // A gradient with a mask counts only in its lanes, and is +0 in the others. A condition has nothing but a mask.
  bool has_mask = false;
  bool is_condition = false;
  // Whether it is a gradient that has been through a product, and so may have met zero times infinity.
  bool is_multiplied = false;
  bool is_dy = false;  // whether it is a dy, but for its sign and its mask
  Level level = Level::kFixed;
  int depth = 0;  // the number of reductions, one after the other, that it waits for
  int work = 1;
};

template <int kSteps, bool kHasRows>
class NodeList {
  static constexpr int kValues = kMaxInputs + kSteps;

 public:
  static constexpr int kCapacity = kMaxOperands + 6 * kMaxInputs + (kHasRows ? 24 : 8) * kSteps;

  Node nodes[kCapacity] = {};
  int size = 0;
  int outputs[kMaxOutputs] = {};
  int gradients[kMaxInputs] = {};  // of the wanted inputs
  bool multiplies_only_dy = true;  // whether one factor of each product of the chain rule is a dy

  // `wanted` has a bit for each input whose gradient is asked for. The dys are the operands after the inputs.
  template <int... kOutput>
  constexpr NodeList(const Analysis<kSteps>& graph, Indices<kOutput...> /*unused*/, int inputs, unsigned wanted) {
    for (int value = 0; value < kValues; ++value) {
      value_node_[value] = slope_node_[value] = gradient_node_[value] = from_elements_[value] = kNoNode;
      requires_gradient_[value] = value < kMaxInputs && OperandSet{wanted}.contains(value);
    }
    for (int i = 0; i < kSteps; ++i) add_step(graph, i);

    int k = 0;
    for (const int value : {kOutput...}) {
      outputs[k] = node_of(graph, value);
      if (requires_gradient_[value]) accumulate(gradient_node_[value], add_dy(inputs + k, graph.level[value]));
      ++k;
    }
    for (int i = kSteps - 1; i >= 0; --i) add_terms(graph, i);
    for (int input = 0; input < inputs; ++input) {
      if (!requires_gradient_[input]) continue;
      gradients[input] = gradient_of(input);
      if (gradients[input] == kNoNode) gradients[input] = add(Helper::kZero, kNoNode);
    }
  }

 private:
  constexpr int add(Node node) {
    for (const int taken : node.takes) {
      if (taken == kNoNode) continue;
      node.level = larger(node.level, nodes[taken].level);
      node.depth = larger(node.depth, nodes[taken].depth);
      node.is_multiplied = node.is_multiplied || nodes[taken].is_multiplied;
    }
    if (node.kind == NodeKind::kReduce) {
      node.level = Level::kRow;
      ++node.depth;
    }
    // Row values always take zero times infinity for zero.
    node.is_multiplied = node.is_multiplied && node.level == Level::kElement;
    nodes[size] = node;
    return size++;
  }

  constexpr int add(NodeKind kind, int number, int a, int b = kNoNode, int c = kNoNode, int d = kNoNode) {
    return add({kind, number, {a, b, c, d, kNoNode, kNoNode}});
  }
  // A helper has the mask of its first argument.
  constexpr int add(Helper helper, int a, int b = kNoNode, int c = kNoNode, int d = kNoNode) {
    const int node = add(NodeKind::kHelper, static_cast<int>(helper), a, b, c, d);
    nodes[node].has_mask = a != kNoNode && nodes[a].has_mask;
    if (helper == Helper::kExpTerm) nodes[node].work = kWorkOfExp;
    return node;
  }
  constexpr int add(Reduce reduce, int terms) { return add(NodeKind::kReduce, static_cast<int>(reduce), terms); }

  constexpr int add_operand(int position, Level level) {
    Node operand{NodeKind::kOperand, position};
    operand.level = level == Level::kRow ? Level::kRow : Level::kElement;
    operand.work = 0;
    return add(operand);
  }
  constexpr int add_dy(int position, Level level) {
    const int dy = add_operand(position, level);
    nodes[dy].is_dy = true;
    return dy;
  }

  // An input is read where it is first needed, so that it takes no register before that.
  constexpr int node_of(const Analysis<kSteps>& graph, int value) {
    if (value_node_[value] == kNoNode) value_node_[value] = add_operand(value, graph.level[value]);
    return value_node_[value];
  }

  constexpr void add_step(const Analysis<kSteps>& graph, int i) {
    const int own = kMaxInputs + i;
    const RuleFacts& rule = graph.rules[i];
    Node node{NodeKind::kStep, i};
    for (int k = 0; k < kMaxArguments; ++k) {
      const int argument = graph.steps[i].arguments[k];
      if (argument < 0) continue;
      node.takes[k] = node_of(graph, argument);
      requires_gradient_[own] = requires_gradient_[own] || (requires_gradient_[argument] && !rule.is_flat);
    }
    if (rule.reduces()) return add_reduction(rule.reduction, own, node.takes[0]);
    node.has_mask = node.is_condition = rule.is_condition;
    node.work = rule.work;
    value_node_[own] = add(node);
    node.kind = NodeKind::kSlope;
    if (rule.has_slope && requires_gradient_[own]) slope_node_[own] = add(node);
  }

  // It also notes each element's weight in the gradient, and what else the gradient of the row needs.
  constexpr void add_reduction(RowReduction reduction, int own, int x) {
    if (reduction == RowReduction::kSum) value_node_[own] = add(Reduce::kSum, x);
    if (reduction == RowReduction::kMean) value_node_[own] = add(Helper::kMean, add(Reduce::kSum, x));
    if (reduction == RowReduction::kMax) add_maximum(own, x);
    if (reduction == RowReduction::kLogSumExp) add_log_sum_exp(own, x);
  }

  constexpr void add_maximum(int own, int x) {
    const int maximum = add(Reduce::kMax, x);
    const int has_nan = add(Reduce::kMax, add(Helper::kIsNan, x));
    value_node_[own] = add(Helper::kLargest, maximum, has_nan);
    slope_node_[own] = add(Helper::kIsTie, x, value_node_[own]);
    for_seed_[own] = add(Reduce::kSum, slope_node_[own]);
  }

  constexpr void add_log_sum_exp(int own, int x) {
    const int maximum = add(Reduce::kMax, x);
    const int base = add(Helper::kBase, maximum);
    const int floor = add(Helper::kFloor, maximum);
    const int shifter = add(Helper::kShifter, maximum);
    const int term = add(Helper::kExpTerm, x, base, floor, shifter);
    const int all = add(Reduce::kPreciseSum, term);
    const int lesser = add(Reduce::kPreciseSum, add(Helper::kLesserTerm, x, maximum, term));
    const int largest_term = add(Helper::kExpTerm, maximum, base, floor, shifter);
    value_node_[own] = add(Helper::kLogOfSum, maximum, largest_term, all, lesser);
    const int reciprocal = add(Helper::kReciprocal, all);
    slope_node_[own] = add(Helper::kProbability, term, reciprocal, add(Helper::kRemainder, reciprocal, all));
    for_seed_[own] = maximum;
  }

  constexpr void accumulate(int& gradient, int term) {
    if (gradient == kNoNode) {
      gradient = term;
      return;
    }
    const bool has_mask = nodes[gradient].has_mask && nodes[term].has_mask;
    gradient = add(NodeKind::kPlus, 0, gradient, term);
    nodes[gradient].has_mask = has_mask;
  }

  // A row value gets the sum of what the elements give it, and then the terms of other row values.
  constexpr int gradient_of(int value) {
    const int terms = from_elements_[value];
    if (terms == kNoNode) return gradient_node_[value];
    int total = add(Reduce::kSum, terms);
    if (nodes[terms].has_mask) {
      total = add(NodeKind::kFlagged, 0, total, add(Reduce::kMax, add(NodeKind::kFlag, 0, terms)));
      nodes[total].has_mask = true;
    }
    if (gradient_node_[value] != kNoNode) accumulate(total, gradient_node_[value]);
    return total;
  }

  // What each element gets of a reduction's gradient, before its weight.
  constexpr int seed_of(RowReduction reduction, int own, int gradient) {
    if (reduction == RowReduction::kMean) return add(Helper::kMeanSeed, gradient);
    if (reduction == RowReduction::kMax) return add(Helper::kTieSeed, gradient, for_seed_[own]);
    if (reduction == RowReduction::kLogSumExp) return add(Helper::kLogSeed, gradient, for_seed_[own]);
    return gradient;
  }

  constexpr int add_term(const Analysis<kSteps>& graph, int i, int k, int gradient) {
    const int own = kMaxInputs + i;
    const RuleFacts& rule = graph.rules[i];
    if (OperandSet{rule.copies_gradient}.contains(k)) return gradient;
    Node term{NodeKind::kTerm, i};
    term.argument = k;
    for (int j = 0; j < kMaxArguments; ++j) {
      const int argument = graph.steps[i].arguments[j];
      if (argument >= 0 && OperandSet{rule.reads[k]}.contains(j)) term.takes[j] = value_node_[argument];
    }
    if ((rule.reads[k] & kReadsValue) != 0) term.takes[kOwnValue] = value_node_[own];
    if ((rule.reads[k] & kReadsSlope) != 0) term.takes[kOwnSlope] = slope_node_[own];
    term.takes[kOwnGradient] = gradient;
    term.has_mask = rule.gates_gradient || nodes[gradient].has_mask;
    term.is_multiplied = rule.products > 0;
    term.is_dy = nodes[gradient].is_dy && rule.products == 0;
    if (rule.products > (nodes[gradient].is_dy ? 1 : 0)) multiplies_only_dy = false;
    return add(term);
  }

  constexpr void add_terms(const Analysis<kSteps>& graph, int i) {
    const int own = kMaxInputs + i;
    const RuleFacts& rule = graph.rules[i];
    const int gradient = gradient_of(own);
    if (gradient == kNoNode) return;
    const int seed = seed_of(rule.reduction, own, gradient);
    const bool visits_elements = rule.reduces() || graph.level[own] == Level::kElement;
    for (int k = 0; k < kMaxArguments; ++k) {
      const int to = graph.steps[i].arguments[k];
      if (to < 0 || !requires_gradient_[to]) continue;
      const bool is_summed = visits_elements && graph.level[to] == Level::kRow;
      accumulate(is_summed ? from_elements_[to] : gradient_node_[to], add_term(graph, i, k, seed));
    }
  }

  // The nodes of each of the graph's values.
  int value_node_[kValues] = {};
  int slope_node_[kValues] = {};
  int for_seed_[kValues] = {};       // of a reduction
  int gradient_node_[kValues] = {};  // so far
  int from_elements_[kValues] = {};  // of a row value: the terms to sum along the row
  bool requires_gradient_[kValues] = {};
};

// The nodes for some inputs' gradients, or with none for the forward pass.
template <class ItsProgram, int kInputs, unsigned kWanted>
struct Lowered {
  using Program = ItsProgram;
  using List = NodeList<Program::Steps::kSize, Program::kHasRows>;
  static constexpr List kList{Program::kFacts, typename Program::Outputs{}, kInputs, kWanted};
};

// Some nodes of a list, in the order in which to evaluate them.
template <int kCapacity>
struct NodeOrder {
  bool contains[kCapacity] = {};
  int nodes[kCapacity] = {};
  int count = 0;

  // Completes the set with all that lies beneath it, but not beneath a node of which is_given(node) holds.
  template <class List, class IsGiven>
  constexpr void close(const List& list, const IsGiven& is_given) {
    for (int node = list.size - 1; node >= 0; --node) {
      if (!contains[node] || is_given(node)) continue;
      for (const int taken : list.nodes[node].takes) {
        if (taken != kNoNode) contains[taken] = true;
      }
    }
    for (int node = 0; node < list.size; ++node) {
      if (contains[node]) nodes[count++] = node;
    }
  }
};

}  // namespace trace
ACTMATH_END_DETAIL
