// The totals of a sum: doubles, which in a sum of doubles are compensated.
#pragma once

#include "../operands/operand.hpp"
#include "row_sum.hpp"

ACTMATH_BEGIN_DETAIL

// Consecutive totals, in memory that belongs to someone else.
class Totals {
 public:
  // Each total has a low part `low_parts` further on, unless that is 0.
  Totals(double* high, Index low_parts) : high_(high), low_parts_(low_parts) {}

  [[nodiscard]] Totals from(Index first) const { return {high_ + first, low_parts_}; }

  // Beside an infinite total, the low part is NaN.
  [[nodiscard]] double value(Index i) const {
    return low_parts_ != 0 && is_finite(high_[i]) ? high_[i] + high_[i + low_parts_] : high_[i];
  }

  void clear(Index count) const {
    const auto bytes = static_cast<std::size_t>(count) * sizeof(double);
    std::memset(high_, 0, bytes);
    if (low_parts_ != 0) std::memset(high_ + low_parts_, 0, bytes);
  }

  // Adds to the first total.
  void add(double term) const {
    if (low_parts_ == 0) {
      *high_ += term;
    } else {
      add_compensated(*high_, high_[low_parts_], term);
    }
  }

  // Adds to each of `count` totals one of `other`.
  void add(const Totals& other, Index count) const {
    using Lanes = RegistersOf<portable::Backend, double, 2>;
    Index first = 0;
    for (; low_parts_ == 0 && first + Lanes::kLanes <= count; first += Lanes::kLanes) {
      (Lanes::load(high_ + first) + Lanes::load(other.high_ + first)).store(high_ + first);
    }
    for (Index i = first; i < count; ++i) from(i).add(other.high_[i]);
    for (Index i = 0; low_parts_ != 0 && i < count; ++i) high_[i + low_parts_] += other.high_[i + other.low_parts_];
  }

  // Adds each lane to a total of its own, in a sum that computes in T.
  template <class T, class V>
  ACTMATH_INLINE void add_lanes(const V& terms) const {
    TotalInLanes<T, Doubles<V>> totals;
    totals.load(high_, low_parts_);
    totals.add(terms);
    totals.store(high_, low_parts_);
  }

  // Rounds `count` totals into elements of an output, which lie `stride` bytes apart from `to` on.
  void write(const Operand& output, Byte* to, Index stride, Index count) const {
    const bool adds = output.access == Access::kAdd;
    if (output.size == sizeof(float)) return write_as<float>(to, stride, count, adds);
    if (output.size == sizeof(double)) return write_as<double>(to, stride, count, adds);
    if (output.is_bfloat16) return write_as<Eigen::bfloat16>(to, stride, count, adds);
    write_as<Eigen::half>(to, stride, count, adds);
  }

 private:
  template <class S>
  void write_as(Byte* to, Index stride, Index count, bool adds) const {
    Index i = 0;
    if (std::is_same_v<S, float> && stride == sizeof(float) && low_parts_ == 0 && !adds) {
      // The compiler converts four at a time.
      for (; i + 4 <= count; i += 4) {
        const float four[] = {float(high_[i]), float(high_[i + 1]), float(high_[i + 2]), float(high_[i + 3])};
        std::memcpy(to + i * stride, four, sizeof four);
      }
    }
    for (; i < count; ++i) {
      Byte* const element = to + i * stride;
      store_rounded<S>(element, adds ? value(i) + double{load_scalar<S>(element)} : value(i));
    }
  }

  double* high_;
  Index low_parts_;
};

// Moves partial sums to their totals, and leaves zeros. The order of the additions follows from the tile alone.
template <class Backend, class T>
class MovePartialSums {
  using One = RegistersOf<Backend, T, 1>;
  using Chains = ChainsOf<Backend, T>;
  static constexpr int kFold = 8;

