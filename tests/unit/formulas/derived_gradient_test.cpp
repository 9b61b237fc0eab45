// The gradients that are derived for a user's formula.
#include <actmath/formula.hpp>
#include <actmath/relu.hpp>

#include "support/fixtures.hpp"

namespace test {

using actmath::formula;

// The primitives on plain numbers, so that one callable is both a formula and its reference.
namespace plain {
using std::abs, std::ceil, std::cos, std::erf, std::exp, std::expm1, std::floor, std::fma, std::log, std::log1p,
    std::max, std::min, std::pow, std::rint, std::sin, std::sqrt, std::tanh;
inline double select(bool condition, double a, double b) { return condition ? a : b; }
inline double rsqrt(double a) { return 1 / std::sqrt(a); }
inline double sigmoid(double a) { return 1 / (1 + std::exp(-a)); }

constexpr int kPrimitives = 21;

// Each keeps its operands within the primitive's domain, and its result moderate.
template <int kWhich, class A, class B>
auto primitive(const A& a, const B& b) {
  // clang-format off
  if constexpr (kWhich == 0) return a + b;
  if constexpr (kWhich == 1) return 0.5 - a;
  if constexpr (kWhich == 2) return a * b;
  if constexpr (kWhich == 3) return a / (b * b + 1);
  if constexpr (kWhich == 4) return fma(a, b, -a);
  if constexpr (kWhich == 5) return min(a, b + 0.25);
  if constexpr (kWhich == 6) return max(a, -b);
  if constexpr (kWhich == 7) return select((a > b && !(a >= 1)) || b <= -1, a, 2 * b);
  if constexpr (kWhich == 8) return sqrt(abs(a) + 1);
  if constexpr (kWhich == 9) return rsqrt(a * a + 1);
  if constexpr (kWhich == 10) return exp(-abs(a));
  if constexpr (kWhich == 11) return expm1(-a * a);
  if constexpr (kWhich == 12) return log(a * a + 0.5);
  if constexpr (kWhich == 13) return log1p(a * a);
  if constexpr (kWhich == 14) return pow(abs(a) + 1, b / 4);
  if constexpr (kWhich == 15) return sin(a);
  if constexpr (kWhich == 16) return cos(a - b);
  if constexpr (kWhich == 17) return erf(a);
  if constexpr (kWhich == 18) return tanh(a);
  if constexpr (kWhich == 19) return sigmoid(a);
  if constexpr (kWhich == 20) return a * (floor(b + 0.1) + ceil(b + 0.2) - rint(a + 0.3));
  // clang-format on
}

// Adds the primitives kFirst, kFirst + 3, ..., each of the newest value and a random one, and returns two outputs.
template <unsigned kSeed, int kFirst, class Newest, class... Older>
auto random_formula(const Newest& newest, const Older&... older) {
  constexpr unsigned kNext = kSeed * 1664525U + 1013904223U;
  const auto& other = std::get<(kNext >> 16) % sizeof...(Older)>(std::tie(older...));
  if constexpr (kFirst >= kPrimitives) {
    return std::tuple{newest + other, std::get<2>(std::tie(older...))};
  } else {
    return random_formula<kNext, kFirst + 3>(primitive<kFirst>(newest, other), newest, older...);
  }
}
}  // namespace plain

template <class F>
double difference(const F& f, double x, double step) {
  return (f(x + step) - f(x - step)) / (2 * step);
}

template <unsigned kSeed, int kFirst>
void check_random_formula() {
  const auto f = [](auto x, auto w) { return plain::random_formula<kSeed, kFirst>(x, w); };
  Random random(kSeed);
  Floats x(300), w(300), y(300), z(300), dx(300), dw(300);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = to<float>(random.within(2)), w[i] = to<float>(random.within(2));
  const auto op = formula<float>(f);
  op.forward(x, w, y, z);
  op.backward(x, w, 0.75, -0.5, dx, dw);
  const auto loss = [&](double a, double b) { return 0.75 * std::get<0>(f(a, b)) - 0.5 * std::get<1>(f(a, b)); };
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double a = x[i], b = w[i];
    const double by_x = difference([&](double v) { return loss(v, b); }, a, 1e-7);
    const double by_w = difference([&](double v) { return loss(a, v); }, b, 1e-7);
    const double tolerance = 2e-5 * (1 + std::abs(by_x) + std::abs(by_w));
    ASSERT_NEAR(0.75 * y[i] - 0.5 * z[i], loss(a, b), tolerance) << kSeed << ": " << a << ", " << b;
    ASSERT_NEAR(dx[i], by_x, tolerance) << kSeed << ": " << a << ", " << b;
    ASSERT_NEAR(dw[i], by_w, tolerance) << kSeed << ": " << a << ", " << b;
  }
}

