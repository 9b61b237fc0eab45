// Pow's special values and conventions, on every path.
#include "support/fixtures.hpp"

namespace test {

template <class T>
class Pow : public testing::Test {
 protected:
  static std::vector<double> with_negatives(std::vector<double> values) {
    for (std::size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
    return values;
  }

  static std::vector<T> bases() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> x;
    for (const double base : with_negatives({0, 1, 0.5, 0.75, 2, 3, 1000, kInf, kNaN, double(Limits::denorm_min()),
                                             double(Limits::min()), double(Limits::max())})) {
      x.push_back(to<T>(base));
    }
    return x;
  }

  // Where C's pow gives a zero, an infinity or NaN, or is told to give 1, the result must be exactly that.
  static void expect_special_values(const Op<T>& op, double e) {
    const auto x = bases();
    const std::vector<T> w(x.size(), to<T>(e));
    const Outputs<T> out(op, x, w, w);
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto base = static_cast<double>(x[i]);
      const double want = std::pow(base, e);
      if (std::isfinite(want) && want != 0 && std::abs(base) != 1 && e != 0) continue;
      EXPECT_TRUE(same_bits<T>({out.y[i]}, {to<T>(want)})) << op.name << ": pow(" << base << ", " << e << ")";
    }
  }
};
TYPED_TEST_SUITE(Pow, TypesWithEveryOp, );

TYPED_TEST(Pow, HasTheSpecialValuesOfC) {
  using T = TypeParam;
  for (const double e : this->with_negatives({0, 0.5, 1, 1.5, 2, 2.25, 3, 4, 5, 7, 63, 64, 65, 66, 4096, kInf, kNaN})) {
    this->expect_special_values(Ops<T>::pow_tensor(), e);
    this->expect_special_values(Ops<T>::pow(e), e);
  }
}

TYPED_TEST(Pow, DoesNotRoundAScalarExponent) {
  using T = TypeParam;
  for (const double e :
       this->with_negatives({257, 0x1p24 + 1, 0x1p41 + 1, 0x1p53 - 1, 0x1p51 + 0.5, 1e300, 1e-300, 1 + 0x1p-52})) {
    this->expect_special_values(Ops<T>::pow(e), e);
  }
}

TYPED_TEST(Pow, KeepsItsBoundsForEveryScalarExponent) {
  if (kMinGw && sizeof(TypeParam) == 8)
    GTEST_SKIP() << "this C library's powl takes integer powers by repeated products";
  SKIP_WITHOUT_WIDER_TYPE(TypeParam);
  using T = TypeParam;
  Random random(10);
  for (const double e :
       this->with_negatives({0, 1e-300, 1e-42, 1e-9, 0.1, 0.5,      1,          1.1,  1.5,    2,    3,
                             4, 13,     64,    65,   100, 1234.567, 0x1p24 + 1, 1e12, 0x1p60, 1e300})) {
    std::vector<T> x = this->bases();
    const double range = 0.75 * std::numeric_limits<T>::max_exponent;
    for (int i = 0; i < 200; ++i) {
      x.push_back(i < 100 ? to<T>(std::exp(random.within(range) / (e == 0 ? 1 : e)))
                          : random.finite<T>(i % Random::kKinds));
    }
    // The reference rounds e - 1, which for 0 and inf decides between the two.
    const auto irregular = [](T v) { return static_cast<double>(v) == 0 || !std::isfinite(static_cast<double>(v)); };
    if (std::abs(e) < 1e-15 || std::abs(e) > 1e15) x.erase(std::remove_if(x.begin(), x.end(), irregular), x.end());
    EXPECT_TRUE(within_bounds(Ops<T>::pow(e), x, x));
  }
}

