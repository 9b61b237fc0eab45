// From typed operands to the loop plan: picks the kernel and erases the types.
#pragma once

#include "engine/tile_loop.hpp"
#include "loop/dense.hpp"
#include "loop/run.hpp"
#include "loop/sums.hpp"
#include "simd/dispatch.hpp"

ACTMATH_BEGIN_DETAIL

// A pass with its type erased, so that the code which prepares a call serves all ops.
struct Routine {
  Kernel kernel;
  const void* pass;
  Index grain;  // the number of elements that is worth a task
};

constexpr Index grain_of(Cost cost) { return cost == Cost::kCopy ? 65536 : cost == Cost::kExp ? 16384 : 4096; }

template <class Inputs, class Outputs>
struct Launch;

template <class... In, class... Out>
struct Launch<Types<In...>, Types<Out...>> {
  using Compute = std::common_type_t<ComputeOf<In>..., ComputeOf<Out>...>;
  static constexpr int kInputs = sizeof...(In);
  static constexpr int kCount = kInputs + sizeof...(Out);

  template <class Pass>
  static Routine routine(const Pass& pass) {
    constexpr bool kFitsArmv7 = Pass::kFitsArmv7 && ((std::is_same_v<In, float> || kIsBFloat16<In>)&&...);
    const Kernel kernel = dispatch<kFitsArmv7>([](auto backend) {
      return TileLoop<decltype(backend), Pass, Types<StorageOf<In>...>, Types<StorageOf<Out>...>>::kernel();
    });
    return {kernel, &pass, grain_of(Pass::kCost)};
  }

  // The operands are the inputs, then the outputs, which with kSums may be sums. `full` is one of them that has the
  // call's shape.
  template <bool kSums = false, class... Operands>
  static ACTMATH_FORCE_INLINE void run(const char* op, const Routine& routine, const Shape& shape, const Operand& full,
                                       Executor executor, const Operands&... each) {
    Port ports[sizeof...(each)];
    const DenseCall dense = dense_ports({each...}, full, ports);
    const bool is_small = dense.count < 2 * routine.grain;
    if (ACTMATH_LIKELY(dense.count > 0 && dense.summed < 0 && (is_small || !executor))) {
      if ((each.written() || ...)) run_kernel(routine.kernel, routine.pass, ports, kCount);
      return;
    }
    static constexpr CopyTile kCopy[] = {&copy_tile<sizeof(In)>..., &copy_tile<sizeof(Out)>...};
    Operand operands[] = {each...};
    const Job job{shape, operands, kCopy, kCount, routine.kernel, routine.pass, routine.grain};
    if constexpr (kSums) {
      static constexpr std::add_pointer_t<void(Kernel, const void*, const Port*, int, Port&)> kOneTile[] = {
          &run_one_tile_with_sum<StorageOf<Out>, Compute>...};
      static constexpr RunWithSum kSum[] = {(static_cast<void>(sizeof(In)), nullptr)...,
                                            &run_with_sum<StorageOf<Out>, Compute>...};
      if (dense.summed < 0 || !is_small) return run_planned(op, job, kSum, executor);
      kOneTile[dense.summed - kInputs](routine.kernel, routine.pass, ports, kCount, ports[dense.summed]);
    } else {
      run_planned(op, job, nullptr, executor);
    }
  }

  // For operands that must all have the shape of the first.
  template <class... Operands>
  static ACTMATH_FORCE_INLINE void run_alike(const char* op, const Routine& routine, Executor executor,
                                             const Operand& first, const Operands&... rest) {
    (require_shape(op, rest, first.shape, first.name), ...);
    run(op, routine, first.shape, first, executor, first, rest...);
  }
};

template <class T>
using OneToOne = Launch<Types<T>, Types<T>>;
template <class T>
using TwoToOne = Launch<Types<T, T>, Types<T>>;

template <class T>
void run_forward(const char* op, const Routine& routine, const View<const T>& x, const View<T>& y, Executor executor) {
  if (reads_flat(x, y)) return run_forward(op, routine, flat(x), flat(y), executor);
  OneToOne<T>::run_alike(op, routine, executor, operand("x", x), operand("y", y));
}

// `saved` is x or y.
template <class T>
void run_backward(const char* op, const Routine& routine, const char* saved_name, const View<const T>& saved,
                  const View<const T>& dy, const Grad<T>& dx, Executor executor) {
  if (reads_flat(saved, dy, dx))
    return run_backward(op, routine, saved_name, flat(saved), flat(dy), flat(dx), executor);
  TwoToOne<T>::run_alike(op, routine, executor, operand(saved_name, saved), operand("dy", dy), operand("dx", dx));
}

ACTMATH_END_DETAIL
