// oneDNN. Its primitives are made outside the timed call.
#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "workload.hpp"

namespace bench {

Call with_onednn(const Workload& job) try {
  if (job.is_strided()) return {};
  using dnnl::algorithm;
  using dnnl::memory;
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  static const dnnl::stream stream(engine);
  struct Eltwise {
    algorithm kind;
    float alpha, beta;
  };
  const std::unordered_map<std::string, Eltwise> eltwise{
      {"swish", {algorithm::eltwise_swish, 1, 0}},
      {"elu", {algorithm::eltwise_elu, 1, 0}},
      {"sigmoid", {algorithm::eltwise_logistic, 0, 0}},
      {"tanh", {algorithm::eltwise_tanh, 0, 0}},
      {"gelu", {algorithm::eltwise_gelu_erf, 0, 0}},
      {"gelu_tanh", {algorithm::eltwise_gelu_tanh, 0, 0}},
      {"relu", {algorithm::eltwise_relu, 0, 0}},
      {"leaky_relu", {algorithm::eltwise_relu, 0.01F, 0}},
      {"softplus", {algorithm::eltwise_soft_relu, 1, 0}},
      {"log_sigmoid", {algorithm::eltwise_soft_relu, -1, 0}},
      {"mish", {algorithm::eltwise_mish, 0, 0}},
      {"hard_swish", {algorithm::eltwise_hardswish, 1.0F / 6, 0.5F}},
      {"hard_sigmoid", {algorithm::eltwise_hardsigmoid, 1.0F / 6, 0.5F}},
      {"relu6", {algorithm::eltwise_clip_v2, 0, 6}},
      {"exp", {algorithm::eltwise_exp, 0, 0}},
      {"pow_scalar", {algorithm::eltwise_pow, 1, static_cast<float>(job.parameter)}}};
  constexpr memory::data_type kTypes[] = {memory::data_type::f32, memory::data_type::f64, memory::data_type::f16,
                                          memory::data_type::bf16};
  const auto type = kTypes[static_cast<int>(job.type)];
  constexpr auto kTraining = dnnl::prop_kind::forward_training;

  memory::desc data({count_of(job.shape)}, type, memory::format_tag::a);
  std::unordered_map<int, memory> arguments;
  dnnl::primitive primitive;
  if (const auto found = eltwise.find(job.op); found != eltwise.end()) {
    const auto [kind, alpha, beta] = found->second;
    const dnnl::eltwise_forward::primitive_desc forward(engine, kTraining, kind, data, data, alpha, beta);
    primitive = dnnl::eltwise_forward(forward);
    if (job.backward) primitive = dnnl::eltwise_backward({engine, kind, data, data, data, alpha, beta, forward});
  } else if (job.along_axis() && !job.is_step()) {
    const auto kind = job.op == "softmax" ? algorithm::softmax_accurate : algorithm::softmax_log;
    data = memory::desc({job.shape.begin(), job.shape.end()}, type,
                        job.shape.rank() == 2 ? memory::format_tag::ab : memory::format_tag::abc);
    const dnnl::softmax_forward::primitive_desc forward(engine, kTraining, kind, data, data, 1);
    primitive = dnnl::softmax_forward(forward);
    if (job.backward) primitive = dnnl::softmax_backward({engine, kind, data, data, data, 1, forward});
  } else if (job.op.rfind("prelu", 0) == 0) {
    const auto layout = job.op == "prelu_nchw" ? memory::format_tag::ncw : memory::format_tag::nwc;
    data = memory::desc({1, job.w_shape[0], count_of(job.shape) / job.w_shape[0]}, type, layout);
    const memory::desc slopes({1, job.w_shape[0], 1}, type, layout);
    const dnnl::prelu_forward::primitive_desc forward(engine, kTraining, data, slopes, data);
    primitive = dnnl::prelu_forward(forward);
    if (job.backward) primitive = dnnl::prelu_backward({engine, data, slopes, data, slopes, data, forward});
    arguments[DNNL_ARG_WEIGHTS] = {slopes, engine, job.w};
    if (job.backward) arguments[DNNL_ARG_DIFF_WEIGHTS] = {slopes, engine, job.dw};
  } else {
    return {};
  }
  arguments[job.backward && job.along_axis() ? DNNL_ARG_DST : DNNL_ARG_SRC] = {data, engine, job.x};
  arguments[job.backward ? DNNL_ARG_DIFF_SRC : DNNL_ARG_DST] = {data, engine, job.out};
  if (job.backward) arguments[DNNL_ARG_DIFF_DST] = {data, engine, job.dy};
  return [=] { primitive.execute(stream, arguments); };
} catch (const dnnl::error& error) {
  if (error.status != dnnl_unimplemented) throw;
  return {};
}

}  // namespace bench
