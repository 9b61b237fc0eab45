// The operand of every call.
#pragma once

#include "detail/sources.hpp"
#include "shape.hpp"

ACTMATH_BEGIN

/// A pointer, a shape and strides in elements. It owns nothing and allocates nothing. Inputs are View<const T>.
/// The calls that take a view check it.
template <class T>
class View {
  using Verdict = detail::Verdict;

 public:
  /// Row-major and contiguous. `{pointer, length}` has rank 1 and `{pointer, {}}` has rank 0.
  ACTMATH_FORCE_INLINE View(T* data, const Shape& shape) : data_(data), shape_(shape) { pack_strides(true); }

  /// Strides may be negative, and those of an input may be zero.
  ACTMATH_FORCE_INLINE View(T* data, const Shape& shape, const Strides& strides)
      : data_(data), shape_(shape), strides_(strides) {
    if (strides.rank() != shape.rank()) detail::refuse("View", "strides ", strides, " do not fit shape ", shape);
  }

  /// An output can be read.
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  ACTMATH_FORCE_INLINE View(const View<U>& other)
      : data_(other.data()), shape_(other.shape()), strides_(other.strides()) {}

  /// From an Eigen object with direct access, an Eigen tensor, or a contiguous range such as std::vector.
  /// Index (i, j) of the view is index (i, j) of the object. Eigen vectors have rank 1; a fixed 1x1 matrix has rank 2.
  template <class Source, detail::When<Verdict::kFits, T, Source> = 0>
  ACTMATH_FORCE_INLINE View(Source&& source) : data_(source.data()) {
    using S = detail::Bare<Source>;
    if constexpr (detail::kIsDense<S>) {
      if constexpr (S::IsVectorAtCompileTime && S::SizeAtCompileTime != 1) {
        add_axis(source.size(), S::ColsAtCompileTime == 1 ? source.rowStride() : source.colStride());
      } else {
        add_axis(source.rows(), source.rowStride());
        add_axis(source.cols(), source.colStride());
      }
    } else if constexpr (detail::kIsTensor<S>) {
      for (int axis = 0; axis < static_cast<int>(S::NumIndices); ++axis) {
        shape_.push_back(static_cast<Index>(source.dimensions()[static_cast<unsigned>(axis)]));
      }
      pack_strides(static_cast<int>(S::Layout) == Eigen::RowMajor);
    } else {
      add_axis(static_cast<Index>(source.size()), 1);
    }
  }

  // The compiler quotes the line that it refuses, so each of these carries its reason.
  // clang-format off
  template <class Source, detail::When<Verdict::kWrongScalar, T, Source> = 0>
  View(Source&&) = delete;  // actmath: the operand's scalar type is not the op's
  template <class Source, detail::When<Verdict::kConstOutput, T, Source> = 0>
  View(Source&&) = delete;  // actmath: an output must not be const
  template <class Source, detail::When<Verdict::kTemporaryOutput, T, Source> = 0>
  View(Source&&) = delete;  // actmath: an output must not be a temporary that owns its data
  template <class Source, detail::When<Verdict::kNoStorage, T, Source> = 0>
  View(Source&&) = delete;  // actmath: this expression has no storage; use .eval() or the op's operator()
  // clang-format on

  [[nodiscard]] ACTMATH_FORCE_INLINE T* data() const { return data_; }
  [[nodiscard]] ACTMATH_FORCE_INLINE const Shape& shape() const { return shape_; }
  [[nodiscard]] ACTMATH_FORCE_INLINE const Strides& strides() const { return strides_; }
  [[nodiscard]] ACTMATH_FORCE_INLINE int rank() const { return shape_.rank(); }

 private:
  ACTMATH_FORCE_INLINE void add_axis(Index extent, Index stride) {
    shape_.push_back(extent);
    strides_.push_back(stride);
  }

  ACTMATH_FORCE_INLINE void pack_strides(bool row_major) {
    strides_ = shape_;
    std::uint64_t stride = 1;  // unsigned: a count that overflows is for the call to refuse
    for (int step = 0; step < rank(); ++step) {
      const int axis = row_major ? rank() - 1 - step : step;
      strides_[axis] = static_cast<Index>(stride);
      stride *= static_cast<std::uint64_t>(shape_[axis]);
    }
  }

  T* data_;
  Shape shape_;
  Strides strides_;
};

ACTMATH_END
