// The loops of the ops along an axis. Vectors lie along the rows or across them, and a row gets the same bits in both.
#pragma once

#include "../loop/panel.hpp"
#include "../simd/dispatch.hpp"
#include "pass.hpp"

ACTMATH_BEGIN_DETAIL

// What a step makes of an element: its output, and its terms for up to two sums.
template <class V>
struct Stepped {
  V out, first = 0, second = 0;
};

// A step is a template over Vec with
//   static constants(known), which returns Results and runs once for all the rows that fill a vector;
//   a constructor from those constants, as they apply to its lanes, and the scale;
//   operator()(a, b), which returns Stepped.
template <bool kOutput, int kSumCount = 0, int kFirst = 0>
struct StepTraits {
  static constexpr bool kWrites = kOutput;
  static constexpr int kSums = kSumCount;
  static constexpr int kFirstTotal = kFirst;
  static constexpr bool kHasSlack = false;  // whether the bound has room for three more roundings in a sum of doubles
};

template <class V>
ACTMATH_INLINE V lane_numbers() {
  static constexpr typename V::Lane kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return V::load(kNumbers);
}

// The findings of the rows from `first` on. The lanes beyond `count` repeat the first, so that they raise no flag of
// their own.
template <class V>
struct Known {
  const RowFindings<typename V::Lane>& found;
  Index first, count;
  typename V::Lane scale;

  [[nodiscard]] ACTMATH_INLINE V top() const { return lanes_of<V>(found.top); }
  [[nodiscard]] ACTMATH_INLINE V total(int which) const {
    return from_double<V>(lanes_of<Doubles<V>>(found.high[which]));
  }

  template <class W>
  ACTMATH_INLINE W lanes_of(const typename W::Lane* values) const {
    return select(lane_numbers<W>() < static_cast<typename W::Lane>(count), W::load(values + first), values[first]);
  }
};

// Finds the largest element of each row.
template <class Backend, class T>
struct TopLoop {
  using V = VecOf<Backend, T, kRowLanes<T>>;

  static ACTMATH_INLINE void run(const Segments<T>* at, RowFindings<T>* found) {
    const Index length = at->length;
    const Index stride = at->a.stride;
    if (at->across) {
      for (Index row = 0; row < at->rows; row += V::kLanes) {
        const T* const p = at->a.data + row;
        top_of(p + stride, stride, length - 1, at->first ? V::load(p) : at_least(V::load(p), V::load(found->top + row)))
            .store(found->top + row);
      }
      return;
    }
    for (Index row = 0; row < at->rows; ++row) {
      const T* const p = at->a.data + row * stride;
      const T top = top_of(p, V::kLanes, (length - 1) / V::kLanes, V::load(p + length - V::kLanes)).largest();
      found->top[row] = at->first ? top : larger(found->top[row], top);
    }
  }

  static ACTMATH_INLINE V top_of(const T* p, Index step, Index count, const V& start) {
    V top = start;
    for (; count >= 4; count -= 4, p += 4 * step) {
      top = at_least(top, at_least(at_least(V::load(p), V::load(p + step)),
                                   at_least(V::load(p + 2 * step), V::load(p + 3 * step))));
    }
    for (; count > 0; --count, p += step) top = at_least(top, V::load(p));
    return top;
  }
};

// Runs a step over every element, stores its outputs and adds up its terms.
template <class Backend, class T, template <class> class StepOf>
class RowLoop {
  static constexpr int kLanes = kRowLanes<T>;
  static constexpr bool kSingle = Format<T>::kSingle;
  using V = VecOf<Backend, T, kLanes>;
  using D = Doubles<V>;
  using Step = StepOf<V>;

 public:
  static ACTMATH_INLINE void run(const Segments<T>* at, RowFindings<T>* found) {
    for (Index first = 0; first < at->rows; first += kLanes) {
      auto constants = Step::constants(Known<V>{*found, first, at->across ? kLanes : at->rows - first, at->scale});
      if (at->across) {
        across(*at, *found, first, Step(constants, at->scale));
      } else {
        along(*at, *found, first, constants, MakeIndices<sizeof constants / sizeof(V)>{});
      }
    }
  }

 private:
  // Terms are added this many deep before they join a total: of floats in double, of doubles a compensated one.
  static constexpr int kDepth = kSingle || Step::kHasSlack ? 4 : 1;

  struct Total {
    D high = 0, low = 0;

    ACTMATH_INLINE void add(const V& terms) {
      if constexpr (kSingle) {
        high = high + to_double(terms);
      } else {
        add_compensated(high, low, terms);
      }
    }
    [[nodiscard]] ACTMATH_INLINE D value() const { return kSingle ? high : high + low; }
  };

  struct Totals {
    Total first, second;

    ACTMATH_INLINE void add(const Stepped<V>& terms) {
      if constexpr (Step::kSums > 0) first.add(terms.first);
      if constexpr (Step::kSums > 1) second.add(terms.second);
    }
    [[nodiscard]] ACTMATH_INLINE D value(int sum) const { return sum == 0 ? first.value() : second.value(); }
  };

  // Runs `count` vectors, the k-th of which lies k * step beyond each pointer, as one chain.
  struct Walk {
    const T* a;
    const T* b;
    T* out;
    Index a_step, b_step, out_step;

