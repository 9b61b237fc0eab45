// Cuts an element-wise call into tiles. The cuts follow from the shapes alone, never from the thread count, and in a
// call with sums not from the back end either.
#pragma once

#include <cassert>

#include "../tiles/axes.hpp"

ACTMATH_BEGIN_DETAIL

// One element-wise pass over checked operands.
struct Job {
  const Shape& shape;  // that all operands broadcast to
  Operand* operands;
  int count;
  const Kernel& kernel;
};

// The stack that one task has for buffers and totals.
inline constexpr Index kScratchBytes = 18560;

// The widest block of any kernel. Rows that are a multiple of it waste no lanes.
inline constexpr Index kBlockCols = 64;

class Plan {
 public:
  // Where a tile starts in each operand, and its extents.
  struct Place {
    Index rows, cols, layers;
    Byte* data[kMaxOperands];
  };

  // `sums` has a bit for each output to add up. They are summed along the axes where the one at `lead` is broadcast.
  explicit Plan(const Job& job, Index scratch_bytes, unsigned sums = 0, int lead = 0)
      : job_(job), sums_(sums), lead_(lead), axes_(job.shape, job.operands, job.count) {
    // Two tiny inner axes would make tiles that are all overhead.
    for (int a = 2; a < axes_.rank && rows().extent * cols().extent < kBlockCols; ++a) {
      if (axes_.at[a].extent > rows().extent) swap_values(axes_.at[a], axes_.at[1]);
    }
    for (Index& extent : tile_extents_) extent = 1;
    share_scratch(scratch_bytes);
    choose_fold();
    choose_tile(scratch_bytes);
    choose_layers();
    assert(fits(scratch_bytes));
    for (int a = 0; a < axes_.rank; ++a) {
      const Index extent = axes_.at[a].extent;
      tiles_[a] = a > 2 ? extent : tile_extents_[a] == extent ? 1 : ceil_div(extent, tile_extents_[a]);
      (is_summed(axes_.at[a]) ? tiles_per_group_ : groups_) *= tiles_[a];
    }
  }

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const LoopAxis& cols() const { return axes_.at[0]; }
  [[nodiscard]] const LoopAxis& rows() const { return axes_.at[1]; }
  [[nodiscard]] const LoopAxis& layers() const { return axes_.at[2]; }
  [[nodiscard]] Index tile_cols() const { return tile_extents_[0]; }
  [[nodiscard]] Index tile_size() const { return tile_extents_[0] * tile_extents_[1] * tile_extents_[2]; }

  // The kernel sees this many short rows as one long row.
  [[nodiscard]] Index fold() const { return fold_; }

  // Whether operand i goes through a buffer, and the elements that each buffer holds.
  [[nodiscard]] bool is_staged(int i) const { return (staged_ >> i & 1U) != 0; }
  [[nodiscard]] bool stages_any() const { return staged_ != 0; }
  [[nodiscard]] Index buffer_elements() const { return buffer_elements_; }

  [[nodiscard]] bool has_sums() const { return sums_ != 0; }
  [[nodiscard]] bool is_sum(int i) const { return (sums_ >> i & 1U) != 0; }
  [[nodiscard]] bool is_summed(const LoopAxis& axis) const { return has_sums() && axis.stride[lead_] == 0; }
  // Whether the kernel adds up its rows, rather than its columns.
  [[nodiscard]] bool sums_rows() const { return is_constant(lead_); }

  // Beside the buffers, the scratch holds the memory of each sum, and one more set of totals for each.
  [[nodiscard]] SumLayout sum_layout() const { return {max_totals_, job_.kernel.in_double}; }
  [[nodiscard]] Index sums_bytes() const { return sum_count_ * (sum_layout().bytes() + sum_layout().totals_bytes()); }

  // A group is the tiles that add to the same totals. Without a sum, each tile is one.
  [[nodiscard]] Index groups() const { return groups_; }
  [[nodiscard]] Index tiles_per_group() const { return tiles_per_group_; }

  [[nodiscard]] Place place(Index group, Index tile) const {
    Place place;
    place.cols = tile_extents_[0], place.rows = tile_extents_[1], place.layers = tile_extents_[2];
    for (int i = 0; i < job_.count; ++i) place.data[i] = job_.operands[i].data;
    for (int turn = 0, a = fastest_; turn < axes_.rank; ++turn, a = a + 1 < axes_.rank ? a + 1 : 0) {
      if (tiles_[a] == 1) continue;
      const LoopAxis& axis = axes_.at[a];
      Index& index = is_summed(axis) ? tile : group;
      const Index start = index % tiles_[a] * (a < 3 ? tile_extents_[a] : 1);
      index /= tiles_[a];
      for (int i = 0; i < job_.count; ++i) place.data[i] += start * axis.stride[i];
      if (a < 3)
        (a == 0 ? place.cols : a == 1 ? place.rows : place.layers) = smaller(tile_extents_[a], axis.extent - start);
    }
    return place;
  }

  // The invariants: a tile is not empty, a fold is of whole rows, and what a tile stages or sums has room.
  [[nodiscard]] ACTMATH_COLD bool fits(Index scratch_bytes) const {
    const Index width = tile_extents_[0], height = tile_extents_[1];
    bool holds = tile_size() > 0 && fold_ > 0 && (fold_ == 1 || width == cols().extent);
    for (int i = 0; i < job_.count; ++i) {
      if (!is_staged(i)) continue;
      holds = holds && width * (rows().stride[i] == 0 ? fold_ : height) <= buffer_elements_;
      scratch_bytes -= buffer_elements_ * job_.operands[i].size;
    }
    const Index totals = sums_rows() ? (is_summed(rows()) ? 1 : height) : width * fold_;
    return holds && sums_bytes() <= scratch_bytes && (!has_sums() || totals <= max_totals_);
  }

