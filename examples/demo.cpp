// Trains a regression and a classifier through actmath, then recovers a Markov chain from its n-step matrix.
// Fails unless every loss falls.
#include <actmath/actmath.hpp>
#include <cstdio>
#include <cstdlib>
#include <random>

namespace {

using Matrix = Eigen::MatrixXf;

Matrix uniform(Eigen::Index rows, Eigen::Index cols, float low, float high) {
  static std::mt19937 engine(1);
  std::uniform_real_distribution<float> distribution(low, high);
  return Matrix::NullaryExpr(rows, cols, [&] { return distribution(engine); });
}

// A value that Adam trains.
struct Parameter {
  Matrix value;
  Matrix gradient = 0 * value;
  Matrix mean = gradient;
  Matrix variance = gradient;

  void step(float rate) {
    mean += 0.1F * (gradient - mean);
    variance += 0.01F * (gradient.cwiseAbs2() - variance);
    value.array() -= rate * mean.array() / (variance.array().sqrt() + 1e-8F);
  }
};

// Runs `step`, which returns the loss, and says whether that fell to `fraction` of where it began.
template <class Step>
bool train(int steps, double fraction, const Step& step) {
  double first = 0;
  double loss = 0;
  for (int i = 0; i <= steps; ++i) {
    loss = step();
    if (i == 0) first = loss;
    if (i % (steps / 5) == 0) std::printf("  step %4d  loss %.3e\n", i, loss);
  }
  return loss < fraction * first;
}

// Each row is a sample: x -> x^e -> Swish -> Elu -> PRelu -> a number, with a linear layer before each activation.
bool fit_network() {
  constexpr int kSamples = 256;
  constexpr int kWidth = 24;
  const Matrix x = uniform(kSamples, 2, 0.1F, 2);
  const Matrix target = (3 * x.col(0).array().sqrt()).sin() * x.col(1).array().square() / 2;
  Matrix inputs = Matrix::Ones(kSamples, 3);  // the last column carries the bias

  Parameter exponent{Matrix::Ones(1, 2)};
  Parameter slope{Matrix::Constant(1, kWidth, 0.25F)};
  Parameter w[] = {{uniform(3, kWidth, -1, 1)},
                   {uniform(kWidth, kWidth, -0.3F, 0.3F)},
                   {uniform(kWidth, kWidth, -0.3F, 0.3F)},
                   {uniform(kWidth, 1, -0.3F, 0.3F)}};
  const actmath::Pow<float> pow;
  const actmath::Swish<float> swish;
  const actmath::Elu<float> elu;
  const actmath::PRelu<float> prelu;

  std::printf("A network with Swish, Elu, learned PRelu slopes and learned Pow exponents\n");
  const bool fell = train(1000, 0.02, [&] {
    pow.forward(x, exponent.value, inputs.leftCols(2));
    const Matrix z0 = inputs * w[0].value;
    const Matrix h0 = swish(z0);
    const Matrix h1 = elu(h0 * w[1].value);
    const Matrix z2 = h1 * w[2].value;
    const Matrix h2 = prelu(z2, slope.value);
    const Matrix error = h2 * w[3].value - target;

    Matrix d = error * (2.0F / kSamples);
    const auto through_linear = [&](const Matrix& input, Parameter& weights) {
      weights.gradient = input.transpose() * d;
      d = d * weights.value.transpose();
    };
    through_linear(h2, w[3]);
    prelu.backward(z2, slope.value, d, d, slope.gradient);
    through_linear(h1, w[2]);
    elu.backward_from_output(h1, d, d);
    through_linear(h0, w[1]);
    swish.backward(z0, d, d);
    through_linear(inputs, w[0]);
    pow.backward(x, exponent.value, d.leftCols(2), actmath::skip, exponent.gradient);

    for (Parameter* parameter : {&exponent, &slope, &w[0], &w[1], &w[2], &w[3]}) parameter->step(0.003F);
    return error.squaredNorm() / kSamples;
  });
  std::printf("  exponents %.2f and %.2f, mean slope %.2f\n\n", exponent.value(0), exponent.value(1),
              slope.value.mean());
  return fell;
}

// Three spiral arms, told apart by one hidden layer with a norm. The loss is the mean of -ln p of the right arm.
bool classify_spirals() {
  constexpr int kSamples = 300;
  constexpr int kWidth = 32;
  Matrix x(kSamples, 2);
  Eigen::VectorXi labels(kSamples);
  for (int i = 0; i < kSamples; ++i) {
    const float radius = 0.1F + static_cast<float>(i) / kSamples;
    const float angle = 4 * radius + 2.0944F * static_cast<float>(i % 3);
    x.row(i) << radius * std::cos(angle), radius * std::sin(angle);
    labels[i] = i % 3;
  }
  Parameter w0{uniform(2, kWidth, -2, 2)}, bias{uniform(1, kWidth, -1, 1)}, gain{Matrix::Ones(1, kWidth)};
  Parameter w1{uniform(kWidth, 3, -0.1F, 0.1F)};
  const actmath::RmsNorm<float> norm;
  const auto biased_gelu = actmath::formula<float>([](auto v, auto b) { return actmath::Gelu<float>{}(v + b); });
  const actmath::CrossEntropy<float> entropy{actmath::Reduction::kMean};

  std::printf("A classifier with a bias and Gelu in one formula and then RmsNorm, trained through CrossEntropy\n");
  const bool fell = train(500, 0.05, [&] {
    const Matrix z = x * w0.value;
    const Matrix activated = biased_gelu(z, bias.value);
    const Matrix h = norm(activated, gain.value);

    Matrix d = h * w1.value;  // the logits, and then their gradient
    float loss = 0;
    entropy.forward_and_backward(d, labels, 1, loss, d);
    w1.gradient = h.transpose() * d;
    d = d * w1.value.transpose();
    norm.backward(activated, gain.value, d, d, gain.gradient);
    biased_gelu.backward(z, bias.value, d, d, bias.gradient);
    w0.gradient = x.transpose() * d;

    for (Parameter* parameter : {&w0, &bias, &gain, &w1}) parameter->step(0.02F);
    return loss;
  });
  std::printf("\n");
  return fell;
}

bool recover_markov_chain() {
  constexpr int kStates = 5;
  Matrix chain = uniform(kStates, kStates, 0, 0.1F) + Matrix::Identity(kStates, kStates);
  chain = chain.rowwise().sum().eval().asDiagonal().inverse() * chain;
  const actmath::MatrixPower<float> four_steps{4};
  const Matrix observed = four_steps(chain);

  std::printf("A Markov chain's transition matrix, from its four-step matrix\n");
  Matrix guess = Matrix::Identity(kStates, kStates);
  const bool fell = train(50, 1e-6, [&] {
    const Matrix error = four_steps(guess) - observed;
    Matrix gradient(kStates, kStates);
    four_steps.backward(guess, error, gradient);
    guess -= 0.05F * gradient;
    return error.squaredNorm();
  });
  const float distance = (guess - chain).cwiseAbs().maxCoeff();
  std::printf("  largest error in a probability: %.1e\n", distance);
  return fell && distance < 1e-3F;
}

}  // namespace

int main() {
  std::printf("Instruction set: %s\n\n", actmath::instruction_set());
  const bool network = fit_network();
  const bool classifier = classify_spirals();
  if (recover_markov_chain() && network && classifier) return EXIT_SUCCESS;
  std::printf("A loss did not fall.\n");
  return EXIT_FAILURE;
}
