// The ways to write and to call a formula with reductions, which are the same on every back end.
#include <actmath/formula.hpp>
#include <actmath/tanh.hpp>
#include <unsupported/Eigen/CXX11/Tensor>

#include "support/fixtures.hpp"

namespace test {

TEST(RowFormula, GivesPlainObjectsForRowValues) {
  const auto sums = [](Index axis) {
    return actmath::formula<float>([](auto v) { return sum(v); }, actmath::Axis{axis});
  };
  const Eigen::Matrix<float, 2, 3> x{{1, 2, 3}, {4, 5, 6}};
  const Eigen::VectorXf of_rows = sums(-1)(x);
  const Eigen::RowVectorXf of_columns = sums(0)(2 * x);
  EXPECT_EQ(of_rows, Eigen::Vector2f(6, 15));
  EXPECT_EQ(of_columns, Eigen::RowVector3f(10, 14, 18));
  EXPECT_EQ(sums(-1)(x.row(1)), 15);
  EXPECT_EQ(sums(0)(Eigen::VectorXf()), 0);
  EXPECT_EQ(sums(-1)(Eigen::Matrix<float, 1, 1>(3)), 3);
  Eigen::Tensor<float, 3> cube(2, 4, 3);
  const Eigen::Tensor<float, 3> planes = sums(-2)(cube.setConstant(2));
  EXPECT_EQ(planes.size(), 6);
  EXPECT_EQ(planes(1, 0, 2), 8);
}

TEST(RowFormula, SumsARowValueOnceForEachRow) {
  const auto means = actmath::formula<float>([](auto v) { return mean(v); });
  Floats x(24), by_first(2, 1), by_second(3);
  std::iota(x.begin(), x.end(), 0.0F);
  const View<const float> in(x.data(), {2, 3, 4});
  float total = 0;
  means.forward(in, actmath::sum_to(total));
  means.forward(in, actmath::add_to(actmath::sum_to(actmath::along(actmath::Axis{0}, by_first))));
  means.forward(in, actmath::sum_to<float>({by_second.data(), 3}));
  EXPECT_EQ(total, 69);
  EXPECT_EQ(by_first, (Floats{17.5, 53.5}));
  EXPECT_EQ(by_second, (Floats{15, 23, 31}));
}

// The square root is NaN in the first row, and has an infinite slope in the second.
TEST(RowFormula, PassesNothingThroughAnUnusedBranchAndTakesZeroTimesInfinityForZero) {
  const auto op = actmath::formula<float, float, bool>(
      [](auto v, auto kept) { return select(kept, v * sqrt(mean(v)), v) + mean(1 / (1 + exp(-200 * v))); });
  const Floats x{-1, -3, -1, 1, 1, 7};
  const bool kept[] = {false, true, true};
  Floats dx(6);
  op.backward({x.data(), {3, 2}}, {kept, {3, 1}}, 1, {dx.data(), {3, 2}}, actmath::skip);
  EXPECT_EQ(dx, (Floats{1, 1, 0, 0, 3, 3}));
}

TEST(RowFormula, NestsOnlyWithinOneAxis) {
  const auto centred = actmath::formula<float>([](auto v) { return v - mean(v); }, actmath::Axis{0});
  const auto largest = [&](auto v) { return amax(centred(v)); };
  EXPECT_EQ(actmath::formula<float>(largest, actmath::Axis{0})(Eigen::Vector3f(1, 2, 6)), 3);
  EXPECT_TRUE(refuses([&] { static_cast<void>(actmath::formula<float>(largest)); }, {"axis 0", "axis is -1"}));
}

TEST(RowFormula, RefusesAVectorThatFitsBothItsAxisAndTheLast) {
  const auto norm =
      actmath::formula<float>([](auto v, auto g) { return v * rsqrt(mean(v * v)) * g; }, actmath::Axis{0});
  const Floats gain{1, 2, 3, 4};
  const Eigen::MatrixXf x = Eigen::MatrixXf::Ones(4, 4);
  Eigen::MatrixXf y = 7 * x;
  const auto spellings = {"x1 of shape [4]", "along(Axis{0}, v)", "along(Axis{1}, v)"};
  EXPECT_TRUE(refuses([&] { norm.forward(x, gain, y); }, spellings));
  EXPECT_TRUE(refuses([&] { norm.backward(x, x.col(0), x, y, actmath::skip); }, spellings));
  EXPECT_EQ(y, 7 * x);
  norm.forward(x, actmath::along(actmath::Axis{0}, gain), y);
  EXPECT_EQ(y.col(0), Eigen::Vector4f(1, 2, 3, 4));
  norm.forward(x.topRows(3), gain, y.topRows(3));
  EXPECT_EQ(y.row(0), Eigen::RowVector4f(1, 2, 3, 4));
}

// The second window of the mask starts where the first one's elements from 128 on do.
TEST(RowFormula, ReadsWindowsThatOverlap) {
  const auto count = actmath::formula<float, float, bool>([](auto v, auto k) { return sum(v * k); }, actmath::Axis{1});
  Floats x(2 * 150 * 16, 1), y(32);
  bool kept[278] = {};
  std::fill_n(kept, 150, true);
  count.forward({x.data(), {2, 150, 16}}, {kept, {2, 150, 1}, {128, 1, 0}}, {y.data(), {2, 16}});
  EXPECT_EQ(y[15], 150);
  EXPECT_EQ(y[16], 22);
}

TEST(RowFormula, ReducesARowValue) {
  const auto centred = actmath::formula<float>([](auto v) { return v - amax(mean(v)); });
  const Eigen::MatrixXf x = Eigen::RowVectorXf::LinSpaced(33, 0, 32).replicate(16, 1);
  EXPECT_EQ(centred(x), (x.array() - 16).matrix());
}

TEST(RowFormula, WritesARowValueInThePlaceOfAnInput) {
  const auto update = actmath::formula<float>([](auto v, auto old) { return std::tuple{v - old, mean(old + v) / 2}; });
  for (const Index side : {3, 40}) {
    const Eigen::MatrixXf x = Eigen::MatrixXf::Constant(side, side, 6);
    Eigen::MatrixXf y = x, running = Eigen::MatrixXf::Constant(side, 1, 2);
    update.forward(x, running, y, running);
    EXPECT_EQ(y, x * 2 / 3);
    EXPECT_EQ(running, x.leftCols(1) * 2 / 3);
    Floats by_column(side, 2);
    EXPECT_TRUE(refuses([&] { update.forward(x, by_column, y, by_column); }, {"y1", "overlaps x1"}));
    update.forward(x, actmath::along(actmath::Axis{0}, by_column), y, by_column);
    EXPECT_EQ(by_column, Floats(side, 4));
  }
}

TEST(RowFormula, GivesASumTheSameBitsBesideLogSumExp) {
  const auto alone = actmath::formula<float>([](auto v) { return sum(v); });
  const auto beside = actmath::formula<float>([](auto v) { return std::tuple{sum(v), log_sum_exp(v)}; });
  const Floats x = Random(3).mixed<float>(50 * 200, false, 0);
  Floats want(50), got(50), unused(50);
  alone.forward({x.data(), {50, 200}}, want);
  beside.forward({x.data(), {50, 200}}, got, unused);
  EXPECT_TRUE(same_bits(got, want));
}

TEST(RowFormula, FusesANormOfANormWithoutSwelling) {
  const auto norm = [](auto v) {
    const auto centred = v - mean(v);
    return centred * rsqrt(mean(centred * centred) + 1e-5);
  };
  const auto fused = actmath::formula<float>([=](auto v) { return norm(tanh(norm(v * 0.5 + 1))); });
  const auto alone = actmath::formula<float>(norm);
  const Eigen::ArrayXXf x = Eigen::ArrayXXf::Random(3, 50), dy = Eigen::ArrayXXf::Random(3, 50);
  const Eigen::ArrayXXf first = x * 0.5F + 1, second = alone(first), third = actmath::Tanh<float>{}(second);
  EXPECT_TRUE((fused(x) == alone(third)).all());
  Eigen::ArrayXXf got = x, want = x;
  fused.backward(x, dy, got);
  alone.backward(third, dy, want);
  actmath::Tanh<float>{}.backward(second, want, want);
  alone.backward(first, want, want);
  EXPECT_LE((got - want / 2).abs().maxCoeff(), 1e-5);
}

TEST(RowFormula, TellsApartNamedValuesThatDifferInAConstant) {
  const auto op = actmath::formula<float>([](auto v) {
    const auto a = exp(v * 2);
    const auto b = exp(v * 3);
    return sum(a * a) / sum(b);
  });
  const Eigen::ArrayXXf x = Eigen::ArrayXXf::Random(20, 9);
  EXPECT_TRUE(op(x).isApprox((x * 4).exp().rowwise().sum() / (x * 3).exp().rowwise().sum()));
}

// Without its guesses it would have over 100 steps.
TEST(RowFormula, RefusesSuchValuesInAFormulaThatIsTooLargeForThat) {
  const auto large = [](auto v) {
    const auto a = exp(v * 2);
    const auto b = exp(v * 3);
    const auto c = a * b;
    const auto d = c * c;
    const auto e = d * d;
    const auto f = e * e;
    const auto g = f * f;
    const auto h = g * g;
    return sum(h * h);
  };
  EXPECT_TRUE(refuses([&] { static_cast<void>(actmath::formula<float>(large)); }, {"two named values", "as an input"}));
}

}  // namespace test
