// libtorch. It writes into a given output where it has such a kernel; elsewhere its autograd runs the backward pass.
#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>

#include <map>

#include "workload.hpp"

namespace bench {

Call with_torch(const Workload& job) {
  constexpr at::ScalarType kTypes[] = {at::kFloat, at::kDouble, at::kHalf, at::kBFloat16};
  const auto tensor = [&](void* data, const Shape& shape) {
    const at::Tensor t = at::from_blob(data, {shape.begin(), shape.end()}, kTypes[static_cast<int>(job.type)]);
    return job.op == "prelu_nhwc" && shape.rank() == 3 ? t.transpose(1, 2) : t;
  };
  at::Tensor x = tensor(job.x, job.shape), w = tensor(job.w, job.w_shape), out = tensor(job.out, job.shape);
  if (job.is_strided()) {
    x = at::from_blob(job.x, x.sizes(), {job.x_strides.begin(), job.x_strides.end()}, x.options());
  }
  const at::Tensor dy = tensor(job.dy, job.shape), dw = tensor(job.dw, job.w_shape), one = at::ones_like(dy);
  const double e = job.parameter;
  const auto n = static_cast<Index>(e);

  const auto keep = [is_checked = job.is_checked](const at::Tensor& to, const at::Tensor& result) {
    if (is_checked) to.copy_(result);
  };
  // The second operand in the buffer of a step.
  const auto second = [&](void* data) {
    return job.is_step() ? tensor(static_cast<float*>(data) + count_of(job.w_shape), job.w_shape) : w;
  };
  at::Tensor bias = second(job.w), dbias = second(job.dw);
  const auto norm = [=] {
    return job.op == "step_layer_norm" ? at::layer_norm(x, w.sizes(), w, bias, kNormEpsilon)
                                       : at::rms_norm(x, w.sizes(), w, kNormEpsilon);
  };
  constexpr double kAlpha = 1.67326319, kGamma = 1.05070102;

#define CALL(expression) [=]() mutable { expression; }
  const std::map<std::string, std::pair<Call, Call>> kernels{
      {"swish", {CALL(at::silu_out(out, x)), CALL(at::silu_backward_out(out, dy, x))}},
      {"elu", {CALL(at::elu_out(out, x)), CALL(at::elu_backward_out(out, dy, 1, 1, 1, false, x))}},
      {"celu", {CALL(at::elu_out(out, x, e, 1, 1 / e)), CALL(at::elu_backward_out(out, dy, e, 1, 1 / e, false, x))}},
      {"selu",
       {CALL(at::elu_out(out, x, kAlpha, kGamma)), CALL(at::elu_backward_out(out, dy, kAlpha, kGamma, 1, false, x))}},
      {"sigmoid", {CALL(at::sigmoid_out(out, x)), CALL(at::sigmoid_backward_out(out, dy, at::sigmoid_out(out, x)))}},
      {"tanh", {CALL(at::tanh_out(out, x)), CALL(at::tanh_backward_out(out, dy, at::tanh_out(out, x)))}},
      {"gelu", {CALL(at::gelu_out(out, x)), CALL(at::gelu_backward_out(out, dy, x))}},
      {"gelu_tanh", {CALL(at::gelu_out(out, x, "tanh")), CALL(at::gelu_backward_out(out, dy, x, "tanh"))}},
      {"relu", {CALL(at::clamp_min_out(out, x, 0)), CALL(at::threshold_backward_out(out, dy, x, 0))}},
      {"leaky_relu", {CALL(at::leaky_relu_out(out, x)), CALL(at::leaky_relu_backward_out(out, dy, x, 0.01, false))}},
      {"softplus", {CALL(at::softplus_out(out, x)), CALL(at::softplus_backward_out(out, dy, x, 1, 20))}},
      {"log_sigmoid", {CALL(at::log_sigmoid_out(out, x)), {}}},
      {"mish", {CALL(at::mish_out(out, x)), CALL(keep(out, at::mish_backward(dy, x)))}},
      {"hard_swish", {CALL(at::hardswish_out(out, x)), CALL(keep(out, at::hardswish_backward(dy, x)))}},
      {"hard_sigmoid", {CALL(at::hardsigmoid_out(out, x)), CALL(at::hardsigmoid_backward_out(out, dy, x))}},
      {"relu6", {CALL(at::hardtanh_out(out, x, 0, 6)), CALL(at::hardtanh_backward_out(out, dy, x, 0, 6))}},
      {"exp", {CALL(at::exp_out(out, x)), CALL(at::exp_out(out, x).mul_(dy))}},
      {"softmax",
       {CALL(at::_softmax_out(out, x, 1, false)),
        CALL(at::_softmax_backward_data_out(out, dy, x, 1, x.scalar_type()))}},
      {"log_softmax",
       {CALL(at::_log_softmax_out(out, x, 1, false)),
        CALL(at::_log_softmax_backward_data_out(out, dy, x, 1, x.scalar_type()))}},
      {"bias_gelu", {CALL(at::gelu_(at::add_out(out, x, w))), {}}},
      {"gelu_derivative", {CALL(at::gelu_backward_out(out, one, x)), {}}},
      {"swiglu", {CALL(at::silu_out(out, x).mul_(w)), {}}},
      {"geglu", {CALL(at::gelu_out(out, x).mul_(w)), {}}},
      {"glu", {CALL(at::sigmoid_out(out, x).mul_(w)), {}}},
      {"pow", {CALL(at::pow_out(out, x, w)), {}}},
      {"pow_scalar", {CALL(at::pow_out(out, x, e)), {}}},
      {"prelu_nchw", {CALL(keep(out, at::prelu(x, w))), {}}},
      {"prelu_nhwc", {CALL(keep(out, at::prelu(x, w))), {}}},
      {"step_layer_norm", {CALL(keep(out, norm())), {}}},
      {"step_rms_norm", {CALL(keep(out, norm())), {}}},
      {"matrix_power", {CALL(at::linalg_matrix_power_out(out, x, n)), {}}}};
  if (!kernels.contains(job.op)) return {};
  const auto& [forward, backward] = kernels.at(job.op);
  if (!job.backward || backward) return job.backward ? backward : forward;

  std::vector<at::Tensor> inputs{x.requires_grad_()};
  if (job.has_w()) inputs.push_back(w.requires_grad_());
  if (job.op == "step_layer_norm") inputs.push_back(bias.requires_grad_());
  const auto graph = [&] {
    if (job.is_step()) return norm();
    if (job.op == "log_sigmoid") return at::log_sigmoid(x);
    if (job.op == "bias_gelu") return at::gelu(x + w);
    if (job.op == "gelu_derivative") return at::gelu_backward(one, x);
    if (job.op == "swiglu") return at::silu(x) * w;
    if (job.op == "geglu") return at::gelu(x) * w;
    if (job.op == "glu") return at::sigmoid(x) * w;
    if (job.op == "pow") return x.pow(w);
    if (job.op == "pow_scalar") return x.pow(e);
    return job.op == "matrix_power" ? at::linalg_matrix_power(x, n) : at::prelu(x, w);
  };
  return [=, y = graph()] {
    const auto gradients = torch::autograd::grad({y}, inputs, {dy}, true);
    keep(out, gradients[0]);
    if (gradients.size() > 1) keep(dw, gradients[1]);
    if (gradients.size() > 2) keep(dbias, gradients[2]);
  };
}

}  // namespace bench
