// std::mdspan in each layout, strided and as an output.
#include <actmath/relu.hpp>
#include <array>
#include <mdspan>

#include "expect.hpp"

// Each has no state, and the types of the default accessor.
struct EverySecond {
  using offset_policy = EverySecond;
  using element_type = float;
  using reference = float&;
  using data_handle_type = float*;
  static float& access(float* p, std::size_t i) { return p[2 * i]; }
  static float* offset(float* p, std::size_t i) { return p + 2 * i; }
};
struct OnADevice : std::default_accessor<float> {};

template <class Accessor>
constexpr bool kIsOperand =
    std::is_convertible_v<std::mdspan<float, std::dextents<int, 1>, std::layout_right, Accessor>, actmath::View<float>>;
static_assert(kIsOperand<std::default_accessor<float>> && !kIsOperand<EverySecond> && !kIsOperand<OnADevice>);

int main() try {
  using Extents = std::dextents<int, 2>;
  const std::array<float, 6> x{-1, 2, 3, 4, 5, 6};
  std::array<float, 12> y{};
  const actmath::Relu<float> relu;
  const std::mdspan in(x.data(), 2, 3);
  relu.forward(in, std::mdspan<float, std::extents<int, 2, 3>, std::layout_left>(y.data()));
  expect(y == std::array<float, 12>{0, 4, 2, 5, 3, 6}, "layout_left");
  y = {};
  relu.forward(in, std::mdspan(y.data(), std::layout_stride::mapping(Extents(2, 3), std::array{6, 2})));
  expect(y == std::array<float, 12>{0, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6}, "layout_stride");
  relu.forward(std::mdspan(&x[4], std::extents<int>{}), y[0]);
  expect(y[0] == 5, "rank 0");
  expect_refusal([&] { relu.forward(in, std::mdspan(y.data(), 3, 2)); }, "[3, 2]");
  return failures;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
