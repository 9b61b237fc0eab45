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
  template <class W>
  using Swept = Results<W, Sweep::kOutputs + Sweep::kFound>;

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

  // What the sweep makes of a vector W at element j, with what the outputs are added to. Unless all lanes are within
  // the mask's range, `range()` gives those that are.
  template <class W, class SweepOfW, class Range>
  [[nodiscard]] ACTMATH_INLINE Swept<W> visit(const SweepOfW& sweep, Index j, [[maybe_unused]] bool in_range,
                                              [[maybe_unused]] const Range& range) const {
    W inputs[larger(kInputs, 1)] = {load<W>(kIn, j)...};
    [[maybe_unused]] const bool masks = kMasked && (!in_range || has_keep());
    [[maybe_unused]] typename W::Mask kept;
    if constexpr (kMasked) {
      kept = W(0) < 1;
      if (masks) {
        kept = in_range ? load<W>(kKeep, j) > 0 : has_keep() ? range() & (load<W>(kKeep, j) > 0) : range();
        ((inputs[kIn] = select(kept, inputs[kIn], masked_[kIn])), ...);
      }
    }
    Swept<W> results = sweep(inputs);
    if constexpr (kMasked && Sweep::kMaskedIsZero) {
      if (masks) ((results.of[kOut] = only_where(kept, results.of[kOut])), ...);
    }
    add_outputs(j, results.of);
    return results;
  }

  template <class W>
  ACTMATH_INLINE void store([[maybe_unused]] Index j, [[maybe_unused]] const W* outputs) const {
    (outputs[kOut].store(address(kInputs + kOut, j)), ...);
  }

  // Across rows whose elements lie pages apart, the CPU does not foresee the next rows by itself.
  ACTMATH_INLINE void prefetch_next_rows([[maybe_unused]] Index j) const {
    (prefetch(address(kIn, j), 64), ...), (prefetch(address(kInputs + kOut, j), 64), ...);
  }

  // Asks for the first output a page ahead. Stores leave the CPU in order, so one that waits for memory holds up those
  // to the other outputs.
  ACTMATH_INLINE void prefetch_output([[maybe_unused]] Index j) const {
    if constexpr (Sweep::kOutputs > 1) prefetch(address(kInputs, j), 4096), prefetch(address(kInputs, j), 4096 + 64);
  }

  // Writes the vectors from element j up to `end`, which are masked in all lanes.
  ACTMATH_INLINE void fill(const Sweep& sweep, Index j, Index end) const {
    if constexpr (kMasked && Sweep::kWritesMasked) {
      if (j >= end) return;
      Swept<V> masked{{(static_cast<void>(kOut), V(0))...}};
      if constexpr (!Sweep::kMaskedIsZero) {
        V inputs[] = {masked_[kIn]...};
        masked = sweep(inputs);
      }
      for (; j < end; j += kAcross ? 1 : V::kLanes) {
        Swept<V> results = masked;
        add_outputs(j, results.of), store(j, results.of);
      }
    }
  }

 private:
  [[nodiscard]] ACTMATH_INLINE bool has_keep() const { return kMasked && data_[kKeep] != nullptr; }

  ACTMATH_INLINE void take(int k, const Strip<T>& strip, Index row) {
    data_[k] = strip.data + row * strip.row_stride;
    row_strides_[k] = strip.row_stride, element_strides_[k] = strip.element_stride;
  }

  [[nodiscard]] ACTMATH_INLINE T* address(int k, Index j) const {
    return data_[k] + (kAcross ? j * element_strides_[k] : j);
  }

  template <class W>
  [[nodiscard]] ACTMATH_INLINE W load(int k, Index j) const {
    if (kAcross && Sweep::kBroadcasts && row_strides_[k] == 0) return *address(k, j);
    return W::load(address(k, j));
  }

  template <class W>
  ACTMATH_INLINE void add_outputs([[maybe_unused]] Index j, [[maybe_unused]] W* outputs) const {
    if (ACTMATH_LIKELY(added_ == 0)) return;
    (((added_ >> kOut & 1U) != 0 ? void(outputs[kOut] = W::load(address(kInputs + kOut, j)) + outputs[kOut]) : void()),
     ...);
  }

  T* data_[kKeep + 1];
  Index row_strides_[kKeep + 1], element_strides_[kKeep + 1];
  T masked_[kInputs + 1];
  unsigned added_ = 0;
};

ACTMATH_END_DETAIL
