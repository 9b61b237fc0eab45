// The kernel of a sweep. Vectors lie along the rows or across them, and a row gets the same bits both ways.
#pragma once

#include "../simd/dispatch.hpp"
#include "across.hpp"
#include "along.hpp"

ACTMATH_BEGIN_DETAIL

// The causal mask is a template argument, so that other calls neither compile it nor test for it in each row.
template <class V, template <class> class SweepOf, bool kCausal>
struct RowLoop {
  using T = typename V::Lane;
  using Sweep = SweepOf<V>;

  static ACTMATH_INLINE void run(const void* pass, const Piece<T>* given, RowStatistics<T>* statistics) {
    const auto& parameters = *static_cast<const typename Sweep::Parameters*>(pass);
    const Piece<T> piece = *given;  // a store could alias the original
    for (Index first = 0; first < piece.rows; first += V::kLanes) {
      const Index row = piece.first_row + first;
      const Index count = piece.across ? V::kLanes : piece.rows - first;
      auto constants =
          Sweep::constants(parameters, RowsInLanes<V>{statistics->of[0] + row, statistics->kMaxRows, count});
      if constexpr (Sweep::kInputs == 0) {
        for (int k = 0; k < Sweep::kStatistics; ++k)
          constants.of[k].store(statistics->of[Sweep::kFirstStatistic + k] + row);
      } else if (piece.across) {
        SweepAcross<V, Sweep, kCausal>::run(piece, *statistics, first, Sweep(parameters, constants));
      } else {
        SweepAlong<V, Sweep, kCausal>::run(piece, *statistics, first, parameters, constants,
                                           MakeIndices<sizeof constants / sizeof(V)>{});
      }
    }
  }
};

// Runs a sweep over a piece, on the active back end.
template <class T, template <class> class Sweep, bool kCausal>
void run_sweep(const void* parameters, const Piece<T>& piece, RowStatistics<T>& statistics) {
  dispatch([&](auto backend) {
    using Backend = decltype(backend);
    Backend::template kernel<RowLoop<ChainsOfRow<Backend, T>, Sweep, kCausal>>(parameters, &piece, &statistics);
  });
}

ACTMATH_END_DETAIL
