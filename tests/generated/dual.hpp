// A row of dual numbers, with all that a formula may use, so that one lambda is both a formula and its reference.
#pragma once

#include <cmath>
#include <valarray>

namespace test::dual {

using Numbers = std::valarray<double>;

// The length of every row.
inline constexpr std::size_t kLength = 37;

struct Row {
  Numbers value, tangent;

  Row(double constant = 0) : value(constant, kLength), tangent(0.0, kLength) {}
  Row(Numbers values, Numbers tangents) : value(std::move(values)), tangent(std::move(tangents)) {}
};

// f(a), where `slope` is f'(a).
inline Row chained(const Row& a, const Numbers& f, const Numbers& slope) { return {f, slope * a.tangent}; }

inline Row operator+(const Row& a, const Row& b) { return {a.value + b.value, a.tangent + b.tangent}; }
inline Row operator-(const Row& a, const Row& b) { return {a.value - b.value, a.tangent - b.tangent}; }
inline Row operator-(const Row& a) { return 0 - a; }
inline Row operator*(const Row& a, const Row& b) {
  return {a.value * b.value, a.tangent * b.value + a.value * b.tangent};
}
inline Row operator/(const Row& a, const Row& b) { return a * chained(b, 1.0 / b.value, -1.0 / (b.value * b.value)); }
inline Row fma(const Row& a, const Row& b, const Row& c) { return a * b + c; }

inline std::valarray<bool> operator>(const Row& a, const Row& b) { return a.value > b.value; }
inline Row select(const std::valarray<bool>& condition, const Row& a, Row b) {
  for (std::size_t i = 0; i < kLength; ++i) {
    if (condition[i]) b.value[i] = a.value[i], b.tangent[i] = a.tangent[i];
  }
  return b;
}
inline Row maximum(const Row& a, const Row& b) { return select(a > b, a, select(b > a, b, (a + b) * 0.5)); }
inline Row minimum(const Row& a, const Row& b) { return -maximum(-a, -b); }
inline Row abs(const Row& a) { return maximum(a, -a); }
inline Row stop_gradient(const Row& a) { return {a.value, 0.0 * a.value}; }
inline Row straight_through(const Row& a, const Row& b) { return {a.value, b.tangent}; }

inline Row exp(const Row& a) { return chained(a, std::exp(a.value), std::exp(a.value)); }
inline Row log(const Row& a) { return chained(a, std::log(a.value), 1.0 / a.value); }
inline Row log1p(const Row& a) { return log(1 + a); }
inline Row sqrt(const Row& a) { return chained(a, std::sqrt(a.value), 0.5 / std::sqrt(a.value)); }
inline Row rsqrt(const Row& a) { return 1 / sqrt(a); }
inline Row sin(const Row& a) { return chained(a, std::sin(a.value), std::cos(a.value)); }
inline Row cos(const Row& a) { return chained(a, std::cos(a.value), -std::sin(a.value)); }
inline Row tanh(const Row& a) {
  const Numbers y = std::tanh(a.value);
  return chained(a, y, 1.0 - y * y);
}
inline Row sigmoid(const Row& a) { return 0.5 + 0.5 * tanh(0.5 * a); }

// A row value stands in every element.
inline Row sum(const Row& a) { return {Numbers(a.value.sum(), kLength), Numbers(a.tangent.sum(), kLength)}; }
inline Row mean(const Row& a) { return sum(a) / double{kLength}; }
inline Row amax(const Row& a) {
  const Row ties = select(a.value == (a.value.max)(), 1, 0);
  return straight_through((a.value.max)(), sum(a * ties) / sum(ties));
}
inline Row log_sum_exp(const Row& a) { return log(sum(exp(a - amax(a)))) + amax(a); }

}  // namespace test::dual
