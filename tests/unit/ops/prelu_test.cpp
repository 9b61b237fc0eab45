// PRelu. Other files test what it shares with all activations.
#include "support/fixtures.hpp"

namespace test {

TEST(PReluExample, HasTheValueOfCaffe2) {
  EXPECT_NEAR(at_point(Ops<float>::prelu(), -0.19725518, 0.1).y.value, -0.01972552, 5e-9);
}

template <class T>
class PRelu : public testing::Test {};
TYPED_TEST_SUITE(PRelu, TypesWithEveryOp, );

TYPED_TEST(PRelu, AnInfiniteDyAtAPositiveXAddsNothingToDslope) {
  using T = TypeParam;
  const Outputs<T> out(Ops<T>::prelu(), {T(2), T(-3)}, {T(0.5)}, {to<T>(kInf), T(1)});
  EXPECT_TRUE(same_bits(out.dw, {T(-3)}));
}

}  // namespace test
