// Cuts a call along an axis into panels, and hands their segments to sweeps, through buffers where it must.
#pragma once

#include "../../executor.hpp"
#include "axes.hpp"
#include "panel.hpp"

ACTMATH_BEGIN_DETAIL

// How elements get from an operand to the computing type and back. The kernels have one input and one output.
struct Transfer {
  CopyTile copy;
  Kernel widen, narrow;
};

// The operands are one or two inputs, then the output. They have been checked, and have elements.
template <class T>
struct RowJob {
  const Operand* operands;
  int count;
  int axis;
  T scale;
  Transfer transfer;
  bool needs_scratch;
};

// One task's buffers, and the rows that it is working on.
template <class T>
class Panel {
  static constexpr Index kLanes = kRowLanes<T>;
  static constexpr Index kSize = sizeof(T);

 public:
  // The panels take their rows from `rows`.
  Panel(const RowJob<T>& job, const LoopAxis& rows)
      : job_(job), rows_(rows), output_(job.count - 1), length_(job.operands[0].shape[job.axis]) {
    Index along = 0;
    Index across = 0;
    bool all_direct = !job.needs_scratch;
    for (int i = 0; i < job.count; ++i) {
      const Operand& a = job.operands[i];
      step_[i] = length_ > 1 ? a.strides[job.axis] * a.size : a.size;
      along += magnitude(step_[i]), across += magnitude(rows.stride[i]);
      all_direct = all_direct && is_plain(i) && rows.stride[i] == kSize;
    }
    const Index fitting = smaller(kSegment<T> / length_, kMaxPanelRows);
    rows_along_ = larger<Index>(fitting * 2 / job.count, 1);  // the operands share a first-level cache of two segments
    rows_across_ = length_ < kShortRow || across < along ? fitting & -kLanes : 0;
    if (all_direct && length_ >= kShortRow) rows_across_ = larger(rows_across_, 4 * kLanes);
    at_.scale = job.scale;
  }

  // Moves to the rows that start at `data`, and returns how many of `count` it takes.
  Index take(Byte* const* data, Index count) {
    at_.across = length_ < kShortRow || (rows_across_ > 0 && count >= kLanes);
    at_.rows = smaller(count, at_.across ? rows_across_ : rows_along_);
    if (at_.across && at_.rows >= kLanes && (length_ >= kShortRow || rows_.stride[0] == kSize)) at_.rows &= -kLanes;
    for (int i = 0; i < job_.count; ++i) data_[i] = data[i];
    held_[0] = held_[1] = -1;
    return at_.rows;
  }

  // The last segment is never short.
  template <class Visit>
  void for_each_segment(const Visit& visit) {
    for (start_ = 0; start_ < length_; start_ += at_.length) {
      const Index left = length_ - start_;
      at_.first = start_ == 0;
      at_.length = left <= kSegment<T> ? left : left < kSegment<T> + kShortRow ? kSegment<T> / 2 : kSegment<T>;
      visit();
    }
  }

  Lines<T> input(int i) {
    if (is_direct(i)) return in_place(i);
    if (held_[i] != start_) gather(i);
    held_[i] = start_;
    return buffer(i);
  }

  // Both may lie where input(0) does.
  Lines<T> scratch() { return buffer(0); }
  Lines<T> output() { return is_direct(output_) ? in_place(output_) : scratch(); }

  // Whether what a sweep wrote there is still there for the next.
  [[nodiscard]] bool keeps_scratch() const { return length_ <= kSegment<T>; }
  [[nodiscard]] bool keeps_output() const { return keeps_scratch() || is_direct(output_); }

  void run(Sweep<T> sweep, Lines<T> a, Lines<T> b, Lines<T> out, bool counts = true) {
    at_.a = a, at_.b = b, at_.out = out, at_.counts = counts;
    sweep(&at_, &found_);
  }

  // Delivers output().
  void finish_segment() {
    if (is_direct(output_)) return;
    const Tile to = tile(output_);
    const Tile from = packed(buffers_[0], kSize);
    const Access access = job_.operands[output_].access;
    if (is_plain(output_)) return job_.transfer.copy(to, from);
    if (fits_kernel(to, output_)) return convert(job_.transfer.narrow, to, from, access);
    const Tile stored = packed(unconverted_, job_.operands[output_].size);
    if (access == Access::kAdd) stage(stored, to);
    convert(job_.transfer.narrow, padded(stored), padded(from), access);
    job_.transfer.copy(to, stored);
  }

 private:
  [[nodiscard]] bool is_plain(int i) const {
    return job_.operands[i].size == kSize && job_.operands[i].access != Access::kAdd;
  }
  [[nodiscard]] bool is_direct(int i) const {
    return is_plain(i) && (at_.across ? rows_.stride[i] == kSize && at_.rows % kLanes == 0 : step_[i] == kSize);
  }

