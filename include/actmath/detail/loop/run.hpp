// Checks the memory of an element-wise call and runs it.
#pragma once

#include "../../executor.hpp"
#include "overlap.hpp"
#include "stage.hpp"

ACTMATH_BEGIN_DETAIL

// The number of elements of an operand that fills its memory in row-major or column-major order, or else 0.
ACTMATH_FORCE_INLINE Index dense_count(const Operand& a) {
  const int rank = a.shape.rank();
  const bool row_major = rank == 0 || (a.strides[rank - 1] == 1 && a.shape[rank - 1] > 1) || a.strides[0] != 1;
  Index count = 1;
  for (int step = 0; step < rank; ++step) {
    const int axis = row_major ? rank - 1 - step : step;
    const Index extent = a.shape[axis];
    // Both factors below 2^28 cannot overflow, and more elements than that can afford a plan.
    if (extent < 1 || (extent | count) >> 28 != 0 || (extent > 1 && a.strides[axis] != count)) return 0;
    count *= extent;
  }
  return count >> 28 == 0 ? count : 0;
}

// The common call skips the plan: the operands are dense and laid out alike, or are inputs of one element, and each
// output is apart from or equal to the rest. Returns false, with nothing written, for any other call.
template <int kCount>
ACTMATH_FORCE_INLINE bool run_dense(const Job& job, Executor executor) {
  const Operand& first = job.operands[0];
  const Index count = dense_count(first);
  if (count == 0 || (executor && count >= 2 * job.grain)) return false;
  Slot slots[kCount];
  Range ranges[kCount];
  ACTMATH_UNROLL
  for (int i = 0; i < kCount; ++i) {
    const Operand& a = job.operands[i];
    const bool alike = i == 0 || (a.shape == first.shape && a.strides == first.strides && a.first_axis == 0);
    if (!a.skipped() && (a.data == nullptr || (!alike && (a.written() || dense_count(a) != 1)))) return false;
    const bool moves = alike && !a.skipped();
    slots[i].set(make_tile(a.data, 1, count, 0, moves ? a.size : 0), a.access);
    ranges[i] = {address_of(a), address_of(a, moves ? count : 1)};
    ACTMATH_UNROLL
    for (int j = 0; j < i; ++j) {
      const bool in_place = ranges[i].low == ranges[j].low && ranges[i].high == ranges[j].high;
      if (a.written() && ranges[i].meets(ranges[j]) && (!in_place || job.operands[j].written())) return false;
    }
  }
  run_kernel(job, slots);
  return true;
}

inline void run_without_sum(const Job& job, Executor executor) {
  const Plan plan(job, -1);
  const Index tiles = plan.groups();
  const Index per_task = executor && count_of(job.shape) >= 2 * job.grain ? ceil_div(job.grain, plan.tile_size()) : tiles;
  executor(ceil_div(tiles, per_task), Task([&](Index task) {
             Stage stage(plan);
             for (Index tile = task * per_task; tile < smaller(tiles, (task + 1) * per_task); ++tile) {
               stage.run(plan.place(tile, 0));
             }
           }));
}

// Runs a job in which one output is a sum, of its own element type.
using RunWithSum = void (*)(const Job& job, int summed, Executor executor);

// `run_with_sum` has an entry for each operand. The kernel keeps one sum, so two take a pass each.
inline void run_planned(const char* op, const Job& job, const RunWithSum* run_with_sum, Executor executor) {
  check_operands(op, job.operands, job.count, job.shape);
  const Index count = count_of(job.shape);
  bool writes = false;
  int sums[2];
  int found = 0;
  for (int i = 0; i < job.count; ++i) {
    if (!job.operands[i].written()) continue;
    writes = true;
    if (count_of(job.operands[i].shape) != count) sums[found++] = i;
  }
  if (found == 0 && writes && count > 0) run_without_sum(job, executor);
  if (found == 1) run_with_sum[sums[0]](job, sums[0], executor);
  for (int pass = 0; found == 2 && pass < 2; ++pass) {
    Access& other = job.operands[sums[1 - pass]].access;
    const Access wanted = other;
    other = Access::kSkip;
    run_with_sum[sums[pass]](job, sums[pass], executor);
    other = wanted;
  }
}

ACTMATH_END_DETAIL
