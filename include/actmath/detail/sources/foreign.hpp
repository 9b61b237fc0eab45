// Where the elements of another library's container lie. All have data() and size(), which say nothing of a shape or
// strides, so this asks for those under the names that are in use.
#pragma once

#include <iterator>

#include "../../shape.hpp"
#include "../numbers/utility.hpp"
#include "detect.hpp"

ACTMATH_BEGIN
namespace detail {

// How a view stands for its source.
enum class Form : unsigned char {
  kExact,
  kMayFlatten,  // row-major and contiguous, so it may also stand for one row of all its elements
  kFlattened    // one row of all its elements, since the order of its axes is unknown
};

}  // namespace detail
ACTMATH_END

ACTMATH_BEGIN_DETAIL

struct Foreign {
  Index offset = 0;  // of the first element from data()
  Shape shape;
  Strides strides;
  Form form = Form::kExact;
};

// Defines an overload of `name`, which exists for the types for which the expression does.
#define ACTMATH_ASK(name, choice, ...)                                                                               \
  template <class S>                                                                                                 \
  auto name(const S& s, [[maybe_unused]] unsigned axis, Choice<choice>)->decltype(static_cast<Index>(__VA_ARGS__)) { \
    return static_cast<Index>(__VA_ARGS__);                                                                          \
  }

ACTMATH_ASK(rank_in, 9, s.num_dimensions())
ACTMATH_ASK(rank_in, 8, s.ndim())
ACTMATH_ASK(rank_in, 7, std::size(s.shape()))
ACTMATH_ASK(rank_in, 6, std::size(s.shape))
ACTMATH_ASK(rank_in, 5, std::size(s.sizes()))
ACTMATH_ASK(rank_in, 4, s.rank())
ACTMATH_ASK(rank_in, 3, s.rank + 0)
ACTMATH_ASK(rank_in, 2, s.dim())
ACTMATH_ASK(rank_in, 1, (static_cast<void>(s.rows() * s.cols()), 2))

ACTMATH_ASK(extent_in, 6, s.shape()[axis])
ACTMATH_ASK(extent_in, 5, s.shape(axis))
ACTMATH_ASK(extent_in, 4, s.shape[axis])
ACTMATH_ASK(extent_in, 3, s.sizes()[axis])
ACTMATH_ASK(extent_in, 2, s.extent(axis))
ACTMATH_ASK(extent_in, 1, axis == 0 ? s.rows() : s.cols())

ACTMATH_ASK(stride_in, 5, s.strides()[axis])
ACTMATH_ASK(stride_in, 4, s.strides(axis))
ACTMATH_ASK(stride_in, 3, s.strides[axis])
ACTMATH_ASK(stride_in, 2, s.stride(axis))
ACTMATH_ASK(stride_in, 1, s.stride()[axis])

// A single stride: between the elements of a vector, or between the rows or the columns of a matrix.
ACTMATH_ASK(pitch_in, 5, s.stride() + 0)
ACTMATH_ASK(pitch_in, 4, s.stride + 0)
ACTMATH_ASK(pitch_in, 3, s.step() + 0)
ACTMATH_ASK(pitch_in, 2, s.pitch() + 0)
ACTMATH_ASK(pitch_in, 1, s.spacing() + 0)

// The two families that have an offset both count their strides in elements.
ACTMATH_ASK(offset_in, 2, s.data_offset())
ACTMATH_ASK(offset_in, 1, s.origin() - s.data())
ACTMATH_ASK(base_in, 1, s.index_bases()[axis])

// As in NumPy, a type that tells the size of an item counts its strides in bytes.
ACTMATH_ASK(item_size_in, 2, s.itemsize())
ACTMATH_ASK(item_size_in, 1, s.itemsize + 0)
#undef ACTMATH_ASK

using AnyChoice = Choice<9>;
template <class S>
using RankTest = decltype(rank_in(std::declval<S>(), 0, AnyChoice{}));
template <class S>
using ExtentTest = decltype(extent_in(std::declval<S>(), 0, AnyChoice{}));
template <class S>
using StrideTest = decltype(stride_in(std::declval<S>(), 0, AnyChoice{}));
template <class S>
using PitchTest = decltype(pitch_in(std::declval<S>(), 0, AnyChoice{}));
template <class S>
using OffsetTest = decltype(offset_in(std::declval<S>(), 0, AnyChoice{}));
template <class S>
using BaseTest = decltype(base_in(std::declval<S>(), 0, AnyChoice{}));
template <class S>
using ItemSizeTest = decltype(item_size_in(std::declval<S>(), 0, AnyChoice{}));

