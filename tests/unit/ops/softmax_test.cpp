// Softmax and LogSoftmax.
#include "support/fixtures.hpp"
#include "support/guarded_page.hpp"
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
TYPED_TEST_SUITE(Softmaxes, TypesOnRows, );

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

// A causal mask with or without a window, bools, or both, for matrices of this shape.
struct GeneratedMask {
  std::optional<actmath::Causal> causal;
  Shape shape, keep_shape;
  Eigen::ArrayX<bool> keep;

  GeneratedMask(const Shape& of_x, Random& random)
      : shape(of_x), keep_shape{random.below(2) == 0 ? 1 : of_x[0], random.below(3) > 0 ? 1 : of_x[1], of_x[2]} {
    const Index rows = shape[1], length = shape[2];
    const auto any = [&](Index count) { return Index{random.below(static_cast<int>(count))}; };
    const Index offsets[] = {length - rows, length - rows, 0, any(length + rows) - rows, INT64_MAX, INT64_MIN},
                offset = offsets[any(6)];
    const Index windows[] = {1, 1 + any(20), 1 + any(length), INT64_MAX};
    const int kind = random.below(5);
    if (kind > 0)
      causal = kind % 2 == 0    ? actmath::Causal{offset, windows[any(4)]}
               : rows == length ? actmath::Causal{}
                                : actmath::Causal{offset};
    if (kind == 1 || kind == 2) return;
    // Each row of bools is padded at both ends, and may have gaps or keep nothing.
    keep.resize(count_of(keep_shape));
    for (Index first = 0; first < keep.size(); first += length) {
      const Index begin = any(2) * any(length), end = length - any(2) * any(length), gaps = any(2);
      for (Index j = 0; j < length; ++j) keep[first + j] = j >= begin && j < end && (gaps == 0 || any(3) > 0);
    }
  }

  [[nodiscard]] bool keeps(Index number) const {
    const Index distance = number % shape[2] - number / shape[2] % shape[1];
    if (causal && (distance > causal->offset || (causal->has_window && static_cast<std::uint64_t>(causal->offset) -
                                                                               static_cast<std::uint64_t>(distance) >=
                                                                           static_cast<std::uint64_t>(causal->window))))
      return false;
    const actmath::Strides spread{keep_shape[0] > 1 ? keep_shape[1] * shape[2] : 0, keep_shape[1] > 1 ? shape[2] : 0,
                                  1};
    return keep.size() == 0 || keep[offset_of(number, shape, spread)];
  }
};

// A mask against -inf in its places, with NaN wherever the mask hides an operand.
TYPED_TEST(Softmaxes, TakeAMaskedPlaceForMinusInfinity) {
  using T = TypeParam;
  using Values = std::vector<T>;
  const std::vector<Shape> shapes{{2, 5, 5},    {1, 40, 40},   {3, 7, 70},  {2, 35, 12},
                                  {1, 2, 9000}, {1, 130, 130}, {18, 2, 33}, {1, 20, 300}};
  Backwards executor;
  for (int round = 0; round < (std::is_same_v<T, float> ? 200 : 40); ++round) {
    const Shape& shape = shapes[round / 5 % 8];
    const Index count = count_of(shape);
    const GeneratedMask mask(shape, this->random);
    std::vector<char> is_kept(count);
    for (Index i = 0; i < count; ++i) is_kept[i] = mask.keeps(i) ? 1 : 0;
    const auto kept = [&](Index i) { return is_kept[i] != 0; };
    const AxisOp<T> plain{round % 2 == 0, -1, round % 3 == 0 ? 0.5 : 1};
    AxisOp<T> op = plain;
    op.causal = mask.causal;
    if (mask.keep.size() > 0) op.keep = View<const bool>(mask.keep.data(), mask.keep_shape);

    Values x = this->random.template mixed<T>(count, false, 0), dy = this->random.template mixed<T>(count, false, 0);
    Values y(count), dx(count), from_output(count);
    const auto hide = [&](Values& values, double with) {
      for (Index i = 0; i < count; ++i) values[i] = kept(i) ? values[i] : to<T>(with);
    };
    hide(x, -kInf), hide(dy, 0);
    plain.forward({x.data(), shape}, {y.data(), shape});
    plain.backward({x.data(), shape}, {dy.data(), shape}, {dx.data(), shape});
    plain.backward_from_output({y.data(), shape}, {dy.data(), shape}, {from_output.data(), shape});
    hide(y, op.log ? -kInf : 0), hide(dx, 0), hide(from_output, 0), hide(x, kNaN), hide(dy, kNaN);

    Random* const layout = round % 7 < 3 ? nullptr : &this->random;
    Tensor<T> in(shape, x, layout), seeds(shape, dy, layout), out(shape, x, layout), sum(shape, Values{T(0)}, layout);
    op.forward(in.view(), out.view(), executor);
    ASSERT_TRUE(same_bits(out.values(), y)) << round;
    op.backward(in.view(), seeds.view(), actmath::add_to(sum.view()));
    ASSERT_EQ(sum.values(), dx) << round;
    op.backward(in.view(), seeds.view(), in.view(), executor);
    ASSERT_TRUE(same_bits(in.values(), dx)) << round;
    hide(y, kNaN);
    op.backward_from_output(Tensor<T>(shape, y, layout).view(), seeds.view(), seeds.view(), executor);
    ASSERT_TRUE(same_bits(seeds.values(), from_output)) << round;
  }
}

