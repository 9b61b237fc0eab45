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
  const at::Tensor dy = tensor(job.dy, job.shape);
  const double e = job.parameter;
  const auto n = static_cast<Index>(e);

#define CALL(expression) [=]() mutable { expression; }
  const std::map<std::string, std::pair<Call, Call>> kernels{
      {"swish", {CALL(at::silu_out(out, x)), CALL(at::silu_backward_out(out, dy, x))}},
      {"elu", {CALL(at::elu_out(out, x)), CALL(at::elu_backward_out(out, dy, 1, 1, 1, false, x))}},
      {"celu", {CALL(at::elu_out(out, x, e, 1, 1 / e)), CALL(at::elu_backward_out(out, dy, e, 1, 1 / e, false, x))}},
      {"selu",
       {CALL(at::elu_out(out, x, 1.673, 1.051)), CALL(at::elu_backward_out(out, dy, 1.673, 1.051, 1, false, x))}},
      {"sigmoid", {CALL(at::sigmoid_out(out, x)), CALL(at::sigmoid_backward_out(out, dy, at::sigmoid_out(out, x)))}},
      {"tanh", {CALL(at::tanh_out(out, x)), CALL(at::tanh_backward_out(out, dy, at::tanh_out(out, x)))}},
      {"gelu", {CALL(at::gelu_out(out, x)), CALL(at::gelu_backward_out(out, dy, x))}},
      {"gelu_tanh", {CALL(at::gelu_out(out, x, "tanh")), CALL(at::gelu_backward_out(out, dy, x, "tanh"))}},
      {"relu", {CALL(at::clamp_min_out(out, x, 0)), CALL(at::threshold_backward_out(out, dy, x, 0))}},
      {"leaky_relu", {CALL(at::leaky_relu_out(out, x)), CALL(at::leaky_relu_backward_out(out, dy, x, 0.01, false))}},
      {"swiglu", {CALL(at::silu_out(out, x).mul_(w)), {}}},
      {"geglu", {CALL(at::gelu_out(out, x).mul_(w)), {}}},
      {"glu", {CALL(at::sigmoid_out(out, x).mul_(w)), {}}},
      {"pow", {CALL(at::pow_out(out, x, w)), {}}},
      {"pow_scalar", {CALL(at::pow_out(out, x, e)), {}}},
      {"prelu_nchw", {CALL(out = at::prelu(x, w)), {}}},
      {"prelu_nhwc", {CALL(out = at::prelu(x, w)), {}}},
      {"matrix_power", {CALL(at::linalg_matrix_power_out(out, x, n)), {}}}};
  if (!kernels.contains(job.op)) return {};
  const auto& [forward, backward] = kernels.at(job.op);
  if (!job.backward || backward) return job.backward ? backward : forward;

  std::vector<at::Tensor> inputs{x.requires_grad_()};
  if (job.has_w()) inputs.push_back(w.requires_grad_());
  const auto graph = [&] {
    if (job.op == "swiglu") return at::silu(x) * w;
    if (job.op == "geglu") return at::gelu(x) * w;
    if (job.op == "glu") return at::sigmoid(x) * w;
    if (job.op == "pow") return x.pow(w);
    if (job.op == "pow_scalar") return x.pow(e);
    return job.op == "matrix_power" ? at::linalg_matrix_power(x, n) : at::prelu(x, w);
  };
  return [=, y = graph()] { torch::autograd::grad({y}, inputs, {dy}, true); };
}

}  // namespace bench
