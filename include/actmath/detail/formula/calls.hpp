// What formula() returns: the calls of a user's formula.
#pragma once

#include "../elementwise/activation_calls.hpp"
#include "../rows/launch.hpp"
#include "functors.hpp"
#include "on_rows.hpp"
#include "record.hpp"

ACTMATH_BEGIN_DETAIL

// Whether these arguments are `kCount` operands, with or without an executor after them.
template <int kCount, class... Arguments>
constexpr bool are_operands() {
  constexpr bool kIsExecutor[] = {false, std::is_convertible_v<Arguments, Executor>...};
  return static_cast<int>(sizeof...(Arguments)) - (kIsExecutor[sizeof...(Arguments)] ? 1 : 0) == kCount;
}

template <int kCount, class... Arguments>
using UnlessOperands = std::enable_if_t<!are_operands<kCount, Arguments...>(), int>;

template <class... S>
Types<StorageOf<S>...> storage_types(Types<S...>);
template <class List>
using StorageTypes = decltype(storage_types(List{}));

template <int kInputs, unsigned kWanted, class In, class Out, class Program, class... Operands>
ACTMATH_FORCE_INLINE void launch_on_rows(const Program& program, Executor executor, const Operands&... each) {
  const Alignment alignment = on_rows(&align_broadcast, program.axis);
  if constexpr (Program::kFallback == trace::Fallback::kUnshared) {
    using Op = FormulaOnRows<typename Program::Unshared, kInputs, kWanted, In, Out, true>;
    if (!ACTMATH_LIKELY(program.guessed_right))
      return launch_planned_rows("formula", Op{{}, program.unshared}, alignment, {}, executor, each...);
  }
  launch_rows("formula", FormulaOnRows<Program, kInputs, kWanted, In, Out>{{}, program}, alignment, {}, executor,
              each...);
}

// The names of a formula's operands, for messages. Without its first letter, each is that of the value.
constexpr const char* dx_name(int k) {
  return &"dx0\0\0dx1\0\0dx2\0\0dx3\0\0dx4\0\0dx5\0\0dx6\0\0dx7\0\0dx8\0\0dx9\0\0dx10\0dx11"[5 * k];
}
constexpr const char* dy_name(int k, int count) { return count == 1 ? "dy" : &"dy0\0dy1\0dy2\0dy3"[4 * k]; }

ACTMATH_END_DETAIL

ACTMATH_BEGIN

namespace detail {

// In the place of a mask's gradient.
template <class T>
struct NoGradient : Grad<T> {
  ACTMATH_FORCE_INLINE NoGradient(Skip /*unused*/) : Grad<T>(skip) {}
  template <class Other, std::enable_if_t<!std::is_same_v<Bare<Other>, Skip>, int> = 0>
  NoGradient(Other&&) = delete;  // actmath: a mask has no gradient; pass actmath::skip
};

struct AnyOperand : Braced {
  using Braced::Braced;
  template <class Source, std::enable_if_t<!std::is_convertible_v<Source, Executor>, int> = 0>
  AnyOperand(Source&& source);  // NOLINT(bugprone-forwarding-reference-overload)
};

// Gives a call with a wrong number of operands one short error. No type is deduced from braces, so calls with those are
// caught where they have one operand too few or too many.
template <int kInputs, int kOutputs, class Forward = MakeIndices<kInputs + kOutputs - 1>,
          class Backward = MakeIndices<2 * kInputs + kOutputs - 1>>
struct WrongCalls;

template <int kInputs, int kOutputs, int... kForward, int... kBackward>
struct WrongCalls<kInputs, kOutputs, Indices<kForward...>, Indices<kBackward...>> {
  template <class... Arguments, UnlessOperands<kInputs + kOutputs, Arguments...> = 0>
  void forward(Arguments&&... /*unused*/) const {
    static_assert(kNever<Arguments...>,
                  "actmath: wrong number of operands; forward takes each input, then each output");
  }
  template <class... Arguments, UnlessOperands<2 * kInputs + kOutputs, Arguments...> = 0>
  void backward(Arguments&&... /*unused*/) const {
    static_assert(kNever<Arguments...>,
                  "actmath: wrong number of operands; backward takes each input, each dy, then each gradient");
  }

