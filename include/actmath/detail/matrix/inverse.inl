// Gauss-Jordan elimination with partial pivoting. The packed matrix is the transpose of the one to invert, so a
// packed row is a column of it. Multipliers come from a division, which is exact for equal rows, so those give an
// exact zero pivot.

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
    if (size > largest) largest = size, pivot = i;
  }
  return pivot;
}

// Eliminates up to kPanel columns from `first`, within those columns alone, and leaves in their place the columns of
// the transformation that did it. Notes each pivot's row. Returns false at a zero pivot.
template <class T>
ACTMATH_KERNEL bool eliminate_panel(T* a, Index stride, Index m, Index first, T* pivots) {
  using V = Register<T>;
  const Index last = smaller(first + kPanel, m);
  for (Index k = first; k < last; ++k) {
    T* const multipliers = a + k * stride;
    const Index row = find_pivot(multipliers, k, m);
    pivots[k] = static_cast<T>(row);
    T in_pivot_row[kPanel];
    for (Index j = first; j < last; ++j) {
      T* const column = a + j * stride;
      in_pivot_row[j - first] = column[row];
      if (row != k) column[row] = column[k];
    }
    const T pivot = in_pivot_row[k - first];
    if (pivot == 0) return false;
    for (Index i = 0; i < m; i += V::kLanes) {
      const V multiplier = V::load(multipliers + i) / -pivot;
      T* element = a + first * stride + i;
      for (Index j = 0; j < last - first; ++j, element += stride) {
        fma(multiplier, V(in_pivot_row[j]), V::load(element)).store(element);
      }
      multiplier.store(multipliers + i);
    }
    const T reciprocal = 1 / pivot;
    for (Index j = first; j < last; ++j) a[j * stride + k] = j == k ? reciprocal : in_pivot_row[j - first] * reciprocal;
  }
  return true;
}

// Exchanges two rows in the lanes of `mask`. `step` leads from one column to the next.
template <class T>
ACTMATH_NATIVE void swap_rows(const typename Register<T>::Mask& mask, T* a, T* b, Index step, Index count) {
  using V = Register<T>;
  for (Index at = 0; at < count * step; at += step) {
    const V from_a = V::load(a + at);
    const V from_b = V::load(b + at);
    select(mask, from_b, from_a).store(a + at);
    select(mask, from_a, from_b).store(b + at);
  }
}

template <class T>
ACTMATH_NATIVE void add_row(T* to, const Register<T>& multiplier, const T* from, Index step, Index count) {
  using V = Register<T>;
  for (Index at = 0; at < count * step; at += step) {
    fma(multiplier, V::load(from + at), V::load(to + at)).store(to + at);
  }
}

// Inverts a group, and destroys `a`. Each lane picks its own pivots. A lane that is singular or holds a NaN comes out
// all NaN. Returns the first singular lane, or -1.
template <class T>
ACTMATH_KERNEL int invert_in_lanes(T* inverse, T* a, Index m) {
  using V = Register<T>;
  constexpr Index kRow = V::kLanes;
  const Index col = m * kRow;
  auto ordered = V(0) == V(0);
  for (Index at = 0; at < m * col; at += kRow) {
    ordered = ordered & (V::load(a + at) == V::load(a + at));
    V(0).store(inverse + at);
  }
  for (Index k = 0; k < m; ++k) V(1).store(inverse + k * (col + kRow));

  V singular(0);
  for (Index k = 0; k < m; ++k) {
    T* const diagonal = a + k * (col + kRow);
    for (Index i = k + 1; i < m; ++i) {
      T* const candidate = a + k * col + i * kRow;
      if (all(abs(V::load(candidate)) <= abs(V::load(diagonal)))) continue;
      const auto is_larger = abs(V::load(candidate)) > abs(V::load(diagonal));
      swap_rows(is_larger, diagonal, candidate, col, m - k);
      swap_rows(is_larger, inverse + k * kRow, inverse + i * kRow, col, m);
    }
    const V pivot = V::load(diagonal);
    singular = select(ordered & (pivot == 0), 1, singular);
    for (Index i = 0; i < m; ++i) {
      if (i == k) continue;
      T* const element = a + k * col + i * kRow;
      const V multiplier = V::load(element) / -pivot;
      add_row(element + col, multiplier, diagonal + col, col, m - k - 1);
      add_row(inverse + i * kRow, multiplier, inverse + k * kRow, col, m);
    }
  }

  for (Index i = 0; i < m; ++i) {
    const V scale = select(ordered & (singular == 0), 1 / V::load(a + i * (col + kRow)), quiet_nan<T>());
    for (Index at = i * kRow; at < m * col; at += col) (V::load(inverse + at) * scale).store(inverse + at);
  }
  if (all(singular == 0)) return -1;
  T flags[V::kLanes];
  singular.store(flags);
  int lane = 0;
  while (flags[lane] == 0) ++lane;
  return lane;
}
