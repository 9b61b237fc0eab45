// Each case must fail to compile, with the words that follow its number. Case 0 must compile.
#include <actmath/fast.hpp>
#include <actmath/formula.hpp>
#include <actmath/pow.hpp>
#include <actmath/relu.hpp>

void misuse(Eigen::MatrixXf& f, [[maybe_unused]] Eigen::MatrixXd& d, [[maybe_unused]] const Eigen::MatrixXf& fixed) {
  const actmath::Relu<float> op;
#if CASE == 1  // scalar type is not the op's
  op.forward(d, f);
#elif CASE == 2   // an output must not be const
  op.backward(f, f, fixed);
#elif CASE == 3   // must not be a temporary
  op.forward(f, Eigen::MatrixXf(f));
#elif CASE == 4   // has no storage
  op.forward(f + f, f);
#elif CASE == 5   // scalar type is not the op's
  d = op(d * d);
#elif CASE == 6   // no matching
  actmath::Pow<float>{2};
#elif CASE == 7   // a formula may use
  f = actmath::formula<float>([](auto x) { return x * std::sin(x); })(f);
#elif CASE == 8   // a formula may use
  f = actmath::formula<float>([](auto x) { return actmath::Relu<double>{}(x); })(f);
#elif CASE == 9   // a formula may use
  f = actmath::formula<float>([](auto x) { return x > 0 ? x : x; })(f);
#elif CASE == 10  // one to four
  static_cast<void>(actmath::formula<float>([](auto a, auto, auto, auto, auto) { return a; }));
#elif CASE == 11  // float and the 16-bit types
  static_cast<void>(actmath::fast::Gelu<double>{});
#else
  op.forward(f, f);
#endif
}
