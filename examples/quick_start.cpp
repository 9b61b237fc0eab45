#include <actmath/actmath.hpp>
#include <iostream>

int main() {
  // A host's buffers, mapped as a framework's op maps its tensors. Nothing is copied.
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  float input[] = {-1, 0, 1, 2}, output[4];
  const Eigen::Map<const Matrix> x(input, 2, 2);
  Eigen::Map<Matrix> y(output, 2, 2);
  Matrix dy = Matrix::Ones(2, 2), dx(2, 2);

  const actmath::Swish<float> swish;
  swish.forward(x, y);        // y = x * sigmoid(x)
  swish.backward(x, dy, dx);  // dx = dy * y'
  std::cout << y << "\n\n" << dx << "\n\n";

  // Your own formula: one vectorised pass, with its gradients derived.
  const auto biased = actmath::formula<float>([swish](auto v, auto b) { return swish(v + b); });
  Eigen::RowVector2f bias{1, -1}, dbias;
  biased.forward(x, bias, y);
  biased.backward(x, bias, dy, dx, dbias);
  std::cout << dbias << "\n";
}
