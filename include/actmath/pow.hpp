// Pow: x to the power e, for one exponent or a tensor of them.
#pragma once

#include "detail/base/bounds.hpp"
#include "detail/elementwise/launch.hpp"
#include "detail/elementwise/small.hpp"
#include "detail/elementwise/summing_stage.hpp"
#include "detail/operands/broadcast.hpp"
#include "detail/ops/pow_scalar.hpp"
#include "shape.hpp"

ACTMATH_BEGIN

/// y = pow(x, e) as in C, special values included. The derivatives are
///   dx = dy * e * x^(e - 1), and 0 where e = 0;
///   de = dy * x^e * ln(x), 0 where x = 0 and e >= 0, and NaN where x < 0.
///
/// x and a tensor e broadcast against each other; y and dy have the resulting shape. E is T, float beside a 16-bit T,
/// or an integer of 32 or 64 bits. A scalar e is never rounded.
template <class T, class E = T>
class Pow {
  static_assert(detail::kIsReal<T>,
                "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");
  static_assert(std::is_same_v<E, T> || std::is_same_v<E, detail::ComputeOf<T>> ||
                    (std::is_integral_v<E> && (sizeof(E) == 4 || sizeof(E) == 8)),
                "actmath: the exponent's type must be T, float beside a 16-bit T, or an integer of 32 or 64 bits");

  template <class Number>
  using IfNumber = std::enable_if_t<std::is_convertible_v<Number, double> && !detail::kIsEigenMatrix<Number>, int>;

 public:
  using Scalar = T;
  static constexpr Bounds kBounds{1, std::is_same_v<T, double> ? 4 : 2};

