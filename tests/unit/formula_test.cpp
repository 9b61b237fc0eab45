// A user's own formulas.
#include <actmath/formula.hpp>
#include <actmath/gated.hpp>
#include <actmath/gelu.hpp>
#include <actmath/relu.hpp>
#include <actmath/tanh.hpp>

#include "support/fixtures.hpp"

namespace test {

using actmath::add_to;
using actmath::formula;
using actmath::skip;
using Floats = std::vector<float>;

// The primitives on plain numbers, so that one callable is both a formula and its reference.
namespace plain {
using std::abs, std::exp, std::fma, std::log, std::pow, std::sqrt;
inline double select(bool condition, double a, double b) { return condition ? a : b; }
inline double minimum(double a, double b) { return std::min(a, b); }
inline double maximum(double a, double b) { return std::max(a, b); }

inline const auto every_primitive = [](auto x, auto y) {
  const auto size = abs(x) + 0.5;
  const auto smooth = fma(sqrt(size), log(size + y * y), exp(-x / (y * y + 2))) - pow(size, y * 0.25);
  return select((x > y && !(x >= 3)) || y <= -3, smooth, minimum(x * y, 2.0) * maximum(x, y - 1));
};
}  // namespace plain

template <class F>
double difference(const F& f, double x, double step) {
  return (f(x + step) - f(x - step)) / (2 * step);
}

TEST(Formula, DerivesTheGradientOfEveryPrimitive) {
  Random random(16);
  const auto x = random.mixed<float>(500, false, 0), y = random.mixed<float>(500, false, 0),
             dy = random.mixed<float>(500, false, 0);
  Floats z(500), dx(500), dw(500);
  const auto op = formula<float>(plain::every_primitive);
  op.forward(x, y, z);
  op.backward(x, y, dy, dx, dw);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double a = x[i], b = y[i];
    const double by_x = dy[i] * difference([&](double v) { return plain::every_primitive(v, b); }, a, 1e-7);
    const double by_y = dy[i] * difference([&](double v) { return plain::every_primitive(a, v); }, b, 1e-7);
    ASSERT_NEAR(z[i], plain::every_primitive(a, b), 2e-6 * (4 + std::abs(z[i])));
    ASSERT_NEAR(dx[i], by_x, 1e-5 * (1 + std::abs(by_x))) << a << ", " << b;
    ASSERT_NEAR(dw[i], by_y, 1e-5 * (1 + std::abs(by_y))) << a << ", " << b;
  }
}

TEST(Formula, OfOneInputHasASecondDerivative) {
  const auto inner = [](auto x, auto tanh) { return tanh(plain::every_primitive(x, 1 - x * x / 4) / 4); };
  const auto op = formula<double>([&](auto x) { return inner(x, actmath::Tanh<double>{}); });
  const auto reference = [&](double x) { return inner(x, [](double v) { return std::tanh(v); }); };
  const auto x = Random(17).mixed<double>(200, false, 0);
  std::vector<double> ddx(200, 1);
  formula<double>([&](auto v) { return op.derivative(v); }).backward(x, ddx, ddx);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double want = difference([&](double v) { return difference(reference, v, 1e-4); }, x[i], 1e-4);
    ASSERT_NEAR(ddx[i], want, 1e-5 * (1 + std::abs(want))) << x[i];
  }
}

// Bias, Gelu, a gain and a residual, on which every way of broadcasting is tried.
auto four_inputs() {
  return formula<float>(
      [](auto x, auto bias, auto gain, auto rest) { return actmath::Gelu<float>{}(x + bias) * gain + rest; });
}

TEST(Formula, HasTheBitsOfItsStepsAndSumsAnyGradient) {
  const auto op = four_inputs();
  const Op<float>& gelu = Ops<float>::named("Gelu");
  Random random(18);
  Backwards executor;
  for (int round = 0; round < 60; ++round) {
    const Shape full = std::vector<Shape>{{3, 64}, {70, 17}, {5, 3}, {130, 128}}[round % 4];
    const Index count = count_of(full);
    std::vector<Shape> shapes;
    std::vector<Tensor<float>> inputs, gradients;
    std::vector<Floats> spread;
    const auto source = [&](int k, Index i) {
      return (shapes[k][0] > 1 ? i / full[1] * shapes[k][1] : 0) + (shapes[k][1] > 1 ? i % full[1] : 0);
    };
    for (int k = 0; k < 4; ++k) {
      const int kind = k == round / 4 % 4 ? 3 : random.below(4);
      shapes.push_back({(kind & 1) != 0 ? full[0] : 1, (kind & 2) != 0 ? full[1] : 1});
      const auto values = random.mixed<float>(count_of(shapes[k]), false, 0);
      inputs.emplace_back(shapes[k], values, round % 3 == 0 ? &random : nullptr);
      gradients.emplace_back(shapes[k], Floats{1}, round % 3 == 0 ? &random : nullptr);
      spread.emplace_back();
      for (Index i = 0; i < count; ++i) spread[k].push_back(values[source(k, i)]);
    }
    const Floats dy = random.mixed<float>(count, false, 0);
    Floats sum(count), seed(count), want(count), y(count);
    for (Index i = 0; i < count; ++i) sum[i] = spread[0][i] + spread[1][i], seed[i] = dy[i] * spread[2][i];
    const Outputs<float> steps(gelu, sum, sum, seed);
    std::transform(steps.y.begin(), steps.y.end(), spread[2].begin(), want.begin(),
                   [](double a, double b) { return static_cast<float>(a * b); });
    std::transform(want.begin(), want.end(), spread[3].begin(), want.begin(), std::plus<>());
    op.forward(inputs[0].view(), inputs[1].view(), inputs[2].view(), inputs[3].view(), {y.data(), full}, executor);
    ASSERT_TRUE(same_bits(y, want));

    op.backward(inputs[0].view(), inputs[1].view(), inputs[2].view(), inputs[3].view(), {dy.data(), full},
                add_to(gradients[0].view()), gradients[1].view(), gradients[2].view(), gradients[3].view(), executor);
    for (int k = 0; k < 4; ++k) {
      const auto got = gradients[k].values();
      std::vector<double> total(got.size(), k == 0 ? 1 : 0), size = total;
      for (Index i = 0; i < count; ++i) {
        const double term = k < 2 ? steps.dx[i] : k == 2 ? double{dy[i]} * steps.y[i] : dy[i];
        total[source(k, i)] += term, size[source(k, i)] += std::abs(term);
      }
      for (std::size_t i = 0; i < got.size(); ++i) ASSERT_NEAR(got[i], total[i], 1e-6 * size[i]) << round << ", " << k;
    }
  }
  EXPECT_GT(executor.pieces, 1);
}

