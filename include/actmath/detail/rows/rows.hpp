// Walks through the rows of a call along an axis, and runs an op's program of sweeps for each group of them.
#pragma once

#include "row_group.hpp"

ACTMATH_BEGIN_DETAIL

// The rows of a call, numbered along its other axes. A group takes neighbours on the first of those.
class RowOrder {
 public:
  template <class T>
  explicit RowOrder(const RowJob<T>& job) : RowOrder(job.shape, job.axis, job.operands, job.count, kChains<T>) {}

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] const LoopAxis& inner() const { return axes_.at[0]; }

  // The number of rows that has about `grain` elements, in whole cache lines where rows lie side by side.
  [[nodiscard]] Index rows_per_task(Index grain) const {
    return ceil_div(grain, larger<Index>(length_, 1) * unit_) * unit_;
  }

  // The same where the cuts change no result.
  [[nodiscard]] Index rows_per_task(Executor executor) const {
    constexpr Index kGrain = grain_of(Cost::kExp);
    return executor && count_ * length_ >= 2 * kGrain ? rows_per_task(kGrain) : count_;
  }

  // Calls visit(offsets, count) for the rows from `first` up to `last`. It returns how many it has taken of `count`
  // neighbours, which start at these offsets in bytes.
  template <class Visit>
  void walk(Index first, Index last, const Visit& visit) const {
    while (first < last) {
      Index offsets[kMaxOperands];
      for (int i = 0; i < operands_; ++i) offsets[i] = 0;
      for (Index a = 0, index = first; index > 0; index /= axes_.at[a++].extent) {
        const Index steps = index % axes_.at[a].extent;
        for (int i = 0; i < operands_; ++i) offsets[i] += steps * axes_.at[a].stride[i];
      }
      const Index left = inner().extent - (first > 0 ? first % inner().extent : 0);
      for (const Index end = smaller(last, first + left); first < end;) {
        const Index taken = visit(offsets, end - first);
        first += taken;
        for (int i = 0; i < operands_; ++i) offsets[i] += taken * inner().stride[i];
      }
    }
  }

 private:
  ACTMATH_NOINLINE RowOrder(const Shape& shape, int axis, const Operand* operands, int count, Index lanes)
      : axes_(shape, operands, count, axis), operands_(count), length_(shape[axis]) {
    for (int a = 0; a < axes_.rank; ++a) {
      count_ *= axes_.at[a].extent;
      if (inner().extent < lanes && axes_.at[a].extent > inner().extent) swap_values(axes_.at[0], axes_.at[a]);
    }
    unit_ = length_ < kShortRow || inner().stride[0] == operands[0].size ? 4 * lanes : 1;
  }

  LoopAxes axes_;
  int operands_;
  Index length_, count_ = 1, unit_;
};

template <class Rows>
using RowProgram = void (*)(const void* parameters, Rows& rows);

// Runs a program for every group of rows, of which there is at least one.
template <class T, bool kMasked>
ACTMATH_NOINLINE void run_rows(const RowJob<T>& job, RowProgram<SweptRows<T, kMasked>> program, const void* parameters,
                               Executor executor) {
  const RowOrder order(job);
  const RowPlan<T> plan(job, order.inner());
  const Index rows = order.count(), per_task = order.rows_per_task(executor);
  executor(per_task == rows ? 1 : ceil_div(rows, per_task), Task([&](Index task) {
             alignas(64) Byte scratch[kRowScratchBytes];
             SweptRows<T, kMasked> group(plan, scratch, kRowScratchBytes);
             order.walk(task * per_task, smaller(rows, (task + 1) * per_task), [&](const Index* offsets, Index count) {
               const Index taken = group.take(offsets, count);
               program(parameters, group);
               return taken;
             });
           }));
}

ACTMATH_END_DETAIL
