// ONNX Runtime, on a model of one node whose operands are bound outside the timed call. It has only forward passes.
#include <onnxruntime_cxx_api.h>

#include <map>
#include <memory>

#include "workload.hpp"

namespace bench {

Call with_onnxruntime(const Workload& job) {
  static const std::map<std::string, const char*> nodes{{"elu", "Elu"},
                                                        {"selu", "Selu"},
                                                        {"celu", "Celu"},
                                                        {"sigmoid", "Sigmoid"},
                                                        {"tanh", "Tanh"},
                                                        {"gelu", "Gelu"},
                                                        {"gelu_tanh", "FastGelu"},
                                                        {"swish", "QuickGelu"},
                                                        {"bias_gelu", "BiasGelu"},
                                                        {"relu", "Relu"},
                                                        {"leaky_relu", "LeakyRelu"},
                                                        {"softplus", "Softplus"},
                                                        {"softsign", "Softsign"},
                                                        {"hard_sigmoid", "HardSigmoid"},
                                                        {"exp", "Exp"},
                                                        {"pow", "Pow"},
                                                        {"softmax", "Softmax"},
                                                        {"log_softmax", "LogSoftmax"}};
  if (job.backward || job.type != Type::kFloat || job.is_strided() || nodes.count(job.op) == 0) return {};
  static const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  const bool contributed = job.op == "swish" || job.op == "gelu_tanh" || job.op == "bias_gelu";

  std::vector<Ort::ValueInfo> inputs, outputs;
  std::vector<std::string> names;
  std::vector<Ort::Value> values;
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU);
  const auto add = [&](std::vector<Ort::ValueInfo>& to, const char* name, void* data, const Shape& shape) {
    const std::vector<std::int64_t> extents(shape.begin(), shape.end());
    const Ort::TensorTypeAndShapeInfo tensor(ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, extents);
    to.emplace_back(name, Ort::TypeInfo::CreateTensorInfo(tensor.GetConst()).GetConst());
    if (&to == &inputs) names.emplace_back(name);
    values.push_back(Ort::Value::CreateTensor(
        memory, static_cast<float*>(data), static_cast<std::size_t>(count_of(shape)), extents.data(), extents.size()));
  };
  add(inputs, "x", job.x, job.shape);
  if (job.has_w()) add(inputs, "w", job.w, job.w_shape);
  add(outputs, "y", job.out, job.shape);

  std::vector<Ort::OpAttr> attributes;
  const float alpha = job.op == "swish" ? 1 : 1.0F / 6;
  const std::int64_t axis = 1;
  if (job.op == "swish" || job.op == "hard_sigmoid") attributes.emplace_back("alpha", &alpha, 1, ORT_OP_ATTR_FLOAT);
  if (job.along_axis()) attributes.emplace_back("axis", &axis, 1, ORT_OP_ATTR_INT);
  Ort::Node node(nodes.at(job.op), contributed ? "com.microsoft" : "", "node", names, {"y"}, attributes);
  Ort::Graph graph;
  graph.SetInputs(inputs), graph.SetOutputs(outputs), graph.AddNode(node);
  Ort::Model model({{"", 20}, {"com.microsoft", 1}});
  model.AddGraph(graph);

  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  const auto session = std::make_shared<Ort::Session>(environment, model, options);
  const auto binding = std::make_shared<Ort::IoBinding>(*session);
  for (std::size_t i = 0; i < names.size(); ++i) binding->BindInput(names[i].c_str(), values[i]);
  binding->BindOutput("y", values.back());
  return [binding, session] { session->Run(Ort::RunOptions(nullptr), *binding); };
}

}  // namespace bench
