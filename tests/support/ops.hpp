// Every element-wise op behind one interface, so that a test is written once and each kernel is compiled once.
#pragma once

#include <actmath/detail/base/bounds.hpp>
#include <actmath/detail/base/storage.hpp>
#include <actmath/executor.hpp>
#include <actmath/operands.hpp>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "exact.hpp"

namespace test {

using actmath::Bounds;
using actmath::Executor;
using actmath::Grad;
using actmath::Index;
using actmath::Shape;
using actmath::View;

template <class T>
using Wider = std::conditional_t<std::is_same_v<T, double>, long double, double>;

// Whether a reference in Wider<T> has more digits. Emscripten's functions of long double compute in double.
template <class T>
#ifdef __EMSCRIPTEN__
inline constexpr bool kHasWider = !std::is_same_v<T, double>;
#else
inline constexpr bool kHasWider = sizeof(Wider<T>) > sizeof(T);
#endif

// A brief build has only a few ops in the 16-bit types, which differ from float in their loads and stores alone. It
// also gives only two activations the ways below, which take most of the compile time.
#ifdef ACTMATH_TEST_BRIEF
inline constexpr bool kBrief = true;
#else
inline constexpr bool kBrief = false;
#endif

// One way to call an activation without forward(). It gives the value, or the derivative, at each x.
template <class T>
struct Way {
  const char* name;
  bool derives;
  std::function<void(const std::vector<T>& x, std::vector<T>& y)> run;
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
  bool is_activation = false;
  bool inverts = true;  // whether backward_from_output takes its parameters

  // For activations only. The last two go through a formula, in float and double, and give dy f'(x) and dy f''(x).
  std::vector<Way<T>> ways = {};
  std::function<void(In x, In dy, const Grad<T>& dx)> backward_in_formula = nullptr;
  std::function<void(In x, In dy, const Grad<T>& dx)> second_backward = nullptr;

  [[nodiscard]] bool has_w() const { return second != Second::kNone; }
};

template <class T>
struct Ops {
  static Op<T> swish(double beta);
  static Op<T> elu(double alpha);
  static Op<T> selu(double alpha, double gamma);
  static Op<T> celu(double alpha);
  static Op<T> leaky_relu(double alpha);
  static Op<T> softplus(double beta);
  static Op<T> hard_sigmoid(double alpha, double beta = 0.5);
  static Op<T> clip(double low, double high);
  static Op<T> prelu(bool channels_last = false);
  static Op<T> pow(double exponent);
  static Op<T> pow_tensor(Index axis = -1);

  static const std::vector<Op<T>>& all();
  static const Op<T>& named(std::string_view name);
};

// The functions that only formulas have, such as sin, in float and double.
template <class T>
std::vector<Op<T>> functions();

template <class T>
std::vector<Op<T>> ops_and_functions() {
  std::vector<Op<T>> list = functions<T>();
  list.insert(list.begin(), Ops<T>::all().begin(), Ops<T>::all().end());
  return list;
}

inline Index count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

}  // namespace test
