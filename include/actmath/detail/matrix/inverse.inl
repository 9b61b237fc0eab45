// Inversion: P A = L U with partial pivoting, then L Y = -P and U X = -Y. L is kept with its signs changed, so every
// step adds. Multipliers come from a division, which is exact for equal rows, so those give an exact zero pivot.

template <class T>
ACTMATH_KERNEL bool has_nan(const T* packed, Index count) {
  using V = Register<T>;
  auto ordered = V(0) == V(0);
  for (Index i = 0; i < count; i += V::kLanes) ordered = ordered & (V::load(packed + i) == V::load(packed + i));
  return !all(ordered);
}

// The first of the largest elements in [from, m).
template <class T>
ACTMATH_NATIVE Index find_pivot(const T* column, Index from, Index m) {
  using Word = typename Format<T>::Word;
  Index pivot = from;
  Word largest = 0;
  for (Index i = from; i < m; ++i) {
    const Word size = bit_cast<Word>(column[i]) << 1;  // without the sign, the bits are ordered as the numbers
    if (size > largest) {
      largest = size;
      pivot = i;
    }
  }
  return pivot;
}

// Factors up to kPanel columns from `first`, and swaps whole rows. It leaves -1 / pivot on the diagonal, and notes
// each pivot's row. The work is done in `panel`, on the transpose, from which each finished row is taken out.
// Returns false at a zero pivot.
template <class T>
ACTMATH_KERNEL bool factor_panel(T* a, Index stride, Index m, Index first, T* panel, T* pivots) {
  using V = Register<T>;
  const Index width = smaller(kPanel, m - first);
  for (Index j = 0; j < width; ++j) V(0).store(panel + j * stride + ((m - 1) & -V::kLanes));
  const auto in_matrix = [&](Index top) {
    return Tile{bytes_of(a + top * stride + first), m - top, width, stride * Index{sizeof(T)}, sizeof(T)};
  };
  const auto in_panel = [&](Index top) {
    return Tile{bytes_of(panel + top), m - top, width, sizeof(T), stride * Index{sizeof(T)}};
  };
  copy_tile<sizeof(T)>(in_panel(first), in_matrix(first));

  for (Index k = first; k < first + width; ++k) {
    T* const multipliers = panel + (k - first) * stride;
    const Index row = find_pivot(multipliers, k, m);
    pivots[k] = static_cast<T>(row);
    for (Index col = 0; col < m && row != k; col += V::kLanes) {
      const V held = V::load(a + k * stride + col);
      V::load(a + row * stride + col).store(a + k * stride + col);
      held.store(a + row * stride + col);
    }
    T* const finished = a + k * stride + first;
    for (Index j = 0; j < width; ++j) {
      T* const column = panel + j * stride;
      finished[j] = column[row];
      column[row] = column[k];
      column[k] = 0;
    }
    const T pivot = finished[k - first];
    if (pivot == 0) return false;
    finished[k - first] = -1 / pivot;
    for (Index i = (k + 1) & -V::kLanes; i < m; i += V::kLanes) {
      const V multiplier = V::load(multipliers + i) / -pivot;
      multiplier.store(multipliers + i);
      for (Index j = k - first + 1; j < width; ++j) {
        T* const element = panel + j * stride + i;
        fma(multiplier, V(finished[j]), V::load(element)).store(element);
      }
    }
  }
  if (first + width < m) copy_tile<sizeof(T)>(in_matrix(first + width), in_panel(first + width));
  return true;
}

template <bool kUpper, class Row, class T>
ACTMATH_NATIVE void substitute_strip(T* x, const T* block, Index stride, Index width) {
  for (Index done = 0; done < width; ++done) {
    const Index i = kUpper ? width - 1 - done : done;
    Row sum = Row::load(x + i * stride);
    for (Index step = 0; step < done; ++step) {
      const Index k = kUpper ? width - 1 - step : step;
      sum = fma(Row(block[i * stride + k]), Row::load(x + k * stride), sum);
    }
    (kUpper ? fma(sum, Row(block[i * stride + i]), 0) : sum).store(x + i * stride);
  }
}

