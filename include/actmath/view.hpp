// The operand of every call.
#pragma once

#include "detail/base/plain_number.hpp"
#include "detail/operands/eigen.hpp"
#include "detail/operands/verdict.hpp"
#include "shape.hpp"

ACTMATH_BEGIN

/// What a call does with an output.
enum class GradMode : unsigned char { kOverwrite, kAdd, kSkip };

namespace detail {

// What a view was made from, where that matters to a call.
enum class Origin : unsigned char { kOther, kEigenColumn, kEigenMatrix, kCopiedNumber, kRoundedNumber };

// What a view tells a call beside where its elements lie. `add_to`, `skip`, `along` and `sum_to` set these.
struct Marks {
  GradMode mode = GradMode::kOverwrite;
  bool has_axis = false;
  bool is_sum = false;
  Origin origin = Origin::kOther;
  int axis = 0;
};

struct ViewAccess;

}  // namespace detail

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
    if (shape.rank() == 2) {
      add_axis(shape[0], shape[1]);
      add_axis(shape[1], 1);
      return;
    }
    for (const Index extent : shape) shape_.push_back(extent);
    pack_strides(true);
  }

  /// Strides may be negative, and those of an input may be zero.
  ACTMATH_FORCE_INLINE View(T* data, const Shape& shape, const Strides& strides) : data_(data) {
    if (strides.rank() != shape.rank()) detail::refuse("View", "strides ", strides, " do not fit shape ", shape);
    add_axes(shape, strides);
  }

  /// An output can be read.
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  ACTMATH_FORCE_INLINE View(const View<U>& other) : data_(other.data()), marks_(other.marks_) {
    add_axes(other.shape(), other.strides());
    marks_.mode = GradMode::kOverwrite;
  }

  /// From an Eigen object with direct access, an Eigen tensor, a range of neighbours such as std::vector, a C array, a
  /// type with ViewTraits, or a number. Index (i, j) of the view is index (i, j) of the object. Eigen vectors have rank
  /// 1, a fixed 1x1 matrix has rank 2, and a number has rank 0.
  template <class Source, detail::When<Verdict::kFits, T, Source> = 0>
  ACTMATH_FORCE_INLINE View(Source&& source) {
    using S = detail::Bare<Source>;
    using Kind = detail::SourceKind;
    constexpr Kind kKind = detail::kind_of<S>();
    constexpr Index kSize = sizeof(T);
    if constexpr (kKind == Kind::kDense) {
      const detail::Grid grid = detail::EigenGrid::of(source);
      data_ = reinterpret_cast<T*>(const_cast<char*>(grid.first));
      if constexpr (S::IsVectorAtCompileTime && S::SizeAtCompileTime != 1) {
        add_axis(source.size(), (S::ColsAtCompileTime == 1 ? grid.down : grid.across) / kSize);
        if (S::ColsAtCompileTime == 1) marks_.origin = detail::Origin::kEigenColumn;
      } else {
        add_axis(source.rows(), grid.down / kSize);
        add_axis(source.cols(), grid.across / kSize);
        marks_.origin = detail::Origin::kEigenMatrix;
      }
    } else if constexpr (kKind == Kind::kTensor) {
      data_ = source.data();
      for (int axis = 0; axis < static_cast<int>(S::NumIndices); ++axis) {
        shape_.push_back(static_cast<Index>(source.dimensions()[static_cast<unsigned>(axis)]));
      }
      pack_strides(static_cast<int>(S::Layout) == Eigen::RowMajor);
    } else if constexpr (kKind == Kind::kRange) {
      data_ = source.data();
      add_axis(static_cast<Index>(source.size()), 1);
      if (!detail::has_neighbours(source)) {
        detail::refuse("View", "the elements of this range do not follow each other from data() on; ",
                       "pass {pointer, shape, strides}, or specialise ViewTraits");
      }
    } else if constexpr (kKind == Kind::kArray) {
      data_ = reinterpret_cast<detail::ElementOf<Source>*>(&source);
      add_axes_of_array<S>();
    } else if constexpr (kKind == Kind::kUntyped) {
      *this = ViewTraits<S>::template view<T>(source);
    } else if constexpr (kKind == Kind::kTraits) {
      constexpr bool kAsConst = std::is_const_v<T> && detail::kDetected<detail::TraitsView, const S>;
      *this = ViewTraits<S>::view(static_cast<std::conditional_t<kAsConst, const S&, Source&>>(source));
    } else if constexpr (std::is_same_v<const S, const T> && std::is_lvalue_reference_v<Source>) {
      data_ = &source;
    } else {
      copy_number(source);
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
  template <class Source, detail::When<Verdict::kUnknownLayout, T, Source> = 0>
  View(Source&&) = delete;  // actmath: the layout of this type is unknown; specialise ViewTraits, or pass {pointer, shape, strides}
  // clang-format on

  [[nodiscard]] ACTMATH_FORCE_INLINE T* data() const {
    if constexpr (std::is_const_v<T>) {
      if (marks_.origin >= detail::Origin::kCopiedNumber) return reinterpret_cast<T*>(number_.element);
    }
    return data_;
  }
  [[nodiscard]] ACTMATH_FORCE_INLINE const Shape& shape() const { return shape_; }
  [[nodiscard]] ACTMATH_FORCE_INLINE const Strides& strides() const { return strides_; }
  [[nodiscard]] ACTMATH_FORCE_INLINE int rank() const { return shape_.rank(); }

 private:
  template <class>
  friend class View;
  friend detail::ViewAccess;

  // A temporary, or a number of another type, may not outlive the view.
  template <class Number>
  ACTMATH_FORCE_INLINE void copy_number(const Number& number) {
    if constexpr (std::is_same_v<const Number, T>) {
      marks_.origin = detail::Origin::kCopiedNumber;
      std::memcpy(number_.element, &number, sizeof number);
    } else {
      marks_.origin = detail::Origin::kRoundedNumber;
      number_.unrounded = static_cast<double>(number);
      detail::store_rounded<detail::StorageOf<T>>(number_.element, number_.unrounded);
    }
  }

  ACTMATH_FORCE_INLINE void add_axis(Index extent, Index stride) {
    shape_.push_back(extent);
    strides_.push_back(stride);
  }

  template <class Array>
  ACTMATH_FORCE_INLINE void add_axes_of_array() {
    using Part = std::remove_extent_t<Array>;
    constexpr Index kPartBytes = sizeof(Part);
    add_axis(std::extent_v<Array>, kPartBytes / Index{sizeof(T)});
    if constexpr (std::is_array_v<Part>) add_axes_of_array<Part>();
  }

  // A copy of whole shapes would wait for the stores that have just made them.
  ACTMATH_FORCE_INLINE void add_axes(const Shape& shape, const Strides& strides) {
    shape_.rank_ = strides_.rank_ = shape.rank();
    const auto copy = [&](int axis) ACTMATH_ALWAYS_INLINE {
      shape_[axis] = shape[axis];
      strides_[axis] = strides[axis];
    };
    copy(0);
    copy(1);
    for (int axis = 2; axis < shape.rank(); ++axis) copy(axis);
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

  union {
    T* data_ = nullptr;
    detail::PlainNumber number_;
  };
  Shape shape_{Shape::RankZero{}};
  Strides strides_{Shape::RankZero{}};
  detail::Marks marks_;
};

namespace detail {

struct ViewAccess {
  template <class AnyView>
  static ACTMATH_FORCE_INLINE auto& marks(AnyView& view) {
    return view.marks_;
  }
};

// An operand with marks, which becomes a View where the call says what its elements are. `Source` is a reference,
// unless the operand was a temporary.
template <class Source>
struct Marked {
  Source source;
  Marks added;

  template <class T>
  ACTMATH_FORCE_INLINE operator View<T>() const {
    View<T> view = static_cast<Source&&>(const_cast<Marked*>(this)->source);
    Marks& marks = ViewAccess::marks(view);
    if (added.mode == GradMode::kAdd) marks.mode = added.mode;
    if (added.has_axis) marks.axis = added.axis;
    if (added.has_axis) marks.has_axis = true;
    if (added.is_sum) marks.is_sum = true;
    return view;
  }
};

}  // namespace detail

ACTMATH_END
