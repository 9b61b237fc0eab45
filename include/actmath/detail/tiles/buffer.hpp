// Staging: a tile that a kernel cannot take as it lies goes through a buffer.
#pragma once

#include "../operands/operand.hpp"

ACTMATH_BEGIN_DETAIL

// It remembers what it holds, since a broadcast input often stays the same from one tile to the next.
class Buffer {
 public:
  ACTMATH_FORCE_INLINE void start_at(Byte* memory) {
    memory_ = memory;
    source_ = nullptr;
  }

  [[nodiscard]] ACTMATH_FORCE_INLINE Byte* memory() const { return memory_; }

  // Copies in what the kernel will read of an operand: an input, or an output that is added to. `inside` is the layout
  // in the buffer, which must follow from the extents.
  void fill(const Operand& a, const Tile& inside, const Tile& outside) {
    if (a.access == Access::kWrite) return;
    if (!a.written() && source_ == outside.data && rows_ == outside.rows && cols_ == outside.cols) return;
    source_ = outside.data;
    rows_ = outside.rows;
    cols_ = outside.cols;
    a.copy(inside, outside);
  }

 private:
  Byte* memory_;
  const Byte* source_;
  Index rows_, cols_;
};

ACTMATH_END_DETAIL
