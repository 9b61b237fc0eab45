// The outputs of a call on rows that are sums. One that is summed along the rows is first a statistic of each row. One
// that is summed over the rows has totals, to which each slice of the rows adds on its own.
#pragma once

#include <memory>

#include "rows.hpp"
#include "totals.hpp"

ACTMATH_BEGIN_DETAIL

// Lays out the sums of a job. A set of totals holds those of every output that is summed over the rows, densely and
// with the op's axis innermost. Beside each total lies a partial sum in T.
template <class T>
class RowSums {
  static constexpr Index kSize = sizeof(T), kTotalBytes = 2 * kSize;

 public:
  explicit RowSums(const RowJob<T>& given) : given_(given), job_(given) {
    job_.operands = operands_, job_.converters = converters_;
    for (int i = 0; i < given.count; ++i) {
      const Operand& a = given.operands[i];
      const bool over_rows = a.written() && is_summed_over_rows(a);
      const bool along_rows = a.written() && a.role != Role::kPerRow && is_summed(a, given.axis);
      converters_[i] = over_rows ? nullptr : given.converters[i];
      Operand& own = *new (operands_ + i) Operand(over_rows ? partial_sums_of(i) : a);
      if (along_rows) own.access = Access::kSumRows;
    }
  }

  // The job as sweeps see it. The offset of a partial sum, in elements, is the number of its total.
  [[nodiscard]] const RowJob<T>& job() const { return job_; }
  [[nodiscard]] const RowJob<T>& given() const { return given_; }
  [[nodiscard]] Index totals() const { return totals_; }
  [[nodiscard]] Index set_bytes() const { return totals_ * (kTotalBytes + kSize); }
  [[nodiscard]] bool has_totals(int i) const { return (over_rows_ >> i & 1U) != 0; }
  [[nodiscard]] Index first_total(int i) const { return first_totals_[i]; }

  [[nodiscard]] Totals totals_in(Byte* set) const {
    return {reinterpret_cast<double*>(set), Format<T>::kSingle ? 0 : totals_};
  }
  [[nodiscard]] T* partial_sums_in(Byte* set) const { return reinterpret_cast<T*>(set + totals_ * kTotalBytes); }

  // Rounds the totals of a set into the outputs.
  void write(Byte* set) const {
    for (int i = 0; i < given_.count; ++i) {
      if (!has_totals(i)) continue;
      const Operand &a = given_.operands[i], &sums = operands_[i];
      const Index length = a.stride_along(given_.axis) != 0 ? given_.length() : 1;
      for (Index line = 0, lines = count_of(a.shape) / length; line < lines; ++line) {
        Index offset = 0, total = first_total(i), rest = line;
        for (int axis = 0; rest > 0; ++axis) {
          if (axis == given_.axis || a.stride_along(axis) == 0) continue;
          const Index steps = rest % given_.shape[axis];
          offset += steps * a.stride_along(axis), total += steps * sums.stride_along(axis), rest /= given_.shape[axis];
        }
        totals_in(set).from(total).write(a, a.data + offset * a.size, a.stride_along(given_.axis) * a.size, length);
      }
    }
  }

 private:
  [[nodiscard]] bool is_summed(const Operand& a, int axis) const {
    return given_.shape[axis] != 1 && a.stride_along(axis) == 0;
  }

  [[nodiscard]] bool is_summed_over_rows(const Operand& a) const {
    for (int axis = 0; axis < given_.shape.rank(); ++axis) {
      if (axis != given_.axis && is_summed(a, axis)) return true;
    }
    return false;
  }

  Operand partial_sums_of(int i) {
    const Operand& a = given_.operands[i];
    Strides& strides = *new (strides_ + count_++) Strides(given_.shape);
    strides[given_.axis] = a.stride_along(given_.axis) != 0 ? 1 : 0;
    Index count = strides[given_.axis] != 0 ? RowPlan<T>::padded(given_.length()) : 1;
    for (int axis = given_.shape.rank() - 1; axis >= 0; --axis) {
      if (axis == given_.axis) continue;
      strides[axis] = a.stride_along(axis) != 0 ? count : 0;
      if (strides[axis] != 0) count *= given_.shape[axis];
    }
    over_rows_ |= 1U << i, first_totals_[i] = totals_, totals_ += RowPlan<T>::padded(count);
    Operand sums = restrided(a, nullptr, given_.shape, strides);
    sums.size = kSize, sums.access = Access::kSumColumns, sums.role = a.role;
    return sums;
  }

