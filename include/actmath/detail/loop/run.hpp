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
  if (!executor || count_of(job.shape) < 2 * job.grain) return run_tiles(0, tiles);
  const Index per_task = ceil_div(job.grain, plan.tile_size());
  executor(ceil_div(tiles, per_task),
           Task([&](Index task) { run_tiles(task * per_task, smaller(tiles, (task + 1) * per_task)); }));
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