template <class S>
inline constexpr bool kHasShape = kDetected<RankTest, S>&& kDetected<ExtentTest, S>;
template <class S>
inline constexpr bool kIsPlainRange = !kHasShape<S> && !kDetected<StrideTest, S> && !kDetected<PitchTest, S>;

inline constexpr const char* kPassAView = "; pass {pointer, shape, strides}";

// Whether the strides are those of contiguous elements in row-major order.
inline bool is_packed(const Shape& shape, const Strides& strides) {
  Index stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; stride *= shape[axis--]) {
    if (shape[axis] > 1 && strides[axis] != stride) return false;
  }
  return true;
}

// Turns the strides that a type of unknown habits reports into elements.
template <class S>
void count_in_elements(const S& s, Foreign& found, Index element_size) {
  bool may_be_bytes = true;
  bool moves = false;
  for (int axis = 0; axis < found.shape.rank(); ++axis) {
    if (found.shape[axis] < 2) continue;
    may_be_bytes = may_be_bytes && found.strides[axis] % element_size == 0;
    moves = moves || found.strides[axis] != 0;
  }
  if constexpr (kDetected<ItemSizeTest, S>) {
    if (!may_be_bytes || item_size_in(s, 0, AnyChoice{}) != element_size) {
      refuse("View", "the strides ", found.strides, ", in bytes, do not fit elements of ", element_size, " bytes");
    }
    for (int axis = 0; axis < found.shape.rank(); ++axis) found.strides[axis] /= element_size;
  } else if (may_be_bytes && moves) {
    refuse("View", "the strides ", found.strides, " could count elements or bytes", kPassAView);
  }
}

template <class S>
Foreign describe(const S& s, Index element_size) {
  const auto size = static_cast<Index>(s.size());
  Foreign found;
  Index count = 1;
  if constexpr (kHasShape<S>) {
    for (unsigned axis = 0; Index{axis} < rank_in(s, 0, AnyChoice{}); ++axis) {
      found.shape.push_back(extent_in(s, axis, AnyChoice{}));
      count *= found.shape[static_cast<int>(axis)];
    }
  } else {
    if constexpr (kDetected<RankTest, S>) {
      if (rank_in(s, 0, AnyChoice{}) != 1) refuse("View", "the container has strides, but no shape", kPassAView);
    }
    found.shape.push_back(count = size);
  }

  const int rank = found.shape.rank();
  if constexpr (kDetected<StrideTest, S>) {
    for (int axis = 0; axis < rank; ++axis) {
      found.strides.push_back(stride_in(s, static_cast<unsigned>(axis), AnyChoice{}));
      if constexpr (kDetected<BaseTest, S>) {
        found.offset += base_in(s, static_cast<unsigned>(axis), AnyChoice{}) * found.strides[axis];
      }
    }
  } else if constexpr (kDetected<PitchTest, S>) {
    const Index pitch = pitch_in(s, 0, AnyChoice{});
    if (rank == 1) found.strides.push_back(pitch);
    if (rank > 1 && pitch != found.shape[rank - 1] && pitch != smaller(found.shape[0], found.shape[rank - 1])) {
      refuse("View", "one stride of ", pitch, " does not tell how shape ", found.shape, " lies", kPassAView);
    }
  }
  if constexpr (kDetected<OffsetTest, S>) found.offset += offset_in(s, 0, AnyChoice{});

  if (found.strides.rank() < rank) {
    if (count != size) refuse("View", "shape ", found.shape, " has no strides, and size() is ", size, kPassAView);
    return {found.offset, size, 1, rank > 1 ? Form::kFlattened : Form::kExact};
  }
  if constexpr (!kDetected<OffsetTest, S>) count_in_elements(s, found, element_size);
  if (rank != 1 && count == size && is_packed(found.shape, found.strides)) found.form = Form::kMayFlatten;
  return found;
}

ACTMATH_END_DETAIL