  // clang-format off
  void forward(Repeat<AnyOperand, kForward>...) const = delete;  // actmath: wrong number of operands; one is missing
  void backward(Repeat<AnyOperand, kBackward>...) const = delete;  // actmath: wrong number of operands; one is missing
  void forward(Repeat<AnyOperand, kForward>..., AnyOperand, AnyOperand) const = delete;  // actmath: wrong number of operands; one too many
  void backward(Repeat<AnyOperand, kBackward>..., AnyOperand, AnyOperand) const = delete;  // actmath: wrong number of operands; one too many
  // clang-format on
};

}  // namespace detail

/// What formula() returns for one input and one output of one type: an activation like any other.
template <class Program, class T>
class ActivationOf : public detail::Activation<ActivationOf<Program, T>, T>, public detail::WrongCalls<1, 1> {
 public:
  ACTMATH_FORCE_INLINE explicit ActivationOf(const Program& program) : program_(program) {}

  using detail::Activation<ActivationOf, T>::forward;
  using detail::Activation<ActivationOf, T>::backward;
  using WrongCalls::backward;
  using WrongCalls::forward;

 private:
  friend detail::Activation<ActivationOf, T>;
  static constexpr const char* kName = "formula";
  [[nodiscard]] ACTMATH_FORCE_INLINE detail::TracedMath<Program> math() const { return {{}, program_}; }

  Program program_;
};

/// What formula() returns otherwise. The inputs broadcast as in NumPy, or as `along` says, to the shape of the result.
template <class Program, class Y, class Inputs, class InputNumbers = typename Inputs::Positions,
          class OutputNumbers = detail::MakeIndices<Program::kOutputs>>
class Formula;

