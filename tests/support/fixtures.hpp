// What the unit tests share.
#pragma once

#include <gtest/gtest.h>

#include <cfenv>
#include <numeric>

#include "numbers.hpp"

namespace test {

using Floats = std::vector<float>;
using AllTypes = testing::Types<float, double, Eigen::half, Eigen::bfloat16>;
using WideTypes = testing::Types<float, double>;
using NarrowTypes = testing::Types<Eigen::half, Eigen::bfloat16>;
using TypesOnRows = std::conditional_t<kBrief, testing::Types<float, double, Eigen::bfloat16>, AllTypes>;
using TypesWithEveryOp = std::conditional_t<kBrief, WideTypes, AllTypes>;

// For a test that needs a reference in a wider type.
#define SKIP_WITHOUT_WIDER_TYPE(T) \
  if (!kHasWider<T>) GTEST_SKIP() << "this platform has no wider type"

// How often operator new has been called.
std::size_t allocations();

template <class T>
testing::AssertionResult same_bits(const std::vector<T>& got, const std::vector<T>& want) {
  if (got.size() != want.size()) return testing::AssertionFailure() << got.size() << " elements, not " << want.size();
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (bits_of(got[i]) == bits_of(want[i])) continue;
    return testing::AssertionFailure() << "element " << i << " is " << static_cast<double>(got[i]) << ", not "
                                       << static_cast<double>(want[i]);
  }
  return testing::AssertionSuccess();
}

