// Every op and pass, beside its peers, in elements per second. A name reads op/type/shape/pass/contender.
// The program fails if a peer's answer differs from actmath's, or if a workload lacks actmath or a peer.
#include <benchmark/benchmark.h>

#include <actmath/relu.hpp>
#include <array>
#include <iostream>
#include <map>
#include <random>
#include <sstream>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

std::vector<Workload> workloads() {
  std::vector<Workload> all;
  for (const char* op : {"swish",
                         "elu",
                         "selu",
                         "celu",
                         "sigmoid",
                         "tanh",
                         "gelu",
                         "gelu_tanh",
                         "relu",
                         "leaky_relu",
                         "softplus",
                         "log_sigmoid",
                         "mish",
                         "hard_swish",
                         "hard_sigmoid",
                         "relu6",
                         "softsign",
                         "exp",
                         "fast_gelu",
                         "fast_tanh",
                         "fast_sigmoid",
                         "gelu_derivative",
                         "tanh_of_numbers",
                         "tanh_of_fixed_vectors"}) {
    all.push_back({op});
  }
  for (const char* op : {"swiglu", "geglu", "glu", "pow", "swish_in_unary_expr"})
    all.push_back({op, Type::kFloat, {16384}, {16384}});
  for (const double e : {2.2, 2.0, 7.0, 0.5, -0.5}) all.push_back({"pow_scalar", Type::kFloat, {16384}, {0}, e});
  all.insert(all.end(), {{"pow", Type::kFloat, {64, 256}, {256}},
                         {"prelu_nchw", Type::kFloat, {1, 64, 256}, {64}},
                         {"prelu_nchw", Type::kFloat, {1, 512, 49}, {512}},
                         {"prelu_nhwc", Type::kFloat, {1, 256, 64}, {64}},
                         {"prelu_nhwc", Type::kFloat, {1, 4096, 3}, {3}},
                         {"bias_gelu", Type::kFloat, {16, 1024}, {1024}},
                         {"log_softmax", Type::kFloat, {16, 1000}},
                         {"softmax", Type::kBFloat16, {16, 1024}},
                         {"softmax", Type::kDouble, {8, 1024}},
                         {"softmax", Type::kFloat, {128, 128}, {0}, 1, "masked"},
                         {"swish", Type::kFloat, {16384}, {0}, 1, "masked"},
                         {"swish", Type::kFloat, {128, 128}, {0}, 1, "transposed", {1, 128}},
                         {"swish", Type::kFloat, {4096, 3}, {0}, 1, "padded", {4, 1}},
                         {"swish", Type::kFloat, {16384}, {0}, 1, "every_second", {2}},
                         {"prelu_nchw", Type::kFloat, {1, 4096, 4}, {4096}},
                         {"matrix_power", Type::kFloat, {4096, 4, 4}, {0}, 13, "column_major", {1, 4096, 16384}},
                         {"lstm_of_fixed_vectors", Type::kFloat, {1024, 8}},
                         {"lstm_of_fixed_vectors", Type::kFloat, {256, 32}},
                         {"swish", Type::kFloat, {1}},
                         {"swish", Type::kFloat, {8}},
                         {"swish", Type::kFloat, {64}},
                         {"swish", Type::kFloat, {1 << 24}},
                         {"swish", Type::kDouble, {8192}},
                         {"pow", Type::kDouble, {8192}, {8192}},
                         {"swish", Type::kHalf},
                         {"swish", Type::kBFloat16},
                         {"elu", Type::kBFloat16}});
  all.insert(all.end(), {{"step_dyt", Type::kFloat, {64, 256}, {256}},
                         {"step_snake", Type::kFloat, {16, 1024}, {16}},
                         {"step_lstm", Type::kFloat, {16, 256}},
                         {"step_lstm", Type::kFloat, {1, 32}},
                         {"step_lstm", Type::kFloat, {1, 8}},
                         {"step_logistic_loss", Type::kFloat, {16, 1024}},
                         {"step_adamw", Type::kFloat, {16, 1024}},
                         {"step_causal_softmax", Type::kFloat, {128, 128}},
                         {"step_causal_softmax", Type::kFloat, {1024, 1024}},
                         {"step_window_softmax", Type::kFloat, {1024, 1024}},
                         {"step_padded_softmax", Type::kFloat, {128, 128}},
                         {"step_layer_norm", Type::kFloat, {64, 768}, {768}},
                         {"step_layer_norm", Type::kFloat, {512, 64}, {64}},
                         {"step_layer_norm", Type::kFloat, {1, 288}, {288}},
                         {"step_rms_norm", Type::kFloat, {64, 768}, {768}},
                         {"step_rms_norm", Type::kFloat, {1, 288}, {288}},
                         {"step_log_sum_exp", Type::kFloat, {16, 1024}},
                         {"step_cross_entropy", Type::kFloat, {16, 1024}, {16}},
                         {"step_cross_entropy", Type::kFloat, {1600, 10}, {1600}}});
  for (const Shape& shape : {Shape{16, 1024}, {1600, 10}, {1, 12}, {1, 128256}, {1, 21, 784}})
    all.push_back({"softmax", Type::kFloat, shape});
  for (const Index m : {2, 3, 4, 6, 8, 11, 12, 16, 17, 24, 32, 48, 64, 100, 128, 256, 512}) {
    for (const Type type : {Type::kFloat, Type::kDouble}) {
      all.push_back({"matrix_power", type, {std::max<Index>(1, 65536 / (m * m)), m, m}, {0}, 13});
    }
  }
  for (const Index m : {4, 64}) all.push_back({"matrix_power", Type::kDouble, {65536 / (m * m), m, m}, {0}, -3});
  return all;
}

