// More than 2^32 elements. It takes 9 GB of memory, so it runs only on request: ./dev huge
#include "support/fixtures.hpp"

namespace test {

TEST(Huge, DISABLED_CountsAre64Bit) {
  using Eigen::bfloat16;
  constexpr Index kRows = (Index{1} << 26) + 5;
  constexpr Index kChannels = 64;
  std::vector<bfloat16> x(static_cast<std::size_t>(kRows * kChannels), bfloat16(-8));
  x.back() = bfloat16(3);

  Ops<bfloat16>::prelu().forward(x, std::vector{bfloat16(0.5)}, x, {});
  const View<bfloat16> rows(x.data(), {kRows, kChannels});
  const std::vector<bfloat16> slope(kChannels, bfloat16(0.25));
  std::vector<bfloat16> dslope(kChannels);
  Ops<bfloat16>::prelu(true).backward(rows, slope, rows, rows, dslope, Backwards{});

  EXPECT_EQ(std::count(x.begin(), x.end(), bfloat16(-1)), kRows * kChannels - 1);
  EXPECT_EQ(x.back(), bfloat16(3));
  EXPECT_TRUE(same_bits(dslope, std::vector<bfloat16>(kChannels, bfloat16(16 * 0x1p26F))));
}

}  // namespace test
