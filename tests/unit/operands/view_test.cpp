// Shapes, views of Eigen objects and containers, and the checks on their memory.
#include <array>
#include <set>
#include <unsupported/Eigen/CXX11/Tensor>

#include "support/fixtures.hpp"

namespace test {

static_assert(std::is_convertible_v<Eigen::MatrixXf&, View<float>>);
static_assert(std::is_convertible_v<Eigen::MatrixXf, View<const float>>);
static_assert(std::is_convertible_v<Eigen::Map<Eigen::MatrixXf>, Grad<float>>);
static_assert(!std::is_convertible_v<Eigen::MatrixXf, View<float>>);
static_assert(!std::is_convertible_v<Eigen::MatrixXf, Grad<float>>);
static_assert(!std::is_convertible_v<std::vector<float>, View<float>>);
static_assert(!std::is_convertible_v<Eigen::Tensor<float, 2>, View<float>>);
static_assert(!std::is_convertible_v<const Eigen::MatrixXf&, View<float>>);
static_assert(!std::is_convertible_v<Eigen::Map<const Eigen::MatrixXf>, View<float>>);
static_assert(!std::is_convertible_v<Eigen::MatrixXd&, View<const float>>);
static_assert(!std::is_convertible_v<View<const float>, View<float>>);

void expect_view(const View<const float>& view, const float* data, const Shape& shape,
                 const actmath::Strides& strides) {
  EXPECT_EQ(view.data(), data);
  EXPECT_EQ(view.shape(), shape);
  EXPECT_EQ(view.strides(), strides);
}

TEST(Shapes, TakeAnyIntegers) {
  EXPECT_EQ((Shape{std::size_t{2}, short{3}, 4U}), Shape(std::vector<int>{2, 3, 4}));
  EXPECT_EQ(Shape(std::array<unsigned char, 1>{5}), Shape{5});
  EXPECT_EQ(Shape{}.rank(), 0);
  EXPECT_EQ(Shape(std::vector<int>(12, 1)).rank(), 12);
  EXPECT_TRUE(refuses([] { return Shape(std::vector<int>(13, 1)); }, {"rank", "12"}));
}

TEST(Views, OfPointersAndContainers) {
  std::array<float, 24> a{};
  expect_view(a, a.data(), {24}, {1});
  expect_view({a.data(), 7}, a.data(), {7}, {1});
  expect_view({a.data(), {}}, a.data(), {}, {});
  expect_view({a.data(), {2, 3, 4}}, a.data(), {2, 3, 4}, {12, 4, 1});
  EXPECT_TRUE(refuses([&] { return View<float>(a.data(), {2, 3}, {1}); }, {"strides [1]", "shape [2, 3]"}));
}

TEST(Views, OfEigenObjectsKeepTheirIndices) {
  Eigen::MatrixXf m = Eigen::MatrixXf::Zero(4, 6);
  Eigen::Array<float, 4, 6, Eigen::RowMajor> r = m;
  expect_view(m, m.data(), {4, 6}, {1, 4});
  expect_view(r, r.data(), {4, 6}, {6, 1});
  expect_view(m.transpose(), m.data(), {6, 4}, {4, 1});
  expect_view(m.array(), m.data(), {4, 6}, {1, 4});
  expect_view(m.block(1, 2, 2, 3), &m(1, 2), {2, 3}, {1, 4});
  expect_view(m.row(1), &m(1, 0), {6}, {4});
  expect_view(r.col(1), &r(0, 1), {4}, {6});
  expect_view(m.diagonal(), m.data(), {4}, {5});
  expect_view(m.block<1, 1>(1, 1), &m(1, 1), {1, 1}, {1, 4});
  expect_view(Eigen::Ref<const Eigen::MatrixXf>(m), m.data(), {4, 6}, {1, 4});
  expect_view(Eigen::Map<Eigen::VectorXf, 0, Eigen::InnerStride<3>>(m.data(), 8), m.data(), {8}, {3});

  Eigen::Tensor<float, 3> t(2, 3, 4);
  expect_view(t, t.data(), {2, 3, 4}, {1, 2, 6});
  expect_view(View<float>(Eigen::TensorMap<Eigen::Tensor<float, 3, Eigen::RowMajor>>(t.data(), 2, 3, 4)), t.data(),
              {2, 3, 4}, {12, 4, 1});
  Eigen::TensorFixedSize<float, Eigen::Sizes<2, 5>> fixed;
  expect_view(fixed, fixed.data(), {2, 5}, {1, 2});
  Eigen::Tensor<float, 0> scalar;
  expect_view(scalar, scalar.data(), {}, {});
}

TEST(Views, AGradientTakesWhateverConvertsToOne) {
  struct HostTensor {
    float value = 0;
    operator View<float>() { return {&value, 1}; }
  } tensor;
  const Grad<float> grad = tensor;
  EXPECT_EQ(grad.data(), &tensor.value);
  EXPECT_EQ(grad.mode(), actmath::GradMode::kOverwrite);
  Eigen::MatrixXf m(2, 2);
  EXPECT_EQ(actmath::add_to(m.col(1)).data(), &m(0, 1));
  EXPECT_EQ(actmath::add_to<float>({m.data(), 4}).mode(), actmath::GradMode::kAdd);
}

TEST(Checks, RefuseShapesThatAreNoTensors) {
  float x = 0;
  const auto call = [&](const Shape& shape, const actmath::Strides& strides) {
    return [&] { Ops<float>::swish(1).forward({&x, shape, strides}, {&x, {}}, {&x, shape, strides}, {}); };
  };
  constexpr Index kHalf = Index{1} << 32;
  EXPECT_TRUE(refuses(call({-1}, {1}), {"Swish", "x has a negative extent"}));
  EXPECT_TRUE(refuses(call({-2, -2}, {-2, 1}), {"Swish", "x has a negative extent"}));
  EXPECT_TRUE(refuses(call({kHalf, kHalf}, {kHalf, 1}), {"Swish", "count of x overflows"}));
  EXPECT_TRUE(refuses(call({3}, {INT64_MIN}), {"Swish", "addresses of x overflow"}));
  EXPECT_NO_THROW(call({kHalf, kHalf, 0}, {INT64_MAX, INT64_MAX, 1})());
}

TEST(Checks, ASummedGradientCannotBeItsInput) {
  std::vector<float> x(64, -1), slope{1};
  EXPECT_TRUE(refuses([&] { Ops<float>::prelu().backward(x, slope, x, x, slope, {}); }, {"dslope", "overlaps slope"}));
}

TEST(Checks, ATransposeInPlaceIsRefused) {
  Eigen::MatrixXf m = Eigen::MatrixXf::Ones(5, 5);
  EXPECT_TRUE(refuses([&] { Ops<float>::swish(1).forward(m.transpose(), m, m, {}); }, {"overlaps x"}));
}

TEST(Checks, RangesThatOnlyMeetAreNotCalledAnOverlap) {
  float p[20] = {};
  EXPECT_TRUE(refuses(
      [&] {
        Ops<float>::swish(1).forward({p, {5}, {4}}, {p, {}}, {p + 1, {5}, {2}}, {});
      },
      {"address ranges that meet"}));
}

TEST(Checks, ViewsWithEqualStridesAreRefusedExactlyIfTheyShareAnElement) {
  Random random(12);
  std::vector<float> memory(4000, 1);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    Shape shape;
    actmath::Strides strides;
    for (Index stride = 1 + random.below(2); shape.rank() < 1 + round % 3;) {
      shape.push_back(1 + random.below(4));
      strides.push_back(random.below(4) == 0 ? -stride : stride);
      stride = stride * shape[shape.rank() - 1] + random.below(6);
    }
    const Index shift = 1 + random.below(24);
    std::set<Index> elements;
    for (Index i = 0; i < count_of(shape); ++i)
      elements.insert({offset_of(i, shape, strides), offset_of(i, shape, strides) + shift});
    const View<float> a(&memory[2000], shape, strides), b(&memory[2000] + shift, shape, strides);
    const auto call = [&] { Ops<float>::named("Relu").forward(round % 2 == 0 ? a : b, a, round % 2 == 0 ? b : a, {}); };
    const bool apart = static_cast<Index>(elements.size()) == 2 * count_of(shape);
    ASSERT_EQ(static_cast<bool>(refuses(call, {"overlaps x"})), !apart) << "round " << round;
    accepted += apart ? 1 : 0;
  }
  EXPECT_GT(accepted, 500);
  EXPECT_LT(accepted, 2900);
}

}  // namespace test
