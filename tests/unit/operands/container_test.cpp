// Which types are operands, and which way a vector lies. tests/libraries has the arrays of real libraries.
#include <actmath/relu.hpp>
#include <list>

#include "support/fixtures.hpp"

namespace test {

struct Buffer {
  float* first;
  std::size_t count;
  [[nodiscard]] float* data() const { return first; }
  [[nodiscard]] std::size_t size() const { return count; }
};
struct WithShape : Buffer {
  std::vector<Index> shape;
};
struct WithStride : Buffer {
  [[nodiscard]] Index stride() const;
};
struct WithRows : Buffer {
  [[nodiscard]] int rows() const;
};
struct WithTwoIndices : Buffer {
  float& operator()(int row, int col);
};
struct WithSeveralSigns : WithShape {
  [[nodiscard]] Index stride(int axis) const;
  [[nodiscard]] Index stride() const;
};

template <class... Sources>
constexpr bool kNoneIsRead = !(std::is_convertible_v<Sources&, View<const float>> || ...);
static_assert(kNoneIsRead<WithShape, WithStride, WithRows, WithTwoIndices, WithSeveralSigns, std::list<float>, float*>);
static_assert(!std::is_convertible_v<Eigen::MatrixXf&, Executor>);

// One channel of interleaved samples, which shows its stride only in what it gives as elements.
template <class Element>
struct Channel : Buffer {
  std::size_t channels;
  Element operator[](std::size_t i) const { return first[i * channels]; }
};
struct Backward : Buffer {
  [[nodiscard]] auto begin() const { return std::reverse_iterator(first + 1); }
};

// Its data() and size() would tell of eight neighbours.
struct ColumnMajor : Buffer {};

struct Untyped {
  void* data;
  std::size_t element_size;
};

}  // namespace test

template <>
struct actmath::ViewTraits<test::ColumnMajor> {
  static View<float> view(const test::ColumnMajor& m) { return {m.first, {2, 4}, {1, 4}}; }
};

template <>
struct actmath::ViewTraits<test::Untyped> {
  template <class T>
  static View<T> view(const test::Untyped& t) {
    if (t.element_size != sizeof(T)) throw Error("wrong element type");
    return {static_cast<T*>(t.data), 2};
  }
};

namespace test {

class Containers : public testing::Test {
 protected:
  using Values = std::vector<float>;

  Containers() { std::iota(memory.begin(), memory.end(), 0.0F); }

  // The elements of a container in row-major order, as a call reads them.
  Values read(const View<const float>& x) {
    Values y(static_cast<std::size_t>(count_of(x.shape())));
    relu.forward(x, x, {y.data(), x.shape()}, {});
    return y;
  }

