// One task's group of rows, as a program sees it: statistics, and for each piece the strips that sweeps take.
#pragma once

#include <cassert>

#include "plan.hpp"
#include "row_loop.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
class RowGroup {
  static constexpr Index kLanes = kChains<T>, kSize = sizeof(T);

 public:
  using Lane = T;

  RowGroup(const RowPlan<T>& plan, Byte* scratch, Index scratch_bytes)
      : plan_(plan), job_(plan.job()), length_(job_.length()), scratch_(scratch), scratch_bytes_(scratch_bytes) {
    for (int i = 0; i < job_.count; ++i) bases_[i] = job_.operands[i].data;
    piece_.step = job_.row_index >= 0 ? plan.row_stride(job_.row_index) : 0;
  }

  // Moves to the rows that start at these offsets in bytes, and returns how many of `count` it takes.
  Index take(const Index* offsets, Index count) {
    const int whole_vectors = plan_.takes_whole_vectors(count) ? 1 : 0;
    if (whole_vectors != cut_for_) lay_out(whole_vectors);
    offsets_ = offsets, count_ = smaller(count, cut_.rows);
    if (cut_.across && count_ >= kLanes) count_ &= -kLanes;
    if (cut_.across && count_ < kLanes)
      std::memset(scratch_, 0, static_cast<std::size_t>(plan_.statistics_bytes(cut_)));
    is_one_piece_ = !has_pieces_ && count_ <= cut_.piece_rows;
    fresh_ = 0;
    if (is_one_piece_) enter_piece(0, 0);
    return count_;
  }

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index length() const { return length_; }
  [[nodiscard]] T* statistic(int which) const { return reinterpret_cast<T*>(scratch_) + which * piece_.stride; }

  [[nodiscard]] int last() const { return job_.count - 1; }
  [[nodiscard]] const Operand& operand(int i) const { return job_.operands[i]; }
  // The strides of operand i in bytes, and the address of element j of a row.
  [[nodiscard]] Index row_stride(int i) const { return plan_.row_stride(i); }
  [[nodiscard]] Index element_stride(int i) const { return plan_.element_stride(i); }
  [[nodiscard]] Byte* element(int i, Index row, Index j = 0) const {
    return bases_[i] + (offsets_[i] + row * row_stride(i) + j * element_stride(i));
  }

  [[nodiscard]] bool keeps_nothing(Index row) const {
    const Index index = row_index() + row * piece_.step, end = smaller(index + job_.end, length_);
    Index j = larger<Index>(index + job_.begin, 0);
    while (job_.keep >= 0 && j < end && element(job_.keep, row, j)->bytes[0] == 0) ++j;
    return j >= end;
  }

  // Moves an operand with a value for each row to or from a statistic.
  void move_rows(int i, int which) const {
    move_matrix(operand(i), job_.converters[i], {element(i, 0), 1, count_, 0, row_stride(i)}, statistic(which), 0);
  }

  // Runs a sweep that visits no element, outside of for_each_piece.
  template <template <class> class Sweep, class Parameters>
  void derive(const Parameters& parameters) const {
    Piece<T> all = piece_;
    all.across = false, all.rows = count_, all.statistics = statistic(0);
    run_sweep<Sweep, false, T>(parameters, all, nullptr);
  }

  // The functions from here on concern the piece that `visit` is called for. Empty rows are one piece too.
  template <class Visit>
  ACTMATH_CALL_INLINE void for_each_piece(const Visit& visit) {
    if (!is_one_piece_) enter_piece(0, 0);
    do visit();
    while (!is_one_piece_ && enter_next_piece());
  }

  const Strip<T>& input(int i) {
    if (((cut_.staged & ~fresh_) >> i & 1U) != 0) stage(i);
    return strips_[i];
  }
  [[nodiscard]] const Strip<T>& output(int i) const { return strips_[i]; }

  // It may lie where input(0) does. It keeps what a sweep has written for the next one, unless it serves many pieces.
  [[nodiscard]] const Strip<T>& scratch() const { return strips_[last()]; }
  [[nodiscard]] bool keeps_scratch() const { return is_one_piece_ || !is_staged(last()); }

