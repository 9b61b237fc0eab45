// What both kinds of group offer an op. Beside the members of RowsBase, each has
//
//   each(f)                     calls f(at) at every position, which may write outputs;
//   each(f, masked)             the same, and masked(at) at the positions that a mask hides whole;
//   reduce<kKind>(f, values...) sets each of `values` to the maximum or the sum of one of the terms that f(at) returns.
#pragma once

#include "../base/types.hpp"
#include "../tiles/row_sum.hpp"
#include "position.hpp"

ACTMATH_BEGIN_DETAIL

template <class Backend, class Op, int kRows>
class RowsBase {
 public:
  using T = typename Op::Lane;
  using Values = RowValues<T, kRows>;
  static constexpr int kMaxRows = kRows;

  ACTMATH_INLINE RowsBase(const Op& op, const RowGroup& group) : op_(op), group_(group) {}

  [[nodiscard]] ACTMATH_INLINE Index count() const { return group_.rows; }
  [[nodiscard]] ACTMATH_INLINE Index length() const { return group_.length; }
  [[nodiscard]] ACTMATH_INLINE bool keeps_scratch() const { return group_.keeps_scratch; }
  [[nodiscard]] ACTMATH_INLINE bool is_masked() const { return Op::kBools >= 0 && group_.mask.is_active; }

  template <class S, int kPosition>
  [[nodiscard]] ACTMATH_INLINE bool skips(Output<S, kPosition> /*unused*/) const {
    return (group_.modes.not_overwritten - group_.modes.added).contains(kPosition);
  }
  template <class S, int kPosition>
  [[nodiscard]] ACTMATH_INLINE bool adds_to(Output<S, kPosition> /*unused*/) const {
    return group_.modes.added.contains(kPosition);
  }

  // Calls f(at) with one row in each lane. It may read and write Values, and operands with one value for each row.
  template <class F>
  ACTMATH_INLINE void each_row(const F& f) const {
    using OfRows = Line<Backend, Op, true, false>;
    const OfRows line(op_, group_, 0, group_.same_in_all_rows);
    const Index rows = count();
    Index row = 0;
    do {
      f(typename OfRows::Edge(line, {row, rows - row}));
      row += One::kLanes;
    } while (row < rows);
  }

  // The Values that f(at) returns.
  template <class F>
  [[nodiscard]] ACTMATH_INLINE Values per_row(const F& f) const {
    Values values;
    each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA { at.store(values, f(at)); });
    return values;
  }

  // Whether the condition f(at) holds in every row.
  template <class F>
  [[nodiscard]] ACTMATH_INLINE bool holds_for_all(const F& f) const {
    bool holds = true;
    each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA { holds &= all(f(at)); });
    return holds;
  }

  // Completes Values whose numbers have been set one by one.
  template <class... Each>
  ACTMATH_INLINE void pad(Each&... each) const {
    const Index last = count() - 1;
    for (Index row = last + 1; row % One::kLanes != 0; ++row) ((each.of[row] = each.of[last]), ...);
  }

  // Where an operand's elements lie, for an op that picks single ones. That holds before the op's last sweep and after
  // it.
  template <template <class, int> class Kind, class S, int kPosition>
  [[nodiscard]] ACTMATH_INLINE Tile tile(Kind<S, kPosition> /*unused*/) const {
    return group_.whole_rows[kPosition];
  }

 protected:
  using One = RegistersOf<Backend, T, 1>;

  // Calls visit(first_col, cols) for each tile of the rows. There is one, unless they are too long for their buffers.
  template <bool kWrites, class Visit>
  ACTMATH_INLINE void for_each_tile(const Visit& visit) const {
    const auto move = group_.move;
    Index first_col = 0;
    do {
      if (!ACTMATH_LIKELY(move == nullptr)) move(group_.stage, first_col, false);
      const Index cols = group_.cols;
      visit(first_col, cols);
      if (ACTMATH_LIKELY(move == nullptr)) return;
      if (kWrites) move(group_.stage, first_col, true);
      first_col += cols;
    } while (first_col < group_.length);
  }

  const Op& op_;
  const RowGroup& group_;
};

// In place of the second function of `each`, for an op without masks, and of sweeps that write nothing.
struct NoVisit {
  template <class At>
  ACTMATH_INLINE void operator()(const At& /*unused*/) const {}
};

template <class V, class... More>
ACTMATH_INLINE Results<V, 1 + sizeof...(More)> terms_of(const V& first, const More&... more) {
  return {{first, more...}};
}

// The maximum or the sum of f(at) along each row.
template <Reduce kKind, class Rows, class F>
ACTMATH_INLINE typename Rows::Values reduced(const Rows& rows, const F& f) {
  typename Rows::Values values;
  rows.template reduce<kKind>([&](const auto& at) ACTMATH_INLINE_LAMBDA { return terms_of(f(at)); }, values);
  return values;
}
template <class Rows, class F>
ACTMATH_INLINE typename Rows::Values row_sum(const Rows& rows, const F& f) {
  return reduced<Reduce::kSum>(rows, f);
}
// A row that holds a NaN may get any maximum.
template <class Rows, class F>
ACTMATH_INLINE typename Rows::Values row_max(const Rows& rows, const F& f) {
  return reduced<Reduce::kMax>(rows, f);
}

ACTMATH_END_DETAIL
