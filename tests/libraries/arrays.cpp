// Boost.MultiArray, xtensor and DLPack, strided and as outputs.
#include <actmath/adapters/dlpack.hpp>
#include <actmath/cross_entropy.hpp>
#include <actmath/relu.hpp>
#include <boost/multi_array.hpp>
#include <numeric>
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>

#include "expect.hpp"

namespace {

const actmath::Relu<float> kRelu;

void check_boost() {
  using Range = boost::multi_array_types::index_range;
  boost::multi_array<float, 2> x(boost::extents[4][4]), y(boost::extents[4][4], boost::fortran_storage_order());
  std::iota(x.data(), x.data() + 16, -2.0F);
  auto from = x[boost::indices[Range()][1]], to = y[boost::indices[2][Range()]];
  kRelu.forward(from, to);
  expect(y[2][0] == 0 && y[2][1] == 3 && y[2][3] == 11 && y[1][2] == 0, "a column of Boost into a row");
  x.reindex(5);
  kRelu.forward(std::as_const(x), y);
  expect(y[0][3] == 1 && y[3][0] == 10, "Boost's index bases and storage orders");
}

void check_xtensor() {
  const xt::xarray<float> x{{-1, 2, 3}, {4, 5, 6}};
  xt::xtensor<float, 2, xt::layout_type::column_major> y = xt::zeros<float>({2, 3});
  auto column = xt::view(y, xt::all(), 2);
  kRelu.forward(xt::view(x, xt::all(), 1), column);
  expect(y == xt::xarray<float>{{0, 0, 2}, {0, 0, 5}}, "columns of xtensor");
  kRelu.forward(x, y);
  expect(y == xt::xarray<float>{{0, 2, 3}, {4, 5, 6}}, "xtensor's layouts");
  xt::xarray<float> other = xt::zeros<float>({3, 2});
  expect_refusal([&] { kRelu.forward(x, other); }, "[3, 2]");
  kRelu.forward(xt::transpose(x), other);
  expect(other == xt::transpose(y), "a transpose of xtensor");
}

void check_dlpack() {
  float x[] = {9, -1, 2, 3, 4}, y[8] = {};
  std::int64_t shape[] = {2, 2}, strides[] = {1, 4};
  DLTensor in{x, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, sizeof(float)};
  const DLManagedTensor out{{y, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 0}, nullptr, nullptr};
  kRelu.forward(in, out);
  expect(y[0] == 0 && y[4] == 2 && y[1] == 3 && y[5] == 4 && y[2] == 0, "DLPack's offset and strides");
  std::int32_t classes[] = {1, 0};
  const DLManagedTensor target{{classes, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, shape, nullptr, 0}, nullptr, nullptr};
  actmath::CrossEntropy<float>{}.forward(in, target, {y, 2});
  expect(std::abs(y[0] - 0.0485874F) < 1e-6F && std::abs(y[1] - 1.3132617F) < 1e-6F, "targets of 32 bits");
  in.dtype.code = kDLInt;
  expect_refusal([&] { kRelu.forward(in, out); }, "element type");
  in.device.device_type = kDLCUDA;
  expect_refusal([&] { kRelu.forward(in, out); }, "not on the CPU");
}

}  // namespace

int main() try {
  check_boost(), check_xtensor(), check_dlpack();
  return failures;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
