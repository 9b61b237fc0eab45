// The one loop of all element-wise kernels: loads a block, applies the pass, and stores or sums the results.
#pragma once

#include "../simd/dispatch.hpp"
#include "accumulators.hpp"

ACTMATH_BEGIN_DETAIL

// As many as fit without spills. AVX-512 has room for Pow's, since it takes constants from memory. Scalar code gains
// from a second only where the chain of operations is long. Without optimisation, every register costs stack.
template <class Backend, class Pass>
constexpr int registers_per_block() {
  constexpr int kLanes = Backend::template kLanes<float>;
  int count =
      Pass::kCost == Cost::kCopy || Backend::kRegisterCount == 32 || (Pass::kFewLiveValues && Backend::kFuses) ? 4 : 2;
  if (kLanes == 1) count = 1;
  if (Pass::kCost == Cost::kPow) count = kLanes == 16 && !Pass::kSums ? 4 : 2;
  count = smaller(count, (ACTMATH_BIT(__OPTIMIZE__) == 1 ? Pass::kMaxBlockBytes : 64) / 4 / kLanes);
  return Pass::kSums && Backend::kFuses ? larger(count, kChains<float> / kLanes) : count;
}

// Operand i of `count`, the first `inputs` of which are inputs.
ACTMATH_INLINE Stream stream(AnyPattern /*unused*/, const Port* ports, int i, int /*inputs*/, int /*count*/) {
  const Tile& tile = ports[i].tile;
  return {address(tile), tile.outerStride(), tile.innerStride() == 0, ports[i].access};
}

template <unsigned kConstant, Access kLast>
ACTMATH_INLINE Stream stream(Pattern<kConstant, kLast> /*unused*/, const Port* ports, int i, int inputs, int count) {
  const Access access = i < inputs ? Access::kRead : i + 1 < count ? Access::kWrite : kLast;
  return {address(ports[i].tile), ports[i].tile.outerStride(), (kConstant >> i & 1U) != 0, access};
}

template <class Backend, class Pass, class Inputs, class Outputs, class InIndices = typename Inputs::Positions,
          class OutIndices = typename Outputs::Positions>
class TileLoop;

template <class Backend, class Pass, class... In, class... Out, int... kIn, int... kOut>
class TileLoop<Backend, Pass, Types<In...>, Types<Out...>, Indices<kIn...>, Indices<kOut...>> {
  using T = std::common_type_t<ComputeOf<In>..., ComputeOf<Out>...>;
  using V = RegistersOf<Backend, T, registers_per_block<Backend, Pass>()>;
  using One = RegistersOf<Backend, T, 1>;
  static constexpr int kInputs = sizeof...(In);
  static constexpr int kOutputs = sizeof...(Out);
  static constexpr int kCount = kInputs + kOutputs;

 public:
  static ACTMATH_FORCE_INLINE Routine routine(const Pass& pass) {
    constexpr bool kHasPatterns = One::kLanes > 1;
    constexpr Kernel kFirstFit = first_fit(std::conditional_t<kHasPatterns, typename Pass::Patterns, Types<>>{});
    return {kFirstFit, &pass, One::kLanes, V::kLanes, Pass::kCost, std::is_same_v<T, double>};
  }

 private:
  template <class... Patterns>
  static constexpr Kernel first_fit(Types<Patterns...> /*unused*/) {
    if constexpr (sizeof...(Patterns) == 0) {
      return kKernel<AnyPattern>;
    } else {
      return &choose<Patterns...>;
    }
  }

  template <class Which>
  struct Loop {
    static ACTMATH_INLINE void run(const void* pass, const Port* ports) { run_tile<Which>(pass, ports); }
  };
  template <class Which>
  static constexpr Kernel kKernel = &Backend::template kernel<Loop<Which>, void, const Port*>;

  template <class... Patterns>
  static void choose(const void* pass, const Port* ports) {
    if (!((fits<Patterns>(ports) && (kKernel<Patterns>(pass, ports), true)) || ...)) kKernel<AnyPattern>(pass, ports);
  }

