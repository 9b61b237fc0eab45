// The moves through buffers, on operands that take several of them.
#include <actmath/detail/tiles/axes.hpp>
#include <actmath/detail/tiles/copy.hpp>

#include "support/fixtures.hpp"

namespace test {

template <class T>
class Staging : public testing::Test {
 protected:
  Random random{25};
};
TYPED_TEST_SUITE(Staging, AllTypes, );

TYPED_TEST(Staging, CopiesBetweenAnyTwoTiles) {
  using T = TypeParam;
  const auto tile = [](const View<T>& v) {
    constexpr Index kSize = sizeof(T);
    return actmath::detail::Tile{actmath::detail::bytes_of(v.data()), v.shape()[0], v.shape()[1],
                                 v.strides()[0] * kSize, v.strides()[1] * kSize};
  };
  for (int round = 0; round < 400; ++round) {
    const Shape shape{1 + this->random.below(20), 1 + this->random.below(40)};
    const auto values = this->random.template mixed<T>(count_of(shape), false, 0);
    Tensor<T> from(shape, values, &this->random), to(shape, {T(0)}, &this->random);
    actmath::detail::copy_tile<sizeof(T)>(tile(to.view()), tile(from.view()));
    ASSERT_TRUE(same_bits(to.values(), values)) << round;
  }
}

TYPED_TEST(Staging, GivesLargeOperandsInAnyLayoutTheBitsOfDenseOnes) {
  using T = TypeParam;
  const Op<T> op = Ops<T>::prelu();
  for (const Shape& shape : {Shape{3, 1100, 2, 2}, {2, 70, 300, 1}, {1, 3, 9000, 1}, {2, 37, 12, 13}}) {
    const auto x = this->random.template mixed<T>(count_of(shape), false, 0),
               slope = this->random.template mixed<T>(shape[1], false, 0);
    std::vector<T> spread;
    for (Index i = 0; i < count_of(shape); ++i) spread.push_back(slope[i / (shape[2] * shape[3]) % shape[1]]);
    const Outputs<T> want(op, x, spread, x);
    for (int round = 0; round < 4; ++round) {
      Random* const layout = round == 0 ? nullptr : &this->random;
      Tensor<T> in(shape, x, layout), out(shape, {T(0)}, layout);
      op.forward(in.view(), slope, out.view(), {});
      ASSERT_TRUE(same_bits(out.values(), want.y));
      op.backward(in.view(), slope, in.view(), out.view(), actmath::skip, {});
      ASSERT_TRUE(same_bits(out.values(), want.dx));
    }
  }
}

TEST(Axes, MergeAcrossOneThatSortsBetweenThem) {
  namespace core = actmath::detail;
  const Shape shape{8, 5, 6};
  const View<const float> nchw(nullptr, shape), nhwc(nullptr, shape, {1, 48, 8});
  core::Operand operands[] = {core::operand("x", nhwc), core::operand("dy", nchw)};
  const core::LoopAxes axes({"", operands, 2, &shape});
  EXPECT_EQ(axes.at[0].extent, 30);
  EXPECT_EQ(axes.at[1].extent, 8);
  EXPECT_EQ(axes.at[2].extent, 1);
}

}  // namespace test
