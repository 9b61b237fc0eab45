// The rules that reduce a row to one value. Each finds statistics of its argument x, in one sweep or in two. It has
//   first_terms(x), and second_terms(x, constants), for the statistics of each sweep;
//   value(row, length), where `row` has those statistics;
//   spread(d, row, length), the gradient that an element gets of the row's gradient d, before its weight;
//   with two sweeps, constants<kHasSecond>(row) and weight(x, constants). The weight is the step's derivative.
#pragma once

#include "../ops/log_sum_exp.hpp"
#include "rules.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

template <int kFirst, int kSecond, int kSweepsOfValue, int kConstants = 0>
struct Reducer : Rule<1> {
  static constexpr Reducing kReducing{kFirst, kSecond, kSweepsOfValue, kConstants};
  static constexpr unsigned reads(int /*k*/) { return kSecond > 0 ? 1 : 0; }
};

template <bool kMean>
struct RowSum : Reducer<1, 0, 1> {
  template <class V>
  static ACTMATH_INLINE Results<V, 1> first_terms(const V& x) {
    return {{x}};
  }
  template <class V>
  static ACTMATH_INLINE V value(const RowsInLanes<V>& row, typename V::Lane length) {
    return kMean ? row[0] / length : row[0];
  }
  template <class V>
  static ACTMATH_INLINE V spread(const V& d, const RowsInLanes<V>& /*row*/, typename V::Lane length) {
    return kMean ? d / larger<typename V::Lane>(length, 1) : d;
  }
};

// Its statistics are the maximum, whether there is a NaN, and the number of ties. As in `max`, a NaN counts as largest.
struct RowMaximum : Reducer<2, 1, 1, 1> {
  static constexpr bool kBlocks = true;

  template <class V>
  static ACTMATH_INLINE Results<V, 2> first_terms(const V& x) {
    return {{x, zero_where(is_number(x), V(1))}};
  }
  // Which of two zeros is the larger depends on the back end, so it is always +0.
  template <class V>
  static ACTMATH_INLINE V value(const RowsInLanes<V>& row, typename V::Lane /*length*/) {
    return select(row[1] > 0, V(quiet_nan<typename V::Lane>()), zero_where(row[0] == 0, row[0]));
  }
  template <bool kHasSecond, class V>
  static ACTMATH_INLINE Results<V, 1> constants(const RowsInLanes<V>& row) {
    return {{value(row, 0)}};
  }
  template <class V>
  static ACTMATH_INLINE V weight(const V& x, const V* constants) {
    return only_where((x == constants[0]) | !is_number(x), V(1));
  }
  template <class V>
  static ACTMATH_INLINE Results<V, 1> second_terms(const V& x, const V* constants) {
    return {{weight(x, constants)}};
  }
  template <class V>
  static ACTMATH_INLINE V spread(const V& d, const RowsInLanes<V>& row, typename V::Lane /*length*/) {
    return d / at_least(row[2], 1);
  }
  template <int k, class V>
  static ACTMATH_INLINE auto passes(const Slot<V>& at, const V& /*x*/) {
    return at.derivative > 0;
  }
};

// It has the statistics, the math and the special values of the op LogSumExp.
struct RowLogSumExp : Reducer<1, 2, 2, 7> {
  static constexpr Cost kCost = Cost::kExp;
  static constexpr int kProducts = 1;

  template <class V>
  static ACTMATH_INLINE Results<V, 1> first_terms(const V& x) {
    return {{x}};
  }
  template <class V>
  static ACTMATH_INLINE V value(const RowsInLanes<V>& row, typename V::Lane /*length*/) {
    return LogOfSum<V>::constants({1, false, true}, row).of[0];
  }
  template <bool kHasSecond, class V>
  static ACTMATH_INLINE Results<V, 7> constants(const RowsInLanes<V>& row) {
    auto exponential = RowExponential<V>::constants({1, false, true}, row);
    Results<V, 2> reciprocal{{0, 0}};
    if constexpr (kHasSecond) reciprocal = Probabilities<V>::constants({}, row);
    const V* const c = exponential.of;
    return {{c[0], c[1], c[2], c[3], c[4], reciprocal.of[0], reciprocal.of[1]}};
  }
  template <class V>
  static ACTMATH_INLINE Results<V, 2> second_terms(const V& x, const V* c) {
    return typename Terms<false, 2>::template Sweep<V>({}, {{c[0], c[1], c[2], c[3], 0}})(&x);
  }
  template <class V>
  static ACTMATH_INLINE V weight(const V& x, const V* constants) {
    return Probabilities<V>::of(second_terms(x, constants).of[0], constants[5], constants[6]);
  }
  template <class V>
  static ACTMATH_INLINE V spread(const V& d, const RowsInLanes<V>& row, typename V::Lane /*length*/) {
    using T = typename V::Lane;
    return select(row[kMaximum] > Format<T>::kMax, V(quiet_nan<T>()), zero_where(row[kMaximum] < -Format<T>::kMax, d));
  }
  template <int k, class Times, class V>
  static ACTMATH_INLINE V vjp(Times /*times*/, const V& d, const Slot<V>& at, const V& /*x*/) {
    return zero_where(at.derivative == 0, d * at.derivative);
  }
};

}  // namespace trace
ACTMATH_END_DETAIL
