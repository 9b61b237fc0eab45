// Softmax and LogSoftmax, as steps over a row. With s = scale x and m the row's largest s,
//   p = e^(s - m) / sum of e^(s - m),   ln p = (s - m) - ln(1 + the sum without the largest term).
#pragma once

#include "../engine/row_loop.hpp"
#include "../math/exp.hpp"
#include "../math/log.hpp"

ACTMATH_BEGIN_DETAIL

// The totals of a row.
inline constexpr int kAllTerms = 0;
inline constexpr int kLesserTerms = 1;  // those below the largest
inline constexpr int kPull = 2;         // what the gradient sums

// e^(s - m), times a factor that the whole row shares.
//
// s - m would be rounded, and e^s would magnify that by |s - m|. So m is subtracted only from kFarFromZero on, where
// that is exact for every s that counts. Otherwise the integer nearest to m / ln(2) leaves by the exponent field.
template <class V>
class RowExponential {
  using T = typename V::Lane;
  static constexpr T kFarFromZero = Format<T>::kSingle ? 256 : 2048;

 public:
  // Terms are 2^kLift too large, which keeps all that count normal and leaves room for a sum of 2^39.
  static constexpr T kLift = Format<T>::kSingle ? 80 : 512;
  static constexpr T kUnlift = static_cast<T>(Format<T>::kSingle ? 0x1p-80 : 0x1p-512);

  // At the floor, the bits of the power of two are all 0, so a mask gives the term 0 with no test.
  static ACTMATH_INLINE Results<V, 4> constants_for(const V& m) {
    const V base = zero_where(abs(m) < kFarFromZero, m);
    const V twos = fma(m - base, T(kLog2E), kShifter<T>) - kShifter<T>;
    return {{m, (twos - (kLift + Format<T>::kBias)) * T(kLn2), base, (kToEighths<T> + kLift) - twos}};
  }

  ACTMATH_INLINE RowExponential(const Results<V, 4>& row, T scale)
      : top_(row.of[0]),
        floor_(row.of[1]),
        base_(row.of[2]),
        shifter_(row.of[3]),
        scale_(scale),
        plain_(scale == 1 && all(row.of[2] == 0)) {}

  [[nodiscard]] ACTMATH_INLINE const V& top() const { return top_; }
  [[nodiscard]] ACTMATH_INLINE V scaled_input(const V& x) const { return ACTMATH_LIKELY(plain_) ? x : x * scale_; }

  [[nodiscard]] ACTMATH_INLINE V of(const V& s) const {
    constexpr auto kRate = Rate<T>::exactly(1);
    V z = s;
    if (!ACTMATH_LIKELY(plain_)) z = zero_where((base_ > 0) & (s < 0), s) - base_;  // which could overflow otherwise
    return Exp2<V, Reach::kInRange>(reduce_product(at_least(z, floor_), kRate, shifter_)).value();
  }

 private:
  V top_, floor_, base_, shifter_;
  T scale_;
  bool plain_;
};

// Writes and sums the terms.
template <class V>
struct SoftmaxTerms : StepTraits<true, 1, kAllTerms>, RowExponential<V> {
  using RowExponential<V>::RowExponential;
  static ACTMATH_INLINE auto constants(const Known<V>& row) {
    return RowExponential<V>::constants_for(row.top() * row.scale);
  }
  ACTMATH_INLINE Stepped<V> operator()(const V& x, const V& /*unused*/) const {
    const V term = this->of(this->scaled_input(x));
    return {term, term};
  }
};

// Sums the terms with and without the largest ones.
template <class V>
struct LogSoftmaxTerms : StepTraits<false, 2, kAllTerms>, RowExponential<V> {
  using RowExponential<V>::RowExponential;
  static ACTMATH_INLINE auto constants(const Known<V>& row) { return SoftmaxTerms<V>::constants(row); }
  ACTMATH_INLINE Stepped<V> operator()(const V& x, const V& /*unused*/) const {
    const V s = this->scaled_input(x);
    const V term = this->of(s);
    return {0, term, zero_where(s == this->top(), term)};
  }
};

