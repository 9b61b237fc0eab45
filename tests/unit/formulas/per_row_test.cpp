// Inputs with one value for each row.
#include <actmath/formula.hpp>

#include "support/fixtures.hpp"

namespace test {

TEST(PerRow, MakesAWeightedLossOneValueForEachRow) {
  const auto loss = actmath::formula<float>([](auto v, auto w) { return per_row(w) * sum(v * v); });
  const Eigen::MatrixXf x = Eigen::MatrixXf::Ones(2, 100);
  Eigen::MatrixXf dx = x;
  float total = 0, dw = 0;
  loss.forward(x, 0.5, actmath::sum_to(total));
  loss.backward(x, 0.5, 1, dx, dw);
  EXPECT_EQ(total, 100);
  EXPECT_EQ(dx, x);
  EXPECT_EQ(dw, 200);
  EXPECT_EQ(loss(x, Eigen::Vector2f(1, 3)), Eigen::Vector2f(100, 300));
  const Eigen::Matrix<float, 2, 40, Eigen::RowMajor> dense = x.leftCols(40);
  EXPECT_EQ(loss(dense, Floats{1, 3}), Eigen::Vector2f(40, 120));

  Floats y(2, 7);
  EXPECT_TRUE(refuses([&] { loss.forward(x, x, y); }, {"x1 is marked by per_row", "axis 1", "[2, 1]"}));
  EXPECT_TRUE(refuses([&] { loss.forward(x, Floats(100), y); }, {"must not vary along axis 1"}));
  EXPECT_TRUE(refuses([&] { loss.forward(x, actmath::along(actmath::Axis{1}, Floats(2)), y); }, {"per_row"}));
  EXPECT_EQ(y, Floats(2, 7));
}

// The numbers are small integers, so every sum is exact.
TEST(PerRow, BroadcastsInAnyLayoutAndSumsItsGradient) {
  Random random(51);
  const auto integers = [&](const Shape& shape) {
    Floats values(count_of(shape));
    for (float& value : values) value = static_cast<float>(random.below(5) - 2);
    return values;
  };
  for (int round = 0; round < 200; ++round) {
    const int axis = random.below(3);
    Shape shape{1 + random.below(4), 1 + random.below(20), 1 + random.below(3)};
    shape[axis] = 1 + random.below(70);
    Shape of_w = shape, given;
    const bool lacks_axis = random.below(2) == 0;
    for (int k = 0; k < 3; ++k) {
      if (k == axis || (!lacks_axis && random.below(2) == 0)) of_w[k] = 1;
      if (k != axis || !lacks_axis) given.push_back(of_w[k]);
    }
    const auto op = actmath::formula<float>([](auto w, auto v) { return v * per_row(w * w) + w; }, actmath::Axis{axis});
    const Floats w = integers(given), x = integers(shape), dy = integers(shape);
    Tensor<float> weights(given, w, &random), dw(given, w, &random);
    Tensor<float> in(shape, x, &random), seed(shape, dy, &random), y(shape, x, &random), dx(shape, x, &random);
    op.forward(weights.view(), in.view(), y.view());
    op.backward(weights.view(), in.view(), seed.view(), actmath::add_to(dw.view()), dx.view());

    Floats want_y = x, want_dx = x, want_dw = w;
    const actmath::Strides steps{of_w[0] > 1 ? of_w[1] * of_w[2] : 0, of_w[1] > 1 ? of_w[2] : 0, of_w[2] > 1 ? 1 : 0};
    for (Index i = 0; i < count_of(shape); ++i) {
      const Index k = offset_of(i, shape, steps);
      want_y[i] = x[i] * w[k] * w[k] + w[k];
      want_dx[i] = dy[i] * w[k] * w[k];
      want_dw[k] += dy[i] * (2 * x[i] * w[k] + 1);
    }
    ASSERT_EQ(y.values(), want_y) << round;
    ASSERT_EQ(dx.values(), want_dx) << round;
    ASSERT_EQ(dw.values(), want_dw) << round;
  }
}

}  // namespace test
