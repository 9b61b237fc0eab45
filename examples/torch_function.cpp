// SwiGLU as a custom autograd function for libtorch, with double backward, compared with PyTorch's own ops.
#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

#include <actmath/adapters/torch.hpp>
#include <actmath/formula.hpp>
#include <actmath/gated.hpp>
#include <actmath/swish.hpp>
#include <cstdio>
#include <cstdlib>

namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

void on_torch_threads(actmath::Index count, actmath::Task task) {
  at::parallel_for(0, count, 1, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) task(i);
  });
}

// The first half of each row gates the second. Neither half is copied.
at::Tensor gate(const at::Tensor& t) { return t.chunk(2, -1)[0]; }
at::Tensor up(const at::Tensor& t) { return t.chunk(2, -1)[1]; }

constexpr actmath::Swish<float> kSwish;
constexpr actmath::Gated<actmath::Swish<float>> kSwiGlu;

// The backward pass is a function of its own, so that autograd can differentiate it in turn.
struct SwiGluBackward : torch::autograd::Function<SwiGluBackward> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& projection, const at::Tensor& dy) {
    context->save_for_backward({projection, dy});
    at::Tensor gradient = at::empty_like(projection);
    kSwiGlu.backward(gate(projection), up(projection), dy, gate(gradient), up(gradient), on_torch_threads);
    return gradient;
  }

  // The two halves of the gradient are a formula of gate, up and dy, which the library differentiates.
  static variable_list backward(AutogradContext* context, const variable_list& seed) {
    TORCH_CHECK(!at::GradMode::is_enabled(), "SwiGlu has no third derivative");
    const auto gradient = actmath::formula<float>([](auto g, auto u, auto d) {
      return std::tuple{kSwish.derivative(g) * u * d, kSwish(g) * d};
    });
    const variable_list saved = context->get_saved_variables();
    const at::Tensor &projection = saved[0], &dy = saved[1];
    const at::Tensor by_projection = at::empty_like(projection), by_dy = at::empty(dy.sizes(), dy.options());
    gradient.backward(gate(projection), up(projection), dy, gate(seed[0]), up(seed[0]), gate(by_projection),
                      up(by_projection), by_dy, on_torch_threads);
    return {by_projection, by_dy};
  }
};

struct SwiGlu : torch::autograd::Function<SwiGlu> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& projection) {
    context->save_for_backward({projection});
    at::Tensor y = at::empty(projection.chunk(2, -1)[0].sizes(), projection.options());
    kSwiGlu.forward(gate(projection), up(projection), y, on_torch_threads);
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& dy) {
    return {SwiGluBackward::apply(context->get_saved_variables()[0], dy[0])};
  }
};

// y, the gradient of a loss, and the gradient of a penalty on that gradient.
variable_list with_gradients(const at::Tensor& y, const at::Tensor& projection) {
  const at::Tensor gradient = torch::autograd::grad({y.square().sum()}, {projection}, {}, true, true)[0];
  return {y, gradient, torch::autograd::grad({gradient.square().sum()}, {projection})[0]};
}

}  // namespace

int main() {
  at::manual_seed(1);
  const at::Tensor projection = at::randn({8, 64, 2 * 96}).requires_grad_();
  const auto halves = projection.chunk(2, -1);
  const variable_list ours = with_gradients(SwiGlu::apply(projection), projection);
  const variable_list theirs = with_gradients(at::silu(halves[0]) * halves[1], projection);
  const bool agree = std::equal(ours.begin(), ours.end(), theirs.begin(),
                                [](const auto& a, const auto& b) { return at::allclose(a, b, 1e-4, 1e-5); });
  std::printf("values, gradients and second derivatives %s PyTorch's\n", agree ? "match" : "differ from");
  return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