  Pow() = default;
  /// The axis of x that the exponent's first axis lies along, as in Caffe2. -1 aligns the last axes, as in NumPy.
  ACTMATH_FORCE_INLINE constexpr explicit Pow(Axis axis) : axis_(axis.value), has_axis_(true) {}

  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const View<const E>& e, const View<T>& y,
                                    Executor executor = {}) const {
    using namespace detail;
    launch<Types<T, E>, Types<T>>("Pow", PowForward{}, alignment(x, e), executor, operand("x", x, Role::kBroadcast),
                                  operand("e", e, Role::kBroadcast), operand("y", y));
  }

  /// Both gradients in one pass. An integer exponent has none, and de must then be `skip`.
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const E>& e, const View<const T>& dy,
                                     const Grad<T>& dx, const Grad<E>& de, Executor executor = {}) const {
    using namespace detail;
    const PowBackward functor{{}, dx.mode() != GradMode::kSkip, de.mode() != GradMode::kSkip};
    const auto run = [&](auto outputs, const auto&... gradients) ACTMATH_ALWAYS_INLINE {
      launch<Types<T, E, T>, decltype(outputs)>("Pow", functor, alignment(x, e), executor,
                                                operand("x", x, Role::kBroadcast), operand("e", e, Role::kBroadcast),
                                                operand("dy", dy, Role::kSeed), gradient("dx", dx, 0), gradients...);
    };
    if constexpr (std::is_integral_v<E>) {
      if (functor.wants_de) refuse("Pow", "an integer exponent has no gradient, so de must be skip");
      run(Types<T>{});
    } else {
      run(Types<T, E>{}, gradient("de", de, 1));
    }
  }

  /// For integer exponents, de may be left out.
  template <class Integer = E, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const View<const E>& e, const View<const T>& dy,
                                     const Grad<T>& dx, Executor executor = {}) const {
    backward(x, e, dy, dx, skip, executor);
  }

  /// With a number for e.
  template <class Number, IfNumber<Number> = 0>
  ACTMATH_FORCE_INLINE void forward(const View<const T>& x, const Number& e, const View<T>& y,
                                    Executor executor = {}) const {
    detail::with_power_functor<detail::ComputeOf<T>>(
        static_cast<double>(e),
        [&](const auto& functor) ACTMATH_ALWAYS_INLINE { detail::launch_unary("Pow", functor, executor, y, "x", x); });
  }

  template <class Number, IfNumber<Number> = 0>
  ACTMATH_FORCE_INLINE void backward(const View<const T>& x, const Number& e, const View<const T>& dy,
                                     const Grad<T>& dx, Executor executor = {}) const {
    backward_by(detail::PowerLaw::derivative(static_cast<double>(e)), "x", x, dy, dx, executor);
  }

  /// dx from y = x^e, for a forward pass that ran in place. It is as accurate as y allows. An even e is refused,
  /// 0 included, since y then does not tell the sign of x.
  ACTMATH_FORCE_INLINE void backward_from_output(const View<const T>& y, double e, const View<const T>& dy,
                                                 const Grad<T>& dx, Executor executor = {}) const {
    backward_by(detail::PowerLaw::derivative_from_output(e), "y", y, dy, dx, executor);
  }

  /// y for a number or any Eigen expression x, as a plain object of its kind and shape. e is a number, or broadcasts to
  /// x. Two numbers of the op's types have the bits of a tensor's elements.
  template <class Expression, class Exponent = View<const E>, detail::UnlessTraced<Expression, Exponent> = 0>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const Expression& x, const Exponent& e,
                                                     Executor executor = {}) const {
    using namespace detail;
    constexpr bool kAreElements = kIsNumber<Expression> ? std::is_same_v<Exponent, E> : !kIsNumber<Exponent>;
    if constexpr (kAreElements && kIsReal<E> && are_small<Expression, Exponent>()) {
      if (axis_ != -1) static_cast<void>(alignment(stored(x), stored(e)));
      return evaluate_small<T, 1, T, E>(PowForward{}, x, e);
    } else if constexpr (kIsNumber<Expression>) {
      T y{};
      forward(x, e, y);
      return y;
    } else if constexpr (std::is_arithmetic_v<Exponent>) {
      return forward_to_plain<T>(*this, x, executor, static_cast<double>(e));
    } else {
      return forward_to_plain<T>(*this, x, executor, e);
    }
  }

  /// For values inside a formula.
  template <class X, class Exponent, detail::IfTraced<X, Exponent> = 0>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(X&& x, Exponent&& e) const {
    if (axis_ != -1) detail::refuse("Pow", "inside a formula it takes no Axis; pass the exponent through along");
    return pow_steps(detail::Types<detail::ComputeOf<T>>{}, std::forward<X>(x), std::forward<Exponent>(e));
  }

  /// For Eigen's binaryExpr.
  template <class Packet>
  [[nodiscard]] ACTMATH_FORCE_INLINE Packet packetOp(const Packet& x, const Packet& e) const {
    return detail::evaluate_packets<T>(detail::PowForward{}, x, e);
  }

 private:
  [[nodiscard]] ACTMATH_FORCE_INLINE detail::Alignment alignment(const View<const T>& x, const View<const E>& e) const {
    if (axis_ < -1 || axis_ > detail::larger(x.rank() - e.rank(), -1)) {
      detail::refuse("Pow", "Axis{", axis_, "} does not place e of shape ", e.shape(), " within x of shape ",
                     x.shape());
    }
    return {&detail::align_broadcast, static_cast<int>(axis_), has_axis_};
  }

  static ACTMATH_FORCE_INLINE void backward_by(const detail::PowerLaw& derivative, const char* saved_name,
                                               const View<const T>& saved, const View<const T>& dy, const View<T>& dx,
                                               Executor executor) {
    detail::with_gradient_functor<detail::ComputeOf<T>>(derivative, [&](const auto& functor) ACTMATH_ALWAYS_INLINE {
      detail::launch_unary<T>("Pow", functor, executor, dx, saved_name, saved, dy);
    });
  }

  Index axis_ = -1;
  bool has_axis_ = false;
};

ACTMATH_END

ACTMATH_VECTORISES(Pow);
