// The matrix product, from register tiles.

template <class T>
using Register = Vec<T, Simd<T>::kLanes>;

// Adds column k of a times row k of b.
template <bool kInLanes, class Row, class T, int... kRow>
ACTMATH_NATIVE void add_term(Row* sums, const T* a, Index a_stride, const T* b, Index stride, Index k,
                             Indices<kRow...> /*unused*/) {
  const Row b_row = Row::load(b + k * stride);
  if constexpr (kInLanes) {
    const T* const column = a + k * Simd<T>::kLanes;
    ((sums[kRow] = fma(Row::repeated(Register<T>::load(column + kRow * a_stride)), b_row, sums[kRow])), ...);
  } else {
    ((sums[kRow] = fma(Row(a[kRow * a_stride + k]), b_row, sums[kRow])), ...);
  }
}

// `count` tiles of kRow... rows by kVectors vectors: one below the other, or the same one of each group.
// With the steps of a known depth, the tile has whole rows of a dense matrix, so that its strides are known too.
template <class T, bool kInLanes, int kVectors, int... kRow, int... kStep>
ACTMATH_NATIVE void multiply_tiles(const Product<T>& p, Index row, Index count, Indices<kRow...> each_row,
                                   Indices<kStep...> /*unused*/) {
  constexpr bool kWhole = sizeof...(kStep) > 0;
  constexpr int kLanes = Simd<T>::kLanes;
  using Row = Vec<T, kVectors * kLanes>;
  const Index a_stride = kWhole ? Row::kLanes : p.a_stride;
  const Index stride = kWhole ? Row::kLanes : p.stride;
  const Index depth = kWhole ? Index{sizeof...(kStep)} : p.depth;
  const Index rows_to_next = kInLanes ? depth : Index{sizeof...(kRow)};
  const bool accumulates = p.accumulates;
  const T* a = p.a + row * a_stride;
  const T* b = p.b;
  T* c = p.c + row * stride;
  for (Index tile = 0; tile < count; ++tile) {
    Row sums[] = {(static_cast<void>(kRow), Row(0))...};
    if (accumulates) ((sums[kRow] = Row::load(c + kRow * stride)), ...);
    if constexpr (kWhole) {
      (add_term<kInLanes>(sums, a, a_stride, b, stride, kStep, each_row), ...);
    } else {
      Index k = 0;
      do {
        add_term<kInLanes>(sums, a, a_stride, b, stride, k, each_row);
      } while (++k < depth);
    }
    (sums[kRow].store(c + kRow * stride), ...);
    a += rows_to_next * a_stride;
    c += rows_to_next * stride;
    if (kInLanes || kWhole) b += rows_to_next * stride;
  }
}

