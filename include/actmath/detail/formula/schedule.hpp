// Puts the nodes of a formula with reductions into sweeps. Each sweep finds the reductions whose terms are known, and
// evaluates only the nodes beneath those. Row values are computed between the sweeps, once for each row. The outputs
// are written last, since they may overwrite the inputs.
#pragma once

#include "../rows/group.hpp"
#include "frame.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

inline constexpr int kMaxSumsPerSweep = 4;
inline constexpr int kNotKept = -1;

enum class PhaseKind : unsigned char { kRowValues, kReduce, kWrite };

// One call to the group.
struct Phase {
  PhaseKind kind = PhaseKind::kRowValues;
  Reduce reduce = Reduce::kSum;
  int depth = 0;
  int first = 0;  // of its targets
  int count = 0;
};

template <class List>
class Schedule {
  static constexpr int kCapacity = List::kCapacity;
  using Phases = std::uint64_t;  // a bit for each

 public:
  Phase phases[kCapacity / 4] = {};
  int phase_count = 0;
  // The nodes that each phase is for: row values, reductions, or the results that have elements.
  int targets[kCapacity] = {};
  int most_sums = 1;

  // The group holds the row values that elements, later phases or the results need, in numbered Values.
  int held_value[kCapacity] = {};
  int held_mask[kCapacity] = {};
  int held_count = 0;

  // A costly node that several sweeps need is saved in a numbered scratch row by the first of them.
  int scratch_row[kCapacity] = {};
  int saved_in[kCapacity] = {};  // the phase
  int scratch_rows = 0;

  // `results` are the nodes that go to the outputs, of which those in `row_results` are written once for each row.
  constexpr Schedule(const List& list, const int* results, int count, OperandSet row_results) {
    NodeOrder<kCapacity> needed;
    for (int k = 0; k < count; ++k) needed.contains[results[k]] = true;
    needed.close(list, [](int /*node*/) { return false; });
    choose_held(list, needed, results, count);

    int last_depth = 0;
    for (int k = 0; k < count; ++k) last_depth = larger(last_depth, list.nodes[results[k]].depth);
    for (int depth = 0; depth <= last_depth; ++depth) add_phases(list, needed, depth);
    for (int k = 0; k < count; ++k) {
      if (!row_results.contains(k)) add_target({PhaseKind::kWrite, Reduce::kSum, last_depth}, results[k], kMaxInputs);
    }
    choose_saved(list, needed);
  }

  [[nodiscard]] constexpr bool is_held(int node) const {
    return held_value[node] != kNotKept || held_mask[node] != kNotKept;
  }

  // The node whose values a phase's target k stands for: itself, or the terms of a reduction.
  [[nodiscard]] constexpr int source(const List& list, int phase, int k) const {
    const int target = targets[phases[phase].first + k];
    return phases[phase].kind == PhaseKind::kReduce ? list.nodes[target].takes[0] : target;
  }

 private:
  constexpr void choose_held(const List& list, const NodeOrder<kCapacity>& needed, const int* results, int count) {
    bool is_wanted[kCapacity] = {};
    for (int k = 0; k < count; ++k) is_wanted[results[k]] = true;
    for (int k = 0; k < needed.count; ++k) {
      const Node& node = list.nodes[needed.nodes[k]];
      const bool reduces = node.kind == NodeKind::kReduce;
      if (reduces) is_wanted[needed.nodes[k]] = true;
      for (const int taken : node.takes) {
        if (taken != kNoNode && (reduces || node.level == Level::kElement)) is_wanted[taken] = true;
      }
    }
    for (int node = 0; node < list.size; ++node) {
      const bool holds = is_wanted[node] && list.nodes[node].level == Level::kRow;
      held_value[node] = holds && !list.nodes[node].is_condition ? held_count++ : kNotKept;
      held_mask[node] = holds && list.nodes[node].has_mask ? held_count++ : kNotKept;
    }
  }

