// Clang for the MSVC ABI, which defines no __GNUC__. Microsoft's headers are not free to install, so MinGW's stand in
// for them, and are read under the macros that they expect. The library then sees those of the real target.
// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier)
#ifdef _MSC_VER
#pragma push_macro("_MSC_VER")
#undef _MSC_VER
#define __GNUC__ 12
#define __GNUC_MINOR__ 0
#define __GNUC_PATCHLEVEL__ 0
#define __MINGW32__ 1
#define __MINGW64__ 1
#define __declspec(name) __attribute__((name))
#include <Eigen/Core>
#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>
#undef __GNUC__
#undef __declspec
#undef __MINGW32__
#undef __MINGW64__
#pragma pop_macro("_MSC_VER")
#endif
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

#include <actmath/actmath.hpp>

void run(Eigen::MatrixXf& x, Eigen::RowVectorXf& bias, Eigen::RowVectorXf& dbias) {
  actmath::formula<float>([](auto v, auto b) { return actmath::Swish<float>{}(v + b); }).backward(x, bias, x, x, dbias);
  actmath::Softmax<float>{}.forward(x, x);
  actmath::MatrixPower<float>{-2}.forward(x, x);
}
