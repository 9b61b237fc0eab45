// Seeded inputs that are the same on every platform, and comparisons of bits.
#pragma once

#include <cfloat>
#include <random>
#include <vector>

#include "ops.hpp"

namespace test {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

template <class T>
using WordOf =
    std::conditional_t<sizeof(T) == 2, std::uint16_t, std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class T>
T from_bits(std::uint64_t word) {
  return Eigen::numext::bit_cast<T>(static_cast<WordOf<T>>(word));
}

// All NaNs count as one.
template <class T>
std::uint64_t bits_of(T x) {
  return std::isnan(static_cast<double>(x)) ? ~std::uint64_t{0} : Eigen::numext::bit_cast<WordOf<T>>(x);
}

template <class T>
T to(double x) {
  return static_cast<T>(static_cast<actmath::detail::ComputeOf<T>>(x));
}

// Eigen 3.4's epsilon() is wrong for half.
template <class T>
double epsilon_of() {
  return std::ldexp(1, 1 - std::numeric_limits<T>::digits);
}

template <class T>
const char* type_name() {
  return std::is_same_v<T, float>         ? "float"
         : std::is_same_v<T, double>      ? "double"
         : std::is_same_v<T, Eigen::half> ? "half"
                                          : "bfloat16";
}

// ARMv7 NEON flushes subnormals, and that platform has no type wider than double.
#ifdef __arm__
inline constexpr bool kArmv7 = true;
#else
inline constexpr bool kArmv7 = false;
#endif

#ifdef __MINGW32__
inline constexpr bool kMinGw = true;
#else
inline constexpr bool kMinGw = false;
#endif

// Its numbers come from integers and single roundings, so no compiler or libm can change them.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  int below(int limit) { return static_cast<int>(bits() % static_cast<std::uint64_t>(limit)); }
  double within(double limit) {
    return static_cast<double>(static_cast<std::int64_t>(bits()) / 1024) * 0x1p-53 * limit;
  }

  // What a network sees, away from the kinks at 0.
  template <class T>
  T ordinary(bool positive = false) {
    const double x = within(4);
    return to<T>(std::abs(x) < 0.125 ? 1.5 : positive ? std::abs(x) : x);
  }

  // Any finite number: any bits, around where e^x leaves the range, of any moderate size, or near 1.
  template <class T>
  T finite(int kind) {
    constexpr int kDigits = std::numeric_limits<T>::digits;
    if (kind == 0) return ordinary<T>();
    if (kind == 1) return to<T>(within(0.8 * std::numeric_limits<T>::max_exponent));
    const double unit = within(1);
    if (kind == 2) return to<T>(std::ldexp(unit, below(14) - 7));
    if (kind == 3) return to<T>(1 + std::ldexp(unit, -below(kDigits)));
    for (;;) {
      const T x = from_bits<T>(kind == 4 ? bits() : bits() % (std::uint64_t{1} << (kDigits + 2)));
      if (std::isfinite(static_cast<double>(x))) return x;
    }
  }
  static constexpr int kKinds = 6;

  // Ordinary numbers, of which about one in `rarity` gives way to an extreme or special one.
  template <class T>
  std::vector<T> mixed(Index count, bool positive, int rarity) {
    static constexpr double kSpecial[] = {0.0, -0.0, 1, -1, 2, -3, kInf, -kInf, kNaN};
    std::vector<T> values;
    for (Index i = 0; i < count; ++i) {
      const bool rare = rarity > 0 && below(rarity) == 0;
      values.push_back(!rare           ? ordinary<T>(positive)
                       : below(3) == 0 ? to<T>(kSpecial[below(9)])
                                       : finite<T>(below(kKinds)));
    }
    return values;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace test
