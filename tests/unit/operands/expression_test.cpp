// operator() on Eigen expressions.
#include <actmath/actmath.hpp>
#include <unsupported/Eigen/CXX11/Tensor>

#include "support/fixtures.hpp"

namespace test {

static_assert(!std::is_constructible_v<actmath::Pow<float>, int>);

class Expression : public testing::Test {
 protected:
  const Eigen::Matrix2f w{{1, -2}, {3, 0.5F}};
  const Eigen::Vector2f x{2, 4};
};

TEST_F(Expression, GivesAPlainObjectOfTheSameKind) {
  const actmath::Relu<float> relu;
  const auto y = relu(w * x + x);
  static_assert(std::is_same_v<decltype(y), const Eigen::Vector2f>);
  EXPECT_EQ(y, Eigen::Vector2f(0, 12));
  static_assert(std::is_same_v<decltype(relu(Eigen::ArrayXXf() * 2)), Eigen::ArrayXXf>);
  EXPECT_EQ(relu(w.transpose()), w.transpose().cwiseMax(0));
}

TEST_F(Expression, MayBeATensor) {
  Eigen::Tensor<float, 3> t(2, 3, 4);
  t.setConstant(3);
  t(1, 2, 3) = -1;
  const auto y = actmath::Relu<float>{}(t + t);
  static_assert(std::is_same_v<decltype(y), const Eigen::Tensor<float, 3>>);
  EXPECT_EQ(y(0, 1, 2), 6);
  EXPECT_EQ(y(1, 2, 3), 0);
}

TEST_F(Expression, MayBeTheSecondOperandToo) {
  EXPECT_EQ(actmath::PRelu<float>{}(-w, x.transpose() * 0.5F), (Eigen::Matrix2f{{-1, 2}, {-3, -1}}));
  EXPECT_EQ(actmath::PRelu<float>{}(-x, {x.data(), 1}), Eigen::Vector2f(-4, -8));
  EXPECT_EQ(actmath::Pow<float>{}(x + x, 2), Eigen::Vector2f(16, 64));
  EXPECT_EQ(actmath::Pow<float>{actmath::Axis{0}}(w, x * 0.5F), (Eigen::Matrix2f{{1, -2}, {9, 0.25F}}));
  EXPECT_EQ(actmath::Gated<actmath::Relu<float>>{}(w * x, -x), Eigen::Vector2f(0, -32));
  EXPECT_EQ(actmath::MatrixPower<float>{3}(w + w), 8 * w * w * w);
}

TEST_F(Expression, MayGoThroughSoftmax) {
  EXPECT_EQ(actmath::Softmax<float>{actmath::Axis{0}}(x.replicate(1, 2).transpose()), Eigen::Matrix2f::Constant(0.5F));
}

TEST_F(Expression, HasADerivative) {
  const actmath::LeakyRelu<float> op{0.5};
  EXPECT_EQ(op.derivative(w + w), (Eigen::Matrix2f{{1, 0.5F}, {1, 1}}));
  EXPECT_EQ(op.derivative(-Eigen::MatrixXf(w)), (Eigen::Matrix2f{{0.5F, 1}, {0.5F, 0.5F}}));
}

TEST_F(Expression, OfATensorTakesAnOpLazily) {
  constexpr actmath::Swish<float> kOp{1.5};
  Eigen::Tensor<float, 2> t(5, 23);
  t.setRandom();
  const Eigen::Tensor<float, 2> lazy = (t - 0.5F).unaryExpr(kOp), eager = kOp(t - 0.5F);
  EXPECT_TRUE(std::equal(lazy.data(), lazy.data() + lazy.size(), eager.data()));
}

TEST(Defaults, AreThoseOfOnnx) {
  const Eigen::Array<float, 1, 1> x(-1);
  EXPECT_EQ(actmath::LeakyRelu<float>{}(x)(0), -0.01F);
  EXPECT_FLOAT_EQ(actmath::Selu<float>{}(x)(0), -1.1113307F);
  EXPECT_EQ(actmath::Selu<float>{}(1), 1.05070102214813232421875F);
  EXPECT_EQ(static_cast<float>(actmath::Selu<float>::kAlpha), 1.67326319217681884765625F);
}

// These constants give the standard normal distribution the mean 0 and the variance 1 again.
TEST(Defaults, OfSeluHaveTheDigitsOfDouble) {
  const double pi = std::acos(-1), half = std::erfc(std::sqrt(0.5)) * std::exp(0.5),
               whole = std::erfc(std::sqrt(2)) * std::exp(2);
  const double alpha = std::sqrt(2 / pi) / (1 - half),
               gamma = std::sqrt(2 / (1 + alpha * alpha * (whole - 2 * half + 1)));
  EXPECT_NEAR(actmath::Selu<double>{}(1), gamma, 1e-14);
  EXPECT_NEAR(actmath::Selu<double>{}(-100), -alpha * gamma, 1e-14);
}

}  // namespace test
