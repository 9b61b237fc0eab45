// The sum along a row. Its order follows from the row's length alone, so its bits are the same on every back end and in
// every layout.
//
// Element j is added to chain j % kChains, in the computing type. A short row's chains are then added by halves. In a
// longer row, chain c joins total c % 8 after every few terms, and in the end the totals are added by halves. Chains
// that join the same total are first added to each other, in double.
#pragma once

#include "../base/limits.hpp"
#include "../simd/dispatch.hpp"
#include "total_in_lanes.hpp"

ACTMATH_BEGIN_DETAIL

// What is found of a row's terms. A sum keeps the bound of sums. A precise one stays within a few ULP where no term is
// negative, which the bounds of Softmax need.
enum class Reduce : unsigned char { kMax, kSum, kPreciseSum };

// A lane for each chain. The portable back end has bits of its own anyway, so it takes fewer, which compile faster.
template <class Backend, class T>
using ChainsOf = VecOf<Backend, T, Backend::kFuses ? kChains<T> : 2 * Backend::template kLanes<T>>;

template <class Backend, class T, Reduce kKind>
struct SumOrder {
  static constexpr bool kIsPrecise = kKind == Reduce::kPreciseSum;
  static constexpr int kChainCount = ChainsOf<Backend, T>::kLanes;
  static constexpr int kTotalCount = smaller(kChainCount, 8);
  // The chains join the totals after so many elements.
  static constexpr Index kRun = kChainCount * (!kIsPrecise ? kMaxPartialRows : Format<T>::kSingle ? 4 : 2);
  // The longest row that needs no totals.
  static constexpr Index kShortRow = kChainCount * (kIsPrecise ? 2 : 8);
};

// Adds up a row whose elements lie along the vectors.
template <class Backend, class T, Reduce kKind = Reduce::kSum>
class RowSum : SumOrder<Backend, T, kKind> {
  using Chains = ChainsOf<Backend, T>;
  using One = RegistersOf<Backend, T, 1>;

 public:
  // It must be called first.
  ACTMATH_INLINE void clear() {
    chains_ = 0;
    totals_.clear();
    turns_ = 0;
  }

  // Prepares for the elements from `first` on. They follow those before them, or the first are at a multiple of the
  // number of chains. This comes before their terms are computed, which would else take registers from the chains.
  ACTMATH_INLINE void reach(Index first) {
    if (!ACTMATH_LIKELY((first & (this->kRun - 1)) != 0) && first > 0) flush();
  }

  template <class V>
  ACTMATH_INLINE void add(const V& terms) {
    add_registers(terms, typename V::Registers{});
  }

  static ACTMATH_INLINE bool is_short(Index length) { return length <= RowSum::kShortRow; }

  // Of a short row. They give the sum when they are added by halves, however they have turned.
  [[nodiscard]] ACTMATH_INLINE const Chains& lanes() const { return chains_; }

  // Of a row that is not short. They too are added by halves.
  [[nodiscard]] ACTMATH_INLINE auto totals() {
    // Two chains that join the same total may trade places.
    constexpr unsigned kPeriod = larger(RowSum::kTotalCount / One::kLanes, 1);
    while (turns_ % kPeriod != 0) add_registers(One(0), Indices<0>{});
    flush();
    return totals_.value();
  }

 private:
  // The chains turn by one register for each, so that the first ones are always next.
  template <class V, int... k>
  ACTMATH_INLINE void add_registers(const V& terms, Indices<k...> /*unused*/) {
    ((chains_ = chains_.followed_by(One::slice(chains_, 0) + One::slice(terms, k))), ...);
    turns_ += V::kCount % Chains::kCount;
  }

  ACTMATH_INLINE void flush() {
    totals_.add(chains_);
    chains_ = 0;
  }

  Chains chains_;
  TotalInLanes<T, VecOf<Backend, double, RowSum::kTotalCount>> totals_;
  unsigned turns_;
};

// The lanes of a row that are still to be joined. They take the same room on every back end.
template <class T>
struct RowLanes {
  T of[kChains<T>];

  template <bool kMax, class V>
  ACTMATH_INLINE void set(const V& lanes) {
    ACTMATH_UNROLL
    for (int k = 0; k < kChains<T>; k += V::kLanes) (kMax || k == 0 ? lanes : V(0)).store(of + k);
  }
};

// Joins the lanes of many rows at once, by a tree of shuffles that leaves one row in each lane.
template <class Backend, class T, bool kMax>
struct JoinRows {
  using One = RegistersOf<Backend, T, 1>;

  // Writes at least `room` results, in whole registers. Those beyond the rows repeat the last.
  static ACTMATH_INLINE void run(const RowLanes<T>* rows, Index count, T* results, Index room) {
    for (Index first = 0; first < room; first += One::kLanes) {
      T registers[One::kLanes][One::kLanes];
      ACTMATH_UNROLL
      for (int k = 0; k < One::kLanes; ++k) {
        auto lanes = VecOf<Backend, T, kChains<T>>::load(rows[smaller(first + k, count - 1)].of);
        lanes.template joined_registers<kMax>().store(registers[k]);
      }
      One::template joined_rows<kMax>(registers[0]).store(results + first);
    }
  }
};

ACTMATH_END_DETAIL