  const RowJob<T>& given_;
  RowJob<T> job_;
  // The unions leave their elements unconstructed.
  union {
    Operand operands_[kMaxOperands];
  };
  union {
    Strides strides_[kMaxInputs];
  };
  Converter converters_[kMaxOperands];
  Index first_totals_[kMaxOperands];
  Index totals_ = 0;
  int count_ = 0;
  unsigned over_rows_ = 0;
};

// A group of rows whose outputs may be sums.
template <class T>
class SummedRows : public SweptRows<T, false> {
  using V = RegistersOf<portable::Backend, T, 1>;
  static constexpr Index kSize = sizeof(T);

 public:
  SummedRows(const RowPlan<T>& plan, Byte* scratch, Index scratch_bytes, const RowSums<T>& sums)
      : SweptRows<T, false>(plan, scratch, scratch_bytes), sums_(sums) {}

  // Runs a program for the rows from `first` up to `last`, and leaves their totals in a set.
  void run(RowProgram<SummedRows> program, const void* parameters, const RowOrder& order, Index first, Index last,
           Byte* set) {
    set_ = set;
    if (sums_.totals() > 0) std::memset(set, 0, static_cast<std::size_t>(sums_.set_bytes()));
    for (int i = 0; i <= this->last(); ++i) {
      pending_[i] = {};
      if (sums_.has_totals(i))
        this->bases_[i] = reinterpret_cast<Byte*>(sums_.partial_sums_in(set) + sums_.first_total(i));
    }
    order.walk(first, last, [&](const Index* offsets, Index count) {
      const Index taken = this->take(offsets, count);
      for (int i = 0; sums_.totals() > 0 && i <= this->last(); ++i) {
        if (this->operand(i).access == Access::kSumColumns && this->operand(i).role != Role::kPerRow &&
            !this->is_staged(i))
          make_room(i);
      }
      program(parameters, *this);
      return taken;
    });
    for (int i = 0; sums_.totals() > 0 && i <= this->last(); ++i) flush(i);
  }

  using RowGroup<T>::deliver;

  // The same for an output that may be a sum. One along the rows needs a spare statistic.
  ACTMATH_NOINLINE void deliver(int i, int spare) {
    const Access access = this->operand(i).access;
    if (access == Access::kSumColumns) return this->is_staged(i) ? add_columns(i) : void();
    if (access != Access::kSumRows) return deliver(i);
    Piece<T> piece = this->piece_;
    piece.statistics = piece.statistic(spare, 0);
    if (!piece.starts_rows || !piece.ends_rows) piece.totals = piece.totals_of(spare, 0);
    const Strip<T>* const strip = &this->output(i);
    run_sweep<SumOfRow<8>::Sweep, false, T>(0, piece, &strip);
    if (piece.ends_rows && this->first_row_ + piece.rows == this->count()) move_rows(i, spare);
  }

  // As in RowGroup, but an output may be a sum.
  ACTMATH_NOINLINE void move_rows(int i, int which) {
    T* const values = this->statistic(which);
    if (!sums_.has_totals(i)) {
      const MatrixPart part{this->element(i, 0), 1, this->count(), 0, this->row_stride(i)};
      return move_matrix(sums_.given().operands[i], sums_.given().converters[i], part, values, 0);
    }
    add_terms(values, this->count(), total_at(i, 0, 0), this->row_stride(i) / kSize);
  }

 private:
  [[nodiscard]] Index total_at(int i, Index row, Index j) const {
    return reinterpret_cast<T*>(this->element(i, row, j)) - sums_.partial_sums_in(set_);
  }

  // Sweeps add each row of the group to its line of partial sums. Those take only so many rows.
  void make_room(int i) {
    Pending& pending = pending_[i];
    const Index first = total_at(i, 0, 0);
    if (first != pending.first || this->row_stride(i) != 0 || pending.rows + this->count() > kMaxSummedRows) flush(i);
    pending.first = first, pending.rows += this->count();
  }

  ACTMATH_NOINLINE void flush(int i) {
    const Index stride = this->row_stride(i) / kSize, rows = std::exchange(pending_[i].rows, 0),
                length = this->length();
    for (Index line = 0; line < (stride != 0 ? rows : smaller<Index>(rows, 1)); ++line) {
      const Index first = pending_[i].first + line * stride;
      dispatch([&](auto backend) {
        using Backend = decltype(backend);
        Backend::template kernel<FlushColumns<RegistersOf<Backend, T, 1>>>(
            &length, sums_.partial_sums_in(set_) + first, reinterpret_cast<double*>(set_) + first, sums_.totals());
      });
    }
  }

