// Cuts a call along an axis into groups of rows, and hands their pieces to sweeps, through buffers where it must.
#pragma once

#include "../engine/row_loop.hpp"
#include "stage.hpp"

ACTMATH_BEGIN_DETAIL

// The pass that moves elements between an operand and the computing type. With a mask, it puts `masked` in the places
// that are not kept.
template <class T>
struct Transfer : PassDefaults {
  static constexpr Cost kCost = Cost::kCopy;
  T masked;
};

template <class T, class V>
ACTMATH_INLINE Results<V, 1> apply(const Transfer<T>& /*unused*/, const V& x) {
  return {{x}};
}

template <class T, class V>
ACTMATH_INLINE Results<V, 1> apply(const Transfer<T>& pass, const V& x, const V& keep) {
  return {{select(keep == 0, pass.masked, x)}};
}

inline constexpr int kMaxRowOperands = 6;

template <class T>
class RowGroup;

// An op on rows that computes in T. Its operands have been checked. The first one or two are the inputs with the call's
// shape, and the last is the output with that shape, which may be skipped. Those between are a mask, or have a value
// for each row.
template <class T>
struct RowJob {
  const Operand* operands;
  int count;
  int axis;
  const Routine* transfers;  // for each operand that holds real numbers
  void (*program)(const void* parameters, RowGroup<T>& rows);
  const void* parameters;

  T masked_input = 0;         // what a masked element of the first input is read as; one of the second is 0
  int mask = -1;              // the operand that says which elements are kept, if any
  bool masks_output = false;  // whether the output is +0 where that is false
  // Under a causal mask, an operand without memory whose offset is a row's index, and what to add for its kept length.
  int row_index = -1;
  Index causal_length = 0;
};

// One task's buffers, and the rows that it is working on.
template <class T>
class RowGroup {
  static constexpr Index kLanes = kChains<T>;
  static constexpr Index kSize = sizeof(T);
  static constexpr Index kMaxRows = RowStatistics<T>::kMaxRows;
  // The elements of a piece. The last piece of a row may be longer by less than a vector.
  static constexpr Index kPieceElements = kSegment * kLanes;

 public:
  using Lane = T;

  // The groups take their rows from `rows`.
  RowGroup(const RowJob<T>& job, const LoopAxis& rows)
      : job_(job), row_axis_(rows), output_(job.count - 1), length_(job.operands[0].shape[job.axis]) {
    Index along = 0;
    Index across = 0;
    Index streams = 0;
    bool any_side_by_side = false;
    for (int i = 0; i < job.count; ++i) {
      const Operand& a = job.operands[i];
      element_stride_[i] = length_ > 1 ? a.stride_along(job.axis) * a.size : a.size;
      if (a.role != Role::kFull && a.role != Role::kSeed) continue;
      const Index row_distance = magnitude(rows.stride[i]), element_distance = magnitude(element_stride_[i]);
      along += element_distance, across += row_distance, streams += a.skipped() ? 0 : 1;
      any_side_by_side = any_side_by_side || (row_distance > 0 && row_distance < element_distance);
    }
    const Index fitting = smaller(kPieceElements / larger<Index>(length_, 1), kMaxRows);
    // The operands share a first-level cache of two pieces.
    rows_along_ = larger<Index>(fitting * 2 / larger<Index>(streams, 2), 1);
    for (int i = 0; i < job.count; ++i) rows_along_ = smaller(rows_along_, max_tile_extent(rows.stride[i]));
    // One long row at a time would use only one element of each cache line where rows lie side by side.
    lies_across_ = length_ < kShortRow || across < along || (any_side_by_side && fitting < kLanes);
    piece_rows_across_ = larger(fitting & -kLanes, kLanes);
    piece_.kept = job.row_index >= 0 ? kept_ : nullptr;
    if (length_ == 0) std::memset(statistics_.of, 0, sizeof statistics_.of);
  }

