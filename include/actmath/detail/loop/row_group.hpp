// Cuts a group of rows into pieces, and stages those that a sweep cannot take as they lie.
#pragma once

#include "../engine/sweep.hpp"
#include "transfer.hpp"

ACTMATH_BEGIN_DETAIL

inline constexpr int kMaxRowOperands = 6;

// An op on rows that computes in T. Its operands have been checked. The first one or two are the inputs with the call's
// shape, and the last is the output with that shape, which may be skipped. Those between are a mask, or have a value
// for each row.
template <class T>
struct RowJob {
  const Operand* operands;
  int count;
  int axis;
  Converter<T> converters[kMaxRowOperands] = {};  // for each operand of another type, or under a mask

  T masked_input = 0;  // what a masked element of the first input is read as; one of the second is 0
  int mask = -1;       // the operand that says which elements are kept, if any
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
  static constexpr Index kPieceElements = (kOptimised ? 2 : 1) * kPieceLength * kLanes;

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
    piece_.kept_step = job.row_index >= 0 ? rows.stride[job.row_index] : 0;
    inputs_[0].masked = job.masked_input;
    if (length_ == 0) std::memset(statistics_.of, 0, sizeof statistics_.of);
  }

  // Moves to the rows that start at these offsets in bytes, and returns how many of `count` it takes.
  Index take(const Index* offsets, Index count) {
    piece_.across = length_ < kShortRow || (lies_across_ && count >= kLanes);
    // Rows that lie side by side are taken several cache lines wide, unless that keeps the terms from staying in a
    // buffer.
    const bool wide = length_ >= kPieceLength + kLanes ||
                      (length_ >= kShortRow && row_axis_.stride[output_] == kSize && is_plain(output_));
    count_ = smaller(count, !piece_.across ? rows_along_
                            : wide         ? larger(piece_rows_across_, RowStatistics<T>::kMaxLongRows)
                                           : piece_rows_across_);
    if (piece_.across && count_ >= kLanes && (length_ >= kShortRow || row_axis_.stride[0] == kSize)) count_ &= -kLanes;
    for (int i = 0; i < job_.count; ++i) {
      offsets_[i] = offsets[i];
      const bool fits = piece_.across ? row_axis_.stride[i] == kSize && count_ % kLanes == 0 &&
                                            max_tile_extent(element_stride_[i]) >= kPieceLength + kLanes
                                      : element_stride_[i] == kSize;
      direct_[i] = fits && is_plain(i);
    }
    if (piece_.across && count_ % kLanes != 0) {  // rows of zeros fill the last vector
      for (T* const values : statistics_.of) std::memset(values + (count_ & -kLanes), 0, kLanes * kSize);
    }
    scratch_is_output_ = direct_[output_] && (output_ == 1 || operand(1).data != operand(output_).data);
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
    for (piece_number_ = 0; is_one_piece_ ? piece_number_ == 0 : enter_piece(); ++piece_number_) visit();
  }

  const RowPort<T>& input(int i) {
    if (!direct_[i] && held_[i] != piece_number_) move_piece(i, buffers_[i]), held_[i] = piece_number_;
    return inputs_[i];
  }

  // Both may lie where input(0) does.
  [[nodiscard]] const RowPort<T>& output() const { return direct_[output_] ? in_output_ : in_buffer_; }
  [[nodiscard]] const RowPort<T>& scratch() const { return scratch_is_output_ ? in_output_ : in_buffer_; }

  // Whether what a sweep wrote to the scratch is still there for the next.
  [[nodiscard]] bool keeps_scratch() const { return scratch_is_output_ || is_one_piece_; }

  // Puts a statistic into the output, at the element `columns[row]` of each row for which that lies in the piece.
  void scatter(int which, const Index* columns) {
    const Tile tile = output().tile;  // NOLINT(performance-unnecessary-copy-initialization): a store could alias it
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

 protected:
  Piece<T> piece_;
  RowStatistics<T> statistics_;

 private:
  // Whether operand i holds just what a sweep reads or writes.
  [[nodiscard]] bool is_plain(int i) const {
    const Access access = operand(i).access;
    return job_.converters[i] == nullptr && (access == Access::kRead || access == Access::kWrite);
  }

  [[nodiscard]] Index causal_length(Index row) const {
    return offsets_[job_.row_index] + row * row_axis_.stride[job_.row_index] + job_.causal_length;
  }

  // Moves to the first piece or to the next one, and returns whether there is any.
  ACTMATH_NOINLINE bool enter_piece() {
    if (piece_number_ == 0) {
      if (length_ == 0) return false;
      start_ = piece_.first_row = 0;
    } else if (piece_.first_row + piece_.rows < count_) {
      piece_.first_row += piece_.rows;
    } else if (piece_.ends_rows) {
      return false;
    } else {
      start_ += piece_.length, piece_.first_row = 0;
    }
    const Index longest = piece_.across ? kPieceLength : kPieceElements;
    piece_.starts_rows = start_ == 0;
    piece_.ends_rows = length_ - start_ < longest + kLanes;
    piece_.length = piece_.ends_rows ? length_ - start_ : longest;
    piece_.rows = piece_.across ? smaller(piece_rows_across_, count_ - piece_.first_row) : count_;
    is_one_piece_ = piece_.starts_rows && piece_.ends_rows && piece_.rows == count_;
    piece_.kept = job_.row_index >= 0 ? causal_length(piece_.first_row) - start_ : piece_.length;
    for (int i = 0; i < 2; ++i) inputs_[i].set(direct_[i] ? in_place(i) : in_buffer(i), Access::kRead);
    if (direct_[output_]) in_output_.set(in_place(output_), Access::kWrite);
    if (!scratch_is_output_) in_buffer_.set(in_buffer(0), Access::kWrite);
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

  // Moves a matrix from an input to a buffer, or from a buffer to an output.
  ACTMATH_NOINLINE void move(int i, Byte* data, const Shape& shape, Index row_stride, Index col_stride, T* buffer,
                             Index buffer_stride) {
    const Operand& a = operand(i);
    if (job_.converters[i] == nullptr) {
      return for_each_tile(data, shape[0], shape[1], row_stride, col_stride, shape[1],
                           [&](const Tile& outside, Index row, Index col) {
                             const Tile inside = make_tile(buffer + row * buffer_stride + col, outside.rows(),
                                                           outside.cols(), buffer_stride * kSize, kSize);
                             if (a.access == Access::kAdd) return add_tile<T>(outside, inside);
                             a.written() ? a.copy(outside, inside) : a.copy(inside, outside);
                           });
    }
    const Strides outer{row_stride / a.size, col_stride / a.size}, inner{buffer_stride, 1};
    const Operand outside = restrided(a, data, shape, outer);
    const View<T> view(buffer, shape, inner);
    Operand inside = detail::operand("", view);
    if (a.written()) inside.access = Access::kRead;
    const int m = job_.mask >= 0 ? job_.mask : i;
    const Strides of_mask{piece_.across ? element_stride_[m] : row_axis_.stride[m],
                          piece_.across ? row_axis_.stride[m] : element_stride_[m]};
    const Operand mask = restrided(operand(m), m != i ? element(m, piece_.first_row, start_) : data, shape, of_mask);
    job_.converters[i](a.written() ? inside : outside, mask, a.written() ? outside : inside,
                       i == 0 ? job_.masked_input : 0);
  }

  alignas(64) T buffers_[2][larger(kPieceElements + kLanes, (kPieceLength + kLanes) * kLanes)];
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
  bool scratch_is_output_ = false;

  RowPort<T> inputs_[2], in_output_, in_buffer_;
  Index piece_number_ = 0, start_ = 0;
  bool is_one_piece_ = false;  // known once the group has entered its first
  Index held_[2];              // the piece that each buffer holds
};

ACTMATH_END_DETAIL
