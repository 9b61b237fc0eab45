// A gated recurrent cell as one formula, on fixed vectors and with no allocation: forward for each sample, as an audio
// plug-in runs it, and backward through time. Fails unless the loss and its gradient follow those of the same cell in
// double, written with Eigen's functions.
#define EIGEN_NO_MALLOC
#include <actmath/formula.hpp>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kWidth = 16, kSamples = 48;

// The rows of the weights are those of the reset gate, the update gate and the candidate.
template <class T>
using Weights = Eigen::Matrix<T, 3 * kWidth, kWidth>;
template <class T>
using Gates = Eigen::Vector<T, 3 * kWidth>;

template <class Vector>
auto gate(Vector& gates, Eigen::Index k) {
  return gates.template segment<kWidth>(k * kWidth);
}

float sample(int t) { return std::sin(0.2F * static_cast<float>(t)); }

// The loss is half the squared norm of the last state.
float loss_and_gradient(const Weights<float>& recurrent, const Gates<float>& input, Weights<float>& drecurrent) {
  const auto cell = actmath::formula<float>([](auto reset, auto update, auto memory, auto drive, auto state) {
    const auto candidate = tanh(drive + sigmoid(reset) * memory);
    return candidate + sigmoid(update) * (state - candidate);
  });
  Eigen::Matrix<float, kWidth, kSamples + 1> states;
  const auto sums_at = [&](int t) {
    Gates<float> sums = recurrent.lazyProduct(states.col(t));
    sums.head<2 * kWidth>() += input.head<2 * kWidth>() * sample(t);
    return sums;
  };

  states.col(0).setZero();
  for (int t = 0; t < kSamples; ++t) {
    const Gates<float> sums = sums_at(t), drive = input * sample(t);
    cell.forward(gate(sums, 0), gate(sums, 1), gate(sums, 2), gate(drive, 2), states.col(t), states.col(t + 1));
  }

  Eigen::Vector<float, kWidth> dstate = states.col(kSamples);
  drecurrent.setZero();
  for (int t = kSamples - 1; t >= 0; --t) {
    const Gates<float> sums = sums_at(t), drive = input * sample(t);
    Gates<float> dsums;
    cell.backward(gate(sums, 0), gate(sums, 1), gate(sums, 2), gate(drive, 2), states.col(t), dstate,  //
                  gate(dsums, 0), gate(dsums, 1), gate(dsums, 2), actmath::skip, dstate);
    drecurrent += dsums.lazyProduct(states.col(t).transpose());
    dstate += recurrent.transpose().lazyProduct(dsums);
  }
  return states.col(kSamples).squaredNorm() / 2;
}

double reference_loss(const Weights<double>& recurrent, const Gates<double>& input) {
  using Array = Eigen::Array<double, kWidth, 1>;
  Array state = Array::Zero();
  for (int t = 0; t < kSamples; ++t) {
    const Eigen::Array<double, 3 * kWidth, 1> memory = recurrent.lazyProduct(state.matrix()),
                                              drive = input * double{sample(t)};
    const Array candidate = (gate(drive, 2) + (gate(drive, 0) + gate(memory, 0)).logistic() * gate(memory, 2)).tanh();
    state = candidate + (gate(drive, 1) + gate(memory, 1)).logistic() * (state - candidate);
  }
  return state.square().sum() / 2;
}

}  // namespace

int main() {
  const Weights<float> recurrent = Weights<float>::Random() / 4;
  const Gates<float> input = Gates<float>::Random();
  Weights<float> gradient;
  const double loss = loss_and_gradient(recurrent, input, gradient);

  // The reference's slope along the gradient, by a central difference, is the gradient's squared norm.
  const auto loss_at = [&](double distance) {
    return reference_loss(recurrent.cast<double>() + distance * gradient.cast<double>(), input.cast<double>());
  };
  const double loss_error = std::abs(loss / loss_at(0) - 1);
  const double gradient_error =
      std::abs((loss_at(1e-6) - loss_at(-1e-6)) / 2e-6 / gradient.cast<double>().squaredNorm() - 1);
  std::printf("relative errors over %d samples: %.1e in the loss, %.1e in the gradient\n", kSamples, loss_error,
              gradient_error);
  return loss_error < 1e-5 && gradient_error < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
}