// Solves for `width` rows of x, with the lower or the upper triangle of a block on the diagonal of the factors.
template <class T, bool kUpper>
ACTMATH_KERNEL void substitute(T* x, const T* block, Index stride, Index width, Index vectors) {
  using Wide = Vec<T, 4 * Simd<T>::kLanes>;
  for (; vectors >= 4; vectors -= 4, x += Wide::kLanes) substitute_strip<kUpper, Wide>(x, block, stride, width);
  for (; vectors > 0; --vectors, x += Simd<T>::kLanes) substitute_strip<kUpper, Register<T>>(x, block, stride, width);
}

// Exchanges two rows in the lanes of `mask`.
template <class T>
ACTMATH_NATIVE void swap_rows(const typename Register<T>::Mask& mask, T* a, T* b, Index count) {
  using V = Register<T>;
  for (Index at = 0; at < count * V::kLanes; at += V::kLanes) {
    const V from_a = V::load(a + at);
    const V from_b = V::load(b + at);
    select(mask, from_b, from_a).store(a + at);
    select(mask, from_a, from_b).store(b + at);
  }
}

template <class T>
ACTMATH_NATIVE void add_row(T* to, const Register<T>& multiplier, const T* from, Index count) {
  using V = Register<T>;
  for (Index at = 0; at < count * V::kLanes; at += V::kLanes) {
    fma(multiplier, V::load(from + at), V::load(to + at)).store(to + at);
  }
}

// Inverts a group, and destroys `a`. Each lane picks its own pivots. A lane that is singular or holds a NaN comes out
// all NaN. Returns the first singular lane, or -1.
template <class T>
ACTMATH_KERNEL int invert_in_lanes(T* inverse, T* a, Index m) {
  using V = Register<T>;
  constexpr Index kCol = V::kLanes;
  const Index row = m * kCol;
  auto ordered = V(0) == V(0);
  for (Index at = 0; at < m * row; at += kCol) {
    ordered = ordered & (V::load(a + at) == V::load(a + at));
    V(0).store(inverse + at);
  }
  for (Index k = 0; k < m; ++k) V(-1).store(inverse + k * (row + kCol));

  V singular(0);
  for (Index k = 0; k < m; ++k) {
    T* const diagonal = a + k * (row + kCol);
    for (Index i = k + 1; i < m; ++i) {
      T* const candidate = a + i * row + k * kCol;
      const auto keeps = !(abs(V::load(candidate)) > abs(V::load(diagonal)));
      if (all(keeps)) continue;
      swap_rows(!keeps, diagonal, candidate, m - k);
      swap_rows(!keeps, inverse + k * row, inverse + i * row, m);
    }
    const auto zero = V::load(diagonal) == 0;
    singular = select(ordered & zero, 1, singular);
    const V divisor = select(zero, 1, -V::load(diagonal));  // padding lanes are zero, and must raise no flag
    divisor.store(diagonal);
    for (Index i = k + 1; i < m; ++i) {
      T* const element = a + i * row + k * kCol;
      const V multiplier = V::load(element) / divisor;
      add_row(element + kCol, multiplier, diagonal + kCol, m - k - 1);
      add_row(inverse + i * row, multiplier, inverse + k * row, m);
    }
  }

  for (Index i = m - 1; i >= 0; --i) {
    const V scale = select(ordered & (singular == 0), 1 / V::load(a + i * (row + kCol)), quiet_nan<T>());
    for (Index col = 0; col < row; col += kCol) {
      V sum = V::load(inverse + i * row + col);
      for (Index k = m - 1; k > i; --k)
        sum = fma(V::load(a + i * row + k * kCol), V::load(inverse + k * row + col), sum);
      fma(sum, scale, 0).store(inverse + i * row + col);
    }
  }
  if (all(singular == 0)) return -1;
  T flags[V::kLanes];
  singular.store(flags);
  int lane = 0;
  while (flags[lane] == 0) ++lane;
  return lane;
}
