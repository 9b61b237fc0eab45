// What a framework writes without a library, and the limit that memory sets. Both are built for this machine's CPU.
#include <Eigen/LU>
#include <unsupported/Eigen/SpecialFunctions>

#include "workload.hpp"

namespace bench {
namespace {

template <class T>
using Flat = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>;

template <class T>
Flat<T> flat(void* data, const Shape& shape) {
  return {static_cast<T*>(data), count_of(shape)};
}

// The backward passes keep an intermediate in `out`, as Eigen would otherwise compute it twice.
#define PASSES(name, forward, backward_steps)                                                                 \
  if (job.op == (name)) {                                                                                     \
    return job.backward ? Call([=]() mutable { backward_steps; }) : Call([=]() mutable { out = (forward); }); \
  }

template <class T>
Call elementwise(const Workload& job) {
  auto x = flat<T>(job.x, job.shape), dy = flat<T>(job.dy, job.shape), out = flat<T>(job.out, job.shape);
  auto w = flat<T>(job.w, job.w_shape), dw = flat<T>(job.dw, job.w_shape);
  if (job.has_w() && job.w_shape != job.shape) return {};
  PASSES("swish", x * x.logistic(), (out = x.logistic(), out = dy * out * (1 + x * (1 - out))))
  PASSES("pow", x.pow(w), (out = dy * x.pow(w), dw = out * x.log(), out *= w / x))
  if constexpr (std::is_same_v<T, float>) {
    const auto e = static_cast<T>(job.parameter);
    const auto cdf = 0.5F + 0.5F * (0.70710678F * x).erf();
    const auto pdf = 0.39894228F * (-0.5F * x.square()).exp();
    const auto smooth_step = (x * (1.5957691F + 0.071354816F * x.square())).logistic();
    const auto elu = x.min(0).exp() - 1;
    PASSES("elu", x.max(0) + elu, out = dy * x.min(0).exp())
    PASSES("celu", x.max(0) + e * ((x.min(0) / e).exp() - 1), out = dy * (x.min(0) / e).exp())
    PASSES("selu", 1.050701F * x.max(0) + 1.7580993F * elu,
           (out = 1.7580993F * x.exp(), out = dy * (x > 0).select(1.050701F, out)))
    PASSES("sigmoid", x.logistic(), (out = x.logistic(), out *= dy * (1 - out)))
    PASSES("tanh", x.tanh(), out = dy * (1 - x.tanh().square()))
    PASSES("gelu", x * cdf, out = dy * (cdf + x * pdf))
    PASSES("gelu_tanh", x * smooth_step,
           (out = smooth_step, out *= dy * (1 + x * (1 - out) * (1.5957691F + 0.21406445F * x.square()))))
    PASSES("relu", x.max(0), out = (x > 0).select(dy, 0))
    PASSES("leaky_relu", x.max(0.01F * x), out = (x > 0).select(dy, 0.01F * dy))
    PASSES("softplus", x.max(0) + (-x.abs()).exp().log1p(), out = dy * x.logistic())
    PASSES("log_sigmoid", x.min(0) - (-x.abs()).exp().log1p(), out = dy * (-x).logistic())
    PASSES("hard_swish", x * (x * (1.0F / 6) + 0.5F).max(0).min(1),
           out = dy * (x <= -3).select(0, (x >= 3).select(1, x / 3 + 0.5F)))
    PASSES("relu6", x.max(0).min(6), out = (x > 0 && x < 6).select(dy, 0))
    PASSES("softsign", x / (1 + x.abs()), out = dy / (1 + x.abs()).square())
    PASSES("exp", x.exp(), out = dy * x.exp())
    PASSES("pow_scalar", x.pow(e), out = dy * e * x.pow(e - 1))
    PASSES("swiglu", x * x.logistic() * w, (out = x.logistic(), dw = dy * x * out, out *= dy * w * (1 + x * (1 - out))))
    PASSES("geglu", x * cdf * w, (out = cdf, dw = dy * x * out, out = dy * w * (out + x * pdf)))
    PASSES("glu", x.logistic() * w, (out = x.logistic(), dw = dy * out, out = dw * w * (1 - out)))
    return inline_use(job, false);
  }
  return {};
}

// One image. Its fastest axis runs down the columns.
Call prelu(const Workload& job) {
  const auto grid = [&](void* data) {
    return Eigen::Map<Eigen::ArrayXXf>(static_cast<float*>(data), job.shape[2], job.shape[1]);
  };
  auto x = grid(job.x), dy = grid(job.dy), out = grid(job.out);
  auto w = flat<float>(job.w, job.w_shape), dw = flat<float>(job.dw, job.w_shape);
  PASSES("prelu_nhwc", x.max(0) + x.min(0).colwise() * w,
         (dw = (x.min(0) * dy).rowwise().sum(), out = (x > 0).select(dy, dy.colwise() * w)))
  return [=, backward = job.backward]() mutable {
    for (Index c = 0; c < x.cols(); ++c) {
      if (backward)
        dw[c] = (x.col(c).min(0) * dy.col(c)).sum(), out.col(c) = (x.col(c) > 0).select(dy.col(c), w[c] * dy.col(c));
      if (!backward) out.col(c) = x.col(c).max(0) + w[c] * x.col(c).min(0);
    }
  };
}

// Row by row, along the last axis.
template <class T>
Call softmax(const Workload& job) {
  const auto grid = [&](void* data) {
    return Eigen::Map<Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic>>(static_cast<T*>(data), job.shape[1],
                                                                       job.shape[0]);
  };
  if (job.shape.rank() > 2) return {};
  return [xs = grid(job.x), dys = grid(job.dy), outs = grid(job.out), log = job.op != "softmax",
          backward = job.backward]() mutable {
    for (Index row = 0; row < xs.cols(); ++row) {
      auto x = xs.col(row), dy = dys.col(row), out = outs.col(row);
      if (backward && log) out = dy - x.exp() * dy.sum();
      if (backward && !log) out = x * (dy - (x * dy).sum());
      if (!backward && log) out = x - x.maxCoeff(), out -= std::log(out.exp().sum());
      if (!backward && !log) out = (x - x.maxCoeff()).exp(), out *= 1 / out.sum();
    }
  };
}

// Repeated squaring, with sizes fixed at compile time where Eigen gains from that.
template <class T, int kSize>
Call matrix_power(const Workload& job) {
  using Matrix = Eigen::Matrix<T, kSize, kSize>;
  return [=, m = job.shape[1], n = static_cast<int>(job.parameter)] {
    Matrix base(m, m), power(m, m), spare(m, m);
    for (Index at = 0; at < count_of(job.shape); at += m * m) {
      base = Eigen::Map<Matrix>(static_cast<T*>(job.x) + at, m, m);
      if (n < 0) base = base.inverse().eval();
      power = base;
      for (int bit = std::ilogb(n) - 1; bit >= 0; --bit) {
        spare.noalias() = power * power;
        if ((std::abs(n) >> bit & 1) != 0) {
          power.noalias() = spare * base;
        } else {
          power.swap(spare);
        }
      }
      Eigen::Map<Matrix>(static_cast<T*>(job.out) + at, m, m) = power;
    }
  };
}

template <class T>
Call typed(const Workload& job) {
  if (job.along_axis()) return softmax<T>(job);
  if (job.op != "matrix_power") return elementwise<T>(job);
  if (job.backward) return {};
  const Index m = job.shape[1];
  return (m == 2   ? matrix_power<T, 2>
          : m == 3 ? matrix_power<T, 3>
          : m == 4 ? matrix_power<T, 4>
                   : matrix_power<T, Eigen::Dynamic>)(job);
}

}  // namespace

Call with_eigen(const Workload& job) {
  if (job.is_strided()) return {};
  if (job.op.rfind("prelu", 0) == 0) return prelu(job);
  return job.type == Type::kFloat ? typed<float>(job) : job.type == Type::kDouble ? typed<double>(job) : Call();
}

// Reads and writes the same bytes as the op, with one integer addition in place of its formula.
Call with_copy(const Workload& job) {
  if (job.op == "matrix_power" || job.is_strided()) return {};
  const Shape words{with_type(job.type, [&](auto zero) { return count_of(job.shape) * Index{sizeof zero} / 4; })};
  const auto map = [&](void* data) { return flat<std::uint32_t>(data, words); };
  return [x = map(job.x), w = map(job.w), dy = map(job.dy), out = map(job.out), dw = map(job.dw),
          backward = job.backward, full = job.w_shape == job.shape]() mutable {
    if (backward && full) dw = w + dy;
    if (backward || full) {
      out = x + (backward ? dy : w);
    } else {
      out = x + 1;
    }
  };
}

}  // namespace bench
