// The floating-point flags that a call may raise.
#include <actmath/detail/simd/target.hpp>
#include <cfenv>

#include "support/fixtures.hpp"

namespace test {

template <class T>
class Flags : public testing::Test {
 protected:
  void SetUp() override {
    if (!kKeepsFlags) GTEST_SKIP() << "Clang takes the flags for unobserved";
    SKIP_WITHOUT_WIDER_TYPE(T);
  }

  // Runs `check` on inputs that are `wanted`: one by one, which pads the lanes, and all together, which mixes them.
  template <class Wanted, class Check>
  static void for_inputs(const Op<T>& op, const Wanted& wanted, const Check& check) {
    Random random(15);
    std::vector<T> x, w;
    for (int i = 0; i < 3000; ++i) {
      const auto draw = [&] {
        return random.below(8) == 0 ? T(random.below(7) - 3) : random.finite<T>(random.below(Random::kKinds));
      };
      const T a = i < 40 ? T(i - 20) * 25 : draw(), b = draw();
      if (!wanted(a, op.exact(a, b))) continue;
      x.push_back(a), w.push_back(b);
      ASSERT_EQ(check(std::vector<T>{a}, std::vector<T>{b}), 0) << op.name << " at " << a << ", " << b;
    }
    ASSERT_GT(x.size(), 300U) << op.name;
    ASSERT_EQ(check(x, w), 0) << op.name;
  }

  static bool fits(const Truth<Wider<T>>& truth) { return std::abs(truth.value) < std::numeric_limits<T>::max(); }
};
TYPED_TEST_SUITE(Flags, WideTypes, );

TYPED_TEST(Flags, FiniteResultsRaiseNoneThatPeopleTrap) {
  using T = TypeParam;
  for (const Op<T>& op : Ops<T>::all()) {
    this->for_inputs(
        op, [&](T /*x*/, const auto& want) { return this->fits(want.y); },
        [&](const auto& x, const auto& w) {
          std::vector<T> y(x.size());
          return raised(kTrapped, [&] { op.forward(x, w, y, {}); });
        });
    this->for_inputs(
        op, [&](T /*x*/, const auto& want) { return this->fits(want.y) && this->fits(want.dx) && this->fits(want.dw); },
        [&](const auto& x, const auto& w) {
          std::vector<T> y(x.size()), dx(x.size()), dw(x.size()), ones(x.size(), 1);
          op.forward(x, w, y, {});
          return raised(kTrapped, [&] {
            op.backward(x, w, ones, dx, dw, {});
            if (op.backward_from_output && !op.wants_positive_x) op.backward_from_output(y, ones, dx, {});
          });
        });
  }
}

// Underflow is the sign of arithmetic on subnormals, which is slow on Intel CPUs.
TYPED_TEST(Flags, ActivationsDoNotUnderflowOnTheWay) {
  using T = TypeParam;
  if (kArmv7 || std::strcmp(actmath::instruction_set(), "portable") == 0)
    GTEST_SKIP() << "without FMA, products underflow";
  for (const Op<T>& op : Ops<T>::all()) {
    if (!op.is_activation) continue;
    this->for_inputs(
        op, [&](T x, const auto& /*want*/) { return x == 0 || std::abs(x) > 256 * std::numeric_limits<T>::min(); },
        [&](const auto& x, const auto& w) {
          std::vector<T> y(x.size()), ones(x.size(), 1);
          return raised(kUnderflow, [&] { op.forward(x, w, y, {}), op.backward(x, w, ones, y, actmath::skip, {}); });
        });
  }
}

}  // namespace test
