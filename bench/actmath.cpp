// actmath, built without instruction-set flags.
#include <actmath/actmath.hpp>

#include "workload.hpp"

namespace bench {
namespace {

template <class T>
struct Views {
  const Workload& job;
  actmath::View<T> x{static_cast<T*>(job.x), job.shape};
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
    if (job.op == "pow_scalar") return v.unary(am::Pow<T>{}, job.parameter);
    if (job.op == "swiglu") return v.binary(am::Gated<am::Swish<T>>{});
    if (job.op == "geglu") return v.binary(am::Gated<am::Gelu<T>>{});
    if (job.op == "glu") return v.binary(am::Gated<am::Sigmoid<T>>{});
    if (job.op == "prelu_nchw") return v.binary(am::PRelu<T>{am::Layout::NCHW});
    if (job.op == "prelu_nhwc") return v.binary(am::PRelu<T>{am::Layout::NHWC});
  }
  throw std::invalid_argument("no benchmark of " + job.op + " in this type");
}

}  // namespace

Call with_actmath(const Workload& job) {
  return with_type(job.type, [&](auto zero) { return typed<decltype(zero)>(job); });
}

}  // namespace bench
