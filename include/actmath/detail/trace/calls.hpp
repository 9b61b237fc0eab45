// The checks and the launch of a formula whose inputs broadcast.
#pragma once

#include "../launch.hpp"
#include "../loop/broadcast.hpp"
#include "passes.hpp"

ACTMATH_BEGIN_DETAIL

inline constexpr const char* kFormula = "formula";
inline constexpr const char* kInputNames[] = {"x0", "x1", "x2", "x3"};
inline constexpr const char* kGradientNames[] = {"dx0", "dx1", "dx2", "dx3"};
inline constexpr const char* kInputsName = "the broadcast of the inputs";

inline Shape broadcast_of(std::initializer_list<const Shape*> inputs) {
  int rank = 0;
  for (const Shape* shape : inputs) rank = larger(rank, shape->rank());
  Shape full = ones(rank);
  const char* const* name = kInputNames;
  for (const Shape* shape : inputs) {
    const Shape before = full;
    if (!widen(full, *shape, rank - shape->rank())) {
      refuse(kFormula, *name, " of shape ", *shape, " does not broadcast with the inputs before it, of shape ", before);
    }
    ++name;
  }
  return full;
}

template <class Positions, class Y, class... X>
struct FormulaCalls;

template <int... k, class Y, class... X>
struct FormulaCalls<Indices<k...>, Y, X...> {
  using Forward = Launch<Types<X...>, Types<Y>>;
  using Backward = Launch<Types<X..., Y>, Types<X...>>;

  static void forward(const Routine& routine, const View<const X>&... x, const View<Y>& y, Executor executor) {
    const Shape full = broadcast_of({&x.shape()...});
    const Operand result = operand("y", y);
    require_shape(kFormula, result, full, kInputsName);
    Forward::run(kFormula, routine, full, result, executor, broadcast(kInputNames[k], x, full.rank() - x.rank())...,
                 result);
  }

  static void backward(const Routine& routine, const View<const X>&... x, const View<const Y>& dy, const Grad<X>&... dx,
                       Executor executor) {
    const Shape full = broadcast_of({&x.shape()...});
    const Operand seed = operand("dy", dy);
    require_shape(kFormula, seed, full, kInputsName);
    (require_shape(kFormula, operand(kGradientNames[k], dx), x.shape(), kInputNames[k]), ...);
    Backward::template run<true>(kFormula, routine, full, seed, executor,
                                 broadcast(kInputNames[k], x, full.rank() - x.rank())..., seed,
                                 broadcast(kGradientNames[k], dx, full.rank() - x.rank())...);
  }
};

ACTMATH_END_DETAIL
