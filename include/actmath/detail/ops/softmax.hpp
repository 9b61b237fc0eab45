// Softmax and LogSoftmax, as sweeps over a row. With s = scale x and m the row's largest s,
//   p = e^(s - m) / sum of e^(s - m),   ln p = (s - m) - ln(1 + the sum without the largest term).
#pragma once

#include "../math/exp.hpp"
#include "../math/log.hpp"
#include "../rows/sweep.hpp"

ACTMATH_BEGIN_DETAIL

// The statistics of a row.
inline constexpr int kMaximum = 0;      // of x
inline constexpr int kAllTerms = 1;     // the sum of the exponentials
inline constexpr int kLesserTerms = 2;  // the same without those of the largest elements
inline constexpr int kDot = 2;          // in a backward pass: the sum of p dy, or for LogSoftmax of dy

template <class T>
struct SoftmaxParameters {
  T scale = 1;
  bool zero_absorbs = false;  // whether the gradient takes 0 times infinity for 0
  bool takes_limits = false;  // whether an infinite maximum has the term 1, and not NaN
};

template <class V, unsigned kCount, class Defaults>
using SoftmaxSweep = PlainSweep<V, kCount, Defaults, SoftmaxParameters<typename V::Lane>>;

template <class V>
struct FindMaximum : SoftmaxSweep<V, 1, SweepDefaults<1, 0, kMaximum>> {
  static constexpr std::uint64_t kMaxima = 1;
  static constexpr bool kIsCheap = true;
  using FindMaximum::PlainSweep::PlainSweep;
  ACTMATH_INLINE Results<V, 1> operator()(const V* x) const { return {{*x}}; }
};

// e^(s - m), times a factor that the whole row shares.
//
// s - m would be rounded, and e^s would magnify that by |s - m|. So m is subtracted only from kFarFromZero on, where
// that is exact for every s that counts. Otherwise the integer nearest to m / ln(2) leaves by the exponent field.
// Where m itself would overflow, s is scale (x - the largest x), and m is 0.
template <class V>
class RowExponential {
  using T = typename V::Lane;
  static constexpr T kFarFromZero = Format<T>::kSingle ? 256 : 2048;

 public:
  using Parameters = SoftmaxParameters<T>;
  using Constants = Results<V, 5>;

  // Terms are 2^kLift too large, which keeps all that count normal and leaves room for a sum of 2^39.
  static constexpr T kLift = Format<T>::kSingle ? 80 : 512;
  static constexpr T kUnlift = static_cast<T>(Format<T>::kSingle ? 0x1p-80 : 0x1p-512);

  // At the floor, the bits of the power of two are all 0, so a masked element gives the term 0 with no test.
  static ACTMATH_INLINE Constants constants_for(const V& maximum, const Parameters& parameters) {
    const T scale = parameters.scale;
    V m = maximum, origin = 0;
    if (!ACTMATH_LIKELY(scale == 1)) {
      origin = only_where(abs(maximum * scale) > Format<T>::kMax, maximum);
      m = (maximum - origin) * scale;
    }
    const V base = zero_where(abs(m) < kFarFromZero, m);
    const V rest = parameters.takes_limits ? zero_where(m == base, m) : m - base;
    const V twos = fma(rest, T(kLog2E), kShifter<T>) - kShifter<T>;
    return {{m, (twos - (kLift + Format<T>::kBias)) * T(kLn2), base, (kToEighths<T> + kLift) - twos, origin}};
  }

  static ACTMATH_INLINE Constants constants(const Parameters& parameters, const RowsInLanes<V>& row) {
    return constants_for(row[kMaximum], parameters);
  }

  ACTMATH_INLINE RowExponential(const Parameters& parameters, const Constants& row)
      : m_(row.of[0]),
        floor_(row.of[1]),
        base_(row.of[2]),
        shifter_(row.of[3]),
        origin_(row.of[4]),
        scale_(parameters.scale),
        near_(none_has(bits(base_) | bits(origin_), ~typename V::Word{0})),
        plain_(near_ && scale_ == 1) {}

