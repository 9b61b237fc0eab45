// One line of a group, and the positions on it. A line is a row where the vectors lie along the rows. Where they lie
// across, it holds one element of each row.
#pragma once

#include "../simd/dispatch.hpp"
#include "../tiles/span.hpp"
#include "group.hpp"

ACTMATH_BEGIN_DETAIL

// One number for each row of a group. The rest of the last register repeats a row, so that it raises no flag of its
// own.
template <class T, int kRows>
struct RowValues {
  alignas(kCacheLineBytes) T of[kRows];
};

// What an op's lambda gets as `at`: a vector V of elements. An edge may be shorter, and may be masked in part.
template <class Line, class V, bool kIsItsEdge>
class Position {
  using T = typename V::Lane;

 public:
  using Vec = V;
  static constexpr bool kIsEdge = kIsItsEdge;

  ACTMATH_INLINE Position(const Line& line, const Span<V, kIsEdge>& span) : line_(line), span_(span) {
    if constexpr (Line::kHasMasks) kept_ = V(0) < 1;
  }

  // Masks the lanes outside of an interval of the line, and those whose bools are false.
  ACTMATH_INLINE void keep_only(const Interval& kept) {
    is_masked_ = true;
    if constexpr (kIsEdge) kept_ = span_.lanes_before(kept.end) & !span_.lanes_before(kept.begin);
    if (!kIsEdge || line_.group.mask.has_bools) kept_ = kept_ & (read<std::uint8_t, Line::kBools>() > 0);
  }

  [[nodiscard]] ACTMATH_INLINE const Span<V, kIsEdge>& span() const { return span_; }

  template <class S, int kPosition>
  ACTMATH_INLINE V operator()(Input<S, kPosition> /*unused*/) const {
    V x = read<S, kPosition>();
    if constexpr (Line::kHasMasks) {
      if (is_masked_) x = kPosition == 0 ? select(kept_, x, line_.masked_input) : only_where(kept_, x);
    }
    return x;
  }

  template <int kRows>
  ACTMATH_INLINE V operator()(const RowValues<T, kRows>& values) const {
    if constexpr (Line::kIsAcross) return V::load(values.of + span_.first);
    return values.of[line_.number];
  }

  template <int kNumber>
  ACTMATH_INLINE V operator()(ScratchRow<kNumber> /*unused*/) const {
    return scratch_span().template load<T>(line_.starts[Line::kOperands + kNumber]);
  }

  template <class S, int kPosition>
  ACTMATH_INLINE void store(Output<S, kPosition> /*unused*/, const V& value) const {
    Byte* const start = line_.starts[kPosition];
    if (ACTMATH_LIKELY(!line_.irregular.contains(kPosition))) return span_.template store<S>(start, value);
    span_.template add_or_skip<S, Line::kSums>(start, line_.group.modes, kPosition, value);
  }

  template <int kRows>
  ACTMATH_INLINE void store(RowValues<T, kRows>& values, const V& value) const {
    static_assert(Line::kIsAcross, "a row's value is set by each_row");
    value.store(values.of + span_.first);
  }

  template <int kNumber>
  ACTMATH_INLINE void store(ScratchRow<kNumber> /*unused*/, const V& value) const {
    scratch_span().template store<T>(line_.starts[Line::kOperands + kNumber], value);
  }

  // The value, with +0 in the lanes that are masked.
  [[nodiscard]] ACTMATH_INLINE V where_kept(const V& value) const {
    if constexpr (Line::kHasMasks) {
      if (is_masked_) return only_where(kept_, value);
    }
    return value;
  }

  static ACTMATH_INLINE V constant(T value) { return value; }

 private:
  template <class S, int kPosition>
  [[nodiscard]] ACTMATH_INLINE V read() const {
    return span_.template read<S>(line_.starts[kPosition], line_.irregular.contains(kPosition), line_.group.modes,
                                  kPosition);
  }

  // A load after a partial store would stall, so padding is written too.
  [[nodiscard]] ACTMATH_INLINE Span<V, kIsEdge> scratch_span() const {
    return {span_.first, line_.group.scratch_is_padded ? V::kLanes : span_.count};
  }