  // Moves to the rows that start at these offsets in bytes, and returns how many of `count` it takes.
  Index take(const Index* offsets, Index count) {
    piece_.across = length_ < kShortRow || (lies_across_ && count >= kLanes);
    // Rows that lie side by side are taken several cache lines wide, unless that keeps the terms from staying in a
    // buffer.
    const bool wide = length_ >= kSegment + kLanes ||
                      (length_ >= kShortRow && row_axis_.stride[output_] == kSize && is_plain(output_));
    count_ = smaller(count, !piece_.across ? rows_along_
                            : wide         ? larger(piece_rows_across_, smaller(4 * kLanes, kMaxRows))
                                           : piece_rows_across_);
    if (piece_.across && count_ >= kLanes && (length_ >= kShortRow || row_axis_.stride[0] == kSize)) count_ &= -kLanes;
    for (int i = 0; i < job_.count; ++i) {
      offsets_[i] = offsets[i];
      const bool fits = piece_.across ? row_axis_.stride[i] == kSize && count_ % kLanes == 0 &&
                                            max_tile_extent(element_stride_[i]) >= kSegment + kLanes
                                      : element_stride_[i] == kSize;
      direct_[i] = fits && is_plain(i);
    }
    // Rows of zeros fill the last vector.
    for (T* const values : statistics_.of) std::memset(values + ((count_ - 1) & -kLanes), 0, kLanes * kSize);
    held_[0] = held_[1] = -1, is_one_piece_ = false;
    return count_;
  }

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index length() const { return length_; }
  T* statistic(int which) { return statistics_.of[which]; }

  [[nodiscard]] const Operand& operand(int i) const { return job_.operands[i]; }
  // The strides of operand i in bytes, and the address of element j of a row.
  [[nodiscard]] Index row_stride(int i) const { return row_axis_.stride[i]; }
  [[nodiscard]] Index element_stride(int i) const { return element_stride_[i]; }
  [[nodiscard]] Byte* element(int i, Index row, Index j = 0) const {
    return operand(i).data + (offsets_[i] + row * row_axis_.stride[i] + j * element_stride_[i]);
  }

  [[nodiscard]] bool is_masked() const { return job_.mask >= 0 || job_.row_index >= 0; }
  [[nodiscard]] bool keeps_nothing(Index row) const {
    if (job_.row_index >= 0) return causal_length(row) <= 0;
    Index j = 0;
    while (j < length_ && element(job_.mask, row, j)->bytes[0] == 0) ++j;
    return j == length_;
  }

  // Each of these moves an operand with a value for each row to or from a statistic.
  void read_rows(int i, int which) { move(i, element(i, 0), {1, count_}, 0, row_axis_.stride[i], statistic(which), 0); }
  void write_rows(int i, int which) {
    if (!operand(i).skipped()) read_rows(i, which);
  }

  // The functions from here on concern the piece that `visit` is called for.
  template <class Visit>
  void for_each_piece(const Visit& visit) {
    for (piece_number_ = 0; enter_piece(); ++piece_number_) visit();
  }

  ACTMATH_NOINLINE RowPort<T> input(int i) {
    if (!direct_[i] && held_[i] != piece_number_) move_piece(i, buffers_[i]), held_[i] = piece_number_;
    return {direct_[i] ? in_place(i) : in_buffer(i), i == 0 ? job_.masked_input : 0};
  }

  // Both may lie where input(0) does.
  RowPort<T> output() { return port_for_writing(direct_[output_]); }
  RowPort<T> scratch() { return port_for_writing(scratch_is_output()); }

  // Whether what a sweep wrote to the scratch is still there for the next.
  [[nodiscard]] bool keeps_scratch() const { return scratch_is_output() || is_one_piece_; }

  template <template <class> class Sweep, class Parameters>
  void sweep(const Parameters& parameters, const RowPort<T>& a, const RowPort<T>& b, const RowPort<T>& out,
             bool counts = true) {
    piece_.a = &a, piece_.b = &b, piece_.out = &out, piece_.counts = counts;
    const typename Sweep<RegistersOf<portable::Backend, T, 1>>::Parameters& its_own = parameters;
    run_sweep<T, Sweep>(&its_own, piece_, statistics_);
  }
  template <template <class> class Sweep, class Parameters>
  void sweep(const Parameters& parameters, const RowPort<T>& a, const RowPort<T>& b) {
    sweep<Sweep>(parameters, a, b, a);
  }

  // Puts a statistic into the output, at the element `columns[row]` of each row for which that lies in the piece.
  void scatter(int which, const Index* columns) {
    const Tile tile = output().tile;
    const T* const values = statistic(which) + piece_.first_row;
    columns += piece_.first_row;
    for (Index row = 0, start = start_; row < tile.rows(); ++row) {
      const Index j = columns[row] - start;
      if (j >= 0 && j < tile.cols()) store_scalar<T>(address(tile, row, j), values[row]);
    }
  }

  // Delivers output().
  void finish_piece() {
    if (!direct_[output_]) move_piece(output_, buffers_[0]);
  }

  // Runs a sweep without inputs, outside of for_each_piece.
  template <template <class> class Sweep, class Parameters>
  void derive(const Parameters& parameters) {
    run_sweep<T, Sweep>(&parameters, {false, true, true, true, 0, count_, 0, nullptr, nullptr, nullptr, nullptr},
                        statistics_);
  }

