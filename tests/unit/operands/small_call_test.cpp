// Numbers, packets, small Eigen objects and short calls, against the general call on strided operands.
#include <actmath/formula.hpp>
#include <actmath/gated.hpp>
#include <actmath/pow.hpp>
#include <actmath/prelu.hpp>
#include <actmath/relu.hpp>

#include "support/fixtures.hpp"

namespace test {

class SmallCall : public testing::Test {
 protected:
  static constexpr Index kLongest = actmath::detail::FunctorDefaults::kMaxShortCall + 10;

  static auto cell() {
    return actmath::formula<float>([](auto gate, auto drive, auto state) {
      const auto next = state / (1 + gate * gate) + drive;
      return std::tuple{next * gate, next};
    });
  }

  // No call with such an operand is short.
  static View<const float> reversed(Floats& memory, const Floats& values, Index count) {
    memory.assign(values.rend() - count, values.rend());
    return {&memory.back(), {count}, {-1}};
  }

  template <class Vector>
  static Floats values_of(const Vector& v) {
    return {v.data(), v.data() + v.size()};
  }

  template <int kSize, class Op>
  void check_fixed(const Op& op, const Floats& want) {
    using Vector = Eigen::Array<float, kSize, 1>;
    const std::size_t before = allocations();
    const Vector got = op(Vector::Map(a.data()), Eigen::RowVectorXf::Map(b.data(), kLongest).head<kSize>() * 1);
    EXPECT_EQ(allocations(), before);
    EXPECT_TRUE(same_bits(values_of(got), {want.begin(), want.begin() + kSize})) << kSize;
  }

  template <class Op>
  void check_ways(const Op& op) {
    Floats want(kLongest), got(kLongest), memory;
    op.forward(reversed(memory, a, kLongest), b, want);
    std::transform(a.begin(), a.end(), b.begin(), got.begin(), op);
    EXPECT_TRUE(same_bits(got, want));
    using Array = Eigen::ArrayXf;
    static_assert(Eigen::internal::functor_traits<Op>::PacketAccess);
    EXPECT_TRUE(same_bits(
        values_of(Array(Array::Map(a.data(), kLongest).binaryExpr(Array::Map(b.data(), kLongest), op))), want));
    check_fixed<13>(op, want);
  }

