// What every element-wise op promises.
#include "support/fixtures.hpp"
#include "support/guarded_page.hpp"

namespace test {

// Inputs with a few special values among them, and the results of one contiguous call.
template <class T>
struct Sample {
  std::vector<T> x, w, dy;
  Outputs<T> want;

  Sample(const Op<T>& op, Index count, Random random = Random(1))
      : x(random.mixed<T>(count, op.wants_positive_x, 50)),
        w(random.mixed<T>(count, false, 100)),
        dy(random.mixed<T>(count, false, 0)),
        want(op, x, w, dy) {}

  [[nodiscard]] testing::AssertionResult matches(const std::vector<T>& y, const std::vector<T>& dx,
                                                 const std::vector<T>& dw, Index first = 0) const {
    const auto part = [&](const std::vector<T>& all) {
      return std::vector<T>(all.begin() + first, all.begin() + first + static_cast<Index>(y.size()));
    };
    if (auto same = same_bits(y, part(want.y)); !same) return same << " in y";
    if (auto same = same_bits(dx, part(want.dx)); !same) return same << " in dx";
    return same_bits(dw, part(want.dw)) << " in dw";
  }
};

template <class T>
class Property : public testing::Test {
 protected:
  static void for_each_op(Index count, void (*check)(const Op<T>&, const Sample<T>&)) {
    for (const Op<T>& op : Ops<T>::all()) {
      SCOPED_TRACE(op.name);
      check(op, Sample<T>(op, count));
    }
  }
};
TYPED_TEST_SUITE(Property, AllTypes, );

TYPED_TEST(Property, BitsDoNotDependOnLengthOrOffset) {
  using T = TypeParam;
  this->for_each_op(250, [](const Op<T>& op, const Sample<T>& s) {
    for (Index length = 0; length <= 210; ++length) {
      const Index first = length % 33;
      const auto size = static_cast<std::size_t>(length);
      std::vector<T> y(size), dx(size), dw(size, T(0));
      op.forward({&s.x[first], length}, {&s.w[first], length}, y, {});
      op.backward({&s.x[first], length}, {&s.w[first], length}, {&s.dy[first], length}, dx, dw, {});
      ASSERT_TRUE(s.matches(y, dx, dw, first)) << "length " << length;
    }
  });
}

// Alone, an ordinary element takes the short path; beside a special one, the long one.
TYPED_TEST(Property, BitsDoNotDependOnNeighbours) {
  using T = TypeParam;
  for (const Op<T>& op : Ops<T>::all()) {
    Random random(2);
    const auto x = random.mixed<T>(256, op.wants_positive_x, 2);
    const auto w = random.mixed<T>(256, false, 2);
    const Outputs<T> together(op, x, w, std::vector<T>(256, T(1)));
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Outputs<T> alone(op, std::vector<T>(16, x[i]), std::vector<T>(16, w[i]), std::vector<T>(16, T(1)));
      ASSERT_TRUE(same_bits<T>({alone.y[0], alone.dx[0], alone.dw[0]}, {together.y[i], together.dx[i], together.dw[i]}))
          << op.name << " at " << static_cast<double>(x[i]) << ", " << static_cast<double>(w[i]);
    }
  }
}

TYPED_TEST(Property, BitsDoNotDependOnStrides) {
  using T = TypeParam;
  this->for_each_op(1260, [](const Op<T>& op, const Sample<T>& s) {
    Random random(3);
    for (const Shape& shape :
         {Shape{1260}, Shape{420, 3}, Shape{2, 630}, Shape{18, 70}, Shape{7, 9, 20}, Shape{35, 3, 2, 6}}) {
      Tensor<T> x(shape, s.x, &random), w(shape, s.w, &random), dy(shape, s.dy, &random);
      Tensor<T> y(shape, {T(0)}, &random), dx(shape, {T(0)}, &random), dw(shape, {T(0)}, &random);
      op.forward(x.view(), w.view(), y.view(), {});
      op.backward(x.view(), w.view(), dy.view(), dx.view(), dw.view(), {});
      ASSERT_TRUE(s.matches(y.values(), dx.values(), dw.values()));
    }
  });
}