    ACTMATH_INLINE Stepped<V> next(const Step& step) {
      Stepped<V> result = step(V::load(a), V::load(b));
      if constexpr (Step::kWrites) result.out.store(out);
      a += a_step, b += b_step, out += out_step;
      return result;
    }
    ACTMATH_INLINE void add_next(Stepped<V>& sum, const Step& step) {
      Stepped<V> terms = next(step);
      sum.first = sum.first + terms.first, sum.second = sum.second + terms.second;
    }

    template <bool kUnrolls>
    ACTMATH_INLINE void run(const Step& step, Index count, Totals& totals) {
      for (; count > 0; count -= kDepth) {
        Stepped<V> sum = next(step);
        if (kUnrolls && ACTMATH_LIKELY(count >= kDepth)) {
          ACTMATH_UNROLL
          for (int k = 1; k < kDepth; ++k) add_next(sum, step);
        } else {
          for (Index k = 1; k < smaller<Index>(count, kDepth); ++k) add_next(sum, step);
        }
        totals.add(sum);
      }
    }
  };

  // A low part is what rounding left out of the total of doubles so far. It joins the next segment's.
  template <class Value>
  static ACTMATH_INLINE void join(const Segments<T>& at, Value& high, Value& low, const Value& total) {
    if (at.first) {
      high = total, low = 0;
    } else if constexpr (kSingle) {
      high = high + total;
    } else {
      Value term = total + low;
      low = 0;
      add_compensated(high, low, term);
    }
  }

  // What is left after the whole vectors of a row lies in the last lanes of one that ends with the row. That one is
  // computed first, since the others may overwrite its input.
  template <class Constants, int... k>
  static ACTMATH_INLINE void along(const Segments<T>& at, RowFindings<T>& found, Index first,
                                   const Constants& constants, Indices<k...> /*unused*/) {
    T each[sizeof...(k)][kLanes];
    (constants.of[k].store(each[k]), ...);
    const Index rest = at.length % kLanes;
    const Index last = at.length - kLanes;
    for (Index row = first; row < smaller<Index>(at.rows, first + kLanes); ++row) {
      Step step(Constants{{V(each[k][row - first])...}}, at.scale);
      const Walk start{at.a.data + row * at.a.stride,
                       at.b.data + row * at.b.stride,
                       at.out.data + row * at.out.stride,
                       kLanes,
                       kLanes,
                       kLanes};
      Stepped<V> tail{0};
      if (rest > 0) tail = step(V::load(start.a + last), V::load(start.b + last));
      Totals totals;
      Walk(start).template run<true>(step, at.length / kLanes, totals);
      if (rest > 0) {
        if constexpr (Step::kWrites) tail.out.store(start.out + last);
        const auto repeats = lane_numbers<V>() < static_cast<T>(kLanes - rest);
        totals.add({0, zero_where(repeats, tail.first), zero_where(repeats, tail.second)});
      }
      ACTMATH_UNROLL
      for (int sum = 0; sum < Step::kSums; ++sum) {
        const int which = Step::kFirstTotal + sum;
        if (at.counts) join(at, found.high[which][row], found.low[which][row], totals.value(sum).total());
      }
    }
  }

  static ACTMATH_INLINE void across(const Segments<T>& at, RowFindings<T>& found, Index first, const Step& step) {
    const int chains = Step::kSums == 0 || at.length < kShortRow ? 1 : kLanes;
    const Index whole = chains == 1 ? at.length : at.length / kLanes;
    double sums[2][kLanes][kLanes];
    for (int chain = 0; chain < chains; ++chain) {
      Totals totals;
      const Index in_tail = at.length - chains + chain;
      for (Index start = chain, count = whole;; start = in_tail, count = 1) {
        Walk walk{at.a.data + first + start * at.a.stride,
                  at.b.data + first + start * at.b.stride,
                  at.out.data + first + start * at.out.stride,
                  chains * at.a.stride,
                  chains * at.b.stride,
                  chains * at.out.stride};
        walk.template run<false>(step, count, totals);
        if (start != chain || in_tail < whole * chains) break;
      }
      ACTMATH_UNROLL
      for (int sum = 0; sum < Step::kSums; ++sum) totals.value(sum).store(sums[sum][chain]);
    }
    for (int sum = 0; sum < Step::kSums && at.counts; ++sum) {
      for (int half = chains / 2; half > 0; half /= 2) {
        for (int k = 0; k < half; ++k) (D::load(sums[sum][k]) + D::load(sums[sum][k + half])).store(sums[sum][k]);
      }
      double* const high_parts = found.high[Step::kFirstTotal + sum] + first;
      double* const low_parts = found.low[Step::kFirstTotal + sum] + first;
      D high = D::load(high_parts);
      D low = D::load(low_parts);
      join(at, high, low, D::load(sums[sum][0]));
      high.store(high_parts);
      if constexpr (!kSingle) low.store(low_parts);
    }
  }
};

template <class T>
Sweep<T> top_sweep() {
  return dispatch([](auto backend) -> Sweep<T> {
    using Backend = decltype(backend);
    return &Backend::template kernel<TopLoop<Backend, T>, Segments<T>, RowFindings<T>*>;
  });
}

template <class T, template <class> class Step>
Sweep<T> sweep_of() {
  return dispatch([](auto backend) -> Sweep<T> {
    using Backend = decltype(backend);
    return &Backend::template kernel<RowLoop<Backend, T, Step>, Segments<T>, RowFindings<T>*>;
  });
}

ACTMATH_END_DETAIL
