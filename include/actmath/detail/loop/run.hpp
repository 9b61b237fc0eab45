// Checks the memory of an element-wise call, and runs it by plan.
#pragma once

#include "../../executor.hpp"
#include "overlap.hpp"
#include "stage.hpp"

ACTMATH_BEGIN_DETAIL

inline void run_without_sum(const Job& job, Executor executor) {
  const Plan plan(job, -1);
  const Index tiles = plan.groups();
  const auto run_tiles = [&](Index first, Index last) {
    Stage stage(plan);
    for (Index tile = first; tile < last; ++tile) stage.run(plan.place(tile, 0));
  };
  if (!executor || count_of(job.shape) < 2 * job.routine.grain) return run_tiles(0, tiles);
  const Index per_task = ceil_div(job.routine.grain, plan.tile_size());
  executor(ceil_div(tiles, per_task),
           Task([&](Index task) { run_tiles(task * per_task, smaller(tiles, (task + 1) * per_task)); }));
}

// Runs a job in which one output is a sum, of its own element type.
using RunWithSum = void (*)(const Job& job, int summed, Executor executor);

// `run_with_sum` has an entry for each operand. The kernel keeps one sum, so each takes a pass. The outputs that are
// no sums wait for the last, since they may overwrite an input.
inline void run_planned(const char* op, const Job& job, const RunWithSum* run_with_sum, Executor executor) {
  check_operands(op, job.operands, job.count, job.shape);
  const Index count = count_of(job.shape);
  Access wanted[kMaxOperands];
  unsigned outputs = 0;
  unsigned sums = 0;
  for (int i = 0; i < job.count; ++i) {
    wanted[i] = job.operands[i].access;
    if (!job.operands[i].written()) continue;
    (count_of(job.operands[i].shape) != count ? sums : outputs) |= 1U << i;
  }
  if (sums == 0 && outputs != 0 && count > 0) run_without_sum(job, executor);
  for (int summed = 0; sums >> summed != 0; ++summed) {
    if ((sums >> summed & 1U) == 0) continue;
    const unsigned left_out = (sums ^ 1U << summed) | (sums >> summed > 1 ? outputs : 0);
    for (int i = 0; i < job.count; ++i) job.operands[i].access = (left_out >> i & 1U) != 0 ? Access::kSkip : wanted[i];
    run_with_sum[summed](job, summed, executor);
  }
}

ACTMATH_END_DETAIL
