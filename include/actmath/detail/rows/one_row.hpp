// Runs the sweeps of an op over a few dense rows, one after the other, all within one kernel. It offers an op what
// SweptRows does, and gives the same bits, without the buffers and calls that would cost a short row more than its
// math. Its scratch is the output, so a program that uses both that and a dy cannot run here.
#pragma once

#include "along.hpp"

ACTMATH_BEGIN_DETAIL

// The most rows, and the most elements in all, of a call that runs this way.
inline constexpr Index kMaxFewRows = 4;
inline constexpr Index kMaxFewRowElements = 1024;

template <class Backend, class T>
class OneRow {
  using V = RegistersOf<Backend, T, 1>;

 public:
  using Lane = T;

  template <class Program>
  struct Body {
    static ACTMATH_INLINE void run(const typename Program::Parameters* parameters, const T* a, const T* b, T* out,
                                   Index count, Index length) {
      alignas(64) T memory[2][kMaxFewRowElements];
      for (Index first = 0; first < count; first += length) {
        OneRow row(a + first, b + first, out + first, length, memory);
        Program::run(*parameters, row);
      }
    }
  };

  static constexpr Index count() { return 1; }
  static constexpr bool is_masked() { return false; }
  static constexpr bool keeps_nothing(Index /*row*/) { return false; }
  static constexpr bool keeps_scratch() { return true; }
  static constexpr void deliver(int /*i*/) {}
  static constexpr int last() { return 0; }

  template <class Visit>
  static ACTMATH_INLINE void for_each_piece(const Visit& visit) {
    visit();
  }

  [[nodiscard]] ACTMATH_INLINE const T* input(int i) const { return i == 0 ? a_ : b_; }
  [[nodiscard]] ACTMATH_INLINE T* output(int /*i*/) const { return out_; }
  [[nodiscard]] ACTMATH_INLINE T* scratch() const { return out_; }
  ACTMATH_INLINE T* statistic(int which) { return statistics_ + which; }

  // The terms of a sum are laid out in memory, and are added up from there.
  template <template <class> class SweepOf, class... Pointers>
  ACTMATH_INLINE void sweep(const typename SweepOf<V>::Parameters& parameters, Pointers... pointers) {
    using Sweep = SweepOf<V>;
    const T* const operands[] = {pointers...};
    run<Sweep>(parameters, operands, MakeIndices<Sweep::kInputs>{}, typename Sweep::Found{});
  }

 private:
  ACTMATH_INLINE OneRow(const T* a, const T* b, T* out, Index length, T (*memory)[kMaxFewRowElements])
      : a_(a), b_(b), out_(out), length_(length), memory_(memory) {}

  template <class Sweep, int... kIn, int... kStatistic>
  ACTMATH_INLINE void run(const typename Sweep::Parameters& parameters, const T* const* operands,
                          Indices<kIn...> /*unused*/, Indices<kStatistic...> /*unused*/) {
    constexpr int kSums = Sweep::kMaxima != 0 ? 0 : Sweep::kFound;
    const Sweep of_row(parameters, Sweep::constants(parameters, RowsInLanes<V>{statistics_, 1, 1}));
    V maximum = -inf<T>();
    for (Index i = 0, count = length_; count > 0; i += V::kLanes, count -= V::kLanes) {
      V inputs[] = {V::load_part(operands[kIn] + i, count)...};
      auto results = of_row(inputs);
      if constexpr (Sweep::kOutputs > 0) results.of[0].store_part(out_ + i, count);
      if constexpr (Sweep::kMaxima != 0) maximum = at_least(maximum, results.of[0]);
      if constexpr (kSums > 0) results.of[Sweep::kOutputs].store_part(memory_[0] + i, count);
      if constexpr (kSums > 1) results.of[Sweep::kOutputs + 1].store_part(memory_[1] + i, count);
    }
    [[maybe_unused]] int k = 0;
    ((statistics_[kStatistic] = kSums > 0 ? sum_of<Chains<Sweep, V>::kDepth>(memory_[k++]) : maximum.largest()), ...);
  }

  template <int kDepth>
  ACTMATH_INLINE T sum_of(T* terms) const {
    using W = ChainsOfRow<Backend, T>;
    using Loop = SweepAlong<W, SumOfRow<kDepth>::template Sweep, false>;
    T sum = 0;
    if (length_ >= kShortRow) {
      const Strip<T> strip{terms, 0, 1, false, 0}, *const strips = &strip;
      typename Loop::OfRow chains;
      Loop::run_row(
          {0, {{0}}}, {0, {{0}}}, {&strips, nullptr, 0}, {length_}, [](Index) { return 0; }, chains);
      chains.for_each([&](auto, int, const W&, const auto& totals)
                          ACTMATH_INLINE_LAMBDA { sum = static_cast<T>(totals.value().total()); });
      return sum;
    }
    Chains<typename SumOfRow<kDepth>::template Sweep<V>, V> chain;
    for (Index i = 0; i < length_; chain.flush()) {
      for (const Index end = smaller<Index>(i + kDepth, length_); i < end; ++i) chain.add(Results<V, 1>{{terms[i]}});
    }
    chain.for_each([&](auto, int, const V&, const auto& totals)
                       ACTMATH_INLINE_LAMBDA { sum = static_cast<T>(totals.value().first_lane()); });
    return sum;
  }

  const T* a_;
  const T* b_;
  T* out_;
  Index length_;
  T (*memory_)[kMaxFewRowElements];
  T statistics_[3] = {};
};

ACTMATH_END_DETAIL
