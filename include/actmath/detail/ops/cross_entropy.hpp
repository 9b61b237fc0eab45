// CrossEntropy of n logits x, with the class t, the smoothing e and class weights w, which are 1 by default. With m the
// largest logit, r the sum of the other terms over that one's, and the mass a = (1 - e) w_t + e mean(w),
//   loss = a ln(1 + r) + (1 - e) w_t (m - x_t) + e mean(w (m - x)),
//   dx = dloss (a p - e w / n - (1 - e) w_t [at t]).
// No term of the loss is negative, and where x_t is m, p_t - 1 is -r / (1 + r). So nothing cancels when the answer is
// sure. A class of weight 0 adds nothing, even where its logit is -inf.
#pragma once

#include "../tiles/totals.hpp"
#include "class_indices.hpp"
#include "row_exponential.hpp"

ACTMATH_BEGIN_DETAIL

struct CrossEntropySettings {
  double smoothing;
  Index ignore;
  ClassReader class_at;
  bool takes_mean;
};

// x and dx hold elements of type S. The weights, the loss and dx may each be skipped.
template <class S, class T = ComputeOf<S>>
class CrossEntropyOp : public RowOp<T> {
  using X = Input<S, 0>;
  using Target = Input<Byte, 1>;
  using Weights = Input<T, 2>;
  using Dloss = Input<T, 3>;
  using Loss = Output<T, 4>;
  using Dx = Output<S, 5>;

 public:
  static constexpr int kInputs = 4;
  static constexpr int kOperands = 6;
  static constexpr OperandSet kVaryingInputs{1};
  static constexpr bool kSums = true;
  static constexpr int kSumsPerSweep = 2;
  static constexpr int kScratchRows = 1;
  static constexpr bool kScratchMayBeOutput = !kIs16Bit<S>;
  static constexpr int kMaxRowsAcross = 256 / sizeof(T);

  // `has_no_mean` is set where the mean is of no rows.
  CrossEntropyOp(const CrossEntropySettings& settings, bool& has_no_mean)
      : settings_(settings), has_no_mean_(has_no_mean) {}

  // Checks the targets, and finds the divisor of a mean.
  ACTMATH_NOINLINE void prepare(int axis, const Operand& x, const Operand& target, const Operand& weights,
                                const Operand& /*dloss*/, const Operand& /*loss*/, const Operand& /*dx*/) {
    const Index classes = x.shape[axis];
    const double smoothing = settings_.smoothing;
    has_weights_ = !weights.skipped();
    double memory[4] = {};
    const Totals of_targets(memory, 1);
    const Totals of_classes(memory + 2, 1);
    const auto weight_of = [&](Index j) {
      return load_scalar<T>(weights.data + j * weights.strides[0] * weights.size);
    };
    Index counted = 0;
    check_targets(target, settings_.class_at, classes, settings_.ignore, [&](Index t) {
      ++counted;
      if (has_weights_) of_targets.add(weight_of(t));
    });
    for (Index j = 0; has_weights_ && smoothing > 0 && j < classes; ++j) of_classes.add(weight_of(j));

    const double share = smoothing / static_cast<double>(larger<Index>(classes, 1));
    share_ = static_cast<T>(share);
    confidence_ = static_cast<T>(1 - smoothing);
    smoothed_weight_ = static_cast<T>(has_weights_ ? share * of_classes.value(0) : smoothing);
    is_smoothed_ = static_cast<T>(smoothing) > 0;
    if (!settings_.takes_mean) return;

    // One target may stand for all rows.
    const auto repeats = static_cast<double>(target.shape.rank() == 0 ? count_of_rows(x.shape, axis) : 1);
    const double divisor = (has_weights_ ? of_targets.value(0) : static_cast<double>(counted)) * repeats;
    has_no_mean_ = divisor == 0;
    scale_of_rows_ = has_no_mean_ ? quiet_nan<double>() : 1 / divisor;
  }

  template <class Rows>
  ACTMATH_INLINE void operator()(const Rows& rows) const {
    using Values = typename Rows::Values;
    const Targets<Rows> targets(*this, rows);
    const auto maximum = row_max(rows, [](const auto& at) ACTMATH_INLINE_LAMBDA { return at(X{}); });
    Values mean_gap = maximum;  // e mean(w (m - x)), which only smoothing needs
    if (is_smoothed_)
      rows.template reduce<Reduce::kPreciseSum>(
          [&](const auto& at) ACTMATH_INLINE_LAMBDA { return terms_of(gap(at, at(maximum))); }, mean_gap);
    auto exponential = RowExponential<Rows, S>::of(rows, maximum, 1, false);
    exponential.template sum_terms</*kKeeps=*/true, /*kLesser=*/true>(rows);

    Values seed, mass, at_target;
    rows.each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA {
      auto counts = at(targets.counts) > 0;
      auto its_mass =
          has_weights_ ? fma(at(targets.weight), confidence_, at.constant(smoothed_weight_)) : at.constant(1);
      auto found = loss_and_shortfall(at, targets, exponential, its_mass, at(mean_gap));
      auto its_seed = only_where(counts, scaled(at(Dloss{})));
      at.store(seed, its_seed);
      at.store(mass, its_mass);
      at.store(at_target, only_where(counts, found.of[1] * its_seed));
      at.store(Loss{}, scaled(only_where(counts, found.of[0])));
    });
    if (rows.skips(Dx{})) return;