  // A sum of columns has a buffer only where the rows lie side by side in it.
  void add_columns(int i) {
    const Strip<T>& strip = this->output(i);
    for (Index j = 0; j < this->piece_.length; ++j) {
      add_terms(strip.data + j * strip.element_stride, this->piece_.rows,
                total_at(i, this->first_row_, this->start_ + j), this->row_stride(i) / kSize);
    }
  }

  // Adds terms to the totals from `first` on, which lie `stride` apart, or are one and the same.
  ACTMATH_FORCE_INLINE void add_terms(const T* terms, Index count, Index first, Index stride) const {
    const Totals totals = sums_.totals_in(set_);
    const Index in_vectors = stride == 0 ? count & -V::kLanes : 0;
    for (Index k = 0; k < in_vectors;) {
      V chain = 0;
      for (const Index end = smaller<Index>(k + 8 * V::kLanes, in_vectors); k < end; k += V::kLanes)
        chain = chain + V::load(terms + k);
      totals.from(first).add(to_double(chain).total());
    }
    for (Index k = in_vectors; k < count; ++k) totals.from(first + k * stride).add(terms[k]);
  }

  const RowSums<T>& sums_;
  Byte* set_ = nullptr;
  struct Pending {
    Index first, rows;  // the first partial sum that has not joined its total, and the rows added since
  } pending_[kMaxOperands];
};

// One run of a program whose outputs may be sums. Few slices would leave threads idle, so one thread cuts the rows in
// the same way, and adds up the slices in the same order.
template <class T>
class RowSummation {
 public:
  RowSummation(const RowJob<T>& job, RowProgram<SummedRows<T>> program, const void* parameters, Executor executor)
      : sums_(job),
        order_(sums_.job()),
        plan_(sums_.job(), order_.inner()),
        program_(program),
        parameters_(parameters),
        executor_(executor) {
    constexpr Index kMaxSlices = 64;
    const Index elements = count_of(job.shape);
    per_slice_ =
        sums_.totals() == 0
            ? order_.rows_per_task(executor)
            : order_.rows_per_task(larger(larger(grain_of(Cost::kCopy), 32 * sums_.totals()), elements / kMaxSlices));
    slices_ = ceil_div(order_.count(), per_slice_);
    const Index bytes = smaller<Index>(slices_, 2) * sums_.set_bytes();
    stack_bytes_ = bytes + larger(plan_.least_bytes(), kRowScratchBytes * 3 / 8) <= kRowScratchBytes ? bytes : 0;
  }

  ACTMATH_NOINLINE void run() const {
    const bool shares_out = executor_ && slices_ > 1;
    const Index sets = shares_out ? slices_ : stack_bytes_ > 0 ? 0 : smaller<Index>(slices_, 2);
    const auto bytes = static_cast<std::size_t>(sets * sums_.set_bytes());
    const std::unique_ptr<Byte[]> heap(bytes > 0 ? new Byte[bytes + 63] : nullptr);
    Byte* const stored = heap.get() + (-reinterpret_cast<std::uintptr_t>(heap.get()) & 63);
    if (!shares_out) return run_slices(0, slices_, stored);
    executor_(slices_, Task([&](Index slice) { run_slices(slice, slice + 1, stored + slice * sums_.set_bytes()); }));
    for (Index slice = 1; slice < slices_; ++slice) add(stored, stored + slice * sums_.set_bytes());
    sums_.write(stored);
  }

 private:
  void add(Byte* to, Byte* set) const { sums_.totals_in(to).add(sums_.totals_in(set), sums_.totals()); }

  // Leaves the totals in the first of `sets`, which are on the stack if that is null. With all slices it writes them.
  ACTMATH_NOINLINE void run_slices(Index first, Index last, Byte* sets) const {
    alignas(64) Byte scratch[kRowScratchBytes];
    if (sets == nullptr) sets = scratch;
    SummedRows<T> group(plan_, scratch + stack_bytes_, kRowScratchBytes - stack_bytes_, sums_);
    for (Index slice = first; slice < last; ++slice) {
      Byte* const set = slice == first ? sets : sets + sums_.set_bytes();
      group.run(program_, parameters_, order_, slice * per_slice_, smaller(order_.count(), (slice + 1) * per_slice_),
                set);
      if (slice > first) add(sets, set);
    }
    if (last - first == slices_) sums_.write(sets);
  }

  RowSums<T> sums_;
  RowOrder order_;
  RowPlan<T> plan_;
  RowProgram<SummedRows<T>> program_;
  const void* parameters_;
  Executor executor_;
  Index per_slice_, slices_;
  Index stack_bytes_;  // of the scratch, which one thread's sets take from the group
};

ACTMATH_END_DETAIL
