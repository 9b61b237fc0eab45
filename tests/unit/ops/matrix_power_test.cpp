// MatrixPower against plain products in a wider type.
#include <actmath/matrix_power.hpp>

#include "support/fixtures.hpp"

namespace test {

// A square matrix of R, row-major, with the slowest and plainest arithmetic.
template <class R>
struct Square {
  Index m;
  std::vector<R> values = std::vector<R>(static_cast<std::size_t>(m * m));

  R& operator()(Index i, Index j) { return values[static_cast<std::size_t>(i * m + j)]; }

  Square operator*(const Square& b) const {
    Square c{m};
    const R* const left = values.data();
    const R* const right = b.values.data();
    R* const out = c.values.data();
    for (Index i = 0; i < m; ++i) {
      for (Index k = 0; k < m; ++k) {
        for (Index j = 0; j < m; ++j) out[i * m + j] += left[i * m + k] * right[k * m + j];
      }
    }
    return c;
  }

  [[nodiscard]] Square power(std::int64_t n) const {
    Square result = *this;
    if (n == 0) std::fill(result.values.begin(), result.values.end(), R(0));
    for (Index i = 0; n == 0 && i < m; ++i) result(i, i) = 1;
    for (; n > 1; --n) result = result * *this;
    return result;
  }
};

template <class T>
class MatrixPower : public testing::Test {
 protected:
  using R = Wider<T>;

  // Near a shuffled identity: well-conditioned, not symmetric, and in need of pivoting.
  std::vector<T> matrices(Index batch, Index m) {
    std::vector<T> x;
    for (Index b = 0; b < batch; ++b) {
      std::vector<Index> ones(static_cast<std::size_t>(m));
      std::iota(ones.begin(), ones.end(), 0);
      for (int i = 1; i < m; ++i) std::swap(ones[i], ones[random.below(i + 1)]);
      for (Index i = 0; i < m * m; ++i)
        x.push_back(to<T>((ones[i / m] == i % m ? 1 : 0) + random.within(0.2) / std::sqrt(m)));
    }
    return x;
  }

  static Square<R> matrix(const std::vector<T>& all, Index b, Index m) {
    return {m, {all.begin() + b * m * m, all.begin() + (b + 1) * m * m}};
  }

