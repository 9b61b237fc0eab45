// The rules that the steps of a user's formula apply. A rule has
//   value(arguments...), and with kHasSlope also point(arguments...), which gives a derivative too;
//   vjp<k>(times, d, at, arguments...): the gradient term of argument k, which is d times the derivative by it, where
//     `at` has the step's own value and slope;
//   with kGatesGradient, passes<k>(at, arguments...): the lanes in which argument k has any effect;
//   with kIsCurved, curvature(y1, at, arguments, tangents): the terms of y'' that are products of first derivatives,
//     where y1 is y'.
#pragma once

#include "../ops/activation.hpp"
#include "../ops/pow_scalar.hpp"
#include "../ops/rsqrt.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// The products of the chain rule. With kZeroAbsorbs, zero times infinity is zero, while a NaN still comes through.
template <bool kZeroAbsorbs>
struct ChainProduct {
  template <class V>
  ACTMATH_INLINE V operator()(const V& a, const V& b) const {
    return absorbed(a * b, a, b);
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V over(const V& a, const V& b) const {
    return absorbed(a / b, a, b);
  }

 private:
  template <class V>
  static ACTMATH_INLINE V absorbed(const V& result, const V& a, const V& b) {
    if constexpr (kZeroAbsorbs) return only_where(is_number(result) | !(is_number(a) & is_number(b)), result);
    return result;
  }
};
using AbsorbingProduct = ChainProduct<true>;

// reductions.hpp has the rules that reduce a row.
enum class RowReduction : unsigned char { kNone, kSum, kMean, kMax, kLogSumExp };

// What a step says of the inputs beneath its argument: that they have one value for each row, or are PRelu's slopes.
enum class InputUse : unsigned char { kAny, kPerRow, kSlope };

// What a gradient term may read, as bits, after one for each argument.
inline constexpr unsigned kReadsValue = 1U << 3;
inline constexpr unsigned kReadsSlope = 1U << 4;

template <int kArgumentCount>
struct Rule {
  static constexpr int kArguments = kArgumentCount;
  static constexpr unsigned kConditions = 0;  // a bit for each argument that is a condition
  static constexpr bool kIsCondition = false;
  static constexpr bool kIsFlat = false;  // whether it passes no gradient on
  static constexpr bool kGatesGradient = false;
  static constexpr int kProducts = 0;  // how often vjp() uses `times` in a row
  static constexpr bool kIsCurved = false;
  static constexpr bool kHasSlope = false;
  static constexpr bool kHasParameters = false;
  static constexpr Cost kCost = Cost::kCopy;
  static constexpr bool kFewLiveValues = true;
  static constexpr int kMaxBlockBytes = FunctorDefaults::kMaxBlockBytes;
  static constexpr RowReduction kReduction = RowReduction::kNone;
  static constexpr InputUse kUse = InputUse::kAny;
  static constexpr unsigned kCopiesGradient = 0;  // a bit for each argument whose gradient term is d itself

  // What the gradient term of argument k reads.
  static constexpr unsigned reads(int /*k*/) { return 0; }

  template <int k, class Times, class V, class... Any>
  static ACTMATH_INLINE V vjp(Times /*times*/, const V& d, const Any&... /*unused*/) {
    return d;
  }
};

template <int kArgumentCount, Cost kItsCost>
struct Curved : Rule<kArgumentCount> {
  static constexpr int kProducts = 1;
  static constexpr bool kIsCurved = true;
  static constexpr Cost kCost = kItsCost;
};

template <int kArgumentCount>
struct Flat : Rule<kArgumentCount> {
  static constexpr bool kIsFlat = true;
};

struct Add : Rule<2> {
  static constexpr unsigned kCopiesGradient = 0b11;
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b) {
    return a + b;
  }
};

struct Subtract : Rule<2> {
  static constexpr unsigned kCopiesGradient = 0b01;
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b) {
    return a - b;
  }
  template <int k, class Times, class V, class... Any>
  static ACTMATH_INLINE V vjp(Times /*times*/, const V& d, const Any&... /*unused*/) {
    return k == 0 ? d : -d;
  }
};

struct Negate : Rule<1> {
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return -a;
  }
  template <int k, class Times, class V, class... Any>
  static ACTMATH_INLINE V vjp(Times /*times*/, const V& d, const Any&... /*unused*/) {
    return -d;
  }
};

