// Compares a generated formula's values and gradients with those of the same lambda on dual numbers.
#pragma once

#include <actmath/formula.hpp>
#include <actmath/softplus.hpp>
#include <array>
#include <cstdio>
#include <random>
#include <vector>

#include "dual.hpp"

namespace test {

// An op with a parameter.
template <class Value>
auto softplus(double beta, Value&& v) {
  if constexpr (std::is_same_v<std::decay_t<Value>, dual::Row>) {
    return log1p(exp(beta * v)) / beta;
  } else {
    return actmath::Softplus<double>{beta}(std::forward<Value>(v));
  }
}

// Calls `f` as a formula of its own, inside another.
template <class F, class... Values>
auto nested(const F& f, Values&&... inputs) {
  if constexpr ((std::is_same_v<std::decay_t<Values>, dual::Row> || ...)) {
    return dual::Row(f(inputs...));
  } else {
    return actmath::formula<double>(f)(std::forward<Values>(inputs)...);
  }
}

// A value that depends on no input.
template <class Value>
auto constant(double number, const Value& any) {
  return nested([number](auto /*unused*/) { return number; }, any);
}

using Rows = std::vector<dual::Row>;

inline Rows as_rows(const dual::Row& output) { return {output}; }
inline Rows as_rows(const std::tuple<dual::Row, dual::Row>& outputs) {
  return {std::get<0>(outputs), std::get<1>(outputs)};
}

// The operands of a forward and a backward pass, each of one row.
class Trial {
 public:
  using Values = std::vector<double>;
  std::vector<Values> x, y, dy, dx;

  // `row_values` has a bit for each output that is one.
  Trial(unsigned seed, std::size_t inputs, std::size_t outputs, unsigned row_values) : seed_(seed), engine_(seed) {
    x = draw(inputs), y = draw(outputs), dy = draw(outputs), dx = draw(inputs);
    for (std::size_t k = 0; k < outputs; ++k) {
      if ((row_values >> k & 1U) != 0) y[k].resize(1), dy[k].resize(1);
    }
  }

  // Returns whether y and dx are what the reference gives.
  [[nodiscard]] bool agrees(const std::function<Rows(const Rows&)>& reference) const {
    Rows inputs;
    for (const Values& values : x)
      inputs.emplace_back(dual::Numbers(values.data(), dual::kLength), dual::Numbers(dual::kLength));
    const Rows outputs = reference(inputs);
    for (std::size_t j = 0; j < dual::kLength; ++j) {
      for (std::size_t k = 0; k < y.size(); ++k) {
        if (j < y[k].size() && !is_near("y", k, j, y[k][j], outputs[k].value[j])) return false;
      }
      for (std::size_t k = 0; k < x.size(); ++k) {
        inputs[k].tangent[j] = 1;
        const Rows moved = reference(inputs);
        inputs[k].tangent[j] = 0;
        double want = 0;
        for (std::size_t out = 0; out < y.size(); ++out) {
          for (std::size_t i = 0; i < dy[out].size(); ++i) want += moved[out].tangent[i] * dy[out][i];
        }
        if (!is_near("dx", k, j, dx[k][j], want)) return false;
      }
    }
    return true;
  }

  // Copies of each row, which lie side by side. They fill two vectors and part of a third.
  static std::vector<Eigen::MatrixXd> batches_of(const std::vector<Values>& rows) {
    std::vector<Eigen::MatrixXd> batches;
    for (const Values& row : rows)
      batches.emplace_back(Eigen::RowVectorXd::Map(row.data(), Eigen::Index(row.size())).replicate(19, 1));
    return batches;
  }

  [[nodiscard]] bool has_bits_of(const std::vector<Eigen::MatrixXd>& ys,
                                 const std::vector<Eigen::MatrixXd>& dxs) const {
    if (ys == batches_of(y) && dxs == batches_of(dx)) return true;
    std::printf("formula %u: a batch differs from one row\n", seed_);
    return false;
  }

 private:
  std::vector<Values> draw(std::size_t count) {
    std::vector<Values> all(count, Values(dual::kLength));
    for (Values& values : all) {
      for (double& value : values) value = std::uniform_real_distribution(-1.5, 1.5)(engine_);
    }
    return all;
  }

  bool is_near(const char* name, std::size_t k, std::size_t j, double got, double want) const {
    if (std::abs(got - want) <= 1e-9 * (1 + std::abs(want))) return true;
    std::printf("formula %u: %s%zu[%zu] is %.17g, not %.17g\n", seed_, name, k, j, got, want);
    return false;
  }

  unsigned seed_;
  std::mt19937 engine_;
};

template <class F, std::size_t... kIn, std::size_t... kOut>
bool check(unsigned seed, unsigned row_values, const F& f, std::index_sequence<kIn...> /*unused*/,
           std::index_sequence<kOut...> /*unused*/) {
  Trial trial(seed, sizeof...(kIn), sizeof...(kOut), row_values);
  const auto op = actmath::formula<double>(f);
  auto x = Trial::batches_of(trial.x), y = Trial::batches_of(trial.y), dy = Trial::batches_of(trial.dy), dx = x;
  op.forward(trial.x[kIn]..., trial.y[kOut]...);
  op.backward(trial.x[kIn]..., trial.dy[kOut]..., trial.dx[kIn]...);
  op.forward(x[kIn]..., y[kOut]...);
  op.backward(x[kIn]..., dy[kOut]..., dx[kIn]...);
  return trial.agrees([&](const Rows& rows) { return as_rows(f(rows[kIn]...)); }) && trial.has_bits_of(y, dx);
}

template <std::size_t kInputs, std::size_t kOutputs, class F>
bool check(unsigned seed, unsigned row_values, const F& f) {
  return check(seed, row_values, f, std::make_index_sequence<kInputs>{}, std::make_index_sequence<kOutputs>{});
}

}  // namespace test
