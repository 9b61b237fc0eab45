// The one loop of all element-wise kernels: loads a block, applies the pass, and stores or sums the results.

template <class V, unsigned kCount>
struct Results {
  V of[kCount];
};

// Integer operands. Those of 32 bits are exact as doubles; those of 64 keep their bits.
template <class Integer, class D>
struct Integers {
  D lanes;
};

// The columns [first, end) of a row, as the lanes of a V. Where they are too few, registers slide back so that the
// last one ends at `end`, and overlap. A block loads before it stores, so both copies of an element come out the same,
// even in place. A tail thus runs the body's code and touches nothing beyond the row.
template <class V>
struct Block {
  static constexpr int kStep = V::S::kLanes;
  Index first, end;

  // The block that starts at `first`. It leaves the next at least one register, which must not slide into this one.
  static ACTMATH_INLINE Block from(Index first, Index cols) {
    if (ACTMATH_LIKELY(first + V::kLanes + kStep <= cols)) return {first, first + V::kLanes};
    return {first, first + V::kLanes < cols ? cols - kStep : cols};
  }

  ACTMATH_INLINE Index operator()(int lane) const {
    return smaller(first + lane / kStep * kStep, end - kStep) + lane % kStep;
  }

  // Zeroes the lanes that repeat an element or lie before the row.
  template <int... kRegister>
  [[nodiscard]] ACTMATH_INLINE V without_repeats(const V& a, Indices<kRegister...>) const {
    using T = typename V::Lane;
    static constexpr T kFresh[2 * kMinCols] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                               1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const T* const window = kFresh + kMinCols - kStep;
    const V fresh(Tag{}, V::S::load(window + larger<Index>(0, smaller<Index>(kStep, end - first - kRegister * kStep)),
                                    window)...);
    return select(fresh > 0, a, 0);
  }
};

// A slot, copied to locals so that stores cannot alias it.
struct Stream {
  Byte* data;
  Index row_stride;
  bool constant;
  Access access;

  ACTMATH_INLINE explicit Stream(const Slot& slot)
      : data(start_of(slot.tile())),
        row_stride(slot.tile().rowStride()),
        constant(slot.tile().colStride() == 0),
        access(slot.access()) {}

  [[nodiscard]] ACTMATH_INLINE Byte* row(Index index) const { return data + index * row_stride; }
};

template <class S, class V>
ACTMATH_INLINE auto read(const Stream& in, Index row, const Block<V>& block) {
  if constexpr (std::is_integral_v<S>) {
    using D = Doubles<V>;
    using Raw = std::conditional_t<sizeof(S) == 4, std::int32_t, double>;
    if (in.constant) return Integers<S, D>{portable::Simd<double>::load(in.row(row), static_cast<Raw*>(nullptr))};
    return Integers<S, D>{D::template load<Raw>(in.row(row), block)};
  } else {
    if (ACTMATH_LIKELY(!in.constant)) return V::template load<S>(in.row(row), block);
    return V(load_scalar<S>(in.row(row)));
  }
}

template <class S, bool kSums, class V>
ACTMATH_INLINE void write(const Stream& out, Index row, const Block<V>& block, const V& result, V& terms) {
  if (ACTMATH_LIKELY(out.access == Access::kWrite)) {
    result.template store<S>(out.row(row), block);
  } else if (kSums && out.access > Access::kAdd) {
    terms = terms + result;
  } else if (out.access == Access::kAdd) {
    (V::template load<S>(out.row(row), block) + result).template store<S>(out.row(row), block);
  }
}

// Terms are added in their own type at most this many deep, and then join a total of twice the precision.
inline constexpr Index kSumDepth = 8;

