// The walk over a call's tiles, and how threads share it.
#pragma once

#include "../../executor.hpp"
#include "axes.hpp"

ACTMATH_BEGIN_DETAIL

// The extents of a tile along the first three loop axes.
struct TileExtents {
  Index cols, rows, layers;

  [[nodiscard]] Index along(int a) const { return a == 0 ? cols : a == 1 ? rows : a == 2 ? layers : 1; }
  [[nodiscard]] Index size() const { return cols * rows * layers; }
};

// Numbers the tiles. In a call with sums, those that add to the same totals follow each other, and give one tile of the
// output.
class Walk {
 public:
  // The sums are along the axes on which the operand `lead` has no stride, if there is one. Otherwise tiles follow each
  // other along the axis `fastest`, and then along the next ones.
  Walk(const Call& call, const LoopAxes& axes, const TileExtents& tile, int lead, int fastest = 0)
      : call_(call), axes_(axes), tile_(tile) {
    if (lead >= 0) tiles_per_output_ = add_axes(fastest, lead, true);
    outputs_ = add_axes(fastest, lead, false);
  }

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const LoopAxes& axes() const { return axes_; }
  // Tiles at the end of an axis may be smaller than this.
  [[nodiscard]] const TileExtents& tile() const { return tile_; }
  [[nodiscard]] Index outputs() const { return outputs_; }
  [[nodiscard]] Index tiles_per_output() const { return tiles_per_output_; }

  // Points to one tile.
  class Cursor {
   public:
    Cursor(const Walk& walk, Index number) : walk_(walk) {
      for (int a = 0; a < walk.axes_.rank; ++a) starts_[a] = 0;
      for (int i = 0; i < walk.call_.count; ++i) data_[i] = walk.call_[i].data;
      for (int k = 0; number > 0; ++k) {
        const int a = walk.cut_axes_[k];
        move(a, number % walk.tiles_along_[k] * walk.tile_.along(a));
        number /= walk.tiles_along_[k];
      }
    }

    // The last tile is followed by the first.
    void advance() {
      for (int k = 0; k < walk_.cut_count_; ++k) {
        const int a = walk_.cut_axes_[k];
        const Index step = walk_.tile_.along(a);
        if (starts_[a] + step < walk_.axes_.at[a].extent) return move(a, step);
        move(a, -starts_[a]);
      }
    }

    // The index at which the tile starts along a loop axis, and its extent there.
    [[nodiscard]] Index start(int a) const { return starts_[a]; }
    [[nodiscard]] Index extent(int a) const {
      return smaller(walk_.tile_.along(a), walk_.axes_.at[a].extent - starts_[a]);
    }
    [[nodiscard]] TileExtents shape() const { return {extent(0), extent(1), extent(2)}; }

    [[nodiscard]] Byte* data(int i) const { return data_[i]; }
    // The first layer of operand i.
    [[nodiscard]] Tile tile(int i) const {
      return {data_[i], extent(1), extent(0), walk_.axes_.rows().stride[i], walk_.axes_.cols().stride[i]};
    }

   private:
    void move(int a, Index steps) {
      starts_[a] += steps;
      const LoopAxis& axis = walk_.axes_.at[a];
      for (int i = 0, count = walk_.call_.count; i < count; ++i) data_[i] += steps * axis.stride[i];
    }

    const Walk& walk_;
    Index starts_[kMaxRank];
    Byte* data_[kMaxOperands];
  };

 private:
  // Lists the axes with several tiles that are summed along, or the others. Returns the number of tiles that they give.
  Index add_axes(int fastest, int lead, bool summed) {
    Index tiles = 1;
    for (int turn = 0; turn < axes_.rank; ++turn) {
      const int a = fastest + turn < axes_.rank ? fastest + turn : fastest + turn - axes_.rank;
      const LoopAxis& axis = axes_.at[a];
      if (axis.extent <= tile_.along(a) || (lead >= 0 && axis.stride[lead] == 0) != summed) continue;
      cut_axes_[cut_count_] = a;
      tiles_along_[cut_count_] = ceil_div(axis.extent, tile_.along(a));
      tiles *= tiles_along_[cut_count_++];
    }
    return tiles;
  }

  const Call& call_;
  const LoopAxes& axes_;
  TileExtents tile_;
  int cut_count_ = 0;
  int cut_axes_[kMaxRank];
  Index tiles_along_[kMaxRank];
  Index outputs_ = 1;
  Index tiles_per_output_ = 1;
};

// The number of tasks that so many elements are worth. It is 1 for a call that stays on the calling thread.
inline Index task_count(Executor executor, Index elements, Index grain) {
  return executor && elements >= 2 * grain ? elements / grain : 1;
}

// Calls work(first, last) for ranges that cover the items from 0 up to `count`, in at most so many tasks.
template <class Work>
void share_out(Executor executor, Index count, Index tasks, const Work& work) {
  if (tasks < 2 || count < 2) return work(0, count);
  const Index per_task = ceil_div(count, tasks);
  const auto run_task = [&](Index task) { work(task * per_task, smaller(count, (task + 1) * per_task)); };
  executor(ceil_div(count, per_task), Task(run_task));
}

// Runs a plan without sums. A Stage is one task's buffers, and runs one tile at a time.
template <class Stage, class Plan>
void run_tiles(const Plan& plan, Executor executor) {
  const Walk& walk = plan.walk();
  const Index tasks = task_count(executor, count_of(*walk.call().result), plan.grain());
  share_out(executor, walk.outputs(), tasks, [&](Index first, Index last) ACTMATH_NOINLINE {
    alignas(kCacheLineBytes) Byte scratch[Plan::kScratchBytes];
    Stage stage(plan, scratch);
    Walk::Cursor cursor(walk, first);
    stage.run(cursor);
    for (Index tile = first + 1; tile < last; ++tile) {
      cursor.advance();
      stage.run(cursor);
    }
  });
}

ACTMATH_END_DETAIL