  [[nodiscard]] ACTMATH_INLINE const V& m() const { return m_; }
  [[nodiscard]] ACTMATH_INLINE const V& origin() const { return origin_; }

  // The term of x. `s` is set too.
  [[nodiscard]] ACTMATH_INLINE V of(const V& x, V& s) const {
    V z = s = x;
    if (!ACTMATH_LIKELY(plain_)) {
      s = (near_ ? x : x - origin_) * scale_;
      z = reduced(s);
    }
    return of_reduced(z);
  }

  // The term of an s from which all has been subtracted that must be.
  [[nodiscard]] ACTMATH_INLINE V of_reduced(const V& z) const {
    constexpr auto kRate = Rate<T>::exactly(1);
    Reduced<V> exponent = reduce_product(at_least(z, floor_), kRate, shifter_);
    return Exp2<V, ExpRange::kNormal>(exponent).low_latency_value(exponent.r);
  }

  [[nodiscard]] ACTMATH_INLINE V of_scaled(const V& s) const { return of_reduced(reduced(s)); }

  // The sum of all terms but one of the largest, over that one. The two sums differ by it once for each element that
  // has it.
  [[nodiscard]] ACTMATH_INLINE V others_over_largest(const RowsInLanes<V>& row) const {
    const V largest = of_scaled(m_);
    const V ties = at_least(round((row[kAllTerms] - row[kLesserTerms]) / largest) - 1, 0);
    return row[kLesserTerms] / largest + ties;
  }

 private:
  [[nodiscard]] ACTMATH_INLINE V reduced(const V& s) const {
    if (ACTMATH_LIKELY(near_)) return s;
    const V z = zero_where((base_ > 0) & (s < 0), s) - base_;  // which could overflow otherwise
    return zero_where(s == base_, z);
  }

  V m_, floor_, base_, shifter_, origin_;
  T scale_;
  bool near_;   // whether nothing is subtracted from s
  bool plain_;  // and the scale is 1
};

// Sums the terms, with kSums = 2 also without the largest ones.
template <bool kWritten, int kSums>
struct Terms {
  template <class V>
  struct Sweep : std::conditional_t<kSums == 2, SweepDefaults<1, kWritten, kAllTerms, kLesserTerms>,
                                    SweepDefaults<1, kWritten, kAllTerms>>,
                 RowExponential<V> {
    static constexpr bool kWritesMasked = false;
    using RowExponential<V>::RowExponential;

    ACTMATH_INLINE Results<V, kWritten + kSums> operator()(const V* x) const {
      V s = *x;
      V term = this->of(*x, s);
      Results<V, kWritten + kSums> results;
      results.of[0] = results.of[kWritten] = term;
      if constexpr (kSums == 2) results.of[kWritten + 1] = zero_where(s == this->m(), term);
      return results;
    }
  };
};

// From terms to probabilities. Where the reciprocal falls short, its remainder is added, so that a term which is the
// whole sum gives exactly 1. The sum is 0 only in a row that keeps nothing.
template <class V>
struct Probabilities : SoftmaxSweep<V, 2, SweepDefaults<1, 1>> {
  static constexpr bool kIsCheap = true;
  using Probabilities::PlainSweep::PlainSweep;

  static ACTMATH_INLINE Results<V, 2> constants(const SoftmaxParameters<typename V::Lane>& /*unused*/,
                                                const RowsInLanes<V>& row) {
    const V reciprocal = 1 / at_least(row[kAllTerms], 1);
    return {{reciprocal, at_least(exact_fma(-reciprocal, row[kAllTerms], 1), 0)}};
  }

  static ACTMATH_INLINE V of(const V& term, const V& reciprocal, const V& remainder) {
    const V p = term * reciprocal;
    return fma(p, remainder, p);
  }

