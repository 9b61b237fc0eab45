// The ops along an axis, behind declarations, so that each kernel is compiled once.
#pragma once

#include <actmath/cross_entropy.hpp>
#include <actmath/softmax.hpp>
#include <optional>

#include "ops.hpp"

namespace test {

template <class T>
using ComputeOf = actmath::detail::ComputeOf<T>;

// A brief build has these ops in only one 16-bit type.
template <class T>
inline constexpr bool kHasAxisOps = !kBrief || !std::is_same_v<T, Eigen::half>;

// Softmax or LogSoftmax.
template <class T>
struct AxisOp {
  using In = const View<const T>&;
  bool log;
  Index axis = -1;
  double scale = 1;
  std::optional<actmath::Causal> causal = std::nullopt;
  std::optional<View<const bool>> keep = std::nullopt;

  void forward(In x, const View<T>& y, Executor executor = {}) const;
  void backward(In x, In dy, const Grad<T>& dx, Executor executor = {}) const;
  void backward_from_output(In y, In dy, const Grad<T>& dx, Executor executor = {}) const;

  [[nodiscard]] const char* name() const { return log ? "LogSoftmax" : "Softmax"; }
  static Bounds bounds();
};

template <class T>
struct LogSumExpOp {
  using In = const View<const T>&;
  Index axis = -1;

  void forward(In x, const View<T>& y, Executor executor = {}) const;
  void backward(In x, In dy, const Grad<T>& dx, Executor executor = {}) const;

  [[nodiscard]] const char* name() const { return "LogSumExp"; }
  static Bounds bounds();
};

template <class T>
struct CrossEntropyOp {
  using In = const View<const T>&;
  using Target = const actmath::Classes&;
  using Seed = const View<const ComputeOf<T>>&;
  using Loss = const View<ComputeOf<T>>&;
  Index axis = -1;
  double smoothing = 0;
  Index ignore = -100;
  actmath::Reduction reduction = actmath::Reduction::kNone;
  std::optional<View<const ComputeOf<T>>> weights = std::nullopt;

  void forward(In x, Target target, Loss loss, Executor executor = {}) const;
  void backward(In x, Target target, Seed dloss, const Grad<T>& dx, Executor executor = {}) const;
  void forward_and_backward(In x, Target target, Seed dloss, Loss loss, const Grad<T>& dx,
                            Executor executor = {}) const;

  [[nodiscard]] const char* name() const { return "CrossEntropy"; }
  static Bounds bounds();
};

// LayerNorm, or RmsNorm, which ignores the bias. The parameters have the computing type.
template <class T>
struct NormOp {
  using In = const View<const T>&;
  using Parameter = const View<const ComputeOf<T>>&;
  using ParameterGrad = const Grad<ComputeOf<T>>&;
  bool centres;
  Index axis = -1;
  double epsilon = 1e-5;

  void forward(In x, Parameter gain, Parameter bias, const View<T>& y, Executor executor = {}) const;
  void backward(In x, Parameter gain, In dy, const Grad<T>& dx, ParameterGrad dgain, ParameterGrad dbias,
                Executor executor = {}) const;

  [[nodiscard]] const char* name() const { return centres ? "LayerNorm" : "RmsNorm"; }
  static Bounds bounds();
};

}  // namespace test
