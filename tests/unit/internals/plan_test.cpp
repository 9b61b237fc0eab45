// Plans of generated calls, run with a kernel that adds up its inputs one element at a time.
#include <actmath/detail/elementwise/launch.hpp>
#include <actmath/detail/elementwise/summing_stage.hpp>

#include "support/fixtures.hpp"

namespace test {

// An operand of small integers, as bytes or in one of the three sizes of floating-point numbers.
class PlannedOperand {
 public:
  // The axes lie in any order, and some have gaps or run backwards. Unless `is_full`, some are broadcast.
  PlannedOperand(Random& random, const Shape& full, int element_size, bool is_full)
      : shape_(full), strides_(full), size_(element_size) {
    const int style = random.below(6), turn = style == 5 ? random.below(full.rank()) : 0;
    elements_ = style == 4 ? 2 : 1;
    for (int step = 0; step < full.rank(); ++step) {
      const int axis = style == 3 ? step : (2 * full.rank() - 1 - step - turn) % full.rank();
      if (!is_full && random.below(2) == 0) shape_[axis] = 1;
      const bool reversed = style >= 4 && random.below(3) == 0;
      strides_[axis] = reversed ? -elements_ : elements_;
      first_ += reversed ? elements_ * (shape_[axis] - 1) : 0;
      elements_ = elements_ * shape_[axis] + (style == 2 ? 3 : 0);
    }
  }

  static double load(const void* p, int size) {
    using actmath::detail::load_scalar;
    return size == 1   ? load_scalar<std::uint8_t>(p)
           : size == 2 ? load_scalar<Eigen::bfloat16>(p)
           : size == 4 ? load_scalar<float>(p)
                       : load_scalar<double>(p);
  }
  static void store(void* p, int size, double value) {
    using actmath::detail::store_rounded;
    size == 1   ? void(*static_cast<std::uint8_t*>(p) = static_cast<std::uint8_t>(value))
    : size == 2 ? store_rounded<Eigen::bfloat16>(p, value)
    : size == 4 ? store_rounded<float>(p, value)
                : store_rounded<double>(p, value);
  }

  void fill(Random& random) {
    memory_.resize(elements_ * size_);
    for (Index i = 0; i < elements_; ++i) store(&memory_[i * size_], size_, random.below(4));
  }

  // The element that meets the one with this row-major number in the result.
  [[nodiscard]] Index place_of(Index index, const Shape& full) const {
    Index place = first_;
    for (int axis = full.rank() - 1; axis >= 0; index /= full[axis--])
      place += index % full[axis] % shape_[axis] * strides_[axis];
    return place;
  }

  [[nodiscard]] std::vector<double> values() const {
    std::vector<double> all(elements_);
    for (Index i = 0; i < elements_; ++i) all[i] = load(&memory_[i * size_], size_);
    return all;
  }

  actmath::detail::Operand operand(actmath::detail::Access access) {
    using namespace actmath::detail;
    const CopyTile copy = size_ == 1   ? &copy_tile<1>
                          : size_ == 2 ? &copy_tile<2>
                          : size_ == 4 ? &copy_tile<4>
                                       : &copy_tile<8>;
    Byte* const data = memory_.empty() ? nullptr : &memory_[first_ * size_];
    return {"", data, shape_, strides_, copy, {}, size_, access, Role::kFull, true, 0};
  }

 private:
  Shape shape_;
  actmath::Strides strides_;
  int size_;
  Index first_ = 0, elements_;
  std::vector<actmath::detail::Byte> memory_;
};

class PlannedCall {
  using Access = actmath::detail::Access;

 public:
  explicit PlannedCall(Random& random) {
    // Both sides of each threshold: the lanes, the blocks, the totals, the buffers and the grains.
    static constexpr Index kThresholds[] = {2, 4, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 65536};
    for (int rank = 1 + random.below(4); rank > 0; --rank) {
      const Index extent = kThresholds[random.below(1 + random.below(14))] + random.below(3) - 1;
      const Index last = kThresholds[random.below(14)] + random.below(3) - 1;
      const Index chosen = rank == 1 && random.below(2) == 0 ? last : extent;
      shape_.push_back(count_of(shape_) * chosen > 140000 ? 2 : chosen);
    }
    const bool is_wide = random.below(8) == 0;
    inputs_ = 1 + random.below(is_wide ? actmath::detail::kMaxInputs + actmath::detail::kMaxOutputs : 2);
    const int outputs = 1 + random.below(is_wide ? actmath::detail::kMaxInputs : 2), widest = 1 + random.below(3);
    const int lanes = 4 << random.below(3);
    kernel_ = {&kernel, this, lanes, actmath::detail::Cost(random.below(3))};
    sum_size_ = widest == 3 ? 8 : 4;
    const bool may_sum = random.below(2) == 0;
    for (int i = 0; i < inputs_ + outputs; ++i) {
      const bool is_input = i < inputs_;
      const bool is_full = random.below(3) > 0 || (!is_input && !may_sum);
      const int size = is_input ? 1 << random.below(widest + 1) : !is_full ? sum_size_ : 2 << random.below(widest);
      tensors_.emplace_back(random, shape_, size, is_full);
      accesses_.push_back(is_input ? Access::kRead : random.below(3) == 0 ? Access::kAdd : Access::kWrite);
    }
    find_operands();
  }

