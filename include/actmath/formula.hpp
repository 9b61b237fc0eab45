// A user's own formula as an op: fused, differentiated, and run on the CPU's best back end.
#pragma once

#include "detail/activation.hpp"
#include "detail/trace/passes.hpp"
#include "detail/trace/value.hpp"

ACTMATH_BEGIN

/// What formula() returns for one input of the output's type: an activation like any other.
template <class Tree, class T>
class ActivationOf : public detail::Activation<ActivationOf<Tree, T>, T> {
 public:
  ACTMATH_FORCE_INLINE explicit ActivationOf(const Tree& tree) : tree_(tree) {}

 private:
  friend detail::Activation<ActivationOf, T>;
  static constexpr const char* kName = "formula";

  [[nodiscard]] ACTMATH_FORCE_INLINE detail::TracedFormula<Tree> formula() const { return {{}, tree_}; }

  Tree tree_;
};

/// What formula() returns otherwise. The inputs broadcast as in NumPy, and y and dy have the resulting shape.
template <class Tree, class Y, class... X>
class Formula {
 public:
  using Scalar = Y;

  ACTMATH_FORCE_INLINE explicit Formula(const Tree& tree) : pass_{{{}, tree}} {}

  ACTMATH_FORCE_INLINE void forward(const View<const X>&... x, const View<Y>& y, Executor executor = {}) const {
    using namespace detail;
    int k = 0;
    Operand operands[] = {operand(input_name(k++), x, Role::kBroadcast)..., operand("y", y)};
    const TracedForward<Tree>& pass = pass_;
    run_elementwise("formula", operands, sizeof...(X) + 1, {}, routine_of(pass, Types<X...>{}, Types<Y>{}), nullptr,
                    executor);
  }

  /// Each gradient has its input's shape, and is summed over the axes along which that input was broadcast.
  ACTMATH_FORCE_INLINE void backward(const View<const X>&... x, const View<const Y>& dy, const Grad<X>&... dx,
                                     Executor executor = {}) const {
    using namespace detail;
    int k = 0, j = 0;
    Operand operands[] = {operand(input_name(k++), x, Role::kBroadcast)..., operand("dy", dy, Role::kSeed),
                          (++j, gradient(gradient_name(j - 1), dx, j - 1))...};
    run_elementwise("formula", operands, 2 * sizeof...(X) + 1, {}, routine_of(pass_, Types<X..., Y>{}, Types<X...>{}),
                    &run_with_sums, executor);
  }

  /// y for any Eigen expressions, as a plain object of the first one's kind and shape.
  template <class First, class... Rest>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(const First& first, const Rest&... rest) const {
    static_assert(1 + sizeof...(Rest) == sizeof...(X), "actmath: operator() takes one expression for each input");
    const auto& x = detail::stored(first);
    auto y = detail::plain_like<Y>(x);
    forward(x, detail::stored(rest)..., y);
    return y;
  }

 private:
  detail::TracedBackward<Tree> pass_;
};

ACTMATH_END

ACTMATH_BEGIN_DETAIL

template <class Y, class... X, class F>
auto make_formula(F& f) {
  using T = std::common_type_t<ComputeOf<Y>, ComputeOf<X>...>;
  const auto tree = trace::tree_of<T>(f, MakeIndices<sizeof...(X)>{});
  if constexpr (sizeof...(X) == 1 && (std::is_same_v<X, Y> && ...)) {
    return ActivationOf<Bare<decltype(tree)>, Y>(tree);
  } else {
    return Formula<Bare<decltype(tree)>, Y, X...>(tree);
  }
}

template <class T, int>
using Repeat = T;

template <class T, class F, int... k>
auto make_uniform_formula(F& f, Indices<k...> /*unused*/) {
  return make_formula<T, Repeat<T, k>...>(f);
}

ACTMATH_END_DETAIL

ACTMATH_BEGIN

/// An op from a generic callable of one to four inputs. `formula<T>(f)` has the type T throughout. `formula<Y,
/// X...>(f)` names the output's type and then each input's, and computes in the widest of their computing types.
///
/// f is called once, here, on placeholders, so what it captures is copied now. It may use + - * /, comparisons, select,
/// minimum, maximum, abs, sqrt, exp, log, pow and fma, all without a namespace, plain numbers, and op(v) and
/// op.derivative(v) of any activation. Each step is rounded once, and none is merged.
template <class Y, class... X, class F>
[[nodiscard]] ACTMATH_FORCE_INLINE auto formula(F f) {
  static_assert((detail::kIsReal<Y> && ... && detail::kIsReal<X>),
                "actmath: T must be float, double, Eigen::half, Eigen::bfloat16 or have StorageTraits");
  using T = std::common_type_t<detail::ComputeOf<Y>, detail::ComputeOf<X>...>;
  constexpr int kNamed = sizeof...(X);
  constexpr int kInputs = detail::trace::count_inputs<T, F, detail::larger(kNamed, 1)>();
  constexpr bool kFits = kInputs > 0 && (kNamed == 0 || kInputs == kNamed);
  static_assert(
      kFits,
      "actmath: a formula is a callable of one to four `auto` inputs, one for each input type if those are named");
  if constexpr (!kFits) {
    return f;  // spares the user a second error
  } else if constexpr (kNamed == 0) {
    return detail::make_uniform_formula<Y>(f, detail::MakeIndices<kInputs>{});
  } else {
    return detail::make_formula<Y, X...>(f);
  }
}

ACTMATH_END

template <class Tree, class T>
struct Eigen::internal::functor_traits<ACTMATH_NAMESPACE::ActivationOf<Tree, T>>
    : ACTMATH_NAMESPACE::detail::EigenFunctorTraits {};
