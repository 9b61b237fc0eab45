// Every element-wise op behind one interface, so that a test is written once and each kernel is compiled once.
#pragma once

#include <actmath/executor.hpp>
#include <actmath/grad.hpp>
#include <actmath/storage.hpp>
#include <functional>
#include <string>
#include <vector>

#include "exact.hpp"

namespace test {

using actmath::Executor;
using actmath::Grad;
using actmath::Index;
using actmath::Shape;
using actmath::View;

template <class T>
using Wider = std::conditional_t<std::is_same_v<T, double>, long double, double>;

// The largest errors allowed in float and double, in ULP. Those of the 16-bit types are at most 1.
struct Bounds {
  double value, gradient;
};

// An op of one input ignores w and dw.
template <class T>
struct Op {
  using In = const View<const T>&;
  enum class Second { kNone, kSlope, kExponent, kUp };

  std::string name;
  Bounds bounds;
  std::function<Exact<Wider<T>>(Wider<T> x, Wider<T> w)> exact;
  std::function<void(In x, In w, const View<T>& y, Executor)> forward;
  std::function<void(In x, In w, In dy, const Grad<T>& dx, const Grad<T>& dw, Executor)> backward;
  std::function<void(In y, In dy, const Grad<T>& dx, Executor)> backward_from_output = nullptr;
  Second second = Second::kNone;
  bool wants_positive_x = false;

  [[nodiscard]] bool has_w() const { return second != Second::kNone; }
};

template <class T>
struct Ops {
  static Op<T> swish(double beta);
  static Op<T> elu(double alpha);
  static Op<T> selu(double alpha, double gamma);
  static Op<T> celu(double alpha);
  static Op<T> leaky_relu(double alpha);
  static Op<T> prelu(bool channels_last = false);
  static Op<T> pow(double exponent);
  static Op<T> pow_tensor(Index axis = -1);

  static const std::vector<Op<T>>& all();
  static const Op<T>& named(const std::string& name);
};

}  // namespace test
