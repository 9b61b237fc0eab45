// actmath, built without instruction-set flags.
#include <actmath/actmath.hpp>

#include "workload.hpp"

namespace bench {
namespace {

template <class T>
struct Views {
  const Workload& job;
  actmath::View<T> x = job.is_strided() ? actmath::View<T>(static_cast<T*>(job.x), job.shape, job.x_strides)
                                        : actmath::View<T>(static_cast<T*>(job.x), job.shape);
  actmath::View<T> dy{static_cast<T*>(job.dy), job.shape};
  actmath::View<T> out{static_cast<T*>(job.out), job.shape};
  actmath::View<T> w{static_cast<T*>(job.w), job.w_shape};
  actmath::View<T> dw{static_cast<T*>(job.dw), job.w_shape};

  template <class Op, class... Scalar>
  [[nodiscard]] Call unary(Op op, Scalar... e) const {
    const actmath::View<const T> in = x, seed = dy;
    if (job.backward) return [=, dx = actmath::Grad<T>(out)] { op.backward(in, e..., seed, dx); };
    return [=, y = out] { op.forward(in, e..., y); };
  }

  // The backward pass takes x for the output.
  template <class Op>
  [[nodiscard]] Call from_output(Op op) const {
    if (!job.backward) return unary(op);
    return [op, *this] { op.backward_from_output(x, dy, out); };
  }

  template <class Op>
  [[nodiscard]] Call binary(Op op) const {
    if (job.backward) return [op, *this] { op.backward(x, w, dy, out, dw); };
    return [op, *this] { op.forward(x, w, out); };
  }
};

template <class T>
Call typed(const Workload& job) {
  namespace am = actmath;
  const Views<T> v{job};
  if (job.op == "swish") return v.unary(am::Swish<T>{});
  if (job.op == "elu") return v.unary(am::Elu<T>{});
  if (job.op == "softmax") return v.from_output(am::Softmax<T>{am::Axis{1}});
  if constexpr (std::is_floating_point_v<T>) {
    if (job.op == "pow") return v.binary(am::Pow<T>{});
    if (job.op == "matrix_power") return v.unary(am::MatrixPower<T>{static_cast<Index>(job.parameter)});
  }
  if constexpr (std::is_same_v<T, float>) {
    if (job.op == "selu") return v.unary(am::Selu<T>{});
    if (job.op == "celu") return v.unary(am::Celu<T>{});
    if (job.op == "sigmoid") return v.unary(am::Sigmoid<T>{});
    if (job.op == "tanh") return v.unary(am::Tanh<T>{});
    if (job.op == "gelu") return v.unary(am::Gelu<T>{});
    if (job.op == "gelu_tanh") return v.unary(am::GeluTanh<T>{});
    if (job.op == "relu") return v.unary(am::Relu<T>{});
    if (job.op == "leaky_relu") return v.unary(am::LeakyRelu<T>{});
    if (job.op == "softplus") return v.unary(am::Softplus<T>{});
    if (job.op == "log_sigmoid") return v.unary(am::LogSigmoid<T>{});
    if (job.op == "mish") return v.unary(am::Mish<T>{});
    if (job.op == "hard_swish") return v.unary(am::HardSwish<T>{});
    if (job.op == "hard_sigmoid") return v.unary(am::HardSigmoid<T>{1.0 / 6});
    if (job.op == "relu6") return v.unary(am::Relu6<T>{});
    if (job.op == "softsign") return v.unary(am::Softsign<T>{});
    if (job.op == "exp") return v.unary(am::Exp<T>{});
    if (job.op == "fast_gelu") return v.unary(am::fast::Gelu<T>{});
    if (job.op == "fast_tanh") return v.unary(am::fast::Tanh<T>{});
    if (job.op == "fast_sigmoid") return v.unary(am::fast::Sigmoid<T>{});
    if (job.op == "log_softmax") return v.from_output(am::LogSoftmax<T>{am::Axis{1}});
    if (job.op == "bias_gelu") return v.binary(am::formula<T>([](auto x, auto b) { return am::Gelu<T>{}(x + b); }));
    if (job.op == "gelu_derivative") return v.unary(am::formula<T>([](auto x) { return am::Gelu<T>{}.derivative(x); }));
    if (job.op == "pow_scalar") return v.unary(am::Pow<T>{}, job.parameter);
    if (job.op == "swiglu") return v.binary(am::Gated<am::Swish<T>>{});
    if (job.op == "geglu") return v.binary(am::Gated<am::Gelu<T>>{});
    if (job.op == "glu") return v.binary(am::Gated<am::Sigmoid<T>>{});
    if (job.op == "prelu_nchw") return v.binary(am::PRelu<T>{am::Layout::NCHW});
    if (job.op == "prelu_nhwc") return v.binary(am::PRelu<T>{am::Layout::NHWC});
  }
  return inline_use(job, true);
}

}  // namespace

Call with_actmath(const Workload& job) {
  return with_type(job.type, [&](auto zero) { return typed<decltype(zero)>(job); });
}

}  // namespace bench
