// Cuts a call on rows into groups of rows, and those into pieces that fit the scratch. A row's own results do not
// depend on the cuts. Sums over rows do, so the cuts follow from the shapes and strides alone.
#pragma once

#include "../tiles/axes.hpp"
#include "sweep.hpp"
#include "transfer.hpp"

ACTMATH_BEGIN_DETAIL

// The stack that one task has for statistics, buffers and totals.
inline constexpr Index kRowScratchBytes = 32768;

// The most rows of a group, and the most that add to a partial sum of columns before it joins its total.
inline constexpr Index kMaxGroupRows = 128;
inline constexpr Index kMaxSummedRows = 16;

// What a program needs of the driver.
struct RowNeeds {
  int statistics;
  int sums;                 // only so many of the first statistics may be sums
  bool broadcasts = false;  // as in SweepDefaults
  // Whether its sweeps hand values on in a scratch. That is the last operand where it can be, and else a buffer which
  // the first and the last operand share.
  bool has_scratch = false;
  bool is_cheap = false;  // whether it has so little to do for a row that the caches set its speed
};

// An op on rows that computes in T. Its operands have been checked. Sweeps take those without the role kPerRow.
template <class T>
struct RowJob {
  const Shape& shape;
  Operand* operands;
  int count;
  int axis;
  const Converter* converters;  // for each operand of another type, and else null
  RowNeeds needs;

  T masked_input = 0;  // what a masked element of the first input is read as; one of any other is 0
  int keep = -1;       // the operand that says which elements are kept, if any
  // Row i keeps the elements from i + begin up to i + end. An operand without memory has i as its offset.
  int row_index = -1;
  Index begin = 0, end = shape[axis];

  [[nodiscard]] Index length() const { return shape[axis]; }
};

// One way to cut the rows.
struct RowCut {
  bool across;
  Index rows;                      // of a group; 0 where the scratch has no room for this way
  Index piece_rows, piece_length;  // the last piece of a row may be longer by less than a vector
  unsigned staged = 0;             // a bit for each operand that has a buffer
  unsigned single = 0;             // and for each that sweeps take as one row, which stands for all
};

template <class T>
class RowPlan {
  static constexpr Index kLanes = kChains<T>, kSize = sizeof(T);
  static constexpr Index kTotalsBytes = kHeldDoubles<T> * 8;
  static constexpr Index kPieceAcross = 128;

 public:
  // The groups take their rows from the axis `rows`.
  RowPlan(const RowJob<T>& job, const LoopAxis& rows) : job_(job), rows_(rows), length_(job.length()) {
    Index along = 0, across = 0;
    bool any_side_by_side = false;
    for (int i = 0; i < job.count; ++i) {
      const Operand& a = job.operands[i];
      element_strides_[i] = length_ > 1 ? a.stride_along(job.axis) * a.size : a.size;
      if (a.role == Role::kPerRow) continue;
      swept_ |= 1U << i, sums_columns_ = sums_columns_ || a.access == Access::kSumColumns;
      const Index row_distance = magnitude(rows.stride[i]), element_distance = magnitude(element_strides_[i]);
      if (row_distance == 0 || element_distance == 0) continue;
      along += element_distance, across += row_distance, ++streams_;
      any_side_by_side = any_side_by_side || row_distance < element_distance;
    }
    // One long row at a time would use only one element of each cache line where rows lie side by side.
    lies_across_ = length_ < kShortRow || across < along || (any_side_by_side && length_ * kLanes > 4096);
  }

  [[nodiscard]] const RowJob<T>& job() const { return job_; }
  // In bytes.
  [[nodiscard]] Index row_stride(int i) const { return rows_.stride[i]; }
  [[nodiscard]] Index element_stride(int i) const { return element_strides_[i]; }

  // The scratch in which there is a cut, whatever needs a buffer.
  [[nodiscard]] Index least_bytes() const {
    return job_.needs.statistics * (kLanes * kSize + kTotalsBytes) + job_.count * (kRunLength<T> + kLanes) * kSize;
  }

  // Whether `count` rows go across, in whole vectors. Other short rows are padded to them.
  [[nodiscard]] bool takes_whole_vectors(Index count) const { return lies_across_ && count >= kLanes; }

  // The cut for such rows, or for fewer, within so many bytes of scratch.
  [[nodiscard]] RowCut cut(bool whole_vectors, Index bytes) const {
    if (!whole_vectors && length_ >= kShortRow) return cut_along(bytes);
    const RowCut cut = cut_across(whole_vectors, bytes);
    if (cut.rows > 0) return cut;
    if (length_ >= kShortRow) return cut_along(bytes);
    // Each lane then holds the same row. The stores to a buffer overlap, and the later ones count.
    RowCut one_row{true, 1, 1, length_, 0, swept_};
    for (int i = 0; i < job_.count; ++i)
      one_row.staged |= (job_.operands[i].access != Access::kRead || job_.converters[i] != nullptr ? 1U : 0U) << i;
    one_row.staged &= swept_;
    return one_row;
  }

