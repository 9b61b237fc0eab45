// A gated recurrent cell on fixed vectors, as an audio plug-in runs it for each sample: no plan and no allocation.
// Fails unless it follows the same cell in double, written with Eigen's functions.
#define EIGEN_NO_MALLOC
#include <actmath/sigmoid.hpp>
#include <actmath/tanh.hpp>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kWidth = 16;

template <class T>
struct Cell {
  using Vector = Eigen::Array<T, kWidth, 1>;
  Eigen::Matrix<T, 3 * kWidth, kWidth> recurrent;
  Eigen::Array<T, 3 * kWidth, 1> input;
  Vector state = Vector::Zero();

  template <class Sigmoid, class Tanh>
  T step(T sample, const Sigmoid& sigmoid, const Tanh& tanh) {
    const Eigen::Array<T, 3 * kWidth, 1> memory = recurrent.lazyProduct(state.matrix()), drive = input * sample;
    const Eigen::Array<T, 2 * kWidth, 1> gates = sigmoid((memory + drive).template head<2 * kWidth>());
    const Vector fresh =
        tanh(drive.template tail<kWidth>() + gates.template head<kWidth>() * memory.template tail<kWidth>());
    state = fresh + gates.template tail<kWidth>() * (state - fresh);
    return state.mean();
  }
};

}  // namespace

int main() {
  Cell<float> cell;
  cell.recurrent.setRandom() /= 4;
  cell.input.setRandom();
  Cell<double> reference{cell.recurrent.cast<double>(), cell.input.cast<double>()};
  double worst = 0;
  for (int i = 0; i < 4800; ++i) {
    const float sample = std::sin(0.05F * static_cast<float>(i));
    const float got = cell.step(sample, actmath::Sigmoid<float>{}, actmath::Tanh<float>{});
    const double want = reference.step(
        sample, [](const auto& v) { return v.logistic().eval(); }, [](const auto& v) { return v.tanh().eval(); });
    worst = std::max(worst, std::abs(got - want));
  }
  std::printf("largest difference over 4800 samples: %.1e\n", worst);
  return worst < 1e-6 ? EXIT_SUCCESS : EXIT_FAILURE;
}