  // A plan for each sum, or the one without.
  [[nodiscard]] bool plans_fit() {
    using namespace actmath::detail;
    const Call whole = call();
    const auto fits = [&](const PlannedSums& sums) {
      const LoopAxes axes = axes_of_tiles(whole);
      const Plan plan(whole, axes, kernel_, sums);
      return plan.walk().tile().size() > 0 && plan.buffer_bytes() <= Plan::kScratchBytes;
    };
    bool all_fit = !sums_of(whole).empty() || fits({});
    for_each_kind_of_sum(whole, sums_of(whole), [&](const SummedOutputs& now) {
      all_fit &= fits({now.all, now.lead, sum_size_});
    });
    return all_fit;
  }

  [[nodiscard]] Index work() const { return count_of(shape_) * static_cast<Index>(tensors_.size()); }

  [[nodiscard]] bool runs_rightly(Random& random, Executor executor) {
    std::vector<std::vector<double>> want;
    for (PlannedOperand& tensor : tensors_) tensor.fill(random), want.push_back(tensor.values());
    find_operands();
    for (int i = inputs_; i < call().count; ++i) {
      for (Index j = 0; accesses_[i] == Access::kWrite && j < count_of(shape_); ++j)
        want[i][tensors_[i].place_of(j, shape_)] = 0;
    }
    for (Index j = 0; j < count_of(shape_); ++j) {
      double sum = 0;
      for (int i = 0; i < call().count; ++i) {
        double& element = want[i][tensors_[i].place_of(j, shape_)];
        i < inputs_ ? sum += element : element += sum;
      }
    }
    const auto ran = sum_size_ == 8 ? &actmath::detail::ran_with_sums<double> : &actmath::detail::ran_with_sums<float>;
    if (!ran(call(), kernel_, executor)) run_without_sums(call(), kernel_, executor);
    return std::equal(want.begin(), want.end(), tensors_.begin(), [](auto& a, auto& b) { return a == b.values(); });
  }

 private:
  actmath::detail::Call call() { return {"", operands_.data(), static_cast<int>(operands_.size()), &shape_}; }

  void find_operands() {
    operands_.clear();
    for (std::size_t i = 0; i < tensors_.size(); ++i) operands_.push_back(tensors_[i].operand(accesses_[i]));
  }

  static void kernel(const void* functor, const actmath::detail::Tile* tiles, const actmath::detail::TileModes* modes) {
    const auto& call = *static_cast<const PlannedCall*>(functor);
    for (Index row = 0; row < tiles[0].rows; ++row) {
      for (Index col = 0; col < tiles[0].cols; ++col) call.compute_element(tiles, *modes, row, col);
    }
  }

  void compute_element(const actmath::detail::Tile* tiles, const actmath::detail::TileModes& modes, Index row,
                       Index col) const {
    double sum = 0;
    for (int i = 0; i < static_cast<int>(operands_.size()); ++i) {
      const int size = modes.summed.contains(i) ? sum_size_ : operands_[i].size;
      const bool is_row_sum = modes.sums_rows && modes.summed.contains(i);
      auto* const element = tiles[i].at(row) + (is_row_sum || modes.constant.contains(i) ? 0 : col * size);
      if (is_row_sum && col == 0) std::memset(element, 0, actmath::detail::kCacheLineBytes);
      if (i < inputs_) {
        sum += PlannedOperand::load(element, size);
      } else if (modes.added.contains(i)) {
        PlannedOperand::store(element, size, PlannedOperand::load(element, size) + sum);
      } else if (!modes.not_overwritten.contains(i)) {
        PlannedOperand::store(element, size, sum);
      }
    }
  }

  Shape shape_;
  int inputs_;
  int sum_size_;
  actmath::detail::Kernel kernel_;
  std::vector<PlannedOperand> tensors_;
  std::vector<Access> accesses_;
  std::vector<actmath::detail::Operand> operands_;
};

TEST(Plan, KeepsItsInvariantsAndCoversEachElementOnce) {
  Random random(29);
  Backwards executor;
  Index work = 0;
  for (int round = 0; round < 20000; ++round) {
    PlannedCall call(random);
    ASSERT_TRUE(call.plans_fit()) << round;
    if (work > 100 * round) continue;
    work += 2000 + call.work();
    ASSERT_TRUE(call.runs_rightly(random, round % 2 == 0 ? Executor(executor) : Executor())) << round;
  }
}

// A buffer of 16-bit elements is wider than the tile of a costly op.
TEST(Plan, GivesALongStagedRowATile) {
  using T = Eigen::bfloat16;
  const std::vector<T> ones(2 * 4097, T(1)), threes(4097, T(3));
  std::vector<T> y(4097);
  Ops<T>::pow_tensor().forward(threes, {ones.data(), {4097}, {2}}, y, {});
  EXPECT_TRUE(same_bits(y, threes));
}

}  // namespace test
