// The kernel of a sweep. Vectors lie along the rows or across them, and a row gets the same bits both ways.
#pragma once

#include "../simd/dispatch.hpp"
#include "across.hpp"
#include "along.hpp"

ACTMATH_BEGIN_DETAIL

// Whether there is a mask is a template argument, so that other calls neither compile it nor test for it.
template <class V, template <class> class SweepOf, bool kMasked>
struct RowLoop {
  using T = typename V::Lane;
  using Sweep = SweepOf<V>;

  // Across rows, elements that lie a multiple of 1 KB apart compete for a few cache sets. Such rows therefore go in
  // narrow bands, except in a sum, whose order is fixed.
  static ACTMATH_INLINE void run(const typename Sweep::Parameters* parameters, const Piece<T>* given,
                                 [[maybe_unused]] const Strip<T>* const* strips) {
    constexpr Index kBand = 8;
    const Piece<T>& piece = *given;
    bool has_bands = false;
    if constexpr (Sweep::kInputs + Sweep::kOutputs > 0) {
      has_bands = !Chains<Sweep, V>::kHasSums && piece.across && piece.length > 4 * kBand &&
                  strips[0]->element_stride % Index{1024 / sizeof(T)} == 0;
    }
    for (Index from = 0; from == 0 || (has_bands && from < piece.length); from += kBand) {
      for (Index first = 0; first < piece.rows; first += V::kLanes) {
        const Index count = piece.across ? V::kLanes : piece.rows - first;
        auto constants = Sweep::constants(*parameters, RowsInLanes<V>{piece.statistics + first, piece.stride, count});
        constexpr MakeIndices<sizeof constants / sizeof(V)> kEach;
        if constexpr (Sweep::kIsPerRow) {
          store(piece, first, constants, typename Sweep::Found{}, kEach);
        } else if (piece.across) {
          const Index to = has_bands ? from + kBand : piece.length;
          SweepAcross<V, Sweep, kMasked>::run(piece, strips, first, from, to, Sweep(*parameters, constants));
        } else {
          SweepAlong<V, SweepOf, kMasked>::run(piece, strips, first, *parameters, constants, kEach);
        }
      }
    }
  }

  template <class Constants, int... kStatistic, int... k>
  static ACTMATH_INLINE void store(const Piece<T>& piece, Index first, const Constants& constants,
                                   Indices<kStatistic...> /*unused*/, Indices<k...> /*unused*/) {
    (constants.of[k].store(piece.statistic(kStatistic, first)), ...);
  }
};

// Runs a sweep over a piece, on the active back end. `strips` are its inputs, then its outputs.
template <template <class> class Sweep, bool kMasked, class T>
ACTMATH_FORCE_INLINE void run_sweep(const typename Sweep<RegistersOf<portable::Backend, T, 1>>::Parameters& parameters,
                                    const Piece<T>& piece, const Strip<T>* const* strips) {
  dispatch([&](auto backend) {
    using Backend = decltype(backend);
    Backend::template kernel<RowLoop<ChainsOfRow<Backend, T>, Sweep, kMasked>>(&parameters, &piece, strips);
  });
}

ACTMATH_END_DETAIL
