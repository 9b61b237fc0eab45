// How a kernel reads and writes a span of a line: whole registers, or the part of one that ends the line.
#pragma once

#include "../simd/vec.hpp"
#include "tile.hpp"

ACTMATH_BEGIN_DETAIL

// Integer operands. Those of 32 bits are exact as doubles; those of 64 keep their bits.
template <class Integer, class D>
struct Integers {
  D lanes;
};

// The elements from `first` on, in the lanes of a V. With kIsPartial there are only `count`, unless that is more.
// With kInAnyOrder, all operands are of bfloat16, and the lanes may hold them in whichever order is fastest.
template <class V, bool kIsPartial, bool kInAnyOrder = false>
struct Span {
  using T = typename V::Lane;

  Index first;
  Index count = V::kLanes;

  template <class S, class Lanes = V>
  [[nodiscard]] ACTMATH_INLINE Lanes load(const Byte* line) const {
    const S* const p = reinterpret_cast<const S*>(line) + first;
    if constexpr (kInAnyOrder) return Lanes::load_even_and_odd(p);
    if constexpr (kIsPartial) return Lanes::load_part(p, count);
    return Lanes::load_whole(p);
  }

  template <class S>
  ACTMATH_INLINE void store(Byte* line, const V& value) const {
    S* const p = reinterpret_cast<S*>(line) + first;
    if constexpr (kInAnyOrder) return value.store_even_and_odd(p);
    if constexpr (kIsPartial) return value.store_part(p, count);
    value.store_whole(p);
  }

  // Reads input i, whose elements have the type S.
  template <class S>
  [[nodiscard]] ACTMATH_INLINE auto read(const Byte* line, bool is_constant, [[maybe_unused]] const Modes& modes,
                                         [[maybe_unused]] int i) const {
    if constexpr (std::is_integral_v<S> && !kIsMask<S>) {
      using D = Doubles<V>;
      using Raw = std::conditional_t<sizeof(S) == 4, std::int32_t, double>;
      if (is_constant) return Integers<S, D>{scalar::Simd<double>::load(line, static_cast<Raw*>(nullptr))};
      return Integers<S, D>{load<Raw, D>(line)};
    } else {
      if (ACTMATH_LIKELY(!is_constant)) return load<S>(line);
      if constexpr (!std::is_same_v<S, T> && !kIsMask<S>) {
        if (modes.rounded_numbers.contains(i)) return V(static_cast<T>(unrounded_number(line)));
      }
      return V(load_scalar<S>(line));
    }
  }

  // Overwrites output i. One that is irregular is skipped or added to, and with kMaySum can be a sum.
  template <class S, bool kMaySum>
  ACTMATH_INLINE void write(Byte* line, bool is_irregular, const Modes& modes, int i, const V& value) const {
    V result = value;
    if (!ACTMATH_LIKELY(!is_irregular)) {
      if (!modes.added.contains(i)) return;
      if constexpr (kMaySum && !std::is_same_v<S, T>) {
        if (modes.summed.contains(i)) return store<T>(line, load<T>(line) + value);
      }
      result = load<S>(line) + value;
    }
    store<S>(line, result);
  }

  // The lanes that hold an element before `end`.
  [[nodiscard]] ACTMATH_HIDDEN ACTMATH_INLINE auto lanes_before(Index end) const {
    static constexpr T kCounting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    static_assert(V::kLanes <= 16);
    return V::load(kCounting) < static_cast<T>(end - first);
  }

  // The terms of a sum along the line, in which the lanes that repeat an element must add nothing.
  [[nodiscard]] ACTMATH_INLINE V without_repeats(const V& terms) const {
    if constexpr (kIsPartial && V::kLanes > 1) {
      if (!ACTMATH_LIKELY(count >= V::kLanes)) return only_where(lanes_before(first + count), terms);
    }
    return terms;
  }
};

ACTMATH_END_DETAIL
