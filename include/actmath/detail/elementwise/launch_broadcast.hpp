// What the front end needs for an element-wise op whose inputs broadcast, and whose outputs may thus be sums. Other ops
// do not compile it.
#pragma once

#include "../operands/broadcast.hpp"
#include "../operands/counted_once.hpp"
#include "../tiles/summation.hpp"
#include "launch.hpp"

ACTMATH_BEGIN_DETAIL

// A call that broadcasts, and yet is one tile as it lies.
struct BroadcastTile {
  static Index totals_of(const DenseCall& dense) {
    return dense.summed == DenseCall::kRow ? dense.cols : dense.summed == DenseCall::kColumn ? dense.rows : 1;
  }
  static SumLayout layout_of(const DenseCall& dense, const Kernel& kernel) {
    return {(totals_of(dense) + kMinCols - 1) & -kMinCols, kernel.in_double};
  }

  // Finds the span of an operand that is unlike the first. Returns whether it has one.
  static ACTMATH_FORCE_INLINE bool find_span(DenseCall& dense, const Operand& a, DenseCall::Span& span) {
    const Index size = dense.size;
    for (int own = 0; own < a.shape.rank(); ++own) {
      const Index extent = a.shape[own];
      if (extent == 1) continue;
      if (span != DenseCall::kNumber || a.strides[own] != 1 || extent == size) return false;
      const Index stride = dense[0].strides[a.first_axis + own], cols = stride == 1 ? extent : stride;
      if ((stride != 1 && stride * extent != size) || (dense.cols != size && dense.cols != cols)) return false;
      span = stride == 1 ? DenseCall::kRow : DenseCall::kColumn;
      dense.cols = cols, dense.rows = stride == 1 ? size / extent : extent;
    }
    return true;
  }

  // Returns whether the call is one tile, for which a plan would gain nothing by folding rows. With sums, neither the
  // executor nor the back end has a say, since the two ways add in different orders.
  static bool cut_into_rows(DenseCall& dense, const Kernel& kernel) {
    Index sum_count = 0;
    for (int i = 0; i < dense.count; ++i) {
      if (dense.is_alike(i)) continue;
      if (!find_span(dense, dense[i], dense.spans[i])) return false;
      if (!dense[i].written()) continue;
      dense.sums |= 1U << i, ++sum_count, dense.summed = DenseCall::Span(dense.summed | dense.spans[i]);
    }
    if (dense.rows == 1 && sum_count == 0) return true;
    const bool is_one_task = dense.size < 2 * grain_of(kernel.cost);
    const bool fills_blocks = dense.size <= 2048 || dense.cols % 32 == 0 || dense.cols >= 256;
    return is_one_task && dense.cols >= kMinCols && fills_blocks && dense.summed != DenseCall::kAll &&
           (sum_count == 0 || sum_count * layout_of(dense, kernel).bytes() <= kScratchBytes);
  }

  // A sum of everything is first added up like the other sums.
  static void sum(const DenseCall& dense, const Kernel& kernel, Port* ports) {
    alignas(64) Byte scratch[kScratchBytes];
    const SumLayout layout = layout_of(dense, kernel);
    Byte* memory = scratch;
    for (int i = 0; i < dense.count; ++i) {
      if ((dense.sums >> i & 1U) == 0) continue;
      std::memset(memory, 0, static_cast<std::size_t>(layout.bytes()));
      const Index row_stride = dense.summed == DenseCall::kColumn ? sizeof(double) : 0;
      ports[i].set(make_tile(memory, dense.rows, dense.cols, row_stride, 0),
                   dense.summed == DenseCall::kRow ? Access::kSumColumns : Access::kSumRows);
      layout.complete(ports[i], memory);
      memory += layout.bytes();
    }
    kernel.function(kernel.functor, ports);
    for (int i = 0; i < dense.count; ++i) {
      if ((dense.sums >> i & 1U) == 0) continue;
      const Operand& a = dense[i];
      const Totals totals = totals_at(address(ports[i].tile), layout);
      const bool is_grand_total = dense.spans[i] == DenseCall::kNumber;
      if (is_grand_total) totals.add_up_runs(1, totals_of(dense));
      totals.write(a, a.data, a.size, is_grand_total ? 1 : totals_of(dense));
    }
  }
};

inline const Shape& align_broadcast(const Call& call, const Alignment& rule, Shape& storage) {
  const Shape& result = Broadcaster::align(call, rule, storage);
  check_counted_once(call, result, -1);
  return result;
}

template <bool kSums>
ACTMATH_CALL_INLINE Alignment broadcasting(int start, bool by_user, const char* layout) {
  Alignment rule{&align_broadcast, &BroadcastTile::cut_into_rows, nullptr, nullptr, start, by_user, layout};
  if constexpr (kSums) rule.sum_one_tile = &BroadcastTile::sum, rule.sum_by_plan = &run_with_sums;
  return rule;
}

ACTMATH_END_DETAIL