TYPED_TEST(Property, DyMayHaveZeroStride) {
  using T = TypeParam;
  this->for_each_op(300, [](const Op<T>& op, const Sample<T>& s) {
    const Outputs<T> want(op, s.x, s.w, std::vector<T>(300, s.dy[0]));
    std::vector<T> dx(300), dw(300, T(0));
    op.backward(s.x, s.w, {s.dy.data(), {300}, {0}}, dx, dw, {});
    EXPECT_TRUE(same_bits(dx, want.dx));
    EXPECT_TRUE(same_bits(dw, want.dw));
  });
}

TYPED_TEST(Property, BitsDoNotDependOnTheExecutor) {
  using T = TypeParam;
  for (const Op<T>& op : Ops<T>::all()) {
    const bool cheap = op.bounds.second_derivative == 0 || op.name == "PRelu" || op.name == "HardSwish" ||
                       op.name == "Pow(2)" || op.name == "Pow(3)";
    const Sample<T> s(op, cheap ? 131077 : 32773);
    std::vector<T> y(s.x.size()), dx(s.x.size()), dw(s.x.size(), T(0));
    Backwards executor;
    op.forward(s.x, s.w, y, executor);
    op.backward(s.x, s.w, s.dy, dx, dw, executor);
    EXPECT_GE(executor.pieces, 4) << op.name;
    EXPECT_TRUE(s.matches(y, dx, dw)) << op.name;
  }
}

TYPED_TEST(Property, SmallWorkStaysOnTheCallingThread) {
  using T = TypeParam;
  this->for_each_op(1024, [](const Op<T>& op, const Sample<T>& s) {
    std::vector<T> y(2048);
    Backwards executor;
    op.forward(s.x, s.w, {y.data(), 1024}, executor);
    op.forward(s.x, s.w, {y.data(), {1024}, {2}}, executor);
    EXPECT_EQ(executor.pieces, 0);
  });
}

TYPED_TEST(Property, OutputsMayBeInputs) {
  using T = TypeParam;
  for (const Index count : {5, 17, 65, 129, 143, 195}) {
    this->for_each_op(count, [](const Op<T>& op, const Sample<T>& s) {
      auto y = s.x, dx = s.dy, dw = s.w;
      op.forward(y, s.w, y, {});
      op.backward(s.x, dw, dx, dx, dw, {});
      EXPECT_TRUE(s.matches(y, dx, op.has_w() ? dw : s.want.dw));
      dx = s.x;
      op.backward(dx, s.w, s.dy, dx, actmath::skip, {});
      EXPECT_TRUE(same_bits(dx, s.want.dx));
    });
  }
}

TYPED_TEST(Property, NothingIsTouchedBeyondTheOperands) {
  if (!GuardedPage::kFaults) GTEST_SKIP() << "this platform protects no pages";
  using T = TypeParam;
  this->for_each_op(200, [](const Op<T>& op, const Sample<T>& s) {
    GuardedPage pages[6];
    const std::vector<T> zeros(200, T(0));
    for (const Index count : {1, 3, 6, 15, 16, 17, 31, 33, 129, 159, 191, 193}) {
      for (const bool at_end : {false, true}) {
        const View<T> x = pages[0].hold(s.x, count, at_end), w = pages[1].hold(s.w, count, at_end);
        const View<T> y = pages[2].hold(zeros, count, at_end), dx = pages[3].hold(zeros, count, at_end);
        const View<T> dw = pages[4].hold(zeros, count, at_end);
        op.forward(x, w, y, {});
        op.backward(x, w, pages[5].hold(s.dy, count, at_end), dx, dw, {});
        const auto values = [&](const View<T>& v) { return std::vector<T>(v.data(), v.data() + count); };
        ASSERT_TRUE(s.matches(values(y), values(dx), values(dw)));
      }
    }
  });
}

