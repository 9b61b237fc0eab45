// Vector forms of the common moves into and out of scratch. Eigen does all others.

// Zeroes whole vectors, so it comes before the rows are filled.
template <class T>
ACTMATH_KERNEL void clear_padding(T* packed, Index stride, Index m) {
  using V = Register<T>;
  for (Index col = m - m % V::kLanes; col < stride; col += V::kLanes) {
    for (Index row = 0; row < m; ++row) V(0).store(packed + row * stride + col);
  }
}

// As many registers as a group has lanes.
template <class T>
using Square = Vec<T, Simd<T>::kSegmentLanes * Simd<T>::kLanes>;

template <class T, int kHalf>
ACTMATH_VEC_OP Pack<T, Indices<0>> zip(const Pack<T, Indices<0>>& a, const Pack<T, Indices<0>>& b,
                                       Indices<kHalf> /*unused*/) {
  return {Tag{}, kHalf == 0 ? Simd<T>::zip_low(a.r[0], b.r[0]) : Simd<T>::zip_high(a.r[0], b.r[0])};
}

// Transposes within each group.
template <int kSide, class T, int... K>
ACTMATH_NATIVE Square<T> transposed(const Pack<T, Indices<K...>>& a) {
  Register<T> rows[] = {Register<T>::slice(a, K)...};
  transpose_square<kSide>(rows, Indices<K...>{});
  return {Tag{}, rows[K].r[0]...};
}

// Between dense matrices, `stride` apart, and groups in lanes, where element e lies at order[e].
template <class T, class Registers = typename Square<T>::Registers>
struct Interleaving;

template <class T, int... K>
struct Interleaving<T, Indices<K...>> {
  using S = Simd<T>;
  static constexpr int kSide = sizeof...(K);

  static ACTMATH_KERNEL void in(T* packed, const int* order, const T* matrices, Index stride, Index elements,
                                Index groups) {
    for (; groups > 0; --groups, packed += elements * S::kLanes, matrices += stride * S::kLanes) {
      for (Index next = 0; next < elements; next += kSide) {
        const Index e = smaller(next, elements - kSide);
        const auto lanes =
            transposed<kSide>(Square<T>(Tag{}, S::load_segments(matrices + K * stride + e, kSide * stride)...));
        (S::store(packed + order[e + K], lanes.r[K], packed), ...);
      }
    }
  }

  static ACTMATH_KERNEL void out(T* matrices, Index stride, const T* packed, const int* order, Index elements,
                                 Index groups) {
    for (; groups > 0; --groups, packed += elements * S::kLanes, matrices += stride * S::kLanes) {
      for (Index next = 0; next < elements; next += kSide) {
        const Index e = smaller(next, elements - kSide);
        const auto rows = transposed<kSide>(Square<T>(Tag{}, S::load(packed + order[e + K], packed)...));
        (S::store_segments(matrices + K * stride + e, kSide * stride, rows.r[K]), ...);
      }
    }
  }
};
