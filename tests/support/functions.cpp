// The functions that only formulas have. One kernel gives each one's value and both derivatives, which costs a third of
// the compile time of three formulas. formula_test.cpp checks that a formula calls them.
#include <actmath/formula.hpp>

#include "ops.hpp"

namespace test {
namespace {

namespace detail = actmath::detail;

template <class Math>
struct EveryOrder : detail::FunctorDefaults {
  static constexpr detail::Cost kCost = detail::Cost::kPow;
};

template <class Math, class V>
ACTMATH_INLINE detail::Results<V, 3> apply(const EveryOrder<Math>& /*functor*/, const V& x) {
  return {{Math{}.value(x), Math{}.derivative(x), Math{}.second_derivative(x)}};
}

// The results do not depend on dy.
template <class T, class Math, class Definition>
Op<T> function(const char* name, Definition definition) {
  const auto run = [](int order, const View<const T>& x, const View<T>& out) {
    const auto output = [&](int k) { return k == order ? out : View<T>(Grad<T>(actmath::skip)); };
    detail::launch<detail::Types<T>, detail::Types<T, T, T>>(
        "function", EveryOrder<Math>{}, detail::alike(), {}, detail::operand("x", x), detail::operand("y", output(0)),
        detail::operand("dx", output(1)), detail::operand("ddx", output(2)));
  };
  Op<T> op{name,
           {3, 4, 8},
           [=](auto x, auto) { return definition(x); },
           [=](auto& x, auto&, auto& y, Executor) { run(0, x, y); },
           [=](auto& x, auto&, auto&, auto& dx, auto&, Executor) { run(1, x, dx); }};
  op.is_activation = true;
  op.second_backward = [=](auto& x, auto&, auto& dx) { run(2, x, dx); };
  return op;
}

}  // namespace

template <class T>
std::vector<Op<T>> functions() {
  using R = Wider<T>;
  if constexpr (sizeof(T) == 2) {
    return {};
  } else {
    return {function<T, detail::SinMath>("sin", exact_sin<R>),
            function<T, detail::CosMath>("cos", exact_cos<R>),
            function<T, detail::ErfMath>("erf", exact_erf<R>),
            function<T, detail::Log1pMath>("log1p", exact_log1p<R>),
            function<T, detail::Expm1Math>("expm1", exact_expm1<R>),
            function<T, detail::RsqrtMath>("rsqrt", exact_rsqrt<R>)};
  }
}

template std::vector<Op<float>> functions();
template std::vector<Op<double>> functions();
template std::vector<Op<Eigen::half>> functions();
template std::vector<Op<Eigen::bfloat16>> functions();

}  // namespace test
