// A plain number is rounded to the computing type, whatever the type of the tensors beside it.
#include <actmath/formula.hpp>
#include <actmath/log_sum_exp.hpp>

#include "support/fixtures.hpp"

namespace test {

// Each way of calling: one element, a short row, a long one, and a strided matrix.
template <class T, class Call>
void expect_everywhere(double x, double want, const Call& call) {
  Random random(3);
  for (const Shape& shape : {Shape{}, Shape{5}, Shape{70}, Shape{40, 3}, Shape{3, 5000}}) {
    Random* const layout = shape.rank() == 2 ? &random : nullptr;
    Tensor<T> in(shape, {to<T>(x)}, layout), out(shape, {T(7)}, layout);
    call(in.view(), out.view());
    EXPECT_TRUE(same_bits(out.values(), std::vector<T>(count_of(shape), to<T>(want)))) << count_of(shape);
  }
}

TEST(Numbers, MayLieBeyondTheRangeOfHalf) {
  using Eigen::half;
  const auto product = actmath::formula<half>([](auto v, auto factor) { return v * factor; });
  expect_everywhere<half>(0x1p-10, 64, [&](auto x, auto y) { product.forward(x, 65536, y); });
  expect_everywhere<half>(0x1p-10, 64, [&](auto x, auto y) { product.forward(65536.0F, x, y); });
  expect_everywhere<half>(0x1p-10, 64, [&](auto x, auto dx) { product.backward(x, x, 65536, dx, actmath::skip); });
  expect_everywhere<half>(-0x1p-10, -64, [](auto x, auto y) { Ops<half>::prelu().forward(x, 65536, y, {}); });
  expect_everywhere<half>(
      -1, 64, [](auto x, auto dx) { Ops<half>::prelu().backward(x, 0x1p-10, 65536, dx, actmath::skip, {}); });
  EXPECT_EQ(product(half(0x1p-10), 65536), half(64));
  EXPECT_EQ(product(Eigen::Array<half, 3, 1>::Constant(half(0x1p-10)), 65536.0)[2], half(64));
}

TEST(Numbers, KeepsItsDigitsInOpsOnRows) {
  using Eigen::half;
  const auto weighed = actmath::formula<half>([](auto v, auto factor) { return amax(v) * factor; });
  for (const Shape& shape : {Shape{1, 4}, Shape{40, 4}, Shape{2, 4096}}) {
    std::vector<half> x(count_of(shape), half(0x1p-10)), y = x;
    weighed.forward({x.data(), shape}, 65536, {y.data(), shape});
    EXPECT_EQ(y.back(), half(64));
    actmath::LogSumExp<half>{}.backward({x.data(), shape}, 131072, {y.data(), shape});
    EXPECT_EQ(y.back(), half(131072.0 / static_cast<double>(shape[1])));
  }
}

TEST(Numbers, KeepsTheDigitsThatBFloat16AndFloatLack) {
  const auto rest = [](auto v, auto keep) { return v * (1 - keep); };
  const auto narrow = actmath::formula<Eigen::bfloat16>(rest);
  expect_everywhere<Eigen::bfloat16>(1, 1 - 0.999F, [&](auto x, auto y) { narrow.forward(x, 0.999, y); });
  const auto mixed = actmath::formula<double, double, float>(rest);
  expect_everywhere<double>(1, 1 - 0.999, [&](auto x, auto y) { mixed.forward(x, 0.999, y); });
}

}  // namespace test
