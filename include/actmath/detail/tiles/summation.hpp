// Runs a pass with outputs that are sums. The order of the additions follows from the shapes and strides alone.
#pragma once

#include <memory>

#include "../elementwise/stage.hpp"
#include "totals.hpp"

ACTMATH_BEGIN_DETAIL

// One pass, for sums along the same axes, and for sums of everything beside them. The latter are first added up like
// the former, and then over what is left.
//
// Few groups would leave threads idle, so the tiles of each are cut into slices, which are added up on their own and
// then to each other. One thread does the same, slice after slice.
class Summation {
 public:
  Summation(const Job& job, unsigned sums, int lead)
      : plan_(job, kScratchBytes, sums, lead), lead_(lead), parts_(job.kernel.in_double ? 2 : 1) {
    constexpr Index kMaxSlices = 64;
    for (int i = 0; i < job.count; ++i) {
      if (plan_.is_sum(i)) outputs_[count_++] = i, has_grand_totals_ = has_grand_totals_ || is_grand_total(i);
    }
    if (plan_.tiles_per_group() == 1) return;
    const Index worth = plan_.tiles_per_group() * plan_.tile_size() / grain_of(job.kernel.cost);
    if (worth > 1) slices_ = smaller(smaller(worth, plan_.tiles_per_group()), ceil_div(kMaxSlices, plan_.groups()));
  }

  void run(Executor executor) const {
    const Index groups = plan_.groups();
    const Index pieces = groups * slices_;
    const Index tasks = executor ? smaller(pieces, count_of(job().shape) / grain_of(job().kernel.cost)) : 1;
    if (tasks < 2) return finish_groups(0, groups, nullptr);
    const Index per_task = pieces / tasks;
    const auto share = [&](const auto& work) {
      executor(ceil_div(pieces, per_task),
               Task([&](Index task) { work(task * per_task, smaller((task + 1) * per_task, pieces)); }));
    };
    if (slices_ == 1 && !has_grand_totals_)
      return share([&](Index first, Index last) { finish_groups(first, last, nullptr); });

    const Index room = totals_of(plan_.place(0, 0));
    const std::unique_ptr<double[]> stored(new double[static_cast<std::size_t>(pieces * count_ * parts_ * room)]());
    share([&](Index first, Index last) { store_slices(first, last, stored.get(), room); });
    finish_groups(0, groups, stored.get(), room);
  }

 private:
  [[nodiscard]] const Job& job() const { return plan_.job(); }

  // Whether output i has one element, while the lead has more.
  [[nodiscard]] bool is_grand_total(int i) const {
    return count_of(job().operands[i].shape) != count_of(job().operands[lead_].shape);
  }

  // The totals that a group leaves for each sum form this many rows and columns.
  [[nodiscard]] Index rows_of(const Plan::Place& place) const { return plan_.is_summed(plan_.rows()) ? 1 : place.rows; }
  [[nodiscard]] Index cols_of(const Plan::Place& place) const { return plan_.is_summed(plan_.cols()) ? 1 : place.cols; }
  [[nodiscard]] Index totals_of(const Plan::Place& place) const { return rows_of(place) * cols_of(place); }

  // Those of sum k, in a set where each sum has `room` totals.
  [[nodiscard]] Totals totals_in(double* set, Index room, Index k) const {
    return {set + k * parts_ * room, parts_ == 2 ? room : 0};
  }

  // The scratch starts with the memory that the kernel adds each sum to, which is set 0 and serves a slice. Set 1, for
  // a group, and the buffers follow.
  [[nodiscard]] Totals in_scratch(Byte* scratch, int set, int k) const {
    const SumLayout layout = plan_.sum_layout();
    return totals_at(scratch + (set == 0 ? k * layout.bytes() : count_ * layout.bytes() + k * layout.totals_bytes()),
                     layout);
  }

  void direct_sums(Stage& stage, Byte* scratch) const {
    const SumLayout layout = plan_.sum_layout();
    const Index row_stride = plan_.sums_rows() && !plan_.is_summed(plan_.rows()) ? sizeof(double) : 0;
    for (int k = 0; k < count_; ++k, scratch += layout.bytes()) {
      Port& port = stage.redirect(outputs_[k], scratch, row_stride);
      port.access = plan_.sums_rows() ? Access::kSumRows : Access::kSumColumns;
      layout.complete(port, scratch);
      if (!plan_.sums_rows())
        std::memset(scratch + layout.totals_bytes(), 0,
                    static_cast<std::size_t>(layout.bytes() - layout.totals_bytes()));
    }
  }

  // Leaves the slice's totals in set 0. `first` is the first tile of the group.
  void sum_slice(Stage& stage, Byte* scratch, const Plan::Place& first, Index group, Index slice) const {
    const bool folded = plan_.fold() > 1 && !plan_.sums_rows();
    const Index width = plan_.tile_cols();
    // The kernel adds to whole vectors of totals.
    const Index used = ((folded ? plan_.fold() * width : totals_of(first)) + kMinCols - 1) & -kMinCols;
    for (int k = 0; k < count_; ++k) in_scratch(scratch, 0, k).clear(used);
    const Index tiles = plan_.tiles_per_group();
    const Index end = slices_ == 1 ? tiles : tiles * (slice + 1) / slices_;
    for (Index tile = slice == 0 ? 0 : tiles * slice / slices_; tile < end; ++tile) {
      tile == 0 ? stage.run(first) : stage.run(plan_.place(group, tile));
    }
    for (int k = 0; folded && k < count_; ++k) {
      const Totals totals = in_scratch(scratch, 0, k);
      if (plan_.is_summed(plan_.rows())) {
        for (Index row = 1; row < plan_.fold(); ++row) totals.add(totals.from(row * width), width);
      } else if (plan_.is_summed(plan_.cols())) {
        totals.add_up_runs(first.rows, width);
      }
    }
  }

