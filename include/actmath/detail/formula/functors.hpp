// A user's formula as the engine takes it.
#pragma once

#include "../../view.hpp"
#include "../elementwise/few.hpp"
#include "interpreter.hpp"
#include "unrolled.hpp"

ACTMATH_BEGIN_DETAIL

template <class Program>
struct TracedDefaults : FunctorDefaults {
  static constexpr Cost kCost = Program::kFacts.cost;
  static constexpr int kMaxBlockBytes = Program::kFacts.max_block_bytes;
  static constexpr bool kFewLiveValues = true;
  static constexpr bool kSums = true;
};

// Its operands are the inputs, and then for gradients a dy for each output. Its results are the values, the wanted
// gradients, or both.
//
// Gradients first run with plain products. Zero times infinity then shows as a NaN, and such a block runs again in the
// form with kZeroAbsorbs, which leaves every other lane its bits. Short calls run that form at once.
template <class Program, int kInputs, trace::Goal kGoal, unsigned kWanted = 0, bool kZeroAbsorbs = false,
          class Operands = MakeIndices<kInputs + (trace::has_gradients(kGoal) ? Program::kOutputs : 0)>,
          class Values = MakeIndices<trace::has_values(kGoal) ? Program::kOutputs : 0>,
          class Wanted = decltype(bits_of<kWanted>())>
struct TracedFunctor;

template <class Program, int kInputs, trace::Goal kGoal, unsigned kWanted, bool kZeroAbsorbs, int... k, int... kValue,
          int... kInput>
struct TracedFunctor<Program, kInputs, kGoal, kWanted, kZeroAbsorbs, Indices<k...>, Indices<kValue...>,
                     Indices<kInput...>> : TracedDefaults<Program> {
  using T = typename Program::Lane;
  using ShortForm = TracedFunctor<Program, kInputs, kGoal, kWanted, true>;
  template <class V>
  using Outputs = Results<V, sizeof...(kValue) + sizeof...(kInput)>;
  static constexpr bool kReadsOnDemand = true;

  const Program& program;
  bool has_plain_dy = false;  // whether each dy is one number, and far from both 0 and infinity

  friend ACTMATH_FORCE_INLINE ShortForm for_short_calls(const TracedFunctor& functor) { return {{}, functor.program}; }

  template <class V, class Read>
  [[nodiscard]] ACTMATH_INLINE Outputs<V> apply_on_demand(const Read& operand) const {
    constexpr bool kGuesses = Program::kFacts.guesses;
    constexpr bool kMayRerun = trace::has_gradients(kGoal) && !kZeroAbsorbs && Code<V>::kMayNeedRerun;
    if constexpr (!kOptimised && Program::Steps::kSize + sizeof...(k) > 32 && V::kCount > 1) {
      return by_registers<V>(operand);
    } else {
      trace::Run<V, kInputs, kOutputs> numbers;
      const bool is_straight = !kGuesses || program.guessed_right;
      if (ACTMATH_LIKELY(is_straight)) Code<V>::template run<kGoal, kZeroAbsorbs>(program, operand, numbers);
      if constexpr (kGuesses || kMayRerun) {
        constexpr bool kMultipliesOnlyDy = trace::Derivation<Program, kWanted>::kFacts.multiplies_only_dy;
        const bool tests = kMayRerun && !(kMultipliesOnlyDy && has_plain_dy);
        if (!ACTMATH_LIKELY(is_straight && !(tests && Code<V>::needs_rerun(numbers)))) return run_apart<V>(operand);
      }
      return {{numbers.values[kValue]..., numbers.derivatives[kInput]...}};
    }
  }

 private:
  static constexpr int kOutputs = Program::kOutputs;
  template <class V>
  using Code = trace::Unrolled<Program, trace::Derivation<Program, kWanted>, V, MakeIndices<kInputs>>;

  // Without optimisation, every step keeps its registers on the stack, so a long formula takes one at a time.
  template <class V, class Read>
  [[nodiscard]] Outputs<V> by_registers(const Read& operand) const {
    using One = RegistersOf<typename V::Backend, T, 1>;
    Outputs<V> all;
    for (int r = 0; r < V::kCount; ++r) {
      const auto part = ShortForm{{}, program}.template apply_on_demand<One>(
          [&](auto which) { return One::slice(operand(which), r); });
      for (std::size_t i = 0; i < std::extent_v<decltype(all.of)>; ++i) all.of[i].r[r] = part.of[i].r[0];
    }
    return all;
  }

  // The operands go through memory to a kernel of their own, which keeps rare code out of the loop. It is compiled once
  // for all back ends that have the same bits.
  template <class V, class Read>
  [[nodiscard]] ACTMATH_INLINE Outputs<V> run_apart(const Read& operand) const {
    using Rare = std::conditional_t<kFuses<V>, ShortBackend, typename V::Backend>;
    constexpr int kValues = kInputs + kOutputs, kDerivatives = kValues + kOutputs;
    T memory[2 * kValues][V::kLanes];
    (operand(Indices<k>{}).store(memory[k]), ...);
    if constexpr (Program::kFacts.guesses) {
      Rare::template kernel<trace::Interpreter<Rare, Program, kInputs, kGoal>>(&program, &memory[0][0], +V::kLanes);
    } else {
      FewLoop<Rare, ShortForm, Types<Repeat<T, k>...>, Types<Repeat<T, kValue>..., Repeat<T, kInput>...>>::call(
          {{}, program}, Few{V::kLanes}, memory[k]..., memory[kValues + kValue]..., memory[kDerivatives + kInput]...);
    }
    return {{V::load(memory[kValues + kValue])..., V::load(memory[kDerivatives + kInput])...}};
  }
};

template <class Y>
ACTMATH_CALL_INLINE bool is_plain_dy(const View<const Y>& dy) {
  if (dy.rank() > 0 || dy.data() == nullptr) return false;
  const double size = std::fabs(double{load_scalar<StorageOf<Y>>(dy.data())});
  return is_finite(size) && size > 0x1p-24 && size < 0x1p24;
}

// With one input and one output, it is an activation. A call refers to the program, and another formula keeps a copy.
template <class Program, class Held = const Program&>
struct TracedMath : TracedDefaults<Program> {
  static constexpr bool kHasFlats = true;  // it may have, and inside Gated or another formula only a 0 tells of them
  Held program;

  [[nodiscard]] ACTMATH_FORCE_INLINE TracedMath<Program, Program> kept() const { return {{}, program}; }

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    return run<trace::Goal::kValues>(x, x).of[0];
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V gradient(const V& x, const V& dy) const {
    return run<trace::Goal::kGradients>(x, dy).of[0];
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> point(const V& x) const {
    auto results = run<trace::Goal::kPoint>(x, V(1));
    return {results.of[0], results.of[1]};
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V derivative(const V& x) const {
    return gradient(x, V(1));
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V second_derivative(const V& x) const {
    return run<trace::Goal::kSecondDerivative>(x, x).of[0];
  }

 private:
  template <trace::Goal kGoal, class V>
  [[nodiscard]] ACTMATH_INLINE auto run(const V& x, const V& dy) const {
    constexpr unsigned kWanted = kGoal == trace::Goal::kValues ? 0 : 1;
    const TracedFunctor<Program, 1, kGoal, kWanted> functor{{}, program};
    return functor.template apply_on_demand<V>([&](auto k)
                                                   ACTMATH_INLINE_LAMBDA { return only_index(k) == 0 ? x : dy; });
  }
};

ACTMATH_END_DETAIL