// a * b, and with three arguments a * b + c.
template <int kArgumentCount>
struct Multiply : Curved<kArgumentCount, Cost::kCopy> {
  static constexpr unsigned kCopiesGradient = 0b100;
  static constexpr unsigned reads(int k) { return k == 2 ? 0 : 2U >> k; }

  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b) {
    return a * b;
  }
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b, const V& c) {
    return strict_fma(a, b, c);
  }
  template <int k, class Times, class V, class... Addend>
  static ACTMATH_INLINE V vjp(Times times, const V& d, const Point<V>& /*at*/, const V& a, const V& b,
                              const Addend&... /*c*/) {
    return k == 2 ? d : times(d, k == 0 ? b : a);
  }
  template <class V>
  static ACTMATH_INLINE V curvature(const V& /*y1*/, const Point<V>& /*at*/, const V* /*arguments*/,
                                    const V* tangents) {
    return AbsorbingProduct{}(tangents[0], tangents[1]) * 2;
  }
};

struct Divide : Curved<2, Cost::kExp> {
  static constexpr int kProducts = 2;
  static constexpr unsigned reads(int k) { return k == 0 ? 0b10 : 0b10 | kReadsValue; }

  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b) {
    return a / b;
  }
  template <int k, class Times, class V>
  static ACTMATH_INLINE V vjp(Times times, const V& d, const Point<V>& at, const V& /*a*/, const V& b) {
    return k == 0 ? times.over(d, b) : -times(times.over(d, b), at.value);
  }
  template <class V>
  static ACTMATH_INLINE V curvature(const V& y1, const Point<V>& /*at*/, const V* arguments, const V* tangents) {
    const AbsorbingProduct times;
    return times(y1, times.over(tangents[1], arguments[1])) * -2;
  }
};

struct SquareRoot : Curved<1, Cost::kExp> {
  static constexpr unsigned reads(int /*k*/) { return kReadsValue; }
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return sqrt(a);
  }
  template <int k, class Times, class V>
  static ACTMATH_INLINE V vjp(Times times, const V& d, const Point<V>& at, const V& /*a*/) {
    return times.over(d, at.value + at.value);
  }
  template <class V>
  static ACTMATH_INLINE V curvature(const V& y1, const Point<V>& at, const V* /*arguments*/, const V* /*tangents*/) {
    const AbsorbingProduct times;
    return -times(y1, times.over(y1, at.value));
  }
};

struct ReciprocalRoot : Curved<1, Cost::kExp> {
  static constexpr unsigned reads(int /*k*/) { return 0b1 | kReadsValue; }
  static constexpr int kProducts = 2;
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return RsqrtMath::value(a);
  }
  template <int k, class Times, class V>
  static ACTMATH_INLINE V vjp(Times times, const V& d, const Point<V>& at, const V& a) {
    return times.over(times(d, RsqrtMath::slope_times_x(at.value)), a);
  }
  template <class V>
  static ACTMATH_INLINE V curvature(const V& y1, const Point<V>& /*at*/, const V* arguments, const V* tangents) {
    const AbsorbingProduct times;
    return times(times.over(y1 * typename V::Lane(-1.5), arguments[0]), tangents[0]);
  }
};

struct Logarithm : Curved<1, Cost::kPow> {
  static constexpr unsigned reads(int /*k*/) { return 0b1; }
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return logarithm(a);
  }
  template <int k, class Times, class V>
  static ACTMATH_INLINE V vjp(Times times, const V& d, const Point<V>& /*at*/, const V& a) {
    return times.over(d, a);
  }
  template <class V>
  static ACTMATH_INLINE V curvature(const V& y1, const Point<V>& /*at*/, const V* /*arguments*/,
                                    const V* /*tangents*/) {
    return -y1 * y1;
  }
};

struct Raise : Curved<2, Cost::kPow> {
  static constexpr unsigned reads(int k) { return k == 0 ? kReadsSlope : 0b11; }
  static constexpr bool kHasSlope = true;