 private:
  // Whether operand i has one value along each of the kernel's rows.
  [[nodiscard]] bool is_constant(int i) const { return cols().stride[i] == 0 && (fold_ == 1 || rows().stride[i] == 0); }

  // Whether each row of operand i starts where the one before it ends.
  [[nodiscard]] bool is_flat(int i) const { return rows().stride[i] == cols().extent * cols().stride[i]; }

  // The longest that a tile may be along an axis, for its strides to fit Eigen's index.
  [[nodiscard]] Index longest(const LoopAxis& axis) const {
    Index extent = axis.extent;
    for (int i = 0; i < job_.count; ++i) extent = smaller(extent, max_tile_extent(axis.stride[i]));
    return extent;
  }

  // Finds a number of elements for which every operand could have a buffer, or its totals.
  void share_scratch(Index scratch_bytes) {
    Index bytes = 0;
    for (int i = 0; i < job_.count; ++i) {
      is_sum(i) ? ++sum_count_ : bytes += job_.operands[i].size;
    }
    while (max_totals_ * bytes + sums_bytes() > scratch_bytes) max_totals_ -= smaller(kBlockCols, max_totals_ / 2);
    buffer_elements_ = max_totals_;
  }

  // Rows are folded if they leave much of a block empty, or if they waste lanes and folding copies next to nothing.
  void choose_fold() {
    const Index width = cols().extent;
    const Index block = job_.kernel.cost == Cost::kCopy ? 0 : has_sums() ? kBlockCols : job_.kernel.block_lanes;
    bool cheap = width % kBlockCols != 0 && 2 * width <= max_totals_ && rows().extent >= kBlockCols;
    for (int i = 0; cheap && i < job_.count; ++i) cheap = is_flat(i) || rows().stride[i] == 0;
    if ((width >= kMinCols && 2 * width > block && !cheap) || longest(cols()) < width) return;
    fold_ = kBlockCols / smaller(kBlockCols, width & -width);  // the fewest rows that fill whole blocks
    fold_ = smaller(smaller(fold_, larger<Index>(max_totals_ / width, 1)), longest(rows()));
  }

  void choose_tile(Index scratch_bytes) {
    bool buffers_rows = false;  // whether anything needs a buffer, or totals, as wide as the tile
    bool buffers_tile = false;  // or as large as the tile
    bool transposes = false;
    Index staged_bytes = 0;
    for (int i = 0; i < job_.count; ++i) {
      const bool in_order = cols().stride[i] == job_.operands[i].size && (fold_ == 1 || is_flat(i));
      if (is_constant(i) || (in_order && !is_sum(i))) continue;
      buffers_rows = true;
      buffers_tile = buffers_tile || rows().stride[i] != 0;
      if (is_sum(i)) continue;
      staged_ |= 1U << i, staged_bytes += job_.operands[i].size;
      // Tiles that follow each other along this axis find the input in its buffer.
      if (layers().stride[i] == 0) fastest_ = 2;
      transposes = transposes || (rows().stride[i] != 0 && magnitude(rows().stride[i]) < magnitude(cols().stride[i]));
    }
    // Larger tiles spread their overhead, while they leave half of the first-level cache to the other operands.
    if ((!has_sums() || sums_rows()) && staged_bytes > 0) {
      const Index bytes = smaller<Index>(16384, scratch_bytes - sums_bytes());
      buffer_elements_ = larger(buffer_elements_, bytes / staged_bytes & -kBlockCols);
    }
    // A tile that is transposed should span whole cache lines both ways.
    const Index grain = grain_of(job_.kernel.cost);
    const bool narrow = transposes && cols().extent > buffer_elements_ / kMinCols;
    const Index width = smaller(longest(cols()), narrow         ? smaller(kBlockCols, buffer_elements_)
                                                 : buffers_rows ? buffer_elements_
                                                                : grain);
    Index height = larger<Index>((buffers_tile ? buffer_elements_ : grain) / width, 1);
    if (transposes && height > kMinCols) height &= -kMinCols;
    if (fold_ > 1 && buffers_tile) fold_ = smaller(height, longest(rows()));
    if (fold_ > 1) height -= height % fold_;
    if (fold_ == 1 && has_sums() && !is_summed(rows())) height = smaller(height, is_summed(cols()) ? max_totals_ : 1);
    tile_extents_[0] = width;
    tile_extents_[1] = smaller(height, longest(rows()));
  }

  // A tile that is folded into one row leaves the kernel's rows free for the next axis, if the buffers and the totals
  // are the same all along it. That is the batch of PRelu on small planes.
  void choose_layers() {
    bool fits = fold_ > 1 && fold_ == tile_extents_[1];
    for (int i = 0; fits && i < job_.count; ++i) fits = layers().stride[i] == 0 || (!is_staged(i) && !is_sum(i));
    if (fits) tile_extents_[2] = smaller(longest(layers()), ceil_div(grain_of(job_.kernel.cost), tile_size()));
  }

  const Job& job_;
  unsigned sums_;
  int lead_;
  LoopAxes axes_;
  Index tile_extents_[3];
  Index tiles_[kMaxRank];  // along each axis
  int fastest_ = 0;        // the axis along which tiles follow each other
  Index fold_ = 1;
  Index max_totals_ = 512;
  Index sum_count_ = 0;
  Index buffer_elements_ = 0;
  unsigned staged_ = 0;
  Index groups_ = 1;
  Index tiles_per_group_ = 1;
};

ACTMATH_END_DETAIL
