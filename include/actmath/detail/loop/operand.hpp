// An operand with its type erased, and the checks that concern it alone.
#pragma once

#include <cstddef>
#include <initializer_list>

#include "../../grad.hpp"
#include "copy.hpp"

ACTMATH_BEGIN_DETAIL

// Whether an operand has the call's shape, or may have fewer elements: an input is then repeated, and an output summed.
enum class Role : unsigned char { kFull, kBroadcast };

struct Operand {
  const char* name;
  Byte* data;
  const Shape& shape;
  const Strides& strides;
  Index size;  // of an element, in bytes
  Access access;
  Role role = Role::kFull;
  int first_axis = 0;  // the axis of the result that its axis 0 lies along

  [[nodiscard]] ACTMATH_FORCE_INLINE bool skipped() const { return access == Access::kSkip; }
  [[nodiscard]] ACTMATH_FORCE_INLINE bool written() const { return access > Access::kRead; }
};

template <class T>
ACTMATH_FORCE_INLINE Operand operand(const char* name, const View<T>& view) {
  auto* data = static_cast<Byte*>(const_cast<void*>(static_cast<const void*>(view.data())));
  const GradMode mode = ViewAccess::marks(view).mode;
  const Access access = std::is_const_v<T>        ? Access::kRead
                        : mode == GradMode::kAdd  ? Access::kAdd
                        : mode == GradMode::kSkip ? Access::kSkip
                                                  : Access::kWrite;
  return {name, data, view.shape(), view.strides(), sizeof(T), access};
}

template <class Tensor>
ACTMATH_FORCE_INLINE Operand broadcast(const char* name, const Tensor& tensor, int first_axis) {
  Operand result = operand(name, tensor);
  result.role = Role::kBroadcast;
  result.first_axis = first_axis;
  return result;
}

// Counts and distances in bytes stay below this, so that sums of a few cannot overflow. They are checked in double.
inline constexpr double kMaxCount = 0x1p62;
inline constexpr double kMaxReach = sizeof(void*) == 8 ? 0x1p60 : 0x1p31;

// For a shape that has been checked.
inline Index count_of(const Shape& shape) {
  std::uint64_t count = 1;  // the other extents of an empty shape may be anything
  for (const Index extent : shape) count *= static_cast<std::uint64_t>(extent);
  return static_cast<Index>(count);
}

// The number of elements of an operand that fills its memory in row-major or column-major order, or else 0.
// Such an operand needs no further check than that of its pointer.
ACTMATH_FORCE_INLINE Index dense_count(const Operand& a) {
  // Factors below 2^28 cannot overflow, and more elements than that can afford the full checks.
  constexpr std::uint64_t kLimit = 1U << 28;
  const int rank = a.shape.rank();
  if (rank == 1) return a.strides[0] == 1 && static_cast<std::uint64_t>(a.shape[0]) < kLimit ? a.shape[0] : 0;
  const int step = rank > 1 && a.strides[0] == 1 && a.shape[0] > 1 ? 1 : -1;
  Index count = 1;
  for (int left = rank, axis = step > 0 ? 0 : rank - 1; left > 0; --left, axis += step) {
    const Index extent = a.shape[axis];
    if (static_cast<std::uint64_t>(extent | count) >= kLimit || (a.strides[axis] != count && extent != 1)) return 0;
    count *= extent;
  }
  return static_cast<std::uint64_t>(count) < kLimit ? count : 0;
}

// Refuses an operand that is no tensor. Returns whether it has elements.
inline bool check_operand(const char* op, const Operand& a) {
  double count = 1;
  double reach = 0;
  for (int axis = 0; axis < a.shape.rank(); ++axis) {
    if (a.shape[axis] < 0) refuse(op, a.name, " has a negative extent in shape ", a.shape);
    count *= static_cast<double>(a.shape[axis]);
    reach += static_cast<double>(a.shape[axis] - 1) * std::fabs(static_cast<double>(a.strides[axis]));
  }
  if (count == 0) return false;
  if (count > kMaxCount) refuse(op, "the element count of ", a.name, " overflows for shape ", a.shape);
  if (reach * static_cast<double>(a.size) >= kMaxReach) {
    refuse(op, "the addresses of ", a.name, " overflow for shape ", a.shape, " and strides ", a.strides);
  }
  if (a.data == nullptr) refuse(op, a.name, " is a null pointer, but has shape ", a.shape);
  return true;
}

ACTMATH_COLD void require_column(const char* op, const char* name, const Shape& a, const char* whose, const Shape& b) {
  if (a.rank() + b.rank() == 3 && a[0] == b[0] && (a.rank() == 2 ? a[1] == 1 : b.rank() == 2 && b[1] == 1)) return;
  refuse(op, name, " has shape ", a, ", but ", whose, " has shape ", b);
}

// The shapes must be equal, except that [n] also fits [n, 1].
ACTMATH_FORCE_INLINE void require_shape(const char* op, const Operand& a, const Shape& shape, const char* whose) {
  if (!a.skipped() && a.shape != shape) require_column(op, a.name, a.shape, whose, shape);
}

ACTMATH_END_DETAIL
