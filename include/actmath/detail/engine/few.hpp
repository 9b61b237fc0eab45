// Runs the pass of an activation over a few elements, one register at a time. It runs the kernels' formula on whole
// registers, so it has their bits.
#pragma once

#include "../simd/dispatch.hpp"
#include "pass.hpp"

ACTMATH_BEGIN_DETAIL

// For a short call. The output may be an input.
template <class Pass, class T>
struct ShortLoop {
  using V = RegistersOf<ShortBackend, T, 1>;

  template <class... Inputs>
  static ACTMATH_INLINE void run(const Pass* pass, Index count, T* out, const Inputs*... in) {
    for (Index i = 0; i < count; i += V::kLanes)
      apply(*pass, V::load_part(in + i, count - i)...).of[0].store_part(out + i, count - i);
  }
};

// The most elements for which that beats the general call.
inline constexpr Index kMaxShortCall = 96;

// For a number, a packet or a small fixed-size object, in place.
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
  } else if (ACTMATH_LIKELY(has_short_backend())) {
    ShortBackend::kernel<Few<ShortBackend, Pass, Stored, kCount>>(&pass, stored);
  } else {
    portable::Backend::kernel<Few<portable::Backend, Pass, Stored, kCount>>(&pass, stored);
  }
}

ACTMATH_END_DETAIL