TYPED_TEST(Pow, HasTheGradientsOfItsConventions) {
  using T = TypeParam;
  struct Case {
    double x, e, dx, de;
  };
  for (const Case& c : {Case{0, 0, 0, 0},           Case{0, 1, 1, 0},
                        Case{0, 3, 0, 0},           Case{0, 0.25, kInf, 0},
                        Case{0, -1, -kInf, -kInf},  Case{-0.0, -2, kInf, -kInf},
                        Case{kNaN, 0, 0, kNaN},     Case{kNaN, 1, 1, kNaN},
                        Case{-3, 2, -6, kNaN},      Case{-2, 5, 80, kNaN},
                        Case{-2, 0.5, kNaN, kNaN},  Case{-2, 0, 0, kNaN},
                        Case{kInf, 2, kInf, kInf},  Case{kInf, -1, 0, 0},
                        Case{kInf, 0.5, 0, kInf},   Case{-kInf, 2, -kInf, kNaN},
                        Case{1, kInf, kInf, 0},     Case{0.5, kInf, 0, 0},
                        Case{2, kInf, kInf, kInf},  Case{2, kNaN, kNaN, kNaN},
                        Case{-1, 4096, -4096, kNaN}}) {
    const auto tensor = at_point(Ops<T>::pow_tensor(), c.x, c.e);
    const auto scalar = at_point(Ops<T>::pow(c.e), c.x);
    EXPECT_TRUE(same_bits<double>({tensor.dx.value + 0, scalar.dx.value + 0, tensor.dw.value + 0}, {c.dx, c.dx, c.de}))
        << "at " << c.x << ", " << c.e;
  }
}

TYPED_TEST(Pow, IsExactWhereTheResultIsRepresentable) {
  using T = TypeParam;
  const double most = std::ldexp(1, std::numeric_limits<T>::digits);
  for (int base = 2; base < 24; ++base) {
    double power = base;
    for (int e = 1; power <= most; ++e, power *= base) {
      EXPECT_EQ(at_point(Ops<T>::pow_tensor(), base, e).y.value, power);
      EXPECT_EQ(at_point(Ops<T>::pow(e), base).y.value, power);
      if (e * (power / base) <= most) {
        EXPECT_EQ(at_point(Ops<T>::pow_tensor(), base, e).dx.value, e * (power / base));
      }
      if (e == 2) {
        EXPECT_EQ(at_point(Ops<T>::pow_tensor(), power, 0.5).y.value, base);
      }
    }
  }
}

TYPED_TEST(Pow, GradientsSurviveAPowerThatLeavesTheRange) {
  SKIP_WITHOUT_WIDER_TYPE(TypeParam);
  using T = TypeParam;
  using Limits = std::numeric_limits<T>;
  const T tiny = Limits::denorm_min();
  EXPECT_TRUE(within_bounds(Ops<T>::pow_tensor(), {T(2), Limits::min(), Limits::max(), tiny, tiny, T(0.5)},
                            {T(Limits::max_exponent), T(2), T(1.5), to<T>(0.01), tiny, T(1 - Limits::max_exponent)}));
}

TYPED_TEST(Pow, RefusesShapesThatDoNotBroadcast) {
  using T = TypeParam;
  std::vector<T> x(6), y(6);
  const auto call = [&](const Op<T>& op, const Shape& w) {
    return [&] { op.forward({x.data(), {2, 3}}, {x.data(), w}, {y.data(), {2, 3}}, {}); };
  };
  EXPECT_TRUE(refuses(call(Ops<T>::pow_tensor(), {2}), {"Pow", "[2, 3]", "[2]", "does not broadcast"}));
  EXPECT_TRUE(refuses(call(Ops<T>::pow_tensor(0), {3}), {"Pow", "Axis{0}"}));
  EXPECT_TRUE(refuses(call(Ops<T>::pow_tensor(2), {3}), {"Pow", "Axis{2} does not place"}));
  EXPECT_TRUE(refuses(call(Ops<T>::pow_tensor(-2), {3}), {"Pow", "Axis{-2} does not place"}));
  EXPECT_TRUE(refuses(call(Ops<T>::pow_tensor(), {2, 1, 1}), {"Pow", "y has shape [2, 3]", "[2, 2, 3]"}));
  EXPECT_TRUE(refuses(call(Ops<T>::prelu(), {2}), {"PRelu", "slope has shape [2]", "3 channels"}));
  EXPECT_TRUE(refuses(call(Ops<T>::prelu(), {1, 2, 3}), {"PRelu", "does not broadcast"}));
}

TEST(PowExample, HasTheValuesOfCaffe2) {
  const std::vector<float> x{1, 2, 3, 4, 5, 6};
  std::vector<float> y(6);
  Ops<float>::pow_tensor().forward(x, std::vector<float>{2}, y, {});
  EXPECT_EQ(y, (std::vector<float>{1, 4, 9, 16, 25, 36}));
}

}  // namespace test
