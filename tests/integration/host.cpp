// Uses the ops as a host would, under whatever compiler, flags and Eigen the host has. Normal inputs with normal
// results must stay within 1e-5, even under -ffast-math. With an argument, it makes a call that is refused.
#include <actmath/actmath.hpp>
#include <array>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <unsupported/Eigen/CXX11/Tensor>
#if __cplusplus >= 202002L
#include <span>
#endif
#ifdef _OPENMP
#include <actmath/adapters/openmp.hpp>
#endif
#include <actmath/adapters/eigen_thread_pool.hpp>

// The definitions speak of infinity, which Clang warns about under -ffast-math. The library must draw no warning.
#if defined(__clang__) && __clang_major__ >= 18
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wnan-infinity-disabled"
#include "../support/exact.hpp"
#pragma clang diagnostic pop
#else
#include "../support/exact.hpp"
#endif

namespace {

int failures = 0;

void expect(bool holds, const char* what) {
  if (holds) return;
  std::printf("%s failed\n", what);
  ++failures;
}

template <class T>
bool close(T got, const test::Truth<double>& want) {
  const bool normal = want.scale > 1e-37 && want.scale < 1e37;
  return !normal || std::abs(static_cast<double>(got) - want.value) <= 1e-5 * want.scale;
}

template <class Op, class Definition, class... Exponent>
void check(const char* name, Op op, Definition definition, Exponent... e) {
  using Array = Eigen::Array<typename Op::Scalar, Eigen::Dynamic, 1>;
  const Array x = sizeof...(e) == 0 ? Array(Array::LinSpaced(2005, -100, 100)) : Array::LinSpaced(2005, -30, 30).exp();
  const Array y = op(x, e...);
  Array dx = Array::Ones(x.size());
  op.backward(x, e..., dx, dx);
  bool holds = true;
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const test::Exact<double> want = definition(static_cast<double>(x[i]));
    holds = holds && close(y[i], want.y) && close(dx[i], want.dx);
  }
  if constexpr (sizeof...(e) == 0 && std::is_same_v<Op, actmath::Gelu<float>>) {
    const Array lazy = x.unaryExpr(op), fused = actmath::formula<float>([&](auto v) { return op(v); })(x);
    holds = holds && (lazy == y).all() && (fused == y).all() && op(x[990]) == y[990] &&
            (op(x.template segment<12>(1000)) == y.segment(1000, 12)).all();
  }
  expect(holds, name);
}

void check_pow_and_prelu() {
  Eigen::Tensor<double, 2> x(100, 3), dx(100, 3);
  x.setConstant(1.5);
  const std::array<double, 3> e{-40.5, 2, 200};
  std::array<double, 3> de{};
#if __cplusplus >= 202002L
  actmath::Pow<double>{}.backward(x, std::span(e), x, dx, std::span(de));
#else
  actmath::Pow<double>{}.backward(x, e, x, dx, de);
#endif
  expect(close(dx(99, 2) / 1.5, test::exact_pow(1.5, 200.0).dx) && close(de[0] / 150, test::exact_pow(1.5, -40.5).dw),
         "Pow");

  using Half = Eigen::half;
  Eigen::Array<Half, Eigen::Dynamic, 1> h = Eigen::ArrayXf::Constant(70, -3).cast<Half>();
  actmath::PRelu<Half, float>{}.forward(h, std::array{0.5F}, h);
  expect(static_cast<float>(h[69]) == -1.5F, "PRelu");
}

void check_softmax() {
  const Eigen::ArrayXf x = Eigen::ArrayXf::LinSpaced(100, -40, 35), y = actmath::Softmax<float>{}(x);
  const auto want = test::exact_softmax<double>({x.begin(), x.end()}, std::vector<double>(100), false);
  expect(close(y[0], want[0].y) && close(y[99], want[99].y), "Softmax");

  const Eigen::Matrix2f logits{{0, 1}, {0, 1}};
  Eigen::Matrix2f p;
  Eigen::Vector2f loss;
  actmath::Softmax<float>{}.forward(logits, actmath::Causal{}, p);
  expect(p(0, 0) == 1 && p(0, 1) == 0 && close(p(1, 1), 0.7310585786), "a causal mask");
  actmath::CrossEntropy<float>{}.forward_and_backward(logits, std::array<std::int64_t, 2>{1, -100}, 1, loss, p);
  expect(close(loss[0], 0.3132616875) && loss[1] == 0 && close(p(0, 1), -0.2689414214), "CrossEntropy");
}

// sin(a v) + ln(1 + v), summed, and its gradient by a.
void check_formula() {
  const auto wave = actmath::formula<float>([](auto v, auto a) { return sin(a * v) + log1p(v); });
  const Eigen::ArrayXf x = Eigen::ArrayXf::LinSpaced(301, 0, 150);
  const Eigen::ArrayXd wide = x.cast<double>();
  float sum = 0, da = 0;
  wave.forward(x, 4, actmath::sum_to(sum));
  wave.backward(x, 4, 1, actmath::skip, da);
  // GCC 12 warns falsely in Eigen's own sum() with AVX-512.
  const auto total = [](const Eigen::ArrayXd& terms) { return std::accumulate(terms.begin(), terms.end(), 0.0); };
  expect(close(sum, total((4 * wide).sin() + wide.log1p())) && close(da, {total(wide * (4 * wide).cos()), total(wide)}),
         "a formula");
  const Eigen::ArrayXf equal = Eigen::ArrayXf::Constant(1024, 0.10517092F);
  wave.forward(equal, 0, actmath::sum_to(sum));
  expect(std::abs(sum / 1024 - wave(0.10517092F, 0)) <= 1e-7F, "the bound of a sum of equal terms");
}

void check_matrix_power() {
  const Eigen::MatrixXf x = 2 * Eigen::MatrixXf::Identity(150, 150);
  Eigen::MatrixXf y = actmath::MatrixPower<float>{-3}(x);
  expect(close(y.sum(), 150.0 / 8), "MatrixPower");
  y.setZero();
  expect(actmath::MatrixPower<float>{-1}.try_forward(y, y).has_value(), "a singular matrix");
}

auto count_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), std::filesystem::directory_iterator());
}

}  // namespace

int main(int argc, char** /*argv*/) {
  if (argc > 1) actmath::Swish<float>{1.5}.forward({nullptr, 2}, {nullptr, 3});
  const auto threads = count_threads();
  check("Swish", actmath::Swish<float>{1.5}, [](double x) { return test::exact_swish(x, 1.5); });
  check("Elu", actmath::Elu<float>{}, [](double x) { return test::exact_elu(x, 1.0); });
  check("Gelu", actmath::Gelu<float>{}, test::exact_gelu<double>);
  check("Tanh", actmath::Tanh<double>{}, test::exact_tanh<double>);
  for (const double e : {2.5, -0.5, 3.0, -2.0}) {
    check(
        "Pow", actmath::Pow<float>{}, [=](double x) { return test::exact_scalar_pow(x, e); }, e);
  }
  check_pow_and_prelu();
  check_softmax();
  check_formula();
  check_matrix_power();
  expect(count_threads() == threads, "starting no thread");
  return failures;
}