  // The segments of an operand, with the vectors' direction along the tile's rows.
  [[nodiscard]] Tile tile(int i) const {
    const Tile by_rows{data_[i] + start_ * step_[i], at_.rows, at_.length, rows_.stride[i], step_[i]};
    return at_.across ? by_rows.transposed() : by_rows;
  }
  [[nodiscard]] Index buffer_stride() const { return at_.across ? (at_.rows + kLanes - 1) & -kLanes : at_.length; }
  Tile packed(T* memory, Index size) const {
    return make_tile(memory, at_.across ? at_.length : at_.rows, at_.across ? at_.rows : at_.length,
                     buffer_stride() * size, size);
  }
  // A whole buffer as one row, which is long enough for a kernel.
  static Tile padded(const Tile& a) { return {a.data, 1, a.rows * a.row_stride / a.col_stride, 0, a.col_stride}; }

  Lines<T> buffer(int i) { return {buffers_[i], buffer_stride()}; }
  [[nodiscard]] Lines<T> in_place(int i) const {
    const Tile lines = tile(i);
    return {reinterpret_cast<T*>(lines.data), lines.row_stride / kSize};
  }

  [[nodiscard]] bool fits_kernel(const Tile& a, int i) const {
    return a.col_stride == job_.operands[i].size && a.cols == buffer_stride();
  }

  static void convert(Kernel kernel, const Tile& to, const Tile& from, Access access) {
    const Port ports[] = {{from, Access::kRead}, {to, access}};
    kernel(ports, ports);  // it has no parameters
  }

  // Rows of zeros fill the last vector.
  void stage(const Tile& to, const Tile& from) const {
    if (to.cols < buffer_stride()) std::memset(to.data, 0, static_cast<std::size_t>(to.rows * to.row_stride));
    job_.transfer.copy(to, from);
  }

  void gather(int i) {
    const Tile from = tile(i);
    const Tile to = packed(buffers_[i], kSize);
    if (is_plain(i)) return stage(to, from);
    if (fits_kernel(from, i)) return convert(job_.transfer.widen, to, from, Access::kWrite);
    const Tile stored = packed(unconverted_, job_.operands[i].size);
    stage(stored, from);
    convert(job_.transfer.widen, padded(to), padded(stored), Access::kWrite);
  }

  alignas(64) T buffers_[2][kSegment<T>];
  alignas(64) T unconverted_[kSegment<T>];
  RowFindings<T> found_;
  const RowJob<T>& job_;
  const LoopAxis& rows_;
  int output_;
  Index length_;
  Index step_[3];                   // between the elements of a row
  Index rows_along_, rows_across_;  // the most in a panel; across, 0 if vectors are not to lie that way
  Byte* data_[3];
  Index start_ = 0;
  Index held_[2];  // the segment that each buffer holds
  Segments<T> at_;
};

// Calls `program` for every panel.
template <class T>
void run_rows(const RowJob<T>& job, void (*program)(Panel<T>&), Index grain, Executor executor) {
  Shape others = job.operands[0].shape;
  const Index length = others[job.axis];
  others[job.axis] = 1;
  LoopAxis axes[kMaxRank] = {};
  int rank = sort_and_merge_axes(others, job.operands, job.count, axes);
  if (rank == 0) axes[rank++] = {1, 1, {}};
  for (int a = 1; a < rank && axes[0].extent < kRowLanes<T>; ++a) {
    if (axes[a].extent > axes[0].extent) exchange(axes[0], axes[a]);
  }

  const auto run_range = [&](Index first, Index last) {
    Panel<T> panel(job, axes[0]);
    while (first < last) {
      Byte* data[3];
      for (int i = 0; i < job.count; ++i) data[i] = job.operands[i].data;
      for (Index a = 0, index = first; index > 0; index /= axes[a++].extent) {
        for (int i = 0; i < job.count; ++i) data[i] += index % axes[a].extent * axes[a].stride[i];
      }
      first += panel.take(data, smaller(last - first, axes[0].extent - first % axes[0].extent));
      program(panel);
    }
  };
  const Index rows = count_of(others);
  if (!executor || rows * length < 2 * grain) return run_range(0, rows);
  const bool side_by_side = length < kShortRow || axes[0].stride[0] == job.operands[0].size;
  const Index unit = side_by_side ? 4 * kRowLanes<T> : 1;
  const Index per_task = ceil_div(grain, length * unit) * unit;
  executor(ceil_div(rows, per_task),
           Task([&](Index task) { run_range(task * per_task, smaller(rows, (task + 1) * per_task)); }));
}

ACTMATH_END_DETAIL