 private:
  [[nodiscard]] bool is_masked(int i) const { return job_.mask >= 0 && (i != output_ || job_.masks_output); }

  // Whether operand i holds just what a sweep reads or writes.
  [[nodiscard]] bool is_plain(int i) const {
    const Operand& a = operand(i);
    return a.size == kSize && (a.access == Access::kRead || a.access == Access::kWrite) && !is_masked(i);
  }

  [[nodiscard]] ACTMATH_NOINLINE RowPort<T> port_for_writing(bool in_output) const {
    return {in_output ? in_place(output_) : in_buffer(0), 0};
  }

  [[nodiscard]] bool scratch_is_output() const {
    return direct_[output_] && (output_ == 1 || operand(1).data != operand(output_).data);
  }

  [[nodiscard]] Index causal_length(Index row) const {
    return offsets_[job_.row_index] + row * row_axis_.stride[job_.row_index] + job_.causal_length;
  }

  // Moves to the first piece or to the next one, and returns whether there is any.
  ACTMATH_NOINLINE bool enter_piece() {
    if (piece_number_ == 0) {
      if (length_ == 0) return false;
      if (is_one_piece_) return true;
      start_ = piece_.first_row = 0;
    } else if (piece_.first_row + piece_.rows < count_) {
      piece_.first_row += piece_.rows;
    } else if (piece_.ends_rows) {
      return false;
    } else {
      start_ += piece_.length, piece_.first_row = 0;
    }
    const Index longest = piece_.across ? kSegment : kPieceElements;
    piece_.starts_rows = start_ == 0;
    piece_.ends_rows = length_ - start_ < longest + kLanes;
    piece_.length = piece_.ends_rows ? length_ - start_ : longest;
    piece_.rows = piece_.across ? smaller(piece_rows_across_, count_ - piece_.first_row) : count_;
    is_one_piece_ = piece_.starts_rows && piece_.ends_rows && piece_.rows == count_;
    if (piece_.kept != nullptr) {
      const Index increase = row_axis_.stride[job_.row_index], rows = piece_.rows, length = piece_.length;
      Index kept = causal_length(piece_.first_row) - start_;
      for (Index row = 0, end = padded_rows(); row < end; kept += ++row < rows ? increase : 0) {
        kept_[row] = static_cast<T>(smaller(larger<Index>(kept, 0), length));
      }
    }
    return true;
  }

  [[nodiscard]] Index padded_rows() const { return piece_.across ? (piece_.rows + kLanes - 1) & -kLanes : piece_.rows; }

  [[nodiscard]] Tile in_place(int i) const {
    return make_tile(element(i, piece_.first_row, start_), piece_.rows, piece_.length, row_axis_.stride[i],
                     element_stride_[i]);
  }

  [[nodiscard]] Tile in_buffer(int i) const {
    return make_tile(buffers_[i], piece_.rows, piece_.length, piece_.across ? kSize : piece_.length * kSize,
                     piece_.across ? padded_rows() * kSize : kSize);
  }

  // Rows of zeros fill the last vector of a buffer.
  ACTMATH_NOINLINE void move_piece(int i, T* buffer) {
    Byte* const data = element(i, piece_.first_row, start_);
    if (!piece_.across) {
      return move(i, data, {piece_.rows, piece_.length}, row_axis_.stride[i], element_stride_[i], buffer,
                  piece_.length);
    }
    if (i != output_ && piece_.rows < padded_rows())
      std::memset(buffer, 0, static_cast<std::size_t>(padded_rows() * piece_.length * kSize));
    move(i, data, {piece_.length, piece_.rows}, element_stride_[i], row_axis_.stride[i], buffer, padded_rows());
  }

