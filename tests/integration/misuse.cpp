// Each case must fail to compile, with the words that follow its number. Case 0 must compile.
#include <actmath/fast.hpp>
#include <actmath/formula.hpp>
#include <actmath/pow.hpp>
#include <actmath/relu.hpp>
#include <actmath/softmax.hpp>

// It has a stride, and nothing says in which unit or along which axis.
struct Strided {
  [[nodiscard]] float* data() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] int stride() const;
};

template <int kTimes, class Value>
auto repeated(const Value& y) {
  if constexpr (kTimes == 0) {
    return y;
  } else {
    return repeated<kTimes - 1>(y + 0.1 * tanh(y));
  }
}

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
#elif CASE == 10  // one to twelve
  actmath::formula<float>([](auto a, auto, auto, auto, auto, auto, auto, auto, auto, auto, auto, auto, auto) {
    return a;
  }).forward(f, f);
#elif CASE == 11  // float and the 16-bit types
  static_cast<void>(actmath::fast::Gelu<double>{});
#elif CASE == 12  // ViewTraits
  op.forward(Strided{}, f);
#elif CASE == 13  // cannot be assigned to
  f = actmath::formula<float>([](auto x) { return x += 1; })(f);
#elif CASE == 14  // wrong number of operands
  actmath::formula<float>([](auto a, auto b) { return a + b; }).forward(f, f);
#elif CASE == 15  // wrong number of operands
  actmath::formula<float>([](auto x) { return x; }).backward(f, f, f, f);
#elif CASE == 16  // bool or std::uint8_t
  actmath::formula<float, int>([](auto x) { return x; }).forward(f, f);
#elif CASE == 17  // a mask has no gradient
  actmath::formula<float, float, bool>([](auto x, auto keep) { return x * keep; }).backward(f, true, f, f, f);
#elif CASE == 18  // wrap the repeated step
  f = actmath::formula<float>([](auto x) { return repeated<40>(x); })(f);
#elif CASE == 19  // tan
  f = actmath::formula<float>([](auto x) { return tan(x); })(f);
#elif CASE == 20  // at most eight reductions
  actmath::formula<float>([](auto x) {
    return sum(x * sum(x * sum(x * sum(x * sum(x * sum(x * sum(x * sum(x * sum(x)))))))));
  }).forward(f, f);
#elif CASE == 21  // needs whole rows
  f(0, 0) = actmath::formula<float>([](auto x) { return x - mean(x); })(1.0F);
#elif CASE == 22  // needs whole rows
  f(0, 0) = f.unaryExpr(actmath::formula<float>([](auto x) { return x - mean(x); }))(0, 0);
#elif CASE == 23  // is no activation
  static_cast<void>(actmath::Gated{actmath::formula<float>([](auto x) { return x - mean(x); })});
#elif CASE == 24  // cannot stand inside a formula
  actmath::formula<float>([](auto x) { return actmath::Softmax<float>{}(x * 2); }).forward(f, f);
#elif CASE == 25  // not as a std::pair
  actmath::formula<float>([](auto x) { return std::pair{x, x * x}; }).forward(f, f, f);
#elif CASE == 26  // a braced operand needs its type
  op.backward(f, f, actmath::add_to({f.data(), f.size()}));
#elif CASE == 27  // wrong number of operands
  actmath::formula<float>([](auto a, auto b) { return a + b; }).forward({f.data(), 4}, {f.data(), 4});
#elif CASE == 28  // wrong number of operands
  actmath::formula<float>([](auto a, auto b) { return a + b; }).backward(f, f, f, f, {f.data(), 4}, actmath::skip);
#elif CASE == 29  // a formula may use
  f = actmath::formula<float>([](auto x) { return actmath::Pow<double>{}(x, 3); })(f);
#else
  op.forward(f, f);
#endif
}
