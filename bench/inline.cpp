// Ops inside the user's own code, beside the lines that they replace. Both are built for this machine's CPU.
#include <actmath/swish.hpp>
#include <actmath/tanh.hpp>

#include "workload.hpp"

namespace bench {
namespace {

using Flat = Eigen::Map<Eigen::ArrayXf>;
using Vector = Eigen::Array<float, 16, 1>;

// Each element waits for the one before it, as in a filter with feedback.
template <class F>
Call by_numbers(const Flat& x, Flat y, F f) {
  return [=]() mutable {
    float state = 0;
    for (Index i = 0; i < x.size(); ++i) y[i] = state = f(x[i] + state / 2);
  };
}

template <class F>
Call by_vectors(const Flat& x, Flat y, F f) {
  return [=]() mutable {
    Vector state = Vector::Zero();
    for (Index i = 0; i < x.size(); i += 16) y.segment<16>(i) = state = f(x.segment<16>(i) + state / 2);
  };
}

}  // namespace

Call inline_use(const Workload& job, bool by_actmath) {
  const auto flat = [&](void* data) { return Flat(static_cast<float*>(data), count_of(job.shape)); };
  Flat x = flat(job.x), w = flat(job.w), y = flat(job.out);
  const actmath::Tanh<float> tanh;
  if (job.backward) return {};
  if (job.op == "tanh_of_numbers") {
    return by_actmath ? by_numbers(x, y, tanh) : by_numbers(x, y, [](float v) { return std::tanh(v); });
  }
  if (job.op == "tanh_of_fixed_vectors") {
    return by_actmath ? by_vectors(x, y, tanh) : by_vectors(x, y, [](const Vector& v) -> Vector { return v.tanh(); });
  }
  if (job.op != "swish_in_unary_expr") return {};
  if (by_actmath) return [=]() mutable { y = (x + w).unaryExpr(actmath::Swish<float>{}); };
  return [=]() mutable { y = (x + w) * (x + w).logistic(); };
}

}  // namespace bench
