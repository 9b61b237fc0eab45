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
  static constexpr void finish_piece() {}

  template <class Visit>
  static ACTMATH_INLINE void for_each_piece(const Visit& visit) {
    visit();
  }

  [[nodiscard]] ACTMATH_INLINE const T* input(int i) const { return i == 0 ? a_ : b_; }
  [[nodiscard]] ACTMATH_INLINE T* output() const { return out_; }
  [[nodiscard]] ACTMATH_INLINE T* scratch() const { return out_; }
  ACTMATH_INLINE T* statistic(int which) { return statistics_ + which; }

  // The terms of a sum are laid out in memory, and are added up from there.
  template <template <class> class SweepOf>
  ACTMATH_INLINE void sweep(const typename SweepOf<V>::Parameters& parameters, const T* a, const T* b,
                            T* out = nullptr) {
    using Sweep = SweepOf<V>;
    constexpr int kSums = Sweep::kFindsMaximum ? 0 : Sweep::kStatistics;
    const Sweep of_row(parameters, Sweep::constants(parameters, RowsInLanes<V>{statistics_, 1, 1}));
    V maximum = -inf<T>();
    for (Index i = 0, count = length_; count > 0; i += V::kLanes, count -= V::kLanes) {
      Swept<V> result = of_row(V::load_part(a + i, count), Sweep::kInputs > 1 ? V::load_part(b + i, count) : V(0));
      if constexpr (Sweep::kWrites) result.out.store_part(out + i, count);
      if constexpr (Sweep::kFindsMaximum) maximum = at_least(maximum, result.first);
      if constexpr (kSums > 0) result.first.store_part(memory_[0] + i, count);
      if constexpr (kSums > 1) result.second.store_part(memory_[1] + i, count);
    }
    if constexpr (Sweep::kFindsMaximum) statistics_[Sweep::kFirstStatistic] = maximum.largest();
    ACTMATH_UNROLL
    for (int i = 0; i < kSums; ++i) statistics_[Sweep::kFirstStatistic + i] = sum_of<Sweep::kHasSlack>(memory_[i]);
  }

 private:
  ACTMATH_INLINE OneRow(const T* a, const T* b, T* out, Index length, T (*memory)[kMaxFewRowElements])
      : a_(a), b_(b), out_(out), length_(length), memory_(memory) {}

  template <bool kSlack>
  struct Sum {
    template <class W>
    struct Of : SweepDefaults<1, false, 1> {
      using Parameters = T;
      static constexpr bool kHasSlack = kSlack;
      ACTMATH_INLINE Swept<W> operator()(const W& term, const W& /*unused*/) const { return {0, term}; }
    };
  };

  template <bool kSlack>
  ACTMATH_INLINE T sum_of(const T* terms) const {
    using W = ChainsOfRow<Backend, T>;
    using Loop = SweepAlong<W, typename Sum<kSlack>::template Of<W>, false>;
    if (length_ >= kShortRow) {
      typename Loop::OfRow chains;
      Loop::run_row({}, {terms, terms, nullptr, 0}, length_, length_, chains);
      return static_cast<T>(chains.first_total.value().total());
    }
    Chains<typename Sum<kSlack>::template Of<V>, V> chain;
    for (Index i = 0; i < length_; chain.flush()) {
      for (const Index end = smaller(i + chain.kDepth, length_); i < end; ++i) chain.add({0, terms[i]});
    }
    return static_cast<T>(chain.first_total.value().first_lane());
  }

  const T* a_;
  const T* b_;
  T* out_;
  Index length_;
  T (*memory_)[kMaxFewRowElements];
  T statistics_[RowStatistics<T>::kCount] = {};
};

ACTMATH_END_DETAIL
