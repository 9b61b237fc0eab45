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

// V is the vector that holds values of several rows.
template <class Op, class V, int kRows>
class RowsBase {
 public:
  using Lane = typename Op::Lane;
  using Values = RowValues<Lane, kRows>;
  static constexpr int kMaxRows = kRows;

  ACTMATH_CALL_INLINE explicit RowsBase(const RowGroup& group)
      : group_(group), count_(group.rows), length_(group.length) {}

  [[nodiscard]] ACTMATH_INLINE Index count() const { return count_; }
  [[nodiscard]] ACTMATH_INLINE Index length() const { return length_; }
  [[nodiscard]] ACTMATH_INLINE bool keeps_scratch() const { return group_.keeps_scratch; }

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
    using OfRows = Line<Op, V, V, true, false>;
    const OfRows line(group_, group_.same_in_all_rows);
    Index row = 0;
    do {
      f(Position<OfRows, V, true>(line, {row, count_ - row}));
      row = opaque_to_optimiser(row + V::kLanes);
    } while (kRows > V::kLanes && row < count_);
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
    for (Index row = last + 1; row % V::kLanes != 0; ++row) ((each.of[row] = each.of[last]), ...);
  }

  // Where an operand's elements lie, for an op that picks single ones. That holds before the op's last sweep and after
  // it.
  template <template <class, int> class Kind, class S, int kPosition>
  [[nodiscard]] ACTMATH_INLINE Tile tile(Kind<S, kPosition> /*unused*/) const {
    return group_.whole_rows[kPosition];
  }

 protected:
  const RowGroup& group_;

 private:
  Index count_, length_;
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