  ACTMATH_NOINLINE void store_slices(Index first, Index last, double* stored, Index room) const {
    alignas(64) Byte scratch[kScratchBytes];
    Stage stage(plan_, scratch + plan_.sums_bytes());
    direct_sums(stage, scratch);
    for (Index piece = first; piece < last; ++piece) {
      const Plan::Place place = plan_.place(piece / slices_, 0);
      sum_slice(stage, scratch, place, piece / slices_, piece % slices_);
      for (int k = 0; k < count_; ++k)
        totals_in(stored, room, piece * count_ + k).add(in_scratch(scratch, 0, k), totals_of(place));
    }
  }

  // Writes the sums of these groups. `stored` holds the totals of every slice, if tasks have made them.
  ACTMATH_NOINLINE void finish_groups(Index first, Index last, double* stored, Index room = 0) const {
    alignas(64) Byte scratch[kScratchBytes];
    Stage stage(plan_, scratch + plan_.sums_bytes());
    direct_sums(stage, scratch);
    double grand_totals[kMaxInputs][2] = {};
    const int set = slices_ == 1 && stored == nullptr ? 0 : 1;
    for (Index group = first; group < last; ++group) {
      const Plan::Place place = plan_.place(group, 0);
      const Index count = totals_of(place);
      for (int k = 0; set == 1 && k < count_; ++k) in_scratch(scratch, 1, k).clear(count);
      for (Index slice = 0; slice < slices_; ++slice) {
        if (stored == nullptr) sum_slice(stage, scratch, place, group, slice);
        for (int k = 0; set == 1 && k < count_; ++k) {
          const Index at = (group * slices_ + slice) * count_ + k;
          in_scratch(scratch, 1, k)
              .add(stored != nullptr ? totals_in(stored, room, at) : in_scratch(scratch, 0, k), count);
        }
      }
      for (int k = 0; k < count_; ++k) {
        const Totals totals = in_scratch(scratch, set, k);
        if (has_grand_totals_ && is_grand_total(outputs_[k])) {
          totals.add_up_runs(1, count);
          totals_in(grand_totals[k], 1, 0).add(totals, 1);
        } else {
          write(totals, outputs_[k], place);
        }
      }
    }
    for (int k = 0; has_grand_totals_ && k < count_; ++k) {
      const Operand& output = job().operands[outputs_[k]];
      if (is_grand_total(outputs_[k])) totals_in(grand_totals[k], 1, 0).write(output, output.data, 0, 1);
    }
  }

  void write(const Totals& totals, int i, const Plan::Place& place) const {
    const Operand& output = job().operands[i];
    const Index cols = cols_of(place);
    const Index row_stride = plan_.rows().stride[i];
    if (cols == 1) return totals.write(output, place.data[i], row_stride, rows_of(place));
    for (Index row = 0; row < rows_of(place); ++row) {
      totals.from(row * cols).write(output, place.data[i] + row * row_stride, plan_.cols().stride[i], cols);
    }
  }

  Plan plan_;
  int lead_;
  Index parts_;
  int outputs_[kMaxInputs];
  int count_ = 0;
  bool has_grand_totals_ = false;
  Index slices_ = 1;
};

// `sums` has a bit for each output with another number of elements than the result. Each set of axes to sum along takes
// a pass. The outputs that are no sums wait for the last one, since they may overwrite an input.
inline void run_with_sums(const Job& job, unsigned sums, Executor executor) {
  Access wanted[kMaxOperands];
  unsigned kept_axes[kMaxOperands];
  const bool empty = count_of(job.shape) == 0;
  for (int i = 0; i < job.count; ++i) {
    const Operand& a = job.operands[i];
    wanted[i] = a.access, kept_axes[i] = 0;
    if ((sums >> i & 1U) == 0) continue;
    if (empty && a.access == Access::kWrite) write_zeros(a);
    for (int axis = 0; axis < job.shape.rank(); ++axis) kept_axes[i] |= (a.stride_along(axis) != 0 ? 1U : 0U) << axis;
  }
  for (unsigned left = empty ? 0 : sums; left != 0;) {
    int lead = -1;
    for (int i = 0; i < job.count; ++i) lead = (left >> i & 1U) != 0 && (lead < 0 || kept_axes[lead] == 0) ? i : lead;
    unsigned now = 0;
    for (int i = 0; i < job.count; ++i)
      now |= kept_axes[i] == kept_axes[lead] || kept_axes[i] == 0 ? left & 1U << i : 0;
    left &= ~now;
    for (int i = 0; i < job.count; ++i) {
      const bool waits = (sums >> i & 1U) != 0 ? (now >> i & 1U) == 0 : left != 0 && wanted[i] != Access::kRead;
      job.operands[i].access = waits ? Access::kSkip : wanted[i];
    }
    Summation(job, now, lead).run(executor);
  }
}

ACTMATH_END_DETAIL
