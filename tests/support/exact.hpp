// The ops by their definitions, for a type R that is wider than the one under test.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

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
  Truth<R> y, dx, dw = {}, ddx = {};
};

template <class R>
constexpr R kPi = static_cast<R>(3.14159265358979323846264338327950288L);

// The logistic function of u, its derivative, and tanh(u / 2), each without cancellation.
template <class R>
struct Logistic {
  R e, s, complement, slope, half_tanh;

  explicit Logistic(R u)
      : e(std::exp(-std::abs(u))),
        s((u < 0 ? e : 1) / (1 + e)),
        complement((u < 0 ? 1 : e) / (1 + e)),
        slope(s * complement),
        half_tanh(std::abs(u) < R(0.01) ? std::tanh(u / 2) : s - complement) {}
};

// x * sigmoid(u), where `rise` is du/dx and `bend` is x d^2u/dx^2.
template <class R>
Exact<R> times_sigmoid(R x, R u, R rise, R bend, bool u_is_rounded) {
  const Logistic<R> at(u);
  const R derivative = at.s + x * rise * at.slope;
  const R rising = at.slope * (2 * rise + bend);
  const R second = at.slope == 0 ? 0 : rising - at.slope * x * rise * rise * at.half_tanh;
  const R conditioning = u_is_rounded ? std::max<R>(1, -u) : 1;
  return {{x * at.s, std::abs(x * at.s) * conditioning},
          {derivative, std::max(at.s, std::abs(derivative)) * conditioning},
          {},
          {second, std::max(std::abs(rising), std::abs(second)) * (u_is_rounded ? std::max<R>(1, std::abs(u)) : 1)}};
}

template <class R>
Exact<R> exact_swish(R x, R beta) {
  return times_sigmoid<R>(x, beta * x, beta, 0, false);
}

template <class R>
Exact<R> exact_gelu_tanh(R x) {
  const R linear = std::sqrt(8 / kPi<R>);
  const R square = linear * static_cast<R>(0.044715L) * x * x;
  return times_sigmoid(x, x * (linear + square), linear + 3 * square, 6 * square, true);
}

template <class R>
Exact<R> exact_gelu(R x) {
  const R below = std::erfc(-x * std::sqrt(R(0.5))) / 2;
  const R density = std::exp(x * x / -2) / std::sqrt(2 * kPi<R>);
  return {x * below, {below + x * density, below}, {}, {density * (2 - x * x), 2 * density}};
}

template <class R>
Exact<R> exact_sigmoid(R x) {
  const Logistic<R> at(x);
  return {at.s, at.slope, {}, -at.slope * at.half_tanh};
}

template <class R>
Exact<R> exact_tanh(R x) {
  const Logistic<R> at(2 * x);
  return {at.half_tanh, 4 * at.slope, {}, -8 * at.slope * at.half_tanh};
}

// gamma * (x > 0 ? x : alpha * (e^(x / period) - 1))
template <class R>
Exact<R> exact_elu(R x, R alpha, R gamma = 1, R period = 1) {
  if (x > 0) return {gamma * x, gamma};
  const R derivative = gamma * alpha / period * std::exp(x / period);
  return {gamma * alpha * std::expm1(x / period), derivative, {}, derivative / period};
}

template <class R>
Exact<R> exact_softplus(R x, R beta) {
  const Logistic<R> at(beta * x);
  return {(beta * x > 0 ? x : 0) + std::log1p(at.e) / beta, at.s, {}, beta * at.slope};
}

// With s = sigmoid(x) and c = 1 - s, e^-softplus(x) is c.
template <class R>
Exact<R> exact_mish(R x) {
  const Logistic<R> at(x);
  const R divisor = 1 + at.complement * at.complement;
  const R t = at.s * (1 + at.complement) / divisor;
  const R rise = 4 * at.complement * at.slope / (divisor * divisor);
  return {x * t, {t + x * rise, t}, {}, {rise * (2 + x * (at.complement - 2 * t * at.s)), 2 * rise}};
}

template <class R>
Exact<R> exact_softsign(R x) {
  const R q = 1 / (1 + std::abs(x));
  return {x * q, q * q, {}, std::copysign(2 * q * q * q, -x)};
}

template <class R>
Exact<R> exact_exp(R x) {
  const R y = std::exp(x);
  return {y, y, {}, y};
}

template <class R>
Exact<R> exact_expm1(R x) {
  const R e = std::exp(x);
  return {std::expm1(x), e, {}, e};
}

template <class R>
Exact<R> exact_log1p(R x) {
  const R q = 1 / (1 + x);
  return {std::log1p(x), q, {}, -q * q};
}

template <class R>
Exact<R> exact_rsqrt(R x) {
  const R y = 1 / std::sqrt(x);
  return {y, y / x / -2, {}, y / x / x * R(0.75)};
}

template <class R>
Exact<R> exact_sin(R x) {
  const R y = std::sin(x);
  return {y, std::cos(x), {}, -y};
}

template <class R>
Exact<R> exact_cos(R x) {
  const R y = std::cos(x);
  return {y, -std::sin(x), {}, -y};
}

// x * x rounds, and the exponential would magnify that.
template <class R>
Exact<R> exact_erf(R x) {
  const R square = x * x, derivative = 2 / std::sqrt(kPi<R>) * std::exp(-square);
  const R corrected = derivative == 0 ? 0 : derivative * (1 - std::fma(x, x, -square));
  return {std::erf(x), corrected, {}, -2 * x * corrected};
}

