// A formula with reductions as an op on rows. It makes the calls to its group that schedule.hpp lists.
#pragma once

#include "../rows/values.hpp"
#include "schedule.hpp"

ACTMATH_BEGIN_DETAIL
namespace trace {

// The results are the outputs, or the wanted gradients.
template <class Program, int kInputs, unsigned kWanted>
struct Scheduled {
  using Nodes = Lowered<Program, kInputs, kWanted>;
  using List = typename Nodes::List;

  struct ResultNodes {
    int nodes[kMaxInputs] = {};
    int count = 0;
    OperandSet of_rows;

    constexpr void add(int node, Level level) {
      of_rows.insert_if(level == Level::kRow, count);
      nodes[count++] = node;
    }
  };

  static constexpr ResultNodes kResults = [] {
    ResultNodes results;
    for (int k = 0; kWanted == 0 && k < Program::kOutputs; ++k) {
      results.add(Nodes::kList.outputs[k], Program::kFacts.level[Program::id_of_output(k)]);
    }
    for (int k = 0; k < kInputs; ++k) {
      if (OperandSet{kWanted}.contains(k)) results.add(Nodes::kList.gradients[k], Program::kFacts.level[k]);
    }
    return results;
  }();

  static constexpr Schedule<List> kSchedule{Nodes::kList, kResults.nodes, kResults.count, kResults.of_rows};

  template <int kPhase, bool kRecomputes>
  struct Work {
    static constexpr PhaseWork<List> kAll{Nodes::kList, kSchedule, kPhase, kRecomputes};

    template <int... k>
    static Indices<kAll.order.nodes[k]...> nodes_at(Indices<k...>);
    using Order = decltype(nodes_at(MakeIndices<kAll.order.count>{}));
  };
};

// One run of a formula over a group. `In` are the types of the inputs and the dys, and `Out` those of the results.
template <class Sweeps, class Rows, class In, class Out>
class FormulaRun {
  using Nodes = typename Sweeps::Nodes;
  using Program = typename Nodes::Program;
  using T = typename Program::Lane;
  static constexpr int kFirstResult = count_of(typename In::Positions{});

 public:
  ACTMATH_CALL_INLINE FormulaRun(const Program& program, const Rows& rows)
      : program_(program), rows_(rows), length_(static_cast<T>(rows.length())), keeps_scratch_(rows.keeps_scratch()) {}

  template <int... kPhase, int... kResult>
  ACTMATH_INLINE void run(Indices<kPhase...> /*unused*/, Indices<kResult...> /*unused*/) {
    (run_phase<kPhase>(MakeIndices<Sweeps::kSchedule.phases[kPhase].count>{}, Indices<kResult...>{}), ...);
    if constexpr (!Sweeps::kResults.of_rows.empty()) {
      rows_.each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA { (write_row_result<kResult>(at), ...); });
    }
  }

 private:
  template <int kPhase, int k>
  static constexpr int kTarget = Sweeps::kSchedule.targets[Sweeps::kSchedule.phases[kPhase].first + k];
  template <int kPhase, int k>
  static constexpr int kSource = Sweeps::kSchedule.source(Nodes::kList, kPhase, k);
  template <int kNode>
  static constexpr int kHeldValue = Sweeps::kSchedule.held_value[kNode];
  template <int kNode>
  static constexpr int kHeldMask = Sweeps::kSchedule.held_mask[kNode];
  template <int kNode>
  static constexpr int kScratchRow = Sweeps::kSchedule.scratch_row[kNode];
  template <int kResult>
  static constexpr bool kIsRowResult = Sweeps::kResults.of_rows.contains(kResult);
  template <int kResult>
  using OutputFor = Output<TypeAt<kResult, Out>, kFirstResult + kResult>;
  template <class At>
  using FrameAt = Frame<Nodes, typename Bare<At>::Vec>;