std::string name_of(const Workload& job) {
  static constexpr const char* kTypes[] = {"float", "double", "half", "bfloat16"};
  std::ostringstream name;
  const auto print = [&](const Shape& shape) {
    for (int axis = 0; axis < shape.rank(); ++axis) name << (axis > 0 ? "x" : "") << shape[axis];
  };
  name << job.op;
  if (job.parameter != 1) name << '(' << job.parameter << ')';
  name << '/' << kTypes[static_cast<int>(job.type)] << '/';
  print(job.shape);
  if (job.has_w() && job.w_shape != job.shape && !job.is_step()) name << ',', print(job.w_shape);
  if (!job.input.empty()) name << ',' << job.input;
  name << (job.backward ? "/backward" : "/forward");
  return name.str();
}

// Operands start on cache lines, at different places within a page, since equal ones slow loads down.
class Operands {
 public:
  explicit Operands(Workload& job) : copies_(job.is_step() ? kStepOperands : 1) {
    std::mt19937 engine(1);
    std::normal_distribution<float> normal;
    const Index m = job.shape[job.shape.rank() - 1];
    const bool positive = job.op.rfind("pow", 0) == 0 || job.op == "step_adamw";
    const auto noise = [&](Index /*i*/) { return normal(engine); };
    job.x = make(job.type, {count_of(job.shape) * (job.is_strided() ? 2 : 1)}, [&](Index i) {
      const Index element = job.is_strided() ? i / job.shape[0] : i;
      if (job.op == "matrix_power")
        return (element / m % m == element % m ? 1.0F : 0.0F) + noise(i) / static_cast<float>(10 * m);
      if (job.along_axis() && job.backward) return (job.op == "log_softmax" ? -5 : 0.01F) * std::exp(noise(i) / 2);
      if (job.input == "masked" && noise(i) < 0) return -1e9F;
      return positive ? std::exp(noise(i)) : 2 * noise(i);
    });
    job.w = make(job.type, job.w_shape, [&](Index i) { return job.is_step() ? std::exp(noise(i) / 4) : noise(i); });
    job.dy = make(job.type, job.shape, noise);
    job.out = make(job.type, job.shape, noise);
    job.dw = make(job.type, job.w_shape, noise);
  }

 private:
  struct alignas(4096) Page {
    char bytes[4096];
  };

  template <class Value>
  void* make(Type type, const Shape& shape, const Value& value) {
    return with_type(type, [&](auto zero) -> void* {
      using T = decltype(zero);
      const Index count = copies_ * count_of(shape);
      auto& pages = memory_.emplace_back(static_cast<std::size_t>(count) * sizeof(T) / sizeof(Page) + 2);
      T* const data = reinterpret_cast<T*>(pages[0].bytes + 640 * memory_.size());
      for (Index i = 0; i < count; ++i) data[i] = T(value(i));
      return data;
    });
  }