TEST(Formula, WritesInPlaceOnlyAfterEverySumHasReadDy) {
  const Floats x(40, 30), one{1};
  Floats dy(40, 2), dbias(1), drest(1);
  four_inputs().backward(x, one, Floats{3}, one, dy, dy, dbias, skip, drest);
  EXPECT_EQ(dy, Floats(40, 6));
  EXPECT_EQ(dbias[0], 240);
  EXPECT_EQ(drest[0], 80);
}

TEST(Formula, RefusesShapesThatDoNotFit) {
  Floats a(6), b(4), y(6, 5);
  EXPECT_TRUE(refuses([&] { four_inputs().forward(a, a, b, a, y); }, {"formula", "x2 of shape [4]", "[6]"}));
  EXPECT_TRUE(refuses([&] { four_inputs().forward(b, b, b, b, y); }, {"y has shape [6]"}));
  EXPECT_TRUE(refuses([&] { four_inputs().backward(a, a, a, a, a, y, b, skip, skip); }, {"dx1 has shape [4]"}));
  EXPECT_EQ(y, Floats(6, 5));
}

TEST(Formula, KeepsItsConventionsAtKinksAndNaN) {
  const auto op = formula<float>([](auto a, auto b, auto which) {
    return select(which == 0, minimum(a, b),
                  select(which == 1, maximum(a, b), select(which != 2, abs(a), actmath::Relu<float>{}(a * b))));
  });
  constexpr auto kN = static_cast<float>(kNaN), kI = static_cast<float>(kInf);
  const Floats a{1, kN, 1, 0, kN, 1, -1, 0}, b{1, 1, kN, -0.0F, 1, kN, kI, 5}, which{0, 0, 0, 1, 1, 1, 2, 3};
  Floats y(8), da(8), db(8), dwhich(8, 7);
  op.forward(a, b, which, y);
  op.backward(a, b, which, Floats{2, 2, 2, 2, 2, 2, kN, 2}, da, db, dwhich);
  EXPECT_TRUE(same_bits(y, {1, kN, kN, 0, kN, kN, 0, 0}));
  EXPECT_TRUE(same_bits(da, {2, 2, 0, 2, 2, 0, 0, 0}));
  EXPECT_TRUE(same_bits(db, {0, 0, 2, 0, 0, 2, 0, 0}));
  EXPECT_TRUE(same_bits(dwhich, Floats(8, 0)));
}

TEST(Formula, OfOneInputIsAnActivation) {
  const auto op = formula<float>([](auto x) { return select(x > 0, log(x), 0); });
  EXPECT_EQ(op(1), 0);
  EXPECT_EQ(op.derivative(0), 0);  // the branch that is not taken is infinite
  EXPECT_EQ(op.derivative(Eigen::VectorXf{{-1, 4}}), Eigen::Vector2f(0, 0.25F));
  EXPECT_EQ(Eigen::ArrayXf::Constant(19, 3).unaryExpr(op)(9), op(3));
  Floats dgate(2), dup(2);
  actmath::Gated{op}.backward(Floats{-1, 2}, Floats{static_cast<float>(kInf), 3}, Floats{1, 4}, dgate, dup);
  EXPECT_EQ(dgate, (Floats{0, 6}));
  EXPECT_FLOAT_EQ(dup[1], 4 * std::log(2.0F));
}

TEST(Formula, ComputesInTheWidestTypeAndRoundsOnce) {
  using Eigen::bfloat16;
  using Eigen::half;
  const auto op = formula<half, bfloat16, double, float>([](auto a, auto b, auto c) { return a + b * c; });
  const std::vector<bfloat16> a(21, bfloat16(1));
  std::vector<half> y(21);
  op.forward(a, std::vector{0x1p-11 + 0x1p-40}, Floats(21, 1), y);  // through float, this would be a tie
  EXPECT_TRUE(same_bits(y, std::vector<half>(21, half(1 + 0x1p-10F))));

  std::vector<bfloat16> da(21);
  std::vector<double> db(1);
  Floats dc(21);
  op.backward(a, std::vector{0.1}, Floats(21, 3), std::vector<half>(21, half(2)), da, db, dc);
  EXPECT_TRUE(same_bits(da, std::vector<bfloat16>(21, bfloat16(2))));
  EXPECT_EQ(db[0], 126);
  EXPECT_EQ(dc, Floats(21, 0.2F));

  const Eigen::ArrayXf widened =
      formula<float, bfloat16>([](auto x) { return x / 3; })(Eigen::ArrayXf::Ones(2).cast<bfloat16>());
  EXPECT_EQ(widened[1], 1.0F / 3);
}

}  // namespace test
