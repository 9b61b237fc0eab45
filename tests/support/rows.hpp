// Seeded rows for Softmax, and their errors.
#pragma once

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

// The worst errors over random rows along the last axis.
template <class T>
RowErrors row_errors(const AxisOp<T>& op, Random& random, Index rows, Index length) {
  using Compute = actmath::detail::ComputeOf<T>;
  const Shape shape{rows, length};
  const auto x = random_rows<T>(random, rows, length), dy = random.mixed<T>(rows * length, false, 0);
  std::vector<T> y(x.size()), dx(x.size());
  op.forward({x.data(), shape}, {y.data(), shape});
  op.backward({x.data(), shape}, {dy.data(), shape}, {dx.data(), shape});
  RowErrors worst;
  const auto scale = static_cast<Compute>(op.scale);
  const auto count = static_cast<std::size_t>(length);
  for (std::size_t first = 0; first < x.size(); first += count) {
    std::vector<Wider<T>> s, seeds;
    for (std::size_t i = first; i < first + count; ++i) {
      s.push_back(static_cast<Compute>(x[i]) * scale), seeds.push_back(Wider<T>{static_cast<Compute>(dy[i])} * scale);
    }
    const auto want = exact_softmax(s, seeds, op.log);
    for (std::size_t i = 0; i < count; ++i) {
      worst.value = std::max(worst.value, ulp_error(y[first + i], want[i].y));
      worst.gradient = std::max(worst.gradient, ulp_error(dx[first + i], want[i].dx));
    }
  }
  return worst;
}

}  // namespace test
