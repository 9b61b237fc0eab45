// Formulas with reductions, behind declarations, so that each kernel is compiled once.
#pragma once

#include "ops.hpp"

namespace test {

template <class T>
struct RowFormula {
  using Inputs = std::vector<View<const T>>;
  using Outputs = std::vector<View<T>>;

  const char* name;
  std::size_t inputs, outputs;
  unsigned row_values;  // a bit for each output that is one
  void (*forward)(Index axis, const Inputs& x, const Outputs& y, Executor executor);
  void (*backward)(Index axis, const Inputs& x, const Inputs& dy, const Outputs& dx, Executor executor);

  [[nodiscard]] bool is_row_value(std::size_t output) const { return (row_values >> output & 1U) != 0; }

  static RowFormula layer_norm();
  // Of v and t: amax(v), log_sum_exp(v), mean(v * t), and v - amax(v).
  static RowFormula summary();
};

}  // namespace test