  // In the Frobenius norm, within a few roundings for each factor.
  static testing::AssertionResult close_to(const Square<R>& got, const Square<R>& want, std::int64_t n) {
    R error = 0;
    R size = 0;
    for (std::size_t i = 0; i < got.values.size(); ++i) {
      error += (got.values[i] - want.values[i]) * (got.values[i] - want.values[i]);
      size += want.values[i] * want.values[i];
    }
    const R bound = 2 * (std::abs(static_cast<R>(n)) + 1) * std::sqrt(R(got.m)) * std::numeric_limits<T>::epsilon();
    if (std::sqrt(error) <= bound * std::sqrt(size)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "M = " << got.m << ", n = " << n << ": relative error "
                                       << std::sqrt(error / size);
  }

  std::vector<T> forward(std::int64_t n, const Shape& shape, const std::vector<T>& x, Executor executor = {}) {
    Tensor<T> in(shape, x, &random), out(shape, {T(3)}, &random);
    actmath::MatrixPower<T>{n}.forward(in.view(), out.view(), executor);
    return out.values();
  }

  std::vector<T> backward(std::int64_t n, const Shape& shape, const std::vector<T>& x, const std::vector<T>& dy,
                          Executor executor = {}) {
    Tensor<T> in(shape, x, &random), seed(shape, dy, &random), out(shape, {T(3)}, &random);
    actmath::MatrixPower<T>{n}.backward(in.view(), seed.view(), out.view(), executor);
    return out.values();
  }

  // A negative power is checked by multiplying it with the positive one.
  void expect_power(std::int64_t n, Index batch, Index m) {
    const auto x = matrices(batch, m);
    const auto y = forward(n, {batch, m, m}, x);
    for (Index b = 0; b < batch; ++b) {
      const auto power = matrix(x, b, m).power(std::abs(n));
      ASSERT_TRUE(n >= 0 ? close_to(matrix(y, b, m), power, n) : close_to(matrix(y, b, m) * power, power.power(0), n));
    }
  }

  // The top right block of [[X', dY], [0, X']]^n.
  static Square<R> gradient(Square<R> x, Square<R> dy, std::int64_t n) {
    const Index m = x.m;
    Square<R> block{2 * m};
    for (Index i = 0; i < m * m; ++i) {
      block(i / m, i % m) = block(m + i / m, m + i % m) = x(i % m, i / m);
      block(i / m, m + i % m) = dy(i / m, i % m);
    }
    block = block.power(n);
    for (Index i = 0; i < m * m; ++i) dy(i / m, i % m) = block(i / m, m + i % m);
    return dy;
  }

  Random random{13};
};
TYPED_TEST_SUITE(MatrixPower, WideTypes, );

TYPED_TEST(MatrixPower, PowersMatchRepeatedProductsAtEverySize) {
  for (Index m = 1; m <= 132; m += m < 50 ? 1 : 41) {
    this->expect_power(m < 20 ? 7 : 2, 1, m);
    this->expect_power(m < 20 ? -3 : -1, 1, m);
    if (m > 24) continue;
    for (const std::int64_t n : {2, -1}) this->expect_power(n, 16, m);
    if (m > 13) continue;
    for (const std::int64_t n : {0, 1, 2, 13, -1, -6}) this->expect_power(n, m < 5 ? 300 / m : 19, m);
  }
  for (const Index m : {64, 65, 128}) this->expect_power(3, 1, m);
}

// Whole groups of 2x2 matrices have a kernel of their own. One more matrix sends the batch the general way.
TYPED_TEST(MatrixPower, TwoByTwoPowersAreTheSameInRegisters) {
  using T = TypeParam;
  const auto view = [](std::vector<T>& values, Index batch, int layout) {
    const Shape strides[] = {{4, 2, 1}, {4, 1, 2}, {5, 2, 1}};
    return View<T>(values.data(), {batch, 2, 2}, strides[layout]);
  };
  auto x = this->matrices(50, 2);
  for (const std::int64_t n : {1, 2, 13}) {
    for (int layouts = 0; layouts < 9; ++layouts) {
      const actmath::MatrixPower<T> op{n};
      std::vector<T> got(x.size()), want(x.size());
      op.forward(view(x, 33, layouts / 3), view(want, 33, layouts % 3));
      op.forward(view(x, 32, layouts / 3), view(got, 32, layouts % 3));
      std::fill(want.begin() + 32 * view(want, 32, layouts % 3).strides()[0], want.end(), T(0));
      EXPECT_TRUE(same_bits(got, want)) << "n = " << n << ", layouts " << layouts;
    }
    this->expect_power(n, 32, 2);
  }
}

// The row sums stand in for a full reference, which would be slow at this size.
TYPED_TEST(MatrixPower, ProductsDeeperThanOneBlockAreWhole) {
  constexpr Index kSize = 261;
  std::vector<TypeParam> x;
  for (Index i = 0; i < kSize * kSize; ++i) x.push_back(static_cast<TypeParam>(this->random.below(4)));
  const auto y = this->forward(2, {kSize, kSize}, x);
  const auto row_sum = [](const auto& values, Index i) {
    return std::accumulate(&values[i * kSize], &values[i * kSize] + kSize, 0.0);
  };
  std::vector<double> sums;
  for (Index k = 0; k < kSize; ++k) sums.push_back(row_sum(x, k));
  for (Index i = 0; i < kSize; ++i)
    ASSERT_EQ(row_sum(y, i), std::inner_product(sums.begin(), sums.end(), &x[i * kSize], 0.0));
}

TYPED_TEST(MatrixPower, GradientsMatchTheBlockMatrix) {
  for (const Index m : {1, 2, 3, 4, 5, 8, 11, 12, 17}) {
    for (const std::int64_t n : {1, 2, 3, 6, 13}) {
      const Index batch = m <= 5 || (m <= 11 && n == 3) ? 18 : n == 2 ? 16 : 1;
      const auto x = this->matrices(batch, m);
      const auto dy = this->random.template mixed<TypeParam>(batch * m * m, false, 0);
      const auto dx = this->backward(n, {batch, m, m}, x, dy);
      for (Index b = 0; b < batch; ++b) {
        ASSERT_TRUE(this->close_to(this->matrix(dx, b, m),
                                   this->gradient(this->matrix(x, b, m), this->matrix(dy, b, m), n), 4 * n));
      }
    }
  }
}

using MatrixPowerOfDoubles = MatrixPower<double>;

TEST_F(MatrixPowerOfDoubles, GradientsMatchFiniteDifferences) {
  for (const Shape& shape : {Shape{17, 3, 3}, Shape{1, 5, 5}, Shape{2, 19, 19}}) {
    for (const std::int64_t n : {-5, -2, -1, 0, 1, 4, 7}) {
      const auto x = matrices(shape[0], shape[1]);
      const auto dy = random.mixed<double>(count_of(shape), false, 0);
      const auto direction = random.mixed<double>(count_of(shape), false, 0);
      const auto loss = [&](double step) {
        auto moved = x;
        for (std::size_t i = 0; i < x.size(); ++i) moved[i] += step * direction[i];
        const auto y = forward(n, shape, moved);
        return std::inner_product(y.begin(), y.end(), dy.begin(), 0.0);
      };
      const auto dx = backward(n, shape, x, dy);
      const double slope = (loss(1e-7) - loss(-1e-7)) / 2e-7;
      EXPECT_NEAR(std::inner_product(dx.begin(), dx.end(), direction.begin(), 0.0), slope, 1e-5 * (1 + std::abs(slope)))
          << n;
    }
  }
}

TYPED_TEST(MatrixPower, ANilpotentMatrixHasAGradient) {
  const std::vector<TypeParam> shift{0, 1, 0, 0, 0, 1, 0, 0, 0};
  const std::vector<TypeParam> dy{1, 2, 3, 4, 5, 6, 7, 8, 9};
  EXPECT_EQ(this->backward(4, {3, 3}, shift, dy), (std::vector<TypeParam>{0, 0, 0, 3, 0, 0, 8, 3, 0}));
}

TYPED_TEST(MatrixPower, HugePowersTakeFewSteps) {
  using Values = std::vector<TypeParam>;
  EXPECT_EQ(this->forward(INT64_MIN, {2, 2}, {1, 0, 1, 1}), (Values{1, 0, -0x1p63F, 1}));
  EXPECT_EQ(this->forward(INT64_MAX, {2, 2}, {0, 1, 1, 0}), (Values{0, 1, 1, 0}));
  EXPECT_EQ(this->backward(1000000000, {2, 2}, {1, 0, 0, 0}, {0, 2, 0, 0}), (Values{0, 2, 0, 0}));
  EXPECT_EQ(this->backward(INT64_MIN, {1, 1}, {1}, {1}), Values{-0x1p63F});
}

TYPED_TEST(MatrixPower, TinyMultiplesOfTheIdentityInvert) {
  using T = TypeParam;
  for (const auto& [batch, m] : {std::pair<Index, Index>{20, 4}, {1, 4}, {1, 64}}) {
    for (const T scale : {T(1e-12), T(0.1)}) {
      std::vector<T> x(static_cast<std::size_t>(m * m));
      for (Index i = 0; i < m; ++i) x[i * (m + 1)] = scale;
      const auto y = this->forward(-1, {batch, m, m}, x);
      for (std::size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], x[i % x.size()] == 0 ? 0 : 1 / scale);
    }
  }
}

// The inverse by the textbook's LU with partial pivoting, in the matrix's own type.
template <class T>
std::vector<T> inverse_by_lu(const std::vector<T>& values, Index m) {
  Square<T> a{m, values};
  Square<T> x = a.power(0);
  for (Index k = 0; k < m; ++k) {
    Index pivot = k;
    for (Index i = k; i < m; ++i) pivot = std::abs(a(i, k)) > std::abs(a(pivot, k)) ? i : pivot;
    for (Index j = 0; j < m; ++j) std::swap(a(k, j), a(pivot, j)), std::swap(x(k, j), x(pivot, j));
    for (Index i = k + 1; i < m; ++i) {
      const T factor = a(i, k) / a(k, k);
      for (Index j = 0; j < m; ++j) a(i, j) -= factor * a(k, j), x(i, j) -= factor * x(k, j);
    }
  }
  for (Index i = m - 1; i >= 0; --i) {
    for (Index j = 0; j < m; ++j) {
      for (Index k = i + 1; k < m; ++k) x(i, j) -= a(i, k) * x(k, j);
      x(i, j) /= a(i, i);
    }
  }
  return x.values;
}

TYPED_TEST(MatrixPower, AnIllConditionedInverseHasTheResidualsOfLu) {
  using T = TypeParam;
  using W = Wider<T>;
  SKIP_WITHOUT_WIDER_TYPE(T);
  const double condition = std::is_same_v<T, float> ? 1e5 : 1e10;
  for (const Index m : {9, 7, 17, 24, 50}) {
    const Index batch = m == 9 ? 16 : 1;
    Square<W> a{m};
    for (Index i = 0; i < m; ++i) a(i, i) = std::pow(condition, -static_cast<double>(i) / static_cast<double>(m - 1));
    for (Index turn = 0; turn < 12 * m; ++turn) {  // plane rotations, from the left and the right in turn
      const Index i = this->random.below(static_cast<int>(m)),
                  j = (i + 1 + this->random.below(static_cast<int>(m - 1))) % m;
      const W angle = this->random.within(3), c = std::cos(angle), s = std::sin(angle);
      for (Index k = 0; k < m; ++k) {
        W &u = turn % 2 == 0 ? a(i, k) : a(k, i), &v = turn % 2 == 0 ? a(j, k) : a(k, j);
        v = s * std::exchange(u, c * u - s * v) + c * v;
      }
    }
    const std::vector<T> x(a.values.begin(), a.values.end());
    const auto residuals = [&](const std::vector<T>& inverse) {
      const auto norm = [m](Square<W> product) {
        for (Index i = 0; i < m; ++i) product(i, i) -= 1;
        return std::sqrt(
            std::inner_product(product.values.begin(), product.values.end(), product.values.begin(), W(0)));
      };
      const auto given = this->matrix(x, 0, m), found = this->matrix(inverse, 0, m);
      return std::pair<W, W>(std::minmax({norm(given * found), norm(found * given)}));
    };
    const auto got = residuals(this->forward(-1, {batch, m, m}, x)), want = residuals(inverse_by_lu(x, m));
    const W floor = condition * std::numeric_limits<T>::epsilon();
    EXPECT_LE(got.first, std::max(30 * want.first, floor)) << "M = " << m;
    EXPECT_LE(got.second, std::max(30 * want.second, floor)) << "M = " << m;
  }
}

TYPED_TEST(MatrixPower, BadlyScaledRowsInvertInABatchOfAnySize) {
  using T = TypeParam;
  const T large = std::sqrt(std::numeric_limits<T>::max()) * 8, tiny = 1 / large;
  for (const Index batch : {1, 3, 16}) {
    const auto y = this->forward(-1, {batch, 2, 2}, {tiny, large, 0, large});
    const T want[] = {large, -large, 0, tiny};
    for (std::size_t i = 0; i < y.size(); ++i)
      ASSERT_NEAR(y[i], want[i % 4], std::abs(want[i % 4]) * 4 * epsilon_of<T>());
  }
}

TYPED_TEST(MatrixPower, PaddingRaisesNoFlag) {
  if (!kKeepsFlags) GTEST_SKIP() << "Clang takes the flags for unobserved";
  for (const Shape& shape : {Shape{3, 2, 2}, Shape{1, 3, 3}, Shape{17, 5, 5}, Shape{1, 19, 19}}) {
    const auto x = this->matrices(shape[0], shape[1]);
    EXPECT_EQ(raised(kTrapped, [&] { this->forward(-2, shape, x), this->backward(-1, shape, x, x); }), 0);
  }
}

TYPED_TEST(MatrixPower, TheZerothAndFirstPowerNeedNoScratch) {
  using T = TypeParam;
  const std::vector<T> x{1, 2, 3, 4};
  std::vector<T> identity(4), copy(4), dx(4, 7);
  const View<const T> in(x.data(), {2, 2});
  const std::size_t before = allocations();
  actmath::MatrixPower<T>{0}.forward(in, {identity.data(), {2, 2}}, {nullptr, 0});
  actmath::MatrixPower<T>{1}.forward(in, {copy.data(), {2, 2}, {1, 2}});
  actmath::MatrixPower<T>{1}.backward(in, in, actmath::add_to<T>({dx.data(), {2, 2}}));
  EXPECT_EQ(allocations(), before);
  EXPECT_EQ(identity, (std::vector<T>{1, 0, 0, 1}));
  EXPECT_EQ(copy, (std::vector<T>{1, 3, 2, 4}));
  EXPECT_EQ(dx, (std::vector<T>{8, 9, 10, 11}));
}

TYPED_TEST(MatrixPower, ForwardAddsToItsOutputIfAsked) {
  using T = TypeParam;
  for (const Shape& shape : {Shape{32, 2, 2}, Shape{1, 18, 18}}) {
    for (const std::int64_t n : {0, 1, 3, -1}) {
      const auto x = this->matrices(shape[0], shape[1]);
      auto y = x, want = this->forward(n, shape, x);
      actmath::MatrixPower<T>{n}.forward({x.data(), shape}, actmath::add_to<T>({y.data(), shape}));
      std::transform(want.begin(), want.end(), x.begin(), want.begin(), std::plus<>());
      EXPECT_EQ(y, want);
    }
  }
  std::vector<T> one(1);
  actmath::MatrixPower<T>{2}.forward(Eigen::Matrix<T, 1, 1>(3), one);
  EXPECT_EQ(one[0], 9);
}

TYPED_TEST(MatrixPower, TheFirstSingularMatrixIsReportedAndTheOthersAreComputed) {
  using T = TypeParam;
  for (const Shape& sizes : {Shape{6000, 6}, {40, 2}, {4, 7}, {40, 37}}) {
    const Index batch = sizes[0], m = sizes[1];
    auto x = this->matrices(batch, m);
    const Shape shape{2, batch / 2, m, m};
    auto want = this->forward(-2, shape, x);
    const auto spoil = [&](Index b, bool with_nan) {
      std::copy_n(&x[b * m * m], m, &x[(b + 1) * m * m - m]);  // the last row repeats the first
      if (with_nan) x[b * m * m + m - 1] = to<T>(kNaN);
      std::fill_n(&want[b * m * m], m * m, to<T>(kNaN));
    };
    spoil(0, true);
    EXPECT_TRUE(same_bits(this->forward(-2, shape, x), want));
    spoil(batch / 2, false);
    spoil(batch - 1, false);

    std::vector<T> y(x.size());
    const actmath::MatrixPower<T> op{-2};
    const View<T> in(x.data(), shape), out(y.data(), shape);
    const auto status = op.try_forward(in, out, Backwards{});
    ASSERT_TRUE(status.has_value());
    EXPECT_EQ(status->batch_index(), batch / 2);
    EXPECT_TRUE(same_bits(y, want));
    EXPECT_EQ(op.try_backward(in, in, out).value().batch_index(), batch / 2);
    EXPECT_THROW(op.backward(in, in, out), actmath::SingularMatrix);
    EXPECT_TRUE(refuses([&] { op.forward(in, out); }, {"MatrixPower", "singular", std::to_string(batch / 2).c_str()}));
  }
}

TYPED_TEST(MatrixPower, BitsDoNotDependOnLayoutOrExecutor) {
  for (const Shape& shape : {Shape{40, 101, 4, 4}, Shape{7, 9, 20, 20}, Shape{1, 1, 130, 130}}) {
    const auto x = this->matrices(shape[0] * shape[1], shape[2]);
    for (const std::int64_t n : {29, -3}) {
      Backwards executor;
      EXPECT_TRUE(same_bits(this->forward(n, shape, x, executor), this->forward(n, shape, x)));
      if (n < 0) continue;
      EXPECT_GT(executor.pieces, 1);
      EXPECT_TRUE(same_bits(this->backward(3, shape, x, x, executor), this->backward(3, shape, x, x)));
    }
  }
}

// Dense matrices with rows of whole registers are read and written where they lie, unless y is x.
TYPED_TEST(MatrixPower, MatricesThatNeedNoPackingGiveTheSameBits) {
  for (const Index m : {8, 16, 48}) {
    for (const std::int64_t n : {2, 13}) {
      const Index batch = m == 8 ? 35 : 3;
      const Shape shape{batch, m, m};
      const auto x = this->matrices(batch, m);
      auto y = x;
      actmath::MatrixPower<TypeParam>{n}.forward({y.data(), shape}, {y.data(), shape});
      std::vector<TypeParam> apart(x.size());
      actmath::MatrixPower<TypeParam>{n}.forward({x.data(), shape}, {apart.data(), shape});
      EXPECT_TRUE(same_bits(apart, y));
      this->expect_power(n, batch, m);
    }
  }
}

TYPED_TEST(MatrixPower, ASliceOfABatchIsTakenAlongItsLongestAxis) {
  using T = TypeParam;
  const std::vector<T> x = this->matrices(160, 3), want = this->forward(5, {160, 3, 3}, x);
  std::vector<T> y(x.size() / 2);
  actmath::MatrixPower<T>{5}.forward({x.data(), {40, 2, 3, 3}, {36, 9, 3, 1}}, {y.data(), {40, 2, 3, 3}});
  for (std::size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], want[i / 18 * 36 + i % 18]);
}

