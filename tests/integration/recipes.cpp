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
}

void check_quantise() {
  for (const float v : {2.4F, -0.5F, 1e10F, kInf, -kInf})
    EXPECT(quantise(v), std::clamp(std::rint(v), -128.0F, 127.0F)), EXPECT(quantise.derivative(v), 1);
}

}  // namespace

int main() {
  check_cell(), check_snake(), check_dyt(), check_logistic_loss(), check_adamw(), check_quantise();
  return failures == 0 ? 0 : 1;
}
