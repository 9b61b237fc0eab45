// The recipes of docs/recipes.md at their edges. `run recipes` copies them from there into recipes.hpp.
#include <actmath/actmath.hpp>
#include <complex>
#include <cstdio>

#include "recipes.hpp"

namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();
int failures = 0;

void expect_near(int line, double got, double want, double scale = 0) {
  if (got == want || std::abs(got - want) <= 2e-6 * std::max(scale, std::abs(want))) return;
  std::printf("line %d: %.9g, not %.9g\n", line, got, want);
  ++failures;
}
#define EXPECT(...) expect_near(__LINE__, __VA_ARGS__)

void check_cell() {
  for (const float gate : {200.0F, kInf}) {
    float h = 0, c = 0, d[5] = {};
    cell.forward(gate, -gate, -gate, gate, 3, h, c);
    cell.backward(gate, -gate, -gate, gate, 3, 1, 1, d[0], d[1], d[2], d[3], d[4]);
    EXPECT(c, -1), EXPECT(h, std::tanh(-1.0));
    for (const float each : d) EXPECT(each, 0);
  }
}

void check_snake() {
  for (const float a : {0.0F, 1e-30F, -1e-10F, 0.5F}) {
    float y = 0, dv = 0, da = 0;
    snake.forward(2, a, y), snake.backward(2, a, 1, dv, da);
    const double sinc = a == 0 ? 2 : std::sin(2.0 * a) / a;
    EXPECT(y, 2 + sinc * sinc * a), EXPECT(dv, 1 + std::sin(4.0 * a));
    EXPECT(da, 4 * sinc * std::cos(2.0 * a) - sinc * sinc);
  }
}

void check_dyt() {
  for (const float v : {1e30F, kInf}) {
    float y = 0, d[4] = {};
    dyt.forward(v, 0.5, 2, 3, y), dyt.backward(v, 0.5, 2, 3, 1, d[0], d[1], d[2], d[3]);
    EXPECT(y, 5), EXPECT(d[0], 0), EXPECT(d[1], 0), EXPECT(d[2], 1), EXPECT(d[3], 1);
  }
}

void check_logistic_loss() {
  for (const double v : {0.0, 0.5, 12.0, 20.0, -20.0, 80.0, -80.0}) {
    for (const double t : {0.0, 0.25, 1.0}) {
      float loss = 0, dv = 0, dt = 0;
      bce.forward(v, t, loss), bce.backward(v, t, 1, dv, dt);
      EXPECT(loss, t * std::log1p(std::exp(-v)) + (1 - t) * std::log1p(std::exp(v)));
      EXPECT(dv, (1 - t) / (1 + std::exp(-v)) - t / (1 + std::exp(v))), EXPECT(dt, -v);
    }
  }
}

// The first step moves a weight by the rate, however small or large its gradient is, and by nothing for a gradient of
// 0.
void check_adamw() {
  for (const float g : {0.0F, 1e-10F, -3.0F, 1e18F}) {
    float w = 2, first = 0, second = 0;
    adamw.forward(w, g, first, second, 0.5, 0.25, 0.5, 0.75, 2, 4, 1e-20, w, first, second);
    EXPECT(w, 1.75 - (g == 0 ? 0 : std::copysign(0.5, g))), EXPECT(first, g / 2.0), EXPECT(second, double{g} * g / 4);
  }
  const auto first_step = [](const auto& op, auto weight, double gradient) {
    decltype(weight) first(0), second(0);
    op.forward(weight, gradient, first, second, 1e-3, 0, 0.9, 0.999, 10, 1000, 1e-8, weight, first, second);
    return static_cast<double>(weight);
  };
  EXPECT(first_step(adamw, 0.125F, 1e20), 0.124);
}

using Row = Eigen::ArrayXf;
using Wide = Eigen::ArrayXd;

// A row of one, a constant row, an ordinary one, one with a large mean, and one with a large spread.
std::vector<Row> edge_rows() {
  const Row wave = Row::LinSpaced(100, 0, 40).sin();
  return {Row::Constant(1, 3), Row::Constant(256, 98765.4F), wave, wave + 1e4F, wave * 1e14F};
}

void expect_rows_near(int line, const Row& got, const Wide& want, double scale) {
  for (Eigen::Index j = 0; j < got.size(); ++j) expect_near(line, got[j], want[j], scale);
}
#define EXPECT_ROW(...) expect_rows_near(__LINE__, __VA_ARGS__)

void check_layer_norm() {
  for (const Row& x : edge_rows()) {
    const Row dy = Row::LinSpaced(x.size(), 1, 2);
    const Wide wide = x.cast<double>(), seed = dy.cast<double>(), centred = wide - wide.mean();
    const double factor = 1 / std::sqrt(centred.square().mean() + 1e-5);
    const Wide unit = centred * factor, gradient = factor * (seed - seed.mean() - unit * (seed * unit).mean());
    Row y = x, dx = x, dgain = x;
    layer_norm.forward(x, 2, 5, y), EXPECT_ROW(y, 2 * unit + 5, 5);
    layer_norm.backward(x, Row::Ones(x.size()).eval(), 5, dy, dx, dgain, actmath::skip);
    EXPECT_ROW(dx, gradient, 2 * factor), EXPECT_ROW(dgain, seed * unit, 2);
  }
}

