// Softmax and LogSoftmax.
#include "support/fixtures.hpp"
#include "support/rows.hpp"

namespace test {

template <class T>
class Softmaxes : public testing::Test {
 protected:
  static std::vector<T> forward(const AxisOp<T>& op, std::vector<T> x) {
    op.forward(x, x);
    return x;
  }

  Random random{21};
};
TYPED_TEST_SUITE(Softmaxes, AllTypes, );

TYPED_TEST(Softmaxes, KeepTheirBoundsAtEveryKindOfLength) {
  using T = TypeParam;
  SKIP_WITHOUT_WIDER_TYPE(T);
  for (const Index length : {1, 2, 10, 31, 32, 33, 197, 1024, 4100}) {
    for (const AxisOp<T>& op : {AxisOp<T>{false}, {true}, {false, 1, 0.3}, {true, 1, 1.7}}) {
      const RowErrors errors = row_errors(op, this->random, 1 + 2000 / length, length);
      EXPECT_LE(errors.value, op.bounds().value) << op.name() << " of " << length;
      EXPECT_LE(errors.gradient, op.bounds().derivative) << op.name() << " of " << length;
    }
  }
}

// Each row alone, from contiguous memory, against all rows along any axis, in any layout and in pieces.
TYPED_TEST(Softmaxes, GiveARowTheSameBitsWhereverItLies) {
  using T = TypeParam;
  using Values = std::vector<T>;
  const std::vector<Shape> shapes{{3, 1, 2},    {35, 10, 1},  {2, 21, 49},  {1, 45, 70},  {9, 130, 1},
                                  {1, 300, 19}, {1, 4110, 1}, {5, 100, 70}, {1, 2060, 17}};
  Backwards executor;
  for (int round = 0; round < 36; ++round) {
    const Shape& shape = shapes[round / 4];
    const Index length = shape[1], inner = shape[2], count = count_of(shape);
    if (count > 20000 && round % 4 > 1) continue;
    const AxisOp<T> alone{round % 2 == 0, 0, round % 3 == 0 ? 0.5 : 1},
        op{alone.log, round % 4 == 0 ? -2 : 1, alone.scale};
    Values x(count), y(count), dx(count), from_output(count);
    const Values dy = this->random.template mixed<T>(count, false, 0);
    for (Index row = 0; row < count / length; ++row) {
      const Index first = row / inner * inner * length + row % inner;
      const Values in = random_rows<T>(this->random, 1, length), out = this->forward(alone, in);
      Values seeds, gradient(length), other(length);
      for (Index i = 0; i < length; ++i) seeds.push_back(dy[first + i * inner]);
      alone.backward(in, seeds, gradient), alone.backward_from_output(out, seeds, other);
      for (Index i = 0, at = first; i < length; ++i, at += inner) {
        x[at] = in[i], y[at] = out[i], dx[at] = gradient[i], from_output[at] = other[i];
      }
    }
    Random* const layout = round % 4 < 2 ? nullptr : &this->random;
    Tensor<T> in(shape, x, layout), seeds(shape, dy, layout), out(shape, x, layout);
    op.forward(in.view(), out.view(), executor);
    ASSERT_TRUE(same_bits(out.values(), y)) << round;
    op.backward_from_output(out.view(), seeds.view(), out.view(), executor);
    ASSERT_TRUE(same_bits(out.values(), from_output)) << round;
    op.backward(in.view(), seeds.view(), seeds.view(), executor);
    ASSERT_TRUE(same_bits(seeds.values(), dx)) << round;

    Tensor<T> sum(shape, Values{T(1)}, layout);
    op.forward(in.view(), actmath::add_to(sum.view()));
    const Values sums = sum.values();
    for (Index i = 0; i < count; ++i) {
      const double value = static_cast<double>(y[i]);
      ASSERT_LE(ulp_error(sums[i], Truth<Wider<T>>(1 + value, 1 - value)), 1.5) << round;
    }
    op.forward(in.view(), in.view());
    ASSERT_TRUE(same_bits(in.values(), y)) << round;
  }
  EXPECT_GT(executor.pieces, 1);
}

TYPED_TEST(Softmaxes, HaveTheGradientFromTheirOutput) {
  using T = TypeParam;
  const auto x = this->random.template mixed<T>(50, false, 0), dy = this->random.template mixed<T>(50, false, 0);
  for (const AxisOp<T>& op : {AxisOp<T>{false, 0, 0.5}, {true, 0, 0.5}}) {
    std::vector<T> want(50), got(50);
    op.backward(x, dy, want);
    op.backward_from_output(this->forward(op, x), dy, got);
    for (int i = 0; i < 50; ++i) {
      EXPECT_NEAR(static_cast<double>(got[i]), static_cast<double>(want[i]), (op.log ? 16 : 1) * epsilon_of<T>());
    }
  }
}

TYPED_TEST(Softmaxes, GiveNaNOnlyInRowsThatHaveNoAnswer) {
  using T = TypeParam;
  for (const Index length : {3, 40}) {
    std::vector<T> x(4 * length, to<T>(-kInf));
    x[length] = x[2 * length] = x[3 * length + 1] = T(2);
    x[length + 2] = to<T>(kInf), x[2 * length + 2] = to<T>(kNaN);
    for (const bool log : {false, true}) {
      std::vector<T> y(x.size()), want(3 * length, to<T>(kNaN));
      want.resize(x.size(), to<T>(log ? -kInf : 0));
      want[3 * length + 1] = T(log ? 0 : 1);
      AxisOp<T>{log}.forward({x.data(), {4, length}}, {y.data(), {4, length}});
      EXPECT_TRUE(same_bits(y, want));
    }
  }
}

TEST(Softmax, KeepsTinyProbabilitiesAndLogarithmsNearZero) {
  std::vector<float> y(2);
  AxisOp<float>{false}.forward(std::vector{-20.5F, 79.5F}, y);
  EXPECT_EQ(y[0], static_cast<float>(std::exp(-100.0)));
  AxisOp<float>{true}.forward(std::vector{-20.5F, 39.5F}, y);
  EXPECT_FLOAT_EQ(y[1], static_cast<float>(-std::exp(-60.0)));
}

TEST(Softmax, GivesExactlyOneToAnElementThatIsAlone) {
  auto x = Random(24).mixed<float>(500, false, 0);
  AxisOp<float>{false}.forward({x.data(), {500, 1}}, {x.data(), {500, 1}});
  EXPECT_EQ(x, std::vector<float>(500, 1));
}

TEST(Softmax, TakesMasksWithoutAFlagOrAnAllocation) {
  if (!kKeepsFlags) GTEST_SKIP() << "Clang takes the flags for unobserved";
  for (const Index length : {5, 70}) {
    std::vector<float> x(3 * length, 1), y(x.size());
    x[0] = 3e38F, x[1] = x[length] = -FLT_MAX, x[2] = x[length + 1] = -1e9F, x[2 * length] = -200;
    const View<float> in(x.data(), {3, length}), out(y.data(), {3, length});
    const std::size_t before = allocations();
    EXPECT_EQ(raised(kTrapped | kUnderflow, [&] { AxisOp<float>{false}.forward(in, out); }), 0);
    EXPECT_EQ(y[length], 0);
    x[1] = 0;
    EXPECT_EQ(raised(kTrapped, [&] { AxisOp<float>{true}.forward(in, out); }), 0);
    EXPECT_EQ(allocations(), before);
  }
}

TEST(Softmax, RefusesBeforeItWrites) {
  std::vector<float> x(6), y(6, 5);
  const View<float> in(x.data(), {2, 3}), out(y.data(), {2, 3});
  for (const Index axis : {2, -3}) {
    EXPECT_TRUE(refuses([&] { AxisOp<float>{false, axis}.forward(in, out); }, {"Softmax", "axis", "[2, 3]"}));
  }
  for (const double scale : {0.0, -1.0, 1e39, 1e-50, kNaN}) {
    EXPECT_TRUE(refuses([&] { AxisOp<float>{true, 0, scale}.backward(in, in, out); }, {"LogSoftmax", "scale"}));
  }
  EXPECT_TRUE(refuses([&] { AxisOp<float>{false}.forward(in, y); }, {"y has shape [6]"}));
  EXPECT_TRUE(refuses([&] { AxisOp<float>{false}.forward({y.data(), 5}, {y.data() + 1, 5}); }, {"overlaps"}));
  AxisOp<float>{false}.forward({nullptr, {4, 0}}, {nullptr, {4, 0}});
  AxisOp<float>{false}.backward(in, in, actmath::skip);
  EXPECT_EQ(y, std::vector<float>(6, 5));
}

}  // namespace test
