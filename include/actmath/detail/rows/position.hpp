// One line of a group, and the positions on it. A line is a row where the vectors lie along the rows. Where they lie
// across, it holds one element of each row.
#pragma once

#include "../simd/dispatch.hpp"
#include "../tiles/span.hpp"
#include "group.hpp"

ACTMATH_BEGIN_DETAIL

// One number for each row of a group. The rest of the last vector repeats a row, so that it raises no flag of its own.
template <class T, int kRows>
struct RowValues {
  alignas(kCacheLineBytes) T of[kRows];
};

// In place of the function for positions that a mask hides whole.
struct NoVisit {};

// What an op's lambda gets as `at`: a vector V of elements. An edge may be shorter, and may lie partly outside of the
// interval that a mask keeps.
template <class Line, class V, bool kIsEdge>
class Position {
  using T = typename V::Lane;
  using Op = typename Line::Op;

 public:
  using Vec = V;

  ACTMATH_CALL_INLINE Position(const Line& line, const Span<V, kIsEdge>& span) : line_(line), span_(span) {}

  // Masks the lanes outside of an interval of the line, and those whose bools are false.
  static ACTMATH_INLINE Position keeping(const Line& line, const Span<V, kIsEdge>& span,
                                         [[maybe_unused]] const Interval& kept) {
    Position at(line, span);
    if constexpr (kIsEdge) {
      at.kept_ = span.lanes_before(kept.end);
      if (span.first < kept.begin) at.kept_ = at.kept_ & !span.lanes_before(kept.begin);
      if (line.has_bools) at.kept_ = at.kept_ & (at.template read<std::uint8_t, Op::kBools>() > 0);
    } else {
      at.kept_ = line.has_bools ? at.template read<std::uint8_t, Op::kBools>() > 0 : V(0) < 0;
    }
    return at;
  }

  [[nodiscard]] ACTMATH_INLINE const Span<V, kIsEdge>& span() const { return span_; }

  template <class S, int kPosition>
  ACTMATH_INLINE V operator()(Input<S, kPosition> /*unused*/) const {
    V x = read<S, kPosition>();
    if constexpr (Line::kHasMasks && kPosition == 0) return is_masked() ? select(kept_, x, Op::masked_input()) : x;
    return where_kept(x);
  }

  template <int kRows>
  ACTMATH_INLINE V operator()(const RowValues<T, kRows>& values) const {
    if constexpr (Line::kIsAcross) return V::load(values.of + span_.first);
    return values.of[line_.number];
  }

  template <int kNumber>
  ACTMATH_INLINE V operator()(ScratchRow<kNumber> /*unused*/) const {
    return scratch_span().template load<T>(line_.starts[Op::kOperands + kNumber]);
  }

  // It overwrites, adds or skips, as the call says. It adds for add_to, and to an output that is a sum.
  template <class S, int kPosition>
  ACTMATH_INLINE void store(Output<S, kPosition> /*unused*/, const V& value) const {
    span_.template write<S, Op::kSums>(line_.starts[kPosition], line_.irregular.contains(kPosition), line_.modes,
                                       kPosition, value);
  }

  template <int kRows>
  ACTMATH_INLINE void store(RowValues<T, kRows>& values, const V& value) const {
    static_assert(Line::kIsAcross, "a row's value is set by each_row");
    value.store(values.of + span_.first);
  }

  template <int kNumber>
  ACTMATH_INLINE void store(ScratchRow<kNumber> /*unused*/, const V& value) const {
    scratch_span().template store<T>(line_.starts[Op::kOperands + kNumber], value);
  }

  // The value, with +0 in the lanes that are masked.
  [[nodiscard]] ACTMATH_INLINE V where_kept(const V& value) const {
    if constexpr (Line::kHasMasks) return is_masked() ? only_where(kept_, value) : value;
    return value;
  }

  static ACTMATH_INLINE V constant(T value) { return value; }

 private:
  [[nodiscard]] ACTMATH_INLINE bool is_masked() const { return kIsEdge || line_.has_bools; }

  template <class S, int kPosition>
  [[nodiscard]] ACTMATH_INLINE V read() const {
    const bool may_be_constant = kIsEdge || !kNumberOf<Op::kVaryingInputs.contains(kPosition)>;
    return span_.template read<S>(line_.starts[kPosition], may_be_constant && line_.irregular.contains(kPosition),
                                  line_.modes, kPosition);
  }

  // A load after a partial store would stall, so padding is written too.
  [[nodiscard]] ACTMATH_INLINE auto scratch_span() const {
    if constexpr (kIsEdge && Op::kScratchMayBeOutput) {
      return Span<V, true>{span_.first, line_.group.scratch_is_padded ? V::kLanes : span_.count};
    } else {
      return Span<V, false>{span_.first};
    }
  }

