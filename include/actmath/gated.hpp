// Gated activations: Gated<Swish<T>> is SwiGLU, Gated<Gelu<T>> is GeGLU, and Gated<Sigmoid<T>> is GLU.
#pragma once

#include "detail/elementwise/activation_calls.hpp"
#include "detail/ops/gated.hpp"

ACTMATH_BEGIN_DETAIL

template <class Op>
using HasRowsTest = std::enable_if_t<Op::kHasRows>;

ACTMATH_END_DETAIL

ACTMATH_BEGIN

/// y = op(gate) * up for any one-input activation, in one pass. op(gate) has op's bound, in the computing type, and
/// the products with `up` and `dy` round once each. All operands have one shape; `gate` and `up` may be the two halves
/// of a matrix's rows, and so may their gradients.
template <class Op>
class Gated {
  static_assert(!detail::kDetected<detail::HasRowsTest, Op>,
                "actmath: a formula with reductions is no activation, since it needs whole rows");
  using T = typename Op::Scalar;

 public:
  using Scalar = T;

  Gated() = default;
  ACTMATH_FORCE_INLINE constexpr explicit Gated(const Op& op) : op_(op) {}

  ACTMATH_FORCE_INLINE void forward(const View<const T>& gate, const View<const T>& up, const View<T>& y,
                                    Executor executor = {}) const {
    using namespace detail;
    launch<Types<T, T>, Types<T>>("Gated", op_.template functor<GatedForward>(), alike(), executor,
                                  operand("gate", gate), operand("up", up), operand("y", y));
  }

  /// dgate = dy * op'(gate) * up and dup = dy * op(gate). Nothing overflows or underflows on the way to a normal dgate.
  ACTMATH_FORCE_INLINE void backward(const View<const T>& gate, const View<const T>& up, const View<const T>& dy,
                                     const Grad<T>& dgate, const Grad<T>& dup, Executor executor = {}) const {
    using namespace detail;
    launch<Types<T, T, T>, Types<T, T>>("Gated", op_.template functor<GatedBackward>(), alike(), executor,
                                        operand("gate", gate), operand("up", up), operand("dy", dy, Role::kSeed),
                                        operand("dgate", dgate), operand("dup", dup));
  }

  /// y for two numbers, or for any Eigen expressions, as a plain object of gate's kind.
  template <class Expression, class Up = View<const T>, detail::UnlessTraced<Expression, Up> = 0>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& gate, const Up& up,
                                                     Executor executor = {}) const {
    if constexpr (detail::are_small<Expression, Up>() && detail::kIsNumber<Expression> == detail::kIsNumber<Up>) {
      return detail::evaluate_small<T, 1, T, T>(op_.template functor<detail::GatedForward>(), gate, up);
    } else {
      return detail::forward_to_plain<T>(*this, gate, executor, up);
    }
  }

  /// For values inside a formula.
  template <class Gate, class Up, detail::IfTraced<Gate, Up> = 0>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(Gate&& gate, Up&& up) const {
    return op_(std::forward<Gate>(gate)) * std::forward<Up>(up);
  }

  /// For Eigen's binaryExpr.
  template <class Packet>
  [[nodiscard]] ACTMATH_FORCE_INLINE Packet packetOp(const Packet& gate, const Packet& up) const {
    return detail::evaluate_packets<T>(op_.template functor<detail::GatedForward>(), gate, up);
  }

 private:
  Op op_;
};

ACTMATH_END

ACTMATH_VECTORISES(Gated);
