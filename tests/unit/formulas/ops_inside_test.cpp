// The ops of two inputs inside a formula, and the norms on expressions.
#include <actmath/actmath.hpp>

#include "support/fixtures.hpp"

namespace test {

TEST(OpsInside, PReluHasTheValuesAndGradientsOfTheOp) {
  const actmath::PRelu<float> prelu;
  const auto fused = actmath::formula<float>([prelu](auto v, auto b, auto s) { return prelu(v + b, s); });
  const Floats x{-3, -1, 2, 5}, slope{0.5, 0.25, 2, 3}, dy{1, 2, 3, 4};
  Floats y(4), dx(4), dslope(4);
  fused.forward(x, 1, slope, y);
  fused.backward(x, 1, slope, dy, dx, actmath::skip, dslope);
  EXPECT_EQ(y, (Floats{-1, 0, 3, 6}));
  EXPECT_EQ(dx, (Floats{0.5, 0.5, 3, 4}));
  EXPECT_EQ(dslope, (Floats{-2, 0, 0, 0}));
  EXPECT_EQ(actmath::formula<float>([prelu](auto v) { return prelu(v, 0.5); })(-3.0F), -1.5);

  const Floats cube(8, -1), two{2, 3};
  Floats out(8);
  const View<const float> in(cube.data(), {2, 2, 2});
  EXPECT_TRUE(refuses(
      [&] {
        fused.forward(in, 0, two, {out.data(), in.shape()});
      },
      {"x2", "along(Axis{1}, v)", "along(Axis{2}, v)"}));
  fused.forward(in, 0, actmath::along(actmath::Axis{1}, two), {out.data(), in.shape()});
  EXPECT_EQ(out, (Floats{-2, -2, -3, -3, -2, -2, -3, -3}));
}

TEST(OpsInside, PowAndGatedHaveTheBitsOfTheOps) {
  const actmath::Pow<float> power;
  const actmath::Gated<actmath::Swish<float>> gated;
  const auto fused = actmath::formula<float>([=](auto a, auto b) { return gated(power(a, b), power(b + 1, 2)); });
  EXPECT_EQ(fused(1.7F, 0.3F), gated(power(1.7F, 0.3F), 1.3F * 1.3F));
  const auto placed = [](auto a, auto b) { return actmath::Pow<float>{actmath::Axis{0}}(a, b); };
  EXPECT_TRUE(refuses([&] { static_cast<void>(actmath::formula<float>(placed)); }, {"Pow", "along"}));
}

TEST(NormOnExpressions, GivesAPlainObject) {
  const Eigen::Matrix2f x{{1, 3}, {6, 2}};
  const actmath::LayerNorm<float> layer{actmath::Axis{-1}, 0};
  EXPECT_EQ(layer(2 * x, Eigen::Vector2f::Constant(3), 1), (Eigen::Matrix2f{{-2, 4}, {4, -2}}));
  using Halves = Eigen::Array<Eigen::half, 2, 1>;
  const Halves y =
      actmath::RmsNorm<Eigen::half>{}(Halves(Eigen::half(4), Eigen::half(-4)), Halves::Constant(Eigen::half(3)));
  EXPECT_EQ(y.cast<float>().matrix(), Eigen::Vector2f(3, -3));
}

}  // namespace test
