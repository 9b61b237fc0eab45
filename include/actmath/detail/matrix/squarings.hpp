// Repeated squaring, and its derivative, on one chunk of the batch.
//
// The gradient of X^n is the derivative of A^n at A = X^T in the direction dY. So the backward pass carries a tangent
// D beside each power P, through (P, D)(Q, E) = (P Q, P E + D Q). That takes three products a step and six matrices
// of scratch for any n, and divides by nothing, so singular and defective matrices are no special case.
#pragma once

#include "lanes.hpp"

ACTMATH_BEGIN_DETAIL

// What a call asks for, with |n| > 1 or n = -1. All batches are seen as they are packed.
struct PowerCall {
  std::int64_t n;
  Batch x;
  Batch result;     // y or dx
  const Batch* dy;  // null in the forward pass
  bool accumulates;
  bool transposed;  // whether a forward pass runs on the transposes

  [[nodiscard]] Exponent exponent() const { return Exponent::of(n); }
  [[nodiscard]] Index scratch_matrices() const { return dy != nullptr ? kMostScratchMatrices : 3; }

  static constexpr Index kMostScratchMatrices = 6;
};

// `Form` is InLanes or AlongRows.
template <class T, class Form>
class Squarings {
 public:
  Squarings(const PowerCall& call, const MatrixKernels<T>& kernels, const Form& form, T* scratch)
      : call_(call), kernels_(kernels), form_(form), exponent_(call.exponent()) {
    for (int i = 0; i < 3; ++i) {
      power_[i] = scratch + i * form.packed_size();
      tangent_[i] = call.dy != nullptr ? scratch + (3 + i) * form.packed_size() : nullptr;
    }
  }

  // Returns the first singular matrix of the chunk, or -1.
  Index run(Index first, Index count) {
    if (call_.n > 0 && call_.dy == nullptr && !call_.accumulates && raise_directly(first, count)) return -1;
    form_.pack(power_[0], call_.x, first, count);
    const Index singular = call_.n < 0 ? form_.invert(power_[0], power_[1], power_[2], count) : -1;
    if (call_.dy != nullptr) {
      form_.pack(tangent_[0], *call_.dy, first, count);
      if (call_.n < 0) {  // the inverse A moves by -A dY A; the sign waits until the end
        form_.multiply(tangent_[1], power_[0], tangent_[0], false);
        form_.multiply(tangent_[0], tangent_[1], power_[0], false);
      }
    }
    const int at = square_repeatedly(nullptr);
    T* const result = call_.dy != nullptr ? tangent_[at] : power_[at];
    const bool negates = call_.dy != nullptr && call_.n < 0;
    if (negates || call_.accumulates) {
      T* const before = power_[at == 0 ? 1 : 0];
      if (call_.accumulates) form_.pack(before, call_.result, first, count);
      kernels_.combine(result, negates ? -1 : 1, call_.accumulates ? before : nullptr, form_.packed_size());
    }
    form_.unpack(result, call_.result, first, count);
    return singular;
  }

 private:
  // Takes a positive power straight from x to y if they lie suitably, and returns whether it did.
  bool raise_directly(Index first, Index count) {
    if constexpr (std::is_same_v<Form, InLanes<T>>) {
      if (form_.raise_directly(call_.x, call_.result, call_.transposed, first, count, exponent_)) return true;
    }
    T* x = form_.unpacked(call_.x, first, count);
    T* const y = form_.unpacked(call_.result, first, count);
    if (x == nullptr || y == nullptr || x == y) return false;
    swap_values(power_[0], x);
    square_repeatedly(y);
    swap_values(power_[0], x);
    return true;
  }

  // Returns the slot of the result. With a `y`, the matrices are unpacked, and the result goes there instead.
  int square_repeatedly(T* y) {
    int at = 0;
    for (int bit = exponent_.top_bit - 1; bit >= 0; --bit) {
      const bool odd = (exponent_.bits >> bit & 1U) != 0;
      at = next_power(at, at, bit == 0 && !odd, y);
      if (odd) at = next_power(at, 0, bit == 0, y);
    }
    return at;
  }

  // Multiplies two of the three slots into a free one, which it returns. Slot 0 keeps the base.
  int next_power(int left, int right, bool last, T* y) {
    const int to = left == 1 ? 2 : 1;
    if (call_.transposed) swap_values(left, right);  // the same sums as without the transposition
    if (y != nullptr) {
      form_.multiply_unpacked(last ? y : power_[to], power_[left], power_[right]);
    } else if (call_.dy == nullptr || !last) {
      form_.multiply(power_[to], power_[left], power_[right], false);
    }
    if (call_.dy != nullptr) {
      form_.multiply(tangent_[to], power_[left], tangent_[right], false);
      form_.multiply(tangent_[to], tangent_[left], power_[right], true);
    }
    return to;
  }

  const PowerCall& call_;
  const MatrixKernels<T>& kernels_;
  const Form& form_;
  Exponent exponent_;
  T* power_[3];
  T* tangent_[3];
};

ACTMATH_END_DETAIL
