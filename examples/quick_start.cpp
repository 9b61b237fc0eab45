#include <actmath/actmath.hpp>
#include <iostream>

int main() {
  const Eigen::MatrixXf x{{-1, 0}, {1, 2}}, dy = Eigen::MatrixXf::Ones(2, 2);
  Eigen::MatrixXf y(2, 2), dx(2, 2);

  const actmath::Swish<float> swish;
  swish.forward(x, y);        // y = x * sigmoid(x)
  swish.backward(x, dy, dx);  // dx = dy * y'
  std::cout << y << "\n\n" << dx << "\n";
}
