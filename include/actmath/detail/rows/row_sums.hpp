// The outputs of a call on rows that are sums. One that is summed along the rows is first a statistic of each row. One
// that is summed over the rows has totals, to which each slice of the rows adds on its own.
#pragma once

#include "../tiles/totals.hpp"
#include "plan.hpp"

ACTMATH_BEGIN_DETAIL

// Lays out the sums of a job. A set of totals holds those of every output that is summed over the rows, densely and
// with the op's axis innermost. Beside each total lies a partial sum in T.
template <class T>
class RowSums {
  static constexpr Index kSize = sizeof(T), kTotalBytes = 2 * kSize;

 public:
  explicit RowSums(const RowJob<T>& given) : given_(given), job_(given) {
    job_.operands = operands_, job_.converters = converters_;
    for (int i = 0; i < given.count; ++i) {
      const Operand& a = given.operands[i];
      const bool over_rows = a.written() && is_summed_over_rows(a);
      const bool along_rows = a.written() && a.role != Role::kPerRow && is_summed(a, given.axis);
      converters_[i] = over_rows ? nullptr : given.converters[i];
      Operand& own = *new (operands_ + i) Operand(over_rows ? partial_sums_of(i) : a);
      if (along_rows) own.access = Access::kSumRows;
    }
  }

  // The job as sweeps see it. The offset of a partial sum, in elements, is the number of its total.
  [[nodiscard]] const RowJob<T>& job() const { return job_; }
  [[nodiscard]] const RowJob<T>& given() const { return given_; }
  [[nodiscard]] Index totals() const { return totals_; }
  [[nodiscard]] Index set_bytes() const { return totals_ * (kTotalBytes + kSize); }
  [[nodiscard]] bool has_totals(int i) const { return (over_rows_ >> i & 1U) != 0; }
  [[nodiscard]] Index first_total(int i) const { return first_totals_[i]; }

  [[nodiscard]] Totals totals_in(Byte* set) const {
    return {reinterpret_cast<double*>(set), Format<T>::kSingle ? 0 : totals_};
  }
  [[nodiscard]] T* partial_sums_in(Byte* set) const { return reinterpret_cast<T*>(set + totals_ * kTotalBytes); }

  // Rounds the totals of a set into the outputs.
  void write(Byte* set) const {
    for (int i = 0; i < given_.count; ++i) {
      if (!has_totals(i)) continue;
      const Operand &a = given_.operands[i], &sums = operands_[i];
      const Index length = a.stride_along(given_.axis) != 0 ? given_.length() : 1;
      for (Index line = 0, lines = count_of(a.shape) / length; line < lines; ++line) {
        Index offset = 0, total = first_total(i), rest = line;
        for (int axis = 0; rest > 0; ++axis) {
          if (axis == given_.axis || a.stride_along(axis) == 0) continue;
          const Index steps = rest % given_.shape[axis];
          offset += steps * a.stride_along(axis), total += steps * sums.stride_along(axis), rest /= given_.shape[axis];
        }
        totals_in(set).from(total).write(a, a.data + offset * a.size, a.stride_along(given_.axis) * a.size, length);
      }
    }
  }

 private:
  [[nodiscard]] bool is_summed(const Operand& a, int axis) const {
    return given_.shape[axis] != 1 && a.stride_along(axis) == 0;
  }

  [[nodiscard]] bool is_summed_over_rows(const Operand& a) const {
    for (int axis = 0; axis < given_.shape.rank(); ++axis) {
      if (axis != given_.axis && is_summed(a, axis)) return true;
    }
    return false;
  }

  Operand partial_sums_of(int i) {
    const Operand& a = given_.operands[i];
    Strides& strides = *new (strides_ + count_++) Strides(given_.shape);
    strides[given_.axis] = a.stride_along(given_.axis) != 0 ? 1 : 0;
    Index count = strides[given_.axis] != 0 ? RowPlan<T>::padded(given_.length()) : 1;
    for (int axis = given_.shape.rank() - 1; axis >= 0; --axis) {
      if (axis == given_.axis) continue;
      strides[axis] = a.stride_along(axis) != 0 ? count : 0;
      if (strides[axis] != 0) count *= given_.shape[axis];
    }
    over_rows_ |= 1U << i, first_totals_[i] = totals_, totals_ += RowPlan<T>::padded(count);
    Operand sums = restrided(a, nullptr, given_.shape, strides);
    sums.size = kSize, sums.access = Access::kSumColumns, sums.role = a.role;
    return sums;
  }

  const RowJob<T>& given_;
  RowJob<T> job_;
  // The unions leave their elements unconstructed.
  union {
    Operand operands_[kMaxOperands];
  };
  union {
    Strides strides_[kMaxInputs];
  };
  Converter converters_[kMaxOperands];
  Index first_totals_[kMaxOperands];
  Index totals_ = 0;
  int count_ = 0;
  unsigned over_rows_ = 0;
};

ACTMATH_END_DETAIL
