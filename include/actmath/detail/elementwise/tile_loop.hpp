// The one loop of all element-wise kernels. It takes each row in whole blocks, then in single registers, and ends it
// with the part of one.
#pragma once

#include "../tiles/row_sum.hpp"
#include "functor.hpp"

ACTMATH_BEGIN_DETAIL

// As many as fit without spills. AVX-512 has room for Pow's, since it takes constants from memory. Scalar code gains
// from a second only where the critical path is long. With one, the kernel has no loop over blocks, which spares the
// compiler the time for CPUs that lack AVX2.
template <class Backend, class Functor>
constexpr int registers_per_block() {
  constexpr int kLanes = Backend::template kLanes<float>;
  if (!Backend::kFuses && !kInlines) return 1;
  const bool has_room = Backend::kRegisterCount == 32 || (Functor::kFewLiveValues && Backend::kFuses);
  int count = Functor::kCost == Cost::kCopy || has_room ? 4 : 2;
  if (kLanes == 1) count = 1;
  if (Functor::kHasNarrowBlocks && kLanes >= 8) count = 2;
  if (Functor::kCost == Cost::kPow) count = kLanes == 16 && !Functor::kSums ? 4 : 2;
  return larger(smaller(count, block_bytes(Functor::kMaxBlockBytes) / 4 / kLanes), 1);
}

// The modes that a kernel runs with. A pattern makes them constants.
template <int kCount>
ACTMATH_FORCE_INLINE TileModes modes_for(AnyPattern /*unused*/, const TileModes& given) {
  return given;
}
template <int kCount, unsigned kConstant, LastOutput kLast>
ACTMATH_FORCE_INLINE TileModes modes_for(Pattern<kConstant, kLast> /*unused*/, const TileModes& given) {
  TileModes modes;
  modes.constant = {kConstant};
  modes.rounded_numbers = given.rounded_numbers;
  if (kLast != LastOutput::kOverwritten) modes.set_sum(kCount - 1);
  modes.sums_rows = kLast == LastOutput::kSumOfRows;
  return modes;
}

ACTMATH_FORCE_INLINE bool have_one_pattern(const TileModes& a, const TileModes& b) {
  return a.constant == b.constant && a.not_overwritten == b.not_overwritten && a.summed == b.summed &&
         a.sums_rows == b.sums_rows;
}

template <class Backend, class Functor, class Inputs, class Outputs, class Which,
          class InIndices = typename Inputs::Positions, class OutIndices = typename Outputs::Positions>
class TileLoop;

template <class Backend, class Functor, class... In, class... Out, class Which, int... kIn, int... kOut>
class TileLoop<Backend, Functor, Types<In...>, Types<Out...>, Which, Indices<kIn...>, Indices<kOut...>> {
  using T = std::common_type_t<ComputeOf<In>..., ComputeOf<Out>...>;
  using Block = RegistersOf<Backend, T, registers_per_block<Backend, Functor>()>;
  using One = RegistersOf<Backend, T, 1>;
  // A functor without sums does not even compile them.
  using Sum = std::conditional_t<Functor::kSums, RowSum<Backend, T>, char>;
  static constexpr int kInputs = sizeof...(In);
  static constexpr int kOutputs = sizeof...(Out);
  static constexpr int kCount = kInputs + kOutputs;
  static constexpr bool kInAnyOrder = Backend::kFuses && !Functor::kSums && Block::kCount % 2 == 0 &&
                                      (kIsBFloat16<In> && ...) && (kIsBFloat16<Out> && ...);
  static constexpr bool kHasPattern = !std::is_same_v<Which, AnyPattern>;

