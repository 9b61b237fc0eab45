// Built with an Eigen index of 32 bits: rows whose distance in bytes does not fit it. Only the rows' pages are touched.
#include <actmath/matrix_power.hpp>
#include <actmath/relu.hpp>
#include <actmath/softmax.hpp>
#include <memory>

int main() {
  constexpr actmath::Index kApart = actmath::Index{1} << 29;
  const std::unique_ptr<float[]> memory(new float[2 * kApart + 40]);
  for (const actmath::Index step : {1, 2}) {
    for (actmath::Index i = 0; i < 60; ++i) memory.get()[i / 20 * kApart + i % 20 * step] = static_cast<float>(i - 10);
    Eigen::MatrixXf y(3, 20);
    actmath::Relu<float>{}.forward({memory.get(), {3, 20}, {kApart, step}}, y);
    if (y(0, 3) != 0 || y(1, 0) != 10 || y(2, 19) != 49) return 1;
    actmath::Softmax<float>{actmath::Axis{0}, 8}.forward({memory.get(), {3, 20}, {kApart, step}}, y);
    if (y(2, 7) != 1 || y(0, 7) != 0) return 2;
    Eigen::Matrix3f square;
    actmath::MatrixPower<float>{2}.forward({memory.get(), {3, 3}, {kApart, step}}, square);
    if (square(2, 1) != 30 * -9 + 31 * 11 + 32 * 31) return 3;
  }
}