  [[nodiscard]] bool has_pieces(const RowCut& cut) const { return length_ >= cut.piece_length + kLanes; }
  [[nodiscard]] static Index padded(Index count) { return (count + kLanes - 1) & -kLanes; }
  [[nodiscard]] Index statistics_bytes(const RowCut& cut) const {
    return job_.needs.statistics * padded(cut.rows) * kSize;
  }
  [[nodiscard]] Index totals_bytes(const RowCut& cut) const {
    return has_pieces(cut) ? job_.needs.sums * cut.rows * kTotalsBytes : 0;
  }

  // The elements of operand i's buffer, if it has one of its own.
  [[nodiscard]] Index buffer_elements(const RowCut& cut, int i) const {
    if ((buffers_of(cut) >> i & 1U) == 0) return 0;
    const Index length = has_pieces(cut) ? cut.piece_length + kLanes : length_;
    if ((cut.single >> i & 1U) != 0) return padded(length) + (cut.across ? kLanes : 0);
    return cut.across ? length * padded(cut.piece_rows) : padded(length * cut.piece_rows);
  }

  [[nodiscard]] Index bytes_of(const RowCut& cut) const {
    Index bytes = statistics_bytes(cut) + totals_bytes(cut);
    for (int i = 0; cut.staged != 0 && i < job_.count; ++i) bytes += buffer_elements(cut, i) * kSize;
    return bytes;
  }

 private:
  [[nodiscard]] unsigned buffers_of(const RowCut& cut) const {
    const unsigned last = 1U << (job_.count - 1);
    return job_.needs.has_scratch && (cut.staged & last) != 0 ? (cut.staged | 1U) & ~last : cut.staged;
  }

  // Finds the operands that sweeps cannot take as they lie.
  void choose_buffers(RowCut& cut, bool whole_vectors) const {
    for (int i = 0; i < job_.count; ++i) {
      if ((swept_ >> i & 1U) == 0) continue;
      const Operand& a = job_.operands[i];
      const bool is_scratch = job_.needs.has_scratch && i + 1 == job_.count;
      const bool is_single = rows_.stride[i] == 0 && a.access == Access::kRead &&
                             (!cut.across || job_.needs.broadcasts) && (i > 0 || !job_.needs.has_scratch);
      bool fits = cut.across
                      ? is_single || (whole_vectors && rows_.stride[i] == kSize && a.access != Access::kSumColumns)
                      : element_strides_[i] == kSize;
      fits = fits && job_.converters[i] == nullptr && !a.skipped() && a.access != Access::kSumRows;
      for (int j = 1; is_scratch && j < i; ++j) fits = fits && job_.operands[j].data != a.data;
      cut.staged |= (!fits || (is_scratch && a.access == Access::kAdd) ? 1U : 0U) << i,
          cut.single |= (is_single ? 1U : 0U) << i;
    }
  }

  // Rows that lie side by side are taken several cache lines wide, unless that keeps the terms from staying in a
  // buffer.
  [[nodiscard]] RowCut cut_across(bool whole_vectors, Index bytes) const {
    RowCut cut{true, 0, 0, kPieceAcross};
    choose_buffers(cut, whole_vectors);
    const Index fitting =
        larger(smaller(4096 / larger<Index>(length_, 1), kMaxGroupRows * 4 / kSize) & -kLanes, kLanes);
    const bool is_wide = has_pieces(cut) || (length_ >= kShortRow && cut.staged == 0);
    for (cut.rows = is_wide ? larger(fitting, 8 * kLanes) : fitting; cut.rows > 0; cut.rows -= kLanes) {
      cut.piece_rows = smaller(cut.rows, cut.staged == 0 && has_pieces(cut) ? cut.rows : fitting);
      if (bytes_of(cut) <= bytes) break;
    }
    return cut;
  }

  // The operands of a group share the first-level cache, or the second, where it pays to have more rows in a group.
  [[nodiscard]] RowCut cut_along(Index bytes) const {
    RowCut cut{false, 1, 1, length_};
    choose_buffers(cut, false);
    const Index fitting = (job_.needs.is_cheap ? 24576 : 131072) / (length_ * kSize * larger<Index>(streams_, 2));
    for (cut.rows = larger<Index>(sums_columns_ ? (fitting >= 12  ? kMaxSummedRows
                                                   : fitting >= 6 ? 8
                                                   : fitting >= 3 ? 4
                                                                  : fitting)
                                                : smaller(fitting, kMaxGroupRows),
                                  1);
         ; cut.rows = (cut.rows + 1) / 2) {
      cut.piece_rows = cut.rows;
      if (bytes_of(cut) <= bytes) return cut;
      if (cut.rows == 1) break;
    }
    Index buffers = 0;
    for (unsigned bits = buffers_of(cut); bits != 0; bits &= bits - 1) ++buffers;
    const Index room = bytes - statistics_bytes(cut) - job_.needs.sums * kTotalsBytes;
    cut.piece_length = (room / (larger<Index>(buffers, 1) * kSize) - kLanes) & -kRunLength<T>;
    if (cut.piece_length <= 0) cut.rows = 0;
    return cut;
  }

  const RowJob<T>& job_;
  const LoopAxis& rows_;
  Index length_;
  Index element_strides_[kMaxOperands];
  unsigned swept_ = 0;
  Index streams_ = 0;  // the operands that differ from row to row and from element to element
  bool lies_across_;
  bool sums_columns_ = false;
};

ACTMATH_END_DETAIL
