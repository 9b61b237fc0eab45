// Hands a plan's tiles to the kernel, through buffers where the kernel cannot take them as they lie.
#pragma once

#include "plan.hpp"

ACTMATH_BEGIN_DETAIL

// Runs a short row at the end of a buffer of kMinCols. The lanes before it repeat its first element, so that they
// raise no floating-point flag of their own.
template <int kSize>
ACTMATH_FORCE_INLINE void pad_row(Byte* padded, const Byte* row, Index cols) {
  Cell<kSize> first;
  std::memcpy(&first, row, kSize);
  for (Index col = 0; col < kMinCols; ++col) std::memcpy(padded + col * kSize, &first, kSize);
  copy_cells<kSize>(make_tile(padded + (kMinCols - cols) * kSize, 1, cols, 0, kSize),
                    make_tile(row, 1, cols, 0, kSize));
}

// Calls `use` with the size of an element as a constant.
template <class Use>
ACTMATH_FORCE_INLINE void with_size(Index size, const Use& use) {
  if (size == 4) return use(std::integral_constant<int, 4>{});
  size == 8 ? use(std::integral_constant<int, 8>{}) : use(std::integral_constant<int, 2>{});
}

inline void run_short_rows(const Routine& routine, const Port* ports, int count) {
  alignas(64) Byte buffers[kMaxOperands][kMinCols * kLargestElement];
  Port padded[kMaxOperands];
  const Index cols = ports[0].tile.cols;
  for (Index row = 0; row < ports[0].tile.rows; ++row) {
    for (int i = 0; i < count; ++i) {
      const Index size = ports[i].tile.col_stride;
      Byte* const data = ports[i].tile.at(row, 0);
      padded[i] = {{size > 0 ? buffers[i] + (kMinCols - cols) * size : data, 1, cols, 0, size}, ports[i].access};
      if (size == 0 || ports[i].access == Access::kWrite) continue;
      with_size(size, [&](auto fixed) { pad_row<fixed()>(buffers[i], data, cols); });
    }
    routine.kernel(routine.pass, padded);
    for (int i = 0; i < count; ++i) {
      const Tile& tile = ports[i].tile;
      if (tile.col_stride == 0 || ports[i].access == Access::kRead) continue;
      with_size(tile.col_stride, [&](auto fixed) {
        copy_cells<fixed()>({tile.at(row, 0), 1, cols, 0, fixed()}, padded[i].tile);
      });
    }
  }
}

ACTMATH_FORCE_INLINE void run_kernel(const Routine& routine, const Port* ports, int count) {
  if (ACTMATH_LIKELY(ports[0].tile.cols >= routine.lanes)) return routine.kernel(routine.pass, ports);
  run_short_rows(routine, ports, count);
}

// One task's buffers.
class Stage {
 public:
  explicit Stage(const Plan& plan) : plan_(plan), job_(plan.job()) {
    Byte* next = memory_;
    for (int i = 0; i < job_.count; ++i) {
      buffers_[i] = next;
      if (plan.is_staged(i)) next += plan.buffer_elements() * job_.operands[i].size;
    }
  }

  void run(const Plan::Place& place, double* totals = nullptr) {
    const Index fold = plan_.fold();
    Byte* data[kMaxOperands];
    Index row_stride[kMaxOperands];
    Index col_stride[kMaxOperands];
    Access access[kMaxOperands];
    for (int i = 0; i < job_.count; ++i) {
      data[i] = place.data[i];
      row_stride[i] = plan_.rows().stride[i];
      col_stride[i] = plan_.cols().stride[i];
      access[i] = job_.operands[i].access;
      if (i == plan_.summed()) {
        data[i] = reinterpret_cast<Byte*>(totals);
        access[i] = plan_.is_constant(i) ? Access::kSumRows : Access::kSumColumns;
        row_stride[i] = access[i] == Access::kSumRows && row_stride[i] != 0 ? sizeof(double) : 0;
        col_stride[i] = 0;
      } else if (plan_.is_staged(i)) {
        if (access[i] != Access::kWrite) gather(i, place);
        data[i] = buffers_[i];
        col_stride[i] = job_.operands[i].size;
        if (row_stride[i] != 0) row_stride[i] = place.cols * col_stride[i];
      }
    }
    // Whole folds, then the rows that are left as one shorter row.
    for (Index row = 0; row < place.rows;) {
      const Index left = place.rows - row;
      const Index merged = smaller(fold, left);
      const Index rows = merged == 1 ? left : left / merged;
      Port ports[kMaxOperands];
      for (int i = 0; i < job_.count; ++i) {
        Byte* const start = data[i] + row * row_stride[i];
        const Index next = place.layers > 1 ? plan_.layers().stride[i] : merged * row_stride[i];
        ports[i] = {make_tile(start, rows * place.layers, merged * place.cols, next, col_stride[i]), access[i]};
      }
      run_kernel(job_.routine, ports, job_.count);
      row += rows * merged;
    }
    for (int i = 0; plan_.stages_any() && i < job_.count; ++i) {
      if (job_.operands[i].written() && plan_.is_staged(i)) job_.copy[i](source(i, place), buffer(i, place));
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

  Tile buffer(int i, const Plan::Place& place) {
    const Index size = job_.operands[i].size;
    return make_tile(buffers_[i], staged_rows(i, place), place.cols, place.cols * size, size);
  }

  // A broadcast input is often the one that the buffer already holds.
  void gather(int i, const Plan::Place& place) {
    Held& held = held_[i];
    const Index rows = staged_rows(i, place);
    if (held.data == place.data[i] && held.rows == rows && held.cols == place.cols) return;
    held = {place.data[i], rows, place.cols};
    job_.copy[i](buffer(i, place), source(i, place));
  }

  struct Held {
    const Byte* data;
    Index rows, cols;
  };

  alignas(64) Byte memory_[kStageBytes];
  Byte* buffers_[kMaxOperands];
  const Plan& plan_;
  const Job& job_;
  Held held_[kMaxOperands] = {};
};

ACTMATH_END_DETAIL
