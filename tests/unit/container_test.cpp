// Containers of other libraries, by the members that they have, and vectors beside n x 1 matrices.
#include <array>

#include "support/fixtures.hpp"

namespace test {

struct Buffer {
  float* first;
  std::size_t count;

  [[nodiscard]] float* data() const { return first; }
  [[nodiscard]] std::size_t size() const { return count; }
};

// As boost::multi_array, whose size() is the first extent, and whose indices may start anywhere.
struct BoostLike : Buffer {
  std::array<Index, 2> extents, steps, bases;
  Index to_origin;

  [[nodiscard]] std::size_t num_dimensions() const { return 2; }
  [[nodiscard]] const Index* shape() const { return extents.data(); }
  [[nodiscard]] const Index* strides() const { return steps.data(); }
  [[nodiscard]] const Index* index_bases() const { return bases.data(); }
  [[nodiscard]] float* origin() const { return first + to_origin; }
};

struct ShapeOnly : Buffer {
  std::vector<Index> extents;
  [[nodiscard]] const std::vector<Index>& shape() const { return extents; }
};

struct WithStrides : ShapeOnly {
  std::vector<Index> steps;
  [[nodiscard]] const std::vector<Index>& strides() const { return steps; }
};

struct XtensorLike : WithStrides {
  std::size_t offset;
  [[nodiscard]] std::size_t data_offset() const { return offset; }
};

struct NumpyLike : WithStrides {
  [[nodiscard]] Index itemsize() const { return sizeof(float); }
};

struct StridedSpan : Buffer {
  Index step;
  [[nodiscard]] Index stride() const { return step; }
};

struct PaddedMatrix : StridedSpan {
  [[nodiscard]] int rows() const { return 2; }
  [[nodiscard]] int cols() const { return 3; }
};

class Containers : public testing::Test {
 protected:
  Containers() { std::iota(memory.begin(), memory.end(), 0.0F); }

  // The elements of a container in row-major order, as a call reads them.
  static std::vector<float> read(const View<const float>& x) {
    std::vector<float> y(static_cast<std::size_t>(count_of(x.shape())));
    Ops<float>::named("Relu").forward(x, x, {y.data(), x.shape()}, {});
    return y;
  }

  using Values = std::vector<float>;
  Values memory = Values(64);
  float* const p = memory.data();
};

TEST_F(Containers, AreReadByTheirShapeAndStrides) {
  EXPECT_EQ(read(BoostLike{{p, 2}, {2, 3}, {1, 2}, {0, 0}, 0}), (Values{0, 2, 4, 1, 3, 5}));
  EXPECT_EQ(read(BoostLike{{p, 2}, {2, 3}, {-3, 1}, {1, 0}, 6}), (Values{3, 4, 5, 0, 1, 2}));
  EXPECT_EQ(read(XtensorLike{{{{p, 4}, {2, 2}}, {8, 4}}, 1}), (Values{1, 5, 9, 13}));
  EXPECT_EQ(read(NumpyLike{{{{p, 4}, {2, 2}}, {4, 24}}}), (Values{0, 6, 1, 7}));
  EXPECT_EQ(read(WithStrides{{{p, 4}, {2, 2}}, {5, 1}}), (Values{0, 1, 5, 6}));
  EXPECT_EQ(read(StridedSpan{{p, 3}, 2}), (Values{0, 2, 4}));
  EXPECT_EQ(read(ShapeOnly{{p, 4}, {2, 2}}), (Values{0, 1, 2, 3}));
  EXPECT_EQ(read(PaddedMatrix{{{p, 6}, 3}}), (Values{0, 1, 2, 3, 4, 5}));
}

TEST_F(Containers, AreRefusedWhereTheyDoNotTellTheirLayout) {
  EXPECT_TRUE(refuses([&] { read(WithStrides{{{p, 4}, {2, 2}}, {8, 4}}); }, {"elements or bytes"}));
  EXPECT_TRUE(refuses([&] { read(NumpyLike{{{{p, 2}, {2}}, {6}}}); }, {"in bytes"}));
  EXPECT_TRUE(refuses([&] { read(ShapeOnly{{p, 2}, {2, 3}}); }, {"has no strides"}));
  EXPECT_TRUE(refuses([&] { read(PaddedMatrix{{{p, 6}, 4}}); }, {"one stride of 4"}));
}

TEST_F(Containers, ThatAreContiguousStillPairUpWithBuffers) {
  const XtensorLike rows{{{{p, 6}, {2, 3}}, {3, 1}}, 0}, columns{{{{p, 6}, {2, 3}}, {1, 2}}, 0};
  XtensorLike out{{{{p + 8, 6}, {3, 2}}, {2, 1}}, 0};
  Values y(6), dw(1);
  Ops<float>::named("Relu").forward(rows, rows, y, {});
  EXPECT_EQ(y, (Values{0, 1, 2, 3, 4, 5}));
  Ops<float>::pow_tensor().forward(rows, Values(6, 2), out, {});
  EXPECT_EQ(read(out), (Values{0, 1, 4, 9, 16, 25}));
  Ops<float>::prelu().backward(rows, Values{2}, out, y, dw, {});
  EXPECT_EQ(y, read(out));
  EXPECT_TRUE(refuses([&] { Ops<float>::named("Relu").forward(columns, columns, y, {}); }, {"y has shape [6]"}));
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

  // A slope of n x 1 still lies along the rows, and a vector along the columns.
  const Eigen::MatrixXf x = vector.replicate(1, 3);
  Ops<float>::prelu().backward(x, column, x, square, dslope, {});
  EXPECT_EQ(dslope, Eigen::Vector3f(3, 0, 0));
  Ops<float>::prelu().backward(x, vector, x, square, column, {});
  EXPECT_EQ(column, Eigen::Vector3f(1, 1, 1));
}

}  // namespace test