// Two groups go across these rows, whose sums need totals from 33 elements on.
TEST(Softmax, GivesColumnMajorRowsTheSameBits) {
  Random random(31);
  for (const Index length : {32, 33, 45, 300}) {
    for (int round = 0; round < 4; ++round) {
      Eigen::MatrixXf x = Eigen::MatrixXf::Map(random.mixed<float>(256 * length, false, 0).data(), 256, length);
      AxisOp<float> op{round % 2 == 0};
      if (round >= 2) op.causal = actmath::Causal{length - 200, 70};
      const auto results = [&](auto& y) {
        auto dx = y;
        op.backward(y, y, actmath::add_to(dx)), op.forward(y, y);
        const Eigen::MatrixXf both = (Eigen::MatrixXf(256, 2 * length) << y, dx).finished();
        return Floats(both.data(), both.data() + both.size());
      };
      Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> by_rows = x;
      EXPECT_TRUE(same_bits(results(x), results(by_rows))) << length << ", round " << round;
    }
  }
}

// Three rows take the driver, and one takes the entry for short calls.
TYPED_TEST(Softmaxes, GiveOneShortRowTheBitsOfMany) {
  using T = TypeParam;
  for (Index length = 1; length < 140; length += 1 + length / 20) {
    const AxisOp<T> op{length % 3 == 0, -1, length % 2 == 0 ? 1 : 0.7};
    const auto x = random_rows<T>(this->random, 1, length), dy = this->random.template mixed<T>(length, false, 0);
    const Shape shape{33, length};
    std::vector<T> y = this->forward(op, x), dx(length), many(33 * length);
    op.forward({x.data(), shape, {0, 1}}, {many.data(), shape});
    ASSERT_TRUE(same_bits(y, {many.end() - length, many.end()})) << length;
    op.backward_from_output(y, dy, dx);
    op.backward_from_output({y.data(), shape, {0, 1}}, {dy.data(), shape, {0, 1}}, {many.data(), shape});
    ASSERT_TRUE(same_bits(dx, {many.end() - length, many.end()})) << length;
  }
}