template <class Call>
testing::AssertionResult refuses(const Call& call, std::initializer_list<const char*> phrases) {
  try {
    call();
  } catch (const actmath::Error& error) {
    for (const char* phrase : phrases) {
      if (std::strstr(error.what(), phrase) == nullptr) {
        return testing::AssertionFailure() << '"' << error.what() << "\" lacks \"" << phrase << '"';
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was refused";
}

// Clang takes the flags for unobserved, and WebAssembly has none.
#ifdef __clang__
inline constexpr bool kKeepsFlags = false;
inline constexpr int kTrapped = 0, kUnderflow = 0;
#else
inline constexpr bool kKeepsFlags = true;
inline constexpr int kTrapped = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW, kUnderflow = FE_UNDERFLOW;
#endif

// Those of `flags` that the call raises.
template <class Call>
int raised(int flags, const Call& call) {
  std::feclearexcept(FE_ALL_EXCEPT);
  call();
  return std::fetestexcept(flags);
}

// An executor that runs the pieces last to first, and counts them.
struct Backwards {
  Index pieces = 0;

  void operator()(Index count, actmath::Task task) {
    pieces += count;
    while (count > 0) task(--count);
  }
};

// The offset of the element with row-major number `index`.
inline Index offset_of(Index index, const Shape& shape, const actmath::Strides& strides) {
  Index offset = 0;
  for (int axis = shape.rank() - 1; axis >= 0; index /= shape[axis--]) offset += index % shape[axis] * strides[axis];
  return offset;
}

// Values, given in row-major order, in memory of their own.
template <class T>
class Tensor {
 public:
  // With `random`, the axes lie in any order, with gaps and reversals.
  Tensor(const Shape& shape, const std::vector<T>& values, Random* random = nullptr) : shape_(shape), strides_(shape) {
    std::vector<int> order(static_cast<std::size_t>(shape.rank()));
    std::iota(order.rbegin(), order.rend(), 0);
    const int style = random != nullptr ? random->below(4) : 0;
    if (style == 1) std::reverse(order.begin(), order.end());
    for (int i = 1; style == 3 && i < shape.rank(); ++i)
      std::iter_swap(order.begin() + i, order.begin() + random->below(i + 1));
    Index size = style == 3 ? 1 + random->below(2) : 1;
    for (const int axis : order) {
      const bool reversed = style == 3 && random->below(4) == 0 && shape[axis] > 0;
      strides_[axis] = reversed ? -size : size;
      start_ += reversed ? size * (shape[axis] - 1) : 0;
      size = size * std::max<Index>(shape[axis], 1) + (style >= 2 ? random->below(3) : 0);
    }
    memory_.assign(static_cast<std::size_t>(size), gap());
    for (Index i = 0; i < count_of(shape); ++i) memory_[at(i)] = values[static_cast<std::size_t>(i) % values.size()];
  }

  // An input whose axes step through the same memory, as sliding windows do. Most steps are powers of two, since calls
  // are cut there.
  static Tensor of_windows(const Shape& shape, Random& random) {
    Tensor windows(shape, {gap()});
    Index size = 1;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      windows.strides_[axis] =
          random.below(2) == 0 ? random.below(3) : Index{1} << random.below(shape[axis] < 50 ? 9 : 2);
      size += std::max<Index>(shape[axis] - 1, 0) * windows.strides_[axis];
    }
    windows.memory_ = random.mixed<T>(size, false, 0);
    return windows;
  }

  View<T> view() { return {memory_.data() + start_, shape_, strides_}; }

  // Also checks that the gaps are as they were.
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> rest = memory_;
    for (Index i = 0; i < count_of(shape_); ++i) rest[at(i)] = gap();
    EXPECT_TRUE(same_bits(rest, std::vector<T>(rest.size(), gap()))) << "a gap was written";
    return elements();
  }

  [[nodiscard]] std::vector<T> elements() const {
    std::vector<T> found;
    for (Index i = 0; i < count_of(shape_); ++i) found.push_back(memory_[at(i)]);
    return found;
  }

 private:
  static T gap() { return to<T>(-77); }
  [[nodiscard]] std::size_t at(Index i) const {
    return static_cast<std::size_t>(start_ + offset_of(i, shape_, strides_));
  }

  Shape shape_;
  actmath::Strides strides_;
  Index start_ = 0;
  std::vector<T> memory_;
};

// The results of both passes on contiguous operands.
template <class T>
struct Outputs {
  std::vector<T> y, dx, dw;

  Outputs(const Op<T>& op, const std::vector<T>& x, const std::vector<T>& w, const std::vector<T>& dy)
      : y(x.size()), dx(x.size()), dw(w.size(), T(0)) {
    op.forward(x, w, y, {});
    op.backward(x, w, dy, dx, dw, {});
  }
};

// One input, repeated so that it meets both a whole block and a tail, with dy = 1.
template <class T>
Exact<double> at_point(const Op<T>& op, double x, double w = 1) {
  constexpr std::size_t kCount = 67;
  const Outputs<T> out(op, std::vector<T>(kCount, to<T>(x)), std::vector<T>(kCount, to<T>(w)),
                       std::vector<T>(kCount, T(1)));
  for (const auto* values : {&out.y, &out.dx, &out.dw})
    EXPECT_TRUE(same_bits(*values, std::vector<T>(kCount, values->back())));
  return {static_cast<double>(out.y[0]), static_cast<double>(out.dx[0]), static_cast<double>(out.dw[0])};
}

// Checks both passes against the op's definition and bounds, with dy = 1.
template <class T>
testing::AssertionResult within_bounds(const Op<T>& op, const std::vector<T>& x, const std::vector<T>& w) {
  const Outputs<T> out(op, x, w, std::vector<T>(x.size(), T(1)));
  std::vector<T> ddx(x.size());
  if (op.second_backward) op.second_backward(x, std::vector<T>(x.size(), T(1)), ddx);
  const Bounds bounds = sizeof(T) == 2 ? Bounds{1, 1} : op.bounds;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto want = op.exact(static_cast<double>(x[i]), static_cast<double>(w[i]));
    const double errors[] = {ulp_error(out.y[i], want.y), ulp_error(out.dx[i], want.dx),
                             op.has_w()           ? ulp_error(out.dw[i], want.dw)
                             : op.second_backward ? ulp_error(ddx[i], want.ddx)
                                                  : 0};
    if (errors[0] <= bounds.value && errors[1] <= bounds.derivative &&
        errors[2] <= (op.has_w() ? bounds.derivative : bounds.second_derivative))
      continue;
    return testing::AssertionFailure() << op.name << " at " << static_cast<double>(x[i]) << ", "
                                       << static_cast<double>(w[i]) << " is off by " << errors[0] << ", " << errors[1]
                                       << ", " << errors[2] << " ULP";
  }
  return testing::AssertionSuccess();
}

}  // namespace test
