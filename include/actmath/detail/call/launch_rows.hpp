// The front end of every op on rows. An op hands over its operands, as RowJob orders them, and a program: a type with
// Parameters and with run(parameters, rows), which runs the op's sweeps.
#pragma once

#include "../../causal.hpp"
#include "../engine/one_row.hpp"
#include "../engine/tile_loop.hpp"
#include "../loop/rows.hpp"
#include "align.hpp"
#include "short.hpp"

ACTMATH_BEGIN_DETAIL

// Counts a negative axis from the last.
inline int checked_axis(const char* op, Index axis, const Operand& x) {
  const int rank = x.shape.rank();
  if (axis < -rank || axis >= rank) refuse(op, "axis ", axis, " is out of range for ", x.name, " of shape ", x.shape);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// Each of these gives the routine that moves elements of type S to or from the computing type.
template <class S, class... Mask>
ACTMATH_FORCE_INLINE Routine reader_of() {
  return routine_of(Transfer<ComputeOf<S>>{}, Types<S, Mask...>{}, Types<ComputeOf<S>>{});
}
template <class S, class... Mask>
ACTMATH_FORCE_INLINE Routine writer_of() {
  return routine_of(Transfer<ComputeOf<S>>{}, Types<ComputeOf<S>, Mask...>{}, Types<S>{});
}

// `transfers` has a routine for each operand of real numbers. `complete(job)` runs after the checks that all ops share,
// and may refuse the call or give the job a mask.
template <class T, class Program, std::size_t kCount, class Complete = void (*)(RowJob<T>&)>
void run_row_op(
    const char* op, const typename Program::Parameters& parameters, Index axis, Operand (&operands)[kCount],
    const Routine (&transfers)[kMaxRowOperands], Executor executor, Complete complete = [](RowJob<T>& /*job*/) {}) {
  const auto program = [](const void* erased, RowGroup<T>& rows) {
    Program::run(*static_cast<const typename Program::Parameters*>(erased), rows);
  };
  RowJob<T> job{operands, kCount, checked_axis(op, axis, operands[0]), transfers, program, &parameters};
  const bool is_empty = count_of(prepare(op, operands, kCount, {-1, false, nullptr, job.axis})) == 0;
  complete(job);
  bool writes = false;
  for (Operand& a : operands) {
    if (is_empty && count_of(a.shape) == 0) a.access = Access::kSkip;  // its strides may be anything
    writes = writes || a.written();
  }
  if (writes) run_rows(job, executor);
}

// Runs a call that is a few short, dense rows of the computing type, and returns whether it is one.
template <class Program, class S>
ACTMATH_FORCE_INLINE bool ran_few_rows(const typename Program::Parameters& parameters, Index axis,
                                       const View<const S>& a, const View<const S>& b, const View<S>& out) {
  if constexpr (std::is_floating_point_v<S>) {
    const Index count =
        &a == &b ? count_if_short(kMaxFewRowElements, out, a) : count_if_short(kMaxFewRowElements, out, a, b);
    const Index own = axis < 0 ? axis + out.rank() : axis;
    if (count == 0 || own < 0 || own >= out.rank() || out.strides()[static_cast<int>(own)] != 1) return false;
    const Index length = out.shape()[static_cast<int>(own)];
    if (count > kMaxFewRows * length) return false;
    using Body = typename OneRow<ShortBackend, S>::template Body<Program>;
    ShortBackend::kernel<Body>(&parameters, a.data(), b.data(), out.data(), count, length);
    return true;
  }
  return false;
}

// Returns the number of elements that row 0 keeps, where a number below 0 or above the length is as good as any.
inline Index checked_causal_length(const char* op, const Causal& causal, const Operand& x, int axis) {
  const int rank = x.shape.rank();
  if (rank < 2) refuse(op, "Causal needs two axes, but ", x.name, " has shape ", x.shape);
  if (axis != rank - 1)
    refuse(op, "Causal needs the op's axis to be the last, but it is axis ", Index{axis}, " of shape ", x.shape);
  const Index rows = x.shape[rank - 2], cols = x.shape[rank - 1];
  if (!causal.has_offset && rows != cols) {
    refuse(op, "Causal{} needs square matrices, but ", x.name, " has shape ", x.shape,
           "; pass Causal{0} to start the diagonal at the top left, or Causal{", cols - rows,
           "} to end it at the bottom right");
  }
  return smaller(larger(causal.offset, -rows), cols) + 1;
}

struct NoMask {};

// A call whose operands all have one shape: the first input, a dy or none, and the output. `mask` is NoMask, Causal or
// a view of bools. Masked elements of the first input are read as `masked`. A dy makes the output a gradient, which is
// +0 in their places.
template <class Program, class Mask, class S, class... Dy>
void launch_rows(const char* op, const typename Program::Parameters& parameters, Index axis, const Mask& mask,
                 ComputeOf<S> masked, Executor executor, const char* out_name, const View<S>& out, const char* name,
                 const View<const S>& first, const Dy&... dy) {
  constexpr int kInputs = 1 + sizeof...(dy);
  const auto run = [&](const auto&... extra) {
    Operand operands[] = {operand(name, first), operand("dy", dy, Role::kSeed)..., extra..., operand(out_name, out)};
    constexpr bool kHasMask = std::is_same_v<Mask, View<const bool>>;
    Routine transfers[kMaxRowOperands];
    Routine& writer = transfers[kInputs + sizeof...(extra)];
    if constexpr (kHasMask)
      transfers[0] = transfers[1] = reader_of<S, bool>();
    else
      transfers[0] = transfers[1] = reader_of<S>();
    if constexpr (kHasMask && kInputs > 1)
      writer = writer_of<S, bool>();
    else
      writer = writer_of<S>();
    run_row_op<ComputeOf<S>, Program>(
        op, parameters, axis, operands, transfers, executor, [&](RowJob<ComputeOf<S>>& job) {
          job.masked_input = masked;
          if constexpr (kHasMask) job.mask = kInputs, job.masks_output = kInputs > 1;
          if constexpr (std::is_same_v<Mask, Causal>) {
            job.row_index = kInputs, job.causal_length = checked_causal_length(op, mask, operands[0], job.axis);
            operands[kInputs].access = Access::kRead, operands[kInputs].first_axis = job.axis - 1;
          }
        });
  };
  if constexpr (std::is_same_v<Mask, NoMask>) {
    run();
  } else if constexpr (std::is_same_v<Mask, Causal>) {
    // The index of each row, which the checks skip.
    const Shape rows{first.shape()[larger(first.rank() - 2, 0)]};
    const Strides counting{1};
    run(Operand{"", nullptr, rows, counting, nullptr, {}, 1, Access::kSkip, Role::kParameter, false, 0});
  } else {
    run(operand("keep", mask, Role::kParameter));
  }
}

ACTMATH_END_DETAIL
