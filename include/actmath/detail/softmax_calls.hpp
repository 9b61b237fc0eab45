// Softmax's checks, and the order of its sweeps.
#pragma once

#include "formulas/softmax.hpp"
#include "launch.hpp"
#include "loop/rows.hpp"

ACTMATH_BEGIN_DETAIL

template <class T>
void find_tops(Panel<T>& panel) {
  panel.for_each_segment([&] {
    const Lines<T> x = panel.input(0);
    panel.run(top_sweep<T>(), x, x, x);
  });
}

// Writes the terms of the segment to `to`.
template <class T>
void write_terms(Panel<T>& panel, Lines<T> to, bool counts) {
  const Lines<T> x = panel.input(0);
  panel.run(sweep_of<T, SoftmaxTerms>(), x, x, to, counts);
}

// Turns the terms in `at` into probabilities. If they were not kept, it makes them again.
template <class T>
void write_probabilities(Panel<T>& panel, Lines<T> at, bool kept) {
  if (!kept) write_terms(panel, at, false);
  panel.run(sweep_of<T, SoftmaxValues>(), at, at, at);
}

template <class T, bool kLog>
void softmax_forward(Panel<T>& panel) {
  find_tops(panel);
  if constexpr (kLog) {
    panel.for_each_segment([&] {
      const Lines<T> x = panel.input(0);
      panel.run(sweep_of<T, LogSoftmaxTerms>(), x, x, x);
    });
    panel.for_each_segment([&] {
      const Lines<T> x = panel.input(0);
      panel.run(sweep_of<T, LogSoftmaxValues>(), x, x, panel.output());
      panel.finish_segment();
    });
  } else {
    panel.for_each_segment([&] { write_terms(panel, panel.output(), true); });
    panel.for_each_segment([&] {
      write_probabilities(panel, panel.output(), panel.keeps_output());
      panel.finish_segment();
    });
  }
}

// `saved(again)` gives the segment of what `gradient` takes beside dy.
template <bool kLog, class T, class Saved>
void write_gradient(Panel<T>& panel, Sweep<T> gradient, const Saved& saved) {
  panel.for_each_segment([&] {
    const Lines<T> dy = panel.input(1);
    panel.run(sweep_of<T, SoftmaxGradient<kLog>::template Pull>(), kLog ? dy : saved(false), dy, dy);
  });
  panel.for_each_segment([&] {
    panel.run(gradient, saved(!kLog), panel.input(1), panel.output());
    panel.finish_segment();
  });
}

template <class T, bool kLog>
void softmax_backward(Panel<T>& panel) {
  find_tops(panel);
  panel.for_each_segment([&] { write_terms(panel, panel.scratch(), true); });
  write_gradient<kLog>(panel, sweep_of<T, SoftmaxGradient<kLog>::template FromProbabilities>(), [&](bool again) {
    if (!again || !panel.keeps_scratch()) write_probabilities(panel, panel.scratch(), panel.keeps_scratch());
    return panel.scratch();
  });
}

template <class T, bool kLog>
void softmax_backward_from_output(Panel<T>& panel) {
  const auto y = [&](bool /*again*/) { return panel.input(0); };
  if constexpr (kLog) {
    write_gradient<kLog>(panel, sweep_of<T, GradientFromLogarithms>(), y);
  } else {
    write_gradient<kLog>(panel, sweep_of<T, SoftmaxGradient<kLog>::template FromProbabilities>(), y);
  }
}

struct Conversion : PassDefaults {
  static constexpr Cost kCost = Cost::kCopy;
  using Patterns = Types<Pattern<0>>;
};

template <class V>
ACTMATH_INLINE Results<V, 1> apply(const Conversion& /*unused*/, const V& x) {
  return {{x}};
}

// A call's parameters, as the functor holds them.
struct SoftmaxCall {
  const char* op;
  Index axis;
  double scale;
  Executor executor;
};

template <class S, class T = ComputeOf<S>>
void run_softmax(const SoftmaxCall& call, void (*program)(Panel<T>&), bool needs_scratch,
                 std::initializer_list<Operand> operands) {
  const Operand& first = *operands.begin();
  const auto scale = static_cast<T>(call.scale);
  if (!is_finite(scale) || scale <= 0) {
    refuse(call.op, "scale must be finite and positive in the computing type, but is ", call.scale);
  }
  const int rank = first.shape.rank();
  if (call.axis < -rank || call.axis >= rank) {
    refuse(call.op, "axis ", call.axis, " is out of range for ", first.name, " of shape ", first.shape);
  }
  for (const Operand& a : operands) require_shape(call.op, a, first.shape, first.name);
  const auto count = static_cast<int>(operands.size());
  check_operands(call.op, operands.begin(), count, first.shape);
  if (operands.begin()[count - 1].skipped() || count_of(first.shape) == 0) return;

  const Transfer transfer{&copy_tile<sizeof(S)>, Launch<Types<S>, Types<T>>::routine(Conversion{}).kernel,
                          Launch<Types<T>, Types<S>>::routine(Conversion{}).kernel};
  const auto axis = static_cast<int>(call.axis < 0 ? call.axis + rank : call.axis);
  run_rows<T>({operands.begin(), count, axis, scale, transfer, needs_scratch}, program, grain_of(Cost::kExp),
              call.executor);
}

ACTMATH_END_DETAIL
