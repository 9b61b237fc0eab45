// Whole steps of a network by actmath, built without instruction-set flags.
#include <actmath/actmath.hpp>

#include "workload.hpp"

namespace bench {
namespace {

namespace am = actmath;

// The k-th operand in one of the workload's buffers. Each call makes its views anew, as a user's does.
struct Buffer {
  float* data;
  Index rows, cols;

  [[nodiscard]] am::View<float> operator[](Index k) const { return {data + k * rows * cols, {rows, cols}}; }
  [[nodiscard]] am::View<float> vector(Index k, Index size) const { return {data + k * size, size}; }
};

template <class Forward, class Backward>
Call either(const Workload& job, const Forward& forward, const Backward& backward) {
  return job.backward ? Call(backward) : Call(forward);
}

}  // namespace

Call step_with_actmath(const Workload& job) {
  const Index rows = job.shape[0], cols = job.shape[1];
  const auto buffer = [&](void* data) { return Buffer{static_cast<float*>(data), rows, cols}; };
  const Buffer x = buffer(job.x), w = buffer(job.w), dy = buffer(job.dy), out = buffer(job.out), dw = buffer(job.dw);

  if (job.op == "step_dyt") {
    const auto dyt = am::formula<float>([](auto v, auto a, auto gain, auto bias) { return gain * tanh(a * v) + bias; });
    return either(
        job, [=] { dyt.forward(x[0], *w.data, w.vector(1, cols), w.vector(2, cols), out[0]); },
        [=] {
          dyt.backward(x[0], *w.data, w.vector(1, cols), w.vector(2, cols), dy[0], out[0], *dw.data, dw.vector(1, cols),
                       dw.vector(2, cols));
        });
  }
  if (job.op == "step_snake") {
    const auto snake = am::formula<float>([](auto v, auto a) {
      const auto wave = sin(a * v);
      return v + wave * wave / a;
    });
    const auto alpha = am::along(am::Axis{0}, w.vector(0, rows));
    return either(
        job, [=] { snake.forward(x[0], alpha, out[0]); },
        [=] { snake.backward(x[0], alpha, dy[0], out[0], dw.vector(0, rows)); });
  }
  if (job.op == "step_lstm") {
    const auto cell = am::formula<float>([](auto i, auto f, auto g, auto o, auto c) {
      const auto next = sigmoid(f) * c + sigmoid(i) * tanh(g);
      return std::tuple{sigmoid(o) * tanh(next), next};
    });
    return either(
        job, [=] { cell.forward(x[0], x[1], x[2], x[3], x[4], out[0], out[1]); },
        [=] { cell.backward(x[0], x[1], x[2], x[3], x[4], dy[0], dy[1], out[0], out[1], out[2], out[3], out[4]); });
  }
  if (job.op == "step_logistic_loss") {
    const auto loss = am::formula<float>([](auto v, auto t) { return am::Softplus<float>{}(v)-v * t; });
    return either(
        job, [=] { loss.forward(x[0], x[1], am::sum_to(*out.data)); },
        [=] { loss.backward(x[0], x[1], kLossWeight, out[0], am::skip); });
  }
  if (job.op == "step_adamw") {
    const auto adamw = am::formula<float>([](auto p, auto g, auto m, auto v) {
      const auto mean = 0.9 * m + 0.1 * g;
      const auto variance = 0.999 * v + 0.001 * g * g;
      return std::tuple{0.9999 * p - 0.01 * mean / (sqrt(variance) + 1e-8), mean, variance};
    });
    return either(
        job, [=] { adamw.forward(x[0], x[1], x[2], x[3], out[0], out[1], out[2]); }, nullptr);
  }
  if (job.op == "step_layer_norm") {
    const am::LayerNorm<float> norm{am::Axis{-1}, kNormEpsilon};
    return either(
        job, [=] { norm.forward(x[0], w.vector(0, cols), w.vector(1, cols), out[0]); },
        [=] { norm.backward(x[0], w.vector(0, cols), dy[0], out[0], dw.vector(0, cols), dw.vector(1, cols)); });
  }
  if (job.op == "step_rms_norm") {
    const am::RmsNorm<float> norm{am::Axis{-1}, kNormEpsilon};
    return either(
        job, [=] { norm.forward(x[0], w.vector(0, cols), out[0]); },
        [=] { norm.backward(x[0], w.vector(0, cols), dy[0], out[0], dw.vector(0, cols)); });
  }

  const am::Softmax<float> softmax;
  if (job.op == "step_causal_softmax" || job.op == "step_window_softmax") {
    const am::Causal causal = job.op == "step_causal_softmax" ? am::Causal{} : am::Causal{0, kWindow};
    return either(
        job, [=] { softmax.forward(x[0], causal, out[0]); },
        [=] { softmax.backward_from_output(x[0], causal, dy[0], out[0]); });
  }
  if (job.op == "step_padded_softmax") {
    const Eigen::RowVectorX<bool> keep =
        Eigen::RowVectorX<bool>::NullaryExpr(cols, [&](Index j) { return j < kept_columns(cols); });
    return either(
        job, [=] { softmax.forward(x[0], keep, out[0]); },
        [=] { softmax.backward_from_output(x[0], keep, dy[0], out[0]); });
  }
  if (job.op == "step_log_sum_exp") {
    const am::LogSumExp<float> op;
    return either(
        job, [=] { op.forward(x[0], out.vector(0, rows)); }, [=] { op.backward(x[0], dy.vector(0, rows), out[0]); });
  }
  if (job.op != "step_cross_entropy") return {};
  const am::CrossEntropy<float> entropy;
  const Eigen::VectorXi target = Eigen::VectorXi::NullaryExpr(rows, [&](Index i) { return class_of(i, cols); });
  return either(
      job, [=] { entropy.forward(x[0], target, dw.vector(0, rows)); },
      [=] { entropy.forward_and_backward(x[0], target, kLossWeight, dw.vector(0, rows), out[0]); });
}

}  // namespace bench