// With add_to, the terms need scratch rows, of which fewer fit than the cache would allow a group.
TYPED_TEST(Softmaxes, AddManyLongRowsWithTheBitsOfOne) {
  using T = TypeParam;
  constexpr Index kRows = 17;
  const AxisOp<T> op{false};
  for (const Index length : {220, 450, 1000}) {
    const std::vector<T> x = random_rows<T>(this->random, kRows, length);
    std::vector<T> y(x.size(), to<T>(0));
    AxisOp<T>{false, 1}.forward({x.data(), {kRows, length}}, actmath::add_to(View<T>(y.data(), {kRows, length})));
    for (Index first = 0; first < kRows * length; first += length) {
      const auto row = [&](const std::vector<T>& all) { return std::vector<T>(&all[first], &all[first] + length); };
      ASSERT_TRUE(same_bits(row(y), this->forward(op, row(x)))) << length;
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

TEST(Softmax, HasAnAnswerWhereTheScaleOverflows) {
  for (const Index copies : {1, 50}) {
    const auto rows = [&](double scale, const std::vector<float>& row, bool log = false) {
      std::vector<float> y(copies * row.size());
      const Shape shape{copies, static_cast<Index>(row.size())};
      AxisOp<float>{log, -1, scale}.forward({row.data(), shape, {0, 1}}, {y.data(), shape});
      y.resize(row.size());
      return y;
    };
    EXPECT_EQ(rows(1.25, std::vector(4, -FLT_MAX)), std::vector(4, 0.25F));
    EXPECT_EQ(rows(4, std::vector(64, FLT_MAX)), std::vector(64, 1.0F / 64));
    EXPECT_EQ(rows(1e38, {3, 7, 5}), (std::vector<float>{0, 1, 0}));
    EXPECT_EQ(rows(1e38, {-7, -5, -5}), (std::vector<float>{0, 0.5F, 0.5F}));
    EXPECT_EQ(rows(1e38, {3, 7, 5}, true)[1], 0);
  }
}

TEST(Softmax, LetsAProbabilityOfZeroAddNothingToTheGradient) {
  constexpr auto kI = static_cast<float>(kInf);
  for (const std::size_t length : {3, 70, 5000}) {
    std::vector<float> x{0, 1}, dy{0.313F, -0.687F}, y(length), dx(length), from_output(length);
    x.resize(length, -kI), dy.resize(length, kI);
    const AxisOp<float> op{false};
    op.forward(x, y), op.backward(x, dy, dx), op.backward_from_output(y, dy, from_output);
    for (const auto& got : {dx, from_output}) {
      EXPECT_NEAR(got[0], 0.196612, 1e-6);
      EXPECT_NEAR(got[1], -0.196612, 1e-6);
      EXPECT_EQ(got.back(), 0);
    }
  }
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
  const bool keep[2] = {};
  for (const Index window : {Index{0}, INT64_MIN})
    EXPECT_TRUE(refuses([&] { AxisOp<float>{false, -1, 1, actmath::Causal{1, window}}.forward(in, out); }, {"window"}));
  EXPECT_TRUE(refuses([&] { AxisOp<float>{false, -1, 1, actmath::Causal{}}.forward(in, out); }, {"Causal", "square"}));
  EXPECT_TRUE(refuses([&] { AxisOp<float>{false, 0, 1, actmath::Causal{1}}.forward(in, out); }, {"last"}));
  EXPECT_TRUE(refuses(
      [&] {
        AxisOp<float>{false, -1, 1, {}, View<const bool>(keep, 2)}.forward(in, out);
      },
      {"keep", "[2]"}));
  AxisOp<float>{false}.forward({nullptr, {4, 0}}, {nullptr, {4, 0}});
  AxisOp<float>{false}.backward(in, in, actmath::skip);
  EXPECT_EQ(y, std::vector<float>(6, 5));
}

TEST(Softmax, ReadsAMaskWhoseWindowsOverlap) {
  const Shape shape{2, 150, 16};
  Floats x(count_of(shape), 1);
  bool kept[278] = {};
  std::fill_n(kept, 150, true);
  AxisOp<float> op{false, 1};
  op.keep = View<const bool>(kept, {2, 150, 1}, {128, 1, 0});
  op.forward({x.data(), shape}, {x.data(), shape});
  EXPECT_FLOAT_EQ(x[150 * 16], 1.0F / 22);
  EXPECT_EQ(x[(150 + 22) * 16], 0);
}

TEST(Softmax, LeavesASkippedGradientAlone) {
  for (const std::size_t length : {3, 70}) {
    const Floats y(length, 0.25), dy(length, 2);
    Floats dx(length, 7);
    for (const Index room : {Index(length), Index{1}}) {
      const Grad<float> skipped(View<float>(dx.data(), room), actmath::GradMode::kSkip);
      AxisOp<float>{false}.backward_from_output(y, dy, skipped);
      AxisOp<float>{true}.backward(y, dy, skipped);
      AxisOp<float>{false}.forward(y, skipped);
    }
    EXPECT_EQ(dx, Floats(length, 7));
  }
}

TEST(Softmax, RaisesNoFlagForARowThatKeepsNothing) {
  if (!kKeepsFlags) GTEST_SKIP() << "Clang takes the flags for unobserved";
  for (const Index side : {2, 5, 19, 40}) {
    for (const actmath::Causal causal : {actmath::Causal{-1}, actmath::Causal{-side}, actmath::Causal{2, 1}}) {
      for (const bool log : {false, true}) {
        const Eigen::MatrixXf x = Eigen::MatrixXf::Random(side, side);
        Eigen::MatrixXf y = x, dx = x;
        const AxisOp<float> op{log, -1, 1, causal};
        EXPECT_EQ(raised(kTrapped, [&] { op.forward(x, y); }), 0) << side;
        EXPECT_EQ(raised(kTrapped, [&] { op.backward(x.transpose(), x.transpose(), dx.transpose()); }), 0) << side;
        EXPECT_EQ(raised(kTrapped, [&] { op.backward_from_output(y, x, dx); }), 0) << side;
        EXPECT_EQ(y(0, 0), log ? -kInf : 0);
      }
    }
  }
}

TYPED_TEST(Softmaxes, TouchNothingBeyondARow) {
  using T = TypeParam;
  if (!GuardedPage::kFaults) GTEST_SKIP() << "this platform protects no pages";
  GuardedPage page;
  for (const Shape& shape : {Shape{1, 3}, {17, 9}, {3, 33}, {35, 19}}) {
    for (int round = 0; round < 4; ++round) {
      const View<T> x(page.hold(std::vector<T>(700, T(2)), count_of(shape), round < 2).data(), shape);
      AxisOp<T>{false, round % 2}.forward(x, x);
      EXPECT_LE(ulp_error(*x.data(), Truth<long double>(1.0L / static_cast<long double>(shape[round % 2]))), 4);
    }
  }
}

}  // namespace test
