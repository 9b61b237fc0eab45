// Evaluates the nodes of a formula as straight code, with their values in registers.
#pragma once

#include "nodes.hpp"
#include "program.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// The values of all nodes of a Lowered, for one vector V. The compiler drops those that are never set.
template <class Nodes, class V>
class Frame {
  using Program = typename Nodes::Program;
  using T = typename V::Lane;
  using Mask = typename V::Mask;

  // The masks of the nodes that have one follow each other.
  static constexpr int masks_before(int node) {
    int count = 0;
    for (int other = 0; other < node; ++other) count += Nodes::kList.nodes[other].has_mask ? 1 : 0;
    return count;
  }

 public:
  // `length` is that of a row.
  ACTMATH_CALL_INLINE explicit Frame(const Program& program, T length = 0) : program_(program), length_(length) {}

  template <int kNode>
  ACTMATH_INLINE V& value() {
    return values_[kNode];
  }
  template <int kNode>
  ACTMATH_INLINE Mask& mask() {
    return masks_[kNumberOf<masks_before(kNode)>];
  }

  // Evaluates a node that is no operand and no reduction, from those that it takes. With kIsPaired, a step and its
  // slope are both wanted, and the step computes both.
  template <int kNode, bool kIsPaired, bool kZeroAbsorbs>
  ACTMATH_INLINE void evaluate() {
    constexpr NodeKind kKind = Nodes::kList.nodes[kNode].kind;
    constexpr int kNumber = Nodes::kList.nodes[kNode].number;
    constexpr bool kHasMask = Nodes::kList.nodes[kNode].has_mask;
    constexpr int kFirst = kTaken<kNode, 0>;
    constexpr int kSecond = kTaken<kNode, 1>;
    if constexpr (kKind == NodeKind::kStep || kKind == NodeKind::kSlope || kKind == NodeKind::kTerm) {
      using Rule = TypeAt<Program::kFacts.steps[kNumber].rule, typename Program::Steps::Rules>;
      apply<kNode, Rule, kIsPaired, kZeroAbsorbs>(program_.entry_of[kNumber], MakeIndices<Rule::kArguments>{});
    } else if constexpr (kKind == NodeKind::kHelper) {
      V arguments[] = {taken<kNode, 0>(), taken<kNode, 1>(), taken<kNode, 2>(), taken<kNode, 3>()};
      values_[kNode] = value_of_helper<static_cast<Helper>(kNumber)>(arguments, length_);
      if constexpr (kHasMask) mask<kNode>() = mask<kFirst>();
    } else if constexpr (kKind == NodeKind::kPlus) {
      values_[kNode] = values_[kFirst] + values_[kSecond];
      if constexpr (kHasMask) mask<kNode>() = mask<kFirst>() | mask<kSecond>();
    } else if constexpr (kKind == NodeKind::kFlag) {
      values_[kNode] = only_where(mask<kFirst>(), V(1));
    } else {
      static_assert(kKind == NodeKind::kFlagged);
      values_[kNode] = values_[kFirst];
      mask<kNode>() = values_[kSecond] > 0;
    }
  }

  // Zero times infinity is rare, and shows as a NaN in a gradient that has been through plain products.
  template <int... kNode>
  ACTMATH_INLINE bool may_have_met_zero_times_infinity(Indices<kNode...> /*unused*/) {
    auto numbers = V(0) < 1;
    ((numbers =
          kNumberOf<Nodes::kList.nodes[kNode].is_multiplied> ? numbers & pairs_without_nan(values_[kNode]) : numbers),
     ...);
    return !all(numbers);
  }

 private:
  template <int kNode, int k>
  static constexpr int kTaken = Nodes::kList.nodes[kNode].takes[k];

  // What a node does not take, it does not read.
  template <int kNode, int k>
  ACTMATH_INLINE V taken() {
    if constexpr (kTaken<kNode, k> == kNoNode) {
      return 0;
    } else {
      return values_[kTaken<kNode, k>];
    }
  }

