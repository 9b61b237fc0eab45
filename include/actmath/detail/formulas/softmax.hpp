// Softmax and LogSoftmax, as sweeps over a row. With s = scale x and m the row's largest s,
//   p = e^(s - m) / sum of e^(s - m),   ln p = (s - m) - ln(1 + the sum without the largest term).
#pragma once

#include "../engine/sweep.hpp"
#include "../math/exp.hpp"
#include "../math/log.hpp"

ACTMATH_BEGIN_DETAIL

// The statistics of a row.
inline constexpr int kMaximum = 0;      // of x
inline constexpr int kAllTerms = 1;     // the sum of the exponentials
inline constexpr int kLesserTerms = 2;  // the same without those of the largest elements
inline constexpr int kDot = 2;          // in a backward pass: the sum of p dy, or for LogSoftmax of dy

template <class T>
struct SoftmaxParameters {
  T scale = 1;
  bool mends_zeros = false;   // whether the gradient looks out for 0 times infinity
  bool takes_limits = false;  // whether an infinite maximum has the term 1, and not NaN
};

// The base of a sweep that reads its constants as they are.
template <class V, unsigned kCount, class Defaults, class Own = SoftmaxParameters<typename V::Lane>>
struct PlainSweep : Defaults {
  using Parameters = Own;
  Parameters parameters;
  Results<V, kCount> row;

  ACTMATH_INLINE PlainSweep(const Parameters& given, const Results<V, kCount>& constants)
      : parameters(given), row(constants) {}

  static ACTMATH_INLINE Results<V, 1> constants(const Parameters& /*unused*/, const RowsInLanes<V>& /*unused*/) {
    return {{0}};
  }
};

template <class V>
struct FindMaximum : PlainSweep<V, 1, SweepDefaults<1, false, 1, kMaximum>> {
  static constexpr bool kFindsMaximum = true;
  using FindMaximum::PlainSweep::PlainSweep;
  ACTMATH_INLINE Swept<V> operator()(const V& x, const V& /*unused*/) const { return {0, x}; }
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
    return Exp2<V, ExpRange::kNormal>(exponent).value_sooner(exponent.r);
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
  struct Sweep : SweepDefaults<1, kWritten, kSums, kAllTerms>, RowExponential<V> {
    static constexpr bool kWritesMasked = false;
    using RowExponential<V>::RowExponential;

    ACTMATH_INLINE Swept<V> operator()(const V& x, const V& /*unused*/) const {
      V s = x;
      const V term = this->of(x, s);
      return {term, term, kSums == 2 ? zero_where(s == this->m(), term) : V(0)};
    }
  };
};

// From terms to probabilities. Where the reciprocal falls short, its remainder is added, so that a term which is the
// whole sum gives exactly 1. The sum is 0 only in a row that keeps nothing.
template <class V>
struct Probabilities : PlainSweep<V, 2, SweepDefaults<1, true>> {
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

  ACTMATH_INLINE Swept<V> operator()(const V& term, const V& /*unused*/) const {
    return {of(term, this->row.of[0], this->row.of[1])};
  }
};

template <class V>
struct LogProbabilities : PlainSweep<V, 3, SweepDefaults<1, true>> {
  using LogProbabilities::PlainSweep::PlainSweep;

  static ACTMATH_INLINE Results<V, 3> constants(const SoftmaxParameters<typename V::Lane>& parameters,
                                                const RowsInLanes<V>& row) {
    const RowExponential<V> exponential(parameters, RowExponential<V>::constants(parameters, row));
    return {{exponential.origin(), exponential.m(), log_one_plus(exponential.others_over_largest(row))}};
  }

  ACTMATH_INLINE Swept<V> operator()(const V& x, const V& /*unused*/) const {
    const auto scale = this->parameters.scale;
    const V s = ACTMATH_LIKELY(scale == 1) ? x : (x - this->row.of[0]) * scale;
    return {(s - this->row.of[1]) - this->row.of[2]};
  }
};

