// Seeded rows for the ops along an axis, and their errors.
#pragma once

#include "axis_ops.hpp"
#include "numbers.hpp"

namespace test {

// Rows differ in their centre and spread. Some are masked in part, some have ties, and some have one large element.
template <class T>
std::vector<T> random_rows(Random& random, Index rows, Index length) {
  const double lowest = sizeof(T) == 2 ? -6e4 : -static_cast<double>(std::numeric_limits<T>::max()) / 4;
  std::vector<T> values;
  for (Index row = 0; row < rows; ++row) {
    const int reach = random.below(sizeof(T) == 2 ? 12 : 36);
    const double centre = random.below(2) == 0 ? 0 : std::ldexp(random.within(1), reach);
    const double spread = std::ldexp(1, random.below(sizeof(T) == 8 ? 13 : 10) - 3);
    const int kind = random.below(6);
    const double mask = kind == 0 ? -kInf : lowest;
    const Index peak = random.below(static_cast<int>(length));
    for (Index i = 0; i < length; ++i) {
      const double offset = kind == 2   ? spread * random.below(2)
                            : kind == 3 ? (i == peak ? spread : 0)
                                        : random.within(spread);
      values.push_back(to<T>(kind < 2 && i != peak && random.below(2) == 0 ? mask : centre + offset));
    }
  }
  return values;
}

struct RowErrors {
  double value = 0, gradient = 0;
};

// Row `row` of a matrix, times `scale` in the type `Product`.
template <class Product, class T>
std::vector<Wider<T>> wide_row(const std::vector<T>& values, Index row, Index length, ComputeOf<T> scale = 1) {
  std::vector<Wider<T>> wide;
  std::transform(values.begin() + row * length, values.begin() + (row + 1) * length, std::back_inserter(wide),
                 [&](T value) { return Product{static_cast<ComputeOf<T>>(value)} * scale; });
  return wide;
}

// Each gives the worst errors over random rows along the last axis. The gradient from the output is measured against
// its definition at the y that it is given.
template <class T>
RowErrors row_errors(const AxisOp<T>& op, Random& random, Index rows, Index length) {
  using R = Wider<T>;
  const Shape shape{rows, length};
  const auto x = random_rows<T>(random, rows, length), dy = random.mixed<T>(rows * length, false, 0);
  std::vector<T> y(x.size()), dx(x.size()), from_output(x.size());
  op.forward({x.data(), shape}, {y.data(), shape});
  op.backward({x.data(), shape}, {dy.data(), shape}, {dx.data(), shape});
  op.backward_from_output({y.data(), shape}, {dy.data(), shape}, {from_output.data(), shape});
  RowErrors worst;
  const auto scale = static_cast<ComputeOf<T>>(op.scale);
  std::size_t at = 0;
  for (Index row = 0; row < rows; ++row) {
    const auto seeds = wide_row<R>(dy, row, length, scale);
    const auto want = exact_softmax(wide_row<ComputeOf<T>>(x, row, length, scale), seeds, op.log);
    auto p = wide_row<R>(y, row, length);
    if (op.log) std::transform(p.begin(), p.end(), p.begin(), [](R value) { return std::exp(value); });
    const auto want_from_output = exact_softmax_gradient(p, seeds, op.log);
    for (std::size_t i = 0; i < want.size(); ++i, ++at) {
      worst.value = std::max(worst.value, ulp_error(y[at], want[i].y));
      worst.gradient =
          std::max({worst.gradient, ulp_error(dx[at], want[i].dx), ulp_error(from_output[at], want_from_output[i])});
    }
  }
  return worst;
}

template <class T>
RowErrors row_errors(const LogSumExpOp<T>& op, Random& random, Index rows, Index length) {
  const Shape shape{rows, length};
  const auto x = random_rows<T>(random, rows, length);
  std::vector<T> y(static_cast<std::size_t>(rows)), dx(x.size());
  op.forward({x.data(), shape}, y);
  op.backward({x.data(), shape}, -2, {dx.data(), shape});
  RowErrors worst;
  std::size_t at = 0;
  for (Index row = 0; row < rows; ++row) {
    const auto s = wide_row<Wider<T>>(x, row, length);
    const auto logs = exact_softmax(s, s, true);
    const auto top = std::max_element(s.begin(), s.end());
    const Truth<Wider<T>> want(*top - logs[static_cast<std::size_t>(top - s.begin())].y.value, std::abs(*top));
    worst.value = std::max(worst.value, ulp_error(y[static_cast<std::size_t>(row)], want));
    for (const auto& log : logs) {
      worst.gradient = std::max(worst.gradient, ulp_error(dx[at++], Truth<Wider<T>>(-2 * std::exp(log.y.value))));
    }
  }
  return worst;
}

// Half of the targets are the largest logit, where the results may be tiny.
template <class T>
std::vector<std::int32_t> random_targets(Random& random, const std::vector<T>& x, Index length) {
  std::vector<std::int32_t> targets;
  for (const T* row = x.data(); row != x.data() + x.size(); row += length) {
    const auto top = static_cast<std::int32_t>(std::max_element(row, row + length) - row);
    targets.push_back(random.below(2) == 0 ? top : random.below(static_cast<int>(length)));
  }
  return targets;
}

template <class T>
RowErrors row_errors(const CrossEntropyOp<T>& op, Random& random, Index rows, Index length) {
  const Shape shape{rows, length};
  const auto x = random_rows<T>(random, rows, length);
  const auto targets = random_targets(random, x, length);
  std::vector<ComputeOf<T>> loss(targets.size());
  std::vector<T> dx(x.size());
  op.forward_and_backward({x.data(), shape}, targets, 1, loss, {dx.data(), shape});
  RowErrors worst;
  std::size_t at = 0;
  for (std::size_t row = 0; row < targets.size(); ++row) {
    const auto want = exact_cross_entropy<Wider<T>>(wide_row<Wider<T>>(x, static_cast<Index>(row), length),
                                                    static_cast<std::size_t>(targets[row]), op.smoothing);
    worst.value = std::max(worst.value, ulp_error(loss[row], want[0].y));
    for (const auto& element : want) worst.gradient = std::max(worst.gradient, ulp_error(dx[at++], element.dx));
  }
  return worst;
}

// Rows of any size, whose mean may be far above their spread. Some are constant, and some have one large element.
template <class T>
std::vector<T> random_norm_rows(Random& random, Index rows, Index length) {
  const int reach = std::numeric_limits<T>::max_exponent - 8;
  std::vector<T> values;
  for (Index row = 0; row < rows; ++row) {
    const double size = random.below(2) == 0 ? 1 : std::ldexp(1, random.below(reach + reach / 2) - reach / 2);
    const double centre = random.below(3) == 0 ? 0 : random.within(size);
    const int kind = random.below(8);
    const double spread =
        kind == 0 ? 0 : std::ldexp(size, kind < 5 ? 0 : -random.below(std::numeric_limits<T>::digits));
    const Index peak = kind == 1 ? random.below(static_cast<int>(length)) : -1;
    for (Index i = 0; i < length; ++i) values.push_back(to<T>(centre + random.within(spread) * (i == peak ? 64 : 1)));
  }
  return values;
}

template <class T>
RowErrors row_errors(const NormOp<T>& op, Random& random, Index rows, Index length) {
  using R = Wider<T>;
  const Shape shape{rows, length};
  const auto x = random_norm_rows<T>(random, rows, length);
  const auto dy = random.mixed<T>(rows * length, false, 0);
  const auto gain = random.mixed<ComputeOf<T>>(length, false, 0);
  const auto bias = random.mixed<ComputeOf<T>>(length, false, 0);
  std::vector<T> y(x.size()), dx(x.size());
  op.forward({x.data(), shape}, gain, bias, {y.data(), shape});
  op.backward({x.data(), shape}, gain, {dy.data(), shape}, {dx.data(), shape}, actmath::skip, actmath::skip);
  RowErrors worst;
  std::size_t at = 0;
  for (Index row = 0; row < rows; ++row) {
    for (const auto& want :
         exact_norm<R>(wide_row<R>(x, row, length), wide_row<R>(gain, 0, length), wide_row<R>(bias, 0, length),
                       wide_row<R>(dy, row, length), static_cast<ComputeOf<T>>(op.epsilon), op.centres)) {
      worst.value = std::max(worst.value, ulp_error(y[at], want.y));
      worst.gradient = std::max(worst.gradient, ulp_error(dx[at++], want.dx));
    }
  }
  return worst;
}

}  // namespace test
