// libtorch's tensors as operands, and the ops and formulas along an axis against libtorch's own.
#include <ATen/ATen.h>
#include <ATen/DLConvertor.h>
#include <torch/csrc/autograd/autograd.h>

#include <actmath/adapters/dlpack.hpp>
#include <actmath/adapters/torch.hpp>
#include <actmath/cross_entropy.hpp>
#include <actmath/formula.hpp>
#include <actmath/log_sum_exp.hpp>
#include <actmath/norm.hpp>
#include <actmath/relu.hpp>
#include <actmath/softmax.hpp>

#include "expect.hpp"

namespace {

using actmath::Axis;

void check_operands() {
  const at::Tensor x = at::randn({4, 4}), y = at::full({4, 4}, 9.0F), want = y.clone();
  const actmath::Relu<float> relu;
  relu.forward(x.select(1, 0), y.select(1, 2));
  want.select(1, 2).copy_(x.select(1, 0).relu());
  expect(y.equal(want), "columns of libtorch");
  const at::Tensor narrow = x.to(at::kBFloat16), narrow_y = at::empty_like(narrow);
  actmath::Relu<at::BFloat16>{}.forward(narrow.t(), narrow_y);
  expect(narrow_y.equal(narrow.t().relu()), "bfloat16");
  expect_refusal([&] { relu.forward(narrow, y); }, "holds BFloat16");
  expect_refusal([&] { relu.forward(x.to(at::kMeta), y); }, "not on the CPU");
  expect_refusal([&] { relu.forward(x.to_sparse(), y); }, "not strided");
  expect_refusal([&] { relu.forward(at::_neg_view(x), y); }, "resolve_neg");
  expect_refusal([&] { relu.forward(at::Tensor(), y); }, "undefined");

  DLManagedTensorVersioned* const exported = at::toDLPackVersioned(y.t());
  relu.forward(x, *exported);
  expect(y.t().equal(x.relu()), "a versioned DLPack tensor");
  exported->flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  expect_refusal([&] { relu.forward(x, *exported); }, "read-only");
  ++exported->version.major;
  expect_refusal([&] { relu.forward(*exported, y); }, "major version");
  exported->deleter(exported);
}

void check_autograd() {
  const actmath::Relu<float> relu;
  const at::Tensor x = at::full({3}, -1.0F).requires_grad_(), h = x + 0, square = (h * h).sum();
  expect_refusal([&] { relu.forward(h, at::empty({3})); }, "detach()");
  expect_refusal([&] { relu.forward(x.detach(), h); }, "custom function");
  relu.forward(h.detach(), at::empty({3}));
  expect(torch::autograd::grad({square}, {x}, {}, true)[0].equal(2 * x), "a saved input");
  {
    const at::NoGradGuard no_grad;
    relu.forward(h, h);
  }
  try {
    torch::autograd::grad({square}, {x});
    expect(false, "autograd's refusal of an overwritten value");
  } catch (const c10::Error& error) {
    expect(std::strstr(error.what(), "modified by an inplace operation") != nullptr, error.what());
  }

  const at::Tensor zeros = at::_efficientzerotensor({2, 300}), dx = at::ones({2, 300});
  relu.backward(dx, zeros, dx);
  expect(dx.equal(at::zeros({2, 300})), "a ZeroTensor as dy");
  expect_refusal([&] { relu.forward(dx, zeros); }, "ZeroTensor");

  const at::Tensor inferred = [] {
    const c10::InferenceMode mode;
    return at::ones({3});
  }();
  relu.forward(x.detach(), inferred);
  expect(inferred.equal(at::zeros({3})), "an inference tensor as an output");
}

// `ours(y, dy, dx)` runs both passes.
template <class Ours>
void compare(const char* what, const at::Tensor& x, const at::Tensor& want, const Ours& ours) {
  const at::Tensor dy = at::randn(want.sizes()), y = at::empty(want.sizes()), dx = at::empty(x.sizes());
  {
    const at::NoGradGuard no_grad;
    ours(y, dy, dx);
  }
  expect(at::allclose(y, want, 1e-5, 1e-6) && at::allclose(dx, torch::autograd::grad({want}, {x}, {dy})[0], 1e-4, 1e-5),
         what);
}

void check_ops(std::int64_t n) {
  const at::Tensor x = (3 * at::randn({3, n, n})).requires_grad_(), keep = at::rand({3, 1, n}) < 0.7;
  keep.select(2, 0).fill_(true);
  const auto masked = [&](const at::Tensor& kept) { return x.masked_fill(~kept, -INFINITY); };
  const actmath::Softmax<float> softmax;
  compare("a padded Softmax", x, masked(keep).softmax(-1),
          [&](auto& y, auto& dy, auto& dx) { softmax.forward(x, keep, y), softmax.backward(x, keep, dy, dx); });
  compare("a causal Softmax", x, masked(at::ones({n, n}, at::kBool).tril()).softmax(-1),
          [&](auto& y, auto& dy, auto& dx) {
            softmax.forward(x, actmath::Causal{}, y), softmax.backward_from_output(y, actmath::Causal{}, dy, dx);
          });
  const actmath::LogSumExp<float> log_sum_exp{Axis{1}};
  compare("LogSumExp", x, x.logsumexp(1),
          [&](auto& y, auto& dy, auto& dx) { log_sum_exp.forward(x, y), log_sum_exp.backward(x, dy, dx); });
  const at::Tensor band = at::ones({n, n}, at::kBool).tril().triu(-4), both = band & keep;
  compare(
      "a window with padding", x, masked(both | ~both.any(-1, true)).softmax(-1) * both,
      [&](auto& y, auto& dy, auto& dx) {
        softmax.forward(x, actmath::Causal{0, 5}, keep, y), softmax.backward(x, actmath::Causal{0, 5}, keep, dy, dx);
      });
}

void check_cross_entropy(std::int64_t n) {
  const at::Tensor x = (3 * at::randn({3, n, 7})).requires_grad_(), weights = at::rand({n}) + 0.1;
  const std::pair<actmath::Reduction, at::Reduction::Reduction> reductions[] = {
      {actmath::Reduction::kNone, at::Reduction::None},
      {actmath::Reduction::kSum, at::Reduction::Sum},
      {actmath::Reduction::kMean, at::Reduction::Mean}};
  for (const auto& [ours, theirs] : reductions) {
    for (int choice = 0; choice < 8; ++choice) {
      const double smoothing = (choice & 1) != 0 ? 0.1 : 0;
      const bool is_weighted = (choice & 2) != 0;
      const at::Tensor target =
          at::randint(n, {3, 7}, at::kLong).masked_fill(at::rand({3, 7}) < (choice < 4 ? 0 : 0.3), -100);
      const actmath::CrossEntropy<float> entropy{ours, Axis{1}, smoothing};
      compare("CrossEntropy", x,
              at::cross_entropy_loss(x, target, is_weighted ? weights : at::Tensor(), theirs, -100, smoothing),
              [&](auto& y, auto& dy, auto& dx) {
                if (is_weighted) return entropy.forward_and_backward(x, actmath::weighted(target, weights), dy, y, dx);
                entropy.forward_and_backward(x, target.to(at::kInt), dy, y, dx);
              });
    }
  }
}

void check_norms(std::int64_t n) {
  const at::Tensor x = (3 * at::randn({3, 7, n}) + 1).requires_grad_(), gain = at::randn({n}).requires_grad_(),
                   bias = at::randn({n}).requires_grad_();
  const at::Tensor dgain = at::empty({n}), dbias = at::empty({n});
  const actmath::LayerNorm<float> layer_norm;
  const actmath::RmsNorm<float> rms_norm{Axis{-1}, 1e-6};
  const auto has_gradient = [](const at::Tensor& y, const at::Tensor& dy, const at::Tensor& of, const at::Tensor& got) {
    return at::allclose(got, torch::autograd::grad({y}, {of}, {dy}, true)[0], 1e-4, 1e-5);
  };
  const at::Tensor normed = at::layer_norm(x, {n}, gain, bias, 1e-5), scaled = at::rms_norm(x, {n}, gain, 1e-6);
  compare("LayerNorm", x, normed, [&](auto& y, auto& dy, auto& dx) {
    layer_norm.forward(x, gain, bias, y), layer_norm.backward(x, gain, dy, dx, dgain, dbias);
    expect(has_gradient(normed, dy, gain, dgain) && has_gradient(normed, dy, bias, dbias), "LayerNorm's parameters");
  });
  compare("RMSNorm", x, scaled, [&](auto& y, auto& dy, auto& dx) {
    rms_norm.forward(x, gain, y), rms_norm.backward(x, gain, dy, dx, dgain);
    expect(has_gradient(scaled, dy, gain, dgain), "RMSNorm's gain");
  });
}

}  // namespace

int main() try {
  at::manual_seed(2);
  check_operands(), check_autograd();
  for (const std::int64_t n : {10, 130}) check_ops(n), check_cross_entropy(n), check_norms(n);
  return failures;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
