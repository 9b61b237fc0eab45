// From typed operands to the loop plan: picks the kernel and erases the types.
#pragma once

#include "kernels/passes.hpp"
#include "loop/dense.hpp"
#include "loop/run.hpp"
#include "loop/sums.hpp"

ACTMATH_BEGIN_DETAIL

template <class Pass, class S>
constexpr RunWithSum sum_runner() {
  if constexpr (Pass::kSums) {
    return &run_with_sum<S>;
  } else {
    return nullptr;
  }
}

constexpr Index grain_of(Cost cost) { return cost == Cost::kCopy ? 65536 : cost == Cost::kExp ? 16384 : 4096; }

template <class Inputs, class Outputs>
struct Launch;

template <class... In, class... Out>
struct Launch<Types<In...>, Types<Out...>> {
  static constexpr int kCount = sizeof...(In) + sizeof...(Out);

  // The operands are the inputs, then the outputs. Their shapes broadcast to `shape`.
  template <bool kBroadcasts = true, class Pass, class... Operands>
  static ACTMATH_FORCE_INLINE void run(const char* op, const Pass& pass, const Shape& shape, Executor executor,
                                       const Operands&... each) {
    using Call = Signature<Pass, Types<StorageOf<In>...>, Types<StorageOf<Out>...>>;
    constexpr bool kFitsArmv7 = Pass::kFitsArmv7 && ((std::is_same_v<In, float> || kIsBFloat16<In>)&&...);
    const Kernel kernel = dispatch<kFitsArmv7>([](auto target) { return kernel_for(target, Call{}); });

    Slot slots[sizeof...(each)];
    const DenseCall dense = dense_slots<kBroadcasts>({each...}, slots);
    const bool small = dense.count < 2 * grain_of(Pass::kCost);
    if (ACTMATH_LIKELY(dense.count > 0 && !dense.summed && (small || !executor))) {
      if ((each.written() || ...)) run_kernel(kernel, &pass, slots, kCount);
      return;
    }
    if constexpr (Pass::kSums && kCount == kMaxOperands) {
      using Last = std::tuple_element_t<1, std::pair<Out...>>;
      if (dense.summed && small) return run_one_tile_with_sum<StorageOf<Last>>(kernel, &pass, slots);
    }
    static constexpr CopyTile kCopy[] = {&copy_tile<sizeof(In)>..., &copy_tile<sizeof(Out)>...};
    static constexpr RunWithSum kSum[] = {sum_runner<Traits, In>()..., sum_runner<Pass, StorageOf<Out>>()...};
    Operand operands[] = {each...};
    run_planned(op, {shape, operands, kCopy, kCount, kernel, &pass, grain_of(Pass::kCost)}, kSum, executor);
  }

  // For operands that must all have the shape of the first.
  template <class Pass, class... Operands>
  static ACTMATH_FORCE_INLINE void run_alike(const char* op, const Pass& pass, Executor executor, const Operand& first,
                                             const Operands&... rest) {
    (require_shape(op, rest, first.shape, first.name), ...);
    run<false>(op, pass, first.shape, executor, first, rest...);
  }
};

template <class T, class Pass>
void run_forward(const char* op, const Pass& pass, const View<const T>& x, const View<T>& y, Executor executor) {
  Launch<Types<T>, Types<T>>::run_alike(op, pass, executor, operand("x", x), operand("y", y));
}

// `saved` is x or y.
template <class T, class Pass>
void run_backward(const char* op, const Pass& pass, const char* saved_name, const View<const T>& saved,
                  const View<const T>& dy, const Grad<T>& dx, Executor executor) {
  Launch<Types<T, T>, Types<T>>::run_alike(op, pass, executor, operand(saved_name, saved), operand("dy", dy),
                                           operand("dx", dx));
}

ACTMATH_END_DETAIL
