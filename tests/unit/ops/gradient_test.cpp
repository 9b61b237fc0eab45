// Gradients against finite differences of the forward pass.
#include "support/fixtures.hpp"

namespace test {

// Checks the gradient of sum(dy * y) with respect to each element of x and w.
void expect_finite_differences(const Op<double>& op, const Shape& full, const Shape& x_shape, const Shape& w_shape) {
  SCOPED_TRACE(op.name);
  Random random(6);
  auto x = random.mixed<double>(count_of(x_shape), op.wants_positive_x, 0);
  auto w = random.mixed<double>(count_of(w_shape), false, 0);
  const auto dy = random.mixed<double>(count_of(full), false, 0);
  const auto forward = [&] {
    std::vector<double> y(dy.size());
    op.forward({x.data(), x_shape}, {w.data(), w_shape}, {y.data(), full}, {});
    return y;
  };
  const auto check = [&](std::vector<double>& input, const std::vector<double>& gradient) {
    constexpr double kStep = 0x1p-20;
    for (std::size_t i = 0; i < input.size(); ++i) {
      const double held = std::exchange(input[i], input[i] + kStep);
      const auto above = forward();
      input[i] = held - kStep;
      const auto below = forward();
      input[i] = held;
      double slope = 0;
      for (std::size_t k = 0; k < dy.size(); ++k) slope += dy[k] * (above[k] - below[k]) / (2 * kStep);
      ASSERT_NEAR(gradient[i], slope, 1e-6 * (1 + std::abs(slope))) << "element " << i;
    }
  };
  std::vector<double> dx(x.size()), dw(w.size());
  op.backward({x.data(), x_shape}, {w.data(), w_shape}, {dy.data(), full}, {dx.data(), x_shape}, {dw.data(), w_shape},
              {});
  check(x, dx);
  if (op.has_w()) check(w, dw);
}

TEST(Gradient, OfEveryOpMatchesFiniteDifferences) {
  for (const auto& op : Ops<double>::all()) expect_finite_differences(op, {37}, {37}, {37});
}

TEST(Gradient, OfPReluMatchesInEveryLayout) {
  const Shape x{2, 3, 4, 5};
  for (const Shape& slope : {Shape{1}, Shape{}, Shape{3}, Shape{3, 1, 5}}) {
    expect_finite_differences(Ops<double>::prelu(false), x, x, slope);
  }
  expect_finite_differences(Ops<double>::prelu(true), x, x, {5});
}

TEST(Gradient, OfPowMatchesUnderEveryBroadcast) {
  const Shape x{2, 3, 4};
  for (const Shape& e : {Shape{1}, Shape{4}, Shape{3, 1}})
    expect_finite_differences(Ops<double>::pow_tensor(), x, x, e);
  expect_finite_differences(Ops<double>::pow_tensor(1), x, x, {3});
  expect_finite_differences(Ops<double>::pow_tensor(), x, {4}, x);
  expect_finite_differences(Ops<double>::pow_tensor(), x, {2, 1, 4}, {3, 1});
}

template <class T>
class FromOutput : public testing::Test {};
TYPED_TEST_SUITE(FromOutput, TypesWithEveryOp, );

// y is off by its bound, which moves the derivative by that times f'' / f'. A kink may move it to the other side.
TYPED_TEST(FromOutput, IsAsAccurateAsYAllows) {
  using T = TypeParam;
  for (const Op<T>& op : Ops<T>::all()) {
    if (!op.backward_from_output || !op.inverts) continue;
    Random random(7);
    auto x = random.mixed<T>(150, op.wants_positive_x, 0);
    for (T& value : x) value = op.wants_positive_x ? value * T(0.25) + T(0.5) : value * T(1.5);
    const auto dy = random.mixed<T>(150, false, 0);
    const Outputs<T> out(op, x, x, dy);
    std::vector<T> dx = dy;
    op.backward_from_output(out.y, dx, dx, {});
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto at = static_cast<double>(x[i]);
      const auto want = op.exact(at, 0);
      const auto derivative = static_cast<double>(want.dx.value);
      const auto y = static_cast<double>(want.y.value);
      if (op.name == "HardSigmoid(0.2)" && y != 1 && static_cast<double>(out.y[i]) == 1) continue;
      const double second =
          op.wants_positive_x ? derivative * (derivative / y - 1 / at) : static_cast<double>(want.ddx.value);
      const double y_error =
          (sizeof(T) == 2 ? 1 : op.bounds.value) * epsilon_of<T>() *
          std::max(static_cast<double>(want.y.scale), static_cast<double>(std::numeric_limits<T>::min()));
      const double allowed =
          derivative == 0 ? 0 : std::abs(second / derivative) * y_error + 3 * epsilon_of<T>() * std::abs(derivative);
      const auto seed = static_cast<double>(dy[i]);
      ASSERT_NEAR(static_cast<double>(dx[i]), derivative * seed,
                  allowed * std::abs(seed) + static_cast<double>(std::numeric_limits<T>::denorm_min()))
          << op.name << " at " << at;
    }
  }
}

TYPED_TEST(FromOutput, RefusesParametersThatHideTheDerivative) {
  using T = TypeParam;
  std::vector<T> values(3, T(1));
  const auto call = [&](const Op<T>& op) { return [&] { op.backward_from_output(values, values, values, {}); }; };
  EXPECT_TRUE(refuses(call(Ops<T>::elu(0)), {"Elu", "alpha > 0"}));
  EXPECT_TRUE(refuses(call(Ops<T>::elu(-1)), {"Elu", "alpha > 0"}));
  EXPECT_TRUE(refuses(call(Ops<T>::selu(-1, -1)), {"Selu", "gamma > 0"}));
  EXPECT_TRUE(refuses(call(Ops<T>::leaky_relu(-1)), {"LeakyRelu", "alpha > 0"}));
  EXPECT_TRUE(refuses(call(Ops<T>::pow(0)), {"Pow", "e != 0"}));
  for (const double even : {2.0, -4.0, 1e300})
    EXPECT_TRUE(refuses(call(Ops<T>::pow(even)), {"Pow", "even", "sign of x"}));
}

TYPED_TEST(FromOutput, OfAnOddPowerHoldsForANegativeX) {
  using T = TypeParam;
  for (const double e : {1, 3, 5, -1, -3}) {
    const std::vector<T> y{to<T>(std::pow(-2, e)), to<T>(std::pow(2, e))};
    std::vector<T> dx(2);
    Ops<T>::pow(e).backward_from_output(y, 1, dx, {});
    for (const T value : dx) EXPECT_LE(ulp_error(value, Truth<Wider<T>>(e * std::pow(2, e - 1))), 2) << e;
  }
}

}  // namespace test
