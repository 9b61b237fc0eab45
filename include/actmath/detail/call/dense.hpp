// Recognises the commonest calls, which are one tile as they lie and so need no alignment and no plan. The first
// operand is dense. Each other one lies as it does, is one number, or is a vector along its innermost or its outermost
// axis.
#pragma once

#include "../loop/stage.hpp"
#include "align.hpp"

ACTMATH_BEGIN_DETAIL

class DenseCall {
 public:
  DenseCall(const Operand* operands, int count, const Alignment& rule)
      : operands_(operands), count_(count), size_(dense_count(operands[0].shape, operands[0].strides)), cols_(size_) {
    for (int i = 0; i < count && size_ > 0; ++i) {
      const Operand& a = operands[i];
      writes_ = writes_ || a.written();
      spans_[i] = a.skipped() ? Span::kNothing : Span::kAll;
      if (a.skipped() || lies_as_first(a)) continue;
      spans_[i] = span_of(a, rule);
      if (spans_[i] == Span::kOther) size_ = 0;
      if (a.written()) sums_ |= 1U << i, sum_spans_ |= 1U << static_cast<int>(spans_[i]);
    }
  }

  [[nodiscard]] bool has_sums() const { return sums_ != 0; }

  // Whether the call is such a one, and a plan would gain nothing by threads or by folding rows. With sums, neither the
  // executor nor the back end has a say, since the two ways add in different orders.
  [[nodiscard]] bool fits(const Routine& routine, bool has_executor) const {
    if (size_ == 0) return false;
    if (cols_ == size_ && !has_sums()) return !has_executor || size_ < 2 * grain_of(routine.cost);
    const bool fills_blocks = size_ <= 2048 || cols_ % 32 == 0 || cols_ >= 256;
    return size_ < 2 * grain_of(routine.cost) && cols_ >= kMinCols && fills_blocks &&
           (!is_summed(Span::kRow) || !is_summed(Span::kColumn)) &&
           count_of_sums() * bytes_of_sum(routine) <= kScratchBytes;
  }

  // Checks the operands' memory, and makes the ports. Returns whether there is anything to write.
  bool check(const char* op, Port* ports) const {
    Index sizes[kMaxOperands];
    for (int i = 0; i < count_; ++i) {
      const Operand& a = operands_[i];
      const bool down = spans_[i] == Span::kAll || spans_[i] == Span::kColumn;
      const bool across = spans_[i] == Span::kAll || spans_[i] == Span::kRow;
      sizes[i] = (down ? rows_ : 1) * (across ? cols_ : 1);
      ports[i].set(make_tile(a.data, rows_, cols_, down ? (across ? cols_ : 1) * a.size : 0, across ? a.size : 0),
                   a.access);
    }
    check_operands(op, operands_, count_, operands_[0].shape, sizes);
    return writes_;
  }

 private:
  friend struct SumLauncher;

  // What an operand covers of the tile.
  enum class Span { kNothing, kRow, kColumn, kAll, kOther };

  [[nodiscard]] bool is_summed(Span span) const { return (sum_spans_ >> static_cast<int>(span) & 1U) != 0; }
  [[nodiscard]] Index count_of_totals() const {
    return is_summed(Span::kRow) ? cols_ : is_summed(Span::kColumn) ? rows_ : 1;
  }
  [[nodiscard]] Index room() const { return (count_of_totals() + kMinCols - 1) & -kMinCols; }
  [[nodiscard]] Index count_of_sums() const {
    Index count = 0;
    for (unsigned left = sums_; left != 0; left &= left - 1) ++count;
    return count;
  }
  // Its totals, and then its partial sums.
  [[nodiscard]] Index bytes_of_sum(const Routine& routine) const {
    return (routine.in_double ? 8 : 4) * (kMinCols + 3 * room());
  }

  [[nodiscard]] ACTMATH_FORCE_INLINE bool lies_as_first(const Operand& a) const {
    return !a.marks.has_axis && !a.marks.is_sum && (a.role != Role::kGradient || spans_[a.input] == Span::kAll) &&
           lie_alike(a.shape, a.strides, operands_[0].shape, operands_[0].strides);
  }

  // For any other operand.
  Span span_of(const Operand& a, const Alignment& rule) {
    const Operand& first = operands_[0];
    if (a.marks.is_sum && a.role != Role::kSummable) return Span::kOther;
    if (a.role == Role::kGradient) {
      const Operand& input = operands_[a.input];
      return !a.marks.has_axis && lie_alike(a.shape, a.strides, input.shape, input.strides) ? spans_[a.input]
                                                                                            : Span::kOther;
    }
    const bool broadcasts = a.role == Role::kBroadcast || a.role == Role::kParameter || a.marks.is_sum;
    if (a.shape.rank() == 0 && !a.marks.has_axis && (broadcasts || a.role == Role::kSeed)) return Span::kNothing;
    const int rank = first.shape.rank();
    const int start = first_axis_of(a, first, rule, rank);
    if (!broadcasts || &a == &first || start < 0 || start + a.shape.rank() > rank) return Span::kOther;
    if (a.marks.has_axis ? a.shape.rank() != 1 : is_ambiguous_column(a)) return Span::kOther;
    Span span = Span::kNothing;
    for (int own = 0; own < a.shape.rank(); ++own) {
      const Index extent = a.shape[own], stride = first.strides[start + own];
      if (extent == 1) continue;
      if (span != Span::kNothing || extent != first.shape[start + own] || a.strides[own] != 1) return Span::kOther;
      const Index cols = stride == 1 ? extent : stride;
      if (extent == size_ || (stride != 1 && stride * extent != size_) || (cols_ != size_ && cols_ != cols))
        return Span::kOther;
      span = stride == 1 ? Span::kRow : Span::kColumn;
      cols_ = cols, rows_ = stride == 1 ? size_ / extent : extent;
    }
    return span;
  }

  // Alignment refuses these.
  [[nodiscard]] bool is_ambiguous_column(const Operand& a) const {
    const Shape& shape = operands_[0].shape;
    if (a.marks.origin != Origin::kEigenColumn || shape.rank() < 2 || shape[shape.rank() - 2] != a.shape[0])
      return false;
    for (int i = 0; i < count_; ++i) {
      if (operands_[i].marks.origin == Origin::kEigenMatrix) return true;
    }
    return false;
  }

  const Operand* operands_;
  int count_;
  Index size_, rows_ = 1, cols_;
  Span spans_[kMaxOperands];
  unsigned sums_ = 0;       // a bit for each output that is a sum
  unsigned sum_spans_ = 0;  // a bit for each Span that a sum has
  bool writes_ = false;
};

ACTMATH_END_DETAIL
