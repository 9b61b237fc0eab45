// Vec<T, N>: N lanes in as many registers as they take. Math written over a Vec of several registers has that
// many independent chains, interleaved, and tests a rare condition once for all of them.

template <class To, class From>
ACTMATH_NATIVE To reinterpret(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// The result of a sum, kept as written even where the host's flags let the compiler regroup.
template <class Reg>
ACTMATH_NATIVE Reg rounded(Reg a) {
#ifdef ACTMATH_LOOSE_MATH
  return opaque(a);
#else
  return a;
#endif
}

// Under -ffast-math, x86 compilers divide float vectors by a refined estimate, whose residual is flushed to zero where
// the quotient is small.
template <class T, class Reg>
ACTMATH_NATIVE Reg quotient(Reg a, Reg b) {
#if defined(ACTMATH_LOOSE_MATH) && defined(ACTMATH_GNU) && defined(__x86_64__)
  if constexpr (kHasFma && Format<T>::kSingle) {
    asm("vdivps {%2, %1, %0|%0, %1, %2}" : "=v"(a) : "v"(a), "v"(b));
    return a;
  }
#endif
  return rounded(a / b);
}

// A register from memory, and back. Back ends convert what is common; narrower types beside doubles go lane by lane.
template <class T, class Stored>
inline constexpr bool kConvertsByLane =
    std::is_same_v<T, double> && !std::is_same_v<Stored, double> && !std::is_same_v<Stored, std::int32_t>;

template <class T, class Stored>
ACTMATH_NATIVE typename Simd<T>::Reg load_register(const Stored* p) {
  if constexpr (kConvertsByLane<T, Stored>) {
    T lanes[Simd<T>::kLanes];
    for (int i = 0; i < Simd<T>::kLanes; ++i) lanes[i] = double{load_scalar<Stored>(p + i)};
    return Simd<T>::load(lanes, lanes);
  } else if constexpr (std::is_same_v<Stored, bool>) {
    return Simd<T>::at_most(Simd<T>::load(p, static_cast<const std::uint8_t*>(nullptr)), Simd<T>::splat(1));
  } else if constexpr (std::is_same_v<T, Stored>) {
    return opaque(Simd<T>::load(p, p));  // or GCC loads again at each use
  } else {
    return Simd<T>::load(p, p);
  }
}

template <class T, class Stored>
ACTMATH_NATIVE void store_register(Stored* p, typename Simd<T>::Reg a) {
  if constexpr (kConvertsByLane<T, Stored>) {
    T lanes[Simd<T>::kLanes];
    Simd<T>::store(lanes, a, static_cast<T*>(nullptr));
    for (int i = 0; i < Simd<T>::kLanes; ++i) store_rounded<Stored>(p + i, lanes[i]);
  } else {
    Simd<T>::store(p, a, p);
  }
}

template <class T, class Registers>
struct Pack;

template <class T, int N>
using Vec = Pack<T, MakeIndices<N / Simd<T>::kLanes>>;

// The back end as a type, for code that is written once for all.
struct Backend {
  static constexpr bool kFuses = kHasFma;
  static constexpr bool kScales = kHasLdexp;
  static constexpr int kRegisterCount = kRegisters;
  template <class T>
  static constexpr int kLanes = Simd<T>::kLanes;
  template <class T, int N>
  using Lanes = Vec<T, N>;

  // Body::run, compiled for this back end. Nothing that it writes changes its parameters.
  template <class Body, class Parameters, class... Arguments>
  static ACTMATH_KERNEL void kernel(const Parameters* ACTMATH_RESTRICT parameters, Arguments... arguments) {
    Body::run(parameters, arguments...);
  }
};

// Marks a list of registers.
struct Tag {};
using ThisBackend = Backend;

// Pack, Mask and Bits have copy constructors so that a call which is not inlined passes them in memory. In registers,
// GCC would lose their upper lanes. Those copies go register by register, or GCC leaves them on the stack.
template <class T, int... K>
struct Pack<T, Indices<K...>> {
  using Backend = ThisBackend;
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

    template <class... Parts>
    ACTMATH_VEC_OP Mask(Tag /*unused*/, Parts... parts) : r{parts...} {}
    ACTMATH_FORCE_INLINE Mask() {}  // NOLINT(modernize-use-equals-default): as in Pack
    ACTMATH_FORCE_INLINE Mask(const Mask& a) : r{a.r[K]...} {}
    ACTMATH_FORCE_INLINE Mask& operator=(const Mask& a) {  // NOLINT(bugprone-unhandled-self-assignment)
      ((r[K] = a.r[K]), ...);
      return *this;
    }

    friend ACTMATH_VEC_OP Mask operator&(const Mask& a, const Mask& b) { return {Tag{}, Part(a.r[K] & b.r[K])...}; }
    friend ACTMATH_VEC_OP Mask operator|(const Mask& a, const Mask& b) { return {Tag{}, Part(a.r[K] | b.r[K])...}; }
    friend ACTMATH_VEC_OP Mask operator!(const Mask& a) { return {Tag{}, Part(~a.r[K])...}; }
    friend ACTMATH_VEC_OP bool all(const Mask& a) { return S::all(Part((a.r[K] & ...))); }
  };

  // The lanes as unsigned integers.
  struct Bits {
    typename S::Bits r[sizeof...(K)];

    template <class... Parts>
    ACTMATH_VEC_OP Bits(Tag /*unused*/, Parts... parts) : r{parts...} {}
    ACTMATH_FORCE_INLINE Bits() {}  // NOLINT(modernize-use-equals-default): as in Pack
    ACTMATH_FORCE_INLINE Bits(const Bits& a) : r{a.r[K]...} {}
    ACTMATH_FORCE_INLINE Bits& operator=(const Bits& a) {  // NOLINT(bugprone-unhandled-self-assignment)
      ((r[K] = a.r[K]), ...);
      return *this;
    }

    friend ACTMATH_VEC_OP Bits operator+(const Bits& a, const Bits& b) { return {Tag{}, (a.r[K] + b.r[K])...}; }
    friend ACTMATH_VEC_OP Bits operator-(const Bits& a, const Bits& b) { return {Tag{}, (a.r[K] - b.r[K])...}; }
    friend ACTMATH_VEC_OP Bits operator&(const Bits& a, const Bits& b) { return {Tag{}, (a.r[K] & b.r[K])...}; }
    friend ACTMATH_VEC_OP Bits operator|(const Bits& a, const Bits& b) { return {Tag{}, (a.r[K] | b.r[K])...}; }
    friend ACTMATH_VEC_OP Bits operator^(const Bits& a, const Bits& b) { return {Tag{}, (a.r[K] ^ b.r[K])...}; }
    friend ACTMATH_VEC_OP Bits operator+(const Bits& a, Word b) { return {Tag{}, (a.r[K] + b)...}; }
    friend ACTMATH_VEC_OP Bits operator&(const Bits& a, Word b) { return {Tag{}, (a.r[K] & b)...}; }
    friend ACTMATH_VEC_OP Bits operator|(const Bits& a, Word b) { return {Tag{}, (a.r[K] | b)...}; }
    friend ACTMATH_VEC_OP Bits operator^(const Bits& a, Word b) { return {Tag{}, (a.r[K] ^ b)...}; }
    friend ACTMATH_VEC_OP Bits operator<<(const Bits& a, int n) { return {Tag{}, (a.r[K] << n)...}; }
    friend ACTMATH_VEC_OP Bits operator>>(const Bits& a, int n) { return {Tag{}, (a.r[K] >> n)...}; }
    // The larger of each two 32-bit words.
    friend ACTMATH_VEC_OP Bits max_words(const Bits& a, const Bits& b) {
      return {Tag{}, S::max_words(a.r[K], b.r[K])...};
    }
    // Whether no lane is above `limit`, with one comparison for all registers. Of a double, only the upper word counts.
    friend ACTMATH_VEC_OP bool all_at_most(const Bits& a, T limit) {
      const auto bound = typename S::Bits{} + (bit_cast<Word>(limit) | (Format<T>::kSingle ? 0 : 0xffffffff));
      auto top = bound;
      ((top = S::max_words(top, a.r[K])), ...);
      return S::all(S::same(top, bound));
    }
    // Whether no lane has a bit of `mask`.
    friend ACTMATH_VEC_OP bool none_has(const Bits& a, Word mask) {
      return S::all(S::same((a.r[K] | ...) & mask, typename S::Bits{}));
    }
    friend ACTMATH_VEC_OP Pack lookup(const T (&table)[8], const Bits& a) {
      return {Tag{}, S::lookup(table, a.r[K])...};
    }
    friend ACTMATH_VEC_OP Pack from_bits(const Bits& a) { return {Tag{}, reinterpret<Reg>(a.r[K])...}; }
  };

  Reg r[sizeof...(K)];

  ACTMATH_FORCE_INLINE Pack() {}  // NOLINT(modernize-use-equals-default): even {} leaves the lanes unset
  ACTMATH_FORCE_INLINE Pack(const Pack& a) : r{a.r[K]...} {}
  ACTMATH_FORCE_INLINE Pack& operator=(const Pack& a) {  // NOLINT(bugprone-unhandled-self-assignment)
    ((r[K] = a.r[K]), ...);
    return *this;
  }
  ACTMATH_VEC_OP Pack(T x) : r{(static_cast<void>(K), S::splat(x))...} {}
  template <class... Regs>
  ACTMATH_VEC_OP Pack(Tag /*unused*/, Regs... regs) : r{regs...} {}

  friend ACTMATH_VEC_OP Bits bits(const Pack& a) { return {Tag{}, reinterpret<typename S::Bits>(a.r[K])...}; }

  // GCC would fuse a product into a later sum and Clang would not, so a product is always opaque.
  friend ACTMATH_VEC_OP Pack operator*(const Pack& a, const Pack& b) { return {Tag{}, opaque(a.r[K] * b.r[K])...}; }
  friend ACTMATH_VEC_OP Pack operator+(const Pack& a, const Pack& b) { return {Tag{}, rounded(a.r[K] + b.r[K])...}; }
  friend ACTMATH_VEC_OP Pack operator-(const Pack& a, const Pack& b) { return {Tag{}, rounded(a.r[K] - b.r[K])...}; }
  friend ACTMATH_VEC_OP Pack operator/(const Pack& a, const Pack& b) { return {Tag{}, quotient<T>(a.r[K], b.r[K])...}; }
  friend ACTMATH_VEC_OP Pack operator-(const Pack& a) { return {Tag{}, -a.r[K]...}; }
  friend ACTMATH_VEC_OP Pack fma(const Pack& a, const Pack& b, const Pack& c) {
    return {Tag{}, rounded(S::fma(a.r[K], b.r[K], c.r[K]))...};
  }
  friend ACTMATH_VEC_OP Pack exact_fma(const Pack& a, const Pack& b, const Pack& c) {
    return {Tag{}, rounded(S::exact_fma(a.r[K], b.r[K], c.r[K]))...};
  }
  // Rounds once on every back end, however slowly.
  friend ACTMATH_VEC_OP Pack strict_fma(const Pack& a, const Pack& b, const Pack& c) {
    if constexpr (kHasFma) return fma(a, b, c);
    T lanes[3][kLanes];
    a.store(lanes[0]), b.store(lanes[1]), c.store(lanes[2]);
    for (int i = 0; i < kLanes; ++i) lanes[0][i] = fused(lanes[0][i], lanes[1][i], lanes[2][i]);
    return load(lanes[0]);
  }
  // A NaN in `a` comes out; `b` is never NaN. Which of two zeros comes out differs between back ends.
  friend ACTMATH_VEC_OP Pack at_most(const Pack& a, const Pack& b) { return {Tag{}, S::at_most(a.r[K], b.r[K])...}; }
  friend ACTMATH_VEC_OP Pack at_least(const Pack& a, const Pack& b) { return {Tag{}, S::at_least(a.r[K], b.r[K])...}; }
  friend ACTMATH_VEC_OP Pack clamp(const Pack& a, const Pack& low, const Pack& high) {
    return at_most(at_least(a, low), high);
  }
  friend ACTMATH_VEC_OP Pack sqrt(const Pack& a) { return {Tag{}, S::sqrt(a.r[K])...}; }
  friend ACTMATH_VEC_OP Pack round(const Pack& a) { return {Tag{}, S::round(a.r[K])...}; }
  friend ACTMATH_VEC_OP Pack ldexp(const Pack& a, const Pack& n) { return {Tag{}, S::ldexp(a.r[K], n.r[K])...}; }
  friend ACTMATH_VEC_OP Pack abs(const Pack& a) { return from_bits(bits(a) & ~Format<T>::kSign); }
  friend ACTMATH_VEC_OP Pack minus_abs(const Pack& a) { return from_bits(bits(a) | Format<T>::kSign); }
  // a, negated where b has its sign bit set.
  friend ACTMATH_VEC_OP Pack flip_sign(const Pack& a, const Pack& b) {
    return from_bits(bits(a) ^ (bits(b) & Format<T>::kSign));
  }

  friend ACTMATH_VEC_OP Mask operator<(const Pack& a, const Pack& b) { return {Tag{}, S::less(a.r[K], b.r[K])...}; }
  friend ACTMATH_VEC_OP Mask operator<=(const Pack& a, const Pack& b) {
    return {Tag{}, S::less_equal(a.r[K], b.r[K])...};
  }
  friend ACTMATH_VEC_OP Mask operator==(const Pack& a, const Pack& b) { return {Tag{}, S::equal(a.r[K], b.r[K])...}; }
  friend ACTMATH_VEC_OP Mask is_number(const Pack& a) { return {Tag{}, S::equal(a.r[K], a.r[K])...}; }
  // A mask of which all() holds just if there is no NaN. One comparison serves two registers.
  friend ACTMATH_VEC_OP Mask pairs_without_nan(const Pack& a) {
    return {Tag{}, S::ordered(a.r[K & -2], a.r[smaller(K | 1, kCount - 1)])...};
  }
  friend ACTMATH_VEC_OP Mask operator>(const Pack& a, const Pack& b) { return b < a; }
  friend ACTMATH_VEC_OP Mask operator>=(const Pack& a, const Pack& b) { return b <= a; }
  friend ACTMATH_VEC_OP Pack select(const Mask& m, const Pack& a, const Pack& b) {
    return {Tag{}, S::select(m.r[K], a.r[K], b.r[K])...};
  }
  // a in the lanes of the mask and +0 in the others, and the reverse.
  friend ACTMATH_VEC_OP Pack only_where(const Mask& m, const Pack& a) {
    if constexpr (std::is_same_v<typename S::Mask, typename S::Bits>) {
      return from_bits(Bits(Tag{}, m.r[K]...) & bits(a));
    } else {
      return select(m, a, 0);
    }
  }
  friend ACTMATH_VEC_OP Pack zero_where(const Mask& m, const Pack& a) {
    if constexpr (std::is_same_v<typename S::Mask, typename S::Bits>) {
      return from_bits(Bits(Tag{}, and_not(m.r[K], reinterpret<typename S::Bits>(a.r[K]))...));
    } else {
      return select(m, 0, a);
    }
  }

  // a where `sign` has its sign bit set, and b elsewhere. It leaves the multipliers free, which a comparison may not.
  friend ACTMATH_VEC_OP Pack select_by_sign(const Pack& sign, const Pack& a, const Pack& b) {
    return {Tag{}, S::select_by_sign(sign.r[K], a.r[K], b.r[K])...};
  }

  // `at(i)` is the index of the element that lane i takes; each register's lanes are neighbours.
  template <class Stored, class At>
  static ACTMATH_VEC_OP Pack load(const void* p, const At& at) {
    const auto* const stored = static_cast<const Stored*>(p);
    return {Tag{}, load_register<T>(stored + at(K * S::kLanes))...};
  }
  template <class Stored, class At>
  ACTMATH_VEC_OP void store(void* p, const At& at) const {
    (store_register<T>(static_cast<Stored*>(p) + at(K * S::kLanes), r[K]), ...);
  }
  // Where registers overlap, a load of the first one then finds it in one store.
  template <class At>
  ACTMATH_VEC_OP void store_backwards(void* p, const At& at) const {
    (store_register<T>(static_cast<T*>(p) + at((kCount - 1 - K) * S::kLanes), r[kCount - 1 - K]), ...);
  }
  static ACTMATH_VEC_OP Pack load(const T* p) { return {Tag{}, S::load(p + K * S::kLanes, p)...}; }
  ACTMATH_VEC_OP void store(T* p) const { (S::store(p + K * S::kLanes, r[K], p), ...); }

  // One register from `count` elements, or from the first ones if they are more than it holds, and back. Fewer elements
  // repeat to fill it: as two groups that overlap, or as the first, the middle and the last one. A register of more
  // than two groups must be filled.
  template <class Stored>
  static ACTMATH_VEC_OP Pack load_whole(const Stored* p) {
    return {Tag{}, load_register<T>(p)};
  }
  template <class Stored>
  static ACTMATH_VEC_OP Pack load_part(const Stored* p, Index count) {
    if constexpr (kHasParts) {
      if (!ACTMATH_LIKELY(count >= kLanes)) return load_fewer(p, count, MakeIndices<kLanes>{});
    }
    return load_whole(p);
  }
  template <class Stored>
  ACTMATH_VEC_OP void store_part(Stored* p, Index count) const {
    if constexpr (kHasParts) {
      if (!ACTMATH_LIKELY(count >= kLanes)) return store_fewer(p, count);
    }
    store_register<T>(p, r[0]);
  }

  static constexpr bool kHasParts = kLanes > 1 && kLanes <= 2 * S::kGroupLanes;

  template <class Stored, int... kLane>
  static ACTMATH_VEC_OP Pack load_fewer(const Stored* p, Index count, Indices<kLane...> lanes) {
    if constexpr (std::is_same_v<Stored, T>) {
      if (count >= S::kGroupLanes) return {Tag{}, S::load_groups(p, count - S::kGroupLanes)};
      return {Tag{}, Reg{p[kLane % 4 == 0 ? 0 : kLane % 4 == 1 ? count >> 1 : count - 1]...}};
    } else {
      T wide[kLanes] = {};
      for (Index i = 0; i < smaller<Index>(count, kLanes); ++i) wide[i] = load_scalar<Stored>(p + i);
      return load_fewer(wide, count, lanes);
    }
  }
  template <class Stored>
  ACTMATH_VEC_OP void store_fewer(Stored* p, Index count) const {
    if constexpr (std::is_same_v<Stored, T>) {
      if (count >= S::kGroupLanes) return S::store_groups(p, count - S::kGroupLanes, r[0]);
      if constexpr (S::kGroupLanes == 4) p[count >> 1] = r[0][1], p[count - 1] = r[0][2];
      *p = first_lane();
    } else {
      T wide[kLanes] = {};
      store_fewer(wide, count);
      for (Index i = 0; i < smaller<Index>(count, kLanes); ++i) store_rounded<Stored>(p + i, wide[i]);
    }
  }

  [[nodiscard]] ACTMATH_VEC_OP T first_lane() const {
    if constexpr (S::kLanes > 1) {
      return r[0][0];
    } else {
      return r[0];
    }
  }

  // To and from the same lanes in the other type.
  template <class Floats>
  static ACTMATH_VEC_OP Pack widened(const Floats& a) {
    constexpr int kParts = kCount / Floats::kCount;
    return {Tag{}, S::widen(a.r[K / kParts], K % kParts)...};
  }
  template <class Doubles>
  static ACTMATH_VEC_OP Pack narrowed(const Doubles& a) {
    return {Tag{}, Doubles::S::narrow(a.r + K * (Doubles::kCount / kCount))...};
  }

  // One register, in each of these.
  template <class One>
  static ACTMATH_VEC_OP Pack repeated(const One& a) {
    return {Tag{}, (static_cast<void>(K), a.r[0])...};
  }

  // The registers of a wider Vec from `first` on.
  template <class Wide>
  static ACTMATH_VEC_OP Pack slice(const Wide& a, int first) {
    return {Tag{}, a.r[first + K]...};
  }

  // The sum of lanes of doubles. Each step adds the upper half to the lower, which is one order on every back end.
  [[nodiscard]] ACTMATH_VEC_OP T total() const {
    Reg a[] = {r[K]...};
    ACTMATH_UNROLL
    for (int half = kCount / 2; half > 0; half /= 2) {
      ACTMATH_UNROLL
      for (int k = 0; k < half; ++k) a[k] = rounded(a[k] + a[k + half]);
    }
    return S::sum(a[0]);
  }

  // The largest lane. A NaN may or may not come out.
  [[nodiscard]] ACTMATH_VEC_OP T largest() const {
    Reg top = r[0];
    ((top = K == 0 ? top : S::at_least(top, r[K])), ...);
    T lanes[S::kLanes];
    S::store(lanes, top, static_cast<T*>(nullptr));
    for (int group = S::kGroupLanes; group < S::kLanes; group += S::kGroupLanes) {
      top = S::at_least(top, S::load_groups(lanes + group, 0));
    }
    if constexpr (S::kGroupLanes > 1) {
      for (int left = S::kGroupLanes; left > 1; left /= 2)
        top = S::at_least(S::zip_low(top, top), S::zip_high(top, top));
      return top[0];
    } else {
      return top;
    }
  }
};