  const Line& line_;
  Span<V, kIsEdge> span_;
  std::conditional_t<Line::kHasMasks, typename V::Mask, char> kept_{};
};

// The registers of a position of at most so many bytes. On CPUs that lack AVX2 it is one, which spares the compiler
// time.
template <class Backend, class Op>
constexpr int registers_on_rows(int wanted, int most_bytes) {
  if (!Backend::kFuses && !kInlines) return 1;
  const int bytes = smaller(most_bytes, block_bytes(Op::kMaxBlockBytes));
  return larger(smaller(wanted, bytes / 4 / Backend::template kLanes<float>), 1);
}

// A line is taken in whole blocks, unless a Block is no wider than an Edge, and ends with edges. It starts as the first
// line of a group's tiles.
template <class ItsOp, class Block, class Edge, bool kItIsAcross, bool kMayBeMasked = true>
struct Line {
  using Op = ItsOp;
  static constexpr bool kIsAcross = kItIsAcross;
  static constexpr bool kHasMasks = kMayBeMasked && Op::kBools >= 0;
  static constexpr bool kHasBlocks = Block::kLanes > Edge::kLanes;
  static constexpr int kTiles = Op::kOperands + Op::kScratchRows;

  const RowGroup& group;
  // These are copies, which no store can change.
  const Modes modes;
  const OperandSet irregular;  // the inputs that are constant along it, and the outputs that are not overwritten
  const bool has_bools;
  Index number = 0;  // of the row, or of the element within the tiles
  Index size;
  Index blocks_end;
  Byte* starts[kTiles];

  ACTMATH_CALL_INLINE Line(const RowGroup& its_group, OperandSet constant)
      : group(its_group),
        modes(group.modes),
        irregular(constant | modes.not_overwritten),
        has_bools(kHasMasks && group.mask.has_bools) {
    restart();
  }

  ACTMATH_INLINE void restart() {
    size = kIsAcross ? group.rows : group.cols;
    blocks_end = (irregular.bits & kNumberOf<Op::kVaryingInputs.bits>) == 0 ? round_down(size, Block::kLanes) : 0;
    ACTMATH_UNROLL
    for (int i = 0; i < kTiles; ++i) starts[i] = group.tiles[i].data;
  }

  ACTMATH_INLINE void advance() {
    ++number;
    ACTMATH_UNROLL
    for (int i = 0; i < kTiles; ++i) starts[i] += kIsAcross ? group.tiles[i].col_stride : group.tiles[i].row_stride;
  }

  // Calls visit(at) for all positions.
  template <class Visit>
  ACTMATH_INLINE void walk(const Visit& visit) const {
    Index j = 0;
    if constexpr (kHasBlocks) {
      for (; j < blocks_end; j += Block::kLanes) visit(Position<Line, Block, false>(*this, {j}));
      j = blocks_end;
    }
    for (; j < size; j = opaque_to_optimiser(j + Edge::kLanes)) visit(Position<Line, Edge, true>(*this, {j, size - j}));
  }

  // Calls visit(at) for those that meet an interval, starting where the chains of a sum do, and masked(at) for the
  // rest.
  template <class Visit, class Masked>
  ACTMATH_INLINE void walk(const Interval& kept, const Visit& visit, [[maybe_unused]] const Masked& masked) const {
    constexpr Index kUnit = larger(Block::kLanes, kChains<typename Edge::Lane>);
    const Index first = round_down(kept.begin, kUnit);
    const Index inner_end = smaller(blocks_end, round_down(kept.end, Block::kLanes));
    Index j = first;
    while (j < kept.end) {
      if constexpr (kHasBlocks) {
        if (j >= kept.begin && j % kUnit == 0) {
          for (; j < inner_end; j = opaque_to_optimiser(j + Block::kLanes))
            visit(Position<Line, Block, false>::keeping(*this, {j}, kept));
          if (j >= kept.end) break;
        }
      }
      visit(Position<Line, Edge, true>::keeping(*this, {j, size - j}, kept));
      j = opaque_to_optimiser(j + Edge::kLanes);
    }
    if constexpr (!std::is_same_v<Masked, NoVisit>) {
      for (Interval rest{j, size};; rest = {0, first}) {
        walk_masked(rest.begin, rest.end, masked);
        if (first == 0 || rest.begin == 0) return;
      }
    }
  }

 private:
  template <class Masked>
  ACTMATH_INLINE void walk_masked(Index j, Index end, const Masked& masked) const {
    if constexpr (kHasBlocks) {
      for (; j + Block::kLanes <= end; j = opaque_to_optimiser(j + Block::kLanes))
        masked(Position<Line, Block, false>(*this, {j}));
    }
    for (; j < end; j = opaque_to_optimiser(j + Edge::kLanes)) masked(Position<Line, Edge, true>(*this, {j, size - j}));
  }
};

ACTMATH_END_DETAIL
