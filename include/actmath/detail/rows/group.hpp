// What an op on rows is, and the group of rows that its kernel is called with.
//
// An op is a function over a group, such as
//
//   const auto dot = row_sum(rows, [&](const auto& at) { return at(y) * at(dy); });
//   rows.each([&](const auto& at) { at.store(dx, at(y) * (at(dy) - at(dot))); });
//
// Each of these statements is a sweep, which calls its lambda at every position of the rows. There are two kinds of
// group, Along and Across, and the op cannot tell which it has. values.hpp lists what both offer, and position.hpp what
// `at` does. An op writes the outputs with elements in its last sweep, since they may overwrite the inputs.
#pragma once

#include "../tiles/tile.hpp"

ACTMATH_BEGIN_DETAIL

// An op names an operand by the type of its elements and its position in the call.
template <class S, int kPosition>
struct Input {};
template <class S, int kPosition>
struct Output {};
// A row in the computing type, in which one sweep can leave values for later ones, if the group keeps_scratch().
template <int kNumber>
struct ScratchRow {};

// The base of an op that computes in T. The op adds kInputs and kOperands, and operator()(rows).
template <class T>
struct RowOp {
  using Lane = T;
  static constexpr bool kSums = false;  // whether an output may be a sum
  static constexpr int kSumsPerSweep = 1;
  static constexpr int kScratchRows = 0;
  // Whether the last operand may serve as the scratch row. The op then reads the first one no more once it has filled
  // that.
  static constexpr bool kScratchMayBeOutput = false;
  // The bytes that a group should not exceed when it goes along. In a larger group, more rows share the wait for each
  // reduction. An op whose sweeps are as cheap as a copy gains more from staying in the first-level cache.
  static constexpr int kGroupBytes = kSecondLevelCacheBytes;
  // The most rows that go across at once. An op that holds many values for each row lowers it, to stay within the
  // stack.
  static constexpr int kMaxRowsAcross = 512 / sizeof(T);
  static constexpr int kMaxBlockBytes = 256;  // as in FunctorDefaults
  static constexpr int kBlockRegisters = 2;   // along the rows; more pay where each operand is tested
  // Whether rows that come from main memory are prefetched. That pays where the sweeps are cheap and only the last one
  // writes, since the reads from memory would otherwise never overlap the writes.
  static constexpr bool kPrefetches = false;
  // Whether one kernel, which goes along, may serve all back ends with the same bits.
  static constexpr bool kIsRare = false;
  // These inputs are seldom constant along a line, so blocks do not test for that. If one is, all positions are edges.
  static constexpr OperandSet kVaryingInputs{};
  // An op that takes masks gives the position of the bools. It reads a masked element of its first input as
  // masked_input(), and one of any other as 0.
  static constexpr int kBools = -1;

  // Runs once the operands have been checked, and before anything is written. It may still refuse the call.
  template <class... Operands>
  static ACTMATH_FORCE_INLINE void prepare(int /*axis*/, const Operands&... /*each*/) {}

  char not_empty = 0;  // as in FunctorDefaults
};

inline constexpr int kMaxRowsAlong = 16;
inline constexpr int kMaxScratchRows = 6;

// The indices from `begin` up to, but without, `end`.
struct Interval {
  Index begin, end;

  // The part that lies within another, or else an empty one.
  [[nodiscard]] ACTMATH_FORCE_INLINE Interval within(const Interval& other) const {
    const Interval part{larger(begin, other.begin), smaller(end, other.end)};
    return part.begin < part.end ? part : Interval{0, 0};
  }
  [[nodiscard]] ACTMATH_FORCE_INLINE Interval shifted(Index by) const { return {begin + by, end + by}; }
};

// Which elements of a group are kept: those within both intervals, whose bools are true.
struct RowMask {
  bool has_bools;
  Interval fixed;
  Interval moving;  // for the first row
  Index step;       // by which that moves on with each row: 0 or 1
};

struct RowGroup {
  Index rows, length;
  Index cols;  // of the tiles, which is the length unless the rows are cut
  // The operands, and then the scratch rows. An operand with one value for each row has those as neighbours, or has
  // one for all.
  const Tile* tiles;
  Modes modes;                  // for the lines of the group's kind
  OperandSet same_in_all_rows;  // inputs
  bool keeps_scratch;
  bool scratch_is_padded;  // to whole registers
  bool is_worth_prefetching;
  RowMask mask;
  Byte* chains;  // memory for the sums of a group that goes across

  // Rows that are too long for their buffers are staged one tile after the other. A sweep then calls `next_tile` after
  // each, and says whether it has written outputs. That sets `tiles` and `cols`, and returns the first column of the
  // new tile, which after the last is 0 again. `whole_rows` stay where the operands lie.
  Index (*next_tile)(void* stage, bool has_written);
  void* stage;
  const Tile* whole_rows;
};

ACTMATH_END_DETAIL