  // Puts a statistic into output i, at the element `columns[row]` of each row for which that lies in the piece.
  void scatter(int i, int which, const Index* columns) const {
    const Strip<T> strip = strips_[i];
    const T* const values = statistic(which) + first_row_;
    columns += first_row_;
    for (Index row = 0, start = start_, rows = piece_.rows, length = piece_.length; row < rows; ++row) {
      const Index j = columns[row] - start;
      if (j >= 0 && j < length) strip.data[row * strip.row_stride + j * strip.element_stride] = values[row];
    }
  }

  // Empties the buffer of an output, if it has one.
  void deliver(int i) {
    if (is_staged(i)) move_piece(i);
  }

 protected:
  [[nodiscard]] bool is_staged(int i) const { return (cut_.staged >> i & 1U) != 0; }

  // Where the rows share their bools, what is masked at either end is left out of the range. Padding then needs no
  // bools.
  ACTMATH_NOINLINE void enter_mask() {
    has_mask_ = true;
    if (job_.keep < 0) return;
    const Byte* const before = held_[job_.keep];
    piece_.keep = &input(job_.keep);
    if (!is_single(job_.keep) || piece_.step != 0) return;
    if (held_[job_.keep] != before || has_pieces_) {
      const T* const kept = piece_.keep->data;
      Index begin = 0, end = piece_.length;
      while (begin < end && !(kept[end - 1] > 0)) --end;
      while (begin < end && !(kept[begin] > 0)) ++begin;
      Index solid = begin;
      while (solid < end && kept[solid] > 0) ++solid;
      kept_begin_ = begin, kept_end_ = end, has_gaps_ = solid < end;
    }
    piece_.begin = larger(piece_.begin, kept_begin_), piece_.end = smaller(piece_.end, kept_end_);
    if (!has_gaps_) piece_.keep = nullptr;
  }

  const RowPlan<T>& plan_;
  bool has_mask_ = false;  // whether the piece has its mask
  Piece<T> piece_;
  Index first_row_ = 0, start_ = 0;  // of the piece
  Byte* bases_[kMaxOperands];

 private:
  [[nodiscard]] Index row_index() const { return job_.row_index >= 0 ? offsets_[job_.row_index] : 0; }
  [[nodiscard]] bool is_single(int i) const { return (cut_.single >> i & 1U) != 0; }

  // The scratch holds the statistics, their totals and the buffers.
  ACTMATH_NOINLINE void lay_out(int whole_vectors) {
    cut_for_ = whole_vectors, cut_ = plan_.cut(whole_vectors != 0, scratch_bytes_),
    has_pieces_ = plan_.has_pieces(cut_);
    assert(cut_.rows > 0 && plan_.bytes_of(cut_) <= scratch_bytes_);
    piece_.across = cut_.across, piece_.stride = plan_.padded(cut_.rows), piece_.totals_stride = cut_.rows;
    totals_ = reinterpret_cast<double*>(scratch_ + plan_.statistics_bytes(cut_));
    T* buffer = reinterpret_cast<T*>(scratch_ + plan_.statistics_bytes(cut_) + plan_.totals_bytes(cut_));
    T* const first_buffer = buffer;
    for (int i = 0; i < job_.count; ++i) {
      const Access access = operand(i).access;
      strips_[i] = {job_.needs.has_scratch && i == last() ? first_buffer : buffer,
                    is_single(i) ? 0 : row_stride(i) / kSize, element_stride(i) / kSize,
                    !is_staged(i) && access >= Access::kAdd, i == 0 ? job_.masked_input : 0};
      held_[i] = nullptr;
      if (cut_.staged != 0) buffer += plan_.buffer_elements(cut_, i);
    }
  }

  bool enter_next_piece() {
    const bool has_more_rows = first_row_ + piece_.rows < count_;
    if (!has_more_rows && piece_.ends_rows) return false;
    enter_piece(has_more_rows ? first_row_ + piece_.rows : 0, has_more_rows ? start_ : start_ + piece_.length);
    return true;
  }

