// From typed operands to the loop plan: picks the kernel and erases the types.
#pragma once

#include "engine/tile_loop.hpp"
#include "loop/dense.hpp"
#include "loop/run.hpp"
#include "loop/sums.hpp"
#include "simd/dispatch.hpp"

ACTMATH_BEGIN_DETAIL

constexpr Index grain_of(Cost cost) { return cost == Cost::kCopy ? 65536 : cost == Cost::kExp ? 16384 : 4096; }

template <class Inputs, class Outputs>
struct Launch;

template <class... In, class... Out>
struct Launch<Types<In...>, Types<Out...>> {
  using Compute = std::common_type_t<ComputeOf<In>..., ComputeOf<Out>...>;
  static constexpr int kInputs = sizeof...(In);
  static constexpr int kCount = kInputs + sizeof...(Out);

  template <class Pass>
  static ACTMATH_FORCE_INLINE Routine routine(const Pass& pass) {
    constexpr bool kFitsArmv7 = Pass::kFitsArmv7 && ((std::is_same_v<In, float> || kIsBFloat16<In>)&&...);
    return dispatch<kFitsArmv7>([&](auto backend) ACTMATH_ALWAYS_INLINE -> Routine {
      using Loop = TileLoop<decltype(backend), Pass, Types<StorageOf<In>...>, Types<StorageOf<Out>...>>;
      constexpr int kShort = larger<int>(kMinCols, Pass::kCost == Cost::kCopy ? 0 : Loop::kBlockLanes / 2 + 1);
      return {Loop::kernel(), &pass, Loop::kRegisterLanes, kShort, grain_of(Pass::kCost)};
    });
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
      if ((each.written() || ...)) run_kernel(routine, ports, kCount);
      return;
    }
    static constexpr CopyTile kCopy[] = {&copy_tile<sizeof(In)>..., &copy_tile<sizeof(Out)>...};
    Operand operands[] = {each...};
    const Job job{shape, operands, kCopy, kCount, routine};
    if constexpr (kSums) {
      static constexpr std::add_pointer_t<void(const Routine&, const Port*, int, Port&)> kOneTile[] = {
          &run_one_tile_with_sum<StorageOf<Out>, Compute>...};
      static constexpr RunWithSum kSum[] = {(static_cast<void>(sizeof(In)), nullptr)...,
                                            &run_with_sum<StorageOf<Out>, Compute>...};
      if (dense.summed < 0 || !is_small) return run_planned(op, job, kSum, executor);
      kOneTile[dense.summed - kInputs](routine, ports, kCount, ports[dense.summed]);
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

// Runs a call on short vectors that are apart or in place, which needs no other check. Returns whether it did.
template <class T, class... Inputs>
ACTMATH_FORCE_INLINE bool ran_on_vectors(const Routine& routine, const View<T>& out, const Inputs&... in) {
  const Index count = out.shape()[0];
  const auto bytes = static_cast<std::uintptr_t>(count) * sizeof(T);
  const auto fits = [&](const auto& a) ACTMATH_ALWAYS_INLINE {
    const auto distance = reinterpret_cast<std::uintptr_t>(a.data()) - reinterpret_cast<std::uintptr_t>(out.data());
    return a.rank() == 1 && a.shape()[0] == count && a.strides()[0] == 1 && a.data() != nullptr &&
           (distance == 0 || distance + bytes - 1 >= 2 * bytes - 1);
  };
  if (count <= 0 || count >= routine.grain || ViewAccess::marks(out).mode != GradMode::kOverwrite || !fits(out) ||
      !(fits(in) && ...))
    return false;
  // One element is read as a constant, and a register's worth of it is written to the side.
  const bool single = count == 1;
  alignas(64) Byte spare[kMinCols * sizeof(T)];
  const Index cols = single ? routine.lanes : count;
  Port ports[sizeof...(in) + 1];  // GCC would clear an initialised array first
  Port* port = ports;
  ((*port++ = {make_tile(in.data(), 1, cols, 0, single ? 0 : sizeof(T)), Access::kRead}), ...);
  *port = {make_tile(single ? static_cast<void*>(spare) : out.data(), 1, cols, 0, sizeof(T)), Access::kWrite};
  run_kernel(routine, ports, sizeof...(in) + 1);
  if (single) std::memcpy(static_cast<void*>(out.data()), spare, sizeof(T));
  return true;
}

template <class T>
ACTMATH_NOINLINE void run_any_forward(const char* op, const Routine& routine, const View<const T>& x, const View<T>& y,
                                      Executor executor) {
  OneToOne<T>::run_alike(op, routine, executor, operand("x", x), operand("y", y));
}

// `saved` is x or y.
template <class T>
ACTMATH_NOINLINE void run_any_backward(const char* op, const Routine& routine, const char* saved_name,
                                       const View<const T>& saved, const View<const T>& dy, const Grad<T>& dx,
                                       Executor executor) {
  TwoToOne<T>::run_alike(op, routine, executor, operand(saved_name, saved), operand("dy", dy), operand("dx", dx));
}

template <class T>
void run_forward(const char* op, const Routine& routine, const View<const T>& x, const View<T>& y, Executor executor) {
  if (!ran_on_vectors(routine, y, x)) run_any_forward(op, routine, x, y, executor);
}

template <class T>
void run_backward(const char* op, const Routine& routine, const char* saved_name, const View<const T>& saved,
                  const View<const T>& dy, const Grad<T>& dx, Executor executor) {
  if (dx.mode() == GradMode::kSkip || !ran_on_vectors(routine, dx, saved, dy))
    run_any_backward(op, routine, saved_name, saved, dy, dx, executor);
}

ACTMATH_END_DETAIL