  // Adds a target to the last phase, if that is of this kind and has room.
  constexpr void add_target(Phase kind, int node, int most) {
    const Phase last = phases[larger(phase_count - 1, 0)];
    const bool joins = phase_count > 0 && last.kind == kind.kind && last.reduce == kind.reduce &&
                       last.depth == kind.depth && last.count < most;
    kind.first = last.first + last.count;
    if (!joins) phases[phase_count++] = kind;
    Phase& phase = phases[phase_count - 1];
    targets[phase.first + phase.count++] = node;
    if (phase.kind == PhaseKind::kReduce && phase.reduce != Reduce::kMax) most_sums = larger(most_sums, phase.count);
  }

  // The row values that are known after so many reductions, and then the reductions that wait for nothing else.
  constexpr void add_phases(const List& list, const NodeOrder<kCapacity>& needed, int depth) {
    for (int k = 0; k < needed.count; ++k) {
      const int node = needed.nodes[k];
      const bool is_due = list.nodes[node].depth == depth && list.nodes[node].kind != NodeKind::kReduce;
      if (is_due && is_held(node)) add_target({PhaseKind::kRowValues, Reduce::kSum, depth}, node, kCapacity);
    }
    for (const Reduce reduce : {Reduce::kMax, Reduce::kPreciseSum, Reduce::kSum}) {
      for (int k = 0; k < needed.count; ++k) {
        const Node& node = list.nodes[needed.nodes[k]];
        if (node.kind != NodeKind::kReduce || node.depth != depth + 1 || node.number != static_cast<int>(reduce))
          continue;
        add_target({PhaseKind::kReduce, reduce, depth}, needed.nodes[k], kMaxSumsPerSweep);
      }
    }
  }

  static constexpr Phases first_of(Phases some) { return some & (0 - some); }

  // Finds the sweeps that need each node with elements. Only the first of them evaluates what lies beneath a saved one.
  constexpr void find_users(const List& list, const bool* is_saved, Phases* users) const {
    for (int node = 0; node < list.size; ++node) users[node] = 0;
    for (int phase = 0; phase < phase_count; ++phase) {
      for (int k = 0; phases[phase].kind != PhaseKind::kRowValues && k < phases[phase].count; ++k) {
        users[source(list, phase, k)] |= Phases{1} << phase;
      }
    }
    for (int node = list.size - 1; node >= 0; --node) {
      if (list.nodes[node].level != Level::kElement) continue;
      // A slope costs least together with its step.
      const bool follows_step = list.nodes[node].kind == NodeKind::kSlope && is_saved[node] && users[node] != 0;
      if (follows_step) users[node] |= first_of(users[node - 1]);
      for (const int taken : list.nodes[node].takes) {
        if (taken != kNoNode) users[taken] |= is_saved[node] ? first_of(users[node]) : users[node];
      }
    }
  }