template <class R>
Exact<R> exact_clip(R x, R low, R high) {
  return {std::clamp(x, low, high), R(x > low && x < high)};
}

// The derivative follows y as the computing type C holds it, so next to a kink it may be that of either side.
template <class C, class R>
Exact<R> exact_hard_sigmoid(R x, R alpha, R beta) {
  const R line = alpha * x + beta;
  const R terms = std::max(std::abs(alpha * x), std::abs(beta));
  const bool at_kink = std::min(std::abs(line), std::abs(line - 1)) <= terms * std::numeric_limits<C>::epsilon();
  const Truth<R> derivative(line > 0 && line < 1 ? alpha : 0,
                            at_kink ? std::abs(alpha) * 4 / std::numeric_limits<C>::epsilon() : 0);
  return {{std::clamp<R>(line, 0, 1), line > -1 && line < 2 ? terms : 0}, derivative};
}

template <class R>
Exact<R> exact_hard_swish(R x) {
  if (std::abs(x) >= 3) return {x > 0 ? x : 0, R(x > 0)};
  return {x * (x + 3) / 6, (2 * x + 3) / 6, {}, R(1) / 3};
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

// The gradient of Softmax or its logarithm under dy, where the probabilities are p.
template <class R>
std::vector<Truth<R>> exact_softmax_gradient(const std::vector<R>& p, const std::vector<R>& dy, bool log) {
  R sum = 0, size = 0;
  for (std::size_t i = 0; i < p.size(); ++i) {
    const R term = log ? dy[i] : p[i] * dy[i];
    sum += term, size += std::abs(term);
  }
  std::vector<Truth<R>> row;
  for (std::size_t i = 0; i < p.size(); ++i) {
    row.push_back(log ? Truth<R>{dy[i] - p[i] * sum, std::abs(dy[i]) + p[i] * size}
                      : Truth<R>{p[i] * (dy[i] - sum), p[i] * (std::abs(dy[i]) + size)});
  }
  return row;
}

// Softmax or its logarithm of one row `s`, with the gradient by s under dy.
template <class R>
std::vector<Exact<R>> exact_softmax(const std::vector<R>& s, const std::vector<R>& dy, bool log) {
  const auto top = std::max_element(s.begin(), s.end());
  R rest = 0, lost = 0;
  for (auto at = s.begin(); at != s.end(); ++at) {
    const R term = at == top ? 0 : std::exp(*at - *top), sum = rest + term;
    lost += (std::max(rest, term) - sum) + std::min(rest, term), rest = sum;
  }
  rest += lost;
  std::vector<R> p(s.size());
  std::transform(s.begin(), s.end(), p.begin(), [&](R value) { return std::exp(value - *top) / (1 + rest); });
  const auto gradient = exact_softmax_gradient(p, dy, log);
  std::vector<Exact<R>> row;
  for (std::size_t i = 0; i < s.size(); ++i) row.push_back({log ? s[i] - *top - std::log1p(rest) : p[i], gradient[i]});
  return row;
}

// The gradient by each logit, and the loss in the first y. With smoothing, terms of the gradient cancel.
template <class R>
std::vector<Exact<R>> exact_cross_entropy(const std::vector<R>& x, std::size_t target, R smoothing) {
  std::vector<Exact<R>> row = exact_softmax(x, x, true);
  const R share = smoothing / static_cast<R>(x.size());
  R loss = smoothing < 1 ? (smoothing - 1) * row[target].y.value : 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const R log = row[i].y.value, plain = i == target ? std::expm1(log) : std::exp(log);
    if (smoothing > 0) loss -= share * log;
    row[i].dx = {plain + (i == target ? smoothing : 0) - share, std::abs(plain) + (i == target ? smoothing : share)};
  }
  row[0].y = loss;
  return row;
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

// A norm of one row. `dw` is the row's term of dgain. The scales are those of docs/accuracy.md.
template <class R>
std::vector<Exact<R>> exact_norm(std::vector<R> x, const std::vector<R>& gain, const std::vector<R>& bias,
                                 const std::vector<R>& dy, R epsilon, bool centres) {
  const auto mean_of = [&](const auto& term) {
    R total = 0;
    for (std::size_t i = 0; i < x.size(); ++i) total += term(i);
    return total / static_cast<R>(x.size());
  };
  // The second pass takes off what rounding has left of the mean.
  for (int pass = 0; centres && pass < 2; ++pass) {
    const R mean = mean_of([&](std::size_t i) { return x[i]; });
    for (R& value : x) value -= mean;
  }
  const R r = 1 / std::sqrt(mean_of([&](std::size_t i) { return x[i] * x[i]; }) + epsilon);
  const auto g = [&](std::size_t i) { return dy[i] * gain[i]; };
  const R mean_g = centres ? mean_of(g) : 0;
  const R mean_gu = mean_of([&](std::size_t i) { return g(i) * x[i] * r; });
  const R rms_g = std::sqrt(mean_of([&](std::size_t i) { return g(i) * g(i); }));
  std::vector<Exact<R>> all;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const R u = x[i] * r;
    const R size = std::max<R>(std::abs(u), centres ? 1 : 0);
    all.push_back({{u * gain[i] + (centres ? bias[i] : 0), size * std::abs(gain[i])},
                   {r * (g(i) - mean_g - u * mean_gu), r * std::max(std::abs(g(i)), size * rms_g)},
                   {dy[i] * u, std::abs(dy[i]) * size}});
  }
  return all;
}

}  // namespace test
