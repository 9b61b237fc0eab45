// Calls in which no output and no dy shows the shape of the result.
#include <actmath/formula.hpp>

#include "support/fixtures.hpp"

namespace test {

class UnshownShape : public testing::Test {
 protected:
  static auto along(Index axis, const Floats& v) { return actmath::along(actmath::Axis{axis}, v); }
  static auto product() {
    return actmath::formula<float>([](auto p, auto q) { return p * q; });
  }

  template <class A, class B>
  static float sum_of_products(const A& p, const B& q) {
    float sum = 0;
    product().forward(p, q, actmath::sum_to(sum));
    return sum;
  }

  const Floats a{1, 2}, b{1, 10};
  const Eigen::MatrixXf column{{1}, {2}};
};

TEST_F(UnshownShape, RefusesAVectorThatCouldLieEitherWay) {
  const auto spellings = {"could lie along", "along(Axis{0}, v)", "along(Axis{1}, v)"};
  Floats da(2, 7);
  EXPECT_TRUE(refuses([&] { sum_of_products(column, b); }, spellings));
  EXPECT_TRUE(refuses([&] { sum_of_products(b, column); }, spellings));
  EXPECT_TRUE(refuses([&] { sum_of_products(along(0, a), b); }, spellings));
  EXPECT_TRUE(refuses([&] { sum_of_products(b, along(0, a)); }, spellings));
  EXPECT_TRUE(refuses([&] { sum_of_products(along(0, a), along(-1, b)); }, spellings));
  EXPECT_TRUE(refuses([&] { product().forward(along(0, a), b, actmath::sum_to(da)); }, spellings));
  EXPECT_TRUE(refuses([&] { product().backward(along(0, a), b, 1, da, actmath::skip); }, spellings));
  EXPECT_TRUE(refuses([&] { Ops<float>::pow_tensor().backward(column, b, 1, actmath::skip, da, {}); }, spellings));
  EXPECT_EQ(da, Floats(2, 7));
}

TEST_F(UnshownShape, FollowsFromVectorsThatHaveTheirAxes) {
  EXPECT_EQ(sum_of_products(along(0, a), along(1, b)), 33);
  EXPECT_EQ(sum_of_products(along(0, a), along(0, b)), 21);
  EXPECT_EQ(sum_of_products(along(-2, a), along(-1, b)), 33);
  EXPECT_EQ(sum_of_products(column, along(0, b)), 21);
  EXPECT_EQ(sum_of_products(column, along(1, b)), 33);
  Floats da(2), db(2);
  product().backward(along(0, a), along(1, b), 1, da, db);
  EXPECT_EQ(da, (Floats{11, 11}));
  EXPECT_EQ(db, (Floats{3, 3}));
}

TEST_F(UnshownShape, IsNumPysWhereThereIsOneReading) {
  EXPECT_EQ(sum_of_products(a, b), 21);
  EXPECT_EQ(sum_of_products(along(0, a), 2), 6);
  EXPECT_EQ(sum_of_products(column, Floats{1, 10, 100}), 333);
  EXPECT_EQ(sum_of_products(Eigen::MatrixXf{{1, 2}, {3, 4}}, b), 64);
  Eigen::MatrixXf y(2, 2);
  product().forward(along(0, a), b, y);
  EXPECT_EQ(y.sum(), 33);
}

TEST_F(UnshownShape, IsRefusedWhereItsCountOverflows) {
  constexpr Index kLength = Index{1} << 32;
  const View<const float> tall(a.data(), {kLength, 1}, {0, 0}), wide(a.data(), {1, kLength}, {0, 0});
  EXPECT_TRUE(refuses([&] { sum_of_products(tall, wide); }, {"count of the result overflows"}));
}

TEST(Along, LaysTheFirstAxisOfAnyRank) {
  const auto product = actmath::formula<float>([](auto a, auto b) { return a * b; });
  Floats x(24, 1), y(24), t{1, 2, 3, 4, 5, 6}, dt(6);
  const View<float> in(x.data(), {1, 2, 3, 4}), out(y.data(), {1, 2, 3, 4}), plane(t.data(), {2, 3});
  for (const Index axis : {1, -3}) {
    product.forward(in, actmath::along(actmath::Axis{axis}, plane), out);
    for (std::size_t i = 0; i < y.size(); ++i) EXPECT_EQ(y[i], t[i / 4]);
    product.backward(in, actmath::along(actmath::Axis{axis}, plane), in, out, {dt.data(), {2, 3}});
    EXPECT_EQ(dt, Floats(6, 4));
  }
  product.forward(in, 1, actmath::sum_to(actmath::along(actmath::Axis{1}, plane)));
  EXPECT_EQ(t, Floats(6, 4));
  EXPECT_TRUE(
      refuses([&] { product.forward(in, actmath::along(actmath::Axis{3}, plane), out); }, {"does not fit axis 3"}));
}

TEST_F(UnshownShape, CountsNoOutputForElementsThatItDoesNotDependOn) {
  using actmath::skip;
  using actmath::sum_to;
  const Eigen::MatrixXf x = Eigen::MatrixXf::Ones(2, 100);
  Eigen::MatrixXf dx = 7 * x, y = x;
  float total = 7, dw = 7;
  const auto outside = actmath::formula<float>([](auto v, auto w) { return w * sum(v * v); });
  EXPECT_TRUE(refuses([&] { outside.forward(x, 0.5, sum_to(total)); }, {"sum_to as y", "100 times", "axis 1"}));
  EXPECT_TRUE(refuses([&] { outside.backward(x, 0.5, 1, dx, skip); }, {"plain number as dy", "100 times"}));
  const auto pair = actmath::formula<float>([](auto v, auto w) { return std::tuple{v * w, w * w}; });
  EXPECT_TRUE(refuses([&] { pair.forward(x, 0.5, y, sum_to(total)); }, {"y1", "a formula of its own"}));
  EXPECT_TRUE(refuses([&] { pair.backward(x, 0.5, 1, 1, dx, dw); }, {"dy1", "2 times"}));
  const auto rows = actmath::formula<float>([](auto v, auto w) { return std::tuple{v * w, sum(w)}; });
  EXPECT_TRUE(refuses([&] { rows.forward(x, x.row(0), y, sum_to(total)); }, {"y1", "2 times", "axis 0"}));
  EXPECT_EQ(total, 7);
  EXPECT_EQ(dx, 7 * x);

  // The output's inputs have the result's shape, or an operand shows the repeats, or they add nothing.
  outside.forward(x, x, sum_to(total));
  EXPECT_EQ(total, 20000);
  pair.backward(x, 0.5, 0, x, dx, dw);
  EXPECT_EQ(dw, 200);
  pair.backward(x, 0.5, 1, 0, dx, dw);
  EXPECT_EQ(dw, 200);
  pair.backward(x, 0.5, 1, 1, dx, skip);
  EXPECT_EQ(dx, 0.5 * x);
  Floats by_column(100);
  pair.forward(x.topRows(1), x.row(0), y.topRows(1), sum_to(by_column));
  EXPECT_EQ(by_column, Floats(100, 1));
}

}  // namespace test
