// A group whose vectors lie along the rows.
#pragma once

#include "values.hpp"

ACTMATH_BEGIN_DETAIL

// The counterpart of RowSum.
template <class Backend, class T>
class RowMax {
  using One = RegistersOf<Backend, T, 1>;

 public:
  ACTMATH_INLINE void clear() { largest_ = -inf<T>(); }
  ACTMATH_INLINE void reach(Index /*first*/) {}
  template <class V>
  ACTMATH_INLINE void add(const V& terms) {
    largest_ = at_least(largest_, terms.template joined_registers<true>());
  }
  [[nodiscard]] ACTMATH_INLINE const One& lanes() const { return largest_; }

 private:
  One largest_;
};

// Its Values have room for a register beyond each row.
template <class Backend, class Op, class T = typename Op::Lane, class One = RegistersOf<Backend, T, 1>>
class Along : public RowsBase<Op, One, 2 * kMaxRowsAlong> {
  using Base = RowsBase<Op, One, 2 * kMaxRowsAlong>;
  // From so many rows on, their lanes are joined all at once.
  static constexpr Index kManyRows = 6;

  // It takes four narrow registers to fill the chains of a sum. The terms of several sums leave room for two wide ones.
  static constexpr int registers_beside(int sums) {
    const int wanted = sums > 1 ? smaller(Op::kBlockRegisters, 2) : Op::kBlockRegisters;
    return registers_on_rows<Backend, Op>(Backend::kFuses && sizeof(One) == 16 ? 4 : wanted, sums == 0 ? 256 : 128);
  }
  template <int kSums>
  using RowBeside = Line<Op, RegistersOf<Backend, T, registers_beside(kSums)>, One, false>;
  static constexpr bool kHasMasks = Op::kBools >= 0;

 public:
  using Values = typename Base::Values;

  ACTMATH_CALL_INLINE explicit Along(const RowGroup& group)
      : Base(group), prefetches_(group.is_worth_prefetching && group.tiles[Op::kInputs].data != nullptr) {
    if constexpr (kHasMasks) {
      const RowMask& mask = group.mask;
      for (Index row = 0; row < group.rows; ++row) kept_[row] = mask.moving.shifted(row * mask.step).within(mask.fixed);
    }
  }

  template <class F, class Masked = NoVisit>
  ACTMATH_INLINE void each(const F& f, const Masked& masked = {}) const {
    RowBeside<0> row(this->group_, this->group_.modes.constant);
    const auto visit = [&](Index /*first_col*/, const auto& at) ACTMATH_INLINE_LAMBDA {
      prefetch_block</*kPosition=*/0>(row, at.span(), /*rows_ahead=*/this->count());
      f(at);
    };
    do {
      sweep<true>(row, visit, masked);
    } while (has_next(row));
  }

  template <Reduce kKind, class F, class... Found>
  ACTMATH_INLINE void reduce(const F& f, Found&... found) const {
    reduce<kKind>(MakeIndices<sizeof...(Found)>{}, f, found...);
  }

 private:
  // The lanes that each row of a group leaves: the totals of a sum that is not short, and else the chains.
  union alignas(kCacheLineBytes) Unjoined {
    RowLanes<T> chains[kMaxRowsAlong];
    RowLanes<double> totals[kMaxRowsAlong];
  };

  template <Reduce kKind, int... k, class F>
  ACTMATH_INLINE void reduce(Indices<k...> /*unused*/, const F& f, Repeat<Values, k>&... found) const {
    static constexpr bool kMax = kKind == Reduce::kMax;
    using Accumulator = std::conditional_t<kMax, RowMax<Backend, T>, RowSum<Backend, T, kKind>>;
    Unjoined lanes[sizeof...(k)];
    RowBeside<sizeof...(k)> row(this->group_, this->group_.modes.constant);
    do {
      Accumulator accumulators[sizeof...(k)];
      (accumulators[k].clear(), ...);
      const auto add = [&](Index first_col, const auto& at) ACTMATH_INLINE_LAMBDA {
        (accumulators[k].reach(first_col + at.span().first), ...);
        if constexpr (!kMax) prefetch_block</*kPosition=*/Op::kInputs>(row, at.span(), /*rows_ahead=*/0);
        auto terms = f(at);
        (accumulators[k].add(kMax ? terms.of[k] : at.span().without_repeats(terms.of[k])), ...);
      };
      sweep<false>(row, add, NoVisit{});
      if constexpr (!kMax) {
        if (!Accumulator::is_short(this->length())) {
          (deliver<false>(accumulators[k].totals(), row.number, lanes[k].totals, found), ...);
          continue;
        }
      }
      (deliver<kMax>(accumulators[k].lanes(), row.number, lanes[k].chains, found), ...);
    } while (has_next(row));

    if (this->count() < kManyRows) return;
    if constexpr (!kMax) {
      if (!Accumulator::is_short(this->length())) return (join<false>(lanes[k].totals, found), ...);
    }
    (join<kMax>(lanes[k].chains, found), ...);
  }