// The size of the next piece when `left` is cut into pieces of at most `most`. The last two share evenly, since a
// small tile has too few independent sums to keep the multipliers busy.
constexpr Index next_piece(Index left, Index most) {
  return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

template <class T, bool kInLanes>
struct Tiling {
  static constexpr int kMaxVectors = kRegisters == 32 ? 4 : 3;
  static constexpr int kMaxRows = kInLanes ? 4 : 8;

  // The sums, a row of b and an element of a fill the registers.
  static constexpr int rows_for(int vectors) { return smaller(kMaxRows, (kRegisters - 1) / vectors - 1); }

  template <int kVectors, int kRows, bool kWhole = false>
  static ACTMATH_KERNEL void tiles(const Product<T>& p, Index row, Index count) {
    multiply_tiles<T, kInLanes, kVectors>(p, row, count, MakeIndices<kRows>{}, MakeIndices < kWhole ? kRows : 0 > {});
  }

  // All rows of a product that is kVectors wide.
  template <int kVectors, int... kLess>
  ACTMATH_HIDDEN static ACTMATH_NATIVE void strip(const Product<T>& p, Indices<kLess...> /*unused*/) {
    constexpr Index kMost = sizeof...(kLess);
    static constexpr void (*kTiles[])(const Product<T>&, Index, Index) = {&tiles<kVectors, kLess + 1>...};
    if constexpr (kInLanes && kVectors <= kMost) {
      if (p.rows == kVectors) return tiles<kVectors, kVectors, true>(p, 0, p.groups);
    }
    Index row = 0;
    if (!kInLanes && p.rows >= 2 * kMost) {
      const Index count = p.rows / kMost - (p.rows % kMost == 0 ? 0 : 1);
      tiles<kVectors, kMost>(p, 0, count);
      row = count * kMost;
    }
    for (Index rows = 0; row < p.rows; row += rows) {
      rows = next_piece(p.rows - row, kMost);
      kTiles[rows - 1](p, row, p.groups);
    }
  }

  template <int... kLess>
  static ACTMATH_NATIVE void any_strip(const Product<T>& p, Indices<kLess...> /*unused*/) {
    ((p.vectors == kLess + 1 ? strip<kLess + 1>(p, MakeIndices<rows_for(kLess + 1)>{}) : void()), ...);
  }

  static ACTMATH_KERNEL void run(const Product<T>& p) { any_strip(p, MakeIndices<kMaxVectors>{}); }
};

// A strip of b, kDepthBlock deep, stays in the first-level cache while kRowBlock rows of a pass by, and those stay in
// the second while the strips do.
template <class T, bool kInLanes>
ACTMATH_KERNEL void multiply(const Product<T>& whole) {
  using Tiles = Tiling<T, kInLanes>;
  constexpr Index kDepthBlock = 256, kRowBlock = 192;
  if constexpr (constexpr int kSide = Simd<T>::kLanes; !kInLanes && kSide >= kMinSingleTile) {
    if (whole.rows == kSide && whole.depth == kSide && whole.stride == kSide) {
      return multiply_tiles<T, false, 1>(whole, 0, whole.groups, MakeIndices<kSide>{}, MakeIndices<kSide>{});
    }
    // So short a depth does not pay for the loops and calls of general tiles.
    if constexpr (kSide == 8) {
      if (whole.rows == 16 && whole.depth == 16 && whole.stride == 16) {
        multiply_tiles<T, false, 2>(whole, 0, 1, MakeIndices<6>{}, MakeIndices<16>{});
        for (Index row = 6; row < 16; row += 5)
          multiply_tiles<T, false, 2>(whole, row, 1, MakeIndices<5>{}, MakeIndices<16>{});
        return;
      }
    }
  }
  if (whole.vectors <= Tiles::kMaxVectors) return Tiles::run(whole);
  // With sixteen registers, two vectors make a strip of whole cache lines, which pays in a wide product.
  const Index width = !kInLanes && kRegisters == 16 && whole.vectors >= 32 ? 2 : Tiles::kMaxVectors;
  Product<T> p = whole;
  for (Index k = 0; k < whole.depth; k += p.depth, p.accumulates = true) {
    p.depth = next_piece(whole.depth - k, kDepthBlock);
    for (Index row = 0; row < whole.rows; row += p.rows) {
      p.rows = next_piece(whole.rows - row, kRowBlock);
      p.a = whole.a + row * p.a_stride + k;
      for (Index vector = 0; vector < whole.vectors; vector += p.vectors) {
        p.vectors = next_piece(whole.vectors - vector, width);
        p.b = whole.b + k * p.stride + vector * Simd<T>::kLanes;
        p.c = whole.c + row * p.stride + vector * Simd<T>::kLanes;
        Tiles::run(p);
      }
    }
  }
}

// to = sign * to + addend, which may be null.
template <class T>
ACTMATH_KERNEL void combine(T* to, T sign, const T* addend, Index count) {
  using V = Register<T>;
  for (Index i = 0; i < count; i += V::kLanes) {
    const V signed_value = V::load(to + i) * sign;
    (addend != nullptr ? signed_value + V::load(addend + i) : signed_value).store(to + i);
  }
}