 public:
  // The partial sums of each row of the tile are neighbours. That at (row, col) joins the total
  // row * row_step + col * col_step.
  static ACTMATH_INLINE void run(const Tile* partial_sums, Totals totals, Index row_step, Index col_step) {
    const Tile tile = *partial_sums;
    Index row = 0;
    if (col_step == 0 && row_step == 1 && tile.cols < Chains::kLanes) {
      for (; row + One::kLanes <= tile.rows; row += One::kLanes) move_short_rows(tile, row, totals.from(row));
      std::memset(tile.data, 0, static_cast<std::size_t>(row * tile.row_stride));
    }
    if (col_step == 1 && row_step == 0 && tile.cols < kFold && tile.row_stride == tile.cols * Index{sizeof(T)}) {
      row = round_down(tile.rows, kFold);
      if (row > 0) move_folded_rows(reinterpret_cast<T*>(tile.data), row, tile.cols, totals);
    }
    for (; row < tile.rows; ++row) {
      T* const terms = reinterpret_cast<T*>(tile.at(row));
      if (col_step == 0) {
        move_to_one(terms, tile.cols, totals.from(row * row_step));
      } else {
        move_each(terms, tile.cols, totals.from(row * row_step), col_step);
      }
    }
  }

 private:
  template <class V>
  static ACTMATH_INLINE V take(T* terms) {
    V taken = V::load(terms);
    V(0).store(terms);
    return taken;
  }

  static ACTMATH_INLINE void move_to_one(T* terms, Index count, const Totals& total) {
    Index j = 0;
    double sum = 0;
    if (count >= Chains::kLanes) {
      TotalInLanes<T, VecOf<Backend, double, smaller(Chains::kLanes, 8)>> lanes;
      lanes.clear();
      for (; j + Chains::kLanes <= count; j += Chains::kLanes) lanes.add(take<Chains>(terms + j));
      sum = lanes.value().total();
    }
    for (; j < count; ++j) {
      sum += double{terms[j]};
      terms[j] = 0;
    }
    total.add(sum);
  }

  // The same for as many short rows as a register has lanes. It leaves them as they are.
  static ACTMATH_INLINE void move_short_rows(const Tile& tile, Index first_row, const Totals& totals) {
    Doubles<One> sums = 0;
    for (Index col = 0; col < tile.cols; ++col) {
      T terms[One::kLanes];
      ACTMATH_UNROLL
      for (int k = 0; k < One::kLanes; ++k) terms[k] = *reinterpret_cast<const T*>(tile.at(first_row + k, col));
      sums = sums + to_double(One::load(terms));
    }
    totals.add_lanes<T>(sums);
  }

  // Short rows that follow each other, and join the same totals. Each kFold of them are taken as one.
  static ACTMATH_INLINE void move_folded_rows(T* terms, Index rows, Index cols, const Totals& totals) {
    Index col = 0;
    for (Index first = 0; first < kFold * cols; first += kFold) {
      TotalInLanes<T, VecOf<Backend, double, kFold>> lanes;
      lanes.clear();
      for (Index j = first; j < rows * cols; j += kFold * cols) lanes.add(take<VecOf<Backend, T, kFold>>(terms + j));
      double sums[kFold];
      lanes.value().store(sums);
      for (const double sum : sums) {
        totals.from(col).add(sum);
        col = col + 1 == cols ? 0 : col + 1;
      }
    }
  }

  static ACTMATH_INLINE void move_each(T* terms, Index count, const Totals& totals, Index step) {
    Index j = 0;
    for (; step == 1 && j + One::kLanes <= count; j += One::kLanes) totals.from(j).add_lanes<T>(take<One>(terms + j));
    for (; j < count; ++j) {
      totals.from(j * step).add(double{terms[j]});
      terms[j] = 0;
    }
  }
};

// A sum of no terms. Zero has no bits set in any type.
ACTMATH_COLD void write_zeros(const Operand& a) {
  for (Index element = 0; element < count_of(a.shape); ++element) {
    std::memset(a.data + offset_of(element, a.shape, a.strides) * a.size, 0, static_cast<std::size_t>(a.size));
  }
}

ACTMATH_END_DETAIL