  const Line& line_;
  Span<V, kIsEdge> span_;
  bool is_masked_ = false;
  std::conditional_t<Line::kHasMasks, typename V::Mask, char> kept_{};
};

// The registers of a block. Two overlap well in the CPU, and it takes four narrow ones to fill the chains of a sum.
// With one, there is no loop over blocks, as in registers_per_block.
template <class Backend, class Op>
constexpr int registers_on_rows() {
  constexpr int kLanes = Backend::template kLanes<float>;
  if (!Backend::kFuses && !kInlines) return 1;
  return larger(smaller(Backend::kFuses && kLanes == 4 ? 4 : 2, block_bytes(Op::kMaxBlockBytes) / 4 / kLanes), 1);
}

template <class Backend, class Op, bool kItIsAcross, bool kMayBeMasked = true>
struct Line {
  using T = typename Op::Lane;
  using One = RegistersOf<Backend, T, 1>;
  using Block = RegistersOf<Backend, T, registers_on_rows<Backend, Op>()>;
  using Edge = Position<Line, One, true>;
  static constexpr bool kIsAcross = kItIsAcross;
  static constexpr bool kHasMasks = kMayBeMasked && Op::kBools >= 0;
  static constexpr bool kSums = Op::kSums;
  static constexpr int kBools = Op::kBools;
  static constexpr int kOperands = Op::kOperands;

  const RowGroup& group;
  Index number;          // of the row, or of the element within the tiles
  OperandSet irregular;  // the inputs that are constant along it, and the outputs that are not overwritten
  T masked_input = 0;
  Byte* starts[kOperands + Op::kScratchRows];

  ACTMATH_INLINE Line([[maybe_unused]] const Op& op, const RowGroup& its_group, Index its_number, OperandSet constant)
      : group(its_group), number(its_number), irregular(constant | its_group.modes.not_overwritten) {
    if constexpr (kHasMasks) masked_input = op.masked_input();
    ACTMATH_UNROLL
    for (int i = 0; i < kOperands + Op::kScratchRows; ++i) {
      starts[i] = kIsAcross ? group.tiles[i].at(0, number) : group.tiles[i].at(number, 0);
    }
  }

  // Calls visit(at) for the positions of a line of this size: whole blocks, and then single registers.
  template <class Visit>
  ACTMATH_INLINE void walk(Index size, const Visit& visit) const {
    Index j = 0;
    if constexpr (Block::kCount > 1) {
      for (; j + Block::kLanes <= size; j += Block::kLanes) visit(Position<Line, Block, false>(*this, {j}));
    }
    for (; j < size; j += One::kLanes) visit(Edge(*this, {j, size - j}));
  }

  // The same for the positions that meet an interval, and starting where the chains of a sum do. Returns what it has
  // covered.
  template <class Visit>
  ACTMATH_INLINE Interval walk(Index size, const Interval& kept, const Visit& visit) const {
    constexpr Index kUnit = larger(Block::kLanes, kChains<T>);
    const bool is_masked = group.mask.is_active;
    const bool has_bools = is_masked && group.mask.has_bools;
    const Index first = round_down(kept.begin, kUnit);
    Index j = first;
    for (Index edges_end = smaller(round_up(kept.begin, kUnit), kept.end);; edges_end = kept.end) {
      for (; j < edges_end; j += One::kLanes) {
        Edge at(*this, {j, size - j});
        if (is_masked) at.keep_only(kept);
        visit(at);
      }
      if (j >= kept.end) return {first, j};
      if constexpr (Block::kCount > 1) {
        for (; j + Block::kLanes <= kept.end; j += Block::kLanes) {
          Position<Line, Block, false> at(*this, {j});
          if (!ACTMATH_LIKELY(!has_bools)) at.keep_only(kept);
          visit(at);
        }
      }
    }
  }

  // Calls visit(at) for the positions that a masked walk has left out.
  template <class Visit>
  ACTMATH_INLINE void walk_the_rest(Index size, const Interval& covered, const Visit& visit) const {
    for (Index j = covered.begin > 0 ? 0 : covered.end; j < size;) {
      visit(Edge(*this, {j, size - j}));
      j += One::kLanes;
      if (j == covered.begin) j = covered.end;
    }
  }
};

ACTMATH_END_DETAIL
