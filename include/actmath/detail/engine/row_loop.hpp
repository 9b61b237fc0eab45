// The register loops of a sweep. Vectors lie along the rows or across them, and a row gets the same bits both ways.
#pragma once

#include "../simd/dispatch.hpp"
#include "sweep.hpp"

ACTMATH_BEGIN_DETAIL

// Has the sign bit set in its first `count` lanes, and in no other.
template <class V>
ACTMATH_HIDDEN ACTMATH_INLINE V first_lanes(Index count) {
  static constexpr
      typename V::Lane kSigns[2 * kMinCols] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
  return V::load(kSigns + kMinCols - count);
}

// A sum in double. A sum of doubles keeps its rounding errors in `low`.
template <class T, class D>
struct WideSum {
  D high = 0, low = 0;

  ACTMATH_INLINE void add(const D& term) {
    if constexpr (Format<T>::kSingle) {
      high = high + term;
    } else {
      add_compensated(high, low, term);
    }
  }

  // Beside an infinite sum, the low part is NaN.
  [[nodiscard]] ACTMATH_INLINE D value() const {
    if constexpr (Format<T>::kSingle) {
      return high;
    } else if constexpr (std::is_same_v<D, double>) {
      return is_finite(high) ? high + low : high;
    } else {
      return high + only_where(abs(high) <= Format<double>::kMax, low);
    }
  }
};

// A chain of a sweep's terms in each lane. They are combined a few deep in their own type, and then join a wide sum.
template <class V, class Sweep>
struct Chains {
  using T = typename V::Lane;
  static constexpr int kDepth = Sweep::kHasSlack ? 8 : Format<T>::kSingle || Sweep::kFindsMaximum ? 4 : 1;

  V maximum = neutral();
  WideSum<T, Doubles<V>> first_sum, second_sum;

  [[nodiscard]] ACTMATH_INLINE Doubles<V> sum(int k) const { return k == 0 ? first_sum.value() : second_sum.value(); }

  static ACTMATH_INLINE V neutral() { return Sweep::kFindsMaximum ? -inf<T>() : T(-0.0); }

  // Takes next(k) for k in [first, end), and then `last` if `has_last`.
  template <bool kUnrolls, class Next>
  ACTMATH_INLINE void take(Index first, Index end, const Next& next, bool has_last = false,
                           const Swept<V>& last = {0}) {
    Index k = first;
    if constexpr (kUnrolls && kDepth > 1) {
      for (; k + kDepth <= end; k += kDepth) {
        Swept<V> terms = next(k);
        ACTMATH_UNROLL
        for (int i = 1; i < kDepth; ++i) combine(terms, next(k + i));
        add(terms);
      }
    }
    while (k < end || has_last) {
      Swept<V> terms{0, neutral(), neutral()};
      const bool has_room = k + kDepth > end;
      for (const Index stop = has_room ? end : k + kDepth; k < stop; ++k) combine(terms, next(k));
      if (has_room && has_last) combine(terms, last), has_last = false;
      add(terms);
    }
  }

 private:
  static ACTMATH_INLINE void combine(Swept<V>& terms, const Swept<V>& more) {
    terms.first = Sweep::kFindsMaximum ? at_least(terms.first, more.first) : terms.first + more.first;
    if constexpr (Sweep::kStatistics > 1) terms.second = terms.second + more.second;
  }

  ACTMATH_INLINE void add(const Swept<V>& terms) {
    if constexpr (Sweep::kFindsMaximum) {
      maximum = at_least(maximum, terms.first);
    } else {
      first_sum.add(to_double(terms.first));
      if constexpr (Sweep::kStatistics > 1) second_sum.add(to_double(terms.second));
    }
  }
};

