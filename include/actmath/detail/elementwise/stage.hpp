// Hands a plan's tiles to the kernel, through buffers where the kernel cannot take them as they lie.
#pragma once

#include "../../executor.hpp"
#include "plan.hpp"

ACTMATH_BEGIN_DETAIL

// Runs each row at the end of a buffer of kMinCols. The lanes before it repeat its first element, so that they raise no
// floating-point flag of their own. The ports lose their tiles.
ACTMATH_NOINLINE inline void run_short_rows(const Job& job, Port* ports) {
  alignas(64) Byte buffers[kMaxOperands][kMinCols * sizeof(double)];
  Byte* starts[kMaxOperands];
  const Index rows = ports[0].tile.rows(), cols = ports[0].tile.cols();
  for (int i = 0; i < job.count; ++i) starts[i] = address(ports[i].tile);
  for (Index row = 0; row < rows; ++row) {
    for (int i = 0; i < job.count; ++i) {
      const Index size = ports[i].tile.innerStride(), row_stride = ports[i].tile.outerStride();
      const Byte* const data = starts[i] + row * row_stride;
      ports[i].set(make_tile(size > 0 ? buffers[i] + (kMinCols - cols) * size : data, 1, cols, row_stride, size),
                   ports[i].access);
      if (size == 0 || ports[i].access == Access::kWrite) continue;
      job.operands[i].copy(make_tile(buffers[i], 1, kMinCols, 0, size), make_tile(data, 1, kMinCols, 0, 0));
      std::memcpy(address(ports[i].tile), data, static_cast<std::size_t>(cols * size));
    }
    job.kernel.function(job.kernel.functor, ports);
    for (int i = 0; i < job.count; ++i) {
      const auto bytes = static_cast<std::size_t>(cols * ports[i].tile.innerStride());
      if (bytes > 0 && ports[i].access != Access::kRead)
        std::memcpy(starts[i] + row * ports[i].tile.outerStride(), ports[i].tile.data(), bytes);
    }
  }
}

// One task's buffers.
class Stage {
 public:
  Stage(const Plan& plan, Byte* buffers) : plan_(plan), job_(plan.job()) {
    for (int i = 0; i < job_.count; ++i) {
      locations_[i] = {nullptr, plan.rows().stride[i], plan.cols().stride[i], nullptr, 0, 0};
      ports_[i].access = job_.operands[i].access;
      ports_[i].is_rounded_number = job_.operands[i].is_rounded_number();
      if (!plan.is_staged(i)) continue;
      locations_[i].memory = buffers, locations_[i].col_stride = job_.operands[i].size;
      buffers += plan.buffer_elements() * job_.operands[i].size;
    }
  }

  // Puts totals in the place of output i, and returns its port.
  Port& redirect(int i, Byte* totals, Index row_stride) {
    locations_[i] = {totals, row_stride, 0, nullptr, 0, 0};
    return ports_[i];
  }

  ACTMATH_NOINLINE void run(const Plan::Place& place) {
    if (plan_.stages_any()) transfer(place, false);
    // Whole folds, then the rows that are left as one shorter row.
    for (Index row = 0; row < place.rows;) {
      const Index left = place.rows - row;
      const Index merged = smaller(plan_.fold(), left);
      const Index rows = merged == 1 ? left : left / merged;
      const Index cols = merged * place.cols;
      for (int i = 0; i < job_.count; ++i) {
        const Location& at = locations_[i];
        const Byte* const data = (at.memory != nullptr ? at.memory : place.data[i]) + row * at.row_stride;
        const Index next = place.layers > 1 ? plan_.layers().stride[i] : merged * at.row_stride;
        ports_[i].set(make_tile(data, rows * place.layers, cols, next, at.col_stride), ports_[i].access);
      }
      const bool is_short = cols < (plan_.has_sums() ? kMinCols : job_.kernel.register_lanes);
      is_short ? run_short_rows(job_, ports_) : job_.kernel.function(job_.kernel.functor, ports_);
      row += rows * merged;
    }
    if (plan_.stages_any()) transfer(place, true);
  }

 private:
  // Where the kernel finds an operand.
  struct Location {
    Byte* memory;  // a buffer or totals, or null where the operand is taken as it lies
    Index row_stride, col_stride;
    const Byte* source;  // of what the buffer holds
    Index rows, cols;
  };

  // Fills the buffers, or with `back` empties those of the outputs.
  ACTMATH_NOINLINE void transfer(const Plan::Place& place, bool back) {
    for (int i = 0; i < job_.count; ++i) {
      if (!plan_.is_staged(i)) continue;
      const Operand& a = job_.operands[i];
      Location& at = locations_[i];
      // An operand that is the same in every row is staged for one fold only.
      const Index rows = at.row_stride == 0 ? plan_.fold() : place.rows;
      if (at.row_stride != 0) at.row_stride = place.cols * a.size;
      // A broadcast input is often the one that the buffer already holds.
      const bool holds = at.source == place.data[i] && at.rows == rows && at.cols == place.cols;
      if (back ? !a.written() : a.access == Access::kWrite || holds) continue;
      at.source = place.data[i], at.rows = rows, at.cols = place.cols;
      const Tile outside = make_tile(place.data[i], rows, place.cols, plan_.rows().stride[i], plan_.cols().stride[i]);
      const Tile inside = make_tile(at.memory, rows, place.cols, place.cols * a.size, a.size);
      a.copy(back ? outside : inside, back ? inside : outside);
    }
  }

  const Plan& plan_;
  const Job& job_;
  Location locations_[kMaxOperands];
  Port ports_[kMaxOperands];
};

// Runs the tiles [first, last) of a plan without sums.
ACTMATH_NOINLINE inline void run_tiles(const Plan& plan, Byte* scratch, Index first, Index last) {
  Stage stage(plan, scratch);
  for (Index tile = first; tile < last; ++tile) stage.run(plan.place(tile, 0));
}

ACTMATH_NOINLINE inline void run_without_sums(const Job& job, Executor executor) {
  const Plan plan(job, kScratchBytes);
  const Index tiles = plan.groups();
  const Index grain = grain_of(job.kernel.cost);
  const Index per_task = executor && count_of(job.shape) >= 2 * grain ? ceil_div(grain, plan.tile_size()) : tiles;
  executor(per_task == tiles ? 1 : ceil_div(tiles, per_task), Task([&](Index task) {
             alignas(64) Byte scratch[kScratchBytes];
             run_tiles(plan, scratch, task * per_task, smaller(tiles, (task + 1) * per_task));
           }));
}

ACTMATH_END_DETAIL
