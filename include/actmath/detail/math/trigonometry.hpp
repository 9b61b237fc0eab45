// The sine and the cosine of any number, from |x| = n pi / 2 + r with |r| <= pi / 4, or barely more.
#pragma once

#include "coefficients.hpp"
#include "polynomial.hpp"
#include "scaling.hpp"

ACTMATH_BEGIN_DETAIL

// Up to here, pi / 2 in three parts leaves r all its digits, also for the x that are closest to a multiple of it.
template <class T>
inline constexpr T kModerateAngle = static_cast<T>(Format<T>::kSingle ? 0x1p17 : 0x1p26);

// Returns r for a larger, finite a, and sets `quadrant` to n modulo 4. This is the method of Payne and Hanek: a is an
// integer times 2^e, so only the bits of 2 / pi from 2^-e on count modulo 4, and 192 of them are enough.
inline double reduce_large_angle(double a, unsigned& quadrant) {
  using Table = Coefficients<double>;
  constexpr int kWords = 6;
  const auto word = bit_cast<std::uint64_t>(a);
  const std::uint64_t integer = (word & Format<double>::kFraction) | (Format<double>::kFraction + 1);
  const auto first_bit = static_cast<unsigned>(word >> 52) - 1075 + 62;  // the table starts with 64 zeros

  std::uint32_t product[kWords] = {};  // the lowest word first
  for (int half = 0; half < 2; ++half) {
    std::uint64_t carry = 0;
    for (int i = 0; i + half < kWords; ++i) {
      const std::uint32_t* const pair = Table::kTwoOverPiBits + first_bit / 32 + (kWords - 1 - i);
      const auto factor = static_cast<std::uint32_t>((std::uint64_t{pair[0]} << 32 | pair[1]) >> (32 - first_bit % 32));
      carry += (integer >> 32 * half & 0xffffffff) * factor + product[i + half];
      product[i + half] = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
  }

  // The top two bits are n, and the rest is a fraction. From one half on, it counts down from the next n.
  const bool rounds_up = (product[kWords - 1] >> 29 & 1U) != 0;
  quadrant = ((product[kWords - 1] >> 30) + (rounds_up ? 1 : 0)) & 3;
  double high = 0, low = 0, unit = 0x1p-190;
  for (int i = 0; i < kWords; ++i, unit *= 0x1p32) {
    const std::uint32_t digits = (rounds_up ? ~product[i] : product[i]) & (i == kWords - 1 ? 0x3fffffffU : ~0U);
    add_compensated(high, low, digits * unit);
  }
  using S = scalar::Simd<double>;  // the C library's fma is not exact with MinGW
  const double r =
      S::exact_fma(high, Table::kHalfPi[0], S::fma(high, Table::kHalfPi[1], scalar::opaque(low * Table::kHalfPi[0])));
  return rounds_up ? -r : r;
}

// Replaces r and n + kShifter in the lanes of `a` that are beyond kModerateAngle.
template <class T>
ACTMATH_NOINLINE void reduce_large_angles(const T* a, T* r, T* shifted, int lanes) {
  for (int i = 0; i < lanes; ++i) {
    if (is_finite(a[i]) && a[i] <= kModerateAngle<T>) continue;
    unsigned quadrant = 0;
    r[i] = is_finite(a[i]) ? static_cast<T>(reduce_large_angle(a[i], quadrant)) : quiet_nan<T>();
    shifted[i] = kShifter<T> + static_cast<T>(quadrant);
  }
}

template <class V>
struct SineAndCosine {
  V sine, cosine;
};

template <class V>
ACTMATH_INLINE SineAndCosine<V> sine_and_cosine(const V& x) {
  using T = typename V::Lane;
  using Table = Coefficients<T>;
  const bool moderate = ACTMATH_LIKELY(all_within(x, kModerateAngle<T> / 2));
  V a = abs(x);
  if (!moderate) a = at_most(a, kModerateAngle<T>);
  V shifted = fma(a, T(0.63661977236758134308), kShifter<T>);
  const V n = shifted - kShifter<T>;
  V r = fma(n, -Table::kHalfPi[2], exact_fma(n, -Table::kHalfPi[1], exact_fma(n, -Table::kHalfPi[0], a)));
  if (!moderate) {
    T lanes[3][V::kLanes];
    abs(x).store(lanes[0]);
    r.store(lanes[1]);
    shifted.store(lanes[2]);
    reduce_large_angles(lanes[0], lanes[1], lanes[2], V::kLanes);
    r = V::load(lanes[1]);
    shifted = V::load(lanes[2]);
  }
  const V square = floored_square(r);
  const V sine = fma(r, square * polynomial(square, Table::kSine), r);
  const V cosine = fma(square, polynomial(square, Table::kCosine), 1);

  // An odd n swaps the two. The sine is negative in the quadrants 2 and 3, and the cosine in 1 and 2.
  constexpr int kSignBit = 8 * sizeof(T) - 1;
  const auto odd = bits(shifted) << kSignBit, upper = bits(shifted) << (kSignBit - 1);
  return {flip_sign(select_by_sign(from_bits(odd), cosine, sine), from_bits(upper ^ bits(x))),
          flip_sign(select_by_sign(from_bits(odd), sine, cosine), from_bits(upper ^ odd))};
}

ACTMATH_END_DETAIL