// The base of a step that only reads its one or two constants.
template <class V, unsigned kCount, class Traits>
struct PlainStep : Traits {
  V first, last;
  typename V::Lane scale;

  ACTMATH_INLINE PlainStep(const Results<V, kCount>& constants, typename V::Lane factor)
      : first(constants.of[0]), last(constants.of[kCount - 1]), scale(factor) {}
  [[nodiscard]] ACTMATH_INLINE V times_scale(const V& a) const { return ACTMATH_LIKELY(scale == 1) ? a : a * scale; }
};

// From terms to probabilities. Where the reciprocal falls short, its remainder is added, so that a term which is the
// whole sum gives exactly 1.
template <class V>
struct SoftmaxValues : PlainStep<V, 2, StepTraits<true>> {
  using SoftmaxValues::PlainStep::PlainStep;
  static ACTMATH_INLINE Results<V, 2> constants(const Known<V>& row) {
    const V reciprocal = 1 / row.total(kAllTerms);
    return {{reciprocal, at_least(exact_fma(-reciprocal, row.total(kAllTerms), 1), 0)}};
  }
  ACTMATH_INLINE Stepped<V> operator()(const V& term, const V& /*unused*/) const {
    const V p = term * this->first;
    return {fma(p, this->last, p)};
  }
};

template <class V>
struct LogSoftmaxValues : PlainStep<V, 2, StepTraits<true>> {
  using LogSoftmaxValues::PlainStep::PlainStep;

  // The two sums differ by the largest term, once for each element that has it.
  static ACTMATH_INLINE Results<V, 2> constants(const Known<V>& row) {
    const RowExponential<V> exponential(SoftmaxTerms<V>::constants(row), row.scale);
    const V largest = exponential.of(exponential.top());
    const V ties = round((row.total(kAllTerms) - row.total(kLesserTerms)) / largest) - 1;
    const V rest = row.total(kLesserTerms) / largest + ties;
    const V sum = rest + 1;
    return {{exponential.top(), logarithm(sum) + (rest - (sum - 1)) / sum}};
  }
  ACTMATH_INLINE Stepped<V> operator()(const V& x, const V& /*unused*/) const {
    return {(this->times_scale(x) - this->first) - this->last};
  }
};

// Softmax has dx = scale p (dy - sum of p dy), and LogSoftmax has dx = scale (dy - p sum of dy).
template <bool kLog>
struct SoftmaxGradient {
  template <class V>
  struct Pull : PlainStep<V, 1, StepTraits<false, 1, kPull>> {
    static constexpr bool kHasSlack = true;
    using Pull::PlainStep::PlainStep;
    static ACTMATH_INLINE Results<V, 1> constants(const Known<V>& /*unused*/) { return {{0}}; }
    ACTMATH_INLINE Stepped<V> operator()(const V& p, const V& dy) const { return {0, kLog ? dy : p * dy}; }
  };

  template <class V>
  struct FromProbabilities : PlainStep<V, 1, StepTraits<true>> {
    using FromProbabilities::PlainStep::PlainStep;
    static ACTMATH_INLINE Results<V, 1> constants(const Known<V>& row) { return {{row.total(kPull)}}; }
    ACTMATH_INLINE Stepped<V> operator()(const V& p, const V& dy) const {
      return {this->times_scale(kLog ? fma(-p, this->first, dy) : p * (dy - this->first))};
    }
  };
};

// The same from y = ln p.
template <class V>
struct GradientFromLogarithms : SoftmaxGradient<true>::FromProbabilities<V> {
  using Base = SoftmaxGradient<true>::FromProbabilities<V>;
  RowExponential<V> exponential{RowExponential<V>::constants_for(0), 1};

  using Base::Base;
  ACTMATH_INLINE Stepped<V> operator()(const V& y, const V& dy) const {
    return Base::operator()(exponential.of(at_most(y, 0)) * RowExponential<V>::kUnlift, dy);
  }
};

ACTMATH_END_DETAIL