  Random random{30};
  const Floats a = random.mixed<float>(kLongest, false, 10), b = random.mixed<float>(kLongest, false, 10),
               c = random.mixed<float>(kLongest, false, 10);
};

TEST_F(SmallCall, OfEveryLengthHasTheBitsOfAGeneralOne) {
  const auto op = cell();
  for (Index n = 1; n <= kLongest; ++n) {
    // The passes run in place, with numbers among the inputs, and with a gradient that is added and one that is
    // skipped.
    const auto results = [&](const View<const float>& gate) {
      Floats h(n), state(c.begin(), c.begin() + n), dgate(b.begin(), b.begin() + n), dstate = dgate, scaled(n), next(n);
      const std::size_t before = allocations();
      op.backward(gate, {b.data(), n}, state, 0.5, dstate, actmath::add_to(dgate), Grad<float>(actmath::skip), dstate);
      op.forward(gate, {b.data(), n}, state, h, state);
      op.forward(3, gate, 0.25, scaled, next);
      EXPECT_EQ(allocations(), before);
      for (const Floats* more : {&state, &dgate, &dstate, &scaled, &next})
        h.insert(h.end(), more->begin(), more->end());
      return h;
    };
    Floats memory;
    ASSERT_TRUE(same_bits(results({a.data(), n}), results(reversed(memory, a, n)))) << n;
  }
}

TEST_F(SmallCall, IsPlainWithNumbersAndInPlaceButNotWithStrides) {
  using namespace actmath::detail;
  Floats y(8);
  const View<float> out(y.data(), 4);
  const auto count = [&](const View<const float>& x) {
    return contiguous_call<2>({operand("", x, Role::kBroadcast), operand("", View<const float>(out), Role::kBroadcast),
                               operand("", out)})
        .count;
  };
  EXPECT_EQ(count({&y[4], 4}), 4);
  EXPECT_EQ(count(y[4]), 4);
  EXPECT_EQ(count({a.data(), {4}, {2}}), 0);
}

TEST_F(SmallCall, GetsTheRefusalsOfALongOne) {
  const auto op = cell();
  Floats memory(20, 1);
  const auto at = [&](Index first) { return View<float>(&memory[first], 4); };
  EXPECT_TRUE(refuses([&] { op.forward(at(0), 1, 1, at(3), at(8)); }, {"y0", "overlaps x0"}));
  EXPECT_TRUE(refuses([&] { op.forward(at(11), 1, 1, at(4), at(8)); }, {"y1", "overlaps x0"}));
  EXPECT_TRUE(refuses([&] { op.forward(at(0), 1, 1, at(4), at(4)); }, {"y1", "overlaps y0"}));
  EXPECT_TRUE(refuses([&] { op.forward(at(0), memory[4], 1, at(4), at(8)); }, {"y0", "overlaps x1"}));
  EXPECT_TRUE(refuses([&] { op.forward(at(0), memory[11], 1, at(4), at(8)); }, {"y1", "overlaps x1"}));
  EXPECT_TRUE(refuses([&] { op.forward(1, 1, 1, at(4), at(8)); }, {"y0 has shape [4]"}));
  EXPECT_TRUE(refuses([&] { op.forward(at(0), 1, 1, at(4), memory[8]); }, {"y1 has shape []"}));
  EXPECT_TRUE(refuses([&] { op.forward(at(0), {nullptr, 4}, 1, at(4), at(8)); }, {"x1 is a null pointer"}));
  EXPECT_TRUE(refuses([&] { op.backward(at(0), 1, 1, 1, 1, at(4), at(8), memory[12]); }, {"dx1 has shape [4]"}));
  EXPECT_EQ(memory, Floats(20, 1));
}

TEST_F(SmallCall, OfTwoInputsRunsOnNumbersPacketsAndFixedSizes) {
  const auto op = actmath::formula<float>([](auto p, auto q) { return p / q - p; });
  check_ways(op);
  check_ways(actmath::Gated<actmath::Relu<float>>{});
  check_ways(actmath::PRelu<float>{});
  check_ways(actmath::Pow<float>{});
  Floats want(kLongest);
  op.forward(a, b, want);
  check_fixed<2>(op, want), check_fixed<3>(op, want), check_fixed<7>(op, want), check_fixed<32>(op, want);
  EXPECT_EQ(actmath::Pow<float>{}(-1.0F, 16777217.0), -1);
}

TEST_F(SmallCall, OnFixedSizesPairsTheElementsByIndex) {
  const Eigen::Matrix<float, 2, 3> gate{{0, 1, 0}, {1, 1, 0}};
  const Eigen::Matrix<float, 2, 3, Eigen::RowMajor> state{{1, 2, 3}, {4, 6, 8}};
  const auto [h, next] = cell()(gate, 10, state);
  EXPECT_EQ(next, (Eigen::Matrix<float, 2, 3>{{11, 11, 13}, {12, 13, 18}}));
  EXPECT_EQ(h, next.cwiseProduct(gate));
  EXPECT_EQ(std::get<1>(cell()(gate.row(0), state.row(1), gate.row(1))), Eigen::RowVector3f(5, 6.5F, 8));
  EXPECT_EQ(cell()(1, 2, 4.0), std::tuple(4.0F, 4.0F));

  const Eigen::Vector4f v{-1, 2, -3, 4};
  const std::size_t before = allocations();
  const auto part = actmath::Relu<float>{}(v.segment(1, random.below(1) + 3));
  EXPECT_EQ(allocations(), before);
  EXPECT_EQ(part, Eigen::Vector3f(2, 0, 4));
}

TEST_F(SmallCall, ConvertsFixedSizesOfOtherTypes) {
  using Eigen::bfloat16;
  const auto op =
      actmath::formula<Eigen::half, bfloat16, float, bool>([](auto p, auto q, auto kept) { return (p + q) * kept; });
  const Eigen::Array<float, 13, 1> x = Eigen::Array<float, 13, 1>::LinSpaced(0, 12);
  EXPECT_TRUE((op(x.cast<bfloat16>(), x, x > 2).cast<float>() == (x > 2).select(2 * x, 0)).all());
}

// The gradient by q is -p / q^2, which overflows.
TEST_F(SmallCall, AndALongOneDoNotComputeAGradientThatIsSkipped) {
  const auto op = actmath::formula<float>([](auto p, auto q) { return p / q; });
  for (const Index n : {5, 500}) {
    const Floats p(n, 1), q(n, 0x1p-100F);
    Floats dp(n), again(n);
    EXPECT_EQ(raised(kTrapped, [&] { op.backward(p, q, 1, dp, actmath::skip); }), 0);
    EXPECT_EQ(dp, Floats(n, 0x1p100F));
    op.backward(p, q, 1, {again.data(), n}, actmath::skip);
    EXPECT_EQ(again, dp);
    EXPECT_TRUE(refuses([&] { op.backward(p, q, Floats(3), actmath::skip, actmath::skip); }, {"dy has shape [3]"}));
  }
}

// Few rows take a way of their own. A third axis of one element sends the same call the general way.
TEST_F(SmallCall, OnFewRowsHasTheBitsAndTheRefusalsOfTheGeneralCall) {
  const Op<float> op = Ops<float>::prelu(true);
  Random draw(7);
  const Floats values = draw.mixed<float>(3000, false, 0);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    const Index rows = 1 + draw.below(17), cols = 16 + draw.below(9), stride = cols - 1 + draw.below(40);
    const bool by_columns = draw.below(4) == 0;
    const Index dx_at = draw.below(2) == 0 ? 1500 : draw.below(50), dslope_at = draw.below(8) == 0 ? 2900 : 2950;
    const auto run = [&](bool has_third_axis) {
      Floats memory = values;
      const auto matrix = [&](Index first) {
        const Index down = by_columns ? 1 : stride, across = by_columns ? stride : 1;
        return has_third_axis ? View<float>(&memory[first], {1, rows, cols}, {0, down, across})
                              : View<float>(&memory[first], {rows, cols}, {down, across});
      };
      const bool ran = !refuses(
          [&] {
            op.backward(matrix(0), {&memory[2900], cols}, matrix(0), matrix(dx_at),
                        View<float>(&memory[dslope_at], cols), {});
          },
          {});
      return ran ? memory : Floats{};
    };
    const Floats want = run(true);
    refused += want.empty() ? 1 : 0;
    ASSERT_TRUE(same_bits(run(false), want)) << round;
  }
  EXPECT_GT(refused, 300);
  EXPECT_LT(refused, 2000);
}

}  // namespace test