// One register at a time, since the registers of a short block overlap.
template <class V, int... kRegister>
ACTMATH_INLINE void add_to_columns(double* totals, const Block<V>& block, const V& terms,
                                   Indices<kRegister...>) {
  using One = Vec<typename V::Lane, Block<V>::kStep>;
  using D = Doubles<One>;
  double* const where[] = {(totals + block(kRegister * One::kLanes))...};
  ACTMATH_UNROLL
  for (int k = 0; k < V::kCount; ++k) {
    const D term = to_double(One(Tag{}, terms.r[k]));
    D high = D::load(where[k]);
    if constexpr (std::is_same_v<One, D>) {
      D low = D::load(where[k] + kLowParts);
      ACTMATH_ADD_COMPENSATED(high, low, term);
      low.store(where[k] + kLowParts);
    } else {
      high = high + term;
    }
    high.store(where[k]);
  }
}

constexpr int registers_per_block(Cost cost) {
  return cost == Cost::kCopy || (cost == Cost::kExp && kRegisters == 32) ? 4 : 2;
}

template <class Pass, class... In, class... Out, std::size_t... kIn, std::size_t... kOut>
ACTMATH_INLINE void loop_over(Signature<Pass, Types<In...>, Types<Out...>> /*unused*/, const Pass pass, const Slot* slots,
                              std::index_sequence<kIn...> /*unused*/, std::index_sequence<kOut...> /*unused*/) {
  using T = std::common_type_t<ComputeOf<Out>...>;
  using V = Vec<T, registers_per_block(Pass::kCost) * Simd<T>::kLanes>;
  constexpr typename V::Registers kEach;
  const Stream in[] = {Stream(slots[kIn])...};
  const Stream out[] = {Stream(slots[sizeof...(In) + kOut])...};
  const Stream sum(slots[sizeof...(In) + (out[0].access > Access::kAdd ? 0 : sizeof...(Out) - 1)]);
  const Index rows = slots[0].tile().rows();
  const Index cols = slots[0].tile().cols();

  // Column sums walk down a band of rows before they move right, which keeps the terms in registers.
  const Index band = Pass::kSums && sum.access == Access::kSumColumns ? kSumDepth : 1;
  for (Index top = 0; top < rows; top += band) {
    const Index bottom = smaller(top + band, rows);
    [[maybe_unused]] Vec<T, Simd<T>::kLanes> row_terms(0);
    [[maybe_unused]] Index depth = 0;
    for (Index first = 0; first < cols;) {
      const auto block = Block<V>::from(first, cols);
      V terms(0);
      Index row = top;
      do {
        const auto results = apply(pass, read<In>(in[kIn], row, block)...);
        (write<Out, Pass::kSums>(out[kOut], row, block, results.of[kOut], terms), ...);
      } while (Pass::kSums && ++row < bottom);

      if constexpr (Pass::kSums) {
        if (sum.access > Access::kAdd) {
          auto* const totals = reinterpret_cast<double*>(sum.row(top));
          if (block.end - first < V::kLanes) terms = block.without_repeats(terms, kEach);
          if (sum.access == Access::kSumColumns) {
            add_to_columns(totals, block, terms, kEach);
          } else {
            row_terms = row_terms + terms.folded();
            if (++depth == kSumDepth || block.end == cols) {
              add_to_total<T>(totals, sum_of_lanes(row_terms));
              row_terms = 0;
              depth = 0;
            }
          }
        }
      }
      first = block.end;
    }
  }
}

template <class Pass, class... In, class... Out>
ACTMATH_INLINE void loop_over(Signature<Pass, Types<In...>, Types<Out...>> signature, const void* pass,
                              const Slot* slots) {
  loop_over(signature, *static_cast<const Pass*>(pass), slots, std::index_sequence_for<In...>{},
            std::index_sequence_for<Out...>{});
}

template <class Call>
ACTMATH_KERNEL void kernel(const void* pass, const Slot* slots) {
  loop_over(Call{}, pass, slots);
}

template <class Call>
constexpr Kernel kernel_for(Tag /*unused*/, Call /*unused*/) {
  return &kernel<Call>;
}