    // The target's own element is written last, with the digits that the sweep would lose.
    const Tile dx = rows.tile(Dx{});
    if (rows.adds_to(Dx{}))
      targets.for_each([&](Index row, Index t) { at_target.of[row] += load_scalar<S>(dx.at(row, t)); });
    const bool is_plain = !has_weights_ && !is_smoothed_;
    rows.each([&](const auto& at) ACTMATH_INLINE_LAMBDA {
      auto difference = exponential.probability(at);
      if (!ACTMATH_LIKELY(is_plain)) difference = fma(difference, at(mass), weights(at) * -share_);
      at.store(Dx{}, zero_where((difference == 0) | (at(targets.counts) == 0), difference * at(seed)));
    });
    targets.for_each([&](Index row, Index t) { store_scalar<S>(dx.at(row, t), at_target.of[row]); });
  }

 private:
  // What each row's target picks.
  template <class Rows>
  struct Targets {
    Index rows;
    Index classes[Rows::kMaxRows];  // -1 in a row that is ignored
    typename Rows::Values counts, logit, weight;

    ACTMATH_CALL_INLINE Targets(const CrossEntropyOp& op, const Rows& group) : rows(group.count()) {
      const Tile target = group.tile(Target{});
      const Tile x = group.tile(X{});
      const Tile weights = group.tile(Weights{});
      const ClassReader class_at = op.settings_.class_at;
      const Index ignore = op.settings_.ignore;
      for (Index row = 0; row < rows; ++row) {
        const Index t = class_at(target.at(row));
        const bool is_counted = t != ignore;
        classes[row] = is_counted ? t : -1;
        counts.of[row] = is_counted ? 1 : 0;
        logit.of[row] = is_counted ? load_scalar<S>(x.at(row, t)) : 0;
        weight.of[row] = is_counted && op.has_weights_ ? load_scalar<T>(weights.at(0, t)) : 1;
      }
      group.pad(counts, logit, weight);
    }

    template <class Use>
    ACTMATH_INLINE void for_each(const Use& use) const {
      for (Index row = 0; row < rows; ++row) {
        if (classes[row] >= 0) use(row, classes[row]);
      }
    }
  };

  template <class At>
  [[nodiscard]] ACTMATH_INLINE auto weights(const At& at) const {
    return has_weights_ ? at(Weights{}) : at.constant(1);
  }

  // What a reduction makes of a row's loss or dloss.
  template <class V>
  [[nodiscard]] ACTMATH_INLINE V scaled(const V& value) const {
    return settings_.takes_mean ? from_double<V>(to_double(value) * scale_of_rows_) : value;
  }

  // e w (m - x) / n. Halves keep the difference from overflowing.
  template <class At, class V>
  [[nodiscard]] ACTMATH_INLINE V gap(const At& at, const V& m) const {
    V half_gap = fma(at(X{}), T(-0.5), m * T(0.5));
    V weight = weights(at);
    return zero_where(weight == 0, half_gap) * (weight * (2 * share_));
  }

  // The loss, and the target's gradient for a dloss of 1.
  template <class At, class Rows, class V>
  [[nodiscard]] ACTMATH_INLINE Results<V, 2> loss_and_shortfall(const At& at, const Targets<Rows>& targets,
                                                                const RowExponential<Rows, S>& exponential,
                                                                const V& mass, const V& mean_gap) const {
    V m = at(exponential.m());
    V weight = at(targets.weight);
    V logit = select(at(targets.counts) > 0, at(targets.logit), m);
    V weighed_logit = select(weight == 0, m, logit);
    V r = exponential.others_over_largest(at);
    V p = exponential.term_of(at, logit) / at_least(at(exponential.all_terms()), 1);
    V loss = log_one_plus(r) * mass;
    V shortfall = select(logit == m, -r / (r + 1), p - 1) * mass;
    if (!is_smoothed_) return {{loss + (m - weighed_logit) * weight, shortfall}};

    if (confidence_ > 0) loss = fma(m * T(0.5) - weighed_logit * T(0.5), weight * (2 * confidence_), loss);
    shortfall = shortfall + (smoothed_weight_ - weight * share_);
    // Where the target is unlikely, the two parts of that sum would cancel.
    return {{loss + mean_gap, select(p + p < 1, fma(p, mass, weight * -(confidence_ + share_)), shortfall)}};
  }

  CrossEntropySettings settings_;
  bool& has_no_mean_;
  bool has_weights_ = false;
  bool is_smoothed_ = false;
  T share_ = 0;            // e / n
  T confidence_ = 1;       // 1 - e
  T smoothed_weight_ = 0;  // e mean(w)
  double scale_of_rows_ = 1;
};

ACTMATH_END_DETAIL
