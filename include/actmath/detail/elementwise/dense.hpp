// The commonest calls, which are one tile as they lie and so need no plan. The first operand is dense. Each other one
// lies as it does, is one number, or is a vector along its innermost or its outermost axis.
#pragma once

#include "../operands/check.hpp"

ACTMATH_BEGIN_DETAIL

struct DenseCall : Call {
  // What an operand covers of the tile. kAll has the bits of both kRow and kColumn.
  enum Span : unsigned char { kNumber, kRow, kColumn, kAll };

  Index size, rows = 1, cols;  // the size is 0 where the first operand is not dense
  Span spans[kMaxOperands];
  bool is_one_row = true;  // whether each operand that does not lie as the first does is an input of rank 0

  // launch_broadcast.hpp sets these.
  unsigned sums = 0;      // a bit for each output that is a sum
  Span summed = kNumber;  // what they cover together

  ACTMATH_CALL_INLINE explicit DenseCall(const Call& call)
      : Call(call), size(dense_count(call[0].shape, call[0].strides)), cols(size) {
    const Shape &shape = call[0].shape, &strides = call[0].strides;
    for (int i = 0; i < call.count; ++i) {
      const Operand& a = call[i];
      const bool matches = !a.is_marked() && lie_alike(a.shape, a.strides, shape, strides) &&
                           (a.role != Role::kGradient || is_alike(a.input));
      spans[i] = matches && !a.skipped() && !a.is_rounded_number() ? kAll : kNumber;
      if (matches || a.skipped()) {
        alike |= 1U << i;
      } else {
        is_one_row = is_one_row && a.shape.rank() == 0 && !a.written();
      }
    }
  }

  [[nodiscard]] ACTMATH_FORCE_INLINE bool are_all_alike() const { return alike == (1U << count) - 1; }

  // Checks the operands' memory, and makes the ports. Returns whether there is anything to write.
  ACTMATH_FORCE_INLINE bool check(Port* ports) const {
    Range ranges[kMaxOperands];
    bool writes = false;
    for (int i = 0; i < count; ++i) {
      const Operand& a = operands[i];
      const bool down = (spans[i] & kColumn) != 0, across = (spans[i] & kRow) != 0;
      const Index width = across ? cols : 1;
      ports[i].set(make_tile(a.data, rows, cols, down ? width * a.size : 0, across ? a.size : 0), a.access);
      ports[i].is_rounded_number = a.is_rounded_number();
      check_operand(*this, i, (down ? rows : 1) * width, operands[0].shape, ranges);
      writes |= a.written();
    }
    return writes;
  }
};

ACTMATH_END_DETAIL
