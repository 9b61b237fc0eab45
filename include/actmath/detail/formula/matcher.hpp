// Checks a formula's graph against its tape, and makes the tape that the program keeps.
#pragma once

#include "tape.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// It walks both side by side, from an output down, and compares the rule and the inputs of every step.
//
// The tape that it makes holds each value once, in the order of this walk. That is the graph's order too, and unlike
// the order in which the steps ran, it does not depend on the compiler. The bits of a gradient follow from it.
template <class T>
class Matcher {
 public:
  Matcher(const Step* steps, const RuleId* rules, const Tape<T>& traced, Tape<T>& kept)
      : steps_(steps), rules_(rules), traced_(traced), kept_(kept) {}

  // Takes a value's ids in the graph and on the traced tape, and returns its id on the kept tape.
  int match(int step_id, int entry_id) {
    if (step_id < kMaxInputs || entry_id < kMaxInputs) {
      if (step_id != entry_id) refuse_graph();
      return entry_id;
    }
    const Step& step = steps_[step_id - kMaxInputs];
    if (rules_[step.rule] != traced_.rules[entry_id - kMaxInputs]) refuse_graph();
    int& of_step = of_step_[step_id - kMaxInputs];
    int& of_entry = of_entry_[entry_id - kMaxInputs];
    if (of_step == 0 || of_entry == 0) {
      Entry<T> entry = traced_.entries[entry_id - kMaxInputs];
      entry.rule = static_cast<short>(step.rule);
      for (int k = 0; k < kMaxArguments; ++k)
        entry.arguments[k] = static_cast<short>(match(step.arguments[k], entry.arguments[k]));
      if (of_entry == 0) of_entry = keep(entry);
      if (of_step == 0) of_step = of_entry;
    }
    guessed_right_ = guessed_right_ && of_step == of_entry;
    return of_entry;
  }

  // Whether each step of the graph stands for one value, and the entry of the first that it met.
  [[nodiscard]] bool guessed_right() const { return guessed_right_; }
  [[nodiscard]] const Entry<T>& entry_of(int step) const { return kept_.entries[of_step_[step] - kMaxInputs]; }

  [[noreturn]] static void refuse_graph() {
    refuse("formula", "the compiled steps are not those that the callable ran, which is a fault in actmath");
  }

 private:
  // The parameters of an op have padding, so they cannot be compared, and count as different.
  int keep(const Entry<T>& entry) {
    using Word = typename Format<T>::Word;
    for (int i = 0; entry.bytes == 0 && i < kept_.size; ++i) {
      const Entry<T>& other = kept_.entries[i];
      bool same = other.rule == entry.rule;
      for (int k = 0; k < kMaxArguments; ++k) {
        same = same && other.arguments[k] == entry.arguments[k] &&
               bit_cast<Word>(other.constants[k]) == bit_cast<Word>(entry.constants[k]);
      }
      if (same) return kMaxInputs + i;
    }
    return kept_.append(entry, traced_.parameters + entry.first_byte, nullptr);
  }

  const Step* steps_;
  const RuleId* rules_;
  const Tape<T>& traced_;
  Tape<T>& kept_;
  int of_step_[kMaxSteps] = {}, of_entry_[kTracedSteps] = {};  // ids on the kept tape, or 0
  bool guessed_right_ = true;
};

}  // namespace trace
ACTMATH_END_DETAIL