  template <int kPhase, int... k, int... kResult>
  ACTMATH_INLINE void run_phase(Indices<k...> /*unused*/, Indices<kResult...> /*unused*/) {
    constexpr PhaseKind kKind = Sweeps::kSchedule.phases[kPhase].kind;
    static constexpr bool kMultiplies = Sweeps::template Work<kPhase, false>::kAll.multiplies;
    if constexpr (kKind == PhaseKind::kRowValues) {
      rows_.each_row([&](const auto& at) ACTMATH_INLINE_LAMBDA {
        FrameAt<decltype(at)> frame(program_, length_);
        evaluate<kPhase, false>(at, frame);
        (hold<kTarget<kPhase, k>>(at, frame), ...);
      });
    } else if constexpr (kKind == PhaseKind::kReduce) {
      reduce<kPhase, kMultiplies>(Indices<kSource<kPhase, k>...>{}, held_[kHeldValue<kTarget<kPhase, k>>]...);
    } else {
      // The inputs may be overwritten, so each position is checked before that.
      rows_.each([&](const auto& at) ACTMATH_INLINE_LAMBDA {
        FrameAt<decltype(at)> frame(program_, length_);
        evaluate<kPhase, false>(at, frame);
        if constexpr (kMultiplies) {
          if (!ACTMATH_LIKELY(!frame.may_have_met_zero_times_infinity(Indices<kSource<kPhase, k>...>{}))) {
            forget_memory();
            evaluate<kPhase, true>(at, frame);
          }
        }
        (write_result<kResult>(at, frame), ...);
      });
    }
  }

  // A sweep first runs with plain products, and again if it may have met zero times infinity.
  template <int kPhase, bool kMultiplies, int... kTerms, class... Values>
  ACTMATH_INLINE void reduce(Indices<kTerms...> /*unused*/, Values&... found) const {
    const auto are_numbers = [&](const auto& at) ACTMATH_INLINE_LAMBDA { return (is_number(at(found)) & ...); };
    for (bool zero_absorbs = false;; zero_absorbs = true) {
      const auto terms = [&](const auto& at) ACTMATH_INLINE_LAMBDA {
        FrameAt<decltype(at)> frame(program_, length_);
        if (ACTMATH_LIKELY(!kMultiplies || !zero_absorbs)) {
          evaluate<kPhase, false>(at, frame);
        } else {
          evaluate<kPhase, kMultiplies>(at, frame);
        }
        return terms_of(frame.template value<kTerms>()...);
      };
      rows_.template reduce<Sweeps::kSchedule.phases[kPhase].reduce>(terms, found...);
      if (!kMultiplies || zero_absorbs || rows_.holds_for_all(are_numbers)) return;
    }
  }

  template <int kPhase, bool kZeroAbsorbs, class At, class ItsFrame>
  ACTMATH_INLINE void evaluate(const At& at, ItsFrame& frame) const {
    using Work = typename Sweeps::template Work<kPhase, false>;
    using Order = typename Work::Order;
    if constexpr (Work::kAll.reads_saved) {
      using Recomputing = typename Sweeps::template Work<kPhase, true>;
      if (ACTMATH_LIKELY(keeps_scratch_)) {
        read_saved<Work>(at, frame, Order{});
      } else {
        run_nodes<Recomputing, true>(at, frame, typename Recomputing::Order{});
      }
    }
    run_nodes<Work, kZeroAbsorbs>(at, frame, Order{});
    if constexpr (Sweeps::kSchedule.scratch_rows > 0) save<kPhase>(at, frame, Order{});
  }

  template <class Work, bool kZeroAbsorbs, class At, class ItsFrame, int... kNode>
  ACTMATH_INLINE void run_nodes(const At& at, ItsFrame& frame, Indices<kNode...> /*unused*/) const {
    (run_node<kNode, Work::kAll.actions[kNode], Work::kAll.pairs(Nodes::kList, kNode), absorbs(kNode, kZeroAbsorbs)>(
         at, frame),
     ...);
  }

  // The gradient terms of row values always take zero times infinity for zero.
  static constexpr bool absorbs(int node, bool in_elements) {
    const Node its = Nodes::kList.nodes[node];
    return its.kind == NodeKind::kTerm && (in_elements || its.level != Level::kElement);
  }

  template <int kNode, Action kAction, bool kIsPaired, bool kZeroAbsorbs, class At, class ItsFrame>
  ACTMATH_INLINE void run_node([[maybe_unused]] const At& at, [[maybe_unused]] ItsFrame& frame) const {
    if constexpr (kAction == Action::kEvaluate) {
      frame.template evaluate<kNode, kIsPaired, kZeroAbsorbs>();
    } else if constexpr (kAction == Action::kReadOperand) {
      constexpr int kPosition = Nodes::kList.nodes[kNode].number;
      frame.template value<kNode>() = at(Input<TypeAt<kPosition, In>, kPosition>{});
    } else if constexpr (kAction == Action::kReadHeld) {
      if constexpr (kHeldValue<kNode> != kNotKept) frame.template value<kNode>() = at(held_[kHeldValue<kNode>]);
      if constexpr (kHeldMask<kNode> != kNotKept) frame.template mask<kNode>() = at(held_[kHeldMask<kNode>]) > 0;
    }
  }

