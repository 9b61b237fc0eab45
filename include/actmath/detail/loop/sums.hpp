// Runs a pass with a summed gradient. The order of the additions follows from the shapes alone.
#pragma once

#include <memory>

#include "../../executor.hpp"
#include "stage.hpp"

ACTMATH_BEGIN_DETAIL

// The totals of one group of tiles.
template <class Compute>
class Totals {
 public:
  static constexpr int kParts = std::is_same_v<Compute, double> ? 2 : 1;

  double* data() { return values_ + kMinCols; }

  // The kernel also adds zeros to the kMinCols before a short row.
  void reset(Index count) {
    for (int part = 0; part < kParts; ++part) {
      std::memset(values_ + part * kLowParts, 0, static_cast<std::size_t>(kMinCols + count) * sizeof(double));
    }
  }

  // Adds a total whose low part, if any, lies `low` further on.
  void add(Index at, const double* total, Index low = kLowParts) {
    add_to_total<Compute>(data() + at, total[0]);
    if constexpr (kParts == 2) data()[at + kLowParts] += total[low];
  }

  // Leaves one total for each of `rows` runs of `width` totals.
  void gather(Index rows, Index width) {
    Index row = 0;
    for (; row + 4 <= rows; row += 4) gather_rows(row, width, MakeIndices<4>{});
    for (; row < rows; ++row) gather_rows(row, width, MakeIndices<1>{});
  }

  // Rounds the totals into `to`, in row-major order.
  template <class S>
  void write(const Tile& to, Access access) {
    const double* total = data();
    // A single column is taken as a row, to keep the inner loop long.
    const bool column = to.cols == 1;
    const Index rows = column ? 1 : to.rows;
    const Index cols = column ? to.rows : to.cols;
    const Index step = column ? to.row_stride : to.col_stride;
    for (Index row = 0; row < rows; ++row) {
      Byte* element = to.data + row * to.row_stride;
      const double* const end = total + cols;
      if constexpr (std::is_same_v<S, float> && kParts == 1) {
        for (; step == sizeof(S) && access != Access::kAdd && end - total >= 4; total += 4, element += 4 * sizeof(S)) {
          const float four[] = {float(total[0]), float(total[1]), float(total[2]), float(total[3])};
          std::memcpy(element, four, sizeof four);
        }
      }
      for (; total != end; ++total, element += step) {
        double sum = *total;
        if constexpr (kParts == 2) sum += is_finite(sum) ? total[kLowParts] : 0;
        if (access == Access::kAdd) sum += double{load_scalar<S>(element)};
        store_rounded<S>(element, static_cast<Compute>(sum));
      }
    }
  }

 private:
  // Several rows share the loop, which is too short to pay for itself in one.
  template <int... K>
  ACTMATH_FORCE_INLINE void gather_rows(Index row, Index width, Indices<K...> /*unused*/) {
    constexpr Index kLow = (kParts - 1) * kLowParts;
    const double* const from = data() + row * width;
    double high[] = {from[K * width]...};
    [[maybe_unused]] double low[] = {from[K * width + kLow]...};
    for (Index i = 1; i < width; ++i) {
      if constexpr (kParts == 2) {
        ((add_compensated(high[K], low[K], from[K * width + i]), low[K] += from[K * width + i + kLow]), ...);
      } else {
        ((high[K] += from[K * width + i]), ...);
      }
    }
    ((data()[row + K] = high[K]), ...);
    if constexpr (kParts == 2) ((data()[row + K + kLow] = low[K]), ...);
  }

  alignas(64) double values_[static_cast<unsigned>(kParts * kLowParts)];
};

// Few groups would leave threads idle, so the tiles of each are cut into slices, which are added up on their own and
// then to each other. One thread does the same, slice after slice.
template <class S, class Compute>
class Summation {
  using Sums = Totals<Compute>;
  static constexpr Index kMaxSlices = 64;

 public:
  Summation(const Job& job, int summed) : plan_(job, summed) {
    const Index worth = plan_.tiles_per_group() * plan_.tile_size() / job.routine.grain;
    if (worth > 1) slices_ = smaller(smaller(worth, plan_.tiles_per_group()), ceil_div(kMaxSlices, plan_.groups()));
  }