// The sum is rounded to T once, so it is the same as in float, where the gradient is not rounded to T first.
TYPED_TEST(Property, AddToAccumulatesAndSkipLeavesTheOtherGradient) {
  using T = TypeParam;
  using Compute = actmath::detail::ComputeOf<T>;
  this->for_each_op(133, [](const Op<T>& op, const Sample<T>& s) {
    const auto wide = [](const std::vector<T>& values) { return std::vector<Compute>(values.begin(), values.end()); };
    const Outputs<Compute> unrounded(Ops<Compute>::named(op.name), wide(s.x), wide(s.w), wide(s.dy));
    const auto plus_dy = [&](const std::vector<Compute>& gradient) {
      std::vector<T> sums;
      for (std::size_t i = 0; i < gradient.size(); ++i) sums.push_back(T(static_cast<Compute>(s.dy[i]) + gradient[i]));
      return sums;
    };
    Random random(4);
    for (Random* layout : {static_cast<Random*>(nullptr), &random, &random}) {
      Tensor<T> dx({7, 19}, s.dy, layout), dw({7, 19}, s.dy, layout);
      const auto in = [](const std::vector<T>& values) { return View<const T>(values.data(), {7, 19}); };
      op.backward(in(s.x), in(s.w), in(s.dy), actmath::add_to(dx.view()), actmath::skip, {});
      op.backward(in(s.x), in(s.w), in(s.dy), actmath::skip, actmath::add_to(dw.view()), {});
      op.backward(in(s.x), in(s.w), in(s.dy), actmath::skip, actmath::skip, {});
      EXPECT_TRUE(same_bits(dx.values(), plus_dy(unrounded.dx)));
      EXPECT_TRUE(same_bits(dw.values(), plus_dy(unrounded.dw)));
    }
  });
}

TYPED_TEST(Property, ARefusedCallWritesNothing) {
  using T = TypeParam;
  this->for_each_op(40, [](const Op<T>& op, const Sample<T>& s) {
    const std::vector<T> before(41, T(5));
    std::vector<T> out = before;
    const View<T> fits(out.data(), 40);
    const View<T> shifted(out.data() + 1, 40);
    EXPECT_TRUE(refuses([&] { op.forward(s.x, s.w, out, {}); }, {"y has shape [41]", "[40]"}));
    EXPECT_TRUE(refuses([&] { op.forward({nullptr, 40}, s.w, fits, {}); }, {"null pointer"}));
    EXPECT_TRUE(refuses([&] { op.forward(shifted, s.w, fits, {}); }, {"y (shape [40]", "overlaps"}));
    EXPECT_TRUE(refuses([&] { op.forward(s.x, s.w, {out.data(), {40}, {0}}, {}); }, {"y overlaps itself"}));
    EXPECT_TRUE(refuses([&] { op.backward(s.x, s.w, before, fits, actmath::skip, {}); }, {"dy has shape [41]"}));
    EXPECT_TRUE(refuses([&] { op.backward(s.x, s.w, shifted, fits, actmath::skip, {}); }, {"overlaps dy"}));
    if (op.has_w()) {
      EXPECT_TRUE(refuses([&] { op.backward(s.x, s.w, s.dy, fits, fits, {}); }, {"overlaps d"}));
      EXPECT_TRUE(refuses([&] { op.backward(s.x, s.w, s.dy, fits, {nullptr, 40}, {}); }, {"null pointer"}));
    }
    EXPECT_TRUE(same_bits(out, before));
  });
}

