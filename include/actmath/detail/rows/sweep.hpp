// A sweep is the pass of an op on rows: it visits each element of a row, may write outputs, and may find statistics of
// the row, such as its maximum or a sum.
//
// The order of a row's sums follows from its length alone. Element j goes to chain j % kChains, and those that are left
// at the end go to the last chains. After a few terms, chain c joins total c % 8, and in the end the totals are added
// by halves. A short row has one chain and one total.
#pragma once

#include "../elementwise/functor.hpp"

ACTMATH_BEGIN_DETAIL

// Rows below this length are short.
inline constexpr Index kShortRow = 32;

// Every chain has been flushed after a multiple of this many elements, so a row may be cut into pieces there.
template <class T>
inline constexpr Index kRunLength = 8 * kChains<T>;

// The base of a sweep, which is a template over Vec with
//   Parameters, the type of the op's parameters;
//   static constants(parameters, row), which makes Results from the statistics of all the rows that fill a vector;
//   a constructor from the parameters and those constants, as they apply to its lanes;
//   operator()(inputs), which returns Results: its outputs, and then a term for each statistic that it finds.
template <int kInputCount, int kOutputCount, int... kStatistic>
struct SweepDefaults {
  static constexpr int kInputs = kInputCount, kOutputs = kOutputCount;
  using Found = Indices<kStatistic...>;
  static constexpr int kFound = sizeof...(kStatistic);
  // A bit for each statistic, in the order of Found, that is the largest term rather than the sum.
  static constexpr std::uint64_t kMaxima = 0;
  // The terms that a chain of floats, or of doubles, takes before it joins a total. It is 2, 4 or 8.
  static constexpr int kChainDepth = 4, kChainDepthOfDoubles = 2;
  // Whether it visits no element, and its constants become those statistics.
  static constexpr bool kIsPerRow = false;
  // Whether an input may have one value for all the rows of a vector.
  static constexpr bool kBroadcasts = false;
  // Whether it has so little to do for an element that it needs few registers.
  static constexpr bool kIsCheap = false;
  // Under a mask, an output must be whole unless only other sweeps read it. Its masked elements are then +0, or else
  // what the sweep makes of masked inputs.
  static constexpr bool kWritesMasked = kOutputCount > 0;
  static constexpr bool kMaskedIsZero = false;
};

template <class V>
ACTMATH_HIDDEN ACTMATH_INLINE V lane_numbers() {
  static constexpr typename V::Lane kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return V::load(kNumbers);
}

// The statistics of `count` rows, one in each lane. Further lanes repeat the first row, so that they raise no flag of
// their own.
template <class V>
struct RowsInLanes {
  const typename V::Lane* first;
  Index stride, count;

  ACTMATH_INLINE V operator[](int statistic) const {
    const auto* const values = first + statistic * stride;
    if (count == 1) return *values;
    return select(lane_numbers<V>() < static_cast<typename V::Lane>(count), V::load(values), *values);
  }

  // The same, numbered from this statistic on.
  [[nodiscard]] ACTMATH_INLINE RowsInLanes from(int statistic) const {
    return {first + statistic * stride, stride, count};
  }
};

// The base of a sweep that reads its constants as they are.
template <class V, unsigned kCount, class Defaults, class Own>
struct PlainSweep : Defaults {
  using Parameters = Own;
  Parameters parameters;
  Results<V, kCount> row;

  ACTMATH_INLINE PlainSweep(const Parameters& given, const Results<V, kCount>& constants)
      : parameters(given), row(constants) {}

  static ACTMATH_INLINE Results<V, 1> constants(const Parameters& /*unused*/, const RowsInLanes<V>& /*unused*/) {
    return {{0}};
  }
};

// Adds up its input into statistic 0.
template <int kDepth>
struct SumOfRow {
  template <class V>
  struct Sweep : PlainSweep<V, 1, SweepDefaults<1, 0, 0>, char> {
    static constexpr int kChainDepth = kDepth, kChainDepthOfDoubles = kDepth;
    static constexpr bool kBroadcasts = true, kIsCheap = true;
    using Sweep::PlainSweep::PlainSweep;
    ACTMATH_INLINE Results<V, 1> operator()(const V* term) const { return {{*term}}; }
  };
};

// One operand of a sweep, within a piece. Its strides count elements.
template <class T>
struct Strip {
  T* data;
  Index row_stride, element_stride;
  bool adds;  // whether an output is added to
  T masked;   // what a masked element of an input is read as
};

// The doubles that one sum of a row keeps between pieces: eight totals, which for doubles have two parts.
template <class T>
inline constexpr Index kHeldDoubles = 2 * sizeof(T);

// The part of a group of rows that one run of a sweep covers. Vectors lie along the rows, whose elements are then
// neighbours, or across them. Then the rows are neighbours, and are padded to whole vectors.
template <class T>
struct Piece {
  bool across;
  bool starts_rows, ends_rows;
  Index rows, length;

  // These hold a statistic, or its totals, for each row, and have the next one so many rows further on.
  T* statistics;
  double* totals;
  Index stride, totals_stride;

  // A mask keeps the elements from `begin` up to `end` of the first row, which may lie outside of the piece. They move
  // on by `step`, 0 or 1, with each row. Where there is a `keep`, it must also be above 0.
  Index begin, end, step;
  const Strip<T>* keep;

  [[nodiscard]] ACTMATH_FORCE_INLINE Index within(Index j) const { return smaller(larger<Index>(j, 0), length); }
  [[nodiscard]] ACTMATH_FORCE_INLINE T* statistic(int which, Index row) const {
    return statistics + which * stride + row;
  }
  [[nodiscard]] ACTMATH_FORCE_INLINE double* totals_of(int which, Index row) const {
    return totals + (which * totals_stride + row) * kHeldDoubles<T>;
  }
};

ACTMATH_END_DETAIL
