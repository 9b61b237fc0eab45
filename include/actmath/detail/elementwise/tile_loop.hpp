// The one loop of all element-wise kernels: loads a block, applies the pass, and stores or sums the results.
#pragma once

#include "../simd/dispatch.hpp"
#include "accumulators.hpp"

ACTMATH_BEGIN_DETAIL

template <class Functor>
inline constexpr int kMaxBlockBytes = kOptimised ? Functor::kMaxBlockBytes : 64;

// As many as fit without spills. AVX-512 has room for Pow's, since it takes constants from memory. Scalar code gains
// from a second only where the critical path is long.
template <class Backend, class Functor>
constexpr int registers_per_block() {
  constexpr int kLanes = Backend::template kLanes<float>;
  int count =
      Functor::kCost == Cost::kCopy || Backend::kRegisterCount == 32 || (Functor::kFewLiveValues && Backend::kFuses)
          ? 4
          : 2;
  if (kLanes == 1) count = 1;
  if (Functor::kHasNarrowBlocks && kLanes >= 8) count = 2;
  if (Functor::kCost == Cost::kPow) count = kLanes == 16 && !Functor::kSums ? 4 : 2;
  count = smaller(count, kMaxBlockBytes<Functor> / 4 / kLanes);
  return Functor::kSums && Backend::kFuses ? larger(count, kChains<float> / kLanes) : count;
}

// How the ports of a tile differ from the plainest case, with a bit for each port. A kernel tests bits in a register
// faster than ports in memory, and knows them beforehand if it has a pattern.
struct PortBits {
  unsigned constant = 0;     // inputs
  unsigned not_written = 0;  // outputs: they are added to, summed or skipped
  unsigned added = 0, summed = 0;
  bool by_columns = false;  // all sums are of one kind

  ACTMATH_FORCE_INLINE constexpr void set_output(int i, Access access) {
    not_written |= (access != Access::kWrite ? 1U : 0U) << i;
    added |= (access == Access::kAdd ? 1U : 0U) << i;
    summed |= (access > Access::kAdd ? 1U : 0U) << i;
    by_columns = by_columns || access == Access::kSumColumns;
  }

  ACTMATH_FORCE_INLINE PortBits(AnyPattern /*unused*/, const Port* ports, int inputs, int count) {
    for (int i = 0; i < inputs; ++i) constant |= (ports[i].tile.innerStride() == 0 ? 1U : 0U) << i;
    for (int i = inputs; i < count; ++i) {
      if (ports[i].access != Access::kWrite) set_output(i, ports[i].access);
    }
  }

  template <unsigned kConstant, Access kLast>
  ACTMATH_FORCE_INLINE PortBits(Pattern<kConstant, kLast> /*unused*/, const Port* /*ports*/, int /*inputs*/, int count)
      : constant(kConstant) {
    set_output(count - 1, kLast);
  }

  ACTMATH_FORCE_INLINE bool operator==(const PortBits& other) const {
    return constant == other.constant && not_written == other.not_written && added == other.added &&
           summed == other.summed && by_columns == other.by_columns;
  }
};

template <class Backend, class Functor, class Inputs, class Outputs, class InIndices = typename Inputs::Positions,
          class OutIndices = typename Outputs::Positions>
class TileLoop;

template <class Backend, class Functor, class... In, class... Out, int... kIn, int... kOut>
class TileLoop<Backend, Functor, Types<In...>, Types<Out...>, Indices<kIn...>, Indices<kOut...>> {
  using T = std::common_type_t<ComputeOf<In>..., ComputeOf<Out>...>;
  using V = RegistersOf<Backend, T, registers_per_block<Backend, Functor>()>;
  static constexpr int kWidth = V::S::kLanes;  // of a register
  static_assert(V::kCount > 1 || kWidth == 1, "the last block of a row must hold a register and a part of one");
  static_assert(!Functor::kSums || !kFuses<V> || V::kLanes >= kChains<T>);
  // A pass without sums does not even compile them.
  using Sum = std::conditional_t<Functor::kSums, RowSum<V>, char>;
  static constexpr int kInputs = sizeof...(In);
  static constexpr int kOutputs = sizeof...(Out);
  static constexpr int kCount = kInputs + kOutputs;

 public:
  static ACTMATH_FORCE_INLINE Kernel kernel(const Functor& functor) {
    constexpr bool kHasPatterns = kWidth > 1;
    constexpr KernelFunction kFirstFit =
        first_fit(std::conditional_t<kHasPatterns, typename Functor::Patterns, Types<>>{});
    return {kFirstFit, &functor, kWidth, V::kLanes, Functor::kCost, std::is_same_v<T, double>};
  }