TYPED_TEST(MatrixPower, OutputsMayBeInputsOrAccumulate) {
  using T = TypeParam;
  for (const Shape& shape : {Shape{35, 3, 3}, Shape{2, 18, 18}}) {
    for (const std::int64_t n : {5, 0, -2}) {
      const actmath::MatrixPower<T> op{n};
      const auto x = this->matrices(shape[0], shape[1]);
      const auto dy = this->matrices(shape[0], shape[1]);
      Tensor<T> y(shape, x, &this->random), dx(shape, dy, &this->random), sum(shape, x, &this->random);
      op.forward(y.view(), y.view());
      op.backward({x.data(), shape}, dx.view(), actmath::add_to(sum.view()));
      op.backward({x.data(), shape}, dx.view(), actmath::skip);
      op.backward({x.data(), shape}, dx.view(), dx.view());
      auto want = this->backward(n, shape, x, dy);
      EXPECT_EQ(y.values(), this->forward(n, shape, x));
      EXPECT_EQ(dx.values(), want);
      std::transform(want.begin(), want.end(), x.begin(), want.begin(), std::plus<>());
      EXPECT_EQ(sum.values(), want);
    }
  }
}

TYPED_TEST(MatrixPower, AWorkspaceSparesEveryAllocation) {
  using T = TypeParam;
  for (const Shape& shape : {Shape{20000, 3, 3}, Shape{1, 3, 3}, Shape{50, 24, 24}}) {
    const actmath::MatrixPower<T> op{-3};
    const auto x = this->matrices(shape[0], shape[1]);
    const View<const T> in(x.data(), shape);
    std::vector<T> y(x.size()), dx(x.size());
    std::vector<char> memory(op.workspace_size(shape[1], 2) + 1);
    const std::size_t before = allocations();
    op.forward(in, {y.data(), shape}, {memory.data() + 1, op.workspace_size(shape[1])});
    op.backward(in, in, {dx.data(), shape}, {memory.data() + 1, memory.size() - 1}, Backwards{});
    EXPECT_EQ(allocations(), before);
    EXPECT_EQ(y, this->forward(-3, shape, x));
    EXPECT_EQ(dx, this->backward(-3, shape, x, x));
  }
}