template <class Backend, class T, template <class> class SweepOf>
class RowLoop {
  // The portable back end has bits of its own anyway, so it takes fewer chains, which cost less to compile.
  static constexpr int kLanes = Backend::kFuses ? kChains<T> : 2 * Backend::template kLanes<T>;
  static constexpr Index kSegmentVectors = kSegment / kLanes;
  using V = VecOf<Backend, T, kLanes>;
  using D = Doubles<V>;
  using Sweep = SweepOf<V>;
  using Parameters = typename Sweep::Parameters;
  static constexpr int kSums = Sweep::kFindsMaximum ? 0 : Sweep::kStatistics;

 public:
  static ACTMATH_INLINE void run(const void* pass, const Piece<T>* piece, RowStatistics<T>* statistics) {
    const auto& parameters = *static_cast<const Parameters*>(pass);
    for (Index first = 0; first < piece->rows; first += kLanes) {
      const Index row = piece->first_row + first;
      const Index count = piece->across ? kLanes : piece->rows - first;
      auto constants =
          Sweep::constants(parameters, RowsInLanes<V>{statistics->of[0] + row, statistics->kMaxRows, count});
      if constexpr (Sweep::kInputs == 0) {
        for (int k = 0; k < Sweep::kStatistics; ++k)
          constants.of[k].store(statistics->of[Sweep::kFirstStatistic + k] + row);
      } else if (piece->across) {
        across(*piece, *statistics, first, Sweep(parameters, constants));
      } else {
        along(*piece, *statistics, first, parameters, constants, MakeIndices<sizeof constants / sizeof(V)>{});
      }
    }
  }

  // The operands of one row, or of the rows in one vector.
  struct Line {
    const T* a;
    const T* b;
    T* out;
    T masked_a;  // a masked element of b is 0
  };

  struct RowSums {
    WideSum<T, double> first, second;
  };

  // Runs one row of at least a vector, whose first `kept` elements count. Adds its sums to `sums`, and returns its
  // maximum if the sweep finds that. The elements after the whole vectors lie in a last one, which may overlap those.
  // It is computed first, since they may overwrite its input.
  static ACTMATH_INLINE T along_row(const Sweep& sweep, const Line& at, Index length, Index kept, RowSums& sums) {
    const Index in_whole = kept & -kLanes;
    const Index whole = in_whole / kLanes;
    const Index last_start = smaller(in_whole, length - kLanes);
    const bool has_last = kept != in_whole || (kept < length && last_start < in_whole);
    Swept<V> last{0};
    if (has_last) {
      last = apply_masked(sweep, at, V::load(at.a + last_start), V::load(at.b + last_start), kept < length,
                          first_lanes<V>(kept - last_start));
      if (kSums > 0 && last_start < in_whole) {
        V repeated = first_lanes<V>(in_whole - last_start);
        last.first = select_by_sign(repeated, 0, last.first), last.second = select_by_sign(repeated, 0, last.second);
      }
    }
    const auto next = [&](Index k) ACTMATH_INLINE_LAMBDA {
      Swept<V> result = sweep(V::load(at.a + k * kLanes), V::load(at.b + k * kLanes));
      if constexpr (Sweep::kWrites) result.out.store(at.out + k * kLanes);
      return result;
    };
    T maximum = 0;
    if constexpr (Sweep::kFindsMaximum) {
      Chains<V, Sweep> chains;
      chains.template take<true>(0, whole, next, has_last, last);
      maximum = chains.maximum.largest();
    } else if constexpr (kSums > 0) {
      for (Index first = 0; first * kLanes < kept; first += kSegmentVectors) {
        const Index end = first + kSegmentVectors;
        Chains<V, Sweep> chains;
        chains.template take<Sweep::kUnrolls && Backend::kFuses>(first, smaller(end, whole), next,
                                                                 has_last && whole < end, last);
        sums.first.add(chains.sum(0).total());
        if constexpr (kSums > 1) sums.second.add(chains.sum(1).total());
      }
    } else {
      for (Index k = 0; k < whole; ++k) next(k);
    }
    if constexpr (Sweep::kWritesMasked) {
      if (kept < length) {
        V output = masked_output(sweep, at);
        for (Index i = (kept + kLanes - 1) & -kLanes; i < length - kLanes; i += kLanes) output.store(at.out + i);
        output.store(at.out + length - kLanes);
      }
    }
    if (Sweep::kWrites && has_last) last.out.store(at.out + last_start);
    return maximum;
  }