  Index copies_;
  std::vector<std::vector<Page>> memory_;
};

using Contender = Call (*)(const Workload&);

// A peer's own op stands against its fast form.
Call prepare(Contender contender, Workload job) {
  if (job.is_step() && contender == with_actmath) return step_with_actmath(job);
  if (job.is_step() && contender == with_eigen) return step_with_eigen(job);
  if (job.is_step() && contender == with_copy) return {};
  if (contender != with_actmath && job.op.rfind("fast_", 0) == 0) job.op.erase(0, 5);
  return contender(job);
}

// What one call leaves in out and dw.
std::array<Eigen::ArrayXd, 2> answer_of(Contender contender, Workload job) {
  job.is_checked = true;
  const Operands operands(job);
  prepare(contender, job)();
  const auto read = [&](void* data, const Shape& shape) {
    return with_type(job.type, [&](auto zero) -> Eigen::ArrayXd {
      using T = decltype(zero);
      return Eigen::ArrayX<T>::Map(static_cast<T*>(data), count_of(shape) * (job.is_step() ? kStepOperands : 1))
          .template cast<double>();
    });
  };
  return {read(job.out, job.shape), read(job.dw, job.w_shape)};
}

// The peers keep fewer digits than actmath, so an element's error counts against itself and the mean magnitude.
bool agrees_with_actmath(Contender contender, const Workload& job) {
  const double tolerance = job.type == Type::kFloat || job.type == Type::kDouble ? 1e-4 : 2e-2;
  const auto ours = answer_of(with_actmath, job), theirs = answer_of(contender, job);
  return std::equal(ours.begin(), ours.end(), theirs.begin(), [&](const auto& a, const auto& b) {
    return a.size() == 0 || ((a - b).abs() <= tolerance * (a.abs() + a.abs().mean())).all();
  });
}

std::map<std::pair<std::string, Contender>, bool> agreements;

void measure(benchmark::State& state, Workload job, Contender contender) {
  const auto [agreement, is_new] = agreements.try_emplace({name_of(job), contender}, true);
  if (is_new && contender != with_actmath && contender != with_copy)
    agreement->second = agrees_with_actmath(contender, job);
  if (!agreement->second) return state.SkipWithError("its answer differs from actmath's");
  const Operands operands(job);
  const Call call = prepare(contender, job);
  call();
  while (state.KeepRunning()) call();
  state.SetItemsProcessed(state.iterations() * count_of(job.shape));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const std::pair<const char*, bench::Contender> contenders[] = {
      {"actmath", bench::with_actmath},
      {"eigen", bench::with_eigen},
      {"eigen_no_flags", bench::with_eigen_no_flags},
      {"copy", bench::with_copy},
#ifdef ACTMATH_BENCH_ONEDNN
      {"onednn", bench::with_onednn},
#endif
#ifdef ACTMATH_BENCH_ONNXRUNTIME
      {"onnxruntime", bench::with_onnxruntime},
#endif
#ifdef ACTMATH_BENCH_XSMM
      {"xsmm", bench::with_xsmm},
#endif
#ifdef ACTMATH_BENCH_TORCH
      {"torch", bench::with_torch},
#endif
  };
  for (bench::Workload job : bench::workloads()) {
    bool has_actmath = false;
    bool has_peer = false;
    for (const bool backward : {false, true}) {
      job.backward = backward;
      bench::Workload filled = job;
      const bench::Operands operands(filled);
      if (!bench::prepare(bench::with_actmath, filled)) continue;
      has_actmath = true;
      for (const auto& [name, contender] : contenders) {
        if (!bench::prepare(contender, filled)) continue;
        has_peer = has_peer || (contender != bench::with_actmath && contender != bench::with_copy);
        benchmark::RegisterBenchmark((bench::name_of(job) + "/" + name).c_str(), bench::measure, job, contender);
      }
    }
    if (!has_peer) {
      std::cerr << bench::name_of(job) << (has_actmath ? " has no peer\n" : " has no call of actmath\n");
      return 1;
    }
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::AddCustomContext("instruction_set", actmath::instruction_set());
  benchmark::RunSpecifiedBenchmarks();
  return std::all_of(bench::agreements.begin(), bench::agreements.end(), [](const auto& line) { return line.second; })
             ? 0
             : 1;
}