TYPED_TEST(MatrixPower, BadArgumentsAreRefused) {
  using T = TypeParam;
  std::vector<T> a(40000, 1);
  const actmath::MatrixPower<T> op{2};
  const View<T> x(a.data(), {2, 2}), y(&a[4], {2, 2});
  EXPECT_TRUE(refuses([&] { op.forward({a.data(), {2, 3}}, y); }, {"MatrixPower", "[2, 3]", "square"}));
  EXPECT_TRUE(refuses([&] { op.forward(a, a); }, {"square"}));
  EXPECT_TRUE(refuses([&] { op.forward(x, {&a[4], {1, 2, 2}}); }, {"y has shape [1, 2, 2]"}));
  EXPECT_TRUE(refuses([&] { op.forward(x, {&a[1], {2, 2}}); }, {"overlaps x"}));
  EXPECT_TRUE(refuses([&] { op.backward(x, {nullptr, {2, 2}}, y); }, {"dy is a null pointer"}));
  EXPECT_TRUE(refuses([&] { op.forward(x, y, {&a[8], 16}); }, {"workspace has 16 bytes"}));
  EXPECT_TRUE(refuses([&] { op.forward(x, y, {&a[7], op.workspace_size(2)}); }, {"workspace overlaps y"}));
  EXPECT_TRUE(refuses([&] { return op.workspace_size(-1); }, {"no workspace"}));
  EXPECT_EQ(a, std::vector<T>(40000, 1));
  EXPECT_NO_THROW(actmath::MatrixPower<T>{-1}.forward({nullptr, {0, 3, 3}}, {nullptr, {0, 3, 3}}));
  EXPECT_NO_THROW(actmath::MatrixPower<T>{-1}.forward({nullptr, {2, 0, 0}}, {nullptr, {2, 0, 0}}));
}