  void run(Executor executor) const {
    const Index pieces = plan_.groups() * slices_;
    const Index tasks = executor ? smaller(pieces, count_of(plan_.job().shape) / plan_.job().routine.grain) : 1;
    if (tasks < 2) return run_groups(0, plan_.groups(), nullptr);
    if (slices_ == 1) {
      const Index groups = plan_.groups() / tasks;
      return executor(ceil_div(plan_.groups(), groups), Task([&](Index task) {
                        run_groups(task * groups, smaller((task + 1) * groups, plan_.groups()), nullptr);
                      }));
    }
    const Index room = totals_per_slice();
    const std::unique_ptr<double[]> stored(new double[static_cast<std::size_t>(pieces * Sums::kParts * room)]);
    executor(pieces, Task([&](Index piece) {
               Stage stage(plan_);
               Sums sums;
               const Index count = sum_slice(stage, piece / slices_, piece % slices_, sums);
               for (int part = 0; part < Sums::kParts; ++part) {
                 std::memcpy(stored.get() + (piece * Sums::kParts + part) * room, sums.data() + part * kLowParts,
                             static_cast<std::size_t>(count) * sizeof(double));
               }
             }));
    run_groups(0, plan_.groups(), stored.get());
  }

 private:
  // The part of the gradient that a group adds up.
  [[nodiscard]] Tile destination(Index group) const {
    const Plan::Place place = plan_.place(group, 0);
    const int i = plan_.summed();
    return make_tile(place.data[i], plan_.reduces(plan_.rows()) ? 1 : place.rows,
                     plan_.reduces(plan_.cols()) ? 1 : place.cols, plan_.rows().stride[i], plan_.cols().stride[i]);
  }

  [[nodiscard]] Index totals_per_slice() const { return destination(0).size(); }

  // Leaves a total for each element of the destination, and returns their number.
  Index sum_slice(Stage& stage, Index group, Index slice, Sums& sums) const {
    const Tile to = destination(group);
    const bool folded = plan_.fold() > 1 && !plan_.is_constant(plan_.summed());
    const Index width = plan_.cols().step;
    sums.reset(folded ? plan_.fold() * width : to.size());
    const Index tiles = plan_.tiles_per_group();
    for (Index tile = tiles * slice / slices_; tile < tiles * (slice + 1) / slices_; ++tile) {
      stage.run(plan_.place(group, tile), sums.data());
    }
    if (folded && plan_.reduces(plan_.rows())) {
      for (Index row = 1; row < plan_.fold(); ++row) {
        for (Index col = 0; col < width; ++col) sums.add(col, sums.data() + row * width + col);
      }
    } else if (folded && plan_.reduces(plan_.cols())) {
      sums.gather(to.rows, width);
    }
    return to.size();
  }

  // `stored` holds the totals of every slice, if tasks have made them.
  void run_groups(Index first, Index last, const double* stored) const {
    Stage stage(plan_);
    Sums sums;
    Sums slice_sums;
    const Index room = stored != nullptr ? totals_per_slice() : 0;
    for (Index group = first; group < last; ++group) {
      const Tile to = destination(group);
      if (slices_ == 1) {
        sum_slice(stage, group, 0, sums);
      } else {
        sums.reset(to.size());
        for (Index slice = 0; slice < slices_; ++slice) {
          if (stored == nullptr) sum_slice(stage, group, slice, slice_sums);
          const double* from = stored ? stored + (group * slices_ + slice) * Sums::kParts * room : slice_sums.data();
          for (Index at = 0; at < to.size(); ++at) sums.add(at, from + at, stored ? room : kLowParts);
        }
      }
      sums.template write<S>(to, plan_.job().operands[plan_.summed()].access);
    }
  }

  Plan plan_;
  Index slices_ = 1;
};

// `port` is the one of `ports` that maps the gradient, with a stride of 0 along what is summed.
template <class S, class Compute>
void run_one_tile_with_sum(const Routine& routine, const Port* ports, int count, Port& port) {
  const Tile& given = port.tile;
  const Access access = port.access;
  const Tile to = make_tile(given.data, given.row_stride == 0 ? 1 : given.rows, given.col_stride == 0 ? 1 : given.cols,
                            given.row_stride, given.col_stride);
  Totals<Compute> sums;
  sums.reset(to.size());
  port = {make_tile(sums.data(), given.rows, given.cols, to.rows > 1 ? sizeof(double) : 0, 0),
          to.cols > 1 ? Access::kSumColumns : Access::kSumRows};
  run_kernel(routine, ports, count);
  sums.template write<S>(to, access);
}

// A sum of no terms. Zero has no bits set in any type.
inline void write_zeros(const Operand& a) {
  for (Index element = 0; element < count_of(a.shape); ++element) {
    Index offset = 0;
    Index rest = element;
    for (int axis = 0; axis < a.shape.rank(); rest /= a.shape[axis++]) offset += rest % a.shape[axis] * a.strides[axis];
    std::memset(a.data + offset * a.size, 0, static_cast<std::size_t>(a.size));
  }
}

template <class S, class Compute>
void run_with_sum(const Job& job, int summed, Executor executor) {
  if (count_of(job.shape) > 0) return Summation<S, Compute>(job, summed).run(executor);
  if (job.operands[summed].access == Access::kWrite) write_zeros(job.operands[summed]);
}

ACTMATH_END_DETAIL
