// The totals of a sum: doubles, which in a sum of doubles are compensated.
#pragma once

#include "../base/compensated.hpp"
#include "../operands/operand.hpp"

ACTMATH_BEGIN_DETAIL

// Consecutive totals, in memory that belongs to someone else.
class Totals {
 public:
  // Each total has a low part `low_parts` further on, unless that is 0.
  Totals(double* high, Index low_parts) : high_(high), low_parts_(low_parts) {}

  [[nodiscard]] Totals from(Index first) const { return {high_ + first, low_parts_}; }

  // Beside an infinite total, the low part is NaN.
  [[nodiscard]] double value(Index i) const {
    return low_parts_ != 0 && is_finite(high_[i]) ? high_[i] + high_[i + low_parts_] : high_[i];
  }

  void clear(Index count) const {
    const auto bytes = static_cast<std::size_t>(count) * sizeof(double);
    std::memset(high_, 0, bytes);
    if (low_parts_ != 0) std::memset(high_ + low_parts_, 0, bytes);
  }

  // Adds to the first total.
  void add(double term) const {
    low_parts_ == 0 ? void(*high_ += term) : add_compensated(*high_, high_[low_parts_], term);
  }

  // Adds to each of `count` totals one of `other`.
  void add(const Totals& other, Index count) const {
    if (low_parts_ == 0) {
      for (Index i = 0; i < count; ++i) high_[i] += other.high_[i];
      return;
    }
    for (Index i = 0; i < count; ++i) {
      add_compensated(high_[i], high_[i + low_parts_], other.high_[i]);
      high_[i + low_parts_] += other.high_[i + other.low_parts_];
    }
  }

  // Leaves one total for each of `runs` runs of `width` totals.
  void add_up_runs(Index runs, Index width) const {
    Index run = 0;
    // Several runs share the loop, which is too short to pay for itself in one.
    for (; low_parts_ == 0 && run + 4 <= runs; run += 4) {
      const double* const p = high_ + run * width;
      double a = p[0], b = p[width], c = p[2 * width], d = p[3 * width];
      for (Index i = 1; i < width; ++i) a += p[i], b += p[width + i], c += p[2 * width + i], d += p[3 * width + i];
      high_[run] = a, high_[run + 1] = b, high_[run + 2] = c, high_[run + 3] = d;
    }
    for (; run < runs; ++run) {
      double high = high_[run * width];
      double low = high_[run * width + low_parts_];
      for (Index i = run * width + 1; i < (run + 1) * width; ++i) {
        low_parts_ == 0 ? void(high += high_[i])
                        : (add_compensated(high, low, high_[i]), void(low += high_[i + low_parts_]));
      }
      high_[run + low_parts_] = low;
      high_[run] = high;
    }
  }

  // Rounds `count` totals into elements of an output, which lie `stride` bytes apart from `to` on.
  void write(const Operand& output, Byte* to, Index stride, Index count) const {
    const bool adds = output.access == Access::kAdd;
    Index i = 0;
    if (output.size == sizeof(float) && stride == sizeof(float) && low_parts_ == 0 && !adds) {
      for (; i + 4 <= count; i += 4) {
        const float four[] = {float(high_[i]), float(high_[i + 1]), float(high_[i + 2]), float(high_[i + 3])};
        std::memcpy(to + i * stride, four, sizeof four);
      }
    }
    for (; i < count; ++i) {
      const double sum = value(i);
      Byte* const element = to + i * stride;
      if (output.size == sizeof(float)) {
        store<float>(element, sum, adds);
      } else if (output.size == sizeof(double)) {
        store<double>(element, sum, adds);
      } else {
        output.is_bfloat16 ? store<Eigen::bfloat16>(element, sum, adds) : store<Eigen::half>(element, sum, adds);
      }
    }
  }

 private:
  template <class S>
  static void store(Byte* element, double sum, bool adds) {
    store_rounded<S>(element, adds ? sum + double{load_scalar<S>(element)} : sum);
  }

  double* high_;
  Index low_parts_;
};

ACTMATH_FORCE_INLINE Totals totals_at(Byte* memory, const SumLayout& layout) {
  return {reinterpret_cast<double*>(memory), layout.low_parts()};
}

// A sum of no terms. Zero has no bits set in any type.
ACTMATH_COLD void write_zeros(const Operand& a) {
  for (Index element = 0; element < count_of(a.shape); ++element) {
    Index offset = 0;
    Index rest = element;
    for (int axis = 0; axis < a.shape.rank(); rest /= a.shape[axis++]) offset += rest % a.shape[axis] * a.strides[axis];
    std::memset(a.data + offset * a.size, 0, static_cast<std::size_t>(a.size));
  }
}

ACTMATH_END_DETAIL
