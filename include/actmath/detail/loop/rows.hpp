// Cuts a call along an axis into groups of rows, and runs an op's program of sweeps for each.
#pragma once

#include "../engine/row_loop.hpp"
#include "row_group.hpp"

ACTMATH_BEGIN_DETAIL

// What a program works on: a group of rows, and the sweeps over its current piece.
template <class T, bool kCausal>
struct SweptRows : RowGroup<T> {
  using RowGroup<T>::RowGroup;

  template <template <class> class Sweep, class Parameters>
  void sweep(const Parameters& parameters, const RowPort<T>& a, const RowPort<T>& b, const RowPort<T>& out) {
    this->piece_.a = &a, this->piece_.b = &b, this->piece_.out = &out;
    const typename Sweep<RegistersOf<portable::Backend, T, 1>>::Parameters& its_own = parameters;
    run_sweep<T, Sweep, kCausal>(&its_own, this->piece_, this->statistics_);
  }
  template <template <class> class Sweep, class Parameters>
  void sweep(const Parameters& parameters, const RowPort<T>& a, const RowPort<T>& b) {
    sweep<Sweep>(parameters, a, b, a);
  }

  // Runs a sweep without inputs, outside of for_each_piece.
  template <template <class> class Sweep, class Parameters>
  void derive(const Parameters& parameters) {
    run_sweep<T, Sweep, false>(&parameters, {false, true, true, 0, this->count(), 0, 0, 0, nullptr, nullptr, nullptr},
                               this->statistics_);
  }
};

template <class T, bool kCausal>
using RowProgram = void (*)(const void* parameters, SweptRows<T, kCausal>& rows);

// Runs a program for every group of rows.
template <class T, bool kCausal>
ACTMATH_NOINLINE void run_rows(const RowJob<T>& job, RowProgram<T, kCausal> program, const void* parameters,
                               Executor executor) {
  Shape others = job.operands[0].shape;
  const Index length = others[job.axis];
  others[job.axis] = 1;
  const Index rows = count_of(others);
  bool writes = false;
  for (int i = 0; i < job.count; ++i) writes = writes || job.operands[i].written();
  if (rows == 0 || !writes) return;
  LoopAxes axes(others, job.operands, job.count);
  for (int a = 1; a < axes.rank && axes.at[0].extent < kChains<T>; ++a) {
    if (axes.at[a].extent > axes.at[0].extent) swap_values(axes.at[0], axes.at[a]);
  }
  const LoopAxis& inner = axes.at[0];
  constexpr Index kGrain = grain_of(Cost::kExp);
  Index per_task = rows;
  if (executor && rows * length >= 2 * kGrain) {
    const bool side_by_side = length < kShortRow || inner.stride[0] == job.operands[0].size;
    const Index unit = side_by_side ? 4 * kChains<T> : 1;
    per_task = ceil_div(kGrain, length * unit) * unit;
  }
  executor(ceil_div(rows, per_task), Task([&](Index task) {
             SweptRows<T, kCausal> group(job, inner);
             for (Index first = task * per_task, last = smaller(rows, first + per_task); first < last;) {
               Index offsets[kMaxRowOperands] = {};
               for (Index a = 0, index = first; index > 0; index /= axes.at[a++].extent) {
                 for (int i = 0; i < job.count; ++i) offsets[i] += index % axes.at[a].extent * axes.at[a].stride[i];
               }
               for (const Index end = smaller(last, first + inner.extent - first % inner.extent); first < end;) {
                 const Index taken = group.take(offsets, end - first);
                 program(parameters, group);
                 first += taken;
                 for (int i = 0; i < job.count; ++i) offsets[i] += taken * inner.stride[i];
               }
             }
           }));
}

ACTMATH_END_DETAIL