 private:
  // `kept` has its sign bit set in the lanes that are kept.
  static ACTMATH_INLINE Swept<V> apply_masked(const Sweep& sweep, const Line& at, const V& given_a, const V& given_b,
                                              bool masks, const V& kept) {
    V a = given_a, b = given_b;
    if (masks) a = select_by_sign(kept, a, at.masked_a), b = select_by_sign(kept, b, 0);
    Swept<V> result = sweep(a, b);
    if (Sweep::kMaskedIsZero && masks) result.out = select_by_sign(kept, result.out, 0);
    return result;
  }

  static ACTMATH_INLINE V masked_output(const Sweep& sweep, const Line& at) {
    if constexpr (Sweep::kMaskedIsZero) {
      return 0;
    } else {
      return sweep(at.masked_a, 0).out;
    }
  }

  static ACTMATH_INLINE Line line(const Piece<T>& piece, Index row) {
    const auto start = [&](const RowPort<T>* port)
                           ACTMATH_INLINE_LAMBDA { return reinterpret_cast<T*>(address(port->tile, row)); };
    return {start(piece.a), start(piece.b), start(piece.out), piece.a->masked};
  }

  template <class Constants, int... k>
  static ACTMATH_INLINE void along(const Piece<T>& piece, RowStatistics<T>& statistics, Index first,
                                   const Parameters& parameters, const Constants& constants, Indices<k...> /*unused*/) {
    T each[sizeof...(k)][kLanes];
    (constants.of[k].store(each[k]), ...);
    // Copies, since a store could alias the piece.
    const Piece<T> own = piece;
    Line at = line(own, first);
    const Index a_stride = own.a->tile.outerStride() / Index{sizeof(T)};
    const Index b_stride = own.b->tile.outerStride() / Index{sizeof(T)};
    const Index out_stride = own.out->tile.outerStride() / Index{sizeof(T)};
    for (Index row = first, end = smaller<Index>(own.rows, first + kLanes);;
         at.a += a_stride, at.b += b_stride, at.out += out_stride) {
      RowSums sums;
      if (kSums > 0 && !own.starts_rows) sums.first = {statistics.high[0][row], statistics.low[0][row]};
      if (kSums > 1 && !own.starts_rows) sums.second = {statistics.high[1][row], statistics.low[1][row]};
      const Index kept = own.kept != nullptr ? static_cast<Index>(own.kept[row]) : own.length;
      const T maximum =
          along_row(Sweep(parameters, Constants{{V(each[k][row - first])...}}), at, own.length, kept, sums);
      T& found = statistics.of[Sweep::kFirstStatistic][row];
      if constexpr (Sweep::kFindsMaximum) found = own.starts_rows ? maximum : larger(found, maximum);
      const auto keep = [&](int i, const WideSum<T, double>& sum) ACTMATH_INLINE_LAMBDA {
        statistics.of[Sweep::kFirstStatistic + i][row] = static_cast<T>(sum.value());
        if (!own.ends_rows) statistics.high[i][row] = sum.high, statistics.low[i][row] = sum.low;
      };
      if (kSums > 0 && own.counts) keep(0, sums.first);
      if (kSums > 1 && own.counts) keep(1, sums.second);
      if (++row == end) return;
    }
  }