// Each group is one of the edge rows, or two channels of one pixel.
void check_group_norm() {
  const int n = 2, groups = 2, channels = 4;
  for (const Row& edge : edge_rows()) {
    const int pixels = std::max(static_cast<int>(edge.size()) / 2, 1), length = 2 * pixels;
    const Row group = edge.replicate<2, 1>().head(length), x = group.replicate(n * groups, 1);
    const Row gain = Row::LinSpaced(channels, 1, 4), bias = gain + 4, dy = Row::LinSpaced(x.size(), 1, 2);
    Row unit = x, y = x, dx = x, dgain = gain, dbias = gain;
    CALLS_OF_GROUPNORM

    const Wide centred = group.cast<double>() - group.cast<double>().mean();
    const double factor = 1 / std::sqrt(centred.square().mean() + 1e-5);
    const Wide u = centred * factor;
    Wide want_dgain = Wide::Zero(channels), want_dbias = want_dgain;
    for (Eigen::Index first = 0; first < x.size(); first += length) {
      Wide g(length);
      for (Eigen::Index j = 0; j < length; ++j) {
        const Eigen::Index channel = (first + j) / pixels % channels;
        EXPECT(y[first + j], u[j] * gain[channel] + bias[channel], 8);
        g[j] = double{dy[first + j]} * gain[channel];
        want_dgain[channel] += dy[first + j] * u[j];
        want_dbias[channel] += dy[first + j];
      }
      EXPECT_ROW(dx.segment(first, length), factor * (g - g.mean() - u * (g * u).mean()), 8 * factor);
    }
    EXPECT_ROW(dgain, want_dgain, 4.0 * pixels);
    EXPECT_ROW(dbias, want_dbias, 0);
  }
}

void check_normalise() {
  std::vector<Row> rows = edge_rows();
  for (const float size : {0.0F, 1e-30F, 1e-11F, 1e30F}) {
    rows.emplace_back(Eigen::Array3f(3, -4, 0) * size);
    rows.emplace_back(Eigen::Array3f(0, -1, 0) * size);
  }
  for (const Row& x : rows) {
    const Row dy = Row::LinSpaced(x.size(), 1, 2);
    const double norm = x.cast<double>().matrix().norm(), length = std::max(norm, 1e-12);
    const Wide u = x.cast<double>() / length, seed = dy.cast<double>();
    Row dx = x;
    EXPECT_ROW(normalise(x), u, 0);
    normalise.backward(x, dy, dx);
    EXPECT_ROW(dx, (norm < length ? seed : seed - u * (u * seed).sum()) / length, 2 / length);
  }
}

// Turning back gives the start again, since a rotation's gradient is its inverse.
void check_rope(bool in_halves) {
  const int n = 3, heads = 2;
  for (const int m : {1, 5, 24}) {
    const Row angles = Row::LinSpaced(Eigen::Index{n} * m, 0, 7), cosines = angles.cos(), sines = angles.sin();
    const Row start = Row::LinSpaced(angles.size() * heads * 2, -1, 2);
    Wide want = start.cast<double>();
    for (int head = 0; head < n * heads; ++head) {
      for (int j = 0; j < m; ++j) {
        const int first = head * 2 * m + (in_halves ? j : 2 * j), second = first + (in_halves ? m : 1);
        const auto turned =
            std::complex(want[first], want[second]) * std::polar<double>(1, angles[head / heads * m + j]);
        want[first] = turned.real();
        want[second] = turned.imag();
      }
    }
    Row x = start, dy = want.cast<float>();
    CALLS_OF_ROPE
    EXPECT_ROW(x, want, 2);
    EXPECT_ROW(dy, start.cast<double>(), 2);
  }
}

void check_focal_loss() {
  for (const double v : {0.0, 0.5, -3.0, 20.0, -20.0, 200.0, -1e30}) {
    for (const double t : {0.0, 1.0}) {
      const double sign = 1 - 2 * t, z = sign * v, alpha = 0.75 - t / 2;
      const double miss = 1 / (1 + std::exp(-z)), entropy = std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z)));
      float loss = 0, dv = 0;
      focal.forward(v, t, loss);
      focal.backward(v, t, 1, dv, actmath::skip);
      EXPECT(loss, alpha * miss * miss * entropy, 1e-38);
      EXPECT(dv, sign * alpha * miss * miss * (2 * entropy / (1 + std::exp(z)) + miss), 1e-38);
    }
  }
}

void check_divergence() {
  const Eigen::Array4f v(-kInf, -1, -0.5, -2), t(0, 0, 0.25, 0.75);
  Row dv(4);
  EXPECT(divergence(v, t), 0.25 * (std::log(0.25) + 0.5) + 0.75 * (std::log(0.75) + 2));
  divergence.backward(v, t, 1, dv, actmath::skip);
  EXPECT_ROW(dv, -t.cast<double>(), 0);
  EXPECT(divergence(v, 0 * t), 0);
  EXPECT(divergence(v, t.reverse()), kInf);
}

