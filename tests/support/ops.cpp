// The list of ops, with their definitions. It is compiled once for each ACTMATH_TEST_TYPE.
#include "ops.hpp"

#include <actmath/actmath.hpp>
#include <sstream>

namespace test {
namespace {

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

// Thirteen elements are a whole register and a part of one, on most back ends.
template <class T, class Call>
void by_fixed_vectors(const std::vector<T>& x, std::vector<T>& y, const Call& call) {
  using Vector = Eigen::Array<T, 13, 1>;
  for (std::size_t next = 0; next < x.size(); next += 13) {
    const std::size_t first = std::min(next, x.size() - 13);
    Vector::Map(&y[first]) = call(Vector::Map(&x[first]));
  }
}

template <class Functor, class T = typename Functor::Scalar>
void add_ways(Op<T>& op, const Functor& f) {
  using Values = std::vector<T>;
  using Array = Eigen::Array<T, Eigen::Dynamic, 1>;
  op.ways.push_back({"unaryExpr", false, [=](const Values& x, Values& y) {
                       const auto size = static_cast<Eigen::Index>(x.size());
                       Array::Map(y.data(), size) = Array::Map(x.data(), size).unaryExpr(f);
                     }});
  op.ways.push_back(
      {"number", false, [=](const Values& x, Values& y) { std::transform(x.begin(), x.end(), y.begin(), f); }});
  if constexpr (std::is_floating_point_v<T>) {
    op.ways.push_back({"number", true, [=](const Values& x, Values& y) {
                         std::transform(x.begin(), x.end(), y.begin(), [&](T value) { return f.derivative(value); });
                       }});
    op.ways.push_back({"fixed vector", false, [=](const Values& x, Values& y) { by_fixed_vectors(x, y, f); }});

    // One formula for both, since each takes seconds to compile.
    const auto either = [=] {
      return actmath::formula<T>([&](auto x, auto order) { return select(order == 0, f(x), f.derivative(x)); });
    };
    static constexpr T kOrders[] = {0, 1};
    for (const T& order : kOrders) {
      op.ways.push_back({"formula", order == 1, [=, &order](const Values& x, Values& y) {
                           either().forward(x, {&order, {}}, y);
                         }});
      (order == 0 ? op.backward_in_formula : op.second_backward) = [=, &order](auto& x, auto& dy, auto& dx) {
        either().backward(x, {&order, {}}, dy, dx, actmath::skip);
      };
    }
  }
}

template <class Functor, class Definition, class T = typename Functor::Scalar>
Op<T> activation(const std::string& name, Functor f, Definition definition, Bounds bounds = Functor::kBounds) {
  Op<T> op{name, bounds, [=](auto x, auto) { return definition(x); },
           [=](auto& x, auto&, auto& y, Executor run) { f.forward(x, y, run); },
           [=](auto& x, auto&, auto& dy, auto& dx, auto&, Executor run) { f.backward(x, dy, dx, run); }};
  op.is_activation = true;
  if constexpr (!kBrief || std::is_same_v<Functor, actmath::Gelu<T>> || std::is_same_v<Functor, actmath::Relu<T>>) {
    add_ways(op, f);
  }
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
Op<T> gated(const std::string& name, Functor f, Definition definition) {
  const auto exact = [=](Wider<T> x, Wider<T> up) -> Exact<Wider<T>> {
    const auto at = definition(x);
    return {{at.y.value * up, at.y.scale * std::abs(up)}, {at.dx.value * up, at.dx.scale * std::abs(up)}, at.y};
  };
  return binary(name, actmath::Gated<Functor>{f}, Functor::kBounds, exact, Op<T>::Second::kUp);
}

// A fast op's errors count against 1, or the value if that is larger.
template <class Definition>
auto against_one(Definition definition) {
  return [=](double x) {
    Exact<double> at = definition(x);
    at.y = {at.y.value, 1}, at.dx = {at.dx.value, 1};
    return at;
  };
}

template <class T>
std::vector<Op<T>> with_fast_ops(std::vector<Op<T>> list) {
  if constexpr (!std::is_same_v<T, double>) {
    list.push_back(activation("fast::Gelu", actmath::fast::Gelu<T>{}, against_one(exact_gelu<double>)));
    list.push_back(activation("fast::Tanh", actmath::fast::Tanh<T>{}, against_one(exact_tanh<double>)));
    list.push_back(activation("fast::Sigmoid", actmath::fast::Sigmoid<T>{}, against_one(exact_sigmoid<double>)));
  }
  return list;
}

}  // namespace

template <class T>
Op<T> Ops<T>::swish(double beta) {
  return activation(with_parameter("Swish", beta), actmath::Swish<T>{beta},
                    [=](auto x) { return exact_swish(x, rounded<T>(beta)); });
}

template <class T>
Op<T> Ops<T>::elu(double alpha) {
  return activation(with_parameter("Elu", alpha), actmath::Elu<T>{alpha},
                    [=](auto x) { return exact_elu(x, rounded<T>(alpha)); });
}

template <class T>
Op<T> Ops<T>::selu(double alpha, double gamma) {
  return activation("Selu", actmath::Selu<T>{alpha, gamma},
                    [=](auto x) { return exact_elu(x, rounded<T>(alpha), rounded<T>(gamma)); });
}

template <class T>
Op<T> Ops<T>::celu(double alpha) {
  return activation(with_parameter("Celu", alpha), actmath::Celu<T>{alpha},
                    [=](auto x) { return exact_elu<Wider<T>>(x, rounded<T>(alpha), 1, rounded<T>(alpha)); });
}

template <class T>
Op<T> Ops<T>::leaky_relu(double alpha) {
  return activation(with_parameter("LeakyRelu", alpha), actmath::LeakyRelu<T>{alpha},
                    [=](auto x) { return exact_prelu(x, rounded<T>(alpha)); });
}

template <class T>
Op<T> Ops<T>::softplus(double beta) {
  return activation(
      with_parameter("Softplus", beta), actmath::Softplus<T>{beta},
      [=](auto x) { return exact_softplus(x, rounded<T>(beta)); },
      beta == 1 ? actmath::LogSigmoid<T>::kBounds : actmath::Softplus<T>::kBounds);
}

template <class T>
Op<T> Ops<T>::hard_sigmoid(double alpha, double beta) {
  return activation(with_parameter("HardSigmoid", alpha), actmath::HardSigmoid<T>{alpha, beta}, [=](auto x) {
    return exact_hard_sigmoid<actmath::detail::ComputeOf<T>>(x, rounded<T>(alpha), rounded<T>(beta));
  });
}

template <class T>
Op<T> Ops<T>::clip(double low, double high) {
  return activation("Clip", actmath::Clip<T>{low, high},
                    [=](auto x) { return exact_clip(x, rounded<T>(low), rounded<T>(high)); });
}

template <class T>
Op<T> Ops<T>::prelu(bool channels_last) {
  const actmath::PRelu<T> f{channels_last ? actmath::Layout::NHWC : actmath::Layout::NCHW};
  return binary("PRelu", f, actmath::PRelu<T>::kBounds, exact_prelu<Wider<T>>, Op<T>::Second::kSlope);
}

template <class T>
Op<T> Ops<T>::pow(double exponent) {
  const actmath::Pow<T> f;
  Op<T> op{with_parameter("Pow", exponent),
           actmath::Pow<T>::kBounds,
           [=](auto x, auto) { return exact_scalar_pow<Wider<T>>(x, exponent); },
           [=](auto& x, auto&, auto& y, Executor run) { f.forward(x, exponent, y, run); },
           [=](auto& x, auto&, auto& dy, auto& dx, auto&, Executor run) { f.backward(x, exponent, dy, dx, run); },
           [=](auto& y, auto& dy, auto& dx, Executor run) { f.backward_from_output(y, exponent, dy, dx, run); },
           Op<T>::Second::kNone,
           true};
  op.inverts = std::fmod(exponent, 2) != 0;
  return op;
}

template <class T>
Op<T> Ops<T>::pow_tensor(Index axis) {
  const auto f = axis == -1 ? actmath::Pow<T>{} : actmath::Pow<T>{actmath::Axis{axis}};
  return binary("Pow", f, actmath::Pow<T>::kBounds, exact_pow<Wider<T>>, Op<T>::Second::kExponent);
}

template <class T>
const std::vector<Op<T>>& Ops<T>::all() {
  using R = Wider<T>;
  if constexpr (kBrief && sizeof(T) == 2) {
    static const std::vector<Op<T>> list{swish(1), prelu(), pow_tensor()};
    return list;
  } else {
    static const std::vector<Op<T>> list = with_fast_ops<T>({
        swish(1),
        swish(1.702),
        elu(1),
        elu(1.1),
        selu(actmath::Selu<T>::kAlpha, actmath::Selu<T>::kGamma),
        celu(0.7),
        celu(-0.7),
        activation("Sigmoid", actmath::Sigmoid<T>{}, exact_sigmoid<R>),
        activation("Tanh", actmath::Tanh<T>{}, exact_tanh<R>),
        activation("Gelu", actmath::Gelu<T>{}, exact_gelu<R>),
        activation("GeluTanh", actmath::GeluTanh<T>{}, exact_gelu_tanh<R>),
        activation("Relu", actmath::Relu<T>{}, [](R x) { return exact_prelu<R>(x, 0); }),
        leaky_relu(0.01),
        activation("Relu6", actmath::Relu6<T>{}, [](R x) { return exact_clip<R>(x, 0, 6); }),
        clip(-1.25, 2.5),
        hard_sigmoid(0.2),
        activation("HardSwish", actmath::HardSwish<T>{}, exact_hard_swish<R>),
        softplus(1),
        softplus(1.7),
        activation("LogSigmoid", actmath::LogSigmoid<T>{}, [](R x) { return exact_softplus<R>(x, -1); }),
        activation("Mish", actmath::Mish<T>{}, exact_mish<R>),
        activation("Softsign", actmath::Softsign<T>{}, exact_softsign<R>),
        activation("Exp", actmath::Exp<T>{}, exact_exp<R>),
        prelu(),
        pow_tensor(),
        pow(2.2),
        pow(2),
        pow(3),
        pow(7),
        pow(-2),
        pow(0.5),
        pow(-0.5),
        gated("SwiGLU", actmath::Swish<T>{}, [](R x) { return exact_swish<R>(x, 1); }),
        gated("GeGLU", actmath::Gelu<T>{}, exact_gelu<R>),
        gated("ReGLU", actmath::Relu<T>{}, [](R x) { return exact_prelu<R>(x, 0); }),
        gated("GLU", actmath::Sigmoid<T>{}, exact_sigmoid<R>),
    });
    return list;
  }
}

template <class T>
const Op<T>& Ops<T>::named(std::string_view name) {
  for (const Op<T>& op : all()) {
    if (op.name == name) return op;
  }
  throw std::out_of_range("no op is named " + std::string(name));
}

#if defined(ACTMATH_TEST_BRIEF) && defined(ACTMATH_TEST_16_BIT)
template const Op<ACTMATH_TEST_TYPE>& Ops<ACTMATH_TEST_TYPE>::named(std::string_view);
template const std::vector<Op<ACTMATH_TEST_TYPE>>& Ops<ACTMATH_TEST_TYPE>::all();
template Op<ACTMATH_TEST_TYPE> Ops<ACTMATH_TEST_TYPE>::prelu(bool);
template Op<ACTMATH_TEST_TYPE> Ops<ACTMATH_TEST_TYPE>::pow_tensor(Index);
#else
template struct Ops<ACTMATH_TEST_TYPE>;
#endif

}  // namespace test
