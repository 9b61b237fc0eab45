// How a sweep's terms become its statistics. sweep.hpp gives the order of the additions.
#pragma once

#include "../tiles/total_in_lanes.hpp"
#include "sweep.hpp"

ACTMATH_BEGIN_DETAIL

// A lane for each chain of a row. The portable back end has bits of its own anyway, so it takes fewer chains, which
// cost less to compile.
template <class Backend, class T>
using ChainsOfRow = VecOf<Backend, T, Backend::kFuses ? kChains<T> : 2 * Backend::template kLanes<T>>;

template <class V>
inline constexpr int kTotalsOfRow = smaller(V::kLanes, 8);

// For each statistic of a sweep: a chain of terms in each lane of V, and the totals that it joins. The chain of a
// maximum joins none.
template <class Sweep, class V, class D = Doubles<V>, class Found = typename Sweep::Found,
          class Positions = MakeIndices<Sweep::kFound>>
class Chains;

template <class Sweep, class V, class D, int... kStatistic, int... k>
class Chains<Sweep, V, D, Indices<kStatistic...>, Indices<k...>> {
  using T = typename V::Lane;

 public:
  using Total = TotalInLanes<T, D>;
  template <int kAt>
  static constexpr bool kIsMaximum = (Sweep::kMaxima >> kAt & 1U) != 0;
  static constexpr bool kHasSums = (!kIsMaximum<k> || ...);
  static constexpr int kDepth = Format<T>::kSingle ? Sweep::kChainDepth : Sweep::kChainDepthOfDoubles;

  ACTMATH_INLINE Chains() { ((chains_[k] = kIsMaximum<k> ? -inf<T>() : T(0)), ...); }

  // Takes what the sweep has made of one V of elements, or of two.
  template <class W, unsigned kCount>
  ACTMATH_INLINE void add([[maybe_unused]] const Results<W, kCount>& results) {
    (add_term<k>(V::slice(results.of[Sweep::kOutputs + k], 0)), ...);
    if constexpr (W::kLanes > V::kLanes) (add_term<k>(V::slice(results.of[Sweep::kOutputs + k], V::kCount)), ...);
  }

  ACTMATH_INLINE void flush() { (flush_chain<k>(), ...); }

  // Calls use(position, statistic, chain, totals) for each statistic, where the position is a type.
  template <class Use>
  ACTMATH_INLINE void for_each([[maybe_unused]] const Use& use) {
    (use(Indices<k>{}, kStatistic, chains_[k], totals_[k]), ...);
  }

 private:
  // A row that holds a NaN may get any maximum.
  template <int kAt>
  ACTMATH_INLINE void add_term(const V& term) {
    if constexpr (kIsMaximum<kAt>) {
      chains_[kAt] = at_least(chains_[kAt], term);
    } else {
      chains_[kAt] = chains_[kAt] + term;
    }
  }

  template <int kAt>
  ACTMATH_INLINE void flush_chain() {
    if constexpr (!kIsMaximum<kAt>) totals_[kAt].add(chains_[kAt]), chains_[kAt] = 0;
  }

  V chains_[larger<int>(sizeof...(k), 1)];
  Total totals_[larger<int>(sizeof...(k), 1)];
};

ACTMATH_END_DETAIL