  // Joins a row's lanes into its value. Among many rows, they wait to be joined with all the others'.
  template <bool kMax, class V, class Lane>
  ACTMATH_INLINE void deliver(const V& lanes, Index row, RowLanes<Lane>* waiting, Values& found) const {
    if (this->count() >= kManyRows) {
      waiting[row].template set<kMax>(lanes);
    } else if constexpr (std::is_same_v<Lane, T>) {
      lanes.template joined_lanes<kMax>().store(found.of + row);
    } else {
      One(static_cast<T>(lanes.total())).store(found.of + row);
    }
  }

  // The helper writes to a copy. If it knew the op's Values, the compiler would load them again after every store.
  template <bool kMax, class Lane>
  ACTMATH_INLINE void join(const RowLanes<Lane>* lanes, Values& found) const {
    using Helper = HelperBackend<Backend>;
    RowValues<Lane, kMaxRowsAlong> joined;
    Helper::template kernel<JoinRows<Helper, Lane, kMax>>(lanes, this->count(), +joined.of,
                                                          round_up(this->count(), One::kLanes));
    this->each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA {
      const auto values = VecOf<Backend, Lane, One::kLanes>::load(joined.of + at.span().first);
      if constexpr (std::is_same_v<Lane, T>) {
        at.store(found, values);
      } else {
        at.store(found, from_double<One>(values));
      }
    });
  }

  // A sweep that sums prefetches the first output, and one that writes prefetches the next group's first input. GCC
  // takes this function for one without effect, and would drop its calls unless it were inlined by force.
  template <int kPosition, class Row, class V, bool kIsEdge>
  ACTMATH_CALL_INLINE void prefetch_block([[maybe_unused]] const Row& row,
                                          [[maybe_unused]] const Span<V, kIsEdge>& span,
                                          [[maybe_unused]] Index rows_ahead) const {
    if constexpr (Op::kPrefetches && !kIsEdge) {
      if (ACTMATH_LIKELY(!prefetches_)) return;
      const Tile& tile = this->group_.tiles[kPosition];
      const Index offset = rows_ahead * tile.row_stride + span.first * tile.col_stride;
      ACTMATH_UNROLL
      for (Index byte = 0; byte < V::kLanes * Index{sizeof(T)}; byte += kCacheLineBytes) {
        prefetch(row.starts[kPosition], static_cast<std::uintptr_t>(offset + byte));
      }
    }
  }

  template <class Row>
  [[nodiscard]] ACTMATH_INLINE bool has_next(Row& row) const {
    if (row.number + 1 == this->count()) return false;
    row.advance();
    return true;
  }

  // Calls visit(first_col, at) along a row, where `at` counts from that column.
  template <bool kWrites, class Row, class Visit, class Masked>
  ACTMATH_INLINE void sweep(Row& row, const Visit& visit, [[maybe_unused]] const Masked& masked) const {
    const RowGroup& group = this->group_;
    Index first_col = 0;
    const auto visit_at = [&](const auto& at) ACTMATH_INLINE_LAMBDA { visit(first_col, at); };
    do {
      if constexpr (kHasMasks) {
        Interval kept = kept_[row.number];
        const Interval tile{0, row.size};
        if (!ACTMATH_LIKELY(group.next_tile == nullptr)) kept = kept.shifted(-first_col).within(tile);
        row.walk(kept, visit_at, masked);
      } else {
        row.walk(visit_at);
      }
      if (ACTMATH_LIKELY(group.next_tile == nullptr)) return;
      first_col = group.next_tile(group.stage, kWrites);
      row.restart();
    } while (first_col > 0);
  }

  bool prefetches_;
  Interval kept_[kHasMasks ? kMaxRowsAlong : 1];  // of each row
};

ACTMATH_END_DETAIL
