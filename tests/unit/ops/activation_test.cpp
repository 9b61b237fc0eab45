// Known values, limits, and extreme parameters of the activations.
#include "support/fixtures.hpp"

namespace test {

template <class T>
class Activation : public testing::Test {
 protected:
  // The value exactly, with the sign of a zero, and the slope up to that sign.
  static void expect_point(const Op<T>& op, double x, double y, double slope, double w = 1) {
    const auto got = at_point(op, x, w);
    EXPECT_TRUE(same_bits<T>({to<T>(got.y.value), to<T>(got.dx.value + 0)}, {to<T>(y), to<T>(slope)}))
        << op.name << " at " << x;
  }
  static const Op<T>& op(const char* name) { return Ops<T>::named(name); }

  // Magnitudes from the smallest to the largest of the computing type.
  static std::vector<double> extremes() {
    using Limits = std::numeric_limits<actmath::detail::ComputeOf<T>>;
    return {Limits::min(), Limits::min() * 0x1p20 * 1.3, 1e-13,        0.003, 0.3, 1.9, 77,
            1e13,          Limits::max() / 1.1,          Limits::max()};
  }

  // Inputs of every kind, and others spread over where e^(x / period) matters.
  static std::vector<T> inputs(double period = 1) {
    Random random(8);
    std::vector<T> x;
    for (int i = 0; i < 600; ++i) {
      const T spread = to<T>(random.within(i % 4 == 0 ? 1.6 * std::numeric_limits<T>::max_exponent : 5) * period);
      x.push_back(i < 300 && std::isfinite(static_cast<double>(spread)) ? spread
                                                                        : random.finite<T>(i % Random::kKinds));
    }
    return x;
  }
};
TYPED_TEST_SUITE(Activation, TypesWithEveryOp, );

TYPED_TEST(Activation, TakesItsLimitsAtTheInfinities) {
  const auto most = static_cast<double>(std::numeric_limits<TypeParam>::max());
  for (const char* name : {"Swish(1)", "Swish(1.702)", "Gelu", "GeluTanh", "Mish", "HardSwish", "SwiGLU", "GeGLU"}) {
    for (const double x : {kInf, most}) {
      this->expect_point(this->op(name), x, x, 1);
      this->expect_point(this->op(name), -x, -0.0, 0);
    }
  }
  this->expect_point(Ops<TypeParam>::swish(-2), kInf, 0, 0);
  this->expect_point(Ops<TypeParam>::swish(-2), -kInf, -kInf, 1);
  this->expect_point(Ops<TypeParam>::swish(0), -kInf, -kInf, 0.5);
  this->expect_point(Ops<TypeParam>::swish(1e-37), -kInf, -0.0, 0);
  this->expect_point(Ops<TypeParam>::elu(2), -kInf, -2, 0);
  this->expect_point(Ops<TypeParam>::elu(2), kInf, kInf, 1);
  this->expect_point(Ops<TypeParam>::selu(2, 3), -kInf, -6, 0);
  this->expect_point(Ops<TypeParam>::selu(2, 3), kInf, kInf, 3);
  this->expect_point(Ops<TypeParam>::celu(3), -kInf, -3, 0);
  this->expect_point(this->op("Sigmoid"), -kInf, 0, 0);
  this->expect_point(this->op("Sigmoid"), kInf, 1, 0);
  this->expect_point(this->op("Tanh"), -kInf, -1, 0);
  this->expect_point(this->op("Tanh"), kInf, 1, 0);
  this->expect_point(this->op("Relu"), -kInf, 0, 0);
  this->expect_point(Ops<TypeParam>::celu(-3), -kInf, -kInf, kInf);
  for (const double sign : {-1.0, 1.0}) {
    this->expect_point(Ops<TypeParam>::softplus(sign * 2), sign * kInf, sign * kInf, 1);
    this->expect_point(Ops<TypeParam>::softplus(sign * 2), -sign * kInf, 0, 0);
    this->expect_point(this->op("Softsign"), sign * kInf, sign, 0);
    this->expect_point(this->op("Relu6"), sign * kInf, 3 + 3 * sign, 0);
    this->expect_point(Ops<TypeParam>::hard_sigmoid(7), sign * kInf, (1 + sign) / 2, 0);
    this->expect_point(Ops<TypeParam>::hard_sigmoid(0, 0.25), sign * kInf, 0.25, 0);
    this->expect_point(Ops<TypeParam>::clip(-kInf, kInf), sign * kInf, sign * kInf, 0);
  }
  this->expect_point(this->op("Exp"), -kInf, 0, 0);
  this->expect_point(this->op("Exp"), kInf, kInf, kInf);
  this->expect_point(this->op("PRelu"), -kInf, -kInf, 0.5, 0.5);
  this->expect_point(this->op("PRelu"), 3, 3, 1, kInf);
}

TEST(FastActivation, TakesItsLimitsAndKeepsTanhWithinOne) {
  const Op<float>&gelu = Ops<float>::named("fast::Gelu"), &tanh = Ops<float>::named("fast::Tanh");
  for (const double x : {-kInf, -10.0, 0.0, 10.0, kInf}) {
    EXPECT_EQ(at_point(gelu, x).y.value, std::max(x, 0.0));
    EXPECT_EQ(at_point(tanh, x).y.value, std::clamp(x, -1.0, 1.0));
    if (x == 0) continue;
    EXPECT_EQ(at_point(gelu, x).dx.value, x > 0 ? 1 : 0);
    EXPECT_EQ(at_point(tanh, x).dx.value, 0);
  }
  Eigen::ArrayXf y = Eigen::ArrayXf::LinSpaced(5000, -12, 12);
  tanh.forward(y, y, y, {});
  EXPECT_EQ(y.abs().maxCoeff(), 1);
}

TEST(FastActivation, KeepsSigmoidWithinItsLimitsAndReachesThem) {
  const Op<float>& sigmoid = Ops<float>::named("fast::Sigmoid");
  for (const double x : {-kInf, -20.0, 20.0, kInf}) {
    EXPECT_EQ(at_point(sigmoid, x).y.value, x > 0 ? 1 : 0);
    EXPECT_EQ(at_point(sigmoid, x).dx.value, 0);
  }
  Eigen::ArrayXf y = Eigen::ArrayXf::LinSpaced(5000, -24, 24);
  sigmoid.forward(y, y, y, {});
  EXPECT_EQ(y.minCoeff(), 0);
  EXPECT_EQ(y.maxCoeff(), 1);
}

TYPED_TEST(Activation, KeepsTheSignOfZeroAndTheLeftDerivative) {
  for (const double zero : {0.0, -0.0}) {
    for (const char* name : {"Swish(1)", "Gelu", "GeluTanh"}) this->expect_point(this->op(name), zero, zero, 0.5);
    this->expect_point(Ops<TypeParam>::elu(2), zero, zero, 2);
    this->expect_point(Ops<TypeParam>::selu(2, 3), zero, zero, 6);
    this->expect_point(Ops<TypeParam>::celu(2), zero, zero, 1);
    this->expect_point(Ops<TypeParam>::leaky_relu(0.5), zero, zero, 0.5);
    this->expect_point(this->op("PRelu"), zero, zero, 0.25, 0.25);
    this->expect_point(this->op("Tanh"), zero, zero, 1);
    this->expect_point(this->op("Sigmoid"), zero, 0.5, 0.25);
    this->expect_point(this->op("Relu"), zero, 0, 0);
  }
}

TYPED_TEST(Activation, GivesNaNForAnyNaN) {
  using T = TypeParam;
  const std::uint64_t infinity = bits_of(to<T>(kInf));
  const std::uint64_t sign = bits_of(to<T>(-0.0));
  const std::vector<T> nans{from_bits<T>(infinity + 1), from_bits<T>(sign - 1), from_bits<T>(sign + infinity + 3),
                            from_bits<T>(~0ULL), to<T>(kNaN)};
  const std::vector<T> w(nans.size(), T(0.25));
  for (const Op<T>& op : Ops<T>::all()) {
    const Outputs<T> out(op, nans, w, std::vector<T>(nans.size(), T(1)));
    const T slope = op.name == "PRelu"                                                 ? w[0]
                    : op.bounds.second_derivative == 0 && op.name != "LeakyRelu(0.01)" ? T(0)
                    : op.name == "LeakyRelu(0.01)"                                     ? to<T>(0.01)
                                                                                       : nans[0];
    EXPECT_TRUE(same_bits(out.y, nans)) << op.name;
    EXPECT_TRUE(same_bits(out.dx, std::vector<T>(nans.size(), slope))) << op.name;
    EXPECT_TRUE(!op.has_w() || same_bits(out.dw, nans)) << op.name;
  }
}

TYPED_TEST(Activation, KeepsItsBoundsForEveryParameter) {
  SKIP_WITHOUT_WIDER_TYPE(TypeParam);
  using T = TypeParam;
  auto sizes = this->extremes();
  for (const double size : sizes) {
    for (const double parameter : {size, -size}) {
      EXPECT_TRUE(within_bounds(Ops<T>::celu(parameter), this->inputs(size), this->inputs()));
      EXPECT_TRUE(within_bounds(Ops<T>::softplus(parameter), this->inputs(1 / size), this->inputs()));
      EXPECT_TRUE(within_bounds(Ops<T>::hard_sigmoid(parameter, -0.3), this->inputs(1 / size), this->inputs()));
    }
  }
  sizes.insert(sizes.end(), {0, sizes[0] * 0x1p-23, sizes[0] / 3});
  for (const double size : sizes) {
    for (const double parameter : {size, -size}) {
      EXPECT_TRUE(within_bounds(Ops<T>::swish(parameter), this->inputs(1 / size), this->inputs()));
      EXPECT_TRUE(within_bounds(Ops<T>::elu(parameter), this->inputs(), this->inputs()));
      EXPECT_TRUE(within_bounds(Ops<T>::selu(parameter, 0.9), this->inputs(), this->inputs()));
    }
  }
}

// Each alpha takes its result to just below a power of two, where the earlier roundings weigh most.
TEST(Gelu, KeepsItsBoundWhereRoundingsAddUp) {
  const std::vector<float> x{-8.54669857F, -5.96369F, -4.94737F};
  EXPECT_TRUE(within_bounds(Ops<float>::named("Gelu"), x, x));
}

// Here Gelu's derivative is the difference of two terms, and just below a power of two.
TYPED_TEST(Activation, GeluKeepsItsBoundWhereItsDerivativeIsLowest) {
  SKIP_WITHOUT_WIDER_TYPE(TypeParam);
  const std::vector<TypeParam> x{to<TypeParam>(-1.2793152151233311)};
  EXPECT_TRUE(within_bounds(this->op("Gelu"), x, x));
}

TYPED_TEST(Activation, RefusesParametersThatAreNotFinite) {
  using T = TypeParam;
  const auto call = [](const Op<T>& op) { return [&] { at_point(op, 1); }; };
  EXPECT_TRUE(refuses(call(Ops<T>::swish(kNaN)), {"Swish", "beta must be finite"}));
  EXPECT_TRUE(refuses(call(Ops<T>::elu(kInf)), {"Elu", "alpha must be finite"}));
  EXPECT_TRUE(refuses(call(Ops<T>::leaky_relu(-kInf)), {"LeakyRelu", "alpha must be finite"}));
  EXPECT_TRUE(refuses(call(Ops<T>::selu(this->extremes().back(), 2)), {"Selu", "alpha * gamma must be finite"}));
  EXPECT_TRUE(refuses(call(Ops<T>::celu(0)), {"Celu", "alpha must not be zero"}));
  EXPECT_TRUE(refuses(call(Ops<T>::softplus(0)), {"Softplus", "beta must not be zero"}));
  EXPECT_TRUE(refuses(call(Ops<T>::hard_sigmoid(1, kInf)), {"HardSigmoid", "beta must be finite"}));
  EXPECT_TRUE(refuses(call(Ops<T>::clip(2, 1)), {"Clip", "low must be at most high"}));
  EXPECT_TRUE(refuses(call(Ops<T>::clip(kNaN, 1)), {"Clip", "low must be at most high"}));
}

TYPED_TEST(Activation, AKinkHasTheDerivativeOfItsConvention) {
  this->expect_point(this->op("HardSwish"), -3, -0.0, 0);
  this->expect_point(this->op("HardSwish"), 3, 3, 1);
  this->expect_point(this->op("Relu6"), -0.0, 0, 0);
  this->expect_point(this->op("Relu6"), 6, 6, 0);
  this->expect_point(Ops<TypeParam>::clip(1, 1), 1, 1, 0);
  this->expect_point(Ops<TypeParam>::hard_sigmoid(0.25), 2, 1, 0);
}

TYPED_TEST(Activation, AGradientThatDoesNotPassIsZeroWhateverDyHolds) {
  using T = TypeParam;
  const std::vector<T> x(3, T(-7)), dy{to<T>(kInf), to<T>(kNaN), T(-3)}, zeros(3, T(0));
  for (const char* name : {"Relu", "Relu6", "Clip", "HardSigmoid(0.2)", "HardSwish"}) {
    const Op<T>& op = this->op(name);
    Outputs<T> out(op, x, x, dy);
    EXPECT_TRUE(same_bits(out.dx, zeros)) << name;
    if (op.backward_from_output) op.backward_from_output(out.y, dy, out.dx, {});
    EXPECT_TRUE(same_bits(out.dx, zeros)) << name;
    for (const auto& backward : {op.backward_in_formula, op.second_backward}) {
      if (backward) backward(x, dy, out.dx);
      EXPECT_TRUE(same_bits(out.dx, zeros)) << name;
    }
  }
  EXPECT_TRUE(same_bits(Outputs<T>(this->op("ReGLU"), x, dy, dy).dx, zeros));
}

TYPED_TEST(Activation, TanhIsAtMostItsArgumentAndRisesToOne) {
  using T = TypeParam;
  std::vector<T> x{to<T>(1.07653823e-5)};
  for (double size = 1e-12; size < 4; size *= 1.002) x.push_back(to<T>(size));
  const auto rising_from = x.size();
  for (double size = 4; size < 25; size *= 1.0001)
    x.insert(x.end(), {to<T>(size), from_bits<T>(bits_of(to<T>(size)) + 1)});
  std::sort(x.begin() + static_cast<Index>(rising_from), x.end());
  const auto y = Outputs<T>(this->op("Tanh"), x, x, x).y;
  for (std::size_t i = 0; i < x.size(); ++i) {
    ASSERT_TRUE(y[i] <= x[i] && y[i] <= T(1) && (i <= rising_from || y[i] >= y[i - 1])) << static_cast<double>(x[i]);
  }
}

template <class T>
class Gate : public testing::Test {};
TYPED_TEST_SUITE(Gate, WideTypes, );

TYPED_TEST(Gate, IsItsActivationTimesUpOnTheHalvesOfOneMatrix) {
  using T = TypeParam;
  using Rows = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  for (const auto& [gated, plain] : {std::pair{"SwiGLU", "Swish(1)"}, {"GeGLU", "Gelu"}, {"GLU", "Sigmoid"}}) {
    const auto values = Random(9).mixed<T>(5 * 74, false, 0);
    const Rows both = Eigen::Map<const Rows>(values.data(), 5, 74);
    const auto gate = both.leftCols(37), up = both.rightCols(37), dy = both.middleCols(3, 37);
    Rows y(5, 37), gradients(5, 74), value(5, 37), slope(5, 37);
    Ops<T>::named(gated).forward(gate, up, y, {});
    Ops<T>::named(gated).backward(gate, up, dy, gradients.leftCols(37), gradients.rightCols(37), {});
    Ops<T>::named(plain).forward(gate, gate, value, {});
    Ops<T>::named(plain).backward(gate, gate, up, slope, actmath::skip, {});
    EXPECT_TRUE((y == value * up).all()) << gated;
    EXPECT_TRUE((gradients.leftCols(37) == slope * dy).all()) << gated;
    EXPECT_TRUE((gradients.rightCols(37) == value * dy).all()) << gated;
  }
}

// Whichever two factors came first, some of these would overflow or underflow on the way.
TYPED_TEST(Gate, DgateSurvivesAnyPairOfItsFactors) {
  using T = TypeParam;
  SKIP_WITHOUT_WIDER_TYPE(T);
  using Limits = std::numeric_limits<T>;
  const Op<T>& op = Ops<T>::named("SwiGLU");
  const T deep = T(0.9) * std::log(Limits::min());
  const T sizes[] = {0,       Limits::denorm_min() * 3, Limits::min(), T(1e-13), T(0.25), T(1e13),
                     T(1e20), Limits::max() / T(1.05)};
  std::vector<T> gate, up, dy;
  for (const T x : {deep, T(-3), T(2.5)}) {
    for (const T a : sizes) {
      for (const T b : sizes) gate.push_back(x), up.push_back(-a), dy.push_back(b);
    }
  }
  const Outputs<T> out(op, gate, up, dy);
  for (std::size_t i = 0; i < gate.size(); ++i) {
    EXPECT_LE(ulp_error(out.dx[i], Truth<Wider<T>>(op.exact(gate[i], up[i]).dx.value * dy[i])), 6)
        << gate[i] << ", " << up[i] << ", " << dy[i];
  }
}

}  // namespace test
