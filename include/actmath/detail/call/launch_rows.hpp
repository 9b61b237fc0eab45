// The front end of every op on rows. An op hands over its operands, as RowJob orders them, and a program: a type with
// Parameters and with run(parameters, rows), which runs the op's sweeps.
#pragma once

#include "../../causal.hpp"
#include "../engine/one_row.hpp"
#include "../loop/rows.hpp"
#include "broadcast.hpp"
#include "plain.hpp"

ACTMATH_BEGIN_DETAIL

// Counts a negative axis from the last.
inline int checked_axis(const char* op, Index axis, const Operand& x) {
  const int rank = x.shape.rank();
  if (axis < -rank || axis >= rank) refuse(op, "axis ", axis, " is out of range for ", x.name, " of shape ", x.shape);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// Runs a checked job.
template <class Program, bool kCausal = false, class T>
ACTMATH_FORCE_INLINE void run_row_program(const RowJob<T>& job, const typename Program::Parameters& parameters,
                                          Executor executor) {
  const RowProgram<T, kCausal> program = [](const void* erased, SweptRows<T, kCausal>& rows) {
    Program::run(*static_cast<const typename Program::Parameters*>(erased), rows);
  };
  run_rows(job, program, &parameters, executor);
}

// The shape rule of an op whose operands may have one value for each row.
inline const Shape& align_rows(const Call& call, const ShapeRule& rule, Shape& /*unused*/) {
  const Operand& x = call[0];
  Shape with_one = x.shape, without;
  with_one[rule.row_axis] = 1;
  for (int axis = 0; axis < x.shape.rank(); ++axis) {
    if (axis != rule.row_axis) without.push_back(x.shape[axis]);
  }
  for (Operand& a : call) {
    if (a.skipped()) continue;
    if (a.is_marked()) check_marks(call.op, a, x.shape.rank(), false);
    if (a.role != Role::kPerRow) {
      match_result(call.op, a, x.shape, x.name);
      continue;
    }
    if (a.shape == with_one || (a.shape.rank() == 0 && !a.written())) continue;
    a.missing_axis = rule.row_axis;
    if (fit_alike(a.shape, without)) continue;
    refuse(call.op, a.name, " has shape ", a.shape, ", but the rows of ", x.name, " of shape ", x.shape, " along axis ",
           Index{rule.row_axis}, " need ", without, " or ", with_one);
  }
  return x.shape;
}

// Checks the operands, and returns the axis as counted from the first.
ACTMATH_NOINLINE inline int prepare_rows(const Call& call, Index axis, ShapeRule rule) {
  rule.row_axis = checked_axis(call.op, axis, call[0]);
  prepare(call, rule);
  if (count_of(call[0].shape) > 0) return rule.row_axis;
  for (Operand& a : call) {
    if (count_of(a.shape) == 0) a.access = Access::kSkip;  // its strides may be anything
  }
  return rule.row_axis;
}

// The job of a checked call that computes in T. There is a converter for each operand, up to the last that needs one.
template <class T, std::size_t kCount, class... Converters>
ACTMATH_FORCE_INLINE RowJob<T> row_job(const char* op, Index axis, const ShapeRule& rule, Operand (&operands)[kCount],
                                       Converters... converters) {
  return {operands, kCount, prepare_rows({op, operands, kCount}, axis, rule), {converters...}};
}

// Runs a call that is a few short, dense rows of the computing type, and returns whether it is one.
template <class Program, class S>
ACTMATH_FORCE_INLINE bool ran_few_rows(const typename Program::Parameters& parameters, Index axis,
                                       const View<const S>& a, const View<const S>& b, const View<S>& out) {
  if constexpr (std::is_floating_point_v<S>) {
    const Few few = plain_call<2>({operand("", a), operand("", b), operand("", out)});
    const Index count =
        few.added == 0 && out.data() != nullptr && few.count <= kMaxFewRowElements && has_short_backend() ? few.count
                                                                                                          : 0;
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
  using T = ComputeOf<S>;
  constexpr int kInputs = 1 + sizeof...(dy);
  const auto run = [&](Converter<T> reader, Converter<T> writer, const ShapeRule& rule,
                       const auto&... extra) ACTMATH_ALWAYS_INLINE {
    Operand operands[] = {operand(name, first), operand("dy", dy, Role::kSeed)..., extra..., operand(out_name, out)};
    RowJob<T> job = row_job<T>(op, axis, rule, operands, reader, reader);
    job.converters[job.count - 1] = writer, job.masked_input = masked;
    if constexpr (std::is_same_v<Mask, Causal>) {
      job.row_index = kInputs, job.causal_length = checked_causal_length(op, mask, operands[0], job.axis);
      operands[kInputs].access = Access::kRead, operands[kInputs].first_axis = job.axis - 1;
    } else if constexpr (sizeof...(extra) > 0) {
      job.mask = kInputs;
    }
    run_row_program<Program, std::is_same_v<Mask, Causal>>(job, parameters, executor);
  };
  if constexpr (std::is_same_v<Mask, NoMask>) {
    run(converter<S, T>(), converter<T, S>(), {});
  } else if constexpr (std::is_same_v<Mask, Causal>) {
    // The index of each row, which the checks skip.
    const Shape rows{first.shape()[larger(first.rank() - 2, 0)]};
    const Strides counting{1};
    run(converter<S, T>(), converter<T, S>(), {},
        Operand{"", nullptr, rows, counting, nullptr, {}, 1, Access::kSkip, Role::kParameter, false, 0});
  } else {
    run(converter<S, T, bool>(), converter<T, S, std::conditional_t<true, bool, Dy>...>(), {&Broadcaster::align},
        operand("keep", mask, Role::kParameter));
  }
}

ACTMATH_END_DETAIL
