// 2x2 matrices in lanes. They fit in registers from x to y, where a pass through scratch would cost more than a
// product.

template <class T, class Side = typename Square<T>::Registers>
struct TwoByTwo;

template <class T, int... K>
struct TwoByTwo<T, Indices<K...>> {
  using Matrix = Vec<T, 4 * Simd<T>::kLanes>;  // a register for each element, row by row
  static constexpr int kSide = sizeof...(K);

  template <int... kElement>
  static ACTMATH_INLINE Matrix pick(const Matrix& a) {
    return {Tag{}, a.r[kElement]...};
  }

  // The same sums as in multiply_tiles.
  static ACTMATH_INLINE Matrix times(const Matrix& a, const Matrix& b) {
    return fma(pick<1, 1, 3, 3>(a), pick<2, 3, 2, 3>(b), fma(pick<0, 0, 2, 2>(a), pick<0, 1, 0, 1>(b), 0));
  }

  // For n > 0, and a count that fills whole groups.
  static ACTMATH_KERNEL void raise(DenseRun<T> y, DenseRun<T> x, Index count, Exponent n) {
    for (Index first = 0; first < count; first += Simd<T>::kLanes) {
      Matrix base(0);
      ACTMATH_UNROLL
      for (int e = 0; e < 4; e += kSide) {
        auto part = Interleaving<T>::gather(x.data + first * x.stride + e, x.stride);
        ((base.r[e + K] = part.r[K]), ...);
      }
      if (x.column_major) base = pick<0, 2, 1, 3>(base);
      Matrix power = base;
      for (int bit = n.top_bit - 1; bit >= 0; --bit) {
        power = times(power, power);
        if ((n.bits >> bit & 1U) != 0) power = times(power, base);
      }
      if (y.column_major) power = pick<0, 2, 1, 3>(power);
      ACTMATH_UNROLL
      for (int e = 0; e < 4; e += kSide) {
        Interleaving<T>::scatter(y.data + first * y.stride + e, y.stride, Square<T>(Tag{}, power.r[e + K]...));
      }
    }
  }
};
