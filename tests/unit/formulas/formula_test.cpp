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

// Eight inputs, of which two are masks, and four outputs.
auto widest() {
  return formula<float, float, float, float, float, float, float, bool, std::uint8_t>(
      [](auto a, auto b, auto c, auto d, auto e, auto f, auto keep, auto count) {
        const auto shared = a * b + c;
        return std::tuple{shared, select(keep, shared * d, e), f * count, shared * keep};
      });
}

TEST(Formula, TakesEightInputsAndGivesFourOutputs) {
  Random random(27);
  Backwards executor;
  const auto op = widest();
  for (const Shape& shape : {Shape{5, 3}, {9, 70}, {1100, 130}}) {
    const Index rows = shape[0], columns = shape[1], count = rows * columns;
    const auto integers = [&](Index n) {
      Floats values(n);
      for (float& value : values) value = static_cast<float>(random.below(7) - 3);
      return values;
    };
    const Floats a = integers(count), b = integers(columns), c = integers(rows), e = integers(count),
                 dy = integers(count);
    Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic> keep(rows, columns);
    for (bool& each : keep.reshaped()) each = random.below(2) == 0;
    const std::vector<std::uint8_t> times(columns, 200);
    Floats y0(count), y1(count), y2(columns), da(count), db(columns), dc(rows), de(count, 1);
    float y3 = 0, dd = 0;
    for (Index i = 0; i < count; ++i) {
      const Index row = i / columns, column = i % columns;
      const bool kept = keep(row, column);
      const float dshared = dy[i] + (kept ? 2 * 0.5F + 4 : 0);
      y0[i] = a[i] * b[column] + c[row], y1[i] = kept ? 2 * y0[i] : e[i], y2[column] += 600, y3 += kept ? y0[i] : 0;
      da[i] = dshared * b[column], db[column] += dshared * a[i], dc[row] += dshared;
      dd += kept ? y0[i] / 2 : 0, de[i] += kept ? 0 : 0.5F;
    }

    Tensor<float> in_a(shape, a, &random), in_e(shape, e, &random), out(shape, e, &random), out_e(shape, {1}, &random);
    const auto by_row = actmath::along(actmath::Axis{0}, c);
    Floats got_b(columns), got_c(rows);
    float got_d = 7, got_f = 7;
    const float eighth = 0.125;
    op.backward(in_a.view(), b, by_row, 2, in_e.view(), 3.0, keep, times, {dy.data(), shape}, 0.5,
                {&eighth, shape, {0, 0}}, 4, out.view(), got_b, got_c, got_d, add_to(out_e.view()), got_f, skip, skip,
                executor);
    EXPECT_EQ(out.values(), da);
    EXPECT_EQ(got_b, db);
    EXPECT_EQ(got_c, dc);
    EXPECT_EQ(got_d, dd);
    EXPECT_EQ(out_e.values(), de);
    EXPECT_EQ(got_f, 25 * count);

    const float three = 3;
    const std::size_t before = allocations();
    op.forward(in_a.view(), b, by_row, 2, in_e.view(), {&three, shape, {0, 0}}, keep, times, in_e.view(), in_a.view(),
               actmath::sum_to(got_b), actmath::sum_to(got_d));
    EXPECT_EQ(allocations(), before);
    EXPECT_EQ(in_e.values(), y0);
    EXPECT_EQ(in_a.values(), y1);
    EXPECT_EQ(got_b, y2);
    EXPECT_EQ(got_d, y3);
  }
  EXPECT_GT(executor.pieces, 1);
}

// As a tree, it would have 2^25 steps.
template <int kDepth, class Value>
auto grown(const Value& y) {
  if constexpr (kDepth == 0) {
    return y;
  } else {
    return grown<kDepth - 1>(y + 0.5 * y);
  }
}

TEST(Formula, ComputesASharedValueOnce) {
  const auto op = formula<double>([](auto x) { return grown<25>(x); });
  EXPECT_EQ(op.derivative(2), std::pow(1.5, 25));
  // So many steps get the narrowest blocks, in which the end of a row must still not meet what has been written.
  std::vector<double> x(201, 2);
  op.forward(x, x);
  EXPECT_EQ(x, std::vector<double>(201, 2 * std::pow(1.5, 25)));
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

TEST(Formula, TakesZeroTimesInfinityForZeroAndLetsANaNThrough) {
  const auto logistic = formula<float>([](auto v, auto gain) { return gain / (1 + exp(-v)); });
  for (const Index count : {70, 270}) {
    Floats x(count, 1), dx(count);
    x[3] = -200, x[40] = static_cast<float>(kNaN);
    logistic.backward(x, 1, Floats(count, 1), dx, skip);
    EXPECT_EQ(dx[3], 0);
    EXPECT_TRUE(std::isnan(dx[40]));
    EXPECT_EQ(dx[4], dx.back());  // the rare path keeps the bits of its neighbours
  }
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

TEST(Formula, ReadsAnyTrueByteOfABoolAsOne) {
  const auto op = formula<float, float, bool>([](auto v, auto kept) { return v * kept; });
  const std::vector<unsigned char> bytes(100, 2);
  const auto* const mask = reinterpret_cast<const bool*>(bytes.data());
  for (const View<const bool>& kept : {View<const bool>(mask, 100), View<const bool>(mask, {})}) {
    Floats y(100);
    op.forward(Floats(100, 3), kept, y);
    EXPECT_EQ(y, Floats(100, 3));
  }
}

TEST(Formula, LooksForZeroTimesInfinityWhereverDyCanMeetIt) {
  const auto product = formula<float>([](auto a, auto b) { return a * b; });
  const auto cancelling = formula<float>([](auto a, auto b) {
    const auto shared = a * b;
    return -shared + shared;
  });
  const Floats zeros(200), infinite(200, static_cast<float>(kInf));
  Floats da(200, 7), db(200, 7);
  product.backward(zeros, infinite, 0, da, db);
  EXPECT_EQ(da, zeros);
  product.backward(zeros, infinite, kInf, da, db);
  EXPECT_EQ(db, zeros);
  product.backward(zeros, infinite, 1, da, db);
  EXPECT_EQ(da, infinite);
  cancelling.backward(zeros, infinite, 1, da, db);
  EXPECT_EQ(da, zeros);
}

}  // namespace test