  constexpr void choose_saved(const List& list, const NodeOrder<kCapacity>& needed) {
    for (int node = 0; node < list.size; ++node) scratch_row[node] = kNotKept;
    if (phase_count > 64) return;
    bool is_saved[kCapacity] = {};
    Phases users[kCapacity] = {};
    find_users(list, is_saved, users);

    // A node that only one other takes, in the same sweeps, is better saved as part of that one.
    int takers[kCapacity] = {};
    int last_taker[kCapacity] = {};
    for (int k = 0; k < needed.count; ++k) {
      for (const int taken : list.nodes[needed.nodes[k]].takes) {
        if (taken == kNoNode) continue;
        ++takers[taken];
        last_taker[taken] = needed.nodes[k];
      }
    }

    constexpr int kWorthSaving = 8;
    int work[kCapacity] = {};  // to compute a node again from operands and saved nodes
    for (int k = 0, chosen = 0; k < needed.count; ++k) {
      const int node = needed.nodes[k];
      if (list.nodes[node].level != Level::kElement) continue;
      work[node] = list.nodes[node].work;
      for (const int taken : list.nodes[node].takes)
        work[node] += taken == kNoNode || is_saved[taken] ? 0 : work[taken];
      work[node] = smaller(work[node], kWorthSaving);
      const bool is_slope = list.nodes[node].kind == NodeKind::kSlope;
      const Phases with_step = users[node] | (is_slope ? users[node - 1] : 0);
      const bool can_wait = !is_slope && takers[node] == 1 && users[last_taker[node]] == users[node] &&
                            !list.nodes[last_taker[node]].has_mask;
      is_saved[node] = work[node] == kWorthSaving && with_step != first_of(with_step) && !list.nodes[node].has_mask &&
                       !can_wait && chosen < kMaxScratchRows;
      chosen += is_saved[node] ? 1 : 0;
    }

    // A later saved node may have relieved an earlier one of all users but the first.
    find_users(list, is_saved, users);
    for (int node = 0; node < list.size; ++node) {
      if (!is_saved[node] || users[node] == first_of(users[node])) continue;
      scratch_row[node] = scratch_rows++;
      while (first_of(users[node]) >> saved_in[node] > 1) ++saved_in[node];
    }
  }
};

// How a phase gets the value of a node.
enum class Action : unsigned char { kEvaluate, kReadOperand, kReadHeld, kReadSaved };

// The nodes of one phase. With `recomputes`, they are those that give it the saved nodes of earlier sweeps, in a group
// that keeps no scratch.
template <class List>
struct PhaseWork {
  NodeOrder<List::kCapacity> order;
  Action actions[List::kCapacity] = {};
  bool reads_saved = false;
  bool multiplies = false;

  constexpr PhaseWork(const List& list, const Schedule<List>& schedule, int phase, bool recomputes) {
    for (int node = 0; node < list.size; ++node) {
      actions[node] = action_for(list, schedule, phase, node);
      order.contains[node] = schedule.scratch_row[node] != kNotKept && schedule.saved_in[node] == phase;
    }
    for (int k = 0; k < schedule.phases[phase].count; ++k) order.contains[schedule.source(list, phase, k)] = true;
    close(list);
    if (!recomputes) return;
    for (int node = 0; node < list.size; ++node) {
      const bool is_saved = actions[node] == Action::kReadSaved;
      order.contains[node] = order.contains[node] && is_saved;
      if (is_saved) actions[node] = Action::kEvaluate;
    }
    order.count = 0;
    close(list);
  }

  [[nodiscard]] constexpr bool evaluates(int node) const {
    return order.contains[node] && actions[node] == Action::kEvaluate;
  }

  [[nodiscard]] constexpr bool pairs(const List& list, int node) const {
    return is_paired(list, node, [this](int other) { return evaluates(other); });
  }

 private:
  static constexpr Action action_for(const List& list, const Schedule<List>& schedule, int phase, int node) {
    const Node& its = list.nodes[node];
    const Phase& now = schedule.phases[phase];
    const bool is_due = now.kind == PhaseKind::kRowValues && its.depth == now.depth && its.kind != NodeKind::kReduce;
    if (schedule.is_held(node) && !is_due) return Action::kReadHeld;
    if (schedule.scratch_row[node] != kNotKept && schedule.saved_in[node] < phase) return Action::kReadSaved;
    return its.kind == NodeKind::kOperand ? Action::kReadOperand : Action::kEvaluate;
  }

  constexpr void close(const List& list) {
    order.close(list, [this](int node) { return actions[node] != Action::kEvaluate; });
    for (int k = 0; k < order.count; ++k) {
      const int node = order.nodes[k];
      reads_saved = reads_saved || actions[node] == Action::kReadSaved;
      multiplies = multiplies || (evaluates(node) && list.nodes[node].is_multiplied);
    }
  }
};

}  // namespace trace
ACTMATH_END_DETAIL