// Softmax has dx = scale p (dy - sum of p dy), and LogSoftmax has dx = scale (dy - p sum of dy). A probability of 0
// adds nothing, even beside an infinity.
template <bool kLog>
struct SoftmaxGradient {
  template <class V>
  static ACTMATH_INLINE V mended(const V& result, const V& p, const V& instead) {
    return select((p == 0) & !is_number(result), instead, result);
  }

  template <class V>
  struct Dot : PlainSweep<V, 1, SweepDefaults<2, false, 1, kDot>> {
    static constexpr bool kHasSlack = true;
    using Dot::PlainSweep::PlainSweep;

    ACTMATH_INLINE Swept<V> operator()(const V& p, const V& dy) const {
      if (kLog || ACTMATH_LIKELY(!this->parameters.mends_zeros)) return {0, kLog ? dy : p * dy};
      return {0, zero_where(p == 0, p * dy)};
    }
  };

  template <class V>
  struct FromProbabilities : PlainSweep<V, 1, SweepDefaults<2, true>> {
    static constexpr bool kMaskedIsZero = true;
    using FromProbabilities::PlainSweep::PlainSweep;

    static ACTMATH_INLINE Results<V, 1> constants(const SoftmaxParameters<typename V::Lane>& /*unused*/,
                                                  const RowsInLanes<V>& row) {
      return {{row[kDot]}};
    }

    ACTMATH_INLINE Swept<V> operator()(const V& p, const V& dy) const {
      const V& dot = this->row.of[0];
      V dx = kLog ? fma(-p, dot, dy) : p * (dy - dot);
      if (!ACTMATH_LIKELY(!this->parameters.mends_zeros)) dx = mended(dx, p, kLog ? dy : V(0));
      // From logarithms, the chain of operations is so long that a product with 1 would show.
      if (!kLog || !ACTMATH_LIKELY(this->parameters.scale == 1)) dx = dx * this->parameters.scale;
      return {dx};
    }
  };

  // The same from y = ln p.
  template <class V>
  struct FromLogarithms : FromProbabilities<V> {
    RowExponential<V> exponential{{}, RowExponential<V>::constants_for(0, {})};
    using FromProbabilities<V>::FromProbabilities;

    ACTMATH_INLINE Swept<V> operator()(const V& y, const V& dy) const {
      return FromProbabilities<V>::operator()(exponential.of_reduced(at_most(y, 0)) * RowExponential<V>::kUnlift, dy);
    }
  };
};

// The programs. `Rows` is a SweptRows or a OneRow.

// A row that keeps nothing gets the maximum 0, which makes all its terms 0.
template <class T, class Rows>
ACTMATH_INLINE void find_maxima(const SoftmaxParameters<T>& parameters, Rows& rows) {
  rows.for_each_piece([&]() ACTMATH_INLINE_LAMBDA {
    const auto& x = rows.input(0);
    rows.template sweep<FindMaximum>(parameters, x, x);
  });
  T* const maxima = rows.statistic(kMaximum);
  for (Index row = 0; rows.is_masked() && row < rows.count(); ++row) {
    if (maxima[row] < -Format<T>::kMax && rows.keeps_nothing(row)) maxima[row] = 0;
  }
}

// Sums the terms of all pieces, and leaves them in the scratch if kWritten.
template <bool kWritten, int kSums, class T, class Rows>
ACTMATH_INLINE void sum_terms(const SoftmaxParameters<T>& parameters, Rows& rows) {
  rows.for_each_piece([&]() ACTMATH_INLINE_LAMBDA {
    const auto& x = rows.input(0);
    rows.template sweep<Terms<kWritten, kSums>::template Sweep>(parameters, x, x, rows.scratch());
  });
}

// The terms of a piece, which are computed again if the scratch has not kept them. So are their sums, which come
// out as before.
template <int kSums, class T, class Rows>
ACTMATH_INLINE decltype(auto) terms_of_piece(const SoftmaxParameters<T>& parameters, Rows& rows) {
  if (!rows.keeps_scratch()) {
    const auto& x = rows.input(0);
    rows.template sweep<Terms<true, kSums>::template Sweep>(parameters, x, x, rows.scratch());
  }
  return rows.scratch();
}

