// The operands of a sweep for one row, or for the rows that fill one vector, and what a mask does to them.
#pragma once

#include "chains.hpp"

ACTMATH_BEGIN_DETAIL

template <class V, class Sweep, bool kMasked, bool kAcross, class Inputs = MakeIndices<Sweep::kInputs>,
          class Outputs = MakeIndices<Sweep::kOutputs>>
class Lines;

template <class V, class Sweep, bool kMasked, bool kAcross, int... kIn, int... kOut>
class Lines<V, Sweep, kMasked, kAcross, Indices<kIn...>, Indices<kOut...>> {
  using T = typename V::Lane;
  static constexpr int kInputs = Sweep::kInputs, kKeep = kInputs + Sweep::kOutputs;

 public:
  using Swept = Results<V, Sweep::kOutputs + Sweep::kFound>;

  // `strips` are the inputs, then the outputs. They are copied, so that stores cannot alias them.
  ACTMATH_INLINE Lines(const Strip<T>* const* strips, [[maybe_unused]] const Strip<T>* keep, Index row) {
    (take(kIn, *strips[kIn], row), ...), (take(kInputs + kOut, *strips[kInputs + kOut], row), ...);
    ((added_ |= (strips[kInputs + kOut]->adds ? 1U : 0U) << kOut), ...);
    if constexpr (kMasked) {
      ((masked_[kIn] = strips[kIn]->masked), ...);
      take(kKeep, keep != nullptr ? *keep : Strip<T>{}, row);
    }
  }

  ACTMATH_INLINE void move_to_next_row() {
    ((data_[kIn] += row_strides_[kIn]), ...), ((data_[kInputs + kOut] += row_strides_[kInputs + kOut]), ...);
    if constexpr (kMasked) data_[kKeep] += row_strides_[kKeep];
  }

  [[nodiscard]] ACTMATH_INLINE bool has_keep() const { return kMasked && data_[kKeep] != nullptr; }

  // What the sweep makes of the vector at element j, with what the outputs are added to. Unless all lanes are within
  // the mask's range, `range()` gives those that are. `masks` must hold where they are not, or where there is a keep.
  template <class Range>
  [[nodiscard]] ACTMATH_INLINE Swept visit(const Sweep& sweep, Index j, [[maybe_unused]] bool masks,
                                           [[maybe_unused]] bool in_range, [[maybe_unused]] const Range& range) const {
    V inputs[larger(kInputs, 1)] = {load(kIn, j)...};
    [[maybe_unused]] typename V::Mask kept;
    if constexpr (kMasked) {
      kept = V(0) < 1;
      if (masks) {
        kept = in_range ? load(kKeep, j) > 0 : has_keep() ? range() & (load(kKeep, j) > 0) : range();
        ((inputs[kIn] = select(kept, inputs[kIn], masked_[kIn])), ...);
      }
    }
    Swept results = sweep(inputs);
    if constexpr (kMasked && Sweep::kMaskedIsZero) {
      if (masks) ((results.of[kOut] = only_where(kept, results.of[kOut])), ...);
    }
    add_outputs(j, results);
    return results;
  }

  ACTMATH_INLINE void store([[maybe_unused]] Index j, [[maybe_unused]] const Swept& results) const {
    (results.of[kOut].store(address(kInputs + kOut, j)), ...);
  }

  // Writes the vectors from element j up to `end`, which are masked in all lanes.
  ACTMATH_INLINE void fill(const Sweep& sweep, Index j, Index end) const {
    if constexpr (kMasked && Sweep::kWritesMasked) {
      if (j >= end) return;
      Swept masked{{(static_cast<void>(kOut), V(0))...}};
      if constexpr (!Sweep::kMaskedIsZero) {
        V inputs[] = {masked_[kIn]...};
        masked = sweep(inputs);
      }
      for (; j < end; j += kAcross ? 1 : V::kLanes) {
        Swept results = masked;
        add_outputs(j, results), store(j, results);
      }
    }
  }

 private:
  ACTMATH_INLINE void take(int k, const Strip<T>& strip, Index row) {
    data_[k] = strip.data + row * strip.row_stride;
    row_strides_[k] = strip.row_stride, element_strides_[k] = strip.element_stride;
  }

  [[nodiscard]] ACTMATH_INLINE T* address(int k, Index j) const { return data_[k] + (kAcross ? j * element_strides_[k] : j); }

  [[nodiscard]] ACTMATH_INLINE V load(int k, Index j) const {
    if (kAcross && Sweep::kBroadcasts && row_strides_[k] == 0) return *address(k, j);
    return V::load(address(k, j));
  }

  ACTMATH_INLINE void add_outputs([[maybe_unused]] Index j, [[maybe_unused]] Swept& results) const {
    (((added_ >> kOut & 1U) != 0 ? void(results.of[kOut] = V::load(address(kInputs + kOut, j)) + results.of[kOut]) : void()), ...);
  }

  T* data_[kKeep + 1];
  Index row_strides_[kKeep + 1], element_strides_[kKeep + 1];
  T masked_[kInputs + 1];
  unsigned added_ = 0;
};

ACTMATH_END_DETAIL