  ACTMATH_INLINE Results<V, 1> operator()(const V* term) const {
    return {{of(*term, this->row.of[0], this->row.of[1])}};
  }
};

template <class V>
struct LogProbabilities : SoftmaxSweep<V, 3, SweepDefaults<1, 1>> {
  using LogProbabilities::PlainSweep::PlainSweep;

  static ACTMATH_INLINE Results<V, 3> constants(const SoftmaxParameters<typename V::Lane>& parameters,
                                                const RowsInLanes<V>& row) {
    const RowExponential<V> exponential(parameters, RowExponential<V>::constants(parameters, row));
    return {{exponential.origin(), exponential.m(), log_one_plus(exponential.others_over_largest(row))}};
  }

  ACTMATH_INLINE Results<V, 1> operator()(const V* x) const {
    const auto scale = this->parameters.scale;
    const V s = ACTMATH_LIKELY(scale == 1) ? *x : (*x - this->row.of[0]) * scale;
    return {{(s - this->row.of[1]) - this->row.of[2]}};
  }
};

// Softmax has dx = scale p (dy - sum of p dy), and LogSoftmax has dx = scale (dy - p sum of dy). A probability of 0
// adds nothing, even beside an infinity.
template <bool kLog>
struct SoftmaxGradient {
  // Its inputs are p and dy, or for LogSoftmax dy alone.
  template <class V>
  struct Dot : SoftmaxSweep<V, 1, SweepDefaults<kLog ? 1 : 2, 0, kDot>> {
    static constexpr int kChainDepth = 8, kChainDepthOfDoubles = 8;
    static constexpr bool kIsCheap = true;
    using Dot::PlainSweep::PlainSweep;

    ACTMATH_INLINE Results<V, 1> operator()(const V* inputs) const {
      if constexpr (kLog) {
        return {{inputs[0]}};
      } else {
        V product = inputs[0] * inputs[1];
        if (!ACTMATH_LIKELY(!this->parameters.zero_absorbs)) product = zero_where(inputs[0] == 0, product);
        return {{product}};
      }
    }
  };

  // Its inputs are p and dy.
  template <class V>
  struct FromProbabilities : SoftmaxSweep<V, 1, SweepDefaults<2, 1>> {
    static constexpr bool kMaskedIsZero = true;
    using FromProbabilities::PlainSweep::PlainSweep;

    static ACTMATH_INLINE Results<V, 1> constants(const SoftmaxParameters<typename V::Lane>& /*unused*/,
                                                  const RowsInLanes<V>& row) {
      return {{row[kDot]}};
    }

    ACTMATH_INLINE Results<V, 1> operator()(const V* inputs) const {
      const V &p = inputs[0], &dy = inputs[1], &dot = this->row.of[0];
      V dx = kLog ? fma(-p, dot, dy) : p * (dy - dot);
      if (!ACTMATH_LIKELY(!this->parameters.zero_absorbs)) dx = select((p == 0) & !is_number(dx), kLog ? dy : V(0), dx);
      // From logarithms, the critical path is so long that a product with 1 would show.
      if (!kLog || !ACTMATH_LIKELY(this->parameters.scale == 1)) dx = dx * this->parameters.scale;
      return {{dx}};
    }
  };

  // The same from y = ln p.
  template <class V>
  struct FromLogarithms : FromProbabilities<V> {
    RowExponential<V> exponential{{}, RowExponential<V>::constants_for(0, {})};
    using FromProbabilities<V>::FromProbabilities;

    ACTMATH_INLINE Results<V, 1> operator()(const V* inputs) const {
      V p_and_dy[] = {exponential.of_reduced(at_most(inputs[0], 0)) * RowExponential<V>::kUnlift, inputs[1]};
      return FromProbabilities<V>::operator()(p_and_dy);
    }
  };
};

ACTMATH_END_DETAIL