TYPED_TEST(Property, NothingIsAllocated) {
  using T = TypeParam;
  this->for_each_op(600, [](const Op<T>& op, const Sample<T>& s) {
    std::vector<T> y(1200), dw(600);
    const std::size_t before = allocations();
    op.forward(s.x, s.w, {y.data(), 600}, {});
    op.backward(s.x, s.w, s.dy, {y.data(), {600}, {2}}, dw, {});
    EXPECT_EQ(allocations(), before);
  });
}

TYPED_TEST(Property, RankZeroHasOneElementAndEmptyTensorsNone) {
  using T = TypeParam;
  this->for_each_op(1, [](const Op<T>& op, const Sample<T>& s) {
    std::vector<T> y(1), dx(1), dw(1, T(0));
    op.forward({s.x.data(), {}}, {s.w.data(), {}}, {y.data(), {}}, {});
    op.backward({s.x.data(), {}}, {s.w.data(), {}}, {s.dy.data(), {}}, {dx.data(), {}}, {dw.data(), {}}, {});
    EXPECT_TRUE(s.matches(y, dx, dw));
    const View<T> empty(nullptr, {3, 0, 2});
    EXPECT_NO_THROW(op.forward(empty, empty, empty, {}));
    EXPECT_NO_THROW(op.backward(empty, empty, empty, empty, empty, {}));
  });
}

TYPED_TEST(Property, EveryWayOfCallingHasTheBitsOfForward) {
  using T = TypeParam;
  this->for_each_op(611, [](const Op<T>& op, const Sample<T>& s) {
    const Outputs<T> want(op, s.x, s.w, std::vector<T>(s.x.size(), T(1)));
    std::vector<T> got(s.x.size());
    for (const Way<T>& way : op.ways) {
      const std::size_t before = allocations();
      way.run(s.x, got);
      EXPECT_EQ(allocations(), before) << way.name;
      EXPECT_TRUE(same_bits(got, way.derives ? want.dx : want.y)) << way.name;
    }
    if (!op.backward_in_formula) return;
    op.backward_in_formula(s.x, s.dy, got);
    auto dx = s.want.dx;
    for (T& value : dx) value = value + T(0);  // the branch that is not taken adds +0
    EXPECT_TRUE(same_bits(got, dx));
  });
}

TYPED_TEST(Property, ForwardAddsToItsOutputIfAsked) {
  using T = TypeParam;
  this->for_each_op(70, [](const Op<T>& op, const Sample<T>& s) {
    using Compute = actmath::detail::ComputeOf<T>;
    const auto wide = [](const std::vector<T>& values) { return std::vector<Compute>(values.begin(), values.end()); };
    const Outputs<Compute> unrounded(Ops<Compute>::named(op.name), wide(s.x), wide(s.w), wide(s.dy));
    auto y = s.dy, want = s.dy;
    for (std::size_t i = 0; i < y.size(); ++i) want[i] = T(static_cast<Compute>(y[i]) + unrounded.y[i]);
    op.forward(s.x, s.w, actmath::add_to(y), {});
    EXPECT_TRUE(same_bits(y, want));
  });
}

template <class T>
class NarrowProperty : public Property<T> {};
TYPED_TEST_SUITE(NarrowProperty, NarrowTypes, );

TYPED_TEST(NarrowProperty, ResultsAreThoseOfFloatRoundedOnce) {
  using T = TypeParam;
  using Compute = actmath::detail::ComputeOf<T>;
  this->for_each_op(2000, [](const Op<T>& op, const Sample<T>& s) {
    const auto wide = [](const std::vector<T>& values) { return std::vector<Compute>(values.begin(), values.end()); };
    const auto narrow = [](const std::vector<Compute>& values) { return std::vector<T>(values.begin(), values.end()); };
    const Outputs<Compute> got(Ops<Compute>::named(op.name), wide(s.x), wide(s.w), wide(s.dy));
    EXPECT_TRUE(s.matches(narrow(got.y), narrow(got.dx), narrow(got.dw)));
  });
}

}  // namespace test