  template <class V>
  static ACTMATH_INLINE V value(const V& x, const V& e) {
    return apply(PowForward{}, x, e).of[0];
  }
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x, const V& e) {
    return {value(x, e), partial<0>(x, e)};
  }
  template <int k, class Times, class V>
  static ACTMATH_INLINE V vjp(Times times, const V& d, const Point<V>& at, const V& x, const V& e) {
    if constexpr (k == 0) {
      return times(d, at.derivative);
    } else {
      return times(d, partial<1>(x, e));
    }
  }

  // e (e - 1) x^(e - 2) x'^2 + 2 x^(e - 1) (1 + e ln(x)) x' e' + x^e ln(x)^2 e'^2
  template <class V>
  static ACTMATH_INLINE V curvature(const V& /*y1*/, const Point<V>& at, const V* arguments, const V* tangents) {
    const AbsorbingProduct times;
    const V &x = arguments[0], &e = arguments[1], &x1 = tangents[0], &e1 = tangents[1];
    const V by_base = zero_where(e == 0, times(e * x1 * x1, partial<0>(x, e - 1)));
    if (ACTMATH_LIKELY(all(e1 == 0))) return by_base;
    const V log = logarithm(x);
    const V mixed = times(times(value(x, e - 1), times(e, log) + 1), x1) * 2;
    return select(e1 == 0, by_base, by_base + times(mixed + times(times(at.value, log * log), e1), e1));
  }

 protected:
  template <int k, class V>
  static ACTMATH_INLINE V partial(const V& x, const V& e) {
    return apply(PowBackward{{}, k == 0, k == 1}, x, e, V(1)).of[k];
  }
};

// The same for an exponent that is a plain number, with the shortcuts and the bits of the op Pow for those.
struct RaiseToNumber : Raise {
  template <class V>
  static ACTMATH_INLINE V value(const V& x, const V& e) {
    const auto exponent = e.first_lane();
    if (ACTMATH_LIKELY(is_square(exponent))) return x * x;
    if (exponent == 3) return apply(CubeForward{}, x).of[0];
    return is_shortcut_exponent(exponent) ? power_law<false>(ShortcutPower::of(1, exponent), x) : Raise::value(x, e);
  }
  template <class V>
  static ACTMATH_INLINE Point<V> point(const V& x, const V& e) {
    const auto exponent = e.first_lane();
    if (ACTMATH_LIKELY(is_square(exponent))) return {x * x, x + x};
    const bool has_shortcut = exponent != 0 && is_shortcut_exponent(exponent) && is_shortcut_exponent(exponent - 1);
    return {value(x, e),
            has_shortcut ? power_law<true>(ShortcutPower::of(exponent, exponent - 1), x) : partial<0>(x, e)};
  }

 private:
  // The bits are compared, since the vector units are busy.
  template <class T>
  static ACTMATH_INLINE bool is_square(T exponent) {
    using Word = typename Format<T>::Word;
    return bit_cast<Word>(exponent) == bit_cast<Word>(T(2));
  }
};

struct Magnitude : Rule<1> {
  static constexpr bool kGatesGradient = true;
  static constexpr unsigned reads(int /*k*/) { return 0b1; }

  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return abs(a);
  }
  template <int k, class Times, class V>
  static ACTMATH_INLINE V vjp(Times /*times*/, const V& d, const Point<V>& /*at*/, const V& a) {
    return flip_sign(d, a);
  }
  template <int k, class V>
  static ACTMATH_INLINE auto passes(const Point<V>& /*at*/, const V& a) {
    return !(a == 0);
  }
};

struct Select : Rule<3> {
  static constexpr unsigned kConditions = 1;
  static constexpr bool kGatesGradient = true;
  static constexpr unsigned reads(int /*k*/) { return 0b1; }

  template <class V>
  static ACTMATH_INLINE V value(const typename V::Mask& condition, const V& a, const V& b) {
    return select(condition, a, b);
  }
  template <int k, class V>
  static ACTMATH_INLINE auto passes(const Point<V>& /*at*/, const typename V::Mask& condition, const V& /*a*/,
                                    const V& /*b*/) {
    return k == 1 ? condition : !condition;
  }
};

// A NaN on either side comes out. A tie gives the first argument, and sends half of the gradient to each.
template <bool kLargest>
struct Extreme : Rule<2> {
  static constexpr bool kGatesGradient = true;
  static constexpr unsigned reads(int /*k*/) { return 0b11; }

  template <class V>
  static ACTMATH_INLINE auto takes_first(const V& a, const V& b) {
    return (kLargest ? a >= b : a <= b) | !is_number(a);
  }
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& b) {
    return select(takes_first(a, b), a, b);
  }
  template <int k, class Times, class V>
  static ACTMATH_INLINE V vjp(Times /*times*/, const V& d, const Point<V>& /*at*/, const V& a, const V& b) {
    return d * select(a == b, V(typename V::Lane(0.5)), 1);
  }
  template <int k, class V>
  static ACTMATH_INLINE auto passes(const Point<V>& /*at*/, const V& a, const V& b) {
    return k == 0 ? takes_first(a, b) : (a == b) | !takes_first(a, b);
  }
};

