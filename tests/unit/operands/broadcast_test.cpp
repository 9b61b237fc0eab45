// Broadcasting and summed gradients, against a naive loop.
#include "support/fixtures.hpp"

namespace test {

// For each element of `full`, the element of `part` that meets it, where part's axis 0 lies along `first_axis`.
std::vector<std::size_t> sources_of(const Shape& full, const Shape& part, int first_axis) {
  actmath::Strides strides = full;
  Index stride = 1;
  for (int along = full.rank() - 1; along >= 0; --along) {
    const int axis = along - first_axis;
    const Index extent = axis >= 0 && axis < part.rank() ? part[axis] : 1;
    strides[along] = extent == 1 ? 0 : stride;
    stride *= extent;
  }
  std::vector<std::size_t> sources;
  for (Index i = 0; i < count_of(full); ++i) sources.push_back(static_cast<std::size_t>(offset_of(i, full, strides)));
  return sources;
}

template <class T>
class Broadcasting : public testing::Test {
  using Compute = actmath::detail::ComputeOf<T>;

 protected:
  // Spreads the inputs out, runs them element by element, and sums in long double.
  void check(const Op<T>& op, const Shape& full, const Shape& x_shape, const Shape& w_shape, int w_axis, bool strided) {
    SCOPED_TRACE(actmath::detail::Message(op.name.c_str(), {full, " from ", x_shape, " and ", w_shape}).text());
    const auto x_sources = sources_of(full, x_shape, full.rank() - x_shape.rank());
    const auto w_sources = sources_of(full, w_shape, w_axis);
    const auto x = random.mixed<T>(count_of(x_shape), op.wants_positive_x, 0);
    auto w = random.mixed<T>(count_of(w_shape), false, 0);
    for (T& value : w) value = value * T(0.25);
    const auto dy = random.mixed<T>(count_of(full), false, 0);
    std::vector<Compute> spread_x, spread_w;
    for (const std::size_t source : x_sources) spread_x.push_back(static_cast<Compute>(x[source]));
    for (const std::size_t source : w_sources) spread_w.push_back(static_cast<Compute>(w[source]));
    const Outputs<Compute> want(Ops<Compute>::named(op.name), spread_x, spread_w, {dy.begin(), dy.end()});

    Random* const layout = strided ? &random : nullptr;
    Tensor<T> x_in(x_shape, x, layout), w_in(w_shape, w, layout), dy_in(full, dy, layout), y(full, {T(3)}, layout);
    op.forward(x_in.view(), w_in.view(), y.view(), {});
    ASSERT_TRUE(same_bits(y.values(), std::vector<T>(want.y.begin(), want.y.end())));

    const auto mode = random.below(2) == 0 ? actmath::GradMode::kAdd : actmath::GradMode::kOverwrite;
    Tensor<T> dx(x_shape, {T(3)}, layout), dw(w_shape, {T(3)}, layout);
    auto shared_dx = dx, shared_dw = dw;
    const std::size_t before = allocations();
    op.backward(x_in.view(), w_in.view(), dy_in.view(), {dx.view(), mode}, {dw.view(), mode}, {});
    EXPECT_EQ(allocations(), before);
    expect_sums(dx.values(), want.dx, x_sources, mode);
    expect_sums(dw.values(), want.dw, w_sources, mode);

    op.backward(x_in.view(), w_in.view(), dy_in.view(), {shared_dx.view(), mode}, {shared_dw.view(), mode}, executor);
    EXPECT_TRUE(same_bits(shared_dx.values(), dx.values()));
    EXPECT_TRUE(same_bits(shared_dw.values(), dw.values()));
  }

  static void expect_sums(const std::vector<T>& got, const std::vector<Compute>& terms,
                          const std::vector<std::size_t>& destinations, actmath::GradMode mode) {
    std::vector<long double> sums(got.size(), mode == actmath::GradMode::kAdd ? 3 : 0);
    auto sizes = sums;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      sums[destinations[i]] += terms[i];
      sizes[destinations[i]] += std::abs(terms[i]);
    }
    const double last_rounding = sizeof(T) == 2 ? epsilon_of<T>() : 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
      const auto sum = static_cast<double>(sums[i]);
      const double bound = (std::is_same_v<T, double> ? 1e-14 : 1e-6) * static_cast<double>(sizes[i]);
      if (std::isinf(static_cast<double>(to<T>(sum)))) continue;
      ASSERT_NEAR(static_cast<double>(got[i]), sum, bound + last_rounding * (std::abs(sum) + 1e-4)) << "element " << i;
    }
  }

  // `full` with some axes made 1, and perhaps without the first ones.
  Shape thinned(const Shape& full, bool may_drop_axes) {
    Shape shape;
    for (int axis = may_drop_axes ? random.below(full.rank() + 1) : 0; axis < full.rank(); ++axis) {
      shape.push_back(random.below(2) == 0 ? 1 : full[axis]);
    }
    return shape;
  }

  Shape any_shape() {
    static constexpr int kExtents[] = {1, 2, 3, 3, 5, 7, 16, 17, 49, 64, 70, 130, 530};
    Shape shape;
    for (int rank = 1 + random.below(5); rank > 0; --rank) {
      const int extent = random.below(60) == 0 ? 0 : kExtents[random.below(13)];
      shape.push_back(count_of(shape) * extent > 12000 ? 1 : extent);
    }
    return shape;
  }

  Random random{5};
  Backwards executor;
};
TYPED_TEST_SUITE(Broadcasting, AllTypes, );

TYPED_TEST(Broadcasting, PReluMatchesANaiveLoopOnRandomShapes) {
  for (int round = 0; round < 120 && !this->HasFailure(); ++round) {
    const Shape full = this->any_shape();
    const Shape slope = this->thinned(full, true);
    const bool channels_last = slope.rank() == 1 || round % 2 == 0;
    this->check(Ops<TypeParam>::prelu(channels_last), full, full, slope, full.rank() - slope.rank(), round % 3 == 0);
  }
}