TEST(MatrixPowerOfFloats, TakesAPlainNumberForDy) {
  for (const Index m : {1, 2, 5, 30}) {
    for (const std::int64_t n : {-2, 0, 1, 3}) {
      const Eigen::MatrixXf x = Eigen::MatrixXf::Identity(m, m) + Eigen::MatrixXf::Random(m, m) / (2 * m);
      Eigen::MatrixXf dx(m, m), want(m, m);
      actmath::MatrixPower<float>{n}.backward(x, Eigen::MatrixXf::Constant(m, m, 2).eval(), want);
      actmath::MatrixPower<float>{n}.backward(x, 2, dx);
      EXPECT_EQ(dx, want) << m << ", " << n;
    }
  }
}

TYPED_TEST(MatrixPower, GivesOneSmallMatrixTheBitsThatItHasInABatch) {
  using T = TypeParam;
  for (const Index m : {2, 3, 4, 5}) {
    for (const int n : {2, 7, 13}) {
      const auto x = this->random.template mixed<T>(9 * m * m, false, 0);
      for (const bool by_columns : {false, true}) {
        const Index down = by_columns ? 1 : m;
        const Index across = by_columns ? m : 1;
        std::vector<T> batch(x.size()), alone(x.begin(), x.begin() + m * m);
        const actmath::MatrixPower<T> op{n};
        op.forward({x.data(), {9, m, m}, {m * m, down, across}}, {batch.data(), {9, m, m}, {m * m, down, across}});
        const View<T> in_place(alone.data(), {m, m}, {down, across});
        op.forward(in_place, in_place);
        batch.resize(m * m);
        EXPECT_TRUE(same_bits(alone, batch)) << m << " " << n;
      }
    }
  }
}

}  // namespace test
