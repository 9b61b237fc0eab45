// A group whose vectors lie across the rows, with one row in each lane. It goes through memory in the order in which
// that lies, and keeps its chains in memory too. They are those of row_sum.hpp, so a row has the bits that Along gives.
#pragma once

#include "values.hpp"

ACTMATH_BEGIN_DETAIL

// The bytes that one sum takes for each row: its chains, and eight totals.
constexpr Index chain_bytes(Index size) { return kCacheLineBytes + 8 * 2 * size; }

// The memory of one sum. Each chain and each total has a lane for every row.
template <class T>
struct ChainsAcross {
  T* chains;
  Index rows;  // a multiple of kChains<float>

  [[nodiscard]] ACTMATH_FORCE_INLINE T* chain(Index k) const { return chains + k * rows; }
  // A total of doubles has its low parts right after its high ones.
  [[nodiscard]] ACTMATH_FORCE_INLINE double* total(Index k) const {
    return reinterpret_cast<double*>(chain(kChains<T>)) + k * rows * (Format<T>::kSingle ? 1 : 2);
  }
};

// The parts of a sum that do not depend on the op.
template <class Backend, class T>
class JoinChains {
  using One = RegistersOf<Backend, T, 1>;
  using Total = TotalInLanes<T, Doubles<One>>;
  using Order = SumOrder<Backend, T, Reduce::kSum>;

 public:
  // Moves the chains to the totals.
  struct Flush {
    static ACTMATH_INLINE void run(const ChainsAcross<T>* given) {
      const ChainsAcross<T> sum = *given;
      for (int k = 0; k < Order::kTotalCount; ++k) {
        for (Index row = 0; row < sum.rows; row += One::kLanes) {
          Total total;
          total.load(sum.total(k) + row, sum.rows);
          if constexpr (Order::kChainCount > Order::kTotalCount) {
            total.high = total.high + (to_double(take(sum.chain(k) + row)) +
                                       to_double(take(sum.chain(k + Order::kTotalCount) + row)));
          } else {
            total.add(take(sum.chain(k) + row));
          }
          total.store(sum.total(k) + row, sum.rows);
        }
      }
    }
  };

  // Adds the first `used` chains by halves.
  struct OfChains {
    static ACTMATH_INLINE void run(const ChainsAcross<T>* given, Index used, T* results) {
      const ChainsAcross<T> sum = *given;
      for (Index row = 0; row < sum.rows; row += One::kLanes) {
        const auto chain = [&](int k)
                               ACTMATH_INLINE_LAMBDA { return k < used ? One::load(sum.chain(k) + row) : One(0); };
        by_halves<Order::kChainCount>(chain).store(results + row);
      }
    }
  };

  struct OfTotals {
    static ACTMATH_INLINE void run(const ChainsAcross<T>* given, T* results) {
      const ChainsAcross<T> sum = *given;
      for (Index row = 0; row < sum.rows; row += One::kLanes) {
        const auto value = [&](int k) ACTMATH_INLINE_LAMBDA {
          Total total;
          total.load(sum.total(k) + row, sum.rows);
          return total.value();
        };
        from_double<One>(by_halves<Order::kTotalCount>(value)).store(results + row);
      }
    }
  };

 private:
  static ACTMATH_INLINE One take(T* chain) {
    One taken = One::load(chain);
    One(0).store(chain);
    return taken;
  }

  // The sum of term(k) for k = kFirst, kFirst + kStep and so on below kCount.
  template <int kCount, int kFirst = 0, int kStep = 1, class Term>
  static ACTMATH_INLINE auto by_halves(const Term& term) {
    if constexpr (kStep == kCount) {
      return term(kFirst);
    } else {
      return by_halves<kCount, kFirst, 2 * kStep>(term) + by_halves<kCount, kFirst + kStep, 2 * kStep>(term);
    }
  }
};

template <class Backend, class Op, class T = typename Op::Lane,
          class V = RegistersOf<Backend, T, registers_on_rows<Backend, Op>(Backend::kFuses ? 4 : 2, kCacheLineBytes)>>
class Across : public RowsBase<Op, V, Op::kMaxRowsAcross> {
  using Base = RowsBase<Op, V, Op::kMaxRowsAcross>;
  using Column = Line<Op, V, V, true>;
  using Helper = HelperBackend<Backend>;
  using Join = JoinChains<Helper, T>;