TYPED_TEST(Broadcasting, PowMatchesANaiveLoopWhenBothOperandsBroadcast) {
  for (int round = 0; round < 80 && !this->HasFailure(); ++round) {
    const Shape full = this->any_shape();
    Shape x = this->thinned(full, false);
    const Shape e = this->thinned(full, true);
    for (int axis = 0; axis < full.rank(); ++axis) {
      const int own = axis - (full.rank() - e.rank());
      if (own < 0 || e[own] == 1) x[axis] = full[axis];
    }
    const bool swapped = round % 4 == 0;
    const Shape& w = swapped ? x : e;
    this->check(Ops<TypeParam>::pow_tensor(), full, swapped ? e : x, w, full.rank() - w.rank(), round % 3 == 0);
  }
}

TYPED_TEST(Broadcasting, ARankOneSlopeLiesAlongTheChannels) {
  for (const Index channels : {1, 3, 16, 64, 80, 513}) {
    for (const Index plane : {1, 4, 49, 67}) {
      for (const Index batch : {1, 3}) {
        const Shape nchw{batch, channels, plane, 1};
        const Shape nhwc{batch, plane, 1, channels};
        if (count_of(nchw) > 30000) continue;
        this->check(Ops<TypeParam>::prelu(false), nchw, nchw, {channels}, 1, false);
        this->check(Ops<TypeParam>::prelu(true), nhwc, nhwc, {channels}, 3, false);
      }
    }
  }
  this->check(Ops<TypeParam>::prelu(), {9}, {9}, {9}, 0, false);
  this->check(Ops<TypeParam>::prelu(), {9}, {9}, {1, 1, 1}, -2, false);
}

// A tile of small planes spans several images, and the last of these batches ends inside one.
TYPED_TEST(Broadcasting, SmallPlanesAreSummedOverTheBatch) {
  for (const Shape& shape : {Shape{30, 5, 3, 3}, {14, 257, 2, 2}, {150, 57, 3, 3}}) {
    this->check(Ops<TypeParam>::prelu(false), shape, shape, {shape[1]}, 1, false);
  }
}

TYPED_TEST(Broadcasting, AxisPlacesTheExponent) {
  const Shape x{2, 3, 4, 5};
  this->check(Ops<TypeParam>::pow_tensor(0), x, x, {2}, 0, false);
  this->check(Ops<TypeParam>::pow_tensor(1), x, x, {3, 4}, 1, true);
  this->check(Ops<TypeParam>::pow_tensor(2), x, x, {4, 1}, 2, false);
  this->check(Ops<TypeParam>::pow_tensor(1), x, {2, 1, 4, 5}, {3}, 1, false);
}

TYPED_TEST(Broadcasting, SumsThatAreSharedOutKeepTheirBits) {
  for (const auto& [x, e] : {std::pair<Shape, Shape>{{3000, 5}, {1, 5}},
                             {{2, 9000}, {2, 1}},
                             {{20000}, {1}},
                             {{20, 30, 4, 7}, {1, 30, 1, 1}},
                             {{5, 150, 30}, {1, 150, 30}},
                             {{70, 300}, {1, 300}}}) {
    this->executor.pieces = 0;
    this->check(Ops<TypeParam>::pow_tensor(), x, x, e, 0, false);
    EXPECT_GT(this->executor.pieces, 1);
  }
}

template <class T>
class LongSum : public testing::Test {};
TYPED_TEST_SUITE(LongSum, WideTypes, );

// Equal terms are the worst case: every rounding errs the same way.
TYPED_TEST(LongSum, StaysWithinItsBound) {
  using T = TypeParam;
  constexpr Index kTerms = 1 << 18;
  const T x = -1;
  const T dy = T(0.1);
  for (const Index channels : {1, 3, 16}) {
    std::vector<T> slope(static_cast<std::size_t>(channels), T(0.25));
    std::vector<T> dslope = slope;
    const Shape shape{kTerms, channels};
    Ops<T>::prelu(true).backward({&x, shape, {0, 0}}, slope, {&dy, shape, {0, 0}}, actmath::skip, dslope, {});
    for (const T sum : dslope) EXPECT_NEAR(sum / kTerms, -dy, dy * (std::is_same_v<T, float> ? 1e-6 : 1e-14));
  }
}

TYPED_TEST(LongSum, KeepsInfinityAndNaN) {
  using T = TypeParam;
  for (const double special : {-kInf, kNaN}) {
    std::vector<T> x(1000, -1);
    x[500] = to<T>(special);
    std::vector<T> dslope(1);
    Ops<T>::prelu().backward(x, std::vector<T>{1}, std::vector<T>(1000, 1), actmath::skip, dslope, {});
    EXPECT_TRUE(same_bits(dslope, {x[500]}));
  }
}

TEST(NarrowSum, IsNotRoundedOnTheWay) {
  using Eigen::bfloat16;
  using Eigen::half;
  const std::vector<bfloat16> ones(2048, bfloat16(-1));
  std::vector<bfloat16> count(1);
  Ops<bfloat16>::prelu().backward(ones, std::vector<bfloat16>(1), ones, actmath::skip, count, {});
  EXPECT_EQ(static_cast<float>(count[0]), 2048);

  const std::vector<half> x(2, half(-512));  // each product overflows half
  std::vector<half> difference(1);
  Ops<half>::prelu().backward(x, std::vector<half>(1), std::vector<half>{half(400), half(-398)}, actmath::skip,
                              difference, {});
  EXPECT_EQ(static_cast<float>(difference[0]), -1024);
}

}  // namespace test