  template <class Work, class At, class ItsFrame, int... kNode>
  static ACTMATH_INLINE void read_saved(const At& at, ItsFrame& frame, Indices<kNode...> /*unused*/) {
    const auto read = [&](auto node) ACTMATH_INLINE_LAMBDA {
      constexpr int kAt = only_index(decltype(node){});
      if constexpr (Work::kAll.actions[kAt] == Action::kReadSaved)
        frame.template value<kAt>() = at(ScratchRow<kScratchRow<kAt>>{});
    };
    (read(Indices<kNode>{}), ...);
  }

  template <int kPhase, class At, class ItsFrame, int... kNode>
  ACTMATH_INLINE void save(const At& at, ItsFrame& frame, Indices<kNode...> /*unused*/) const {
    const auto write = [&](auto node) ACTMATH_INLINE_LAMBDA {
      constexpr int kAt = only_index(decltype(node){});
      if constexpr (kScratchRow<kAt> != kNotKept && Sweeps::kSchedule.saved_in[kAt] == kPhase) {
        if (ACTMATH_LIKELY(keeps_scratch_)) at.store(ScratchRow<kScratchRow<kAt>>{}, frame.template value<kAt>());
      }
    };
    (write(Indices<kNode>{}), ...);
  }

  template <int kNode, class At, class ItsFrame>
  ACTMATH_INLINE void hold(const At& at, ItsFrame& frame) {
    if constexpr (kHeldValue<kNode> != kNotKept) at.store(held_[kHeldValue<kNode>], frame.template value<kNode>());
    if constexpr (kHeldMask<kNode> != kNotKept) {
      at.store(held_[kHeldMask<kNode>], only_where(frame.template mask<kNode>(), at.constant(1)));
    }
  }

  template <int kResult, class At, class ItsFrame>
  static ACTMATH_INLINE void write_result([[maybe_unused]] const At& at, [[maybe_unused]] ItsFrame& frame) {
    if constexpr (!kIsRowResult<kResult>)
      at.store(OutputFor<kResult>{}, frame.template value<Sweeps::kResults.nodes[kResult]>());
  }

  // The gradient of an input that nothing depends on is a constant, and so is not held.
  template <int kResult, class At>
  ACTMATH_INLINE void write_row_result([[maybe_unused]] const At& at) const {
    constexpr int kHeld = kHeldValue<Sweeps::kResults.nodes[kResult]>;
    if constexpr (kIsRowResult<kResult> && kHeld != kNotKept) {
      at.store(OutputFor<kResult>{}, at(held_[kHeld]));
    } else if constexpr (kIsRowResult<kResult>) {
      at.store(OutputFor<kResult>{}, at.constant(0));
    }
  }

  const Program& program_;
  const Rows& rows_;
  T length_;
  bool keeps_scratch_;
  typename Rows::Values held_[larger(Sweeps::kSchedule.held_count, 1)];
};

}  // namespace trace

// The operands are the inputs, and then the outputs, or the dys and the wanted gradients.
template <class Program, int kInputCount, unsigned kWanted, class In, class Out, bool kIsFallback = false>
struct FormulaOnRows : RowOp<typename Program::Lane> {
  using Sweeps = trace::Scheduled<Program, kInputCount, kWanted>;
  static constexpr int kInputs = count_of(typename In::Positions{});
  static constexpr int kOperands = kInputs + Sweeps::kResults.count;
  static constexpr bool kSums = true;
  static constexpr bool kIsRare = kIsFallback;
  static constexpr int kSumsPerSweep = Sweeps::kSchedule.most_sums;
  static constexpr int kScratchRows = Sweeps::kSchedule.scratch_rows;
  static constexpr int kBlockRegisters = kWanted == 0 && kSumsPerSweep == 1 ? 4 : 2;  // more would spill
  static constexpr int kMaxBlockBytes = Program::kFacts.max_block_bytes;

  // The held values take at most 8 KB, unless the fewest rows need more.
  static constexpr int kMaxRowsAcross = static_cast<int>(
      clamped(round_down(8192 / sizeof(typename Program::Lane) / larger(Sweeps::kSchedule.held_count, 1), 16), 16,
              RowOp<typename Program::Lane>::kMaxRowsAcross));

  const Program& program;

  template <class Rows>
  ACTMATH_INLINE void operator()(const Rows& rows) const {
    trace::FormulaRun<Sweeps, Rows, In, Out>(program, rows)
        .run(MakeIndices<Sweeps::kSchedule.phase_count>{}, typename Out::Positions{});
  }
};

ACTMATH_END_DETAIL