template <class Program, class Y, class... X, int... kIn, int... kOut>
class Formula<Program, Y, detail::Types<X...>, detail::Indices<kIn...>, detail::Indices<kOut...>>
    : public detail::WrongCalls<sizeof...(kIn), sizeof...(kOut)> {
  static constexpr int kInputs = sizeof...(kIn), kOutputs = sizeof...(kOut);
  template <class Input>
  using GradientOf = std::conditional_t<detail::kIsMask<Input>, detail::NoGradient<Y>, Grad<Input>>;

  // Each of these has a bit for each input.
  static constexpr unsigned kHasGradient = ((detail::kIsMask<X> ? 0U : 1U << kIn) | ...);
  template <class... Gradients>
  static constexpr unsigned skipped() {
    constexpr bool kIsSkip[kInputs + sizeof...(Gradients)] = {std::is_same_v<detail::Bare<Gradients>, Skip>...};
    return ((kIsSkip[kIn] ? 1U << kIn : 0U) | ...);
  }
  template <class... Gradients>
  static constexpr bool kSkipsSome = (kHasGradient & skipped<Gradients...>()) != 0;

  // A call that wants nothing is still checked, as one that skips its first gradient at run time.
  template <unsigned kBits>
  using Wanted = decltype(detail::bits_of<(kBits != 0 ? kBits : 1)>());

 public:
  using Scalar = Y;
  static constexpr bool kHasRows = Program::kHasRows;

  ACTMATH_FORCE_INLINE explicit Formula(const Program& program) : program_(program) {}

  /// An output has the result's shape, unless it is a `sum_to`. It may be exactly one of the inputs. One that is a row
  /// value lacks the axis of the reductions, or has 1 there.
  ACTMATH_FORCE_INLINE void forward(const View<const X>&... x, const detail::Repeat<View<Y>, kOut>&... y,
                                    Executor executor = {}) const {
    using namespace detail;
    run<0>(Types<X...>{}, Types<Repeat<Y, kOut>...>{}, false, executor,
           with_level<kIn>(operand(dx_name(kIn) + 1, x, Role::kBroadcast))...,
           formula_output(dy_name(kOut, kOutputs) + 1, y, is_row_value<kOut>() ? Role::kPerRow : Role::kSummable,
                          sources_of<kOut>())...);
  }

  /// A dy has its output's shape, or is one number. Each gradient has its input's shape, and is summed over the axes
  /// along which that input was broadcast. That of a mask must be `skip`.
  ACTMATH_FORCE_INLINE void backward(const View<const X>&... x, const detail::Repeat<View<const Y>, kOut>&... dy,
                                     const GradientOf<X>&... dx, Executor executor = {}) const {
    derive(Wanted<kHasGradient>{}, x..., dy..., dx..., executor);
  }

  /// The same where some gradients are `skip`. It compiles a pass that does not compute those.
  template <class... Rest, std::enable_if_t<detail::are_operands<kInputs, Rest...>() && kSkipsSome<Rest...>, int> = 0>
  ACTMATH_FORCE_INLINE void backward(const View<const X>&... x, const detail::Repeat<View<const Y>, kOut>&... dy,
                                     Rest&&... gradients_and_executor) const {
    derive(Wanted<(kHasGradient & ~skipped<Rest...>())>{}, x..., dy..., std::forward<Rest>(gradients_and_executor)...);
  }

  using detail::WrongCalls<kInputs, kOutputs>::forward;
  using detail::WrongCalls<kInputs, kOutputs>::backward;

  /// The output for any Eigen expressions and numbers, as a plain object of the first one's kind and shape, or a
  /// std::tuple of several. A row value has 1 along the axis, and is a number for an Eigen vector. An executor may
  /// follow. Inside another formula, it takes that one's values.
  template <class... Arguments>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto operator()(Arguments&&... arguments) const {
    constexpr bool kFits = detail::are_operands<kInputs, Arguments...>();
    static_assert(kFits, "actmath: wrong number of operands; operator() takes each input");
    if constexpr (!kFits) {
      return 0;
    } else if constexpr (detail::kIsTraced<Arguments...>) {
      return detail::trace::call(program_, std::forward<Arguments>(arguments)...);
    } else {
      const std::tuple<Arguments&..., Executor> all(arguments..., Executor{});
      if constexpr (Program::kHasRows && detail::kIsNumber<detail::Bare<std::tuple_element_t<0, decltype(all)>>>) {
        static_assert(detail::kNever<Arguments...>,
                      "actmath: a formula with reductions needs whole rows, so it takes no number first");
        return Y{};
      } else if constexpr (!Program::kHasRows &&
                           detail::are_small<detail::Bare<std::tuple_element_t<kIn, decltype(all)>>...>()) {
        return detail::evaluate_small<Y, kOutputs, X...>(forward_functor(), std::get<kIn>(all)...);
      } else {
        return evaluate(std::get<kInputs>(all), detail::stored(std::get<kIn>(all))...);
      }
    }
  }

  /// For Eigen's binaryExpr.
  template <class... Packets>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto packetOp(const Packets&... x) const {
    return detail::evaluate_packets<Y>(forward_functor(), x...);
  }

 private:
  [[nodiscard]] ACTMATH_FORCE_INLINE auto forward_functor() const {
    return detail::TracedFunctor<Program, kInputs, detail::trace::Goal::kValues>{{}, program_};
  }

  template <int kNumber>
  static constexpr bool is_row_value() {
    return Program::kFacts.level[Program::id_of_output(kNumber)] == detail::trace::Level::kRow;
  }

  // For an input, or its gradient.
  template <int kInput>
  static ACTMATH_CALL_INLINE detail::Operand with_level(detail::Operand a) {
    a.has_row_values = detail::kNumberOf<Program::kFacts.row_inputs.contains(kInput)> != 0;
    return a;
  }

  template <int kNumber>
  static ACTMATH_FORCE_INLINE detail::Sources sources_of() {
    constexpr int kId = Program::id_of_output(kNumber);
    constexpr std::uint16_t kByElement = Program::kFacts.inputs_by_element[kId];
    constexpr std::uint16_t kInAnyWay = Program::kFacts.inputs_beneath[kId];
    if constexpr (kByElement == (1U << kInputs) - 1) return {};
    return {kByElement, kInAnyWay};
  }

  // Runs the pass for the gradients that have a bit in kWanted, or with none the forward pass.
  template <unsigned kWanted, class In, class Out, class... Operands>
  ACTMATH_FORCE_INLINE void run(In /*inputs*/, Out /*outputs*/, [[maybe_unused]] bool has_plain_dy, Executor executor,
                                const Operands&... each) const {
    using namespace detail;
    constexpr OperandSet kSlopes = Program::kFacts.slope_inputs;
    if constexpr (!kSlopes.empty()) refuse_slopes_that_fit_two_axes(kSlopes, {&each...});
    if constexpr (Program::kHasRows) {
      launch_on_rows<kInputs, kWanted, StorageTypes<In>, StorageTypes<Out>>(program_, executor, each...);
    } else {
      using Functor =
          TracedFunctor<Program, kInputs, kWanted == 0 ? trace::Goal::kValues : trace::Goal::kGradients, kWanted>;
      launch<In, Out>("formula", Functor{{}, program_, has_plain_dy}, {&align_broadcast}, executor, each...);
    }
  }

  template <int... kWanted>
  ACTMATH_FORCE_INLINE void derive(detail::Indices<kWanted...> /*unused*/, const View<const X>&... x,
                                   const detail::Repeat<View<const Y>, kOut>&... dy, const GradientOf<X>&... dx,
                                   Executor executor = {}) const {
    using namespace detail;
    const auto gradients = std::tie(dx...);
    run<((1U << kWanted) | ...)>(
        Types<X..., Repeat<Y, kOut>...>{}, Types<DataOf<TypeAt<kWanted, Types<GradientOf<X>...>>>...>{},
        (is_plain_dy(dy) && ...), executor, with_level<kIn>(operand(dx_name(kIn) + 1, x, Role::kBroadcast))...,
        formula_output(dy_name(kOut, kOutputs), dy, is_row_value<kOut>() ? Role::kPerRow : Role::kSeed,
                       sources_of<kOut>())...,
        with_level<kWanted>(gradient(dx_name(kWanted), std::get<kWanted>(gradients), kWanted))...);
  }

  template <int kNumber, class First>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto output_like(const First& first) const {
    if constexpr (is_row_value<kNumber>()) {
      return detail::plain_for_rows<Y>(first, program_.axis);
    } else {
      return detail::plain_like<Y>(first);
    }
  }

  template <class First, class... Rest>
  [[nodiscard]] ACTMATH_FORCE_INLINE auto evaluate(Executor executor, const First& first, const Rest&... rest) const {
    std::tuple outputs{output_like<kOut>(first)...};
    forward(first, rest..., std::get<kOut>(outputs)..., executor);
    if constexpr (kOutputs == 1) {
      return std::get<0>(std::move(outputs));
    } else {
      return outputs;
    }
  }

  Program program_;
};

