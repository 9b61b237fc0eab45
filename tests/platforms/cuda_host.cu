// The headers in the host code of a CUDA source. It needs no GPU.
#include <actmath/actmath.hpp>
#include <cstdio>

__global__ void unrelated_kernel(float* x) { *x += 1; }

// nvcc can hang on a lambda in a function with such a directive.
float with_using_directive() {
  using namespace actmath;
  const auto sum = formula<float>([](auto v, auto s) { return v + s; });
  const auto kept = formula<float, float, bool>([](auto v, auto keep) { return v * keep; });
  return kept(sum(1.0F, 2.0F), true);
}

int main() {
  const Eigen::ArrayXf x = Eigen::ArrayXf::LinSpaced(101, 0, 10);
  const actmath::Swish<float> swish;
  const auto twice = actmath::formula<float>([swish](auto a, auto b) { return swish(a) + swish(b); });
  Eigen::ArrayXf dx(101), dw(1);
  twice.backward(x, x.head(1), x, dx, dw);
  const Eigen::MatrixXf diagonal = 2 * Eigen::MatrixXf::Identity(20, 20);
  const Eigen::Array<Eigen::half, Eigen::Dynamic, 1> halves = x.cast<Eigen::half>();
  const bool right[] = {std::abs(swish(1.0F) - 0.7310586F) < 1e-6F,
                        with_using_directive() == 3,
                        swish(x)[10] == swish(x[10]),
                        std::abs(dw[0] - 252.5F) < 1e-3F,
                        std::abs(actmath::Softmax<float>{}(x).sum() - 1) < 1e-6F,
                        std::abs(actmath::Pow<float>{}(x, 2.5)[40] - 32) < 1e-4F,
                        static_cast<float>(actmath::Relu6<Eigen::half>{}(halves)[100]) == 6,
                        actmath::MatrixPower<float>{-2}(diagonal).sum() == 5};
  for (const bool holds : right) {
    if (!holds) return 1;
  }
  std::printf("back end: %s\n", actmath::instruction_set());
}