// Equal scores share the weight evenly within the window.
void check_window() {
  const int size = 6;
  for (const int m : {0, 1, 2, 9}) {
    const Eigen::ArrayXXf x = Eigen::ArrayXXf::Zero(size, size), dy = Eigen::MatrixXf::Identity(size, size);
    Eigen::ArrayXXf y = x, dx = x;
    CALLS_OF_WINDOWONBOTHSIDES
    for (int i = 0; i < size; ++i) {
      const double p = 1.0 / (std::min(i + m, size - 1) - std::max(i - m, 0) + 1);
      for (int j = 0; j < size; ++j) {
        const double weight = std::abs(i - j) <= m ? p : 0;
        EXPECT(y(i, j), weight);
        EXPECT(dx(i, j), weight * (dy(i, j) - p));
      }
    }
  }
}

void check_soft_entropy() {
  std::vector<Row> rows = edge_rows();
  rows.emplace_back(Eigen::Array3f(2, -kInf, 1)), rows.emplace_back(Eigen::Array3f(130, -kInf, 100));
  for (const Row& x : rows) {
    Row t = (x > 101 || x.abs() < 99).cast<float>(), dx = x;
    t /= t.sum();
    Eigen::Index top = 0;
    const Wide shifted = x.cast<double>() - x.maxCoeff(&top);
    Wide others = shifted.unaryExpr([](double s) { return std::exp(s); });
    others[top] = 0;
    const Wide logs = shifted - std::log1p(others.sum()), target = t.cast<double>();
    EXPECT(soft_entropy(x, t), -(t > 0).select(target * logs, 0).sum());
    soft_entropy.backward(x, t, 1, dx, actmath::skip);
    EXPECT_ROW(dx, logs.exp() * target.sum() - target, target.maxCoeff());
  }
  EXPECT(soft_entropy(Eigen::Array2f(0, -kInf), Eigen::Array2f(0.5, 0.5)), kInf);
}

void check_cosine() {
  for (const Row& x : edge_rows()) {
    const Row other = Row::LinSpaced(x.size(), 1, 2), zeros = 0 * x;
    const Wide u = x.cast<double>().matrix().normalized(), v = other.cast<double>().matrix().normalized();
    Row dx = x, dzeros = x;
    EXPECT(cosine(x, other), (u * v).sum(), 1), EXPECT(cosine(x, -x), -1), EXPECT(cosine(x, zeros), 0);
    cosine.backward(x, other, 1, dx, actmath::skip);
    const double length = x.matrix().norm();
    EXPECT_ROW(dx, (v - u * (u * v).sum()) / length, 1 / length);
    cosine.backward(x, zeros, 1, dx, dzeros), EXPECT_ROW(dx, 0 * u, 0), EXPECT_ROW(dzeros, u * 1e8, 0);
  }
  Row du(2);
  cosine.backward(Eigen::Array2f(3e15, 4e15), Eigen::Array2f(1, 0), 1, du, actmath::skip);
  EXPECT_ROW(du, Eigen::Array2d(1.28e-16, -9.6e-17), 0);
}

void check_scores() {
  const actmath::Softmax<float> softmax;
  const Eigen::Array3f x(8, 1e30F, 0), mask(0, -kInf, 1), dy(1, 5, 0), huge(kInf, 1e30F, -kInf);
  Row y(3), dx(3);
  const auto expect_scores = [&](const Eigen::Array3f& added, const Eigen::Array3d& p, const Eigen::Array3d& gradient) {
    const Eigen::Array<bool, 3, 1> visible = added > -kInf;
    biased.forward(x, added, y), softmax.forward(y, visible, y), EXPECT_ROW(y, p, 0);
    softmax.backward_from_output(y, visible, dy, dx), biased.backward(x, added, dx, dx, actmath::skip);
    EXPECT_ROW(dx, gradient, 0);
  };
  expect_scores(mask, {0.5, 0, 0.5}, {1.0 / 32, 0, -1.0 / 32});
  expect_scores({-kInf, -kInf, -kInf}, {0, 0, 0}, {0, 0, 0});
  capped.forward(huge, y), softmax.forward(y, y), EXPECT_ROW(y, Eigen::Array3d(0.5, 0.5, 0), 1e-30);
  softmax.backward_from_output(y, dy, dx), capped.backward(huge, dx, dx), EXPECT_ROW(dx, Wide::Zero(3), 0);
}

void check_quantise() {
  for (const float v : {2.4F, -0.5F, 1e10F, kInf, -kInf})
    EXPECT(quantise(v), std::clamp(std::rint(v), -128.0F, 127.0F)), EXPECT(quantise.derivative(v), 1);
}

}  // namespace

int main() {
  for (const auto check : {check_cell, check_snake, check_dyt, check_quantise, check_layer_norm, check_group_norm,
                           check_normalise, check_cosine, check_scores, check_window, check_logistic_loss,
                           check_focal_loss, check_soft_entropy, check_divergence, check_adamw})
    check();
  for (const bool in_halves : {true, false}) check_rope(in_halves);
  return failures == 0 ? 0 : 1;
}
