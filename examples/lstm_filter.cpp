// A small LSTM as an audio plug-in runs it: one sample at a time, with no allocation and no lock. Fails unless its
// output follows that of the same network in double, written with Eigen's functions.
#define EIGEN_NO_MALLOC
#include <actmath/formula.hpp>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kUnits = 12;

// The rows of the weights are those of the input gate, the forget gate, the candidate and the output gate.
template <class T>
struct Layer {
  using State = Eigen::Array<T, kUnits, 1>;
  Eigen::Matrix<T, 4 * kUnits, kUnits> recurrent;
  Eigen::Array<T, 4 * kUnits, 1> input, gates = decltype(input)::Zero();
  State h = State::Zero(), c = State::Zero();

  void project(T sample) { gates = input * sample + recurrent.lazyProduct(h.matrix()).array(); }
  auto gate(Eigen::Index k) { return gates.template segment<kUnits>(k * kUnits); }
};

// A formula's type has no name, so a function makes the formula, and decltype gives a member its type.
auto make_cell() {
  return actmath::formula<float>([](auto i, auto f, auto g, auto o, auto state) {
    const auto next = sigmoid(f) * state + sigmoid(i) * tanh(g);
    return std::tuple{sigmoid(o) * tanh(next), next};
  });
}

// Its constructor runs the lambda, so it belongs outside of the audio thread.
class Filter {
 public:
  explicit Filter(Layer<float> layer) : layer_(std::move(layer)) {}

  float process(float sample) {
    layer_.project(sample);
    std::tie(layer_.h, layer_.c) = cell_(layer_.gate(0), layer_.gate(1), layer_.gate(2), layer_.gate(3), layer_.c);
    return layer_.h.mean();
  }

 private:
  Layer<float> layer_;
  decltype(make_cell()) cell_ = make_cell();
};

double reference(Layer<double>& layer, double sample) {
  layer.project(sample);
  layer.c = layer.gate(1).logistic() * layer.c + layer.gate(0).logistic() * layer.gate(2).tanh();
  layer.h = layer.gate(3).logistic() * layer.c.tanh();
  return layer.h.mean();
}

}  // namespace

int main() {
  const Layer<float> layer{decltype(layer.recurrent)::Random() / 4, decltype(layer.input)::Random()};
  Layer<double> wide{layer.recurrent.cast<double>(), layer.input.cast<double>()};
  Filter filter(layer);
  int differing = 0;
  for (int t = 0; t < 480; ++t) {
    const float sample = std::sin(0.05F * static_cast<float>(t));
    differing += std::abs(filter.process(sample) - reference(wide, sample)) < 1e-6 ? 0 : 1;
  }
  std::printf("%d of 480 samples differ from the reference\n", differing);
  return differing == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
