// The one loop of all element-wise kernels: loads a block, applies the pass, and stores or sums the results.

// Terms are added in their own type at most this many deep, and then join a total of twice the precision.
inline constexpr Index kSumDepth = 12;

// As many as fit without spills. AVX-512 has room for Pow's, since it takes constants from memory. Scalar code gains
// from a second only where the chain of operations is long.
constexpr int registers_per_block(Cost cost, bool sums) {
  if (cost == Cost::kPow) return Simd<float>::kLanes == 16 && !sums ? 4 : 2;
  if (Simd<float>::kLanes == 1) return 1;
  return cost == Cost::kCopy || kRegisters == 32 ? 4 : 2;
}

// Operand i of `count`, the first `inputs` of which are inputs.
ACTMATH_INLINE Stream stream(AnyPattern /*unused*/, const Slot* slots, int i, int /*inputs*/, int /*count*/) {
  const Tile& tile = slots[i].tile();
  return {start_of(tile), tile.rowStride(), tile.colStride() == 0, slots[i].access()};
}

template <unsigned kConstant, Access kLast>
ACTMATH_INLINE Stream stream(Pattern<kConstant, kLast> /*unused*/, const Slot* slots, int i, int inputs, int count) {
  const Tile& tile = slots[i].tile();
  const Access access = i < inputs ? Access::kRead : i + 1 < count ? Access::kWrite : kLast;
  return {start_of(tile), tile.rowStride(), (kConstant >> i & 1U) != 0 || access > Access::kAdd, access};
}

template <class Call, class InIndices = typename Call::InIndices, class OutIndices = typename Call::OutIndices>
class TileLoop;

template <class Pass, class... In, class... Out, int... kIn, int... kOut>
class TileLoop<Signature<Pass, Types<In...>, Types<Out...>>, Indices<kIn...>, Indices<kOut...>> {
  using T = std::common_type_t<ComputeOf<Out>...>;
  using V = Vec<T, registers_per_block(Pass::kCost, Pass::kSums) * Simd<T>::kLanes>;
  using One = Vec<T, Simd<T>::kLanes>;
  static constexpr int kInputs = sizeof...(In);
  static constexpr int kCount = kInputs + sizeof...(Out);

 public:
  static constexpr Kernel kernel() {
    return first_fit(std::conditional_t<One::kLanes == 1, Types<>, typename Pass::Patterns>{});
  }

 private:
  template <class... Patterns>
  static constexpr Kernel first_fit(Types<Patterns...> /*unused*/) {
    if constexpr (sizeof...(Patterns) == 0) {
      return &run<AnyPattern>;
    } else {
      return &choose<Patterns...>;
    }
  }

  template <class... Patterns>
  static ACTMATH_KERNEL void choose(const void* pass, const Slot* slots) {
    if (!((fits<Patterns>(slots) && (run<Patterns>(pass, slots), true)) || ...)) run<AnyPattern>(pass, slots);
  }

  template <class Wanted>
  static ACTMATH_INLINE bool fits(const Slot* slots) {
    bool same = true;
    ACTMATH_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const Stream wanted = stream(Wanted{}, slots, i, kInputs, kCount);
      const Stream given = stream(AnyPattern{}, slots, i, kInputs, kCount);
      same = same && (i < kInputs ? wanted.constant == given.constant : wanted.access == given.access);
    }
    return same;
  }

  template <class Which>
  ACTMATH_INLINE TileLoop(const Pass& pass, const Slot* slots, Which pattern)
      : pass_(pass),
        in_{stream(pattern, slots, kIn, kInputs, kCount)...},
        out_{stream(pattern, slots, kInputs + kOut, kInputs, kCount)...},
        sum_(out_[0].access > Access::kAdd ? out_[0] : out_[sizeof...(Out) - 1]) {}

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
  static ACTMATH_KERNEL void run(const void* ACTMATH_RESTRICT pass, const Slot* slots) {
    TileLoop loop(*static_cast<const Pass*>(pass), slots, Which{});
    const Index rows = slots[0].tile().rows();
    const Index cols = slots[0].tile().cols();
    // The last block must hold a register, or it would slide into the one before it, which therefore ends early.
    const Index rest = cols & (V::kLanes - 1);
    const Index split = rest > 0 && rest < One::kLanes && rest < cols ? cols - One::kLanes : cols - rest;
    const Index body = split & -V::kLanes;
    auto tail = Block<V>::part(body, body < split ? split : cols);
    [[maybe_unused]] auto fresh_in_tail = tail.fresh();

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
          if constexpr (Pass::kSums) loop.collect(top, block, whole ? terms : masked(terms, block.fresh()), pending);
          first = block.end;
        }
      } else {
        for (Index first = 0; first < body; first += V::kLanes) {
          loop.collect(top, Block<V>::whole(first), loop.compute(top, bottom, Block<V>::whole(first)), pending);
        }
        auto block = tail;
        auto fresh = fresh_in_tail;
        while (body < cols) {
          loop.collect(top, block, masked(loop.compute(top, bottom, block), fresh), pending);
          if (ACTMATH_LIKELY(block.end == cols)) break;
          block = Block<V>::part(split, cols);
          fresh = block.fresh();
        }
      }
      if constexpr (Pass::kSums) {
        if (loop.sums(Access::kSumRows)) loop.flush(top, pending);
      }
    }
  }

  const Pass& pass_;  // a copy would load many fresh stores at once, which stalls a short call
  const Stream in_[sizeof...(In)];
  const Stream out_[sizeof...(Out)];
  const Stream sum_;
};

template <class Call>
constexpr Kernel kernel_for(Tag /*unused*/, Call /*unused*/) {
  return TileLoop<Call>::kernel();
}
