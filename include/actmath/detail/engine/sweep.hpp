// A sweep is the pass of an op on rows: it visits each element of a row, may write an output, and may find out
// something about the row, such as its maximum or a sum.
//
// The order of a row's sums follows from its length alone. Element j goes to chain j % kChains, and those that are left
// at the end go to the last chains. After a few terms, chain c joins total c % 8, and in the end the totals are added
// by halves. A short row has one chain and one total.
#pragma once

#include "pass.hpp"

ACTMATH_BEGIN_DETAIL

// Rows below this length are short.
inline constexpr Index kShortRow = 32;

// The elements of a row that a piece holds, where vectors lie across the rows. Every chain is flushed after so many.
inline constexpr Index kPieceLength = 128;

// What a sweep makes of an element: its output, and its terms for up to two statistics.
template <class V>
struct Swept {
  V out, first = 0, second = 0;
};

// The base of a sweep, which is a template over Vec with
//   Parameters, the type of the op's parameters;
//   static constants(parameters, row), which makes Results from the statistics of all the rows that fill a vector;
//   a constructor from the parameters and those constants, as they apply to its lanes;
//   operator()(a, b), which returns Swept.
// Its terms are added up into kFound statistics from number kFirst on. A sweep without inputs has only constants, which
// become those statistics.
template <int kInputCount, bool kHasOutput, int kFound = 0, int kFirst = 0>
struct SweepDefaults {
  static constexpr int kInputs = kInputCount;
  static constexpr bool kWrites = kHasOutput;
  static constexpr int kStatistics = kFound;
  static constexpr int kFirstStatistic = kFirst;
  static constexpr bool kFindsMaximum = false;  // whether it takes the largest term, rather than their sum
  static constexpr bool kHasSlack = false;      // whether its bound has room for a few more roundings in a sum
  // Under a causal mask, an output must be whole unless only other sweeps read it. Its masked elements are then +0, or
  // else what the sweep makes of masked inputs.
  static constexpr bool kWritesMasked = kHasOutput;
  static constexpr bool kMaskedIsZero = false;
};

// The numbers that an op keeps for each row of a group. The op says what each means.
template <class T>
struct RowStatistics {
  static constexpr int kCount = 8;
  static constexpr Index kMaxRows = (kOptimised ? 512 : 128) / sizeof(T);

  // The most rows of a group that takes several pieces.
  static constexpr Index kMaxLongRows = smaller<Index>(kMaxRows, 4 * kChains<T>);

  alignas(64) T of[kCount][kMaxRows];
  // Between pieces, the totals of each row for an even statistic, and then for an odd one. Two sweeps may thus take
  // turns. The totals of doubles have two parts.
  static constexpr Index kTotalsApart = kMaxLongRows * 2 * sizeof(T);
  alignas(64) double totals[2 * kTotalsApart];

  ACTMATH_FORCE_INLINE double* totals_of(Index row, Index doubles_per_row) {
    return totals + (row & (kMaxLongRows - 1)) * doubles_per_row;
  }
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
};

// One operand of a sweep, with a row of the op in each row of the tile. Its masked elements are read as `masked`.
template <class T>
struct RowPort : Port {
  T masked = 0;
};

// The part of a group of rows that one run of a sweep covers. Vectors lie along the rows, whose elements are then
// neighbours, or across them. Then the rows are neighbours, and are padded to whole vectors.
template <class T>
struct Piece {
  bool across;
  bool starts_rows, ends_rows;
  Index first_row, rows, length;
  Index kept, kept_step;  // a causal mask keeps this many elements of the first row, and 0 or 1 more of each next one
  const RowPort<T>*a, *b, *out;

  [[nodiscard]] ACTMATH_FORCE_INLINE Index kept_of(Index row) const {
    return smaller(larger<Index>(kept + row * kept_step, 0), length);
  }
};

ACTMATH_END_DETAIL
