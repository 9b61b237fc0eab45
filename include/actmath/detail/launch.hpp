// From typed operands to the loop plan: picks the kernel and erases the types.
#pragma once

#include "kernels/passes.hpp"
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
  template <class Pass>
  static ACTMATH_FORCE_INLINE void run(const char* op, const Pass& pass, const Shape& shape, Operand* operands,
                                       Executor executor) {
    using Call = Signature<Pass, Types<StorageOf<In>...>, Types<StorageOf<Out>...>>;
    constexpr bool kFitsArmv7 = Pass::kFitsArmv7 && ((std::is_same_v<In, float> || kIsBFloat16<In>)&&...);
    static constexpr CopyTile kCopy[] = {&copy_tile<sizeof(In)>..., &copy_tile<sizeof(Out)>...};
    static constexpr RunWithSum kSum[] = {sum_runner<Traits, In>()..., sum_runner<Pass, StorageOf<Out>>()...};
    const Kernel kernel = dispatch<kFitsArmv7>([](auto target) { return kernel_for(target, Call{}); });
    const Job job{shape, operands, kCopy, kCount, kernel, &pass, grain_of(Pass::kCost)};
    if (!run_dense<kCount>(job, executor)) run_planned(op, job, kSum, executor);
  }

  // For operands that must all have the shape of the first.
  template <class Pass>
  static ACTMATH_FORCE_INLINE void run_alike(const char* op, const Pass& pass, Operand* operands, Executor executor) {
    ACTMATH_UNROLL
    for (int i = 1; i < kCount; ++i) require_shape(op, operands[i], operands[0].shape, operands[0].name);
    run(op, pass, operands[0].shape, operands, executor);
  }
};

template <class T, class Pass>
void run_forward(const char* op, const Pass& pass, const View<const T>& x, const View<T>& y, Executor executor) {
  Operand operands[] = {operand("x", x), operand("y", y)};
  Launch<Types<T>, Types<T>>::run_alike(op, pass, operands, executor);
}

// `saved` is x or y.
template <class T, class Pass>
void run_backward(const char* op, const Pass& pass, const char* saved_name, const View<const T>& saved,
                  const View<const T>& dy, const Grad<T>& dx, Executor executor) {
  Operand operands[] = {operand(saved_name, saved), operand("dy", dy), operand("dx", dx)};
  Launch<Types<T, T>, Types<T>>::run_alike(op, pass, operands, executor);
}

ACTMATH_END_DETAIL