  const Op<float>& relu = Ops<float>::named("Relu");
  Values memory = Values(64);
  float* const p = memory.data();
};

TEST_F(Containers, WithNoSignOfALayoutAreNeighbours) { EXPECT_EQ(read(Buffer{p + 1, 3}), (Values{1, 2, 3})); }

TEST_F(Containers, AreRefusedWhereTheirElementsAreNoNeighbours) {
  const Channel<float&> left{{p, 4}, 2};
  const auto spelling = {"data()", "{pointer, shape, strides}"};
  EXPECT_TRUE(refuses([&] { relu.forward(Values(4, -1), 0, left, {}); }, spelling));
  EXPECT_EQ(p[1], 1);
  EXPECT_TRUE(refuses([&] { read(Channel<float>{{p, 4}, 2}); }, spelling));
  EXPECT_TRUE(refuses([&] { read(Backward{{p + 9, 4}}); }, spelling));
  EXPECT_EQ(read(Channel<float&>{{p, 3}, 1}), (Values{0, 1, 2}));
  EXPECT_EQ(read(Channel<float>{{p, 3}, 1}), (Values{0, 1, 2}));
}

TEST_F(Containers, AreReadAndWrittenAsTheirTraitsSay) {
  const ColumnMajor in{{p, 8}};
  EXPECT_EQ(read(in), (Values{0, 4, 8, 12, 1, 5, 9, 13}));
  relu.forward(in, in, actmath::add_to(ColumnMajor{{p + 2, 8}}), {});
  EXPECT_EQ(Values(p, p + 8), (Values{0, 1, 2, 4, 4, 5, 10, 12}));
}

TEST_F(Containers, MayTellTheirElementTypeAtRunTime) {
  const Untyped in{p + 1, 4}, out{p + 4, 4};
  relu.backward(in, in, in, actmath::add_to(out), actmath::skip, {});
  EXPECT_EQ(read(out), (Values{5, 7}));
  EXPECT_TRUE(refuses([&] { read(Untyped{p, 8}); }, {"wrong element type"}));
}

TEST_F(Containers, WithAShapeNeverStandForAFlatBuffer) {
  Values y(8);
  const ColumnMajor in{{p, 8}};
  EXPECT_TRUE(refuses([&] { relu.forward(in, in, y, {}); }, {"y has shape [8]", "[2, 4]"}));
}

TEST_F(Containers, KeepAddToThroughAView) {
  Values dx{10, 10};
  const View<float> passed_on = actmath::add_to(dx);
  relu.backward(Values{1, 1}, dx, Values{2, 3}, passed_on, actmath::skip, {});
  EXPECT_EQ(dx, (Values{12, 13}));
}

TEST(Numbers, AreOperandsOfRankZero) {
  const Op<float> prelu = Ops<float>::prelu();
  std::vector<float> x{-2, 3, -4}, y(3);
  const View<const float> copied = 0.5, copy_of_that = copied;  // NOLINT(performance-unnecessary-copy-initialization)
  prelu.forward(x, copy_of_that, y, {});
  EXPECT_EQ(y, (std::vector<float>{-1, 3, -2}));

  float slope = 0, dslope = 1, result = 0;
  const View<const float> variable = slope;
  slope = 2;
  prelu.backward(x, variable, x, y, actmath::add_to(dslope), {});
  EXPECT_EQ(y, (std::vector<float>{-4, 3, -8}));
  EXPECT_EQ(dslope, 21);
  prelu.forward(-3, slope, result, {});
  EXPECT_EQ(result, -6);

  Eigen::half narrow(0);
  Ops<Eigen::half>::prelu().forward(Eigen::half(-3), 0.25, narrow, {});
  EXPECT_EQ(static_cast<float>(narrow), -0.75F);
}

TEST(Columns, FitVectorsWhereShapesMustBeEqual) {
  const Eigen::VectorXf vector{{-1, 2, 3}};
  Eigen::MatrixXf column(3, 1), row(1, 3), square(3, 3);
  Eigen::VectorXf one(1), dslope(3);
  const Op<float>& relu = Ops<float>::named("Relu");
  relu.forward(vector, vector, column, {});
  EXPECT_EQ(column, Eigen::Vector3f(0, 2, 3));
  relu.backward(column, column, vector, column.col(0), actmath::skip, {});
  EXPECT_EQ(column, Eigen::Vector3f(0, 2, 3));
  relu.forward(Eigen::Matrix<float, 1, 1>(4), one, one, {});
  EXPECT_EQ(one[0], 4);
  EXPECT_TRUE(refuses([&] { relu.forward(vector, vector, row, {}); }, {"y has shape [1, 3]"}));

  // A slope of n x 1 lies along the rows, and a row vector along the columns.
  const Eigen::MatrixXf x = vector.replicate(1, 3);
  Ops<float>::prelu().backward(x, column, x, square, dslope, {});
  EXPECT_EQ(dslope, Eigen::Vector3f(3, 0, 0));
  Ops<float>::prelu().backward(x, vector.transpose(), x, square, column, {});
  EXPECT_EQ(column, Eigen::Vector3f(1, 1, 1));
}

class SquareMatrix : public testing::Test {
 protected:
  const Eigen::MatrixXf x{{-1, -2}, {-3, -4}};
  const Eigen::VectorXf column{{2, 3}};
  Eigen::MatrixXf y = Eigen::MatrixXf::Zero(2, 2);
  const Op<float> prelu = Ops<float>::prelu(), pow = Ops<float>::pow_tensor();
};

TEST_F(SquareMatrix, AColumnBesideASquareMatrixIsRefusedWithBothSpellings) {
  const auto spellings = {"column vector", "along(Axis{0}, v)", "v.transpose()"};
  EXPECT_TRUE(refuses([&] { prelu.forward(x, column, y, {}); }, spellings));
  EXPECT_TRUE(refuses([&] { prelu.backward(x, column, x, y, actmath::skip, {}); }, spellings));
  EXPECT_TRUE(refuses([&] { pow.forward(x, x.col(0), y, {}); }, spellings));
  EXPECT_TRUE(refuses([&] { pow.forward(column, x, y, {}); }, spellings));
  EXPECT_TRUE(refuses([&] { pow.forward(Eigen::MatrixXf(column), column, y, {}); }, spellings));
  Eigen::MatrixXf wide = Eigen::MatrixXf::Ones(2, 3);
  EXPECT_TRUE(refuses([&] { prelu.forward(wide, column, wide, {}); }, spellings));
  EXPECT_TRUE(refuses([&] { pow.forward(wide, column, wide, {}); }, spellings));
  EXPECT_TRUE(refuses([&] { pow.forward(column, wide, wide, {}); }, spellings));
  EXPECT_TRUE(y.isZero());
}

TEST_F(SquareMatrix, AColumnIsTakenWhereItCanLieOnlyOneWay) {
  Eigen::MatrixXf tall = -Eigen::MatrixXf::Ones(3, 2);
  prelu.forward(tall, column, tall, {});
  EXPECT_EQ(tall.row(2), Eigen::RowVector2f(-2, -3));
  Ops<float>::pow_tensor(0).forward(x, column, y, {});
  EXPECT_EQ(y, (Eigen::Matrix2f{{1, 4}, {-27, -64}}));
}

TEST_F(SquareMatrix, AlongSaysWhichWayAndTheGradientFollows) {
  using actmath::along, actmath::Axis;
  Eigen::VectorXf dslope(2);
  for (const Index axis : {0, -2}) {
    prelu.forward(x, along(Axis{axis}, column), y, {});
    EXPECT_EQ(y, (Eigen::Matrix2f{{-2, -4}, {-9, -12}}));
    prelu.backward(x, along(Axis{axis}, column * 2), x, y, dslope, {});
    EXPECT_EQ(dslope, Eigen::Vector2f(5, 25));
  }
  pow.forward(along(Axis{0}, column), along<const float>(Axis{1}, {column.data(), 2}), y, {});
  EXPECT_EQ(y, (Eigen::Matrix2f{{4, 8}, {9, 27}}));

  EXPECT_TRUE(refuses([&] { prelu.forward(x, along(Axis{2}, column), y, {}); }, {"axis 2", "rank 2"}));
  EXPECT_TRUE(refuses([&] { prelu.forward(x, along(Axis{1}, x), y, {}); }, {"[2, 2]", "does not fit axis 1"}));
  EXPECT_TRUE(refuses([&] { prelu.forward(x, along(Axis{0}, std::vector<float>(3)), y, {}); }, {"[3]", "axis 0"}));
  EXPECT_TRUE(refuses([&] { prelu.backward(x, along(Axis{0}, column), x, y, along(Axis{1}, dslope), {}); },
                      {"dslope", "without along"}));
  EXPECT_TRUE(refuses([&] { prelu.forward(x, 1, actmath::sum_to(y), {}); }, {"sum_to", "formula"}));
}

TEST(CArray, IsAnOperandOfItsOwnShape) {
  const float x[2][3] = {{-1, 2, -3}, {4, -5, 6}};
  float y[2][3] = {}, row[3] = {1, 1, 1};
  const actmath::Relu<float> relu;
  relu.forward(x, y);
  relu.backward(x[1], 2, actmath::add_to(row));
  EXPECT_EQ(Floats(y[1], y[1] + 3), (Floats{4, 0, 6}));
  EXPECT_EQ(Floats(row, row + 3), (Floats{3, 1, 3}));
  EXPECT_TRUE(refuses([&] { relu.forward(x, row); }, {"[3]", "[2, 3]"}));
  static_assert(!std::is_constructible_v<View<float>, const float(&)[3]>);
}

}  // namespace test
