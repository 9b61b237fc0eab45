// The formulas of docs/formulas.md at their edges. `run recipes` copies them from there into recipes.hpp.
#include <actmath/actmath.hpp>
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

void check_norms() {
  for (const Row& x : edge_rows()) {
    const Row dy = Row::LinSpaced(x.size(), 1, 2);
    const Wide wide = x.cast<double>(), seed = dy.cast<double>(), centred = wide - wide.mean();
    const double factor = 1 / std::sqrt(centred.square().mean() + 1e-5);
    const Wide unit = centred * factor, gradient = factor * (seed - seed.mean() - unit * (seed * unit).mean());
    Row y = x, dx = x, dgain = x;
    layer_norm.forward(x, 2, 5, y), EXPECT_ROW(y, 2 * unit + 5, 5);
    layer_norm.backward(x, Row::Ones(x.size()).eval(), 5, dy, dx, dgain, actmath::skip);
    EXPECT_ROW(dx, gradient, 2 * factor), EXPECT_ROW(dgain, seed * unit, 2);

    const double inverse = 1 / std::sqrt(wide.square().mean() + 1e-6);
    rms_norm.forward(x, 2, y), EXPECT_ROW(y, 2 * wide * inverse, 0);
    rms_norm.backward(x, 1, dy, dx, actmath::skip);
    EXPECT_ROW(dx, inverse * (seed - wide * inverse * inverse * (seed * wide).mean()), 2 * inverse);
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
  check_cell(), check_snake(), check_dyt(), check_logistic_loss(), check_adamw(), check_quantise();
  check_norms(), check_soft_entropy(), check_cosine(), check_scores();
  return failures == 0 ? 0 : 1;
}
