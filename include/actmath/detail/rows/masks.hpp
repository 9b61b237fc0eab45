// Turns the masks of a call into that of each group.
#pragma once

#include <cstring>

#include "group.hpp"

ACTMATH_BEGIN_DETAIL

// Row i of each matrix keeps the columns of `first_row`, moved on by i. The matrices lie along the last two axes.
struct CausalMask {
  bool is_active = false;
  Interval first_row{0, 0};
};

class Masks {
 public:
  explicit Masks(const CausalMask& causal) : causal_(causal) {}

  // The group's first row has this index in its matrix, and `step` is 1 if the next one follows it there. `bools` is
  // null where the call has none.
  RowMask of_group(Index length, Index index, Index step, const Tile* bools) {
    const Interval all{0, length};
    RowMask mask{bools != nullptr, all, all, 0};
    if (causal_.is_active) {
      mask.moving = causal_.first_row.shifted(index);
      mask.step = step;
    }
    if (bools != nullptr && bools->col_stride == 1 && (bools->row_stride == 0 || bools->rows == 1)) {
      if (bools->data != scanned_) find_padding(bools->data, length);
      mask.fixed = unpadded_;
      mask.has_bools = has_gaps_;
    }
    return mask;
  }

 private:
  // Where the rows share their bools, what is masked at either end is left out. Padding then needs no bools.
  ACTMATH_NOINLINE void find_padding(const Byte* bools, Index length) {
    Interval kept{0, length};
    while (kept.begin < kept.end && bools[kept.end - 1].bytes[0] == 0) --kept.end;
    while (kept.begin < kept.end && bools[kept.begin].bytes[0] == 0) ++kept.begin;
    scanned_ = bools;
    unpadded_ = kept;
    has_gaps_ = std::memchr(bools + kept.begin, 0, static_cast<std::size_t>(kept.end - kept.begin)) != nullptr;
  }

  const CausalMask& causal_;
  const Byte* scanned_ = nullptr;
  Interval unpadded_{0, 0};
  bool has_gaps_ = false;
};

ACTMATH_END_DETAIL