TEST(DerivedGradient, MatchesFiniteDifferencesOnRandomFormulas) {
  check_random_formula<1, 0>();
  check_random_formula<2, 1>();
  check_random_formula<3, 2>();
}

template <class Op>
double second_derivative(const Op& op, double x) {
  return formula<double>([&](auto v) { return op.derivative(v); }).derivative(x);
}

template <unsigned kSeed, int kFirst>
void check_second_derivative() {
  const auto f = [](auto x) { return std::get<0>(plain::random_formula<kSeed, kFirst>(x, 1 - x * x / 4)); };
  const auto op = formula<double>(f);
  Random random(kSeed);
  int smooth = 0;
  for (int i = 0; i < 100; ++i) {
    const double x = random.within(2);
    const auto second_difference = [&](double step) {
      return difference([&](double v) { return difference(f, v, step); }, x, step);
    };
    const double want = second_difference(1e-4);
    if (std::abs(want - second_difference(2e-4)) > 1e-2 * (1 + std::abs(want))) continue;  // the steps span a jump
    ++smooth;
    ASSERT_NEAR(second_derivative(op, x), want, 1e-5 * (1 + std::abs(want))) << kSeed << ": " << x;
  }
  EXPECT_GE(smooth, 97);
}

TEST(DerivedGradient, HasASecondDerivativeOnRandomFormulas) {
  check_second_derivative<4, 0>();
  check_second_derivative<5, 1>();
  check_second_derivative<6, 2>();
}

TEST(DerivedGradient, HalvesAtTiesAndFollowsNaN) {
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
  EXPECT_TRUE(same_bits(da, {1, 2, 0, 1, 2, 0, 0, 0}));
  EXPECT_TRUE(same_bits(db, {1, 0, 2, 1, 0, 2, 0, 0}));
  EXPECT_TRUE(same_bits(dwhich, Floats(8, 0)));

  const auto loss = formula<float>([](auto v) { return maximum(v, 0) - v + log(1 + exp(-abs(v))); });
  EXPECT_EQ(loss.derivative(0), -0.5F);
}

TEST(DerivedGradient, TakesZeroTimesInfinityForZero) {
  EXPECT_EQ(formula<float>([](auto v) { return v * sqrt(v); }).derivative(0), 0);
  EXPECT_EQ(formula<float>([](auto v) { return sqrt(exp(v)); }).derivative(-300), 0);
  EXPECT_EQ(formula<float>([](auto v) { return v * tanh(exp(v)); }).derivative(90), 1);
}

TEST(DerivedGradient, IsZeroTwiceWhereAFunctionIsFlat) {
  EXPECT_EQ(second_derivative(formula<double>([](auto v) { return sqrt(maximum(v, 0)); }), -2), 0);
  EXPECT_EQ(second_derivative(formula<double>([](auto v) { return pow(actmath::Relu<double>{}(v), 1.5); }), -2), 0);
}

TEST(DerivedGradient, PassesStraightThroughARounding) {
  const auto op = formula<float>([](auto v) { return straight_through(rint(v), v) + stop_gradient(0 * v); });
  EXPECT_EQ(op(2.5F), 2);
  EXPECT_EQ(op.derivative(2.5F), 1);
}

// This file is built without optimisation, which would otherwise drop a derivative that is not used.
TEST(DerivedGradient, RaisesNoFlagInAForwardPass) {
  const auto op = formula<float>(
      [](auto v) { return rsqrt(v) + sqrt(v) + log(v) + log1p(v) + pow(v, -1) + erf(v) + sin(v) + cos(v); });
  float y = 0;
  EXPECT_EQ(raised(kTrapped, [&] { op.forward(1e-30F, y); }), 0);
  EXPECT_FLOAT_EQ(y, 1e30F);
}

}  // namespace test
