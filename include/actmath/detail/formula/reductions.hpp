// The rules that reduce a row to one value. nodes.hpp builds each from sums and maxima along the row and from the
// helpers here. An element's weight in the gradient stands in the place of the step's slope.
#pragma once

#include "../math/shifted_exp.hpp"
#include "rules.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

template <RowReduction kItsReduction>
struct Reducer : Rule<1> {
  static constexpr RowReduction kReduction = kItsReduction;
};

struct Sum : Reducer<RowReduction::kSum> {
  static constexpr unsigned kCopiesGradient = 1;
};

struct Mean : Reducer<RowReduction::kMean> {
  static constexpr unsigned kCopiesGradient = 1;
};

// The ties share the gradient.
struct Maximum : Reducer<RowReduction::kMax> {
  static constexpr bool kGatesGradient = true;
  static constexpr unsigned reads(int /*k*/) { return kReadsSlope; }

  template <int k, class V>
  static ACTMATH_INLINE auto passes(const Point<V>& at, const V& /*x*/) {
    return at.derivative > 0;
  }
};

// It has the math and the special values of the op LogSumExp.
struct LogOfSum : Reducer<RowReduction::kLogSumExp> {
  static constexpr Cost kCost = Cost::kExp;
  static constexpr int kProducts = 1;
  static constexpr unsigned reads(int /*k*/) { return kReadsSlope; }

  template <int k, class Times, class V>
  static ACTMATH_INLINE V vjp(Times /*times*/, const V& d, const Point<V>& at, const V& /*x*/) {
    return zero_where(at.derivative == 0, d * at.derivative);
  }
};

// Each comment names the helper's arguments.
enum class Helper : unsigned char {
  kZero,
  // For mean.
  kMean,      // a sum
  kMeanSeed,  // the gradient of the mean
  // For amax.
  kIsNan,    // x
  kLargest,  // the maximum, and whether the row has a NaN
  kIsTie,    // x, and the largest
  kTieSeed,  // the gradient of the largest, and the number of ties
  // For log_sum_exp.
  kBase,         // the maximum
  kFloor,        // the maximum
  kShifter,      // the maximum
  kExpTerm,      // x, the base, the floor and the shifter
  kLesserTerm,   // x, the maximum and the term
  kLogOfSum,     // the maximum, its term, the sum of all terms and that of the lesser ones
  kReciprocal,   // the sum of all terms
  kRemainder,    // the reciprocal, and the sum of all terms
  kProbability,  // the term, the reciprocal and the remainder
  kLogSeed       // the gradient of the result, and the maximum
};

template <Helper kHelper, class V, class T = typename V::Lane>
ACTMATH_INLINE V value_of_helper([[maybe_unused]] const V* in, [[maybe_unused]] T length) {
  if constexpr (kHelper == Helper::kZero) return 0;

  if constexpr (kHelper == Helper::kMean) return in[0] / length;
  if constexpr (kHelper == Helper::kMeanSeed) return in[0] / larger<T>(length, 1);

  // As in `max`, a NaN counts as largest. Which of two zeros is the larger depends on the back end, so it is always +0.
  if constexpr (kHelper == Helper::kIsNan) return zero_where(is_number(in[0]), V(1));
  if constexpr (kHelper == Helper::kLargest) return select(in[1] > 0, V(quiet_nan<T>()), zero_where(in[0] == 0, in[0]));
  if constexpr (kHelper == Helper::kIsTie) return only_where((in[0] == in[1]) | !is_number(in[0]), V(1));
  if constexpr (kHelper == Helper::kTieSeed) return in[0] / at_least(in[1], 1);

  if constexpr (kHelper == Helper::kBase) return exp_shift(in[0], T(1), true).base;
  if constexpr (kHelper == Helper::kFloor) return exp_shift(in[0], T(1), true).floor;
  if constexpr (kHelper == Helper::kShifter) return exp_shift(in[0], T(1), true).shifter;
  if constexpr (kHelper == Helper::kExpTerm) {
    const bool has_no_base = none_has(bits(in[1]), ~typename V::Word{0});
    return shifted_exp(ACTMATH_LIKELY(has_no_base) ? in[0] : minus_base(in[0], in[1]), in[2], in[3]);
  }
  if constexpr (kHelper == Helper::kLesserTerm) return zero_where(in[0] == in[1], in[2]);
  if constexpr (kHelper == Helper::kLogOfSum) return in[0] + log_one_plus(others_over_largest(in[1], in[2], in[3]));
  if constexpr (kHelper == Helper::kReciprocal) return reciprocal_of_terms(in[0]);
  if constexpr (kHelper == Helper::kRemainder) return remainder_of(in[0], in[1]);
  if constexpr (kHelper == Helper::kProbability) return probability_of(in[0], in[1], in[2]);
  if constexpr (kHelper == Helper::kLogSeed) {
    return select(in[1] > Format<T>::kMax, V(quiet_nan<T>()), zero_where(in[1] < -Format<T>::kMax, in[0]));
  }
}

}  // namespace trace
ACTMATH_END_DETAIL
