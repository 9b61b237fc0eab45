// The kernels of an op on rows, as the code that prepares a call sees them.
#pragma once

#include "across.hpp"
#include "along.hpp"

ACTMATH_BEGIN_DETAIL

// RowOp describes the numbers.
struct RowKernel {
  using Function = void (*)(const void* op, const RowGroup* group);
  Function along;
  Function across;  // null where all groups go along
  const void* op;
  int size;  // of the computing type
  int sums_per_sweep, scratch_rows, group_bytes, max_rows_across, bools;
  bool scratch_may_be_output;
};

// All of an op is inlined here.
template <class Rows, class Op>
struct RunOnRows {
  static ACTMATH_INLINE void run(const void* erased, const RowGroup* group) {
    const Op& op = *static_cast<const Op*>(erased);
    op(Rows(*group));
  }
};

template <class Backend, class Rows, class Op>
inline constexpr RowKernel::Function kRowFunction =
    &Backend::template kernel<RunOnRows<Rows, Op>, void, const RowGroup*>;

// Each kernel takes the compiler some tenths of a second. So CPUs that lack AVX2 get none that goes across, and the one
// for masks serves all back ends with the same bits.
template <class Backend, class Op>
constexpr RowKernel::Function function_across() {
  if constexpr (Op::kIsRare || (!Backend::kFuses && !kInlines)) {
    return nullptr;
  } else {
    using Its = std::conditional_t<(Op::kBools >= 0), HelperBackend<Backend>, Backend>;
    return kRowFunction<Its, Across<Its, Op>, Op>;
  }
}

template <class Op>
ACTMATH_CALL_INLINE RowKernel row_kernel_of(const Op& op) {
  static_assert(Op::kScratchRows <= kMaxScratchRows);
  return dispatch([&](auto active) ACTMATH_ALWAYS_INLINE {
    using Active = decltype(active);
    using Backend =
        std::conditional_t<Op::kIsRare, HelperBackend<Active>, BackendWithin<Active, block_bytes(Op::kMaxBlockBytes)>>;
    return RowKernel{kRowFunction<Backend, Along<Backend, Op>, Op>,
                     function_across<Backend, Op>(),
                     &op,
                     sizeof(typename Op::Lane),
                     Op::kSumsPerSweep,
                     Op::kScratchRows,
                     Op::kGroupBytes,
                     Op::kMaxRowsAcross,
                     Op::kBools,
                     Op::kScratchMayBeOutput};
  });
}

ACTMATH_END_DETAIL
