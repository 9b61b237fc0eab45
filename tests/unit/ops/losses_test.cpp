// LogSumExp and CrossEntropy.
#include "support/fixtures.hpp"
#include "support/rows.hpp"

namespace test {

template <class T>
class Losses : public testing::Test {
 protected:
  Random random{26};
};
TYPED_TEST_SUITE(Losses, TypesOnRows, );

TYPED_TEST(Losses, KeepTheirBoundsAtEveryKindOfLength) {
  using T = TypeParam;
  SKIP_WITHOUT_WIDER_TYPE(T);
  for (const Index length : {1, 2, 10, 31, 32, 33, 197, 1024, 4100}) {
    const auto check = [&](const auto& op) {
      const RowErrors errors = row_errors(op, this->random, 2 + 2000 / length, length);
      EXPECT_LE(errors.value, op.bounds().value) << op.name() << " of " << length;
      EXPECT_LE(errors.gradient, op.bounds().derivative) << op.name() << " of " << length;
    };
    check(LogSumExpOp<T>{});
    for (const double smoothing : {0.0, 0.125, 1.0}) check(CrossEntropyOp<T>{-1, smoothing});
  }
}

// Each row alone, from contiguous memory, against all rows along the middle axis, in any layout and in pieces.
TYPED_TEST(Losses, GiveARowTheSameBitsWhereverItLies) {
  using T = TypeParam;
  using C = ComputeOf<T>;
  const std::vector<Shape> shapes{{3, 1, 2}, {35, 10, 1}, {2, 21, 49}, {9, 130, 1}, {1, 300, 19}, {2, 4110, 1}};
  Backwards executor;
  for (int round = 0; round < 18; ++round) {
    const Shape& shape = shapes[round / 3];
    const Index length = shape[1], inner = shape[2], count = count_of(shape), rows = count / length;
    const Shape per_row = round % 2 == 0 ? Shape{shape[0], inner} : Shape{shape[0], 1, inner};
    const double smoothing = round % 3 == 1 ? 0.1 : 0;
    std::vector<T> x(count), y(rows), dx(count), dlogits(count);
    std::vector<C> loss(rows);
    std::vector<std::int64_t> targets(rows);
    const auto dy = this->random.template mixed<T>(rows, false, 0);
    const auto dloss = this->random.template mixed<C>(rows, false, 0);
    for (Index row = 0; row < rows; ++row) {
      const auto in = random_rows<T>(this->random, 1, length);
      std::vector<T> a(length), b(length);
      targets[row] = this->random.below(5) == 0 ? -100 : this->random.below(static_cast<int>(length));
      LogSumExpOp<T>{}.forward(in, y[row]), LogSumExpOp<T>{}.backward(in, dy[row], a);
      CrossEntropyOp<T>{0, smoothing}.forward(in, targets[row], loss[row]);
      CrossEntropyOp<T>{0, smoothing}.backward(in, targets[row], dloss[row], b);
      for (Index i = 0, at = row / inner * inner * length + row % inner; i < length; ++i, at += inner) {
        x[at] = in[i], dx[at] = a[i], dlogits[at] = b[i];
      }
    }
    Random* const layout = round % 3 == 0 ? nullptr : &this->random;
    Tensor<T> in(shape, x, layout), out(per_row, dy, layout), gradient(shape, x, layout), sum(shape, {T(0)}, layout);
    LogSumExpOp<T>{1}.backward(in.view(), out.view(), gradient.view(), executor);
    ASSERT_TRUE(same_bits(gradient.values(), dx)) << round;
    LogSumExpOp<T>{-2}.forward(in.view(), out.view(), executor);
    ASSERT_TRUE(same_bits(out.values(), y)) << round;

    Tensor<C> seeds(per_row, dloss, layout), losses(per_row, dloss, layout);
    const CrossEntropyOp<T> entropy{1, smoothing};
    entropy.backward(in.view(), {targets.data(), per_row}, seeds.view(), actmath::add_to(sum.view()));
    ASSERT_EQ(sum.values(), dlogits) << round;
    entropy.forward_and_backward(in.view(), {targets.data(), per_row}, seeds.view(), losses.view(), in.view(),
                                 executor);
    ASSERT_TRUE(same_bits(losses.values(), loss)) << round;
    ASSERT_TRUE(same_bits(in.values(), dlogits)) << round;
  }
}

constexpr auto kInfinity = static_cast<float>(kInf), kNotANumber = static_cast<float>(kNaN);

TEST(LogSumExp, HasTheLimitsOfInfiniteAndEmptyRows) {
  for (const Index length : {2, 70}) {
    std::vector<float> x(4 * length, -kInfinity), y(4), dx(x.size(), 1);
    x[length] = x[2 * length] = kInfinity, x[2 * length + 1] = kNotANumber, x[3 * length] = x[3 * length + 1] = FLT_MAX;
    LogSumExpOp<float>{}.forward({x.data(), {4, length}}, y);
    EXPECT_TRUE(same_bits(y, {-kInfinity, kInfinity, kNotANumber, FLT_MAX}));
    LogSumExpOp<float>{}.backward({x.data(), {4, length}}, 1, {dx.data(), {4, length}});
    EXPECT_EQ(dx[0], 0);
    EXPECT_EQ(dx[3 * length], 0.5F);
    LogSumExpOp<float>{}.forward({nullptr, {4, 0}}, y);
    EXPECT_EQ(y, std::vector(4, -kInfinity));
  }
}

TEST(LogSumExp, GivesTheFiniteElementsBesideAnInfinityNoGradient) {
  for (const Index length : {4, 70, 9000}) {
    Floats x(2 * length, -1), dx(x.size(), 7), want(x.size(), kNotANumber);
    x[0] = FLT_MAX, x[1] = x[length] = kInfinity, x[2] = -kInfinity, x[length + 1] = kNotANumber;
    std::fill_n(want.begin(), length, 0), want[1] = kNotANumber;
    LogSumExpOp<float>{}.backward({x.data(), {2, length}}, 3, {dx.data(), {2, length}});
    EXPECT_TRUE(same_bits(dx, want)) << length;
  }
}

TEST(CrossEntropy, KeepsTheDigitsOfASureAnswerAndIgnoresRowsWithoutAllocating) {
  std::vector<float> x{0, 50, -kInfinity, kNotANumber, kInfinity, 1}, loss(2, 7);
  const std::vector<std::uint32_t> targets{1, 9};
  const std::size_t before = allocations();
  CrossEntropyOp<float>{-1, 0, 9}.forward_and_backward({x.data(), {2, 3}}, targets, 1, loss, {x.data(), {2, 3}});
  EXPECT_EQ(allocations(), before);
  const auto tiny = static_cast<float>(std::exp(-50.0));
  EXPECT_FLOAT_EQ(loss[0], tiny);
  EXPECT_FLOAT_EQ(x[0], tiny);
  EXPECT_FLOAT_EQ(x[1], -tiny);
  EXPECT_TRUE(same_bits<float>({loss[1], x[3], x[4], x[5]}, {0, 0, 0, 0}));
}

// The definition, for one row. `weights` has one for each class.
std::vector<double> weighted_gradient(const std::vector<double>& x, Index target, double smoothing,
                                      const Floats& weights, double& loss) {
  const auto logs = exact_softmax(x, x, true);
  std::vector<double> shares, dx;
  for (std::size_t j = 0; j < x.size(); ++j)
    shares.push_back(weights[j] *
                     (smoothing / static_cast<double>(x.size()) + (Index(j) == target ? 1 - smoothing : 0)));
  const double mass = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (std::size_t j = 0; j < x.size(); ++j) {
    if (shares[j] != 0) loss -= shares[j] * logs[j].y.value;
    dx.push_back(mass * std::exp(logs[j].y.value) - shares[j]);
  }
  return dx;
}

TEST(CrossEntropy, WeighsClassesAndReducesRowsInAnyLayoutAndWithAnyExecutor) {
  Random random(29);
  const Shape shapes[] = {{1, 3}, {70, 10}, {19, 33}, {3, 9000}, {40, 300}, {1400, 100}};
  for (int round = 0; round < 62; ++round) {
    const Shape& shape = shapes[round < 60 ? round / 12 : 5];
    const Index rows = shape[0], classes = shape[1];
    CrossEntropyOp<float> op{-1, round % 4 < 2 ? 0 : 0.25, -100, static_cast<actmath::Reduction>((round + 1) % 3)};
    Floats x = random.mixed<float>(rows * classes, false, 0),
           weights = round % 2 == 0 ? Floats(classes, 1) : random.mixed<float>(classes, true, 0);
    if (round % 2 == 1) weights[1] = 0, x[1] = -kInfinity;
    Tensor<float> in(shape, x, &random), strided({classes}, weights, &random);
    if (round % 2 == 1) op.weights = strided.view();
    std::vector<int> targets(rows, 2);
    for (Index row = 1; row < rows; ++row)
      targets[row] = random.below(4) == 0 ? -100 : random.below(static_cast<int>(classes));

    const bool reduces = op.reduction != actmath::Reduction::kNone;
    std::vector<double> want(reduces ? 1 : rows), want_dx(x.size());
    double divisor = op.reduction == actmath::Reduction::kMean ? 0 : 1;
    for (Index row = 0; row < rows; ++row) {
      if (targets[row] < 0) continue;
      if (op.reduction == actmath::Reduction::kMean) divisor += weights[targets[row]];
      const auto dx = weighted_gradient(wide_row<float>(x, row, classes), targets[row], op.smoothing, weights,
                                        want[reduces ? 0 : row]);
      std::copy(dx.begin(), dx.end(), want_dx.begin() + row * classes);
    }
    Floats loss(want.size(), 7), shared_out = loss;
    Tensor<float> gradient(shape, x, &random), again = gradient;
    Backwards executor;
    op.forward_and_backward(in.view(), targets, 2, loss, gradient.view());
    op.forward_and_backward(in.view(), targets, 2, shared_out, again.view(), executor);
    const Floats dx = gradient.values();
    ASSERT_TRUE(same_bits(shared_out, loss) && same_bits(again.values(), dx)) << round;
    for (std::size_t i = 0; i < loss.size(); ++i)
      ASSERT_NEAR(loss[i], want[i] / divisor, 1e-6 * want[i] / divisor) << round;
    for (std::size_t i = 0; i < dx.size(); ++i) {
      const double scale = std::abs(want_dx[i]) + 4 * op.smoothing / static_cast<double>(classes);
      ASSERT_NEAR(dx[i], 2 * want_dx[i] / divisor, 4e-6 * scale / divisor) << round << ", " << i;
    }
  }
}

TEST(CrossEntropy, HasNoMeanOfNoRowsAndCountsEachRowOfOneTarget) {
  const CrossEntropyOp<float> mean{-1, 0, 1, actmath::Reduction::kMean}, sum{-1, 0, 1, actmath::Reduction::kSum};
  for (const Index rows : {0, 2}) {
    Floats x(2 * rows, 3), loss{7, 7};
    const std::vector<int> targets(rows, 1);
    sum.forward({x.data(), {rows, 2}}, targets, loss[1]);
    mean.forward_and_backward({x.data(), {rows, 2}}, targets, 1, loss[0], {x.data(), {rows, 2}});
    EXPECT_TRUE(same_bits(loss, {kNotANumber, 0}));
    EXPECT_TRUE(same_bits(x, Floats(x.size(), 0)));
  }
  const Floats x(6);
  float loss = 1;
  mean.forward({x.data(), {3, 2}}, 0, actmath::add_to(loss));
  EXPECT_FLOAT_EQ(loss, 1 + std::log(2.0F));
}

TEST(CrossEntropy, RefusesBeforeItWrites) {
  std::vector<float> x(6), loss(2, 5), dx(6, 5);
  const auto call = [&](const CrossEntropyOp<float>& op, const std::vector<int>& targets) {
    op.forward_and_backward({x.data(), {2, 3}}, targets, 1, loss, {dx.data(), {2, 3}});
  };
  EXPECT_TRUE(refuses([&] { call({}, {0, 3}); }, {"CrossEntropy", "row 1 is 3", "3 classes"}));
  EXPECT_TRUE(refuses([&] { call({}, {-1, 0}); }, {"row 0 is -1"}));
  EXPECT_TRUE(refuses([&] { call({}, {0, 1, 2}); }, {"target has shape [3]"}));
  EXPECT_TRUE(refuses(
      [&] {
        call({-1, 0, -100, actmath::Reduction::kMean}, {0, 1});
      },
      {"loss has shape [2]", "one number"}));
  EXPECT_TRUE(refuses(
      [&] {
        call({-1, 0, -100, {}, View<const float>(x.data(), 2)}, {0, 1});
      },
      {"weights has shape [2]", "3 classes"}));
  EXPECT_TRUE(refuses([&] { call({2}, {0, 1}); }, {"axis"}));
  for (const double smoothing : {-0.1, 1.5, kNaN})
    EXPECT_TRUE(refuses([&] { call({-1, smoothing}, {0, 1}); }, {"smoothing"}));
  EXPECT_TRUE(refuses([&] { LogSumExpOp<float>{}.forward({x.data(), {2, 3}}, dx); }, {"LogSumExp", "y has shape [6]"}));
  EXPECT_EQ(loss, std::vector<float>(2, 5));
  EXPECT_EQ(dx, std::vector<float>(6, 5));
}

TEST(CrossEntropy, WritesTheLossInThePlaceOfDloss) {
  for (const Index rows : {2, 200}) {
    Floats x(2 * rows), loss(rows, 4);
    CrossEntropyOp<float>{}.forward_and_backward({x.data(), {rows, 2}}, 0, loss, loss, {x.data(), {rows, 2}});
    EXPECT_FLOAT_EQ(loss.back(), std::log(2.0F));
    EXPECT_EQ(x.back(), 2);
  }
}

TEST(CrossEntropy, KeepsTheDigitsOfAnUnlikelyTargetUnderFullSmoothing) {
  constexpr int kClasses = 50000;
  Floats x(kClasses), dx(kClasses);
  x[0] = 1;
  CrossEntropyOp<float>{-1, 1}.backward(x, 0, 1, dx);
  const double want = std::exp(1.0) / (kClasses - 1 + std::exp(1.0)) - 1.0 / kClasses;
  EXPECT_NEAR(dx[0], want, 1e-6 * want);
}

}  // namespace test
