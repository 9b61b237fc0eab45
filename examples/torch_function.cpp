// SwiGLU as a custom autograd function for libtorch, compared with PyTorch's own ops.
#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

#include <actmath/gated.hpp>
#include <actmath/swish.hpp>
#include <cstdio>
#include <cstdlib>

namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

actmath::View<float> view(const at::Tensor& t) { return {t.data_ptr<float>(), t.sizes(), t.strides()}; }

void on_torch_threads(actmath::Index count, actmath::Task task) {
  at::parallel_for(0, count, 1, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) task(i);
  });
}

// The first half of each row gates the second. Neither half is copied.
struct SwiGlu : torch::autograd::Function<SwiGlu> {
  static constexpr actmath::Gated<actmath::Swish<float>> kOp{};

  static at::Tensor forward(AutogradContext* context, const at::Tensor& projection) {
    context->save_for_backward({projection});
    const auto halves = projection.chunk(2, -1);
    at::Tensor y = at::empty(halves[0].sizes(), projection.options());
    kOp.forward(view(halves[0]), view(halves[1]), view(y), on_torch_threads);
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& dy) {
    const at::Tensor projection = context->get_saved_variables()[0];
    const at::Tensor gradient = at::empty_like(projection);
    const auto halves = projection.chunk(2, -1);
    const auto gradients = gradient.chunk(2, -1);
    kOp.backward(view(halves[0]), view(halves[1]), view(dy[0]), view(gradients[0]), view(gradients[1]),
                 on_torch_threads);
    return {gradient};
  }
};

}  // namespace

int main() {
  at::manual_seed(1);
  const at::Tensor projection = at::randn({8, 64, 2 * 96}).requires_grad_();
  const at::Tensor ours = SwiGlu::apply(projection);
  const auto halves = projection.chunk(2, -1);
  const at::Tensor theirs = at::silu(halves[0]) * halves[1];
  const auto gradient = [&](const at::Tensor& y) { return torch::autograd::grad({y.sum()}, {projection})[0]; };

  const bool agree =
      at::allclose(ours, theirs, 1e-5, 1e-6) && at::allclose(gradient(ours), gradient(theirs), 1e-5, 1e-6);
  std::printf("values and gradients %s PyTorch's\n", agree ? "match" : "differ from");
  return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
