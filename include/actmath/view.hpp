// The operand of every call.
#pragma once

#include "detail/sources/eigen.hpp"
#include "detail/sources/foreign.hpp"
#include "detail/sources/verdict.hpp"
#include "shape.hpp"

ACTMATH_BEGIN

namespace detail {
struct ViewAccess;
}

/// A pointer, a shape and strides in elements. It owns nothing and allocates nothing. Inputs are View<const T>.
/// The calls that take a view check it.
template <class T>
class View {
  using Verdict = detail::Verdict;

 public:
  /// Row-major and contiguous. `{pointer, length}` has rank 1 and `{pointer, {}}` has rank 0.
  ACTMATH_FORCE_INLINE View(T* data, const Shape& shape) : data_(data) {
    if (shape.rank() == 1) {
      add_axis(shape[0], 1);
      return;
    }
    for (const Index extent : shape) shape_.push_back(extent);  // a whole copy would wait for the stores that made it
    pack_strides(true);
  }

  /// Strides may be negative, and those of an input may be zero.
  ACTMATH_FORCE_INLINE View(T* data, const Shape& shape, const Strides& strides)
      : data_(data), shape_(shape), strides_(strides) {
    if (strides.rank() != shape.rank()) detail::refuse("View", "strides ", strides, " do not fit shape ", shape);
  }

  /// An output can be read.
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  ACTMATH_FORCE_INLINE View(const View<U>& other)
      : data_(other.data()), shape_(other.shape()), strides_(other.strides()), form_(other.form_) {}

  /// From an Eigen object with direct access, an Eigen tensor, a contiguous range such as std::vector, or a
  /// container with data(), size(), a shape and strides.
  /// Index (i, j) of the view is index (i, j) of the object. Eigen vectors have rank 1; a fixed 1x1 matrix has rank 2.
  template <class Source, detail::When<Verdict::kFits, T, Source> = 0>
  ACTMATH_FORCE_INLINE View(Source&& source) {
    using S = detail::Bare<Source>;
    constexpr Index kSize = sizeof(T);
    if constexpr (detail::kIsDense<S>) {
      const detail::Grid grid = detail::EigenGrid::of(source);
      data_ = reinterpret_cast<T*>(const_cast<char*>(grid.first));
      if constexpr (S::IsVectorAtCompileTime && S::SizeAtCompileTime != 1) {
        add_axis(source.size(), (S::ColsAtCompileTime == 1 ? grid.down : grid.across) / kSize);
      } else {
        add_axis(source.rows(), grid.down / kSize);
        add_axis(source.cols(), grid.across / kSize);
      }
    } else if constexpr (detail::kIsTensor<S>) {
      data_ = source.data();
      for (int axis = 0; axis < static_cast<int>(S::NumIndices); ++axis) {
        shape_.push_back(static_cast<Index>(source.dimensions()[static_cast<unsigned>(axis)]));
      }
      pack_strides(static_cast<int>(S::Layout) == Eigen::RowMajor);
    } else if constexpr (detail::kIsPlainRange<S>) {
      data_ = source.data();
      add_axis(static_cast<Index>(source.size()), 1);
    } else {
      const detail::Foreign found = detail::describe(source, kSize);
      data_ = source.data() + found.offset;
      shape_ = found.shape;
      strides_ = found.strides;
      form_ = found.form;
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

 protected:
  bool adds_ = false;  // kept here, so that `add_to` holds where a call takes a plain View

 private:
  template <class>
  friend class View;
  friend detail::ViewAccess;

  ACTMATH_FORCE_INLINE void add_axis(Index extent, Index stride) {
    shape_.push_back(extent);
    strides_.push_back(stride);
  }

  ACTMATH_FORCE_INLINE void pack_strides(bool row_major) {
    for (int axis = 0; axis < rank(); ++axis) strides_.push_back(0);
    std::uint64_t stride = 1;  // unsigned: a count that overflows is for the call to refuse
    for (int step = 0; step < rank(); ++step) {
      const int axis = row_major ? rank() - 1 - step : step;
      strides_[axis] = static_cast<Index>(stride);
      stride *= static_cast<std::uint64_t>(shape_[axis]);
    }
  }

  T* data_;
  Shape shape_{Shape::Cleared{}};
  Strides strides_{Shape::Cleared{}};
  detail::Form form_ = detail::Form::kExact;
};

namespace detail {

// What the calls know of a view beyond its public face.
struct ViewAccess {
  template <class T>
  static ACTMATH_FORCE_INLINE bool adds(const View<T>& view) {
    return view.adds_;
  }
  template <class T>
  static ACTMATH_FORCE_INLINE Form form(const View<T>& view) {
    return view.form_;
  }

  // A View or a Grad, as one row if its form allows that.
  template <class Tensor>
  static ACTMATH_FORCE_INLINE Tensor flattened(Tensor view) {
    if (view.form_ != Form::kMayFlatten) return view;
    Index count = 1;
    for (const Index extent : view.shape_) count *= extent;
    view.shape_ = count;
    view.strides_ = 1;
    view.form_ = Form::kFlattened;
    return view;
  }
};

}  // namespace detail

ACTMATH_END
