// 2x2 matrices in lanes. They fit in registers from x to y, where a pass through scratch would cost more than a
// product.

template <class T, class Side = typename Square<T>::Registers>
struct TwoByTwo;

template <class T, int... K>
struct TwoByTwo<T, Indices<K...>> {
  using S = Simd<T>;
  using Matrix = Vec<T, 4 * S::kLanes>;  // a register for each element, row by row
  static constexpr int kSide = sizeof...(K);
  static constexpr int kPerRegister = S::kLanes / kSide;

  template <int... kElement>
  static ACTMATH_NATIVE Matrix pick(const Matrix& a) {
    return {Tag{}, a.r[kElement]...};
  }

  // The same sums as in multiply_tiles.
  static ACTMATH_NATIVE Matrix times(const Matrix& a, const Matrix& b) {
    return fma(pick<1, 1, 3, 3>(a), pick<2, 3, 2, 3>(b), fma(pick<0, 0, 2, 2>(a), pick<0, 1, 0, 1>(b), 0));
  }

  // Any order of the lanes will do, so each register is filled from neighbouring matrices, at once if they touch.
  static ACTMATH_NATIVE Matrix load(const DenseRun<T>& x, Index first) {
    Matrix a(0);
    ACTMATH_UNROLL
    for (int e = 0; e < 4; e += kSide) {
      const T* const from[] = {x.data + (first + K * kPerRegister) * x.stride + e...};
      auto part = transposed<kSide>(x.stride == kSide ? Square<T>(Tag{}, S::load(from[K], from[K])...)
                                                      : Square<T>(Tag{}, S::load_segments(from[K], x.stride)...));
      ((a.r[e + K] = part.r[K]), ...);
    }
    return x.column_major ? pick<0, 2, 1, 3>(a) : a;
  }

  static ACTMATH_NATIVE void store(const DenseRun<T>& y, Index first, const Matrix& by_rows) {
    Matrix a = y.column_major ? pick<0, 2, 1, 3>(by_rows) : by_rows;
    ACTMATH_UNROLL
    for (int e = 0; e < 4; e += kSide) {
      T* const to[] = {y.data + (first + K * kPerRegister) * y.stride + e...};
      auto part = transposed<kSide>(Square<T>(Tag{}, a.r[e + K]...));
      y.stride == kSide ? (S::store(to[K], part.r[K], to[K]), ...)
                        : (S::store_segments(to[K], y.stride, part.r[K]), ...);
    }
  }

  // For n > 0, and a count that fills pairs of groups. One group alone would keep the multipliers waiting.
  static ACTMATH_KERNEL void raise(DenseRun<T> y, DenseRun<T> x, Index count, Exponent n) {
    constexpr Index kLanes = S::kLanes;
    for (Index first = 0; first < count; first += 2 * kLanes) {
      Matrix base[] = {load(x, first), load(x, first + kLanes)};
      Matrix power[] = {base[0], base[1]};
      for (int bit = n.top_bit - 1; bit >= 0; --bit) {
        power[0] = times(power[0], power[0]);
        power[1] = times(power[1], power[1]);
        if ((n.bits >> bit & 1U) != 0) {
          power[0] = times(power[0], base[0]);
          power[1] = times(power[1], base[1]);
        }
      }
      store(y, first, power[0]);
      store(y, first + kLanes, power[1]);
    }
  }
};