  // Moves a matrix from an input to a buffer, or from a buffer to an output. Anything but a plain copy is an
  // element-wise call of its own, which needs a plan unless its rows are long and dense.
  ACTMATH_NOINLINE void move(int i, Byte* data, const Shape& shape, Index row_stride, Index col_stride, T* buffer,
                             Index buffer_stride) {
    const Operand& a = operand(i);
    if (is_plain(i) && max_tile_extent(row_stride) >= shape[0] && max_tile_extent(col_stride) >= shape[1]) {
      const Tile outside = make_tile(data, shape[0], shape[1], row_stride, col_stride);
      const Tile inside = make_tile(buffer, shape[0], shape[1], buffer_stride * kSize, kSize);
      return a.written() ? a.copy(outside, inside) : a.copy(inside, outside);
    }
    const Transfer<T> pass{{}, i == 0 ? job_.masked_input : 0};
    Routine routine = job_.transfers[i];
    routine.pass = &pass;
    const int m = larger(job_.mask, 0);
    const Strides of_mask{piece_.across ? element_stride_[m] : row_axis_.stride[m],
                          piece_.across ? row_axis_.stride[m] : element_stride_[m]};
    if (col_stride == a.size && shape[1] >= kShortRow && max_tile_extent(row_stride) >= shape[0] &&
        (!is_masked(i) || (of_mask[1] == 1 && max_tile_extent(of_mask[0]) >= shape[0]))) {
      Port ports[3];
      const int last = is_masked(i) ? 2 : 1;
      ports[a.written() ? last : 0].set(make_tile(data, shape[0], shape[1], row_stride, col_stride), a.access);
      ports[a.written() ? 0 : last].set(make_tile(buffer, shape[0], shape[1], buffer_stride * kSize, kSize),
                                        a.written() ? Access::kRead : Access::kWrite);
      if (is_masked(i))
        ports[1].set(make_tile(element(m, piece_.first_row, start_), shape[0], shape[1], of_mask[0], 1), Access::kRead);
      return routine.kernel(routine.pass, ports);
    }
    const Strides outer{row_stride / a.size, col_stride / a.size}, inner{buffer_stride, 1};
    const Operand outside = restrided(a, data, shape, outer);
    const View<T> view(buffer, shape, inner);
    Operand inside = detail::operand("", view);
    if (a.written()) inside.access = Access::kRead;
    const Operand &from = a.written() ? inside : outside, &to = a.written() ? outside : inside;
    Operand operands[] = {
        from, is_masked(i) ? restrided(operand(m), element(m, piece_.first_row, start_), shape, of_mask) : to, to};
    constexpr Index kBytes = kOptimised ? 4096 : 1024;
    alignas(64) Byte memory[kBytes];
    const Job job{shape, operands, is_masked(i) ? 3 : 2, routine};
    const Plan plan(job, kBytes);
    run_tiles(plan, memory, 0, plan.groups());
  }

  alignas(64) T buffers_[2][kPieceElements + kLanes * kLanes];
  RowStatistics<T> statistics_;
  T kept_[kMaxRows];
  const RowJob<T>& job_;
  const LoopAxis& row_axis_;
  int output_;
  Index length_;
  Index element_stride_[kMaxRowOperands];  // in bytes, between the elements of a row
  bool lies_across_;
  Index rows_along_, piece_rows_across_;

  Index count_ = 0;
  Index offsets_[kMaxRowOperands];
  bool direct_[kMaxRowOperands];  // whether sweeps take the operand where it lies

  Piece<T> piece_;
  Index piece_number_ = 0, start_ = 0;
  bool is_one_piece_ = false;  // known once the group has entered its first
  Index held_[2];              // the piece that each buffer holds
};

// Runs the job's program for every group of rows.
template <class T>
void run_rows(const RowJob<T>& job, Executor executor) {
  Shape others = job.operands[0].shape;
  const Index length = others[job.axis];
  others[job.axis] = 1;
  const Index rows = count_of(others);
  if (rows == 0) return;
  LoopAxes axes(others, job.operands, job.count);
  for (int a = 1; a < axes.rank && axes.at[0].extent < kChains<T>; ++a) {
    if (axes.at[a].extent > axes.at[0].extent) swap_values(axes.at[0], axes.at[a]);
  }
  const LoopAxis& inner = axes.at[0];
  constexpr Index kGrain = grain_of(Cost::kExp);
  Index per_task = rows;
  if (executor && rows * length >= 2 * kGrain) {
    const bool side_by_side = length < kShortRow || inner.stride[0] == job.operands[0].size;
    const Index unit = side_by_side ? 4 * kChains<T> : 1;
    per_task = ceil_div(kGrain, length * unit) * unit;
  }
  executor(ceil_div(rows, per_task), Task([&](Index task) {
             RowGroup<T> group(job, inner);
             for (Index first = task * per_task, last = smaller(rows, first + per_task); first < last;) {
               Index offsets[kMaxRowOperands] = {};
               for (Index a = 0, index = first; index > 0; index /= axes.at[a++].extent) {
                 for (int i = 0; i < job.count; ++i) offsets[i] += index % axes.at[a].extent * axes.at[a].stride[i];
               }
               first += group.take(offsets, smaller(last - first, inner.extent - first % inner.extent));
               job.program(job.parameters, group);
             }
           }));
}

ACTMATH_END_DETAIL
