// Hands a plan's tiles to the kernel, through buffers where the kernel cannot take them as they lie.
#pragma once

#include "plan.hpp"

ACTMATH_BEGIN_DETAIL

inline constexpr Index kLargestElement = 8;

// Runs rows shorter than kMinCols, one by one, at the end of a buffer of that length.
inline void run_short_rows(Kernel kernel, const void* pass, const Slot* slots, int count) {
  Cell<kMinCols * kLargestElement / 2> buffers[kMaxOperands][2];  // GCC clears a larger cell by a slow instruction
  Slot padded[kMaxOperands];
  const Index cols = slots[0].tile().cols();
  for (Index row = 0; row < slots[0].tile().rows(); ++row) {
    for (int i = 0; i < count; ++i) {
      const Index size = slots[i].tile().colStride();
      Byte* data = start_of(slots[i].tile()) + row * slots[i].tile().rowStride();
      if (size > 0) {
        buffers[i][0] = buffers[i][1] = {};
        Byte* const copy = reinterpret_cast<Byte*>(buffers[i]) + (kMinCols - cols) * size;
        if (slots[i].access() != Access::kWrite) std::memcpy(copy, data, static_cast<std::size_t>(cols * size));
        data = copy;
      }
      padded[i].set(make_tile(data, 1, cols, 0, size), slots[i].access());
    }
    kernel(pass, padded);
    for (int i = 0; i < count; ++i) {
      const Tile& tile = slots[i].tile();
      if (tile.colStride() == 0 || slots[i].access() == Access::kRead) continue;
      std::memcpy(start_of(tile) + row * tile.rowStride(), padded[i].tile().data(),
                  static_cast<std::size_t>(cols * tile.colStride()));
    }
  }
}

ACTMATH_FORCE_INLINE void run_kernel(Kernel kernel, const void* pass, const Slot* slots, int count) {
  if (ACTMATH_LIKELY(slots[0].tile().cols() >= kMinCols)) return kernel(pass, slots);
  run_short_rows(kernel, pass, slots, count);
}

// One task's buffers.
class Stage {
 public:
  explicit Stage(const Plan& plan) : plan_(plan), job_(plan.job()) {}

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
      Slot slots[kMaxOperands];
      for (int i = 0; i < job_.count; ++i) {
        Byte* const start = data[i] + row * row_stride[i];
        slots[i].set(make_tile(start, rows, merged * place.cols, merged * row_stride[i], col_stride[i]), access[i]);
      }
      run_kernel(job_.kernel, job_.pass, slots, job_.count);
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

  alignas(64) Byte buffers_[kMaxOperands][kStageElements * kLargestElement];
  const Plan& plan_;
  const Job& job_;
  Held held_[kMaxOperands] = {};
};

ACTMATH_END_DETAIL