 public:
  static ACTMATH_INLINE void run(const void* functor, const Tile* tiles, const TileModes* modes) {
    TileLoop loop(*static_cast<const Functor*>(functor), tiles, *modes, 0);
    const Index rows = tiles[0].rows;
    const Index blocks_end = Block::kCount > 1 ? round_down(tiles[0].cols, Block::kLanes) : 0;
    Sum sums[kOutputs];
    if constexpr (Functor::kSums) {
      if (loop.modes_.sums_rows) (sums[kOut].clear(), ...);
    }
    if constexpr (kHasPattern || Block::kCount == 1) {
      for (Index left = rows; left > 0; --left) {
        if constexpr (Block::kCount > 1) loop.run_blocks(blocks_end, sums);
        loop.end_row(blocks_end, sums);
        loop.advance();
      }
    } else {
      // A sum along a row must meet its terms in order. Other rows are ended several at a time.
      const bool sums_rows = Functor::kSums && modes->sums_rows;
      const Index batch = blocks_end == 0 ? rows : sums_rows ? 1 : 16;
      for (Index first = 0; first < rows; first += batch) {
        const Index count = smaller(batch, rows - first);
        for (Index row = 0; row < count && blocks_end > 0; ++row) {
          loop.run_blocks(blocks_end, sums);
          loop.advance();
        }
        const Rows ends{functor, tiles, modes, first, count, blocks_end};
        if (blocks_end < tiles[0].cols || sums_rows) Backend::template kernel<Ends>(&ends, +sums);
      }
    }
  }

 private:
  // So many rows of the tiles, from a row and a column on.
  struct Rows {
    const void* functor;
    const Tile* tiles;
    const TileModes* modes;
    Index first, count, first_col;
  };

  // The ends of rows have a kernel of their own. Beside them, GCC would spill more in the loop over blocks.
  struct Ends {
    static ACTMATH_INLINE void run(const Rows* rows, Sum* sums) {
      TileLoop loop(*static_cast<const Functor*>(rows->functor), rows->tiles, *rows->modes, rows->first);
      for (Index left = rows->count; left > 0; --left) {
        loop.end_row(rows->first_col, sums);
        loop.advance();
      }
    }
  };

  ACTMATH_CALL_INLINE TileLoop(const Functor& functor, const Tile* tiles, const TileModes& modes, Index row)
      : functor_(functor),
        tiles_(tiles),
        cols_(tiles[0].cols),
        modes_(modes_for<kCount>(Which{}, modes)),
        irregular_(modes_.constant | modes_.not_overwritten),
        rows_{tiles[kIn].at(row)..., tiles[kInputs + kOut].at(row)...} {}

  ACTMATH_INLINE void advance() {
    ((rows_[kIn] += tiles_[kIn].row_stride), ...);
    ((rows_[kInputs + kOut] += tiles_[kInputs + kOut].row_stride), ...);
  }

  ACTMATH_INLINE void run_blocks(Index end, Sum* sums) const {
    for (Index col = 0; col < end; col += Block::kLanes) run_span(functor_, Span<Block, false, kInAnyOrder>{col}, sums);
  }

  ACTMATH_INLINE void end_row(Index first_col, Sum* sums) const {
    for (Index col = first_col; col < cols_; col = opaque_to_optimiser(col + One::kLanes)) {
      run_span(for_single_registers(functor_), Span<One, true>{col, cols_ - col}, sums);
    }
    if constexpr (Functor::kSums) finish_row_sums(sums);
  }

  // It loads before it stores, so an output may be exactly an input.
  template <class Form, class V, bool... kKind>
  ACTMATH_INLINE void run_span(const Form& functor, const Span<V, kKind...>& span, Sum* sums) const {
    if (Functor::kSums && !kHasPattern) sums = opaque_to_optimiser(sums);  // or GCC gives all outputs' chains registers
    auto results = compute(functor, span);
    (deliver<Out, kOut>(span, results.of[kOut], sums), ...);
  }

  template <class Form, class V, bool... kKind>
  [[nodiscard]] ACTMATH_INLINE auto compute(const Form& functor, const Span<V, kKind...>& span) const {
    if constexpr (Functor::kReadsOnDemand) {
      return functor.template apply_on_demand<V>([&](auto which) ACTMATH_INLINE_LAMBDA {
        constexpr int kWhich = only_index(decltype(which){});
        return span.template read<TypeAt<kWhich, Types<In...>>>(rows_[kWhich], irregular_.contains(kWhich), modes_,
                                                                kWhich);
      });
    } else {
      return apply(functor, span.template read<In>(rows_[kIn], irregular_.contains(kIn), modes_, kIn)...);
    }
  }

