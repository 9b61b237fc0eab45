#include "row_formulas.hpp"

#include <actmath/formula.hpp>

namespace test {
namespace {

const auto kLayerNorm = [](auto v, auto gain, auto bias) {
  const auto centred = v - mean(v);
  return centred * rsqrt(mean(centred * centred) + 1e-5) * gain + bias;
};
const auto kSummary = [](auto v, auto t) { return std::tuple{amax(v), log_sum_exp(v), mean(v * t), v - amax(v)}; };

template <class T, const auto& kCallable, std::size_t... kIn, std::size_t... kOut>
RowFormula<T> erased(const char* name, unsigned row_values, std::index_sequence<kIn...> /*unused*/,
                     std::index_sequence<kOut...> /*unused*/) {
  using In = const typename RowFormula<T>::Inputs&;
  using Out = const typename RowFormula<T>::Outputs&;
  return {name,
          sizeof...(kIn),
          sizeof...(kOut),
          row_values,
          [](Index axis, In x, Out y, Executor executor) {
            actmath::formula<T>(kCallable, actmath::Axis{axis}).forward(x[kIn]..., y[kOut]..., executor);
          },
          [](Index axis, In x, In dy, Out dx, Executor executor) {
            actmath::formula<T>(kCallable, actmath::Axis{axis}).backward(x[kIn]..., dy[kOut]..., dx[kIn]..., executor);
          }};
}

}  // namespace

template <class T>
RowFormula<T> RowFormula<T>::layer_norm() {
  return erased<T, kLayerNorm>("LayerNorm", 0, std::make_index_sequence<3>{}, std::make_index_sequence<1>{});
}
template <class T>
RowFormula<T> RowFormula<T>::summary() {
  return erased<T, kSummary>("summary", 0b0111, std::make_index_sequence<2>{}, std::make_index_sequence<4>{});
}

template struct RowFormula<float>;
template struct RowFormula<Eigen::bfloat16>;
template RowFormula<double> RowFormula<double>::summary();

}  // namespace test