  // Argument k of a step. One that the node does not take is a constant, or is not read.
  template <int kNode, class Rule, int k>
  ACTMATH_INLINE decltype(auto) argument([[maybe_unused]] const Entry<T>& entry) {
    constexpr bool kIsCondition = OperandSet{Rule::kConditions}.contains(k);
    if constexpr (kTaken<kNode, k> == kNoNode && kIsCondition) {
      return V(entry.constants[k]) > 0;
    } else if constexpr (kTaken<kNode, k> == kNoNode) {
      return V(entry.constants[k]);
    } else if constexpr (kIsCondition) {
      return mask<kTaken<kNode, k>>();
    } else {
      return value<kTaken<kNode, k>>();
    }
  }

  template <int kNode, class Rule, bool kIsPaired, bool kZeroAbsorbs, int... k>
  ACTMATH_INLINE void apply([[maybe_unused]] const Entry<T>& entry, Indices<k...> /*unused*/) {
    constexpr NodeKind kKind = Nodes::kList.nodes[kNode].kind;
    if constexpr (kKind == NodeKind::kTerm) {
      set_term<kNode, Rule, kZeroAbsorbs>(argument<kNode, Rule, k>(entry)...);
    } else if constexpr (Rule::kIsCondition) {
      mask<kNode>() = Rule::value(argument<kNode, Rule, k>(entry)...);
    } else if constexpr (kKind == NodeKind::kStep && kIsPaired) {
      auto point = program_.template rule_of<Rule>(entry).point(argument<kNode, Rule, k>(entry)...);
      values_[kNode] = point.value;
      values_[kNode + 1] = point.derivative;
    } else if constexpr (kKind == NodeKind::kStep) {
      values_[kNode] = program_.template rule_of<Rule>(entry).value(argument<kNode, Rule, k>(entry)...);
    } else if constexpr (!kIsPaired) {
      values_[kNode] = program_.template rule_of<Rule>(entry).point(argument<kNode, Rule, k>(entry)...).derivative;
    }
  }

  // Lanes that do not count get +0, whatever the product is there.
  template <int kNode, class Rule, bool kZeroAbsorbs, class... Arguments>
  ACTMATH_INLINE void set_term(const Arguments&... arguments) {
    constexpr int kFor = Nodes::kList.nodes[kNode].argument;
    constexpr int kGradient = kTaken<kNode, kOwnGradient>;
    constexpr bool kGradientHasMask = Nodes::kList.nodes[kGradient].has_mask;
    Point<V> at{taken<kNode, kOwnValue>(), taken<kNode, kOwnSlope>()};
    values_[kNode] = Rule::template vjp<kFor>(ChainProduct<kZeroAbsorbs>{}, values_[kGradient], at, arguments...);
    if constexpr (Rule::kGatesGradient && kGradientHasMask) {
      mask<kNode>() = mask<kGradient>() & Rule::template passes<kFor>(at, arguments...);
    } else if constexpr (Rule::kGatesGradient) {
      mask<kNode>() = Rule::template passes<kFor>(at, arguments...);
    } else if constexpr (kGradientHasMask) {
      mask<kNode>() = mask<kGradient>();
    }
    if constexpr (Rule::kGatesGradient || kGradientHasMask) values_[kNode] = only_where(mask<kNode>(), values_[kNode]);
  }

  const Program& program_;
  T length_;
  V values_[Nodes::kList.size];
  Mask masks_[larger(masks_before(Nodes::kList.size), 1)];
};

// Whether a node is a step or its slope, and both are among those that `is_computed`.
template <class List, class IsComputed>
constexpr bool is_paired(const List& list, int node, const IsComputed& is_computed) {
  const int slope = list.nodes[node].kind == NodeKind::kSlope ? node : node + 1;
  return slope < list.size && list.nodes[slope].kind == NodeKind::kSlope && is_computed(slope - 1) &&
         is_computed(slope);
}

}  // namespace trace
ACTMATH_END_DETAIL
