// Ops inside the user's own code, beside the lines that they replace. Both are built for this machine's CPU.
#include <actmath/formula.hpp>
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

// An LSTM cell of kUnits, whose state waits for the step before it. Its gates are its output plus the last inputs.
template <int kUnits>
Call by_cells(const Flat& x, Flat y, bool by_actmath) {
  using State = Eigen::Array<float, kUnits, 1>;
  const auto run = [=](const auto& cell) -> Call {
    return [=]() mutable {
      State h = State::Zero(), c = h;
      for (Index i = 3 * kUnits; i + kUnits <= x.size(); i += kUnits) {
        const auto gate = [&](Index k) -> State { return x.segment<kUnits>(i - k * kUnits) + h; };
        std::tie(h, c) = cell(gate(0), gate(1), gate(2), gate(3), c);
        y.segment<kUnits>(i) = h;
      }
    };
  };
  if (by_actmath) {
    return run(actmath::formula<float>([](auto i, auto f, auto g, auto o, auto c) {
      const auto next = sigmoid(f) * c + sigmoid(i) * tanh(g);
      return std::tuple{sigmoid(o) * tanh(next), next};
    }));
  }
  return run([](const State& i, const State& f, const State& g, const State& o, const State& c) {
    const State next = f.logistic() * c + i.logistic() * g.tanh();
    return std::tuple<State, State>{o.logistic() * next.tanh(), next};
  });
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
  if (job.op == "lstm_of_fixed_vectors")
    return job.shape[1] == 8 ? by_cells<8>(x, y, by_actmath) : by_cells<32>(x, y, by_actmath);
  if (job.op != "swish_in_unary_expr") return {};
  if (by_actmath) return [=]() mutable { y = (x + w).unaryExpr(actmath::Swish<float>{}); };
  return [=]() mutable { y = (x + w) * (x + w).logistic(); };
}

}  // namespace bench
