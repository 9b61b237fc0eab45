// The front end of every op on rows. An op hands over its operands, and a program: a type with Parameters, kNeeds and
// run(parameters, rows), which runs the op's sweeps.
#pragma once

#include "../../causal.hpp"
#include "../operands/broadcast.hpp"
#include "../operands/contiguous.hpp"
#include "one_row.hpp"
#include "rows.hpp"

ACTMATH_BEGIN_DETAIL

// Counts a negative axis from the last.
inline int checked_axis(const char* op, Index axis, const char* name, const Shape& shape) {
  const int rank = shape.rank();
  if (axis < -rank || axis >= rank) refuse(op, "axis ", axis, " is out of range for ", name, " of shape ", shape);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

inline Index count_of_rows(const Shape& shape, int axis) {
  std::uint64_t count = 1;
  for (int other = 0; other < shape.rank(); ++other)
    count *= static_cast<std::uint64_t>(other != axis ? shape[other] : 1);
  return static_cast<Index>(count);
}

// Whether a checked call has any row, and anything to write.
inline bool has_work(const Call& call, const Shape& result, int axis) {
  if (count_of_rows(result, axis) == 0) return false;
  for (const Operand& a : call) {
    if (a.written()) return true;
  }
  return false;
}

template <class Program, class Rows>
void run_erased(const void* parameters, Rows& rows) {
  Program::run(*static_cast<const typename Program::Parameters*>(parameters), rows);
}

// Runs a checked job.
template <class Program, bool kMasked = false, class T>
ACTMATH_FORCE_INLINE void run_row_program(const RowJob<T>& job, const typename Program::Parameters& parameters,
                                          Executor executor) {
  if (has_work({"", job.operands, job.count}, job.shape, job.axis))
    run_rows<T, kMasked>(job, &run_erased<Program, SweptRows<T, kMasked>>, &parameters, executor);
}

// Places an operand with a value for each row of `model`. One that may be a sum broadcasts, if sum_to marks it.
inline void match_rows(const char* op, Operand& a, const char* model, const Shape& result, int axis, bool may_sum) {
  const bool is_sum = may_sum && a.marks.is_sum;
  if (a.is_marked()) check_marks(op, a, result.rank(), is_sum, is_sum);
  if (a.shape.rank() == 0 && (!a.written() || count_of_rows(result, axis) == 1)) return;
  Shape with_one = result, without;
  with_one[axis] = 1;
  for (int other = 0; other < result.rank(); ++other) {
    if (other != axis) without.push_back(result[other]);
  }
  const bool is_placed = is_sum && a.marks.has_axis;
  if (!is_placed && fit_alike(a.shape, with_one)) return;
  const bool lacks_axis = !is_placed && (a.shape.rank() < result.rank() || fit_alike(a.shape, without));
  if (lacks_axis) a.missing_axis = axis;
  if (lacks_axis && fit_alike(a.shape, without)) return;
  const Shape& rows = lacks_axis ? without : with_one;
  a.first_axis = is_placed ? a.marks.axis + (a.marks.axis < 0 ? rows.rank() : 0) : rows.rank() - a.shape.rank();
  if (is_sum && broadcasts_to(a, rows, false)) return;
  refuse(op, a.name, " has shape ", a.shape, ", but the rows of ", model, " of shape ", result, " along axis ",
         Index{axis}, is_sum ? " need one that broadcasts to " : " need ", without, " or ", with_one);
}

// The alignment of an op whose operands may have one value for each row.
inline const Shape& align_rows(const Call& call, const Alignment& rule, Shape& /*unused*/) {
  const Operand& x = call[0];
  for (Operand& a : call) {
    if (a.skipped()) continue;
    if (a.role == Role::kPerRow) {
      match_rows(call.op, a, x.name, x.shape, rule.row_axis, false);
    } else if (a.role != Role::kPlaced) {
      if (a.is_marked()) check_marks(call.op, a, x.shape.rank(), false, false);
      match_result(call.op, a, x.shape, x.name);
    }
  }
  return x.shape;
}

// The strides of an empty operand may be anything.
inline void skip_empty_operands(const Call& call, const Shape& result) {
  if (count_of(result) > 0) return;
  for (Operand& a : call) {
    if (count_of(a.shape) == 0) a.access = Access::kSkip;
  }
}

// Checks the operands, and returns the axis as counted from the first.
ACTMATH_NOINLINE inline int prepare_rows(const Call& call, Index axis, Alignment rule) {
  rule.row_axis = checked_axis(call.op, axis, call[0].name, call[0].shape);
  prepare(call, rule);
  skip_empty_operands(call, call[0].shape);
  return rule.row_axis;
}

// The job of a call that computes in T, once it has been checked.
template <class Program, class T, std::size_t kCount>
ACTMATH_FORCE_INLINE RowJob<T> row_job(const char* op, Index axis, const Alignment& rule, Operand (&operands)[kCount],
                                       const Converter (&converters)[kCount]) {
  constexpr RowNeeds kNeeds = Program::kNeeds;
  return {operands[0].shape, operands, kCount, prepare_rows({op, operands, kCount}, axis, rule), converters, kNeeds};
}

// A call whose operands have the shape of the first, or a value for each row.
template <class Program, std::size_t kCount>
ACTMATH_FORCE_INLINE void launch_row_program(const char* op, const typename Program::Parameters& parameters, Index axis,
                                             Operand (&operands)[kCount], const Converter (&converters)[kCount],
                                             Executor executor) {
  using T = decltype(parameters.scale);
  run_row_program<Program>(row_job<Program, T>(op, axis, {&align_rows}, operands, converters), parameters, executor);
}

// Runs a call that is a few short, dense rows of the computing type, and returns whether it is one.
template <class Program, class S>
ACTMATH_FORCE_INLINE bool ran_few_rows(const typename Program::Parameters& parameters, Index axis,
                                       const View<const S>& a, const View<const S>& b, const View<S>& out) {
  if constexpr (std::is_floating_point_v<S>) {
    const Few few = contiguous_call<2>({operand("", a), operand("", b), operand("", out)});
    const Index count =
        few.added == 0 && operand("", out).written() && few.count <= kMaxFewRowElements && has_short_backend()
            ? few.count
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

// Finds the range that row 0 keeps, where a number far below 0 or above the length is as good as any.
inline void find_causal_range(const char* op, const Causal& causal, const Operand& x, int axis, Index& begin,
                              Index& end) {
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
  if (causal.has_window && causal.window < 1)
    refuse(op, "the window of Causal must be at least 1, but is ", causal.window);
  const Index offset = larger(causal.offset, -rows);
  const bool reaches_start = !causal.has_window || causal.window - rows > offset;
  begin = reaches_start ? -rows : smaller(offset - causal.window, cols) + 1, end = smaller(offset, cols) + 1;
}

// A call whose operands all have one shape: the first input, a dy or none, and the output. Each mask may be null.
// Masked elements of the first input are read as `masked`.
template <class Program, class MaybeCausal, class MaybeKeep, class S, class... Dy>
void launch_rows(const char* op, const typename Program::Parameters& parameters, Index axis,
                 [[maybe_unused]] MaybeCausal causal, [[maybe_unused]] MaybeKeep keep, ComputeOf<S> masked,
                 Executor executor, const char* out_name, const View<S>& out, const char* name,
                 const View<const S>& first, const Dy&... dy) {
  using T = ComputeOf<S>;
  constexpr bool kIsCausal = !std::is_null_pointer_v<MaybeCausal>, kKeeps = !std::is_null_pointer_v<MaybeKeep>;
  constexpr int kInputs = 1 + sizeof...(dy), kCount = kInputs + kIsCausal + kKeeps + 1;
  const auto run = [&](const auto&... masks) ACTMATH_ALWAYS_INLINE {
    Operand operands[] = {operand(name, first), operand("dy", dy, Role::kSeed)..., masks..., operand(out_name, out)};
    Converter converters[kCount] = {converter<S, T>(), converter<S, T>()};
    converters[kInputs] = nullptr, converters[kCount - 1] = converter<T, S>();
    Alignment rule;
    if constexpr (kKeeps)
      rule.align = &Broadcaster::align,
      converters[kInputs] = converter<std::uint8_t, std::conditional_t<kKeeps, T, S>>();
    RowJob<T> job = row_job<Program, T>(op, axis, rule, operands, converters);
    job.masked_input = masked, job.keep = kKeeps ? kInputs : -1;
    if constexpr (kIsCausal) {
      job.row_index = kCount - 2;
      find_causal_range(op, *causal, operands[0], job.axis, job.begin, job.end);
      operands[job.row_index].access = Access::kRead, operands[job.row_index].first_axis = job.axis - 1;
    }
    run_row_program<Program, kIsCausal || kKeeps>(job, parameters, executor);
  };
  const auto with_keep = [&](const auto&... row_index) ACTMATH_ALWAYS_INLINE {
    if constexpr (kKeeps) {
      run(operand("keep", *keep, Role::kParameter), row_index...);
    } else {
      run(row_index...);
    }
  };
  if constexpr (kIsCausal) {
    // The index of each row, which the checks skip.
    const Shape rows{first.shape()[larger(first.rank() - 2, 0)]};
    const Strides counting{1};
    with_keep(Operand{"", nullptr, rows, counting, nullptr, {}, 1, Access::kSkip, Role::kPerRow, false, 0});
  } else {
    with_keep();
  }
}

ACTMATH_END_DETAIL
