// The matrix product, from register tiles.

template <class T>
using Register = Vec<T, Simd<T>::kLanes>;

// Matrix results have a norm-wise bound, so a back end without FMA need not imitate one.
template <class V>
ACTMATH_INLINE V multiply_add(const V& a, const V& b, const V& c) {
  return kHasFma ? fma(a, b, c) : a * b + c;
}

// `count` tiles of kRow... rows by kVectors vectors: one below the other, or in lanes, the same one of each group.
template <class T, bool kInLanes, int kVectors, int... kRow>
ACTMATH_INLINE void multiply_tiles(const Product<T>& p, Index count, Indices<kRow...> /*unused*/) {
  constexpr int kLanes = Simd<T>::kLanes;
  using Row = Vec<T, kVectors * kLanes>;
  const Index a_stride = p.a_stride;
  const Index stride = p.stride;
  const Index depth = p.depth;
  const Index rows_to_next = kInLanes ? depth : Index{sizeof...(kRow)};
  const bool accumulates = p.accumulates;
  const T* a = p.a;
  const T* b = p.b;
  T* c = p.c;
  for (Index tile = 0; tile < count; ++tile) {
    Row sums[] = {(static_cast<void>(kRow), Row(0))...};
    if (accumulates) ((sums[kRow] = Row::load(c + kRow * stride)), ...);
    Index k = 0;
    do {
      const Row b_row = Row::load(b + k * stride);
      if constexpr (kInLanes) {
        ((sums[kRow] = multiply_add(Row::repeated(Register<T>::load(a + kRow * a_stride + k * kLanes)), b_row, sums[kRow])),
         ...);
      } else {
        ((sums[kRow] = multiply_add(Row(a[kRow * a_stride + k]), b_row, sums[kRow])), ...);
      }
    } while (++k < depth);
    (sums[kRow].store(c + kRow * stride), ...);
    a += rows_to_next * a_stride;
    c += rows_to_next * stride;
    if (kInLanes) b += rows_to_next * stride;
  }
}

template <class T, bool kInLanes>
struct Tiling {
  static constexpr int kMaxVectors = kRegisters == 32 ? 4 : 3;
  static constexpr int kMaxRows = kInLanes ? 4 : 8;

  // The sums, a row of b and an element of a fill the registers.
  static constexpr int rows_for(Index vectors) {
    return smaller(kMaxRows, (kRegisters - 1) / static_cast<int>(vectors) - 1);
  }

  template <int kVectors, int kRows>
  static ACTMATH_KERNEL void tiles(const Product<T>& p, Index count) {
    multiply_tiles<T, kInLanes, kVectors>(p, count, MakeIndices<kRows>{});
  }

  template <int... K>
  static ACTMATH_INLINE void run(const Product<T>& p, Index vectors, Index rows, Index count, Indices<K...> /*unused*/) {
    static constexpr void (*kTiles[])(const Product<T>&, Index) = {
        &tiles<K / kMaxRows + 1, smaller(K % kMaxRows + 1, rows_for(K / kMaxRows + 1))>...};
    kTiles[(vectors - 1) * kMaxRows + rows - 1](p, count);
  }
};

// The size of the next piece when `left` is cut into pieces of at most `most`. The last two share evenly, since a
// small tile has too few independent sums to keep the multipliers busy.
constexpr Index next_piece(Index left, Index most) {
  return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

// A strip of b, kMaxVectors wide and kDepthBlock deep, stays in the cache while the rows of a pass by.
template <class T, bool kInLanes>
ACTMATH_KERNEL void multiply(const Product<T>& whole) {
  using Tiles = Tiling<T, kInLanes>;
  constexpr Index kDepthBlock = 256;
  constexpr MakeIndices<Tiles::kMaxVectors * Tiles::kMaxRows> kAll;
  Product<T> p = whole;
  for (Index k = 0; k < whole.depth; k += p.depth, p.accumulates = true) {
    p.depth = next_piece(whole.depth - k, kDepthBlock);
    for (Index vector = 0; vector < whole.vectors; vector += p.vectors) {
      p.vectors = next_piece(whole.vectors - vector, Tiles::kMaxVectors);
      p.b = whole.b + k * p.stride + vector * Simd<T>::kLanes;
      const int most = Tiles::rows_for(p.vectors);
      for (Index row = 0; row < whole.rows;) {
        const Index left = whole.rows - row;
        const Index rows = next_piece(left, most);
        const Index count = kInLanes || left < 2 * most ? 1 : left / most - (left % most == 0 ? 0 : 1);
        p.a = whole.a + row * p.a_stride + k;
        p.c = whole.c + row * p.stride + vector * Simd<T>::kLanes;
        Tiles::run(p, p.vectors, rows, kInLanes ? p.groups : count, kAll);
        row += rows * count;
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
