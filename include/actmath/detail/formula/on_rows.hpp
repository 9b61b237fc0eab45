// The order of the sweeps of a formula with reductions, which formula/schedule.hpp derives.
#pragma once

#include "../rows/plan.hpp"
#include "swept.hpp"

ACTMATH_BEGIN_DETAIL

// The operands are the inputs, and then the outputs, or the dys and the wanted gradients.
template <class Program, int kInputs, unsigned kWanted, class Functor = trace::Scheduled<Program, kInputs, kWanted>,
          class Sweeps = MakeIndices<Functor::kFacts.sweeps>>
struct FormulaProgram;

template <class Program, int kInputs, unsigned kWanted, class Functor, int... kSweep>
struct FormulaProgram<Program, kInputs, kWanted, Functor, Indices<kSweep...>> {
  template <int kAt>
  using Swept = trace::Swept<Program, kInputs, kWanted, kAt>;
  using Parameters = Program;
  using Own = trace::SweptParameters<Program>;
  static constexpr RowNeeds kNeeds{Functor::kFacts.statistics, Functor::kFacts.statistics, true};
  static constexpr unsigned kRowOutputs = Swept<0>::kRowOutputs;

  template <class Rows>
  static void run(const Program& program, Rows& rows) {
    const Own parameters{program, static_cast<typename Program::Lane>(rows.length())};
    for (int k = 0; kWanted != 0 && kRowOutputs >> k != 0; ++k) {
      if ((kRowOutputs >> k & 1U) != 0) rows.move_rows(kInputs + k, k);
    }
    (sweep<kSweep>(parameters, rows, typename Swept<kSweep>::Read{}, typename Swept<kSweep>::Written{},
                   MakeIndices<count_of(typename Swept<kSweep>::Written{})>{}),
     ...);
    if constexpr (kWanted == 0 && kRowOutputs != 0) {
      rows.template derive<Swept<sizeof...(kSweep)>::template Sweep>(parameters);
      for (int k = 0; kRowOutputs >> k != 0; ++k) {
        if ((kRowOutputs >> k & 1U) != 0) rows.move_rows(kInputs + k, k);
      }
    }
  }

 private:
  // Counts the operands after the inputs. The statistic with this number is theirs.
  static constexpr int result_number(int written, int position) {
    return kWanted == 0 ? written : Program::kOutputs + position;
  }

  template <int kAt, class Rows, int... kRead, int... kWritten, int... k>
  static ACTMATH_CALL_INLINE void sweep(const Own& parameters, Rows& rows, Indices<kRead...> /*unused*/,
                                        Indices<kWritten...> /*unused*/, Indices<k...> /*unused*/) {
    rows.for_each_piece([&] {
      rows.template sweep<Swept<kAt>::template Sweep>(parameters, rows.input(kRead)...,
                                                      rows.output(kInputs + result_number(kWritten, k))...);
      (rows.deliver(kInputs + result_number(kWritten, k), result_number(kWritten, k)), ...);
    });
  }
};

ACTMATH_END_DETAIL
