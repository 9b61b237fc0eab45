// The record of the steps that a user's callable really ran, with their constants.
#pragma once

#include "../base/refuse.hpp"
#include "graph.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// The compiler quotes the line of an assertion, so the long text stands apart.
#define ACTMATH_TOO_MANY_STEPS                                                                                      \
  "a formula has at most 100 steps; wrap the repeated step in a formula of its own, which counts as one if it has " \
  "one input"

// Its address tells a rule from all others at run time.
template <class Rule>
void rule_id() {}
using RuleId = void (*)();

template <class List>
struct RuleIds;
template <class... Rules>
struct RuleIds<Types<Rules...>> {
  RuleId of[sizeof...(Rules) + 1] = {&rule_id<Rules>...};
};

// One step that ran.
template <class T>
struct Entry {
  short arguments[kMaxArguments];  // ids, as in Step
  short rule;                      // a program sets this
  int first_byte, bytes;           // of the rule's parameters
  T constants[kMaxArguments];
};

// Entries and parameters, in memory that belongs to someone else.
template <class T>
struct Tape {
  Entry<T>* entries;
  int capacity;
  unsigned char* parameters;
  int parameter_capacity;
  RuleId* rules = nullptr;  // of each entry, on the tape that the callable writes
  Index axis = -1;          // that its reductions work along
  int size = 0, bytes = 0;

  // Returns the new entry's id.
  int append(Entry<T> entry, const void* its_parameters, RuleId rule) {
    if (size == capacity || bytes + entry.bytes > parameter_capacity) refuse("formula", ACTMATH_TOO_MANY_STEPS);
    if (entry.bytes > 0) std::memcpy(parameters + bytes, its_parameters, static_cast<std::size_t>(entry.bytes));
    entry.first_byte = bytes;
    bytes += (entry.bytes + 7) & -8;
    entries[size] = entry;
    if (rules != nullptr) rules[size] = rule;
    return kMaxInputs + size++;
  }
};

// While the callable runs, the tape has room for steps that no output needs.
inline constexpr int kTracedSteps = 4 * kMaxSteps;

}  // namespace trace
ACTMATH_END_DETAIL
