// Runs a program of sweeps whose outputs may be sums.
#pragma once

#include <memory>

#include "summed_rows.hpp"

ACTMATH_BEGIN_DETAIL

// So that the executor does not show in the bits, one thread cuts the rows into the same slices as many do, and adds
// them up in the same order.
template <class T>
class RowSummation {
 public:
  RowSummation(const RowJob<T>& job, RowProgram<SummedRows<T>> program, const void* parameters, Executor executor)
      : sums_(job),
        order_(sums_.job()),
        plan_(sums_.job(), order_.inner()),
        program_(program),
        parameters_(parameters),
        executor_(executor) {
    constexpr Index kMaxSlices = 64;
    const Index elements = count_of(job.shape);
    per_slice_ =
        sums_.totals() == 0
            ? order_.rows_per_task(executor)
            : order_.rows_per_task(larger(larger(grain_of(Cost::kCopy), 32 * sums_.totals()), elements / kMaxSlices));
    slices_ = ceil_div(order_.count(), per_slice_);
    const Index bytes = smaller<Index>(slices_, 2) * sums_.set_bytes();
    stack_bytes_ = bytes + larger(plan_.least_bytes(), kRowScratchBytes * 3 / 8) <= kRowScratchBytes ? bytes : 0;
  }

  ACTMATH_NOINLINE void run() const {
    const bool shares_out = executor_ && slices_ > 1;
    const Index sets = shares_out ? slices_ : stack_bytes_ > 0 ? 0 : smaller<Index>(slices_, 2);
    const auto bytes = static_cast<std::size_t>(sets * sums_.set_bytes());
    const std::unique_ptr<Byte[]> heap(bytes > 0 ? new Byte[bytes + 63] : nullptr);
    Byte* const stored = heap.get() + (-reinterpret_cast<std::uintptr_t>(heap.get()) & 63);
    if (!shares_out) return run_slices(0, slices_, stored);
    executor_(slices_, Task([&](Index slice) { run_slices(slice, slice + 1, stored + slice * sums_.set_bytes()); }));
    for (Index slice = 1; slice < slices_; ++slice) add(stored, stored + slice * sums_.set_bytes());
    sums_.write(stored);
  }

 private:
  void add(Byte* to, Byte* set) const { sums_.totals_in(to).add(sums_.totals_in(set), sums_.totals()); }

  // Leaves the totals in the first of `sets`, which are on the stack if that is null. With all slices it writes them.
  ACTMATH_NOINLINE void run_slices(Index first, Index last, Byte* sets) const {
    alignas(64) Byte scratch[kRowScratchBytes];
    if (sets == nullptr) sets = scratch;
    SummedRows<T> group(plan_, scratch + stack_bytes_, kRowScratchBytes - stack_bytes_, sums_);
    for (Index slice = first; slice < last; ++slice) {
      Byte* const set = slice == first ? sets : sets + sums_.set_bytes();
      group.run(program_, parameters_, order_, slice * per_slice_, smaller(order_.count(), (slice + 1) * per_slice_),
                set);
      if (slice > first) add(sets, set);
    }
    if (last - first == slices_) sums_.write(sets);
  }

  RowSums<T> sums_;
  RowOrder order_;
  RowPlan<T> plan_;
  RowProgram<SummedRows<T>> program_;
  const void* parameters_;
  Executor executor_;
  Index per_slice_, slices_;
  Index stack_bytes_;  // of the scratch, which one thread's sets take from the group
};

ACTMATH_END_DETAIL