// stop_gradient, and a plain number where a step is needed.
struct Copy : Flat<1> {
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return a;
  }
};

// Passes its argument on, and the gradient back.
template <InputUse kItsUse>
struct UsedAs : Rule<1> {
  static constexpr InputUse kUse = kItsUse;
  static constexpr unsigned kCopiesGradient = 1;
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return a;
  }
};

// The first argument is a Copy, so only the second gets the gradient.
struct StraightThrough : Rule<2> {
  static constexpr unsigned kCopiesGradient = 0b10;
  template <class V>
  static ACTMATH_INLINE V value(const V& a, const V& /*b*/) {
    return a;
  }
};

struct Round : Flat<1> {
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return round(a);
  }
};

struct Floor : Flat<1> {
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    const V nearest = round(a);
    return nearest - only_where(nearest > a, V(1));
  }
};

struct Ceil : Flat<1> {
  template <class V>
  static ACTMATH_INLINE V value(const V& a) {
    return -Floor::value(-a);
  }
};

template <int kArgumentCount, unsigned kOfConditions = 0>
struct Condition : Flat<kArgumentCount> {
  static constexpr bool kIsCondition = true;
  static constexpr unsigned kConditions = kOfConditions;
};

struct Less : Condition<2> {
  template <class V>
  static ACTMATH_INLINE auto value(const V& a, const V& b) {
    return a < b;
  }
};
struct LessEqual : Condition<2> {
  template <class V>
  static ACTMATH_INLINE auto value(const V& a, const V& b) {
    return a <= b;
  }
};
struct Equal : Condition<2> {
  template <class V>
  static ACTMATH_INLINE auto value(const V& a, const V& b) {
    return a == b;
  }
};
struct Unequal : Condition<2> {
  template <class V>
  static ACTMATH_INLINE auto value(const V& a, const V& b) {
    return !(a == b);
  }
};
struct Both : Condition<2, 0b11> {
  template <class M>
  static ACTMATH_INLINE M value(const M& a, const M& b) {
    return a & b;
  }
};
struct Either : Condition<2, 0b11> {
  template <class M>
  static ACTMATH_INLINE M value(const M& a, const M& b) {
    return a | b;
  }
};
struct Inverted : Condition<1, 0b1> {
  template <class M>
  static ACTMATH_INLINE M value(const M& a) {
    return !a;
  }
};

// op(v) for the Forward functor of an activation, and op.derivative(v) for its Derivative functor.
template <class Functor, class Math = decltype(Functor::math)>
struct Activate : Curved<1, Math::kCost> {
  static constexpr unsigned reads(int /*k*/) { return kReadsSlope; }
  static constexpr bool kDerives = std::is_same_v<Functor, Derivative<Math>>;
  // Unlike Gelu's value, its derivatives run faster in wider blocks.
  static constexpr Cost kCost = kDerives ? smaller(Math::kCost, Cost::kExp) : Math::kCost;
  static constexpr bool kHasSlope = true;
  static constexpr bool kGatesGradient = Math::kHasFlats;
  static constexpr bool kHasParameters = sizeof(Math) > sizeof(FunctorDefaults);
  static constexpr bool kFewLiveValues = Math::kFewLiveValues || Math::kCost == Cost::kCopy;
  static constexpr int kMaxBlockBytes = Math::kMaxBlockBytes;
  Functor functor;

  template <class V>
  [[nodiscard]] ACTMATH_INLINE V value(const V& x) const {
    return apply(functor, x).of[0];
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE Point<V> point(const V& x) const {
    if constexpr (kDerives) {
      return {value(x), functor.math.second_derivative(x)};
    } else {
      return functor.math.point(x);
    }
  }
  template <int k, class Times, class V>
  static ACTMATH_INLINE V vjp(Times times, const V& d, const Point<V>& at, const V& /*x*/) {
    return times(d, at.derivative);
  }
  template <int k, class V>
  static ACTMATH_INLINE auto passes(const Point<V>& at, const V& /*x*/) {
    return !(at.derivative == 0);
  }
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V curvature(const V& /*y1*/, const Point<V>& /*at*/, const V* arguments,
                                           const V* tangents) const {
    static_assert(!kDerives,
                  "actmath: this needs a third derivative of an activation, and two is the most that there is");
    const AbsorbingProduct times;
    return times(times(functor.math.second_derivative(arguments[0]), tangents[0]), tangents[0]);
  }
};

}  // namespace trace
ACTMATH_END_DETAIL