  static ACTMATH_INLINE void across(const Piece<T>& piece, RowStatistics<T>& statistics, Index first,
                                    const Sweep& sweep) {
    const Index length = piece.length;
    const Index row = piece.first_row + first;
    const Line at = line(piece, first);
    const Index a_stride = piece.a->tile.innerStride() / Index{sizeof(T)};
    const Index b_stride = piece.b->tile.innerStride() / Index{sizeof(T)};
    const Index out_stride = piece.out->tile.innerStride() / Index{sizeof(T)};
    // Every row keeps the elements before `fewest`, and none those from `most` on.
    const bool causal = piece.kept != nullptr;
    V kept = causal ? V::load(piece.kept + first) : V(0);
    const Index fewest = causal ? static_cast<Index>(-(-kept).largest()) : length;
    const Index most = causal ? static_cast<Index>(kept.largest()) : length;
    const auto element = [&](Index j) ACTMATH_INLINE_LAMBDA {
      Swept<V> result{0, Chains<V, Sweep>::neutral(), 0};
      if (ACTMATH_LIKELY(j < most)) {
        result = apply_masked(sweep, at, V::load(at.a + j * a_stride), V::load(at.b + j * b_stride),
                              !ACTMATH_LIKELY(j < fewest), static_cast<T>(j) - kept);
      } else if constexpr (Sweep::kWritesMasked) {
        result.out = masked_output(sweep, at);
      }
      if constexpr (Sweep::kWrites) result.out.store(at.out + j * out_stride);
      return result;
    };
    T* const found = statistics.of[Sweep::kFirstStatistic] + row;
    if constexpr (Sweep::kFindsMaximum) {
      V maximum = piece.starts_rows ? Chains<V, Sweep>::neutral() : V::load(found);
      for (Index j = 0; j < most; ++j) maximum = at_least(maximum, element(j).first);
      maximum.store(found);
    } else if constexpr (kSums == 0) {
      for (Index j = 0; j < length; ++j) element(j);
    } else {
      WideSum<T, D> sums[kSums];
      ACTMATH_UNROLL
      for (int i = 0; i < kSums; ++i) {
        if (!piece.starts_rows) sums[i] = {D::load(statistics.high[i] + row), D::load(statistics.low[i] + row)};
      }
      const bool is_short = piece.starts_rows && length < kShortRow;
      const int count = is_short ? 1 : kLanes;
      for (Index start = 0; start < length; start += kSegment) {
        double totals[kSums][kLanes][kLanes];
        const Index size = smaller(length - start, kSegment);
        for (int chain = 0; chain < count; ++chain) {
          const Index terms = is_short ? size : size / kLanes + (chain >= kLanes - size % kLanes ? 1 : 0);
          Chains<V, Sweep> chains;
          chains.template take<false>(0, terms, [&](Index k) ACTMATH_INLINE_LAMBDA {
            return element(smaller(start + k * count, length - count) + chain);
          });
          ACTMATH_UNROLL
          for (int i = 0; i < kSums; ++i) chains.sum(i).store(totals[i][chain]);
        }
        ACTMATH_UNROLL
        for (int i = 0; i < kSums; ++i) {
          for (int half = count / 2; half > 0; half /= 2) {
            for (int k = 0; k < half; ++k) (D::load(totals[i][k]) + D::load(totals[i][k + half])).store(totals[i][k]);
          }
          sums[i].add(D::load(totals[i][0]));
        }
      }
      ACTMATH_UNROLL
      for (int i = 0; i < kSums; ++i) {
        if (!piece.counts) break;
        from_double<V>(sums[i].value()).store(found + i * statistics.kMaxRows);
        if (!piece.ends_rows) sums[i].high.store(statistics.high[i] + row), sums[i].low.store(statistics.low[i] + row);
      }
    }
  }
};

// Runs a sweep over a piece, on the active back end.
template <class T, template <class> class Sweep>
void run_sweep(const void* parameters, const Piece<T>& piece, RowStatistics<T>& statistics) {
  dispatch([&](auto backend) {
    using Backend = decltype(backend);
    Backend::template kernel<RowLoop<Backend, T, Sweep>>(parameters, &piece, &statistics);
  });
}

ACTMATH_END_DETAIL
