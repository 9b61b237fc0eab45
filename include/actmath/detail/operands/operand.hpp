// The operands of a call, with their types erased.
#pragma once

#include "../../operands.hpp"
#include "../tiles/copy.hpp"

ACTMATH_BEGIN_DETAIL

// How an operand's shape relates to that of the call's result.
enum class Role : unsigned char {
  kFull,       // it has the result's shape
  kBroadcast,  // an input that broadcasts with the others, as in NumPy, and so may widen the result
  kParameter,  // an input that broadcasts to the result
  kSeed,       // a dy: it has the result's shape, or is one number
  kSummable,   // an output that has the result's shape or, marked by sum_to, broadcasts to it
  kGradient,   // it has the shape and the place of an input
  kPlaced,     // the op has checked its shape, and has set its place
  kPerRow      // it has the result's shape without the op's axis, or with 1 there; an input may be one number
};

// The inputs that an output of a formula depends on, with a bit for each.
struct Sources {
  static constexpr std::uint16_t kEveryInput = 0xffff;
  std::uint16_t by_element = kEveryInput;  // along a path without a reduction
  std::uint16_t in_any_way = kEveryInput;
};

struct Operand {
  const char* name;
  Byte* data;
  const Shape& shape;
  const Strides& strides;
  CopyTile copy;
  Marks marks;
  int size;  // of an element, in bytes
  Access access;
  Role role;
  bool is_bfloat16;     // tells the two types of two bytes apart
  unsigned char input;  // of a gradient: the position of its input

  bool has_row_values = role == Role::kPerRow;  // whether the op reads or writes it once for each row
  Sources sources = {};                         // of an output or a dy
  // The alignment sets these.
  int first_axis = 0;           // the axis of the result that its axis 0 lies along
  int missing_axis = kMaxRank;  // an axis of the result that it leaves out, between its own

  [[nodiscard]] ACTMATH_FORCE_INLINE bool skipped() const { return access == Access::kSkip; }
  [[nodiscard]] ACTMATH_FORCE_INLINE bool written() const { return access > Access::kRead; }
  [[nodiscard]] ACTMATH_FORCE_INLINE bool is_rounded_number() const { return marks.origin == Origin::kRoundedNumber; }
  [[nodiscard]] ACTMATH_FORCE_INLINE bool may_widen() const { return role == Role::kBroadcast && !has_row_values; }
  [[nodiscard]] ACTMATH_FORCE_INLINE bool is_marked() const { return marks.has_axis || marks.is_sum; }

  // Its own axis that lies along an axis of the result, or one that is out of range.
  [[nodiscard]] ACTMATH_FORCE_INLINE int own_axis(int axis) const {
    return axis == missing_axis ? -1 : axis - first_axis - (axis > missing_axis ? 1 : 0);
  }
  [[nodiscard]] ACTMATH_FORCE_INLINE Index extent_along(int axis) const {
    const int own = own_axis(axis);
    return static_cast<unsigned>(own) < static_cast<unsigned>(shape.rank()) ? shape[own] : 1;
  }
  // In elements. It is 0 where the operand is broadcast.
  [[nodiscard]] ACTMATH_FORCE_INLINE Index stride_along(int axis) const {
    return extent_along(axis) == 1 || skipped() ? 0 : strides[own_axis(axis)];
  }
};

template <class T>
ACTMATH_CALL_INLINE Operand operand(const char* name, const View<T>& view, Role role = Role::kFull, int input = 0) {
  const Marks& marks = ViewAccess::marks(view);
  const Access access = std::is_const_v<T>                   ? Access::kRead
                        : marks.mode == GradMode::kOverwrite ? Access::kWrite
                        : marks.mode == GradMode::kAdd       ? Access::kAdd
                                                             : Access::kSkip;
  return {name,
          bytes_of(view.data()),
          view.shape(),
          view.strides(),
          &copy_tile<sizeof(T)>,
          marks,
          sizeof(T),
          access,
          role,
          kIsBFloat16<T>,
          static_cast<unsigned char>(input)};
}

// The gradient of the operand at position `input`.
template <class T>
ACTMATH_CALL_INLINE Operand gradient(const char* name, const View<T>& view, int input) {
  return operand(name, view, Role::kGradient, input);
}

// An output of a formula, or its dy.
template <class T>
ACTMATH_CALL_INLINE Operand formula_output(const char* name, const View<T>& view, Role role, Sources sources) {
  Operand output = operand(name, view, role);
  output.sources = sources;
  return output;
}

// In the place of an input that a call does not have.
template <class T>
ACTMATH_CALL_INLINE Operand absent(const View<const T>& empty) {
  Operand none = operand("", empty);
  none.access = Access::kSkip;
  return none;
}

// Other elements of the same operand.
inline Operand restrided(const Operand& a, Byte* data, const Shape& shape, const Strides& strides) {
  return {a.name, data, shape, strides, a.copy, {}, a.size, a.access, Role::kFull, a.is_bfloat16, 0};
}

// The one element of an input of a floating-point type.
inline double value_of_number(const Operand& a) {
  if (a.is_rounded_number()) return unrounded_number(a.data);
  if (a.size == sizeof(double)) return load_scalar<double>(a.data);
  if (a.size == sizeof(float)) return load_scalar<float>(a.data);
  return a.is_bfloat16 ? load_scalar<Eigen::bfloat16>(a.data) : load_scalar<Eigen::half>(a.data);
}

// For a shape that has been checked.
inline Index count_of(const Shape& shape) {
  std::uint64_t count = 1;  // the other extents of an empty shape may be anything
  for (const Index extent : shape) count *= static_cast<std::uint64_t>(extent);
  return static_cast<Index>(count);
}

// The distance in elements from the first to the one with this number, in row-major order.
inline Index offset_of(Index number, const Shape& shape, const Strides& strides) {
  Index offset = 0;
  for (int axis = shape.rank() - 1; number > 0; --axis) {
    offset += number % shape[axis] * strides[axis];
    number /= shape[axis];
  }
  return offset;
}

// The operands that an op hands to the front end: the inputs, then the outputs.
struct Call {
  const char* op;
  Operand* operands;
  int count;
  // The alignment sets these.
  const Shape* result = nullptr;
  int row_axis = -1;  // the axis of an op on rows, counted from the first

  ACTMATH_FORCE_INLINE Operand& operator[](int i) const { return operands[i]; }
  [[nodiscard]] ACTMATH_FORCE_INLINE Operand* begin() const { return operands; }
  [[nodiscard]] ACTMATH_FORCE_INLINE Operand* end() const { return operands + count; }
};

// Whether an output of an aligned call lacks an axis of the result that it could have.
inline bool is_sum(const Call& call, const Operand& a) {
  if (!a.written()) return false;
  const Shape& shape = *call.result;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const bool could_have = !a.has_row_values || axis != call.row_axis;
    if (could_have && shape[axis] != 1 && a.extent_along(axis) == 1) return true;
  }
  return false;
}

inline bool writes_anything(const Call& call) {
  for (const Operand& a : call) {
    if (a.written()) return true;
  }
  return false;
}

// What a kernel must know of an operand, beside its tile.
ACTMATH_FORCE_INLINE void set_mode(Modes& modes, int i, const Operand& a, bool is_constant) {
  modes.constant.insert_if(is_constant && a.access == Access::kRead, i);
  modes.rounded_numbers.insert_if(a.is_rounded_number(), i);
  modes.set_output(i, a.access);
}

ACTMATH_END_DETAIL
