// The loop over a few elements that lie side by side, one register at a time. It runs the kernels' math on whole
// registers, so it has their bits.
#pragma once

#include "../simd/dispatch.hpp"
#include "functor.hpp"

ACTMATH_BEGIN_DETAIL

// The number of elements, a bit for each input that is one number, and a bit for each output that is added to. An
// output without memory is skipped. It fits one register.
struct Few {
  int count;
  std::uint16_t constant = 0, added = 0;
  static constexpr int kKnownCount = 0;
};

// The same where the compiler knows it all.
template <int kCount, unsigned kConstant = 0>
struct FixedFew {
  static constexpr int count = kCount;                        // NOLINT(readability-identifier-naming): as in Few
  static constexpr unsigned constant = kConstant, added = 0;  // NOLINT(readability-identifier-naming)
  static constexpr int kKnownCount = kCount;
};

template <class Backend, class Functor, class Inputs, class Outputs, class InIndices = typename Inputs::Positions,
          class OutIndices = typename Outputs::Positions>
struct FewLoop;

template <class Backend, class Functor, class... In, class... Out, int... kIn, int... kOut>
struct FewLoop<Backend, Functor, Types<In...>, Types<Out...>, Indices<kIn...>, Indices<kOut...>> {
  using T = std::common_type_t<ComputeOf<In>..., ComputeOf<Out>...>;
  using V = RegistersOf<Backend, T, 1>;
  static constexpr int kInputs = sizeof...(In);

  // An output may be exactly an input.
  template <class Extent>
  static ACTMATH_INLINE void run(const Functor* functor, Extent few, const In*... in, Out*... out) {
    for (int first = 0; first < few.count; first += V::kLanes) {
      const int left = few.count - first;
      V inputs[kInputs];
      if (ACTMATH_LIKELY(left >= V::kLanes && few.constant == 0)) {
        ((inputs[kIn] = V::load_whole(in + first)), ...);
      } else {
        ((inputs[kIn] = (few.constant >> kIn & 1U) != 0 ? V(load_scalar<In>(in)) : load<Extent>(in + first, left)),
         ...);
      }
      auto results = compute(*functor, inputs);
      if (!ACTMATH_LIKELY(few.added == 0))
        (((few.added >> kOut & 1U) != 0 ? void(results.of[kOut] = V::load_part(out + first, left) + results.of[kOut])
                                        : void()),
         ...);
      ((Extent::kKnownCount == 0 && out == nullptr ? void() : results.of[kOut].store_part(out + first, left)), ...);
    }
  }

  // One call to a kernel.
  template <class Extent>
  static ACTMATH_FORCE_INLINE void call(const Functor& functor, Extent few, const In*... in, Out*... out) {
    Backend::template kernel<FewLoop>(&functor, few, in..., out...);
  }

 private:
  // Small operands have often just been stored, and a masked load would wait for that. Where the compiler knows the
  // count, it finds the moves that fill a register without one.
  template <class Extent, class S>
  static ACTMATH_INLINE V load(const S* p, int left) {
    if constexpr (Extent::kKnownCount > 0 && std::is_same_v<S, T>) {
      if (left < V::kLanes)
        return V::template load_repeating<larger(Extent::kKnownCount % V::kLanes, 1)>(p, MakeIndices<V::kLanes>{});
    }
    return V::load_part(p, left);
  }

  static ACTMATH_INLINE auto compute(const Functor& functor, const V* inputs) {
    if constexpr (Functor::kReadsOnDemand) {
      return functor.template apply_on_demand<V>([&](auto k) ACTMATH_INLINE_LAMBDA { return inputs[only_index(k)]; });
    } else {
      return apply(functor, inputs[kIn]...);
    }
  }
};

// For numbers, packets and small Eigen objects. The code stands in the caller's where the file's flags settle the back
// end, and is otherwise one call to a kernel. `operands` are pointers to the inputs, then to the outputs.
template <class Inputs, class Outputs, class Functor, class Extent, class... Elements>
ACTMATH_FORCE_INLINE void run_few(const Functor& functor, Extent few, Elements*... operands) {
  using Short = FewLoop<ShortBackend, Functor, Inputs, Outputs>;
  if constexpr (kInlines) {
    FewLoop<BackendByFlags<typename Short::T, larger(Extent::kKnownCount, 1)>, Functor, Inputs, Outputs>::run(
        &functor, few, operands...);
  } else if (ACTMATH_LIKELY(has_short_backend())) {
    Short::call(functor, few, operands...);
  } else {
    FewLoop<portable::Backend, Functor, Inputs, Outputs>::call(functor, few, operands...);
  }
}

ACTMATH_END_DETAIL