  template <class Wanted>
  static ACTMATH_INLINE bool fits(const Port* ports) {
    bool same = true;
    ACTMATH_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const Stream wanted = stream(Wanted{}, ports, i, kInputs, kCount);
      const Stream given = stream(AnyPattern{}, ports, i, kInputs, kCount);
      same = same && (i < kInputs ? wanted.constant == given.constant : wanted.access == given.access);
    }
    return same;
  }

  template <class Which>
  ACTMATH_INLINE TileLoop(const Pass& pass, const Port* ports, Which pattern)
      : pass_(pass),
        outputs_(ports + kInputs),
        in_{stream(pattern, ports, kIn, kInputs, kCount)...},
        out_{stream(pattern, ports, kInputs + kOut, kInputs, kCount)...},
        sums_(Pass::kSums ? (((out_[kOut].access > Access::kAdd ? 1U : 0U) << kOut) | ...) : 0),
        first_sum_(std::is_same_v<Which, AnyPattern> ? 0 : kOutputs - 1),
        by_columns_(Pass::kSums && ((out_[kOut].access == Access::kSumColumns) || ...)) {}

  using Accumulators = Accumulator<V>[kOutputs];
  using RowEnds = RowEnd<V>[kOutputs];

  // Calls use(k) for each output k that is a sum. They are all of one kind.
  template <class Use>
  ACTMATH_INLINE void for_each_sum(const Use& use) const {
    for (int k = first_sum_; k < kOutputs; ++k) {
      if ((sums_ >> k & 1U) != 0) use(k);
    }
  }

  template <class S, int k>
  ACTMATH_INLINE void deliver(Index row, const Block<V>& block, bool whole, const V& result, Accumulators& sums) const {
    if constexpr (Pass::kSums) {
      if (out_[k].access > Access::kAdd) {
        return whole && !by_columns_ ? sums[k].add_to_chains(result) : sums[k].hold(result);
      }
    }
    write<S>(out_[k], row, block, result);
  }

  // Runs a block down the rows [top, bottom), which are several only for column sums.
  ACTMATH_INLINE void run_block(Index top, Index bottom, const Block<V>& block, bool whole, Index body,
                                Accumulators& sums, RowEnds& ends) const {
    Index row = top;
    do {
      auto results = apply(pass_, read<In>(in_[kIn], row, block)...);
      (deliver<Out, kOut>(row, block, whole, results.of[kOut], sums), ...);
    } while (by_columns_ && ++row < bottom);
    if constexpr (Pass::kSums) {
      if (sums_ == 0 || ACTMATH_LIKELY(whole && !by_columns_ && block.end % kChainCols != 0)) return;
      for_each_sum([&](int k) ACTMATH_INLINE_LAMBDA {
        if (by_columns_) return sums[k].flush_columns(outputs_[k], block);
        whole ? sums[k].flush_chains(outputs_[k], top) : sums[k].set_aside(ends[k], body, block);
      });
    }
  }

  // A known pattern gives the whole blocks a loop, and so a copy of the formula, of their own.
  template <class Which>
  static ACTMATH_INLINE void run_tile(const void* pass, const Port* ports) {
    TileLoop loop(*static_cast<const Pass*>(pass), ports, Which{});
    const Index rows = ports[0].tile.rows();
    const Index cols = ports[0].tile.cols();
    // The last block must hold a register, or it would slide into the one before it, which therefore ends early.
    const Index rest = cols & (V::kLanes - 1);
    const Index split = rest > 0 && rest < One::kLanes && rest < cols ? cols - One::kLanes : cols - rest;
    const Index body = split & -V::kLanes;
    Accumulators sums;
    RowEnds ends;
    const bool by_rows = loop.sums_ != 0 && !loop.by_columns_;
    if (by_rows && body < cols) std::memset(ends, 0, sizeof ends);
    const Index band = loop.by_columns_ ? kBandRows : 1;
    for (Index top = 0; top < rows; top += band) {
      const Index bottom = smaller(top + band, rows);
      Index first = 0;
      constexpr bool kIsPattern = !std::is_same_v<Which, AnyPattern>;
      if constexpr (kIsPattern) {
        for (; first < body; first += V::kLanes)
          loop.run_block(top, bottom, Block<V>::whole(first), true, body, sums, ends);
      }
      while (first < cols) {
        const bool whole = !kIsPattern && ACTMATH_LIKELY(first < body);
        const auto block = whole ? Block<V>::whole(first) : Block<V>::part(first, first < split ? split : cols);
        loop.run_block(top, bottom, block, whole, body, sums, ends);
        first = block.end;
      }
      if constexpr (Pass::kSums) {
        if (!by_rows) continue;
        loop.for_each_sum(
            [&](int k) ACTMATH_INLINE_LAMBDA { sums[k].finish_row(loop.outputs_[k], top, ends[k], body, cols); });
      }
    }
  }

  const Pass& pass_;  // a copy would load many recent stores at once, which stalls a short call
  const Port* const outputs_;
  const Stream in_[sizeof...(In)];
  const Stream out_[sizeof...(Out)];
  const unsigned sums_;  // a bit for each output that is a sum
  const int first_sum_;  // in a pattern only the last output can be one, which keeps its accumulator in registers
  const bool by_columns_;
};

// The routine of a pass on the active back end, for inputs and outputs of these element types.
template <class... In, class... Out, class Pass>
ACTMATH_FORCE_INLINE Routine routine_of(const Pass& pass, Types<In...> /*unused*/, Types<Out...> /*unused*/) {
  constexpr bool kFitsArmv7 = Pass::kFitsArmv7 && ((std::is_same_v<In, float> || kIsBFloat16<In>)&&...);
  return dispatch<kFitsArmv7>([&](auto backend) ACTMATH_ALWAYS_INLINE {
    return TileLoop<decltype(backend), Pass, Types<StorageOf<In>...>, Types<StorageOf<Out>...>>::routine(pass);
  });
}

ACTMATH_END_DETAIL