 private:
  template <class... Patterns>
  static constexpr KernelFunction first_fit(Types<Patterns...> /*unused*/) {
    if constexpr (sizeof...(Patterns) == 0) {
      return kKernel<AnyPattern>;
    } else {
      return &choose<Patterns...>;
    }
  }

  template <class Which>
  struct Loop {
    static ACTMATH_INLINE void run(const void* functor, const Port* ports) { run_tile<Which>(functor, ports); }
  };
  template <class Which>
  static constexpr KernelFunction kKernel = &Backend::template kernel<Loop<Which>, void, const Port*>;

  template <class... Patterns>
  static void choose(const void* functor, const Port* ports) {
    const PortBits given(AnyPattern{}, ports, kInputs, kCount);
    if (!((given == PortBits(Patterns{}, ports, kInputs, kCount) && (kKernel<Patterns>(functor, ports), true)) || ...))
      kKernel<AnyPattern>(functor, ports);
  }

  template <class Which>
  ACTMATH_INLINE TileLoop(const Functor& functor, const Port* ports, Which pattern)
      : functor_(functor),
        ports_(ports),
        bits_(pattern, ports, kInputs, kCount),
        is_general_(std::is_same_v<Which, AnyPattern>),
        rows_{address(ports[kIn].tile)..., address(ports[kInputs + kOut].tile)...},
        row_strides_{ports[kIn].tile.outerStride()..., ports[kInputs + kOut].tile.outerStride()...} {}

  [[nodiscard]] ACTMATH_INLINE bool is_sum(int k) const {
    return Functor::kSums && (bits_.summed >> (kInputs + k) & 1U) != 0;
  }

  // Calls use(k) for each output k that is a sum. In a pattern only the last can be, which keeps its chains in
  // registers.
  template <class Use>
  ACTMATH_INLINE void for_each_sum(const Use& use) const {
    for (int k = is_general_ ? 0 : kOutputs - 1; k < kOutputs; ++k) {
      if (is_sum(k)) use(k);
    }
  }

  // The terms of a sum go to its chains, or to the memory that its row pointer leads to: partial sums or a RowEnd.
  template <class S, int k>
  ACTMATH_INLINE void deliver(const Block<V>& block, bool into_chains, const V& result, Sum* sums) const {
    constexpr unsigned kBit = 1U << (kInputs + k);
    Byte* const row = rows_[kInputs + k];
    if (ACTMATH_LIKELY((bits_.not_written & kBit) == 0)) return result.template store<S>(row, block);
    if constexpr (Functor::kSums) {
      if (ACTMATH_LIKELY(is_sum(k))) {
        if (into_chains) return sums[k].add(result);
        return bits_.by_columns ? add_into<T>(row, block, result) : result.store_backwards(row, block);
      }
    }
    if ((bits_.added & kBit) != 0) add_into<S>(row, block, result);
  }

  [[nodiscard]] ACTMATH_INLINE auto compute(const Block<V>& block) const {
    if constexpr (Functor::kReadsOnDemand) {
      return functor_.template apply_on_demand<V>([&](auto which) ACTMATH_INLINE_LAMBDA {
        constexpr int kWhich = only_index(decltype(which){});
        return read<TypeAt<kWhich, Types<In...>>>(rows_[kWhich], (bits_.constant >> kWhich & 1U) != 0,
                                                  ports_[kWhich].is_rounded_number, block);
      });
    } else {
      return apply(functor_,
                   read<In>(rows_[kIn], (bits_.constant >> kIn & 1U) != 0, ports_[kIn].is_rounded_number, block)...);
    }
  }

  // Runs `block`, and the blocks after it up to the column `end`.
  ACTMATH_INLINE void run_blocks(Block<V>& block, Index end, bool into_chains, Sum* sums) const {
    do {
      if (Functor::kSums && is_general_)
        sums = opaque_to_optimiser(sums);  // or GCC carries the chains of all outputs in registers
      auto results = compute(block);
      (deliver<Out, kOut>(block, into_chains, results.of[kOut], sums), ...);
      block.advance();
    } while (block.first < end);
  }

