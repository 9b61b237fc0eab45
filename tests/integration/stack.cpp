// Measures the stack that the hungriest calls take, by painting a thread's stack first. Fails past 64 KB.
#include <pthread.h>

#include <actmath/actmath.hpp>
#include <algorithm>
#include <cstdio>
#include <vector>

namespace {

using Matrix = Eigen::MatrixXf;

#ifdef __EMSCRIPTEN__
// The whole program has a stack of 64 KB, and the runtime stops it if that overflows.
template <class Call>
bool fits(const char* name, Call call) {
  call();
  return std::puts(name) >= 0;
}
#else
template <class Call>
bool fits(const char* name, Call call) {
  constexpr unsigned char kPaint = 0xa5;
  std::vector<unsigned char> stack(1U << 20U, kPaint);
  struct Job {
    Call* call;
    const void* top;
  } job{&call, nullptr};
  const auto run = [](void* pointer) -> void* {
    auto* const its = static_cast<Job*>(pointer);
    its->top = __builtin_frame_address(0);
    (*its->call)();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_t thread{};
  if (pthread_attr_init(&attributes) != 0 || pthread_attr_setstack(&attributes, stack.data(), stack.size()) != 0 ||
      pthread_create(&thread, &attributes, run, &job) != 0 || pthread_join(thread, nullptr) != 0)
    return false;
  const auto* const deepest =
      &*std::find_if(stack.begin(), stack.end(), [](unsigned char byte) { return byte != kPaint; });
  const auto used = static_cast<const unsigned char*>(job.top) - deepest;
  std::printf("%s: %td bytes\n", name, used);
  return used > 0 && used <= 65536;
}
#endif

template <int kTimes, class Value>
auto repeated(const Value& y) {
  if constexpr (kTimes == 0) {
    return y;
  } else {
    return repeated<kTimes - 1>(y + 0.1 * sqrt(y));
  }
}

}  // namespace

int main() {
  Matrix x = Matrix::Random(70, 300), y = x, z = x, w = x;
  Eigen::RowVectorXf bias = x.row(0), dbias = bias;
  const bool kept[] = {true, false, true, true, true};
  const actmath::View<const bool> keep(kept, 5);
  Eigen::VectorXf loss(70);
  const std::vector<int> targets(70, 3);
  const actmath::Softmax<float> softmax;
  // These are static, since under Emscripten this function's frame counts too.
  static const auto cell = actmath::formula<float>([](auto i, auto f, auto g, auto o, auto c) {
    const auto next = sigmoid(f) * c + sigmoid(i) * tanh(g);
    return std::tuple{sigmoid(o) * tanh(next), next};
  });
  static const auto longest = actmath::formula<float>([](auto v) { return -repeated<32>(v); });
  static const auto widest = actmath::formula<float>(
      [](auto a, auto b, auto c, auto d, auto e, auto f, auto g, auto h, auto i, auto j, auto k, auto l) {
        return std::tuple{repeated<29>(a * b) + c, d * e * f, g * h * i, j * k * l};
      });
  static const auto norm = actmath::formula<float>([](auto v, auto gain, auto offset) {
    const auto centred = v - mean(v);
    return centred * rsqrt(mean(centred * centred) + 1e-5) * gain + offset;
  });
  static const auto gated =
      actmath::formula<double>([](auto v, auto s, auto u, auto r) { return actmath::Gelu<double>{}(v + s) * u + r; });
  Eigen::MatrixXd wide = x.cast<double>(), turned = wide.transpose(), dv = wide, du = turned, dr = wide;
  Eigen::RowVectorXd shift = wide.row(0), dshift = shift;
  const bool results[] = {
      fits("a gated Gelu in double",
           [&] {
             gated.backward(wide, shift, turned.transpose(), wide, turned.transpose(), actmath::add_to(dv), dshift,
                            actmath::add_to(du.transpose()), dr);
           }),
      fits("LayerNorm backward", [&] { actmath::LayerNorm<float>{}.backward(x, bias, x, y, dbias, loss[0]); }),
      fits("a norm as a formula", [&] { norm.backward(x, bias, 1, x, y, dbias, loss[0]); }),
      fits("twelve inputs",
           [&] {
             widest.backward(x, bias, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, x, x, x, x, y, dbias, loss[0], loss[1], loss[2],
                             loss[3], loss[4], loss[5], loss[6], loss[7], loss[8], loss[9]);
           }),
      fits("99 steps backward", [&] { longest.backward(x.row(0), x.row(1), y.row(0)); }),
      fits("Softmax of ten", [&] { softmax.forward(bias.head(10), dbias.head(10)); }),
      fits("Softmax backward", [&] { softmax.backward(x, actmath::Causal{3}, x, actmath::add_to(y)); }),
      fits("CrossEntropy", [&] { actmath::CrossEntropy<float>{}.forward_and_backward(x, targets, 1, loss, y); }),
      fits("the mean of CrossEntropy in double",
           [&] {
             actmath::CrossEntropy<double>{actmath::Reduction::kMean, actmath::Axis{1}, 0.1}.forward_and_backward(
                 wide, targets, 1, shift[0], dv);
           }),
      fits("a masked Softmax",
           [&] {
             actmath::LogSoftmax<float>{}.backward(x.topLeftCorner(17, 5), keep, x.topLeftCorner(17, 5),
                                                   actmath::add_to(y.topLeftCorner(17, 5)));
           }),
      fits("Pow backward", [&] { actmath::Pow<float>{}.backward(x, bias, x, y, dbias); }),
      fits("a formula backward", [&] { cell.backward(x, bias, x, x, 1, x, x, y, dbias, z, w, loss[0]); })};
  return std::count(std::begin(results), std::end(results), false) == 0 ? 0 : 1;
}
