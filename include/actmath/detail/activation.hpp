// The calls that all one-input activations share.
#pragma once

#include "expressions.hpp"
#include "formulas/activation.hpp"
#include "launch.hpp"

ACTMATH_BEGIN_DETAIL

// A parameter of an op on T, in the computing type.
template <class T>
ComputeOf<T> finite_parameter(const char* op, const char* name, double value) {
  const auto rounded = static_cast<ComputeOf<T>>(value);
  if (!is_finite(rounded)) refuse(op, name, " must be finite in the computing type, but is ", value);
  return rounded;
}

ACTMATH_END_DETAIL

ACTMATH_BEGIN

template <class Op>
class Gated;

// These are bases of public types, so they stand outside the namespace of the build flags.
namespace detail {

// `Op` provides kName and formula(), which checks its parameters.
template <class Op, class T>
class Activation {
  static_assert(kIsReal<T>, "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");

 public:
  using Scalar = T;

  /// y = f(x). y has x's shape, and may be x.
  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const View<T>& y, Executor executor = {}) const {
    run_forward(Op::kName, OneToOne<T>::routine(pass<Forward>()), x, y, executor);
  }

  /// dx = dy * f'(x). All have one shape, and dx may be x or dy.
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const T>& dy, const Grad<T>& dx,
                                     Executor executor = {}) const {
    run_backward(Op::kName, TwoToOne<T>::routine(pass<Backward>()), "x", x, dy, dx, executor);
  }

  /// f(x) for any Eigen expression, as a plain object of the same kind.
  template <class Expression>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& x, Executor executor = {}) const {
    return forward_to_plain<T>(*this, x, executor);
  }

 protected:
  static ACTMATH_FORCE_INLINE const char* name() { return Op::kName; }

  template <template <class> class Pass>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto pass() const {
    const Op& op = static_cast<const Op&>(*this);
    return Pass<decltype(op.formula())>{{{}, op.formula()}};
  }

  template <class>
  friend class ACTMATH_NAMESPACE::Gated;

  char not_empty_ = 0;  // as in PassDefaults
};

// An activation whose derivative follows from its output.
template <class Op, class T>
class InvertibleActivation : public Activation<Op, T> {
 public:
  /// dx = dy * f'(x), from y = f(x), for a forward pass that ran in place. It is as accurate as y allows.
  ACTMATH_FORCE_INLINE void backward_from_output(const View<const T>& y, const View<const T>& dy, const Grad<T>& dx,
                                                 Executor executor = {}) const {
    const auto pass = this->template pass<BackwardFromOutput>();
    pass.formula.check_invertible(this->name());
    run_backward(this->name(), TwoToOne<T>::routine(pass), "y", y, dy, dx, executor);
  }
};

}  // namespace detail

ACTMATH_END