  ACTMATH_NOINLINE void enter_piece(Index first_row, Index start) {
    first_row_ = first_row, start_ = start, fresh_ = 0, has_mask_ = false;
    piece_.starts_rows = start == 0, piece_.ends_rows = length_ - start < cut_.piece_length + kLanes;
    piece_.length = piece_.ends_rows ? length_ - start : cut_.piece_length;
    piece_.rows = smaller(cut_.piece_rows, count_ - first_row);
    piece_.statistics = statistic(0) + first_row,
    piece_.totals = totals_ + (has_pieces_ ? first_row * kHeldDoubles<T> : 0);
    const Index shift = row_index() + first_row * piece_.step - start;
    piece_.begin = job_.begin + shift, piece_.end = job_.end + shift, piece_.keep = nullptr;
    for (int i = 0; i < job_.count; ++i) {
      Strip<T>& strip = strips_[i];
      if (!is_staged(i)) {
        strip.data = reinterpret_cast<T*>(element(i, first_row, start));
      } else if (is_single(i)) {
        strip.element_stride = 1;
      } else {
        strip.row_stride = cut_.across ? 1 : piece_.length,
        strip.element_stride = cut_.across ? plan_.padded(piece_.rows) : 1;
      }
    }
  }

  // An input that is the same in every row is often the one that the buffer already holds.
  ACTMATH_NOINLINE void stage(int i) {
    fresh_ |= 1U << i;
    const Byte* const source = element(i, first_row_, start_);
    if (is_single(i) && source == held_[i] && !has_pieces_) return;
    held_[i] = source;
    move_piece(i);
    // The first row fills the last vector, so that its other lanes raise no flag of their own.
    const Strip<T>& strip = strips_[i];
    for (Index row = piece_.rows; cut_.across && !is_single(i) && row < strip.element_stride; ++row) {
      for (Index j = 0; j < piece_.length; ++j)
        strip.data[j * strip.element_stride + row] = strip.data[j * strip.element_stride];
    }
  }

  ACTMATH_NOINLINE void move_piece(int i) const {
    const Strip<T>& strip = strips_[i];
    Byte* const data = element(i, first_row_, start_);
    const Index rows = is_single(i) ? 1 : piece_.rows;
    if (cut_.across && !is_single(i)) {
      move_matrix(operand(i), job_.converters[i], {data, piece_.length, rows, element_stride(i), row_stride(i)},
                  strip.data, strip.element_stride);
    } else {
      move_matrix(operand(i), job_.converters[i], {data, rows, piece_.length, row_stride(i), element_stride(i)},
                  strip.data, strip.row_stride);
    }
  }

  const RowJob<T>& job_;
  Index length_;
  Byte* scratch_;
  Index scratch_bytes_;

  RowCut cut_{};
  int cut_for_ = -1;  // whether the cut is the one for whole vectors
  bool has_pieces_ = false;
  double* totals_ = nullptr;
  Strip<T> strips_[kMaxOperands];
  const Byte* held_[kMaxOperands];  // where each buffer was last filled from

  Index kept_begin_ = 0, kept_end_ = 0;  // of the bools in the buffer
  bool has_gaps_ = false;

  const Index* offsets_ = nullptr;
  Index count_ = 0;
  bool is_one_piece_ = false;
  unsigned fresh_ = 0;  // a bit for each buffer that holds the piece
};

// A group, and the sweeps over its current piece.
template <class T, bool kMasked>
struct SweptRows : RowGroup<T> {
  using RowGroup<T>::RowGroup;

  static constexpr bool is_masked() { return kMasked; }

  // The strips are the sweep's inputs, then its outputs.
  template <template <class> class Sweep, class Parameters, class... Strips>
  ACTMATH_CALL_INLINE void sweep(const Parameters& parameters, const Strips&... each) {
    if (kMasked && !this->has_mask_) this->enter_mask();
    const Strip<T>* const strips[] = {&each..., nullptr};
    run_sweep<Sweep, kMasked, T>(parameters, this->piece_, strips);
  }
};

ACTMATH_END_DETAIL
