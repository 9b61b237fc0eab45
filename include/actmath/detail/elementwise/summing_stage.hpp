// Runs the tiles of an element-wise call whose outputs may be sums. Other calls do not compile this.
#pragma once

#include "../tiles/summation.hpp"
#include "stage.hpp"

ACTMATH_BEGIN_DETAIL

// The kernel adds to partial sums in the computing type T, which this moves to the totals before they get too deep.
template <class T>
class SummingStage : Stage {
 public:
  SummingStage(const Plan& plan, Byte* memory) : Stage(plan, memory) {
    modes_.sums_rows = plan.sums_rows();
    for_each_sum([&](int i) {
      modes_.set_sum(i);
      if (!modes_.sums_rows) std::memset(buffers_[i].memory(), 0, static_cast<std::size_t>(plan.buffer_bytes(i)));
    });
  }

  void begin_sums(const Sums<T>& sums, const Totals& set) {
    sums_ = &sums;
    set_ = &set;
  }

  ACTMATH_NOINLINE void run(const Walk::Cursor& cursor) {
    // The partial sums lie as the tile does.
    const TileExtents shape = cursor.shape();
    if (shape.cols != shape_.cols) end_sums();
    shape_ = shape;
    Stage::run(cursor, [&] { modes_.sums_rows ? sum_rows() : sum_columns(); });
  }

  ACTMATH_NOINLINE void end_sums() {
    if (depth_ == 0) return;
    for_each_sum([&](int i) { sums_->move(i, buffer_tile(i, shape_), *set_); });
    depth_ = 0;
  }

 private:
  template <class Use>
  void for_each_sum(const Use& use) const {
    for (int i = 0; i < call_.count; ++i) {
      if (plan_.sums().contains(i)) use(i);
    }
  }

  void sum_rows() {
    for_each_sum([&](int i) { tiles_[i].row_stride = sizeof(RowLanes<T>); });
    plan_.kernel()(tiles_, modes_);
    const Index rows = shape_.rows;
    for_each_sum([&](int i) {
      T sums[Plan::kMaxSummedRows];
      dispatch_helper([&](auto backend) {
        using Backend = decltype(backend);
        const auto* const lanes = reinterpret_cast<const RowLanes<T>*>(buffers_[i].memory());
        Backend::template kernel<JoinRows<Backend, T, false>>(lanes, rows, +sums, rows);
      });
      sums_->move(i, {bytes_of(sums), rows, 1, sizeof(T), sizeof(T)}, *set_);
    });
  }

  // Where all of the kernel's rows add to the same partial sums, it takes only a few at a time.
  void sum_columns() {
    bool rows_add_up = false;
    for_each_sum([&](int i) { rows_add_up = tiles_[i].row_stride == 0; });
    for (Index left = tiles_[0].rows;;) {
      const Index rows = rows_add_up ? smaller(left, kMaxPartialRows - depth_) : left;
      tiles_[0].rows = rows;
      plan_.kernel()(tiles_, modes_);
      depth_ += rows_add_up ? rows : 1;
      if (depth_ == kMaxPartialRows) end_sums();
      left -= rows;
      if (left == 0) return;
      for (int i = 0; i < call_.count; ++i) tiles_[i].data = tiles_[i].at(rows);
    }
  }

  const Sums<T>* sums_ = nullptr;
  const Totals* set_ = nullptr;
  TileExtents shape_{};
  Index depth_ = 0;  // the most terms that a partial sum holds
};

// Runs a call that computes in T if it has sums, and returns whether it has.
template <class T>
bool ran_with_sums(const Call& call, const Kernel& kernel, Executor executor) {
  const OperandSet sums = sums_of(call);
  if (sums.empty()) return false;
  if (count_of(*call.result) == 0) {
    write_empty_sums(call, sums);
    return true;
  }
  for_each_kind_of_sum(call, sums, [&](const SummedOutputs& now) {
    const LoopAxes axes = axes_of_tiles(call);
    const Plan plan(call, axes, kernel, {now.all, now.lead, sizeof(T)});
    Summation<T, SummingStage<T>, Plan>(plan, now.all).run(executor);
  });
  return true;
}

ACTMATH_END_DETAIL