// `saved(first)` gives what the sweep `Gradient` takes beside dy, where `first` says that no sweep has taken it yet.
// Only a row whose dot is huge or NaN can meet 0 times infinity, and then the dots are taken again.
template <bool kLog, template <class> class Gradient, class T, class Rows, class Saved>
ACTMATH_INLINE void write_gradient(SoftmaxParameters<T> parameters, Rows& rows, const Saved& saved) {
  constexpr auto kHuge = Format<T>::kMax / Format<T>::kIntegers / 8;
  for (bool first = true;; first = false) {
    rows.for_each_piece([&]() ACTMATH_INLINE_LAMBDA {
      const auto& dy = rows.input(1);
      rows.template sweep<SoftmaxGradient<kLog>::template Dot>(parameters, kLog ? dy : saved(first), dy);
    });
    using Word = typename Format<T>::Word;
    const T* const dots = rows.statistic(kDot);
    Word carries = 0;  // into the sign bit, from a magnitude above kHuge
    for (Index row = 0, count = rows.count(); row < count; ++row)
      carries |= (bit_cast<Word>(dots[row]) & ~Format<T>::kSign) + (Format<T>::kSign - 1 - bit_cast<Word>(kHuge));
    parameters.mends_zeros |= carries >= Format<T>::kSign;
    if (kLog || !first || !parameters.mends_zeros) break;
  }
  rows.for_each_piece([&]() ACTMATH_INLINE_LAMBDA {
    rows.template sweep<Gradient>(parameters, saved(kLog), rows.input(1), rows.output());
    rows.finish_piece();
  });
}

template <class T, bool kLog>
struct SoftmaxForward {
  using Parameters = SoftmaxParameters<T>;

  template <class Rows>
  static ACTMATH_INLINE void run(const Parameters& parameters, Rows& rows) {
    find_maxima(parameters, rows);
    sum_terms<!kLog, kLog ? 2 : 1>(parameters, rows);
    rows.for_each_piece([&]() ACTMATH_INLINE_LAMBDA {
      if constexpr (kLog) {
        const auto& x = rows.input(0);
        rows.template sweep<LogProbabilities>(parameters, x, x, rows.output());
      } else {
        const auto& terms = terms_of_piece<1>(parameters, rows);
        rows.template sweep<Probabilities>(parameters, terms, terms, rows.output());
      }
      rows.finish_piece();
    });
  }
};

template <class T, bool kLog>
struct SoftmaxBackward {
  using Parameters = SoftmaxParameters<T>;

  template <class Rows>
  static ACTMATH_INLINE void run(const Parameters& parameters, Rows& rows) {
    find_maxima(parameters, rows);
    sum_terms<true, 1>(parameters, rows);
    write_gradient<kLog, SoftmaxGradient<kLog>::template FromProbabilities>(
        parameters, rows, [&](bool first) ACTMATH_INLINE_LAMBDA -> decltype(auto) {
          if (first || !rows.keeps_scratch()) {
            const auto& terms = terms_of_piece<1>(parameters, rows);
            rows.template sweep<Probabilities>(parameters, terms, terms, terms);
          }
          return rows.scratch();
        });
  }
};

template <class T, bool kLog>
struct SoftmaxBackwardFromOutput {
  using Parameters = SoftmaxParameters<T>;

  template <class Rows>
  static ACTMATH_INLINE void run(const Parameters& parameters, Rows& rows) {
    const auto y = [&](bool /*first*/) ACTMATH_INLINE_LAMBDA -> decltype(auto) { return rows.input(0); };
    if constexpr (kLog) {
      write_gradient<kLog, SoftmaxGradient<kLog>::template FromLogarithms>(parameters, rows, y);
    } else {
      write_gradient<kLog, SoftmaxGradient<kLog>::template FromProbabilities>(parameters, rows, y);
    }
  }
};

ACTMATH_END_DETAIL