ACTMATH_END

ACTMATH_BEGIN_DETAIL

template <class T, class Y, class... X, class F>
auto make_formula(F& f, Axis axis) {
  const auto program = trace::record<T, X...>(f, axis.value, MakeIndices<sizeof...(X)>{});
  using Program = Bare<decltype(program)>;
  if constexpr (sizeof...(X) == 1 && Program::kOutputs == 1 && !Program::kHasRows && (std::is_same_v<X, Y> && ...)) {
    return ActivationOf<Program, Y>(program);
  } else {
    return Formula<Program, Y, Types<X...>>(program);
  }
}

template <class T, class Y, class F, int... k>
auto make_uniform_formula(F& f, Axis axis, Indices<k...> /*unused*/) {
  return make_formula<T, Y, Repeat<Y, k>...>(f, axis);
}

// What formula() returns after an error. It takes any call, which spares the user further errors.
struct FailedFormula {
  template <class... Any>
  void forward(Any&&... /*unused*/) const {}
  template <class... Any>
  void backward(Any&&... /*unused*/) const {}
};

ACTMATH_END_DETAIL

template <class Program, class T>
struct Eigen::internal::functor_traits<ACTMATH_NAMESPACE::ActivationOf<Program, T>>
    : ACTMATH_NAMESPACE::detail::EigenFunctorTraits<> {};

template <class Program, class Y, class... X>
struct Eigen::internal::functor_traits<ACTMATH_NAMESPACE::Formula<Program, Y, ACTMATH_NAMESPACE::detail::Types<X...>>>
    : ACTMATH_NAMESPACE::detail::EigenFunctorTraits<Program::kOutputs == 1 && !Program::kHasRows &&
                                                    (std::is_same_v<X, Y> && ...)> {};
