// The one loop of all element-wise kernels: loads a block, applies the pass, and stores or sums the results.
#pragma once

#include "block.hpp"

ACTMATH_BEGIN_DETAIL

// Terms are added in their own type at most this many deep, and then join a total of twice the precision.
inline constexpr Index kSumDepth = 12;

// As many as fit without spills. AVX-512 has room for Pow's, since it takes constants from memory. Scalar code gains
// from a second only where the chain of operations is long.
template <class Backend, class Pass>
constexpr int registers_per_block() {
  if (Pass::kCost == Cost::kPow) return Backend::template kLanes<float> == 16 && !Pass::kSums ? 4 : 2;
  if (Backend::template kLanes<float> == 1) return 1;
  return Pass::kCost == Cost::kCopy || Backend::kRegisterCount == 32 || (Pass::kHoldsLittle && Backend::kFuses) ? 4 : 2;
}

// Operand i of `count`, the first `inputs` of which are inputs.
ACTMATH_INLINE Stream stream(AnyPattern /*unused*/, const Port* ports, int i, int /*inputs*/, int /*count*/) {
  const Tile& tile = ports[i].tile;
  return {tile.data, tile.row_stride, tile.col_stride == 0, ports[i].access};
}

template <unsigned kConstant, Access kLast>
ACTMATH_INLINE Stream stream(Pattern<kConstant, kLast> /*unused*/, const Port* ports, int i, int inputs, int count) {
  const Tile& tile = ports[i].tile;
  const Access access = i < inputs ? Access::kRead : i + 1 < count ? Access::kWrite : kLast;
  return {tile.data, tile.row_stride, (kConstant >> i & 1U) != 0 || access > Access::kAdd, access};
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
  static constexpr int kCount = kInputs + sizeof...(Out);

 public:
  static constexpr int kRegisterLanes = One::kLanes;
  static constexpr int kBlockLanes = V::kLanes;

  static constexpr Kernel kernel() {
    return first_fit(std::conditional_t<One::kLanes == 1, Types<>, typename Pass::Patterns>{});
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
        in_{stream(pattern, ports, kIn, kInputs, kCount)...},
        out_{stream(pattern, ports, kInputs + kOut, kInputs, kCount)...},
        sum_(stream(pattern, ports, summed_port(pattern, ports), kInputs, kCount)) {}

  // At most one output is a sum. A pattern has it last.
  template <class Which>
  static ACTMATH_INLINE int summed_port(Which /*unused*/, const Port* ports) {
    int found = kCount - 1;
    if constexpr (Pass::kSums && std::is_same_v<Which, AnyPattern>) {
      ((found = ports[kInputs + kOut].access > Access::kAdd ? kInputs + kOut : found), ...);
    }
    return found;
  }

  [[nodiscard]] ACTMATH_INLINE bool sums(Access how) const { return Pass::kSums && sum_.access == how; }

  // Runs a block down the rows [row, bottom), and returns the sum of its terms.
  [[nodiscard]] ACTMATH_INLINE V compute(Index row, Index bottom, const Block<V>& block) const {
    V sum(T(-0.0));  // the neutral element, so the compiler can drop the first addition
    do {
      V terms(0);
      auto results = apply(pass_, read<In>(in_[kIn], row, block)...);
      (write<Out, Pass::kSums>(out_[kOut], row, block, results.of[kOut], terms), ...);
      sum = sum + terms;
    } while (sums(Access::kSumColumns) && ++row < bottom);
    return sum;
  }

  // The terms of a row that have not joined its total yet.
  struct Pending {
    One terms;
    Index depth;
  };

  ACTMATH_INLINE void flush(Index row, Pending& pending) const {
    add_to_total<T>(reinterpret_cast<double*>(sum_.row(row)), sum_of_lanes(pending.terms));
    pending.terms = 0;
    pending.depth = 0;
  }

  ACTMATH_INLINE void collect(Index row, const Block<V>& block, const V& terms, Pending& pending) const {
    if constexpr (Pass::kSums) {
      if (sums(Access::kSumColumns)) add_to_columns(reinterpret_cast<double*>(sum_.data), block, terms);
      if (!sums(Access::kSumRows)) return;
      if (pending.depth == kSumDepth) flush(row, pending);
      pending.terms = pending.terms + terms.folded();
      ++pending.depth;
    }
  }

  // A known pattern gives the whole blocks a loop, and so a copy of the formula, of their own.
  template <class Which>
  static ACTMATH_INLINE void run_tile(const void* pass, const Port* ports) {
    TileLoop loop(*static_cast<const Pass*>(pass), ports, Which{});
    const Index rows = ports[0].tile.rows;
    const Index cols = ports[0].tile.cols;
    // The last block must hold a register, or it would slide into the one before it, which therefore ends early.
    const Index rest = cols & (V::kLanes - 1);
    const Index split = rest > 0 && rest < One::kLanes && rest < cols ? cols - One::kLanes : cols - rest;
    const Index body = split & -V::kLanes;
    auto tail = Block<V>::part(body, body < split ? split : cols);
    [[maybe_unused]] auto new_in_tail = tail.new_lanes();

    // Column sums walk down a band of rows before they move right, which keeps the terms in registers.
    const Index band = loop.sums(Access::kSumColumns) ? kSumDepth : 1;
    for (Index top = 0; top < rows; top += band) {
      const Index bottom = smaller(top + band, rows);
      Pending pending{0, 0};
      if constexpr (std::is_same_v<Which, AnyPattern>) {
        for (Index first = 0; first < cols;) {
          const bool whole = ACTMATH_LIKELY(first < body);
          const auto block = whole ? Block<V>::whole(first) : Block<V>::part(first, first < split ? split : cols);
          V terms = loop.compute(top, bottom, block);
          if constexpr (Pass::kSums)
            loop.collect(top, block, whole ? terms : masked(terms, block.new_lanes()), pending);
          first = block.end;
        }
      } else {
        for (Index first = 0; first < body; first += V::kLanes) {
          loop.collect(top, Block<V>::whole(first), loop.compute(top, bottom, Block<V>::whole(first)), pending);
        }
        auto block = tail;
        auto new_lanes = new_in_tail;
        while (body < cols) {
          loop.collect(top, block, masked(loop.compute(top, bottom, block), new_lanes), pending);
          if (ACTMATH_LIKELY(block.end == cols)) break;
          block = Block<V>::part(split, cols);
          new_lanes = block.new_lanes();
        }
      }
      if constexpr (Pass::kSums) {
        if (loop.sums(Access::kSumRows)) loop.flush(top, pending);
      }
    }
  }

  const Pass& pass_;  // a copy would load many recent stores at once, which stalls a short call
  const Stream in_[sizeof...(In)];
  const Stream out_[sizeof...(Out)];
  const Stream sum_;
};

ACTMATH_END_DETAIL
