// Reads and checks the targets of CrossEntropy.
#pragma once

#include "../operands/align.hpp"

ACTMATH_BEGIN_DETAIL

inline constexpr const char* kCrossEntropy = "CrossEntropy";

// Reads a class index. An unsigned one beyond the range of Index is as far out of range as the largest.
struct ClassReader {
  bool is_wide, is_signed;

  ACTMATH_FORCE_INLINE Index operator()(const Byte* element) const {
    if (is_wide) {
      std::uint64_t word = 0;
      std::memcpy(&word, element, sizeof word);
      return static_cast<Index>(is_signed ? word : smaller<std::uint64_t>(word, INT64_MAX));
    }
    std::uint32_t word = 0;
    std::memcpy(&word, element, sizeof word);
    return is_signed ? Index{static_cast<std::int32_t>(word)} : Index{word};
  }
};

// Calls count(class) for each target that is not ignored, in row-major order. Refuses the first that is no class.
template <class Count>
void check_targets(const Operand& target, ClassReader class_at, Index classes, Index ignore, const Count& count) {
  // The elements of a run lie one stride apart.
  int last = target.shape.rank() - 1;
  while (last > 0 && target.shape[last] == 1) --last;
  const Index run = last < 0 ? 1 : target.shape[last];
  const Index stride = last < 0 ? 0 : target.strides[last] * target.size;
  for (Index first = 0, rows = count_of(target.shape); first < rows; first += run) {
    const Byte* const start = target.data + offset_of(first, target.shape, target.strides) * target.size;
    for (Index i = 0; i < run; ++i) {
      const Index value = class_at(start + i * stride);
      if (value == ignore) continue;
      if (value < 0 || value >= classes) {
        refuse(kCrossEntropy, "the target of row ", first + i, " is ", value, ", but there are ", classes,
               " classes, and ", ignore, " is ignored");
      }
      count(value);
    }
  }
}

// Under a reduction, the loss and dloss are one number each, whatever their rank.
inline void place_total(Operand& a) {
  if (!a.skipped() && (count_of(a.shape) != 1 || a.marks.has_axis))
    refuse(kCrossEntropy, a.name, " has shape ", a.shape, ", but with a Reduction it is one number");
  a.role = Role::kPlaced;
}

inline void place_weights(Operand& weights, const Shape& x, int axis) {
  const Marks& marks = weights.marks;
  const bool lies_along = !marks.has_axis || marks.axis == axis || marks.axis == axis - x.rank();
  if (!fit_alike(weights.shape, {x[axis]}) || !lies_along || marks.is_sum) {
    refuse(kCrossEntropy, "weights has shape ", weights.shape, ", but must be a vector along the ", x[axis],
           " classes of x of shape ", x);
  }
  weights.role = Role::kPlaced;
  weights.first_axis = axis;
}

ACTMATH_END_DETAIL
