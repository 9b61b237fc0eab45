// What is measured, and the contenders that can compute it.
#pragma once

#include <Eigen/Core>
#include <actmath/shape.hpp>
#include <functional>
#include <numeric>
#include <string>

namespace bench {

using actmath::Index;
using actmath::Shape;

inline Index count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

enum class Type { kFloat, kDouble, kHalf, kBFloat16 };

// The buffers of a whole step each hold this many operands, one after the other.
inline constexpr Index kStepOperands = 5;

// All operands are row-major and contiguous, except an x with strides. w is the slope, the exponents, or `up`.
struct Workload {
  std::string op;
  Type type = Type::kFloat;
  Shape shape = {16384};
  Shape w_shape = {0};
  double parameter = 1;
  // NOLINTBEGIN(readability-redundant-member-init): without them, GCC warns of each list that leaves these out
  std::string input = {};  // a name for what is awkward about x: its strides, or "masked" for -1e9 in half of it
  actmath::Strides x_strides = {};
  // NOLINTEND(readability-redundant-member-init)
  bool backward = false;
  bool is_checked = false;  // a contender that allocates its results then copies them to out and dw
  void *x = nullptr, *w = nullptr, *dy = nullptr;
  void *out = nullptr, *dw = nullptr;  // out is y or dx

  [[nodiscard]] bool is_step() const { return op.rfind("step_", 0) == 0; }
  [[nodiscard]] bool is_strided() const { return x_strides.rank() > 0; }
  [[nodiscard]] bool along_axis() const { return op.find("softmax") != std::string::npos; }  // that is axis 1
  [[nodiscard]] bool has_w() const { return count_of(w_shape) > 0; }
};

// Calls `use` with a value of the workload's element type.
template <class Use>
auto with_type(Type type, const Use& use) {
  if (type == Type::kDouble) return use(0.0);
  if (type == Type::kHalf) return use(Eigen::half(0));
  return type == Type::kBFloat16 ? use(Eigen::bfloat16(0)) : use(0.0F);
}

// A contender returns the call to time, or nothing if it lacks the workload.
using Call = std::function<void()>;
Call with_actmath(const Workload& job);
Call with_eigen(const Workload& job);
Call with_eigen_no_flags(const Workload& job);
Call with_copy(const Workload& job);
Call with_onednn(const Workload& job);
Call with_torch(const Workload& job);
Call with_onnxruntime(const Workload& job);
Call with_xsmm(const Workload& job);

// Whole steps of a network, on matrices of float.
Call step_with_actmath(const Workload& job);
Call step_with_eigen(const Workload& job);

inline constexpr float kLossWeight = 0.5F;  // the dy of a loss
inline constexpr float kNormEpsilon = 1e-5F;
inline constexpr Index kWindow = 128;

// The class of a row in step_cross_entropy, and how many columns step_padded_softmax keeps.
inline int class_of(Index row, Index classes) { return static_cast<int>(row * 7 % classes); }
inline Index kept_columns(Index columns) { return columns * 3 / 4; }

// Ops inside the user's own code: by actmath, or by the line that it replaces.
Call inline_use(const Workload& job, bool by_actmath);

}  // namespace bench
