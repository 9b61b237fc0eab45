// Swish. Other files test what it shares with all activations.
#include "support/fixtures.hpp"

namespace test {

// Around these u, e^-u or 1 + u is just above a power of two, where each rounding weighs most.
TEST(Swish, KeepsTheBoundOfItsDerivativeWhereRoundingsAddUp) {
  for (const double beta : {1.0, 1.702, 1.43672}) {
    std::vector<float> x{-5.30638695F};
    for (const double u : {-16.66, -17.357}) {
      for (int i = -2000; i < 2000; ++i) x.push_back(static_cast<float>(u / beta + i * 2e-6));
    }
    EXPECT_TRUE(within_bounds(Ops<float>::swish(beta), x, x)) << beta;
  }
}

}  // namespace test
