// One op, OP, for one type, forward and backward: what include_cost.sh times and neon_estimates.py traces.
// Without OP, it is the file that those costs are added to.
#include <Eigen/Core>

#ifdef OP
#include HEADER

int main(int argc, char** /*argv*/) {
  using Array = Eigen::ArrayXf;
  const Array x = Array::LinSpaced(2048, 0.1F, 4);
  Array out(2048), other(2048);
  const auto op = actmath::OP;
#ifdef SECOND_OP
  argc == 3 ? actmath::SECOND_OP.forward(x, other) : actmath::SECOND_OP.backward(x, x, other);
#endif
#if INPUTS == 1
  argc == 1 ? op.forward(x, out) : op.backward(x, x, out);
#else
  argc == 1 ? op.forward(x, x, out) : op.backward(x, x, x, out, other);
#endif
}
#endif