 public:
  using Values = typename Base::Values;
  using Base::Base;

  template <class F, class Masked = NoVisit>
  ACTMATH_INLINE void each(const F& f, const Masked& masked = {}) const {
    sweep<true>([](Index /*col*/) {}, f, masked);
  }

  template <Reduce kKind, class F, class... Found>
  ACTMATH_INLINE void reduce(const F& f, Found&... found) const {
    if constexpr (kKind == Reduce::kMax) {
      find_maxima(MakeIndices<sizeof...(Found)>{}, f, found...);
    } else {
      find_sums<SumOrder<Backend, T, kKind>>(MakeIndices<sizeof...(Found)>{}, f, found...);
    }
  }

 private:
  template <int... k, class F>
  ACTMATH_INLINE void find_maxima(Indices<k...> /*unused*/, const F& f, Repeat<Values, k>&... found) const {
    this->each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA { (at.store(found, -inf<T>()), ...); });
    const auto compare = [&](const auto& at) ACTMATH_INLINE_LAMBDA {
      auto terms = f(at);
      (at.store(found, at_least(at(found), terms.of[k])), ...);
    };
    sweep<false>([](Index /*col*/) {}, compare, NoVisit{});
  }

  template <class Order, int... k, class F>
  ACTMATH_INLINE void find_sums(Indices<k...> /*unused*/, const F& f, Repeat<Values, k>&... found) const {
    static_assert(sizeof...(k) <= Op::kSumsPerSweep);
    const Index rows = round_up(this->count(), kChains<float>);
    const Index bytes = rows * chain_bytes(sizeof(T));
    const bool is_short = this->length() <= Order::kShortRow;
    const Index used = smaller<Index>(this->length(), Order::kChainCount);
    const ChainsAcross<T> sums[] = {{reinterpret_cast<T*>(this->group_.chains + k * bytes), rows}...};
    (std::memset(sums[k].chains, 0, static_cast<std::size_t>(is_short ? used * rows * Index{sizeof(T)} : bytes)), ...);
    const auto flush = [&]() ACTMATH_INLINE_LAMBDA { (Helper::template kernel<typename Join::Flush>(sums + k), ...); };

    T* chains[sizeof...(k)] = {};
    const auto choose_chains = [&](Index col) ACTMATH_INLINE_LAMBDA {
      if ((col & (Order::kRun - 1)) == 0 && col > 0) flush();
      ((chains[k] = sums[k].chain(col & (Order::kChainCount - 1))), ...);
    };
    const auto add = [&](const auto& at) ACTMATH_INLINE_LAMBDA {
      const Index row = at.span().first;
      auto terms = f(at);
      ((V::load(chains[k] + row) + terms.of[k]).store(chains[k] + row), ...);
    };
    sweep<false>(choose_chains, add, NoVisit{});

    if (is_short) return (Helper::template kernel<typename Join::OfChains>(sums + k, used, +found.of), ...);
    flush();
    (Helper::template kernel<typename Join::OfTotals>(sums + k, +found.of), ...);
  }

  // The rows that keep the element in a column.
  [[nodiscard]] ACTMATH_INLINE Interval rows_keeping(Index col) const {
    const RowMask& mask = this->group_.mask;
    const Interval all{0, this->count()};
    if (col < mask.fixed.begin || col >= mask.fixed.end) return {0, 0};
    const Interval rows{col - mask.moving.end + 1, col - mask.moving.begin + 1};
    if (mask.step == 1) return rows.within(all);
    return rows.begin <= 0 && 0 < rows.end ? all : Interval{0, 0};
  }

  // Calls enter(col) for each column, and then visit(at) across the rows.
  template <bool kWrites, class Enter, class Visit, class Masked>
  ACTMATH_INLINE void sweep(const Enter& enter, const Visit& visit, [[maybe_unused]] const Masked& masked) const {
    const RowGroup& group = this->group_;
    Column column(group, group.modes.constant);
    Index col = 0;
    do {
      column.restart();
      for (const Index end = col + group.cols; col < end; ++col) {
        enter(col);
        if constexpr (Column::kHasMasks) {
          column.walk(rows_keeping(col), visit, masked);
        } else {
          column.walk(visit);
        }
        column.advance();
      }
    } while (!ACTMATH_LIKELY(group.next_tile == nullptr) && group.next_tile(group.stage, kWrites) > 0);
  }
};

ACTMATH_END_DETAIL
