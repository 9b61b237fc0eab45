// Prints the back end in use, and fails unless it computes.
#include <actmath/relu.hpp>
#include <cstdio>

int main() {
  std::puts(actmath::instruction_set());
  return actmath::Relu<float>{}(Eigen::ArrayXf::LinSpaced(41, -20, 20)).sum() == 210 ? 0 : 1;
}
