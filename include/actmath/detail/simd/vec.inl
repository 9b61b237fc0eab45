// Vec<T, N>: N lanes in as many registers as they take. A formula written over a Vec of several registers has that
// many independent chains, interleaved, and tests a rare condition once for all of them.

template <class To, class From>
ACTMATH_INLINE To reinterpret(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// The result of a sum, kept as written even where the host's flags let the compiler regroup.
template <class Reg>
ACTMATH_INLINE Reg rounded(Reg a) {
#ifdef ACTMATH_LOOSE_MATH
  return opaque(a);
#else
  return a;
#endif
}

// Under -ffast-math, x86 compilers divide float vectors by a refined estimate, whose residual is flushed to zero where
// the quotient is small.
template <class T, class Reg>
ACTMATH_INLINE Reg quotient(Reg a, Reg b) {
#if defined(ACTMATH_LOOSE_MATH) && defined(ACTMATH_GNU) && defined(__x86_64__)
  if constexpr (kHasFma && Format<T>::kSingle) {
    asm("vdivps {%2, %1, %0|%0, %1, %2}" : "=v"(a) : "v"(a), "v"(b));
    return a;
  }
#endif
  return rounded(a / b);
}

template <class T, class Registers>
struct Pack;

template <class T, int N>
using Vec = Pack<T, MakeIndices<N / Simd<T>::kLanes>>;

template <class T, int... K>
struct Pack<T, Indices<K...>> {
  using Lane = T;
  using S = Simd<T>;
  using Reg = typename S::Reg;
  using Word = typename Format<T>::Word;
  using Registers = Indices<K...>;
  static constexpr int kCount = sizeof...(K);
  static constexpr int kLanes = kCount * S::kLanes;

  struct Mask {
    using Part = typename S::Mask;
    Part r[sizeof...(K)];

    friend ACTMATH_INLINE Mask operator&(const Mask& a, const Mask& b) { return {{Part(a.r[K] & b.r[K])...}}; }
    friend ACTMATH_INLINE Mask operator|(const Mask& a, const Mask& b) { return {{Part(a.r[K] | b.r[K])...}}; }
    friend ACTMATH_INLINE bool all(const Mask& a) { return S::all(Part((a.r[K] & ...))); }
  };

  // The lanes as unsigned integers.
  struct Bits {
    typename S::Bits r[sizeof...(K)];

    friend ACTMATH_INLINE Bits operator+(const Bits& a, const Bits& b) { return {{(a.r[K] + b.r[K])...}}; }
    friend ACTMATH_INLINE Bits operator&(const Bits& a, const Bits& b) { return {{(a.r[K] & b.r[K])...}}; }
    friend ACTMATH_INLINE Bits operator|(const Bits& a, const Bits& b) { return {{(a.r[K] | b.r[K])...}}; }
    friend ACTMATH_INLINE Bits operator^(const Bits& a, const Bits& b) { return {{(a.r[K] ^ b.r[K])...}}; }
    friend ACTMATH_INLINE Bits operator+(const Bits& a, Word b) { return {{(a.r[K] + b)...}}; }
    friend ACTMATH_INLINE Bits operator&(const Bits& a, Word b) { return {{(a.r[K] & b)...}}; }
    friend ACTMATH_INLINE Bits operator^(const Bits& a, Word b) { return {{(a.r[K] ^ b)...}}; }
    friend ACTMATH_INLINE Bits operator<<(const Bits& a, int n) { return {{(a.r[K] << n)...}}; }
    friend ACTMATH_INLINE Bits operator>>(const Bits& a, int n) { return {{(a.r[K] >> n)...}}; }
    // Whether no lane is above `limit`, with one comparison for all registers. Of a double, only the upper word counts.
    friend ACTMATH_INLINE bool all_at_most(const Bits& a, T limit) {
      const Reg bound = S::splat(bit_cast<T>(bit_cast<Word>(limit) | (Format<T>::kSingle ? 0 : 0xffffffff)));
      auto top = reinterpret<typename S::Bits>(bound);
      ((top = S::max_words(top, a.r[K])), ...);
      return S::all(S::equal(reinterpret<Reg>(top), bound));
    }
    friend ACTMATH_INLINE Pack lookup(const T (&table)[8], const Bits& a) {
      return {Tag{}, S::lookup(table, a.r[K])...};
    }
    friend ACTMATH_INLINE Pack from_bits(const Bits& a) { return {Tag{}, reinterpret<Reg>(a.r[K])...}; }
  };

  Reg r[sizeof...(K)];

  // Copies go register by register: GCC leaves a copy of the whole on the stack.
  ACTMATH_FORCE_INLINE Pack(const Pack& a) : r{a.r[K]...} {}
  ACTMATH_FORCE_INLINE Pack& operator=(const Pack& a) {  // NOLINT(bugprone-unhandled-self-assignment)
    ((r[K] = a.r[K]), ...);
    return *this;
  }
  ACTMATH_INLINE Pack(T x) : r{(static_cast<void>(K), S::splat(x))...} {}
  template <class... Regs>
  ACTMATH_INLINE Pack(Tag /*unused*/, Regs... regs) : r{regs...} {}

  friend ACTMATH_INLINE Bits bits(const Pack& a) { return {{reinterpret<typename S::Bits>(a.r[K])...}}; }

  // GCC would fuse a product into a later sum and Clang would not, so a product is always opaque.
  friend ACTMATH_INLINE Pack operator*(const Pack& a, const Pack& b) { return {Tag{}, opaque(a.r[K] * b.r[K])...}; }
  friend ACTMATH_INLINE Pack operator+(const Pack& a, const Pack& b) { return {Tag{}, rounded(a.r[K] + b.r[K])...}; }
  friend ACTMATH_INLINE Pack operator-(const Pack& a, const Pack& b) { return {Tag{}, rounded(a.r[K] - b.r[K])...}; }
  friend ACTMATH_INLINE Pack operator/(const Pack& a, const Pack& b) { return {Tag{}, quotient<T>(a.r[K], b.r[K])...}; }
  friend ACTMATH_INLINE Pack operator-(const Pack& a) { return {Tag{}, -a.r[K]...}; }
  friend ACTMATH_INLINE Pack fma(const Pack& a, const Pack& b, const Pack& c) {
    return {Tag{}, rounded(S::fma(a.r[K], b.r[K], c.r[K]))...};
  }
  friend ACTMATH_INLINE Pack exact_fma(const Pack& a, const Pack& b, const Pack& c) {
    return {Tag{}, rounded(S::exact_fma(a.r[K], b.r[K], c.r[K]))...};
  }
  friend ACTMATH_INLINE Pack min(const Pack& a, const Pack& b) { return {Tag{}, S::min(a.r[K], b.r[K])...}; }
  friend ACTMATH_INLINE Pack max(const Pack& a, const Pack& b) { return {Tag{}, S::max(a.r[K], b.r[K])...}; }
  friend ACTMATH_INLINE Pack clamp(const Pack& a, const Pack& low, const Pack& high) { return min(max(a, low), high); }
  friend ACTMATH_INLINE Pack sqrt(const Pack& a) { return {Tag{}, S::sqrt(a.r[K])...}; }
  friend ACTMATH_INLINE Pack round(const Pack& a) { return {Tag{}, S::round(a.r[K])...}; }
  friend ACTMATH_INLINE Pack ldexp(const Pack& a, const Pack& n) { return {Tag{}, S::ldexp(a.r[K], n.r[K])...}; }
  friend ACTMATH_INLINE Pack abs(const Pack& a) { return from_bits(bits(a) & ~Format<T>::kSign); }
  // a, negated where b has its sign bit set.
  friend ACTMATH_INLINE Pack flip_sign(const Pack& a, const Pack& b) {
    return from_bits(bits(a) ^ (bits(b) & Format<T>::kSign));
  }

  friend ACTMATH_INLINE Mask operator<(const Pack& a, const Pack& b) { return {{S::less(a.r[K], b.r[K])...}}; }
  friend ACTMATH_INLINE Mask operator<=(const Pack& a, const Pack& b) { return {{S::less_equal(a.r[K], b.r[K])...}}; }
  friend ACTMATH_INLINE Mask operator==(const Pack& a, const Pack& b) { return {{S::equal(a.r[K], b.r[K])...}}; }
  friend ACTMATH_INLINE Mask operator>(const Pack& a, const Pack& b) { return b < a; }
  friend ACTMATH_INLINE Mask operator>=(const Pack& a, const Pack& b) { return b <= a; }
  friend ACTMATH_INLINE Pack select(const Mask& m, const Pack& a, const Pack& b) {
    return {Tag{}, S::select(m.r[K], a.r[K], b.r[K])...};
  }

  // a where `sign` has its sign bit set, and b elsewhere. It leaves the multipliers free, which a comparison may not.
  friend ACTMATH_INLINE Pack select_by_sign(const Pack& sign, const Pack& a, const Pack& b) {
    return {Tag{}, S::select_by_sign(sign.r[K], a.r[K], b.r[K])...};
  }

  // `at(i)` is the index of the element that lane i takes; each register's lanes are neighbours.
  template <class Stored, class At>
  static ACTMATH_INLINE Pack load(const void* p, const At& at) {
    const auto* const stored = static_cast<const Stored*>(p);
    return {Tag{}, opaque(S::load(stored + at(K * S::kLanes), stored))...};  // or GCC loads again at each use
  }
  template <class Stored, class At>
  ACTMATH_INLINE void store(void* p, const At& at) const {
    (S::store(static_cast<Stored*>(p) + at(K * S::kLanes), r[K], static_cast<const Stored*>(nullptr)), ...);
  }
  static ACTMATH_INLINE Pack load(const T* p) { return {Tag{}, S::load(p + K * S::kLanes, p)...}; }
  ACTMATH_INLINE void store(T* p) const { (S::store(p + K * S::kLanes, r[K], p), ...); }

  // To and from the same lanes in the other type.
  template <class Floats>
  static ACTMATH_INLINE Pack widened(const Floats& a) {
    constexpr int kParts = kCount / Floats::kCount;
    return {Tag{}, S::widen(a.r[K / kParts], K % kParts)...};
  }
  template <class Doubles>
  static ACTMATH_INLINE Pack narrowed(const Doubles& a) {
    return {Tag{}, Doubles::S::narrow(a.r + K * (Doubles::kCount / kCount))...};
  }

  // One register, in each of these.
  template <class One>
  static ACTMATH_INLINE Pack repeated(const One& a) {
    return {Tag{}, (static_cast<void>(K), a.r[0])...};
  }

  // The sum of the registers.
  [[nodiscard]] ACTMATH_INLINE auto folded() const { return Vec<T, S::kLanes>(Tag{}, (... + r[K])); }
};

template <class V>
ACTMATH_INLINE V masked(const V& a, const V& ones_or_zeros) {
  return from_bits(bits(a) & bits(ones_or_zeros));
}

template <class V>
ACTMATH_INLINE bool all_within(const V& x, typename V::Lane limit) {
  return all_at_most(bits(abs(x)), limit);
}

template <class V>
using Doubles = Vec<double, V::kLanes>;

template <class V>
ACTMATH_INLINE Doubles<V> to_double(const V& a) {
  if constexpr (std::is_same_v<V, Doubles<V>>) {
    return a;
  } else {
    return Doubles<V>::widened(a);
  }
}

template <class V>
ACTMATH_INLINE V from_double(const Doubles<V>& a) {
  if constexpr (std::is_same_v<V, Doubles<V>>) {
    return a;
  } else {
    return V::narrowed(a);
  }
}

template <class V>
ACTMATH_INLINE double sum_of_lanes(const V& a) {
  return Simd<double>::sum(to_double(a.folded()).folded().r[0]);
}
