// The terms e^(s - m) of a group of rows, which Softmax, LogSumExp and CrossEntropy share. shifted_exp.hpp has the
// math.
#pragma once

#include "../math/shifted_exp.hpp"
#include "../rows/values.hpp"

ACTMATH_BEGIN_DETAIL

// x is the op's first input, and has elements of type S.
template <class Rows, class S>
class RowExponential {
  using T = typename Rows::Lane;
  using Values = typename Rows::Values;
  using X = Input<S, 0>;
  using Terms = ScratchRow<0>;

 public:
  static ACTMATH_INLINE RowExponential of(const Rows& rows, const Values& maximum, T scale, bool takes_limits) {
    RowExponential exponential;
    bool is_near = true;
    rows.each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA {
      auto shift = exp_shift(at(maximum), scale, takes_limits);
      at.store(exponential.origin_, shift.origin);
      at.store(exponential.m_, shift.m);
      at.store(exponential.base_, shift.base);
      at.store(exponential.floor_, shift.floor);
      at.store(exponential.shifter_, shift.shifter);
      is_near &= none_has(bits(shift.base) | bits(shift.origin), ~typename Format<T>::Word{0});
    });
    exponential.scale_ = scale;
    exponential.keeps_terms_ = rows.keeps_scratch();
    exponential.is_near_ = is_near;
    exponential.is_plain_ = is_near && scale == 1;
    return exponential;
  }

  [[nodiscard]] ACTMATH_INLINE const Values& m() const { return m_; }

  template <class At, class V>
  [[nodiscard]] ACTMATH_INLINE V scaled(const At& at, const V& x) const {
    return ACTMATH_LIKELY(is_plain_) ? x : (is_near_ ? x : x - at(origin_)) * scale_;
  }

  template <class At, class V>
  [[nodiscard]] ACTMATH_INLINE V term_of(const At& at, const V& s) const {
    const bool has_no_base = ACTMATH_LIKELY(is_plain_) || is_near_;
    return shifted_exp(has_no_base ? s : minus_base(s, at(base_)), at(floor_), at(shifter_));
  }

  // Sweeps to sum the terms. With kKeeps it leaves them in the scratch row, and prepares probability(). With kLesser it
  // prepares others_over_largest().
  template <bool kKeeps, bool kLesser>
  ACTMATH_INLINE void sum_terms(const Rows& rows) {
    const auto terms = [&](const auto& at) ACTMATH_INLINE_LAMBDA {
      auto s = scaled(at, at(X{}));
      auto term = term_of(at, s);
      if constexpr (kKeeps) {
        if (keeps_terms_) at.store(Terms{}, term);
      }
      if constexpr (kLesser) {
        return terms_of(term, zero_where(s == at(m_), term));
      } else {
        return terms_of(term);
      }
    };
    if constexpr (kLesser) {
      rows.template reduce<Reduce::kPreciseSum>(terms, all_, lesser_);
    } else {
      rows.template reduce<Reduce::kPreciseSum>(terms, all_);
    }
    if constexpr (kKeeps) {
      rows.each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA {
        auto reciprocal = reciprocal_of_terms(at(all_));
        at.store(reciprocal_, reciprocal);
        at.store(remainder_, remainder_of(reciprocal, at(all_)));
      });
    }
  }

  // In each_row: the sum of all terms but one of the largest, over that one.
  template <class At>
  [[nodiscard]] ACTMATH_INLINE auto others_over_largest(const At& at) const {
    return detail::others_over_largest(term_of(at, at(m_)), at(all_), at(lesser_));
  }

  [[nodiscard]] ACTMATH_INLINE const Values& all_terms() const { return all_; }

  template <class At, class V>
  [[nodiscard]] ACTMATH_INLINE V probability(const At& at, const V& term) const {
    return probability_of(term, at(reciprocal_), at(remainder_));
  }

  // That of the elements at a position. Rows that are too long for the scratch have their terms computed again.
  template <class At>
  [[nodiscard]] ACTMATH_INLINE auto probability(const At& at) const {
    return probability(at, ACTMATH_LIKELY(keeps_terms_) ? at(Terms{}) : term_of(at, scaled(at, at(X{}))));
  }

 private:
  T scale_;
  bool keeps_terms_;
  bool is_near_;   // whether nothing is subtracted from x or s, in any of the rows
  bool is_plain_;  // and the scale is 1
  Values origin_, m_, base_, floor_, shifter_;
  Values all_, lesser_;            // the sum of all terms, and that without the largest ones
  Values reciprocal_, remainder_;  // 1 / all_, and what it falls short by
};

ACTMATH_END_DETAIL