  template <class S, int k, class V, bool... kKind>
  ACTMATH_INLINE void deliver(const Span<V, kKind...>& span, const V& result, [[maybe_unused]] Sum* sums) const {
    const bool is_irregular = irregular_.contains(kInputs + k);
    if constexpr (Functor::kSums) {
      if (!ACTMATH_LIKELY(!is_irregular) && is_row_sum(k)) {
        sums[k].reach(span.first);
        return sums[k].add(span.without_repeats(result));
      }
    }
    span.template write<S, Functor::kSums>(rows_[kInputs + k], is_irregular, modes_, kInputs + k, result);
  }

  [[nodiscard]] ACTMATH_INLINE bool is_row_sum(int k) const {
    return modes_.sums_rows && modes_.summed.contains(kInputs + k);
  }

  ACTMATH_INLINE void finish_row_sums(Sum* sums) const {
    if (!modes_.sums_rows) return;
    Byte* const rows[] = {rows_[kInputs + kOut]...};
    // In a pattern only the last output can be a sum, which keeps its chains in registers.
    for (int k = kHasPattern ? kOutputs - 1 : 0; k < kOutputs; ++k) {
      if (!is_row_sum(k)) continue;
      auto& lanes = *reinterpret_cast<RowLanes<T>*>(rows[k]);
      if (Sum::is_short(cols_)) {
        lanes.template set<false>(sums[k].lanes());
      } else {
        lanes.template set<false>(One(0));
        lanes.of[0] = static_cast<T>(sums[k].totals().total());
      }
      sums[k].clear();
    }
  }

  const Functor& functor_;  // a copy would load many recent stores at once, which stalls a short call
  const Tile* tiles_;
  // These are locals, so that stores cannot alias them.
  const Index cols_;
  const TileModes modes_;
  const OperandSet irregular_;
  Byte* rows_[kCount];
};

template <class Backend, class Functor, class Inputs, class Outputs, class... Patterns>
struct TileKernels {
  template <class Which>
  static constexpr auto kFunction = &Backend::template kernel<TileLoop<Backend, Functor, Inputs, Outputs, Which>, void,
                                                              const Tile*, const TileModes*>;

  // Runs the kernel of the first pattern that fits, or else the general one.
  static void choose(const void* functor, const Tile* tiles, const TileModes* modes) {
    constexpr int kCount = count_of(typename Inputs::Positions{}) + count_of(typename Outputs::Positions{});
    auto function = kFunction<AnyPattern>;
    ((function = have_one_pattern(*modes, modes_for<kCount>(Patterns{}, *modes)) ? kFunction<Patterns> : function),
     ...);
    function(functor, tiles, modes);
  }
};

template <class Backend, class Inputs, class Outputs, class Functor, class... Patterns>
ACTMATH_FORCE_INLINE auto tile_function(const Functor& /*unused*/, Types<Patterns...> /*unused*/) {
  using Kernels = TileKernels<Backend, Functor, Inputs, Outputs, Patterns...>;
  if constexpr (sizeof...(Patterns) > 0 && registers_per_block<Backend, Functor>() > 1) {
    return &Kernels::choose;
  } else {
    return Kernels::template kFunction<AnyPattern>;
  }
}

// The kernel of a functor on the active back end, for inputs and outputs of these element types.
template <class... In, class... Out, class Functor>
ACTMATH_CALL_INLINE Kernel kernel_of(const Functor& functor, Types<In...> /*unused*/, Types<Out...> /*unused*/) {
  using T = std::common_type_t<ComputeOf<In>..., ComputeOf<Out>...>;
  constexpr bool kFitsArmv7 = Functor::kFitsArmv7 && ((std::is_same_v<In, float> || kIsBFloat16<In>)&&...);
  return dispatch<kFitsArmv7>([&](auto active) ACTMATH_ALWAYS_INLINE {
    using Backend = BackendWithin<decltype(active), block_bytes(Functor::kMaxBlockBytes)>;
    const auto function = tile_function<Backend, Types<StorageOf<In>...>, Types<StorageOf<Out>...>>(
        functor, typename Functor::Patterns{});
    return Kernel{function, &functor, Backend::template kLanes<T>, Functor::kCost};
  });
}

ACTMATH_END_DETAIL
