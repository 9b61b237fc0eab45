// Hands a plan's tiles to the kernel, through buffers where the kernel cannot take them as they lie.
#pragma once

#include "../../executor.hpp"
#include "plan.hpp"

ACTMATH_BEGIN_DETAIL

// Runs each row at the end of a buffer of kMinCols. The lanes before it repeat its first element, so that they raise no
// floating-point flag of their own.
ACTMATH_NOINLINE inline void run_short_rows(const Job& job, const Port* ports) {
  alignas(64) Byte buffers[kMaxOperands][kMinCols * sizeof(double)];
  Port padded[kMaxOperands];
  const Index cols = ports[0].tile.cols();
  for (Index row = 0; row < ports[0].tile.rows(); ++row) {
    for (int i = 0; i < job.count; ++i) {
      const Index size = ports[i].tile.innerStride();
      const Byte* const data = address(ports[i].tile, row);
      padded[i].set(make_tile(size > 0 ? buffers[i] + (kMinCols - cols) * size : data, 1, cols, 0, size),
                    ports[i].access);
      if (ports[i].access > Access::kAdd)
        padded[i].low_parts = ports[i].low_parts, padded[i].partial_sums = ports[i].partial_sums;
      if (size == 0 || ports[i].access == Access::kWrite) continue;
      job.operands[i].copy(make_tile(buffers[i], 1, kMinCols, 0, size), make_tile(data, 1, kMinCols, 0, 0));
      std::memcpy(address(padded[i].tile), data, static_cast<std::size_t>(cols * size));
    }
    job.routine.kernel(job.routine.pass, padded);
    for (int i = 0; i < job.count; ++i) {
      const auto bytes = static_cast<std::size_t>(cols * ports[i].tile.innerStride());
      if (bytes > 0 && ports[i].access != Access::kRead)
        std::memcpy(address(ports[i].tile, row), padded[i].tile.data(), bytes);
    }
  }
}

// One task's buffers.
class Stage {
 public:
  Stage(const Plan& plan, Byte* scratch) : plan_(plan), job_(plan.job()) {
    Byte* next = scratch + plan.sets_bytes();
    for (int i = 0; i < job_.count; ++i) {
      buffers_[i] = {next, nullptr, 0, 0};
      if (plan.is_staged(i)) next += plan.buffer_elements() * job_.operands[i].size;
      if (!plan.is_sum(i)) continue;
      if (!plan.sums_rows()) std::memset(next, 0, static_cast<std::size_t>(plan.partial_sums_bytes()));
      next += plan.partial_sums_bytes();
    }
  }

  // The sums add to `totals`, one after the other.
  void run(const Plan::Place& place, double* totals = nullptr) {
    Port ports[kMaxOperands];
    Byte* data[kMaxOperands];
    Index row_stride[kMaxOperands];
    Index col_stride[kMaxOperands];
    for (int i = 0; i < job_.count; ++i) {
      data[i] = place.data[i];
      row_stride[i] = plan_.rows().stride[i];
      col_stride[i] = plan_.cols().stride[i];
      ports[i].access = job_.operands[i].access;
      if (plan_.is_sum(i)) {
        data[i] = reinterpret_cast<Byte*>(totals);
        ports[i].low_parts = static_cast<int>(plan_.max_totals());
        ports[i].partial_sums = buffers_[i].memory + kMinCols * (job_.routine.in_double ? 8 : 4);
        totals += plan_.max_totals() * (job_.routine.in_double ? 2 : 1);
        ports[i].access = plan_.sums_rows() ? Access::kSumRows : Access::kSumColumns;
        row_stride[i] = plan_.sums_rows() && !plan_.is_summed(plan_.rows()) ? sizeof(double) : 0;
        col_stride[i] = 0;
      } else if (plan_.is_staged(i)) {
        if (ports[i].access != Access::kWrite) gather(i, place);
        data[i] = buffers_[i].memory;
        col_stride[i] = job_.operands[i].size;
        if (row_stride[i] != 0) row_stride[i] = place.cols * col_stride[i];
      }
    }
    // Whole folds, then the rows that are left as one shorter row.
    for (Index row = 0; row < place.rows;) {
      const Index left = place.rows - row;
      const Index merged = smaller(plan_.fold(), left);
      const Index rows = merged == 1 ? left : left / merged;
      const Index cols = merged * place.cols;
      for (int i = 0; i < job_.count; ++i) {
        const Index next = place.layers > 1 ? plan_.layers().stride[i] : merged * row_stride[i];
        ports[i].set(make_tile(data[i] + row * row_stride[i], rows * place.layers, cols, next, col_stride[i]),
                     ports[i].access);
      }
      const bool is_short = cols < (plan_.has_sums() ? kMinCols : job_.routine.register_lanes);
      is_short ? run_short_rows(job_, ports) : job_.routine.kernel(job_.routine.pass, ports);
      row += rows * merged;
    }
    for (int i = 0; plan_.stages_any() && i < job_.count; ++i) {
      if (job_.operands[i].written() && plan_.is_staged(i)) job_.operands[i].copy(source(i, place), buffer(i, place));
    }
  }

 private:
  // An operand that is the same in every row is staged for one fold only.
  [[nodiscard]] Index staged_rows(int i, const Plan::Place& place) const {
    return plan_.rows().stride[i] == 0 ? plan_.fold() : place.rows;
  }

  [[nodiscard]] Tile source(int i, const Plan::Place& place) const {
    return make_tile(place.data[i], staged_rows(i, place), place.cols, plan_.rows().stride[i], plan_.cols().stride[i]);
  }

  [[nodiscard]] Tile buffer(int i, const Plan::Place& place) const {
    const Index size = job_.operands[i].size;
    return make_tile(buffers_[i].memory, staged_rows(i, place), place.cols, place.cols * size, size);
  }

  // A broadcast input is often the one that the buffer already holds.
  void gather(int i, const Plan::Place& place) {
    Buffer& held = buffers_[i];
    const Index rows = staged_rows(i, place);
    if (held.source == place.data[i] && held.rows == rows && held.cols == place.cols) return;
    held = {held.memory, place.data[i], rows, place.cols};
    job_.operands[i].copy(buffer(i, place), source(i, place));
  }

  struct Buffer {
    Byte* memory;
    const Byte* source;  // of what it holds
    Index rows, cols;
  };

  const Plan& plan_;
  const Job& job_;
  Buffer buffers_[kMaxOperands];
};

// Runs the tiles [first, last) of a plan without sums.
inline void run_tiles(const Plan& plan, Byte* scratch, Index first, Index last) {
  Stage stage(plan, scratch);
  for (Index tile = first; tile < last; ++tile) stage.run(plan.place(tile, 0));
}

ACTMATH_NOINLINE inline void run_without_sums(const Job& job, Executor executor) {
  const Plan plan(job, kScratchBytes);
  const Index tiles = plan.groups();
  const Index grain = grain_of(job.routine.cost);
  const Index per_task = executor && count_of(job.shape) >= 2 * grain ? ceil_div(grain, plan.tile_size()) : tiles;
  executor(per_task == tiles ? 1 : ceil_div(tiles, per_task), Task([&](Index task) {
             alignas(64) Byte scratch[kScratchBytes];
             run_tiles(plan, scratch, task * per_task, smaller(tiles, (task + 1) * per_task));
           }));
}

ACTMATH_END_DETAIL