  // A known pattern gives the whole blocks a loop, and so a copy of the formula, of their own.
  template <class Which>
  static ACTMATH_INLINE void run_tile(const void* functor, const Port* ports) {
    TileLoop loop(*static_cast<const Functor*>(functor), ports, Which{});
    const Port* const outputs = ports + kInputs;
    const Index rows = ports[0].tile.rows();
    const Index cols = ports[0].tile.cols();
    // The last block must hold a register, or it would slide into the one before it, which therefore gives it one.
    const Index rest = cols & (V::kLanes - 1);
    const Index split = cols - rest - (rest > 0 && rest < kWidth && rest < cols ? kWidth : 0);
    const Index body = split & -V::kLanes;

    const bool sums_columns = Functor::kSums && loop.bits_.by_columns;
    const bool sums_rows = Functor::kSums && loop.bits_.summed != 0 && !sums_columns;
    Sum sums[kOutputs];
    RowEnd<V> ends[Functor::kSums ? kOutputs : 1];
    if constexpr (Functor::kSums) {
      (loop.point_to_partial_sums(kOut, sums_columns ? outputs[kOut].partial_sums : ends[kOut].terms + kMinCols,
                                  sums_rows ? body : 0),
       ...);
    }

    for (Index row = 0, band = 0; row < rows; ++row) {
      for (Index first = 0; first < cols;) {
        const bool whole = first < body;
        const Index end = !whole      ? (first < split ? split : cols)
                          : sums_rows ? smaller(first + kChainCols<V>, body)
                                      : body;
        if (whole && !loop.is_general_) {
          auto block = Block<V>::whole(first);
          if constexpr (!std::is_same_v<Which, AnyPattern>) loop.run_blocks(block, end, sums_rows, sums);
        } else {
          auto block = Block<V>::part(first, end);
          loop.run_blocks(block, loop.is_general_ ? end : first, whole && sums_rows, sums);
        }
        if constexpr (Functor::kSums) {
          if (sums_rows && whole && Sum::flushes_at(end, cols))
            loop.for_each_sum([&](int k) ACTMATH_INLINE_LAMBDA { sums[k].flush(outputs[k], row); });
        }
        first = end;
      }
      if constexpr (Functor::kSums) {
        if (sums_rows)
          loop.for_each_sum([&](int k) ACTMATH_INLINE_LAMBDA { sums[k].finish(outputs[k], row, ends[k], body, cols); });
        if (sums_columns && (++band == kBandRows || row + 1 == rows)) {
          loop.for_each_sum([&](int k) ACTMATH_INLINE_LAMBDA { flush_columns<V>(outputs[k], cols); });
          band = 0;
        }
      }
      ((loop.rows_[kIn] += loop.row_strides_[kIn]), ...);
      ((loop.rows_[kInputs + kOut] += loop.row_strides_[kInputs + kOut]), ...);
    }
  }

  // The first of `partial` is for the column `first`.
  ACTMATH_INLINE void point_to_partial_sums(int k, void* partial, Index first) {
    if (!is_sum(k)) return;
    const auto start = reinterpret_cast<std::uintptr_t>(partial) - static_cast<std::uintptr_t>(first) * sizeof(T);
    rows_[kInputs + k] = reinterpret_cast<Byte*>(start);  // NOLINT(performance-no-int-to-ptr)
    row_strides_[kInputs + k] = 0;
  }

  const Functor& functor_;  // a copy would load many recent stores at once, which stalls a short call
  const Port* ports_;
  const PortBits bits_;
  const bool is_general_;  // whether the kernel has no pattern
  // The ports are copied to locals, so that stores cannot alias them.
  Byte* rows_[kCount];
  Index row_strides_[kCount];
};

// The routine of a pass on the active back end, for inputs and outputs of these element types. The narrower one with
// the same bits stands in where a block may not have two of its registers, and in a large call that streams.
template <class... In, class... Out, class Functor>
ACTMATH_CALL_INLINE Kernel kernel_of(const Functor& functor, Types<In...> /*unused*/, Types<Out...> /*unused*/,
                                     [[maybe_unused]] bool is_large = false) {
  constexpr bool kFitsArmv7 = Functor::kFitsArmv7 && ((std::is_same_v<In, float> || kIsBFloat16<In>)&&...);
  return dispatch<kFitsArmv7>([&](auto backend) ACTMATH_ALWAYS_INLINE {
    constexpr int kLanes = decltype(backend)::template kLanes<float>;
    using Backend = std::conditional_t<(2 * 4 * kLanes > kMaxBlockBytes<Functor>), ShortBackend, decltype(backend)>;
    using Inputs = Types<StorageOf<In>...>;
    using Outputs = Types<StorageOf<Out>...>;
    if constexpr (Functor::kStreams && kLanes == 16 && !(kIs16Bit<In> || ...)) {
      if (is_large) return TileLoop<ShortBackend, Functor, Inputs, Outputs>::kernel(functor);
    }
    return TileLoop<Backend, Functor, Inputs, Outputs>::kernel(functor);
  });
}

ACTMATH_END_DETAIL
