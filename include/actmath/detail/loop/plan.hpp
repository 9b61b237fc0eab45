// Turns shapes and strides into tiles. The cuts follow from the shapes alone, never from the thread count.
#pragma once

#include "axes.hpp"

ACTMATH_BEGIN_DETAIL

// One element-wise pass over checked operands.
struct Job {
  const Shape& shape;  // that all operands broadcast to
  Operand* operands;
  const CopyTile* copy;  // for each operand
  int count;
  const Routine& routine;
};

// An operand that the kernel cannot take as it lies goes through a buffer. Each holds at least kStageElements, and
// together they have kStageBytes.
inline constexpr Index kStageElements = kMaxTotals;
inline constexpr Index kLargestElement = 8;
inline constexpr Index kStageBytes = kMaxOperands * kStageElements * kLargestElement;

// The widest block of any kernel. Rows that are a multiple of it waste no lanes.
inline constexpr Index kBlockCols = 64;

class Plan {
 public:
  using Axis = LoopAxis;

  struct Place {
    Index rows, cols, layers;
    Byte* data[kMaxOperands];
  };

  // `summed` is the output to add up along the axes where it is broadcast, or -1.
  Plan(const Job& job, int summed) : job_(job), summed_(summed) {
    order_axes();
    choose_tile();
    choose_layers();
    for (int a = 0; a < rank_; ++a) {
      steps_[a] = axes_[a].step == axes_[a].extent ? 1 : ceil_div(axes_[a].extent, axes_[a].step);
      (reduces(axes_[a]) ? tiles_per_group_ : groups_) *= steps_[a];
    }
  }

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] int summed() const { return summed_; }
  [[nodiscard]] const Axis& cols() const { return axes_[0]; }
  [[nodiscard]] const Axis& rows() const { return axes_[1]; }
  [[nodiscard]] const Axis& layers() const { return axes_[2]; }
  [[nodiscard]] bool reduces(const Axis& axis) const { return summed_ >= 0 && axis.stride[summed_] == 0; }

  // The kernel sees this many short rows as one long row.
  [[nodiscard]] Index fold() const { return fold_; }

  // Whether operand i has one value along each of the kernel's rows.
  [[nodiscard]] bool is_constant(int i) const { return cols().stride[i] == 0 && (fold_ == 1 || rows().stride[i] == 0); }

  // Whether operand i goes through a buffer.
  [[nodiscard]] bool is_staged(int i) const { return (staged_ >> i & 1U) != 0; }
  [[nodiscard]] bool stages_any() const { return staged_ != 0; }
  [[nodiscard]] Index buffer_elements() const { return room_; }

  // A group is the tiles that add to the same totals. Without a sum, each tile is one.
  [[nodiscard]] Index groups() const { return groups_; }
  [[nodiscard]] Index tiles_per_group() const { return tiles_per_group_; }
  [[nodiscard]] Index tile_size() const { return layers().step * rows().step * cols().step; }

  [[nodiscard]] Place place(Index group, Index tile) const {
    Place place;
    place.rows = rows().step;
    place.cols = cols().step;
    place.layers = layers().step;
    for (int i = 0; i < job_.count; ++i) place.data[i] = job_.operands[i].data;
    for (int turn = 0, a = fastest_; turn < rank_; ++turn, a = a + 1 < rank_ ? a + 1 : 0) {
      if (steps_[a] == 1) continue;
      const Axis& axis = axes_[a];
      Index& index = reduces(axis) ? tile : group;
      const Index start = index % steps_[a] * axis.step;
      index /= steps_[a];
      for (int i = 0; i < job_.count; ++i) place.data[i] += start * axis.stride[i];
      if (a < 3) (a == 0 ? place.cols : a == 1 ? place.rows : place.layers) = smaller(axis.step, axis.extent - start);
    }
    return place;
  }

 private:
  [[nodiscard]] bool is_flat(int i) const { return rows().stride[i] == cols().extent * cols().stride[i]; }

  void order_axes() {
    rank_ = sort_and_merge_axes(job_.shape, job_.operands, job_.count, axes_);
    for (; rank_ < 3; ++rank_) axes_[rank_] = {1, 1, {}};
    if (cols().extent == 1) {
      for (int i = 0; i < job_.count; ++i) axes_[0].stride[i] = job_.operands[i].skipped() ? 0 : job_.operands[i].size;
    }
    // Two tiny inner axes would make tiles that are all overhead.
    for (int a = 2; a < rank_ && rows().extent * cols().extent < kBlockCols; ++a) {
      const Axis longer = axes_[a];
      if (longer.extent > rows().extent) axes_[a] = rows(), axes_[1] = longer;
    }
  }

  // Rows are folded if they are too short for a vector, or if they waste lanes and folding copies next to nothing.
  void choose_fold() {
    const Index width = cols().extent;
    bool cheap = width % kBlockCols != 0 && 2 * width <= kStageElements && rows().extent >= kBlockCols;
    for (int i = 0; cheap && i < job_.count; ++i) cheap = is_flat(i) || rows().stride[i] == 0;
    if (width >= job_.routine.short_row && !cheap) return;
    fold_ = kBlockCols / smaller(kBlockCols, width & -width);  // the fewest rows that fill whole blocks
    fold_ = smaller(smaller(fold_, kStageElements / width), rows().extent);
  }

  void choose_tile() {
    choose_fold();
    bool buffers_rows = false;  // whether anything needs a buffer as wide as the tile
    bool buffers_tile = false;  // or one as large as the tile
    bool transposes = false;
    Index staged_bytes = 0;
    for (int i = 0; i < job_.count; ++i) {
      const bool in_order = cols().stride[i] == job_.operands[i].size && (fold_ == 1 || is_flat(i));
      if (is_constant(i) || (in_order && i != summed_)) continue;
      if (i != summed_) staged_ |= 1U << i, staged_bytes += job_.operands[i].size;
      // Tiles that follow each other along this axis find the input in its buffer.
      if (layers().stride[i] == 0 && i != summed_) fastest_ = 2;
      buffers_rows = true;
      if (rows().stride[i] == 0) continue;
      buffers_tile = true;
      transposes = transposes || (i != summed_ && magnitude(rows().stride[i]) < magnitude(cols().stride[i]));
    }
    // Larger tiles spread their overhead, while they leave half of the first-level cache to the other operands.
    const bool few_totals = summed_ < 0 || is_constant(summed_);
    if (few_totals && staged_bytes > 0) room_ = larger(kStageElements, 16384 / staged_bytes & -kBlockCols);
    // A tile that is transposed should span whole cache lines both ways.
    const bool narrow = transposes && cols().extent > room_ / kMinCols;
    const Index width = smaller(cols().extent, narrow ? kBlockCols : buffers_rows ? room_ : job_.routine.grain);
    const bool keeps_rows = summed_ >= 0 && !reduces(rows());
    Index height = (buffers_tile ? room_ : job_.routine.grain) / width;
    if (transposes && height > kMinCols) height &= -kMinCols;
    if (fold_ > 1 && buffers_tile) fold_ = smaller(height, rows().extent);
    if (fold_ > 1) height -= height % fold_;
    if (fold_ == 1 && keeps_rows) height = smaller(height, reduces(cols()) ? kMaxTotals : 1);
    axes_[0].step = width;
    axes_[1].step = smaller(height, rows().extent);
  }

  // A tile that is folded into one row leaves the kernel's rows free for the next axis, if the buffers and the totals
  // are the same all along it. That is the batch of PRelu on small planes.
  void choose_layers() {
    bool fits = fold_ > 1 && fold_ == rows().step;
    for (int i = 0; i < job_.count; ++i) fits = fits && (layers().stride[i] == 0 || (!is_staged(i) && i != summed_));
    if (fits) axes_[2].step = smaller(layers().extent, ceil_div(job_.routine.grain, tile_size()));
  }

  const Job& job_;
  int summed_;
  int rank_ = 0;
  Axis axes_[kMaxRank];
  Index steps_[kMaxRank];
  int fastest_ = 0;  // the axis along which tiles follow each other
  Index fold_ = 1;
  Index room_ = kStageElements;
  unsigned staged_ = 0;
  Index groups_ = 1;
  Index tiles_per_group_ = 1;
};

ACTMATH_END_DETAIL
