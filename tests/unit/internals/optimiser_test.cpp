// Formulas and MatrixPower as users compile them. At -O2, GCC can lose the upper lanes of a vector without a warning.
#include <actmath/formula.hpp>
#include <actmath/matrix_power.hpp>
#include <numeric>

#include "support/fixtures.hpp"

namespace test {

// The two named values differ only in a constant, so the interpreter runs.
TEST(Optimised, AnInterpretedFormulaFillsEveryLane) {
  const auto op = actmath::formula<float>([](auto v) {
    const auto rises = tanh(tanh(v * 2));
    const auto falls = tanh(tanh(v * 3));
    return rises * rises - falls * falls;
  });
  const auto exact = [](double v) {
    return std::pow(std::tanh(std::tanh(v * 2)), 2) - std::pow(std::tanh(std::tanh(v * 3)), 2);
  };
  Floats x(203), y(203), dx(203);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i) / 100 - 1;
  op.forward(x, y);
  op.backward(x, 1, dx);
  for (std::size_t i = 0; i < x.size(); ++i) {
    EXPECT_NEAR(y[i], exact(x[i]), 1e-6) << i;
    EXPECT_NEAR(dx[i], (exact(x[i] + 1e-4) - exact(x[i] - 1e-4)) / 2e-4, 1e-5) << i;
  }
}

TEST(Optimised, AFormulaOnRowsFillsEveryLaneAlongAndAcross) {
  const auto op = actmath::formula<float>([](auto v) { return v / sum(v); });
  for (const Index length : {5, 77}) {
    Floats x(37 * length), dx(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i % 13 + 1);
    op.backward({x.data(), {37, length}}, {x.data(), {37, length}}, {dx.data(), {37, length}});
    for (Index i = 0; i < 37 * length; ++i) {
      const float* const row = &x[i - i % length];
      const double sum = std::accumulate(row, row + length, 0.0);
      EXPECT_NEAR(dx[i], (x[i] - std::inner_product(row, row + length, row, 0.0) / sum) / sum, 1e-6) << i;
    }
  }
}

// The powers of a diagonal matrix are those of its elements.
TEST(Optimised, MatrixPowerFillsEveryLaneInEachForm) {
  for (const auto& [batch, m] : {std::pair<Index, Index>{64, 2}, {35, 3}, {1, 4}, {33, 8}, {2, 16}, {1, 37}}) {
    for (const int n : {5, -3}) {
      const Shape shape{batch, m, m};
      const auto is_on_diagonal = [size = m](Index i) { return i % (size * size) % (size + 1) == 0; };
      Floats x(batch * m * m), y(x.size()), dx(x.size());
      for (Index i = 0; i < batch * m * m; ++i) x[i] = is_on_diagonal(i) ? 1 + static_cast<float>(i % 11) / 16 : 0;
      const actmath::MatrixPower<float> op{n};
      op.forward({x.data(), shape}, {y.data(), shape});
      op.backward({x.data(), shape}, {x.data(), shape}, {dx.data(), shape});
      for (Index i = 0; i < batch * m * m; ++i) {
        const double power = is_on_diagonal(i) ? std::pow(double{x[i]}, n) : 0;
        EXPECT_NEAR(y[i], power, 1e-5) << m;
        EXPECT_NEAR(dx[i], n * power, 1e-4) << m;
      }
    }
  }
}

}  // namespace test
