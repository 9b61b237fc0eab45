// Every kind of Eigen expression with direct access, nested too, is read as its own coeff(i, j) says, and written
// nowhere else. It is built against Eigen 3.4 and 5.
#include <actmath/relu.hpp>
#include <complex>
#include <cstdio>
#include <numeric>
#include <vector>

namespace {

using Eigen::Dynamic;
using Eigen::seq;
using Eigen::seqN;

std::vector<float> memory(4000);
int failures = 0;
int checked = 0;

void refill() { std::iota(memory.begin(), memory.end(), 0.0F); }

// Each element holds its own offset, so a view can be checked without running a kernel.
template <class Expression, class Reference>
void check(int line, Expression&& x, const Reference& want) {
  if constexpr ((std::decay_t<Expression>::Flags & Eigen::DirectAccessBit) != 0) {
    const actmath::View<const float> view(x);
    bool right = view.rank() == 1 ? view.shape()[0] == x.size() : view.shape() == actmath::Shape{x.rows(), x.cols()};
    for (Eigen::Index i = 0; i < x.rows(); ++i) {
      for (Eigen::Index j = 0; j < x.cols(); ++j) {
        const auto& step = view.strides();
        right =
            right && view.data()[view.rank() == 1 ? (i + j) * step[0] : i * step[0] + j * step[1]] == want.coeff(i, j);
      }
    }
    if (!right) std::printf("line %d is misread\n", line);
    failures += right ? 0 : 1;
    ++checked;
  }
}
#define CHECK(...) check(__LINE__, __VA_ARGS__, __VA_ARGS__)

template <class Matrix>
void check_views_of(Matrix&& m) {
  CHECK(m);
  CHECK(m.transpose());
  CHECK(m.array().transpose().matrix());
  CHECK(m.diagonal());
  CHECK(m.diagonal(2));
  CHECK(m.template diagonal<-1>());
  CHECK(m.diagonal().transpose().array());
  CHECK(m.transpose().diagonal(1));
  CHECK(m(1, seq(0, 4, 2)));
  CHECK(m(seq(0, 4, 2), 1));
  CHECK(m(seq(1, 4, 3), seqN(0, 3, Eigen::fix<2>)));
  CHECK(m(seq(4, 0, -2), seq(5, 1, -1)));
  CHECK(m(seqN(2, 1, 2), seqN(1, 0, 2)));
  CHECK(m(seq(0, 4, 2), seq(1, 5, 2)).transpose());
  CHECK(m(seq(0, 4, 2), seq(1, 5, 2)).diagonal());
  CHECK(m(seq(0, 4, 2), seq(1, 5, 2))(seq(0, 2, 2), 1));
  CHECK(m.diagonal()(seq(0, 4, 2)));
}

template <class Matrix>
void check_parts_of(Matrix&& m) {
  check_views_of(m);
  CHECK(m.block(1, 1, 5, 6).diagonal());
  CHECK(m.block(1, 1, 5, 6)(1, seq(0, 4, 2)));
  CHECK(m.transpose()(1, seq(0, 4, 2)));
  CHECK(m.row(2));
  CHECK(m.col(2).segment(1, 3));
  CHECK(m.template block<1, 1>(2, 3));
  CHECK(m.row(1).transpose().head(3));
  CHECK(m.diagonal().tail(3));
  CHECK(m.reshaped());
  CHECK(m.reshaped(7, 6));
  CHECK(m.template reshaped<Eigen::AutoOrder>(3, 14).transpose());
  CHECK(m.row(1).reshaped(1, 7));
  // Eigen 3.4.0 itself misreads these unless they are dense.
  const Eigen::VectorXf column = m.col(1);
  check(__LINE__, m.col(1).reshaped(2, 3), column.reshaped(2, 3));
  check(__LINE__, m.col(1).template reshaped<Eigen::AutoOrder>(2, 3), column.reshaped(2, 3));
  check(__LINE__, m.col(1).reshaped(2, 3).rightCols(2).row(1), column.reshaped(2, 3).rightCols(2).row(1));
}

template <int kOrder>
void check_order() {
  using Matrix = Eigen::Matrix<float, Dynamic, Dynamic, kOrder>;
  using Strided = Eigen::Stride<Dynamic, Dynamic>;
  const Eigen::Map<Matrix, 0, Strided> strided(memory.data(), 6, 7, {30, 2});
  Matrix plain = strided;
  check_parts_of(plain);
  check_parts_of(Eigen::Map<Matrix, 0, Strided>(strided));
  CHECK(Eigen::Map<const Matrix, 0, Eigen::Stride<40, 3>>(memory.data(), 6, 7).diagonal());
  CHECK(Eigen::Ref<const Matrix, 0, Strided>(strided));
  CHECK(Eigen::NestByValue<Matrix>(plain));

  using Complex = Eigen::Matrix<std::complex<float>, Dynamic, Dynamic, kOrder>;
  Eigen::Map<Complex, 0, Strided> complex(reinterpret_cast<std::complex<float>*>(memory.data()), 6, 7, {30, 2});
  CHECK(complex.imag());
  CHECK(complex.imag().diagonal());
  CHECK(complex.diagonal().real());
}

void check_calls() {
  const actmath::Relu<float> relu;
  Eigen::Map<Eigen::MatrixXf, 0, Eigen::Stride<Dynamic, Dynamic>> m(memory.data(), 3, 3, {10, 2});
  failures += relu(m.diagonal()) == Eigen::Vector3f(0, 12, 24) ? 0 : 1;
  relu.forward(Eigen::Vector3f(-1, -1, -1), m.diagonal());
  for (std::size_t i = 0; i < 40; ++i)
    failures += memory[i] == (i == 12 || i == 24 ? 0 : static_cast<float>(i)) ? 0 : 1;

  refill();
  Eigen::MatrixXf rows = Eigen::Map<Eigen::MatrixXf>(memory.data(), 5, 3).transpose();
  failures += relu(rows(1, seq(0, 4, 2))) == Eigen::RowVector3f(5, 7, 9) ? 0 : 1;
  relu.forward(Eigen::Vector3f(1, 2, -3), rows(1, seq(0, 4, 2)));
  failures += rows.row(1) == Eigen::RowVectorXf{{1, 6, 2, 8, 0}} ? 0 : 1;
}

void check_reshaped_lines() {
  const actmath::Relu<float> relu;
  const Eigen::MatrixXf x{{1, 2}, {3, 4}};
  Eigen::MatrixXf y = Eigen::MatrixXf::Zero(3, 4);
  relu.forward(x, y.row(0).reshaped<Eigen::RowMajor>(2, 2));
  relu.forward(Eigen::Vector2f(5, 6), y.row(1).reshaped<Eigen::RowMajor>(2, 2).row(1));
  relu.forward(Eigen::Vector2f(7, 8), y.row(1).transpose().reshaped(2, 2).transpose().row(0).head(2));
  failures += y == Eigen::MatrixXf{{1, 2, 3, 4}, {7, 8, 5, 6}, {0, 0, 0, 0}} ? 0 : 1;
  failures += relu(y.row(0).reshaped<Eigen::RowMajor>(2, 2)) == x ? 0 : 1;
  const auto fixed = y.row(0).reshaped<Eigen::RowMajor>(Eigen::fix<2>, Eigen::fix<2>);
  failures += relu(fixed) == x ? 0 : 1;

  Eigen::Matrix4f m = Eigen::Matrix4f::Map(memory.data());
  const auto square = m.row(0).reshaped<Eigen::RowMajor>(Eigen::fix<2>, Eigen::fix<2>);
  failures += relu(square.row(1)) == Eigen::RowVector2f(8, 12) ? 0 : 1;
  failures += relu(square.col(1)) == Eigen::Vector2f(4, 12) ? 0 : 1;
  failures += relu(square.transpose()) == Eigen::Matrix2f{{0, 8}, {4, 12}} ? 0 : 1;
  failures += relu(square.diagonal()) == Eigen::Vector2f(0, 12) ? 0 : 1;
}

}  // namespace

int main() {
  refill();
  check_order<Eigen::ColMajor>();
  check_order<Eigen::RowMajor>();
  check_calls();
  check_reshaped_lines();
  std::printf("%d expressions, %d failures\n", checked, failures);
  return failures == 0 && checked > 100 ? 0 : 1;
}
