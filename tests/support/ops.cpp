// The list of ops, with their bounds. It is compiled once for each ACTMATH_TEST_TYPE.
#include "ops.hpp"

#include <actmath/actmath.hpp>
#include <sstream>

namespace test {
namespace {

constexpr Bounds kSwishBounds{3, 4};
constexpr Bounds kSigmoidBounds{3, 4};
constexpr Bounds kGeluBounds{6, 6};
constexpr Bounds kCorrectlyRounded{0.5, 0.5};
template <class T>
constexpr Bounds kPowBounds{1, std::is_same_v<T, double> ? 4 : 2};

std::string with_parameter(const char* name, double parameter) {
  std::ostringstream text;
  text << name << '(' << parameter << ')';
  return text.str();
}

// A parameter as the op rounds it.
template <class T>
Wider<T> rounded(double parameter) {
  return static_cast<actmath::detail::ComputeOf<T>>(parameter);
}

template <class Functor>
using FromOutputTest = decltype(&Functor::backward_from_output);

template <class Functor, class Definition, class T = typename Functor::Scalar>
Op<T> activation(const std::string& name, Functor f, Bounds bounds, Definition definition) {
  Op<T> op{name, bounds, [=](auto x, auto) { return definition(x); },
           [=](auto& x, auto&, auto& y, Executor run) { f.forward(x, y, run); },
           [=](auto& x, auto&, auto& dy, auto& dx, auto&, Executor run) { f.backward(x, dy, dx, run); }};
  if constexpr (actmath::detail::kDetected<FromOutputTest, Functor>) {
    op.backward_from_output = [=](auto& y, auto& dy, auto& dx, Executor run) {
      f.backward_from_output(y, dy, dx, run);
    };
  }
  return op;
}

template <class Functor, class Definition, class T = typename Functor::Scalar>
Op<T> binary(const std::string& name, Functor f, Bounds bounds, Definition definition, typename Op<T>::Second second) {
  return {name,
          bounds,
          definition,
          [=](auto& x, auto& w, auto& y, Executor run) { f.forward(x, w, y, run); },
          [=](auto& x, auto& w, auto& dy, auto& dx, auto& dw, Executor run) { f.backward(x, w, dy, dx, dw, run); },
          nullptr,
          second,
          second == Op<T>::Second::kExponent};
}

// Its bounds are for |up| = 1, since any other product rounds once more.
template <class Functor, class Definition, class T = typename Functor::Scalar>
Op<T> gated(const std::string& name, Functor f, Bounds bounds, Definition definition) {
  const auto exact = [=](Wider<T> x, Wider<T> up) -> Exact<Wider<T>> {
    const auto at = definition(x);
    return {{at.y.value * up, at.y.scale * std::abs(up)}, {at.dx.value * up, at.dx.scale * std::abs(up)}, at.y};
  };
  return binary(name, actmath::Gated<Functor>{f}, bounds, exact, Op<T>::Second::kUp);
}

}  // namespace

template <class T>
Op<T> Ops<T>::swish(double beta) {
  return activation(with_parameter("Swish", beta), actmath::Swish<T>{beta}, kSwishBounds,
                    [=](auto x) { return exact_swish(x, rounded<T>(beta)); });
}

template <class T>
Op<T> Ops<T>::elu(double alpha) {
  return activation(with_parameter("Elu", alpha), actmath::Elu<T>{alpha}, {2, 3},
                    [=](auto x) { return exact_elu(x, rounded<T>(alpha)); });
}

template <class T>
Op<T> Ops<T>::selu(double alpha, double gamma) {
  return activation("Selu", actmath::Selu<T>{alpha, gamma}, {3, 4},
                    [=](auto x) { return exact_elu(x, rounded<T>(alpha), rounded<T>(gamma)); });
}

template <class T>
Op<T> Ops<T>::celu(double alpha) {
  return activation(with_parameter("Celu", alpha), actmath::Celu<T>{alpha}, {3, 3},
                    [=](auto x) { return exact_elu<Wider<T>>(x, rounded<T>(alpha), 1, rounded<T>(alpha)); });
}

template <class T>
Op<T> Ops<T>::leaky_relu(double alpha) {
  return activation(with_parameter("LeakyRelu", alpha), actmath::LeakyRelu<T>{alpha}, kCorrectlyRounded,
                    [=](auto x) { return exact_prelu(x, rounded<T>(alpha)); });
}

template <class T>
Op<T> Ops<T>::prelu(bool channels_last) {
  const actmath::PRelu<T> f{channels_last ? actmath::Layout::NHWC : actmath::Layout::NCHW};
  return binary("PRelu", f, kCorrectlyRounded, exact_prelu<Wider<T>>, Op<T>::Second::kSlope);
}

template <class T>
Op<T> Ops<T>::pow(double exponent) {
  const actmath::Pow<T> f;
  return {with_parameter("Pow", exponent),
          kPowBounds<T>,
          [=](auto x, auto) { return exact_scalar_pow<Wider<T>>(x, exponent); },
          [=](auto& x, auto&, auto& y, Executor run) { f.forward(x, exponent, y, run); },
          [=](auto& x, auto&, auto& dy, auto& dx, auto&, Executor run) { f.backward(x, exponent, dy, dx, run); },
          [=](auto& y, auto& dy, auto& dx, Executor run) { f.backward_from_output(y, exponent, dy, dx, run); },
          Op<T>::Second::kNone,
          true};
}

template <class T>
Op<T> Ops<T>::pow_tensor(Index axis) {
  return binary("Pow", actmath::Pow<T>{actmath::Axis{axis}}, kPowBounds<T>, exact_pow<Wider<T>>,
                Op<T>::Second::kExponent);
}

template <class T>
const std::vector<Op<T>>& Ops<T>::all() {
  using R = Wider<T>;
  static const std::vector<Op<T>> list{
      swish(1),
      swish(1.702),
      elu(1),
      elu(1.1),
      selu(actmath::Selu<T>::kAlpha, actmath::Selu<T>::kGamma),
      celu(0.7),
      activation("Sigmoid", actmath::Sigmoid<T>{}, kSigmoidBounds, exact_sigmoid<R>),
      activation("Tanh", actmath::Tanh<T>{}, {4, 4}, exact_tanh<R>),
      activation("Gelu", actmath::Gelu<T>{}, kGeluBounds, exact_gelu<R>),
      activation("GeluTanh", actmath::GeluTanh<T>{}, {6, 8}, exact_gelu_tanh<R>),
      activation("Relu", actmath::Relu<T>{}, kCorrectlyRounded, [](R x) { return exact_prelu<R>(x, 0); }),
      leaky_relu(0.01),
      prelu(),
      pow_tensor(),
      pow(2.2),
      pow(2),
      pow(3),
      pow(7),
      pow(-2),
      pow(0.5),
      pow(-0.5),
      gated("SwiGLU", actmath::Swish<T>{}, kSwishBounds, [](R x) { return exact_swish<R>(x, 1); }),
      gated("GeGLU", actmath::Gelu<T>{}, kGeluBounds, exact_gelu<R>),
      gated("GLU", actmath::Sigmoid<T>{}, kSigmoidBounds, exact_sigmoid<R>),
  };
  return list;
}

template <class T>
const Op<T>& Ops<T>::named(const std::string& name) {
  for (const Op<T>& op : all()) {
    if (op.name == name) return op;
  }
  throw std::out_of_range("no op is named " + name);
}

template struct Ops<ACTMATH_TEST_TYPE>;

}  // namespace test
