// The calls that all one-input activations share.
#pragma once

#include "../base/bounds.hpp"
#include "../ops/activation.hpp"
#include "launch.hpp"
#include "small.hpp"

ACTMATH_BEGIN_DETAIL

// A parameter of an op on T, in the computing type.
template <class T>
ACTMATH_FORCE_INLINE ComputeOf<T> finite_parameter(const char* op, const char* name, double value) {
  // The bits are tested, since unaryExpr comes here for each packet, and its vector units are busy.
  constexpr double kLargest = Format<ComputeOf<T>>::kSingle ? 0x1.fffffefffffffp127 : DBL_MAX;
  if (bit_cast<std::uint64_t>(value) << 1 > bit_cast<std::uint64_t>(kLargest) << 1)
    refuse(op, name, " must be finite in the computing type, but is ", value);
  return static_cast<ComputeOf<T>>(value);
}

template <class T, class S>
using IfExpression = std::enable_if_t<!std::is_arithmetic_v<S> && !std::is_same_v<S, T> && !kIsTraced<S>, int>;

// A functor of one input, as forward_to_plain wants it.
template <class T, class Functor>
struct OneInputCall {
  const char* name;
  Functor functor;

  void forward(const View<const T>& x, const View<T>& y, Executor executor) const {
    launch_unary(name, functor, executor, y, "x", x);
  }
};

ACTMATH_END_DETAIL

ACTMATH_BEGIN

template <class Op>
class Gated;

// These are bases of public types, so they stand outside the namespace of the build flags.
namespace detail {

// `Op` provides kName and math(), which checks its parameters.
template <class Op, class T>
class Activation {
  static_assert(kIsReal<T>, "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");

 public:
  using Scalar = T;

  /// y = f(x). y has x's shape, and may be x.
  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const View<T>& y, Executor executor = {}) const {
    launch_unary(Op::kName, functor<Forward>(), executor, y, "x", x);
  }

  /// dx = dy * f'(x). All have one shape, and dx may be x or dy.
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const T>& dy, const Grad<T>& dx,
                                     Executor executor = {}) const {
    launch_unary<T>(Op::kName, functor<Backward>(), executor, dx, "x", x, dy);
  }

  /// f(x) and f'(x) for a number.
  [[nodiscard]] ACTMATH_FORCE_INLINE T operator()(T x) const { return evaluate(functor<Forward>(), x, {}); }
  [[nodiscard]] ACTMATH_FORCE_INLINE T derivative(T x) const { return evaluate(functor<Derivative>(), x, {}); }

  /// The same for any Eigen expression, as a plain object of the same kind.
  template <class Expression, IfExpression<T, Expression> = 0>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& x, Executor executor = {}) const {
    return evaluate(functor<Forward>(), x, executor);
  }
  template <class Expression, IfExpression<T, Expression> = 0>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto derivative(const Expression& x, Executor executor = {}) const {
    return evaluate(functor<Derivative>(), x, executor);
  }

  /// The same for a value inside a formula.
  template <class Value, IfTraced<Value> = 0>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(Value&& v) const {
    return Bare<Value>::template through<ComputeOf<T>>(kept_functor<Forward>(), std::forward<Value>(v));
  }
  template <class Value, IfTraced<Value> = 0>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto derivative(Value&& v) const {
    return Bare<Value>::template through<ComputeOf<T>>(kept_functor<Derivative>(), std::forward<Value>(v));
  }

  /// For Eigen's unaryExpr.
  template <class Packet>
  [[nodiscard]] ACTMATH_FORCE_INLINE Packet packetOp(const Packet& x) const {
    return evaluate_packets<T>(functor<Forward>(), x);
  }

 protected:
  static ACTMATH_FORCE_INLINE const char* name() { return Op::kName; }

  template <template <class> class Functor>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto functor() const {
    const Op& op = static_cast<const Op&>(*this);
    return Functor<decltype(op.math())>{{{}, op.math()}};
  }

  template <class>
  friend class ACTMATH_NAMESPACE::Gated;

  char not_empty_ = 0;  // as in FunctorDefaults

 private:
  // A functor may refer to its op, unless a formula keeps it.
  template <template <class> class Functor>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto kept_functor() const {
    const Op& op = static_cast<const Op&>(*this);
    return Functor<decltype(op.math().kept())>{{{}, op.math().kept()}};
  }

  template <class Functor, class Expression>
  static ACTMATH_FORCE_INLINE auto evaluate(const Functor& functor, const Expression& x, Executor executor) {
    if constexpr (are_small<Expression>()) {
      return evaluate_small<T, 1, T>(functor, x);
    } else {
      return forward_to_plain<T>(OneInputCall<T, Functor>{Op::kName, functor}, x, executor);
    }
  }
};

// An activation whose derivative follows from its output.
template <class Op, class T>
class InvertibleActivation : public Activation<Op, T> {
 public:
  /// dx = dy * f'(x), from y = f(x), for a forward pass that ran in place. It is as accurate as y allows.
  ACTMATH_FORCE_INLINE void backward_from_output(const View<const T>& y, const View<const T>& dy, const Grad<T>& dx,
                                                 Executor executor = {}) const {
    const auto functor = this->template functor<BackwardFromOutput>();
    functor.math.check_invertible(this->name());
    launch_unary<T>(this->name(), functor, executor, dx, "y", y, dy);
  }
};

}  // namespace detail

ACTMATH_END
