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

// A register from memory, and back. Back ends convert what is common. Narrower types beside doubles go lane by lane,
// except for the bytes of a mask on x86.
template <class T, class Stored>
inline constexpr bool kConvertsByLane = std::is_same_v<T, double> && !std::is_same_v<Stored, double> &&
                                        !std::is_same_v<Stored, std::int32_t> && !(kHasPartialMoves && kIsMask<Stored>);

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

// Floats whose upper halves are rounded to bfloat16, unless they are NaN. AVX-512 has a shorter way of its own.
template <class Words>
ACTMATH_NATIVE Words rounded_at_bit_16(Words word) {
  return ACTMATH_ROUND_AT_BIT(word, 16);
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
    a.store(lanes[0]);
    b.store(lanes[1]);
    c.store(lanes[2]);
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

  // These take the bits of floats for signed integers. The portable back end lacks them.
  friend ACTMATH_VEC_OP Pack min_as_integers(const Pack& a, const Pack& b) {
    return {Tag{}, S::min_as_integers(a.r[K], b.r[K])...};
  }
  friend ACTMATH_VEC_OP Mask below_as_integers(const Pack& a, const Pack& b) {
    return {Tag{}, S::below_as_integers(a.r[K], b.r[K])...};
  }

  // a where `sign` has its sign bit set, and b elsewhere. It leaves the multipliers free, which a comparison may not.
  friend ACTMATH_VEC_OP Pack select_by_sign(const Pack& sign, const Pack& a, const Pack& b) {
    return {Tag{}, S::select_by_sign(sign.r[K], a.r[K], b.r[K])...};
  }

  static ACTMATH_VEC_OP Pack load(const T* p) { return {Tag{}, S::load(p + K * S::kLanes, p)...}; }
  ACTMATH_VEC_OP void store(T* p) const { (S::store(p + K * S::kLanes, r[K], p), ...); }

  // The same for elements of any type, which are converted.
  template <class Stored>
  static ACTMATH_VEC_OP Pack load_whole(const Stored* p) {
    return {Tag{}, load_register<T>(p + K * S::kLanes)...};
  }
  template <class Stored>
  ACTMATH_VEC_OP void store_whole(Stored* p) const {
    (store_register<T>(p + K * S::kLanes, r[K]), ...);
  }

  // Elements of bfloat16 in another order, which takes no shuffle: of each two registers, the first holds the even
  // elements and the second the odd ones.
  static ACTMATH_VEC_OP Pack load_even_and_odd(const Eigen::bfloat16* p) {
    const typename S::Bits pairs[] = {
        reinterpret<typename S::Bits>(S::load(p + K / 2 * 2 * S::kLanes, static_cast<const T*>(nullptr)))...};
    return {Tag{}, reinterpret<Reg>(K % 2 == 0 ? pairs[K] << 16 : pairs[K] & 0xffff0000U)...};
  }
  ACTMATH_VEC_OP void store_even_and_odd(Eigen::bfloat16* p) const {
    Bits rounded(Tag{}, rounded_at_bit_16(reinterpret<typename S::Bits>(r[K]))...);
    if (!ACTMATH_LIKELY(all(pairs_without_nan(*this))))
      rounded = bits(select(is_number(*this), from_bits(rounded), from_bits(bits(*this) | 0x400000U)));
    ACTMATH_UNROLL
    for (int k = 0; k < kCount; k += 2) {
      const auto pairs = (rounded.r[k] >> 16) | (rounded.r[k + 1] & 0xffff0000U);
      S::store(p + k * S::kLanes, reinterpret<Reg>(pairs), static_cast<T*>(nullptr));
    }
  }

  // The same for `count` elements, of which there is at least one. Further lanes repeat the last element, so that they
  // raise no floating-point flag of their own. No memory is touched beyond the elements.
  template <class Stored>
  static ACTMATH_VEC_OP Pack load_part(const Stored* p, Index count) {
    if (kLanes == 1 || ACTMATH_LIKELY(count >= kLanes)) return load_whole(p);
    if constexpr (kHasPartialMoves && std::is_same_v<Stored, T> && kCount <= 2) {
      const Reg last = S::splat(p[count - 1]);
      return {Tag{}, S::load_first(p + K * S::kLanes, count - K * S::kLanes, last)...};
    } else if constexpr (kHasPartialMoves && sizeof(Stored) <= 2) {
      return {Tag{}, load_narrow(p, count, smaller<Index>(K * S::kLanes, count - 1))...};
    } else {
      alignas(Stored) unsigned char lanes[kLanes][sizeof(Stored)];
      for (Index lane = 0; lane < kLanes; lane = opaque_to_optimiser(lane + 1)) {
        std::memcpy(lanes[lane], p + smaller(lane, count - 1), sizeof(Stored));
      }
      return load_whole(reinterpret_cast<const Stored*>(lanes));
    }
  }
  // One register of load_part for elements of one or two bytes. It starts at the element `first`.
  template <class Stored>
  static ACTMATH_NATIVE Reg load_narrow(const Stored* p, Index count, Index first) {
    alignas(Reg) unsigned char lanes[sizeof(Reg)];
    spread_narrow(lanes, p + first, smaller<Index>(count - first, S::kLanes));
    return load_register<T>(reinterpret_cast<const Stored*>(lanes));
  }
  // One register, which holds kElements elements over and over.
  template <int kElements, int... kLane>
  static ACTMATH_VEC_OP Pack load_repeating(const T* p, Indices<kLane...> /*unused*/) {
    const T lanes[] = {p[kLane % kElements]...};
    return load_whole(lanes);
  }
  template <class Stored>
  ACTMATH_VEC_OP void store_part(Stored* p, Index count) const {
    if (kLanes == 1 || ACTMATH_LIKELY(count >= kLanes)) return store_whole(p);
    if constexpr (kHasPartialMoves && std::is_same_v<Stored, T> && kCount <= 2) {
      const bool fills_one = kCount == 2 && count > S::kLanes;
      if (fills_one) S::store(p, r[0], p);
      S::store_first(p + (fills_one ? S::kLanes : 0), count - (fills_one ? S::kLanes : 0),
                     fills_one ? r[kCount - 1] : r[0]);
    } else {
      alignas(Stored) unsigned char lanes[kLanes][sizeof(Stored)];
      store_whole(reinterpret_cast<Stored*>(lanes));
      if constexpr (kHasPartialMoves && sizeof(Stored) == 2 && std::is_same_v<T, float>) {
        ACTMATH_UNROLL
        for (int first = 0; first < kLanes; first += S::kLanes) {
          if (first < count) store_narrow(p + first, lanes[first], smaller<Index>(count - first, S::kLanes));
        }
      } else {
        // The index is hidden, or the compiler would call memcpy and spill all registers around it.
        for (Index lane = 0; lane < count; lane = opaque_to_optimiser(lane + 1)) {
          std::memcpy(static_cast<void*>(p + lane), lanes[lane], sizeof(Stored));
        }
      }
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
  // These registers without the first, and then one more.
  template <class One>
  [[nodiscard]] ACTMATH_VEC_OP Pack followed_by(const One& a) const {
    return {Tag{}, (K + 1 < kCount ? r[(K + 1) % kCount] : a.r[0])...};
  }
  // The registers of a wider Vec from `first` on.
  template <class Wide>
  static ACTMATH_VEC_OP Pack slice(const Wide& a, int first) {
    return {Tag{}, a.r[first + K]...};
  }

  // Lanes are joined by halves: each step joins the upper half to the lower, which is one order on every back end. They
  // are added, or with kMax the larger is taken, and then a NaN may or may not come out.
  template <bool kMax>
  static ACTMATH_NATIVE Reg join(Reg a, Reg b) {
    if constexpr (kMax) return S::at_least(a, b);
    return rounded(a + b);
  }
  template <bool kMax, int kRegisterCount>
  static ACTMATH_NATIVE Reg join_all(Reg (&a)[kRegisterCount]) {
    ACTMATH_UNROLL
    for (int half = kRegisterCount / 2; half > 0; half /= 2) {
      ACTMATH_UNROLL
      for (int k = 0; k < half; ++k) a[k] = join<kMax>(a[k], a[k + half]);
    }
    return a[0];
  }
  // Joins each register's segments of lanes. The registers lie `stride` elements apart, and each fills one segment.
  template <bool kMax>
  static ACTMATH_NATIVE Reg join_segments(const T* p, Index stride) {
    Reg segments[S::kLanes / S::kSegmentLanes];
    ACTMATH_UNROLL
    for (int k = 0; k < S::kLanes / S::kSegmentLanes; ++k)
      segments[k] = S::load_segments(p + k * S::kSegmentLanes, stride);
    return join_all<kMax>(segments);
  }

  // The registers, joined into one.
  template <bool kMax>
  [[nodiscard]] ACTMATH_VEC_OP Pack<T, Indices<0>> joined_registers() const {
    Reg all[] = {r[K]...};
    return {Tag{}, join_all<kMax>(all)};
  }
  // All lanes joined, in every lane of one register.
  template <bool kMax>
  [[nodiscard]] ACTMATH_VEC_OP Pack<T, Indices<0>> joined_lanes() const {
    Reg a = joined_registers<kMax>().r[0];
    if constexpr (S::kLanes > S::kSegmentLanes) {
      T lanes[S::kLanes];
      S::store(lanes, a, lanes);
      a = join_segments<kMax>(lanes, 0);
    }
    if constexpr (S::kSegmentLanes > 1) {
      ACTMATH_UNROLL
      for (int left = S::kSegmentLanes; left > 1; left /= 2) a = join<kMax>(S::zip_low(a, a), S::zip_high(a, a));
    }
    return {Tag{}, a};
  }
  // Takes as many registers as one has lanes. Lane k of the result is register k's lanes, joined.
  template <bool kMax>
  static ACTMATH_VEC_OP Pack joined_rows(const T* registers) {
    Reg rows[S::kSegmentLanes];
    ACTMATH_UNROLL
    for (int k = 0; k < S::kSegmentLanes; ++k) {
      rows[k] = join_segments<kMax>(registers + k * kLanes, S::kSegmentLanes * kLanes);
    }
    if constexpr (S::kSegmentLanes > 1) {
      ACTMATH_UNROLL
      for (int half = S::kSegmentLanes / 2; half > 0; half /= 2) {
        ACTMATH_UNROLL
        for (int k = 0; k < half; ++k) {
          rows[k] = join<kMax>(S::zip_low(rows[k], rows[k + half]), S::zip_high(rows[k], rows[k + half]));
        }
      }
    }
    return {Tag{}, rows[0]};
  }
  // The sum of all lanes of doubles.
  [[nodiscard]] ACTMATH_VEC_OP T total() const { return S::sum(joined_registers<false>().r[0]); }
};
