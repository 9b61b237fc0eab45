// Runs a pass of one input over a few elements whose number is known: a number, a packet or a small fixed-size object.
// It runs the kernels' formula on whole registers, so it has their bits.
#pragma once

#include "../simd/dispatch.hpp"
#include "pass.hpp"

ACTMATH_BEGIN_DETAIL

template <class Backend, class Pass, class Stored, int kCount>
struct Few {
  using T = ComputeOf<Stored>;
  using V = RegistersOf<Backend, T, 1>;
  static constexpr int kRest = kCount % V::kLanes;

  static ACTMATH_INLINE void run(const Pass* pass, Stored* values) {
    for (int first = 0; first < kCount - kRest; first += V::kLanes) {
      const auto at = [](int lane) ACTMATH_INLINE_LAMBDA { return lane; };
      apply(*pass, V::template load<Stored>(values + first, at)).of[0].template store<Stored>(values + first, at);
    }
    if constexpr (kRest > 0 && std::is_same_v<Stored, T>) {
      run_rest(*pass, values + kCount - kRest);
    } else if constexpr (kRest > 0) {
      T wide[kRest];
      for (int i = 0; i < kRest; ++i) wide[i] = load_scalar<Stored>(values + kCount - kRest + i);
      run_rest(*pass, wide);
      for (int i = 0; i < kRest; ++i) store_scalar<Stored>(values + kCount - kRest + i, wide[i]);
    }
  }

  static ACTMATH_INLINE void run_rest(const Pass& pass, T* values) {
    apply(pass, V::template load_few<kRest>(values, MakeIndices<V::kLanes>{})).of[0].template store_few<kRest>(values);
  }
};

// In place. Where the file's flags do not settle the back end, it is one call to a kernel.
template <int kCount, class Pass, class T>
ACTMATH_FORCE_INLINE void run_few(const Pass& pass, T* values) {
  using Stored = StorageOf<T>;
  auto* const stored = reinterpret_cast<Stored*>(values);
  if constexpr (kInlines) {
    Few<BackendByFlags<ComputeOf<T>, kCount>, Pass, Stored, kCount>::run(&pass, stored);
  } else {
    dispatch([&](auto backend) {
      using Backend = decltype(backend);
      Backend::template kernel<Few<Backend, Pass, Stored, kCount>>(&pass, stored);
    });
  }
}

ACTMATH_END_DETAIL
