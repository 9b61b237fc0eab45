// Whole steps of a network as Eigen expressions, built for this machine's CPU. They go row by row where that keeps the
// intermediates in the cache, and allocate nothing.
#include <array>

#include "workload.hpp"

namespace bench {
namespace {

using Row = Eigen::Map<Eigen::ArrayXf>;

struct Buffer {
  float* data;
  Index rows, cols;

  [[nodiscard]] Row operator[](Index k) const { return {data + k * rows * cols, rows * cols}; }
  [[nodiscard]] Row row(Index i, Index k = 0) const { return {data + (k * rows + i) * cols, cols}; }
};

struct Step {
  const Workload job;
  const Index rows = job.shape[0], cols = job.shape[1];
  const Buffer x = buffer(job.x), w = buffer(job.w), dy = buffer(job.dy), out = buffer(job.out), dw = buffer(job.dw);
  const bool causal = job.op != "step_padded_softmax";
  const Index window = job.op == "step_window_softmax" ? kWindow : cols;
  std::array<Eigen::ArrayXf, 5> spare{};

  [[nodiscard]] Buffer buffer(void* data) const { return {static_cast<float*>(data), rows, cols}; }

  void dyt() {
    const float alpha = *w.data;
    if (job.backward) *dw.data = 0, dw.row(1) = 0, dw.row(2) = 0;
    for (Index i = 0; i < rows; ++i) {
      if (!job.backward) {
        out.row(i) = w.row(1) * (alpha * x.row(i)).tanh() + w.row(2);
        continue;
      }
      auto& t = spare[0] = (alpha * x.row(i)).tanh();
      dw.row(1) += dy.row(i) * t, dw.row(2) += dy.row(i);
      t = dy.row(i) * w.row(1) * (1 - t.square());
      *dw.data += (t * x.row(i)).sum(), out.row(i) = alpha * t;
    }
  }

  void snake() {
    for (Index i = 0; i < rows; ++i) {
      const float alpha = w.data[i], inverse = 1 / alpha;
      if (!job.backward) {
        out.row(i) = x.row(i) + inverse * (alpha * x.row(i)).sin().square();
        continue;
      }
      const auto& twice = spare[0] = (2 * alpha * x.row(i)).sin();
      dw.data[i] = inverse * (dy.row(i) * (x.row(i) * twice - inverse * (alpha * x.row(i)).sin().square())).sum();
      out.row(i) = dy.row(i) * (1 + twice);
    }
  }

  void lstm() {
    auto& [i, f, g, o, t] = spare;
    if (!job.backward) {
      out[1] = x[1].logistic() * x[4] + x[0].logistic() * x[2].tanh();
      out[0] = x[3].logistic() * out[1].tanh();
      return;
    }
    for (Index r = 0; r < rows; ++r) {
      i = x.row(r, 0).logistic(), f = x.row(r, 1).logistic(), g = x.row(r, 2).tanh(), o = x.row(r, 3).logistic();
      t = (f * x.row(r, 4) + i * g).tanh();
      out.row(r, 3) = dy.row(r) * t * o * (1 - o);
      t = dy.row(r, 1) + dy.row(r) * o * (1 - t.square());
      out.row(r, 0) = t * g * i * (1 - i), out.row(r, 1) = t * x.row(r, 4) * f * (1 - f);
      out.row(r, 2) = t * i * (1 - g.square()), out.row(r, 4) = t * f;
    }
  }

  void logistic_loss() const {
    if (job.backward) out[0] = kLossWeight * (x[0].logistic() - x[1]);
    if (!job.backward) *out.data = (x[0].max(0) + (-x[0].abs()).exp().log1p() - x[0] * x[1]).sum();
  }

  void adamw() const {
    out[1] = 0.9F * x[2] + 0.1F * x[1];
    out[2] = 0.999F * x[3] + 0.001F * x[1].square();
    out[0] = 0.9999F * x[0] - 0.01F * out[1] / (out[2].sqrt() + 1e-8F);
  }

  // LayerNorm, or without kCentres RMSNorm, with the backward pass derived by hand.
  template <bool kCentres>
  void norm() const {
    if (job.backward) dw.row(0) = 0;
    if (job.backward && kCentres) dw.row(1) = 0;
    for (Index i = 0; i < rows; ++i) {
      const float mean = kCentres ? x.row(i).mean() : 0;
      const float factor = 1 / std::sqrt((x.row(i) - mean).square().mean() + kNormEpsilon);
      const auto unit = (x.row(i) - mean) * factor;
      const auto dunit = dy.row(i) * w.row(0);
      if (!job.backward) {
        kCentres ? out.row(i) = unit * w.row(0) + w.row(1) : out.row(i) = unit * w.row(0);
        continue;
      }
      out.row(i) = factor * (dunit - (kCentres ? dunit.mean() : 0) - unit * (dunit * unit).mean());
      dw.row(0) += dy.row(i) * unit;
      if (kCentres) dw.row(1) += dy.row(i);
    }
  }

  // Each row works on the part that it keeps, which a mask of any other pattern would not allow.
  void masked_softmax() const {
    for (Index i = 0; i < rows; ++i) {
      const Index end = causal ? i + 1 : kept_columns(cols), first = std::max<Index>(end - window, 0),
                  kept = end - first;
      const Row in(x.row(i).data() + first, kept), seed(dy.row(i).data() + first, kept);
      Row y(out.row(i).data() + first, kept);
      if (job.backward) y = in * (seed - (in * seed).sum());
      if (!job.backward) y = (in - in.maxCoeff()).exp(), y *= 1 / y.sum();
      out.row(i).head(first) = 0, out.row(i).tail(cols - end) = 0;
    }
  }

  // Of row i. With a weight, it also writes that much of the row's Softmax.
  [[nodiscard]] float log_sum_exp(Index i, float weight) const {
    const float largest = x.row(i).maxCoeff();
    if (!job.backward) return largest + std::log((x.row(i) - largest).exp().sum());
    const float sum = (out.row(i) = (x.row(i) - largest).exp()).sum();
    out.row(i) *= weight / sum;
    return largest + std::log(sum);
  }

  void log_sum_exps() const {
    for (Index i = 0; i < rows; ++i) {
      const float y = log_sum_exp(i, dy.data[i]);
      if (!job.backward) out.data[i] = y;
    }
  }

  void cross_entropy() const {
    for (Index i = 0; i < rows; ++i) {
      dw.data[i] = log_sum_exp(i, kLossWeight) - x.row(i)[class_of(i, cols)];
      if (job.backward) out.row(i)[class_of(i, cols)] -= kLossWeight;
    }
  }
};

}  // namespace

Call step_with_eigen(const Workload& job) {
  const auto call = [&](auto member) -> Call { return [member, step = Step{job}]() mutable { (step.*member)(); }; };
  if (job.op == "step_dyt") return call(&Step::dyt);
  if (job.op == "step_snake") return call(&Step::snake);
  if (job.op == "step_lstm") return call(&Step::lstm);
  if (job.op == "step_logistic_loss") return call(&Step::logistic_loss);
  if (job.op == "step_adamw") return call(&Step::adamw);
  if (job.op == "step_layer_norm") return call(&Step::norm<true>);
  if (job.op == "step_rms_norm") return call(&Step::norm<false>);
  if (job.op == "step_log_sum_exp") return call(&Step::log_sum_exps);
  if (job.op == "step_cross_entropy") return call(&Step::cross_entropy);
  return job.along_axis() ? call(&Step::masked_softmax) : Call{};
}

}  // namespace bench
