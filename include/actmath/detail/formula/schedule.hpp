// Derives the sweeps of a formula with reductions. Each sweep finds every statistic whose terms are known, and runs
// only the steps beneath those. The gradient that a row value gets from elements is one more sum. Outputs are written
// in the last sweep, since they may overwrite the inputs.
#pragma once

#include "program.hpp"
#include "rules.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

inline constexpr int kMaxStatistics = 64;

// Says of each value whether it is a row value, and in which sweep it is first known.
template <int kSize>
struct Schedule : Analysis<kSize> {
  static constexpr int kSlots = kMaxInputs + kSize;

  // A value with no input beneath it is neither, and is computed wherever it is needed.
  bool is_row[kSlots] = {}, is_element[kSlots] = {};
  bool is_output[kSlots] = {};
  Reducing reducing[kSlots] = {};
  unsigned reads[kSlots][kMaxArguments] = {};  // as in Rule
  bool has_products[kSlots] = {};
  int cost_of[kSlots] = {};
  int first_sweep[kSlots] = {}, first_statistic[kSlots] = {};  // of a reduction; the sweep is -1 if none needs it
  int second_count[kSlots] = {};                               // the statistics of its second sweep that are needed
  int gradient_sweep[kSlots] = {}, gradient_statistic[kSlots] = {};  // of a row value; the same
  int sweeps = 0;
  int statistics;
  bool has_exponentials = false;

  // The first `reserved` statistics are the caller's. Without wanted inputs, the pass is forward.
  template <class... Rules, std::uint64_t... kCodes, int... kOutput>
  constexpr Schedule(Graph<Types<Rules...>, kCodes...> graph, Indices<kOutput...> outputs, unsigned wanted,
                     int reserved)
      : Analysis<kSize>(graph, outputs, wanted), statistics(reserved) {
    constexpr Reducing kReducing[] = {Rules::kReducing...};
    constexpr unsigned kReads[][kMaxArguments] = {{Rules::reads(0), Rules::reads(1), Rules::reads(2)}...};
    constexpr Cost kCosts[] = {Rules::kCost...};
    constexpr bool kHasProducts[] = {(Rules::kProducts > 0)...};
    for (int slot = kMaxInputs; slot < kSlots; ++slot) {
      const int rule = step(slot).rule;
      reducing[slot] = kReducing[rule], has_products[slot] = kHasProducts[rule],
      cost_of[slot] = kCosts[rule] == Cost::kCopy ? 1 : 10;
      for (int k = 0; k < kMaxArguments; ++k) reads[slot][k] = kReads[rule][k];
    }
    int known[kSlots] = {};
    bool needed[kSlots] = {};
    place_values(known);
    ((is_output[kOutput] = true), ...);
    if (wanted == 0)
      ((needed[kOutput] = true, sweeps = larger(sweeps, known[kOutput] + (is_row[kOutput] ? 0 : 1))), ...);
    place_gradients(known, needed);
    for (int input = 0; input < kMaxInputs; ++input) {
      if (this->requires_gradient[input]) sweeps = larger(sweeps, gradient_sweep[input] + 1);
    }
  }

  [[nodiscard]] constexpr const Step& step(int slot) const { return this->steps[slot - kMaxInputs]; }
  [[nodiscard]] constexpr bool reduces(int slot) const { return reducing[slot].first > 0; }
  [[nodiscard]] constexpr bool has_gradient(int slot) const {
    return slot >= 0 && this->requires_gradient[slot] && this->uses[slot] > 0;
  }
  // Whether a step takes its arguments element by element.
  [[nodiscard]] constexpr bool visits_elements(int slot) const { return is_element[slot] || reduces(slot); }

 private:
  // `known` gets the number of sweeps before each value is known.
  constexpr void place_values(int* known) {
    for (int slot = 0; slot < kSlots; ++slot) {
      is_element[slot] = slot < kMaxInputs;
      if (slot < kMaxInputs) continue;
      for (const int argument : step(slot).arguments) {
        if (argument < 0) continue;
        is_element[slot] = is_element[slot] || (is_element[argument] && !reduces(slot));
        is_row[slot] = is_row[slot] || is_row[argument];
        known[slot] = larger(known[slot], known[argument]);
      }
      is_row[slot] = (is_row[slot] || reduces(slot)) && !is_element[slot];
      first_sweep[slot] = known[slot], known[slot] += reducing[slot].sweeps_of_value;
      has_exponentials = has_exponentials || reducing[slot].sweeps_of_value == 2;
    }
  }

  // Goes from the outputs down. It also finds the values that are needed at all, and numbers their statistics.
  constexpr void place_gradients(const int* known, bool* needed) {
    int ready[kSlots] = {};  // the number of sweeps before a row value has its shares from other row values
    for (int slot = 0; slot < kSlots; ++slot) gradient_sweep[slot] = is_row[slot] ? -1 : 0;
    for (int slot = kSlots - 1; slot >= kMaxInputs; --slot) {
      const int own = is_row[slot] ? larger(ready[slot], gradient_sweep[slot] + 1) : gradient_sweep[slot];
      for (int k = 0; k < kMaxArguments && has_gradient(slot); ++k) {
        const int to = step(slot).arguments[k];
        if (!has_gradient(to)) continue;
        int share = reducing[slot].second > 0 ? larger(own, first_sweep[slot] + 2) : own;
        for (int j = 0; j <= kMaxArguments; ++j) {
          const int read = j < kMaxArguments ? step(slot).arguments[j] : slot;
          if (read >= 0 && (reads[slot][k] >> j & 1U) != 0) share = larger(share, known[read]), needed[read] = true;
        }
        int& latest = visits_elements(slot) ? gradient_sweep[to] : ready[to];
        latest = larger(latest, share);
      }
      // Of the second sweep, a gradient needs only the first statistic.
      const bool weighs = reducing[slot].second > 0 && has_gradient(slot);
      second_count[slot] = needed[slot] && reducing[slot].sweeps_of_value == 2 ? reducing[slot].second : weighs ? 1 : 0;
      needed[slot] = needed[slot] || weighs;
      for (const int argument : step(slot).arguments) {
        if (argument >= 0 && needed[slot]) needed[argument] = true;
      }
      if (!needed[slot] || !reduces(slot)) first_sweep[slot] = -1;
      first_statistic[slot] = statistics;
      if (first_sweep[slot] >= 0) statistics += reducing[slot].first + second_count[slot];
      // A second statistic says whether any element has given a share.
      gradient_statistic[slot] = statistics;
      if (is_row[slot] && gradient_sweep[slot] >= 0) statistics += this->always_live[slot] ? 1 : 2;
    }
  }
};

