// Elu. Other files test what it shares with all activations.
#include "support/fixtures.hpp"

namespace test {

TEST(EluExample, HasTheValuesOfCaffe2) {
  EXPECT_NEAR(at_point(Ops<float>::elu(1.1), -3.1173866).y.value, -1.0513, 5e-5);
  EXPECT_NEAR(at_point(Ops<float>::elu(1.1), -0.368949).y.value, -0.33939326, 1e-7);
}

template <class T>
class Elu : public testing::Test {};
TYPED_TEST_SUITE(Elu, TypesWithEveryOp, );

TYPED_TEST(Elu, KeepsItsBoundUnderTheWorstAlphas) {
  SKIP_WITHOUT_WIDER_TYPE(TypeParam);
  for (const auto& [at, alpha] :
       {std::pair{-0x1.2b87fcp-2, 0x1.f805eap+1}, {-0x1.0a844ee467e65p+0, 0x1.8ae6d3e7564c2p+0}}) {
    const std::vector<TypeParam> x{to<TypeParam>(at)};
    EXPECT_TRUE(within_bounds(Ops<TypeParam>::elu(alpha), x, x));
  }
}

}  // namespace test
