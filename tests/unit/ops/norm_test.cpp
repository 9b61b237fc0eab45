// LayerNorm and RmsNorm.
#include "support/fixtures.hpp"
#include "support/rows.hpp"

namespace test {

template <class T>
struct Norm : testing::Test {};
TYPED_TEST_SUITE(Norm, TypesOnRows, );

TYPED_TEST(Norm, KeepsItsBoundsAtEveryLength) {
  using T = TypeParam;
  SKIP_WITHOUT_WIDER_TYPE(T);
  Random random(41);
  for (const NormOp<T>& op : {NormOp<T>{true}, {false}}) {
    for (const Index length : {1, 2, 7, 8, 31, 32, 33, 100, 288, 1031}) {
      const RowErrors errors = row_errors(op, random, length < 200 ? 21 : 5, length);
      EXPECT_LE(errors.value, op.bounds().value) << op.name() << " of " << length;
      EXPECT_LE(errors.gradient, op.bounds().derivative) << op.name() << " of " << length;
    }
  }
}

TYPED_TEST(Norm, GivesAConstantRowExactlyTheBias) {
  using T = TypeParam;
  Random random(42);
  for (const double epsilon : {1e-5, 0.0}) {
    for (const Index length : {1, 3, 256, 1000}) {
      for (const double value : {0.0, 0.1, -9876.54, 1e-7, static_cast<double>(std::numeric_limits<T>::max())}) {
        const auto bias = random.mixed<T>(length, false, 0);
        const std::vector<ComputeOf<T>> wide_bias(bias.begin(), bias.end());
        std::vector<T> y(bias.size(), to<T>(value));
        NormOp<T>{true, -1, epsilon}.forward(y, 3, wide_bias, y);
        ASSERT_TRUE(same_bits(y, bias)) << length << " times " << value;
      }
    }
  }
}

// Each row is compared with a call of its own, and each sum with the exact one.
TYPED_TEST(Norm, GivesEachRowItsOwnBitsInAnyLayout) {
  using T = TypeParam;
  using W = ComputeOf<T>;
  using R = Wider<T>;
  Random random(43);
  for (int round = 0; round < 60; ++round) {
    const Index lengths[] = {1, 5, 31, 32, 70, 9000};
    const Index length = lengths[random.below(round % 20 == 0 ? 6 : 5)];
    const Index outer = 1 + random.below(3), inner = 1 + random.below(length > 100 ? 2 : 12);
    const Shape shape{outer, length, inner};
    const NormOp<T> op{round % 2 == 0, round % 3 == 0 ? -2 : 1};
    const auto x = random.mixed<T>(count_of(shape), false, 0), dy = random.mixed<T>(count_of(shape), false, 0);
    const auto gain = random.mixed<W>(length, false, 0), bias = random.mixed<W>(length, false, 0);
    Tensor<T> in(shape, x, &random), seed(shape, dy, &random), y(shape, x, &random), dx(shape, dy, &random);
    Tensor<W> gains({length}, gain, &random), dgain({length}, {0}, &random), dbias({length}, {0}, &random);
    Backwards backwards;
    const Executor executor = round % 4 < 2 ? Executor{} : Executor(backwards);
    op.forward(round % 5 == 0 ? y.view() : in.view(), gains.view(), bias, y.view(), executor);
    op.backward(in.view(), gains.view(), round % 5 == 1 ? dx.view() : seed.view(), dx.view(), dgain.view(),
                dbias.view(), executor);

    std::vector<T> want_y(x.size()), want_dx(x.size());
    std::vector<R> want_dgain(length), want_dbias(length);
    for (Index row = 0; row < outer * inner; ++row) {
      const Index first = row / inner * length * inner + row % inner;
      const auto line = [&](auto& values) {
        return View<std::remove_reference_t<decltype(values[0])>>(values.data() + first, {length}, {inner});
      };
      const NormOp<T> alone{op.centres};
      alone.forward(line(x), gain, bias, line(want_y));
      alone.backward(line(x), gain, line(dy), line(want_dx), actmath::skip, actmath::skip);
      std::vector<R> wide_x, wide_dy;
      for (Index j = 0; j < length; ++j) {
        wide_x.push_back(static_cast<W>(x[first + j * inner]));
        wide_dy.push_back(static_cast<W>(dy[first + j * inner]));
      }
      const auto exact = exact_norm<R>(wide_x, wide_x, wide_x, wide_dy, W(1e-5), op.centres);
      for (Index j = 0; j < length; ++j) {
        want_dgain[j] += exact[j].dw.value;
        want_dbias[j] += op.centres ? wide_dy[j] : 0;
      }
    }
    ASSERT_TRUE(same_bits(y.values(), want_y)) << round;
    ASSERT_TRUE(same_bits(dx.values(), want_dx)) << round;
    const auto got_dgain = dgain.values(), got_dbias = dbias.values();
    const double tolerance = 32 * epsilon_of<W>() * static_cast<double>(outer * inner);
    for (Index j = 0; j < length; ++j) {
      ASSERT_NEAR(got_dgain[j], static_cast<double>(want_dgain[j]), tolerance) << round;
      ASSERT_NEAR(got_dbias[j], static_cast<double>(want_dbias[j]), tolerance) << round;
    }
  }
}

TEST(NormOfFloats, KeepsItsDigitsForALargeMeanAndForLargeAndSmallInputs) {
  Random random(44);
  for (const auto& [mean, spread] : {std::pair{1e5, 1.0}, {0.0, 1e15}, {1e15, 1e12}, {0.0, 1e37}, {0.0, 1e-30}}) {
    for (const NormOp<float>& op : {NormOp<float>{true, -1, 0}, {false, -1, 0}}) {
      Floats x(300), y(300), dx(300);
      for (float& value : x) value = to<float>(mean + random.within(spread));
      const Floats dy = random.mixed<float>(300, false, 0);
      op.forward(x, 1, 0, y);
      op.backward(x, 1, dy, dx, actmath::skip, actmath::skip);
      const auto want = exact_norm<double>({x.begin(), x.end()}, std::vector<double>(300, 1), std::vector<double>(300),
                                           {dy.begin(), dy.end()}, 0, op.centres);
      for (int j = 0; j < 300; ++j) {
        ASSERT_LE(ulp_error(y[j], want[j].y), op.bounds().value) << op.name() << " " << spread;
        ASSERT_LE(ulp_error(dx[j], want[j].dx), op.bounds().derivative) << op.name() << " " << spread;
      }
    }
  }
}

// Of these tensors, only the first is prefetched.
TEST(NormOfFloats, GivesPrefetchedRowsTheBitsOfOneAlone) {
  Random random(45);
  const NormOp<float> op{false};
  for (const Index length : {1024, 1023}) {
    const Index rows = length == 1024 ? 4096 : 40;
    const Floats row = random.mixed<float>(length, false, 0), gain = random.mixed<float>(length, false, 0);
    Floats want_y(length), want_dx(length), all(rows * length);
    op.forward(row, gain, 0, want_y);
    op.backward(want_y, gain, row, want_dx, actmath::skip, actmath::skip);

    const View<const float> repeated(row.data(), {rows, length}, {0, 1});
    const View<float> tensor(all.data(), {rows, length});
    const auto expect_in_every_row = [&](const Floats& want) {
      for (Index i = 0; i < rows; ++i) ASSERT_EQ(std::memcmp(&all[i * length], want.data(), length * sizeof(float)), 0);
    };
    for (Index i = 0; i < rows; ++i) std::memcpy(&all[i * length], row.data(), length * sizeof(float));
    op.forward(tensor, gain, 0, tensor);
    expect_in_every_row(want_y);
    op.backward(tensor, gain, repeated, tensor, actmath::skip, actmath::skip);
    expect_in_every_row(want_dx);
  }
}

TEST(NormOfFloats, KeepsANanOrAnInfinityWithinItsRow) {
  for (const double special : {kNaN, kInf}) {
    for (const NormOp<float>& op : {NormOp<float>{true, -1, 0}, {false, -1, 0}}) {
      Floats y{1, to<float>(special), 3, -3};
      op.forward({y.data(), {2, 2}}, 1, 0, {y.data(), {2, 2}});
      EXPECT_TRUE(std::isnan(y[1]));
      EXPECT_TRUE(std::isnan(y[0]) || (y[0] == 0 && !op.centres && special == kInf));
      EXPECT_FLOAT_EQ(y[2], 1);
      EXPECT_FLOAT_EQ(y[3], -1);
    }
  }
}

TEST(NormOfDoubles, HasTheGradientsOfFiniteDifferences) {
  using Doubles = std::vector<double>;
  Random random(45);
  const Shape shape{3, 5};
  for (const NormOp<double>& op : {NormOp<double>{true, -1, 0.1}, {false, -1, 0.1}}) {
    Doubles inputs[] = {random.mixed<double>(15, false, 0), random.mixed<double>(5, false, 0),
                        random.mixed<double>(5, false, 0)};
    Doubles gradients[] = {Doubles(15), Doubles(5), Doubles(5)};
    const Doubles dy = random.mixed<double>(15, false, 0);
    op.backward({inputs[0].data(), shape}, inputs[1], {dy.data(), shape}, {gradients[0].data(), shape}, gradients[1],
                gradients[2]);
    const auto loss_with = [&](double& input, double value) {
      std::swap(input, value);
      Doubles y(15);
      op.forward({inputs[0].data(), shape}, inputs[1], inputs[2], {y.data(), shape});
      input = value;
      return std::inner_product(y.begin(), y.end(), dy.begin(), 0.0);
    };
    for (int k = 0; k < 3; ++k) {
      for (std::size_t i = 0; i < inputs[k].size(); ++i) {
        double& input = inputs[k][i];
        EXPECT_NEAR(gradients[k][i], (loss_with(input, input + 1e-6) - loss_with(input, input - 1e-6)) / 2e-6, 1e-7);
      }
    }
  }
}

TEST(NormOfFloats, AddsToItsGradientsAndSumsThemToTheShapesOfTheParameters) {
  const NormOp<float> op{true, -1, 0};
  for (const Index rows : {1, 2}) {
    const Floats x{1, 3, 6, 2}, gain{2, 5}, dy{1, 2, 3, 4};
    const View<const float> in(x.data(), {rows, 2}), seed(dy.data(), {rows, 2});
    Floats dx(4, 7), dgain{10, 10}, dbias{10, 10};
    op.backward(in, gain, seed, actmath::add_to<float>({dx.data(), {rows, 2}}), actmath::add_to(dgain),
                actmath::add_to(dbias));
    EXPECT_EQ(dx, Floats(4, 7));  // a row of two is always -1 and 1
    EXPECT_EQ(dgain, rows == 1 ? (Floats{9, 12}) : (Floats{12, 8}));
    EXPECT_EQ(dbias, rows == 1 ? (Floats{11, 12}) : (Floats{14, 16}));
    float of_gain = 0, of_bias = 0;
    op.backward(in, 2, seed, actmath::skip, of_gain, of_bias);
    EXPECT_EQ(of_gain, rows == 1 ? 1 : 0);
    EXPECT_EQ(of_bias, rows == 1 ? 3 : 10);
  }
}

TEST(NormOfFloats, LaysAVectorAlongItsAxisInASquareMatrixToo) {
  Eigen::Matrix2f y;
  NormOp<float>{true, 0, 0}.forward(Eigen::Matrix2f{{1, 6}, {3, 2}}, Eigen::Vector2f(2, 5), Floats{10, 20}, y);
  EXPECT_EQ(y, (Eigen::Matrix2f{{8, 12}, {25, 15}}));
}

TEST(NormOfFloats, TakesEmptyOperands) {
  Floats dgain(3, 7), dbias(3, 7);
  const View<float> none(nullptr, {0, 3}), empty_rows(nullptr, {3, 0});
  NormOp<float>{true}.backward(none, Floats(3), none, none, dgain, dbias);
  NormOp<float>{true}.forward(empty_rows, 1, 0, empty_rows);
  EXPECT_EQ(dgain, Floats(3));
  EXPECT_EQ(dbias, Floats(3));
}

TEST(NormOfFloats, AllocatesNothingForRowsOfOrdinaryLength) {
  const NormOp<float> layer{true};
  for (const Shape& shape : {Shape{1, 1024}, {64, 850}, {64, 1024}, {400, 512}}) {
    Floats values(count_of(shape), 1), gain(shape[1], 1), dgain = gain, dbias = gain;
    const actmath::View<float> x(values.data(), shape);
    const std::size_t before = allocations();
    layer.forward(x, gain, gain, x);
    layer.backward(x, gain, x, x, dgain, dbias);
    EXPECT_EQ(allocations(), before) << shape[0];
    EXPECT_EQ(dbias, Floats(shape[1], static_cast<float>(shape[0])));
  }
}

TEST(NormOfFloats, RefusesAParameterOfTheWrongLengthAndABadEpsilon) {
  const Eigen::MatrixXf x = Eigen::MatrixXf::Random(3, 4);
  Eigen::MatrixXf y = x;
  Floats three(3, 1), four(4, 1);
  const NormOp<float> layer{true}, rms{false};
  EXPECT_TRUE(refuses([&] { rms.forward(x, three, 0, y); }, {"RmsNorm", "gain of shape [3]", "[3, 4]"}));
  EXPECT_TRUE(refuses([&] { layer.forward(x, four, three, y); }, {"LayerNorm", "bias of shape [3]"}));
  EXPECT_TRUE(refuses([&] { layer.backward(x, four, x, y, three, actmath::skip); }, {"dgain has shape [3]"}));
  EXPECT_TRUE(refuses([&] { layer.backward(x, 1, x, y, actmath::skip, three); }, {"dbias of shape [3]"}));
  EXPECT_TRUE(refuses([&] { NormOp<float>{true, 2}.forward(x, four, 0, y); }, {"axis 2"}));
  for (const double epsilon : {-1e-5, kNaN, kInf, 1e39}) {
    EXPECT_TRUE(refuses([&] { NormOp<float>{false, -1, epsilon}.forward(x, 1, 0, y); }, {"epsilon"}));
  }
  EXPECT_EQ(y, x);
  EXPECT_EQ(three, Floats(3, 1));
}

}  // namespace test
