// A group whose vectors lie along the rows.
#pragma once

#include "values.hpp"

ACTMATH_BEGIN_DETAIL

// The counterpart of RowSum.
template <class Backend, class T>
class RowMax {
  using One = RegistersOf<Backend, T, 1>;

 public:
  template <class V>
  ACTMATH_INLINE void add(Index /*first*/, const V& terms) {
    largest_ = at_least(largest_, terms.template joined_registers<true>());
  }
  [[nodiscard]] ACTMATH_INLINE One finish(Index /*length*/) const { return largest_; }

 private:
  One largest_ = -inf<T>();
};

template <class Backend, class Op>
class Along : public RowsBase<Backend, Op, kMaxRowsAlong> {
  using Base = RowsBase<Backend, Op, kMaxRowsAlong>;
  using Row = Line<Backend, Op, false>;

 public:
  using T = typename Op::Lane;
  using Values = typename Base::Values;
  using Base::Base;

  template <class F, class Masked = NoVisit>
  ACTMATH_INLINE void each(const F& f, const Masked& masked = {}) const {
    for (Index row = 0, rows = this->count(); row < rows; ++row) {
      sweep<true>(
          row, [&](Index /*first_col*/, const auto& at) ACTMATH_INLINE_LAMBDA { f(at); }, masked);
    }
  }

  template <Reduce kKind, class F, class... Found>
  ACTMATH_INLINE void reduce(const F& f, Found&... found) const {
    reduce<kKind>(MakeIndices<sizeof...(Found)>{}, f, found...);
  }

 private:
  template <Reduce kKind, int... k, class F>
  ACTMATH_INLINE void reduce(Indices<k...> /*unused*/, const F& f, Repeat<Values, k>&... found) const {
    constexpr bool kMax = kKind == Reduce::kMax;
    using Accumulator = std::conditional_t<kMax, RowMax<Backend, T>, RowSum<Backend, T, kKind>>;
    const Index rows = this->count();
    alignas(kCacheLineBytes) RowLanes<T> lanes[sizeof...(k)][kMaxRowsAlong];
    Index row = 0;
    do {
      Accumulator accumulators[sizeof...(k)];
      const auto add = [&](Index first_col, const auto& at) ACTMATH_INLINE_LAMBDA {
        auto terms = f(at);
        if constexpr (!kMax) ((terms.of[k] = at.span().without_repeats(terms.of[k])), ...);
        (accumulators[k].add(first_col + at.span().first, terms.of[k]), ...);
      };
      sweep<false>(row, add, NoVisit{});
      decltype(accumulators[0].finish(0)) finished[] = {accumulators[k].finish(this->length())...};
      if (rows == 1) return (finished[k].template joined_lanes<kMax>().store(found.of), ...);
      (lanes[k][row].template set<kMax>(finished[k]), ...);
    } while (++row < rows);
    (join<kMax>(lanes[k], found), ...);
  }

  // The helper writes to a copy. If it knew the op's Values, the compiler would load them again after every store.
  template <bool kMax>
  ACTMATH_INLINE void join(const RowLanes<T>* lanes, Values& found) const {
    using Helper = HelperBackend<Backend>;
    constexpr Index kLanes = Base::One::kLanes;
    const Index rows = this->count();
    Values joined;
    Helper::template kernel<JoinRows<Helper, T, kMax>>(lanes, rows, +joined.of, round_up(rows, kLanes));
    Index row = 0;
    do {
      Base::One::load(joined.of + row).store(found.of + row);
      row += kLanes;
    } while (row < rows);
  }

  // Calls visit(first_col, at) along a row, where `at` counts from that column.
  template <bool kWrites, class Visit, class Masked>
  ACTMATH_INLINE void sweep(Index row, const Visit& visit, [[maybe_unused]] const Masked& masked) const {
    const RowGroup& group = this->group_;
    this->template for_each_tile<kWrites>([&](Index first_col, Index cols) ACTMATH_INLINE_LAMBDA {
      const Row line(this->op_, group, row, group.modes.constant);
      const auto visit_at = [&](const auto& at) ACTMATH_INLINE_LAMBDA { visit(first_col, at); };
      if constexpr (Row::kHasMasks) {
        const RowMask& mask = group.mask;
        Interval kept{0, cols};
        if (mask.is_active)
          kept = mask.moving.shifted(row * mask.step).within(mask.fixed).shifted(-first_col).within(kept);
        [[maybe_unused]] const Interval covered = line.walk(cols, kept, visit_at);
        if constexpr (kWrites) line.walk_the_rest(cols, covered, masked);
      } else {
        line.walk(cols, visit_at);
      }
    });
  }
};

ACTMATH_END_DETAIL
