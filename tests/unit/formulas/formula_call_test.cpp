// Calls of formulas whose point is the same on every back end.
#include <actmath/formula.hpp>

#include "support/fixtures.hpp"

namespace test {

auto difference_and_product() {
  return actmath::formula<float>([](auto a, auto b) { return std::tuple{a - b, a * b}; });
}

TEST(FormulaCall, IsCalledOnExpressionsAndInsideAnother) {
  const auto op = difference_and_product();
  const Eigen::ArrayXf x = Eigen::ArrayXf::Constant(400000, 3);
  Backwards executor;
  const auto [difference, product] = op(x + 1, 5, executor);
  EXPECT_TRUE((difference == -1).all() && (product == 20).all());
  EXPECT_GT(executor.pieces, 1);

  const auto outer = actmath::formula<float>([&](auto v) {
    const auto [first, second] = op(v, 2 * v);
    return first + second;
  });
  EXPECT_EQ(outer(3), 15);
  EXPECT_EQ(outer.derivative(3), 11);
}

TEST(FormulaCall, LaysAColumnOnlyWhereItIsTold) {
  const auto op = difference_and_product();
  const Eigen::MatrixXf s{{1, 2, 3}, {10, 20, 30}, {100, 200, 300}};
  EXPECT_TRUE(refuses([&] { static_cast<void>(op(s, s.rowwise().maxCoeff())); }, {"along(Axis{0}", "transpose()"}));
  const Eigen::MatrixXf shifted = std::get<0>(op(s, actmath::along(actmath::Axis{0}, s.rowwise().maxCoeff())));
  EXPECT_EQ(shifted.row(0), Eigen::RowVector3f(-2, -1, 0));

  Floats y(3), small(1);
  EXPECT_TRUE(refuses([&] { op.forward(y, 1, y, small); }, {"y1 has shape [1]"}));
}

TEST(FormulaCall, TakesTwelveInputs) {
  const auto op =
      actmath::formula<float>([](auto a, auto b, auto c, auto d, auto e, auto f, auto g, auto h, auto i, auto j, auto k,
                                 auto l) { return a * b + c * d + e * f + g * h + i * j + k * l; });
  const Floats ones(300, 1);
  Floats y(300), d(11);
  op.forward(ones, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, y);
  EXPECT_EQ(y, Floats(300, 322));
  op.backward(ones, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 1, y, d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7], d[8],
              d[9], d[10]);
  EXPECT_EQ(y, Floats(300, 2));
  EXPECT_EQ(d, (Floats{300, 1200, 900, 1800, 1500, 2400, 2100, 3000, 2700, 3600, 3300}));
  EXPECT_TRUE(refuses([&] { op.forward(ones, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, d, y); }, {"x11 of shape [11]"}));
}

TEST(FormulaCall, KeepsStepsWithOtherInputsOrFunctionsApart) {
  float y = 0, z = 0, dc = 0;
  const auto op = actmath::formula<float>([](auto a, auto b, auto c) {
    return std::tuple{a * (a + b) + b * (a + c), tanh(a + b) * sigmoid(a + c)};
  });
  op.forward(1, 2, 5, y, z);
  EXPECT_EQ(y, 15);
  op.forward(0.5, 1, -2, y, z);
  op.backward(0.5, 1, -2, 0, 1, actmath::skip, actmath::skip, dc);
  EXPECT_NEAR(z, 0.1651222, 1e-6);
  EXPECT_NEAR(dc, 0.1349997, 1e-6);
}

TEST(FormulaCall, HasTheBitsOfPowForAnExponentWithAShortcut) {
  const Floats x = Random(4).mixed<float>(300, false, 10);
  for (const double e : {2.0, 3.0, 0.0, 1.0, -1.0, 0.5, 7.0, -63.0}) {
    const auto op = actmath::formula<float>([e](auto v) { return pow(v, e); });
    Floats got(300), want(300);
    op.forward(x, got);
    Ops<float>::pow(e).forward(x, 1, want, {});
    EXPECT_TRUE(same_bits(got, want)) << e;
    op.backward(x, 1, got);
    Ops<float>::pow(e).backward(x, 1, 1, want, actmath::skip, {});
    EXPECT_TRUE(same_bits(got, want)) << e;
  }
}

}  // namespace test