// What one sweep computes. The one after the last visits no element, and computes the outputs that are row values.
template <int kSize>
struct SweepWork {
  static constexpr int kSlots = kMaxInputs + kSize;

  bool value[kSlots] = {}, gradient[kSlots] = {};
  bool collects[kSlots] = {};                                // whether it sums the shares of a row value's gradient
  bool first_terms[kSlots] = {}, second_terms[kSlots] = {};  // of a reduction
  unsigned shares[kSlots] = {};                              // a bit for each argument that gets its share
  bool is_exported[kSlots] = {};                             // whether elements need constants of a row value
  int first_constant[kSlots] = {}, constants = 0;
  int first_term[kSlots] = {}, gradient_term[kSlots] = {};  // places among the statistics that it finds
  int found[kMaxStatistics + 4] = {}, found_count = 0;
  std::uint64_t maxima = 0;
  int element_cost = 0;       // in cheap steps
  bool has_products = false;  // whether an element's share is a product

  constexpr SweepWork(const Schedule<kSize>& all, int sweep, bool derives) {
    for (int slot = 0; slot < kSlots; ++slot) {
      const bool is_last = sweep == all.sweeps - (all.is_row[slot] ? 0 : 1);
      value[slot] = !derives && is_last && all.is_output[slot];
      gradient[slot] = slot < kMaxInputs && is_last && all.has_gradient(slot);
    }
    for (int slot = kMaxInputs; slot < kSlots; ++slot) {
      collects[slot] = all.is_row[slot] && all.gradient_sweep[slot] == sweep;
      first_terms[slot] = all.first_sweep[slot] == sweep;
      second_terms[slot] = all.second_count[slot] > 0 && all.first_sweep[slot] + 1 == sweep;
      if (all.has_gradient(slot)) find_shares(all, slot);
      if (all.statistics <= kMaxStatistics) list_statistics(all, slot);
    }
    for (int slot = kSlots - 1; slot >= kMaxInputs; --slot) {
      const bool takes_arguments = all.reduces(slot) ? first_terms[slot] || second_terms[slot] : value[slot];
      for (const int argument : all.step(slot).arguments) {
        if (argument >= 0 && takes_arguments) need(all, slot, argument);
      }
      element_cost += ((all.is_element[slot] && value[slot]) || second_terms[slot] ? all.cost_of[slot] : 0) +
                      (all.visits_elements(slot) && gradient[slot] ? 1 : 0);
      const bool has_constants = all.reduces(slot) && (gradient[slot] || second_terms[slot]);
      first_constant[slot] = constants, constants += has_constants       ? 3 + all.reducing[slot].constants
                                                     : is_exported[slot] ? 1
                                                                         : 0;
    }
  }

 private:
  constexpr void need(const Schedule<kSize>& all, int slot, int read) {
    value[read] = true, is_exported[read] = is_exported[read] || (all.is_row[read] && all.visits_elements(slot));
  }

  constexpr void find_shares(const Schedule<kSize>& all, int slot) {
    for (int k = 0; k < kMaxArguments; ++k) {
      const int to = all.step(slot).arguments[k];
      if (!all.has_gradient(to) || !(all.is_row[to] && all.visits_elements(slot) ? collects[to] : gradient[to]))
        continue;
      shares[slot] |= 1U << k, gradient[slot] = true;
      has_products = has_products || (all.is_element[slot] && all.has_products[slot]);
      for (int j = 0; j <= kMaxArguments; ++j) {
        const int read = j < kMaxArguments ? all.step(slot).arguments[j] : slot;
        if (read >= 0 && (all.reads[slot][k] >> j & 1U) != 0) need(all, slot, read);
      }
    }
  }

  constexpr void list_statistics(const Schedule<kSize>& all, int slot) {
    const auto add = [&](int statistic, bool is_maximum) {
      maxima |= std::uint64_t{is_maximum ? 1U : 0U} << found_count, found[found_count++] = statistic;
    };
    const Reducing& its = all.reducing[slot];
    first_term[slot] = found_count;
    for (int k = 0; first_terms[slot] && k < its.first; ++k) add(all.first_statistic[slot] + k, its.second > 0);
    for (int k = 0; second_terms[slot] && k < all.second_count[slot]; ++k)
      add(all.first_statistic[slot] + its.first + k, false);
    gradient_term[slot] = found_count;
    if (collects[slot]) add(all.gradient_statistic[slot], false);
    if (collects[slot] && !all.always_live[slot]) add(all.gradient_statistic[slot] + 1, true);
  }
};

}  // namespace trace
ACTMATH_END_DETAIL
