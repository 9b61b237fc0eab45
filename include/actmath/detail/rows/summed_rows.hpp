// A group of rows whose outputs may be sums.
#pragma once

#include "row_sums.hpp"
#include "rows.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
class SummedRows : public SweptRows<T, false> {
  static constexpr Index kSize = sizeof(T);
  using V = VecOf<portable::Backend, T, 16 / kSize>;  // as many chains on every CPU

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

ACTMATH_END_DETAIL
