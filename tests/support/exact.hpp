// The ops by their definitions, for a type R that is wider than the one under test.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace test {

// A true value. Its error counts in units of the last place of `scale`, which is the value's magnitude unless terms
// cancel or the function is ill-conditioned.
template <class R>
struct Truth {
  R value, scale;

  Truth(R exact = 0, R floor = 0) : value(exact), scale(std::max(std::abs(exact), floor)) {}
};

template <class R>
struct Exact {
  Truth<R> y, dx, dw = {};
};

template <class R>
constexpr R kPi = static_cast<R>(3.14159265358979323846264338327950288L);

// x * sigmoid(u), where `rise` is x * du/dx.
template <class R>
Exact<R> times_sigmoid(R x, R u, R rise, R conditioning) {
  const R e = std::exp(-std::abs(u));
  const R s = (u < 0 ? e : 1) / (1 + e);
  const R slope = s + rise * (e / ((1 + e) * (1 + e)));
  return {{x * s, std::abs(x * s) * conditioning}, {slope, std::max(s, std::abs(slope)) * conditioning}};
}

template <class R>
Exact<R> exact_swish(R x, R beta) {
  return times_sigmoid<R>(x, beta * x, beta * x, 1);
}

template <class R>
Exact<R> exact_gelu_tanh(R x) {
  const R linear = std::sqrt(8 / kPi<R>) * x;
  const R cubic = linear * static_cast<R>(0.044715L) * x * x;
  return times_sigmoid(x, linear + cubic, linear + 3 * cubic, std::max<R>(1, -(linear + cubic)));
}

template <class R>
Exact<R> exact_gelu(R x) {
  const R below = std::erfc(-x * std::sqrt(R(0.5))) / 2;
  return {x * below, {below + x * std::exp(x * x / -2) / std::sqrt(2 * kPi<R>), below}};
}

template <class R>
Exact<R> exact_sigmoid(R x) {
  const R e = std::exp(-std::abs(x));
  return {(x < 0 ? e : 1) / (1 + e), e / ((1 + e) * (1 + e))};
}

template <class R>
Exact<R> exact_tanh(R x) {
  return {std::tanh(x), 4 * exact_sigmoid(2 * x).dx.value};
}

// gamma * (x > 0 ? x : alpha * (e^(x / period) - 1))
template <class R>
Exact<R> exact_elu(R x, R alpha, R gamma = 1, R period = 1) {
  if (x > 0) return {gamma * x, gamma};
  return {gamma * alpha * std::expm1(x / period), gamma * alpha / period * std::exp(x / period)};
}

template <class R>
Exact<R> exact_prelu(R x, R slope) {
  if (x > 0) return {x, R(1), R(0)};
  return {slope * x, slope, x};
}

template <class R>
Exact<R> exact_scalar_pow(R x, R e) {
  const R y = std::pow(x, e);
  const bool regular = x != 0 && std::isfinite(x);
  return {y, e == 0 ? 0 : regular ? e * (y / x) : e * std::pow(x, e - 1)};
}

template <class R>
Exact<R> exact_pow(R x, R e) {
  Exact<R> at = exact_scalar_pow(x, e);
  const bool vanishes = at.y.value == 0 || (x == 0 && e == 0);
  at.dw = x < 0 ? std::numeric_limits<R>::quiet_NaN() : vanishes ? 0 : at.y.value * std::log(std::abs(x));
  return at;
}

// The error of `got` in units of T's last place. An infinity stands for the first power of two beyond T's range.
template <class T, class R>
double ulp_error(T got, const Truth<R>& truth) {
  using Limits = std::numeric_limits<T>;
  const auto value = static_cast<R>(static_cast<double>(got));
  if (std::isnan(value) != std::isnan(truth.value)) return std::numeric_limits<double>::infinity();
  if (std::isnan(value) || value == truth.value) return 0;
  const R beyond = std::ldexp(R(1), Limits::max_exponent);
  const R distance = std::abs(std::clamp(value, -beyond, beyond) - std::clamp(truth.value, -beyond, beyond));
  const int exponent = std::clamp(std::ilogb(truth.scale), Limits::min_exponent - 1, Limits::max_exponent - 1);
  return static_cast<double>(std::ldexp(distance, Limits::digits - 1 - exponent));
}

}  // namespace test
