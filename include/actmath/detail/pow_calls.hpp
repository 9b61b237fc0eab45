// Pow's checks, and its choice of kernel.
#pragma once

#include "formulas/pow_scalar.hpp"
#include "launch.hpp"
#include "loop/broadcast.hpp"

ACTMATH_BEGIN_DETAIL

template <class Number>
using IfNumber = std::enable_if_t<std::is_convertible_v<Number, double> && !kIsDense<Number>, int>;

struct Broadcast {
  Shape shape;
  int x_axis = 0;  // the axes of the result that each operand's axis 0 lies along
  int e_axis = 0;

  Broadcast(const Shape& x, const Shape& e, Index axis) {
    if (axis < -1 || axis > larger(x.rank() - e.rank(), -1)) {
      refuse("Pow", "Axis{", axis, "} does not place e of shape ", e, " within x of shape ", x);
    }
    const int rank = larger(x.rank(), e.rank());
    x_axis = rank - x.rank();
    e_axis = axis == -1 ? rank - e.rank() : static_cast<int>(axis);
    shape = ones(rank);
    if (!widen(shape, x, x_axis) || !widen(shape, e, e_axis)) {
      refuse("Pow", "x of shape ", x, " and e of shape ", e, " do not broadcast with Axis{", axis, "}");
    }
  }
};

inline constexpr const char* kBroadcastName = "the broadcast of x and e";

template <class T, class E>
void pow_forward(Index axis, const View<const T>& x, const View<const E>& e, const View<T>& y, Executor executor) {
  using Call = Launch<Types<T, E>, Types<T>>;
  const Broadcast full(x.shape(), e.shape(), axis);
  const Operand result = operand("y", y);
  require_shape("Pow", result, full.shape, kBroadcastName);
  Call::run("Pow", Call::routine(PowForward{}), full.shape, result, executor, broadcast("x", x, full.x_axis),
            broadcast("e", e, full.e_axis), result);
}

template <class T, class E>
void pow_backward(Index axis, const View<const T>& x, const View<const E>& e, const View<const T>& dy,
                  const Grad<T>& dx, const Grad<E>& de, Executor executor) {
  const Broadcast full(x.shape(), e.shape(), axis);
  const Operand seed = operand("dy", dy);
  require_shape("Pow", seed, full.shape, kBroadcastName);
  require_shape("Pow", operand("dx", dx), x.shape(), "x");
  const PowBackward pass{{}, dx.mode() != GradMode::kSkip, de.mode() != GradMode::kSkip};
  const auto run = [&](auto call, const auto&... gradients) {
    call.template run<true>("Pow", call.routine(pass), full.shape, seed, executor, broadcast("x", x, full.x_axis),
                            broadcast("e", e, full.e_axis), seed, broadcast("dx", dx, full.x_axis), gradients...);
  };
  if constexpr (std::is_integral_v<E>) {
    if (pass.wants_de) refuse("Pow", "an integer exponent has no gradient, so de must be skip");
    run(Launch<Types<T, E, T>, Types<T>>{});
  } else {
    require_shape("Pow", operand("de", de), e.shape(), "e");
    run(Launch<Types<T, E, T>, Types<T, E>>{}, broadcast("de", de, full.e_axis));
  }
}

template <class T>
void scalar_pow_forward(const View<const T>& x, double e, const View<T>& y, Executor executor) {
  using General = GeneralPower<ComputeOf<T>>;
  const auto run = [&](const auto& pass) { run_forward("Pow", OneToOne<T>::routine(pass), x, y, executor); };
  const PowerLaw law = PowerLaw::value(e);
  if (!law.has_shortcut()) return run(ScalarPowForward<General>{{{}, General(law)}});
  if (e == 2) return run(SquareForward{});
  run(ScalarPowForward<ShortcutPower>{{{}, ShortcutPower::of(law)}});
}

template <class T>
void scalar_pow_backward(const PowerLaw& law, const char* saved_name, const View<const T>& saved,
                         const View<const T>& dy, const Grad<T>& dx, Executor executor) {
  using General = GeneralPower<ComputeOf<T>>;
  const auto run = [&](const auto& pass) {
    run_backward("Pow", TwoToOne<T>::routine(pass), saved_name, saved, dy, dx, executor);
  };
  if (!law.has_shortcut()) return run(ScalarPowBackward<General>{{{}, General(law)}});
  run(ScalarPowBackward<ShortcutPower>{{{}, ShortcutPower::of(law)}});
}

ACTMATH_END_DETAIL
