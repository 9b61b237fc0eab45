// Steps of a formula that look alike. tests/generated has many more such formulas.
#include <actmath/formula.hpp>
#include <actmath/swish.hpp>

#include "support/fixtures.hpp"

namespace test {

namespace trace = actmath::detail::trace;

// How a formula runs: as it was compiled, or through its fallback.
template <class F>
trace::Fallback fallback_of(F f) {
  const auto program = trace::record<float, float>(f, -1, actmath::detail::Indices<0>{});
  return program.guessed_right ? trace::Fallback::kNone : program.kFallback;
}

template <class F>
constexpr int steps_of(F f) {
  return decltype(trace::record<float, float>(f, -1, actmath::detail::Indices<0>{}))::kSize;
}

// a and b have one type, so only the tape can tell whether they are one value. x has a gradient of several terms.
template <class X, class First, class Second>
auto two_branches(const X& x, const First& first, const Second& second) {
  const auto a = tanh(tanh(x * first));
  const auto b = tanh(tanh(x * second));
  return (a * b + sin(x)) * (a - x) + b * sin(x);
}

TEST(LookAlikes, AreInterpretedOnlyWhereCostlyNamedValuesDiffer) {
  using trace::Fallback;
  EXPECT_EQ(fallback_of([](auto x) { return two_branches(x, 2, 3); }), Fallback::kInterpreter);
  EXPECT_EQ(fallback_of([](auto x) { return two_branches(x, 0.0, -0.0); }), Fallback::kInterpreter);
  EXPECT_EQ(fallback_of([](auto x) { return two_branches(x, 2, 2); }), Fallback::kNone);
  EXPECT_EQ(fallback_of([](auto x) { return tanh(x * 2) - tanh(x * 3); }), Fallback::kNone);
  const auto two_swishes = [](auto x) {
    const auto a = actmath::Swish<float>{1}(x), b = actmath::Swish<float>{2}(x);
    return a - b;
  };
  EXPECT_EQ(fallback_of(two_swishes), Fallback::kUnshared);
  const Floats x = Random(1).mixed<float>(75, false, 0);
  Floats got(75), want(75);
  actmath::formula<float>(two_swishes).forward(x, got);
  for (Index i = 0; i < 75; ++i) want[i] = actmath::Swish<float>{1}(x[i]) - actmath::Swish<float>{2}(x[i]);
  EXPECT_TRUE(same_bits(got, want));
}

TEST(LookAlikes, AreComputedTwiceOnlyWhereThatIsCheap) {
  const auto two_cubics = [](auto v) {
    const auto above = ((0.1 * v + 0.2) * v + 0.3) * v + 1, below = ((0.4 * v + 0.5) * v + 0.6) * v + 9;
    return above / below;
  };
  EXPECT_EQ(fallback_of(two_cubics), trace::Fallback::kNone);
  EXPECT_EQ(steps_of(two_cubics), 13);
  const auto one_swish = [](auto x) {
    const auto a = actmath::Swish<float>{2}(x);
    return a * a;
  };
  EXPECT_EQ(steps_of(one_swish), 2);
}

// With its constants as inputs, the formula needs no guess.
TEST(LookAlikes, HaveTheSameBitsWhenInterpreted) {
  const auto interpreted = actmath::formula<float>([](auto x) { return two_branches(x, 2, 3); });
  const auto straight = actmath::formula<float>([](auto x, auto p, auto q) { return two_branches(x, p, q); });
  Random random(28);
  for (const Index count : {5, 300}) {
    const Floats x = random.mixed<float>(count, false, 20), dy = random.mixed<float>(count, false, 0);
    Floats got(count), want(count);
    interpreted.forward(x, got), straight.forward(x, 2, 3, want);
    EXPECT_TRUE(same_bits(got, want));
    interpreted.backward(x, dy, got), straight.backward(x, 2, 3, dy, want, actmath::skip, actmath::skip);
    EXPECT_TRUE(same_bits(got, want));
  }
}

// The graph of `compiled` meets the tape of `ran`, as it would after a wrong merge.
template <class Compiled, class Ran>
void pair_up(Compiled compiled, Ran ran) {
  using Program = decltype(trace::record<float, float, float>(compiled, -1, actmath::detail::Indices<0, 1>{}));
  trace::Entry<float> entries[8];
  trace::RuleId rules[8];
  unsigned char parameters[8];
  trace::Tape<float> tape{entries, 8, parameters, 8, rules};
  const int result =
      ran(trace::Placeholder<float, float, 0>{&tape, 0}, trace::Placeholder<float, float, 1>{&tape, 1}).id;
  static_cast<void>(Program(tape, &result));
}

TEST(LookAlikes, ThatWereMergedWronglyNeverRun) {
  const auto merged = [](auto a, auto b) { return (a + b) * (a + b); };
  pair_up(merged, merged);
  EXPECT_TRUE(refuses([&] { pair_up(merged, [](auto a, auto b) { return (a + b) * (a + a); }); }, {"compiled steps"}));
  EXPECT_TRUE(refuses([&] { pair_up(merged, [](auto a, auto b) { return (a + b) * (a - b); }); }, {"compiled steps"}));
}

}  // namespace test
