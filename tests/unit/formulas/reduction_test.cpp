// Formulas with reductions, on every back end. tests/generated checks the derived sweeps themselves.
#include <actmath/detail/base/compensated.hpp>
#include <actmath/operands.hpp>

#include "support/fixtures.hpp"
#include "support/row_formulas.hpp"
#include "support/rows.hpp"

namespace test {

// One generated call, and what each of its rows gives alone, from contiguous memory and with nothing broadcast.
template <class T>
class RowTrial {
  using Values = std::vector<T>;
  using Formula = RowFormula<T>;

 public:
  RowTrial(const Formula& formula, const Shape& shape, int axis, Random& random)
      : formula_(formula), shape_(shape), axis_(axis), random_(random) {
    Shape per_row = shape;
    per_row[axis] = 1;
    for (std::size_t k = 0; k < formula.inputs; ++k) x_.push_back(draw(k == 0 ? shape : shrunk(shape)));
    if (random.below(3) == 0) {
      windows_ = Tensor<T>::of_windows(x_[1].shape, random);
      x_[1].values = windows_->elements();
    }
    for (std::size_t k = 0; k < formula.outputs; ++k) dy_.push_back(draw(formula.is_row_value(k) ? per_row : shape));
    y_ = dy_, dx_.assign(formula.inputs, draw(shape));
    for (Index row = 0; row < count_of(per_row); ++row) run_row(offset_of(row, per_row, dense(shape)));
  }

  // Runs both passes in any layout, where outputs may be sums, be added to, or lie in the place of an input.
  void check() {
    std::vector<Tensor<T>> inputs = laid_out(x_), seeds = laid_out(dy_);
    if (windows_) inputs[1] = *windows_;
    const auto x = views<const T>(inputs), dy = views<const T>(seeds);
    std::vector<Shape> shapes;
    for (const Array& y : y_) shapes.push_back(random_.below(3) == 0 ? shrunk(y.shape) : y.shape);
    check_outputs(y_, shapes, [&](auto y, Executor executor) {
      for (View<T>& each : y) each = actmath::sum_to<T>(each);
      formula_.forward(axis_, x, y, executor);
    });
    shapes.clear();
    for (const Array& input : x_) shapes.push_back(input.shape);
    check_outputs(dx_, shapes, [&](const auto& dx, Executor executor) {
      formula_.backward(axis_ - shape_.rank(), x, dy, dx, executor);
    });
    std::vector<View<T>> dx(x.size(), Grad<T>(actmath::skip));
    dx[0] = inputs[0].view();
    formula_.backward(axis_, x, dy, dx, {});
    EXPECT_TRUE(same_bits(inputs[0].values(), dx_[0].values)) << "in place";
  }

 private:
  struct Array {
    Shape shape;
    Values values;
    // The element that stands for the one with this number in the result.
    T& at(Index number, const Shape& result) { return values[offset_of(number, result, dense(shape))]; }
  };

  // Row-major, and 0 along axes of one element.
  static actmath::Strides dense(const Shape& shape) {
    actmath::Strides strides = shape;
    Index size = 1;
    for (int axis = shape.rank() - 1; axis >= 0; size *= shape[axis--]) strides[axis] = shape[axis] == 1 ? 0 : size;
    return strides;
  }

  Shape shrunk(Shape shape) {
    const bool is_vector = random_.below(3) == 0;
    for (int axis = 0; axis < shape.rank(); ++axis)
      shape[axis] = (is_vector ? axis != axis_ : random_.below(2) == 0) ? 1 : shape[axis];
    return shape;
  }

  Array draw(const Shape& shape) { return {shape, random_.mixed<T>(count_of(shape), false, 0)}; }

  void run_row(Index first) {
    const Index step = dense(shape_)[axis_];
    std::vector<Values> memory;
    memory.reserve(2 * (x_.size() + y_.size()));
    const auto gather = [&](std::vector<Array>& arrays, bool may_be_row_value) {
      std::vector<View<T>> lines;
      for (Array& array : arrays) {
        Values& line = memory.emplace_back(may_be_row_value && formula_.is_row_value(lines.size()) ? 1 : shape_[axis_]);
        for (std::size_t j = 0; j < line.size(); ++j) line[j] = array.at(first + Index(j) * step, shape_);
        lines.emplace_back(line);
      }
      return lines;
    };
    const auto x = gather(x_, false), dy = gather(dy_, true), y = gather(y_, true), dx = gather(dx_, false);
    const typename Formula::Inputs inputs(x.begin(), x.end()), seeds(dy.begin(), dy.end());
    formula_.forward(0, inputs, y, {});
    formula_.backward(0, inputs, seeds, dx, {});
    const auto scatter = [&](const std::vector<View<T>>& lines, std::vector<Array>& arrays) {
      for (std::size_t k = 0; k < lines.size(); ++k) {
        for (Index j = 0; j < lines[k].shape()[0]; ++j) arrays[k].at(first + j * step, shape_) = lines[k].data()[j];
      }
    };
    scatter(y, y_), scatter(dx, dx_);
  }

  std::vector<Tensor<T>> laid_out(const std::vector<Array>& arrays) {
    std::vector<Tensor<T>> tensors;
    for (const Array& array : arrays) tensors.emplace_back(array.shape, array.values, is_dense_ ? nullptr : &random_);
    return tensors;
  }

  template <class Element>
  static std::vector<View<Element>> views(std::vector<Tensor<T>>& tensors) {
    std::vector<View<Element>> all;
    for (Tensor<T>& tensor : tensors) all.emplace_back(tensor.view());
    return all;
  }

  // An output of another shape than its terms is their sum.
  template <class Call>
  void check_outputs(const std::vector<Array>& terms, const std::vector<Shape>& shapes, const Call& call) {
    std::vector<Array> before;
    for (const Shape& shape : shapes) before.push_back(draw(shape));
    std::vector<Tensor<T>> alone = laid_out(before), shared_out = alone;
    const unsigned added = random_.below(2) == 0 ? 0 : static_cast<unsigned>(random_.bits());
    Backwards executor;
    for (auto* tensors : {&alone, &shared_out}) {
      auto outputs = views<T>(*tensors);
      for (std::size_t k = 0; k < outputs.size(); ++k)
        outputs[k] = (added >> k & 1U) != 0 ? actmath::add_to(outputs[k]) : Grad<T>(outputs[k]);
      call(outputs, tensors == &alone ? Executor{} : executor);
    }
    for (std::size_t k = 0; k < shapes.size(); ++k) {
      const Values got = alone[k].values();
      const bool adds = (added >> k & 1U) != 0;
      ASSERT_TRUE(same_bits(shared_out[k].values(), got)) << "output " << k << " with an executor";
      ASSERT_TRUE(adds || shapes[k] != terms[k].shape || same_bits(got, terms[k].values)) << "output " << k;
      check_sum(got, adds ? before[k].values : Values(got.size(), T(0)), shapes[k], terms[k]);
    }
  }

  // The terms of a 16-bit sum are not rounded as the reference's are.
  static void check_sum(const Values& got, const Values& start, const Shape& shape, const Array& terms) {
    std::vector<double> high(got.size()), low(got.size()), magnitude(got.size());
    const auto add = [&](Index at, T term) {
      actmath::detail::add_compensated(high[at], low[at], static_cast<double>(term));
      magnitude[at] += std::abs(static_cast<double>(term));
    };
    const actmath::Strides strides = dense(shape);
    for (Index i = 0; i < count_of(shape); ++i) add(i, start[i]);
    for (Index i = 0; i < count_of(terms.shape); ++i) add(offset_of(i, terms.shape, strides), terms.values[i]);
    const double bound = sizeof(T) == 2 ? 0x1p-7 : sizeof(T) == 4 ? 1e-6 : 1e-14;
    for (std::size_t i = 0; i < got.size(); ++i)
      ASSERT_NEAR(static_cast<double>(got[i]), high[i] + low[i], bound * magnitude[i]) << i;
  }

  Formula formula_;
  Shape shape_;
  int axis_;
  Random& random_;
  bool is_dense_ = random_.below(3) == 0;
  std::vector<Array> x_, dy_, y_, dx_;
  std::optional<Tensor<T>> windows_;  // the layout of the second input, if its elements overlap
};

// The lengths lie on both sides of a short row, a vector, a run of chains and a buffer, and the counts of rows on both
// sides of a vector, a group and a slice.
template <class T>
void check_generated_calls(const RowFormula<T>& formula, int rounds) {
  Random random(28);
  const Index lengths[] = {1, 2, 7, 31, 32, 33, 48, 127, 128, 129, 145, 300, 700, 2100, 9000};
  const Index extents[] = {1, 2, 3, 15, 16, 17, 40, 130};
  for (int round = 0; round < rounds; ++round) {
    const Index length = lengths[round % 15], most = round % 29 == 27 ? 140000 : 12000;
    Shape shape;
    const int rank = 1 + random.below(4), axis = random.below(rank);
    for (Index count = length; shape.rank() < rank;) {
      const Index extent =
          shape.rank() == axis
              ? 1
              : std::max<Index>(std::min(most > 12000 ? 300 : extents[random.below(8)], most / count), 1);
      shape.push_back(shape.rank() == axis ? length : extent), count *= extent;
    }
    SCOPED_TRACE(testing::Message() << formula.name << ", round " << round);
    RowTrial<T>(formula, shape, axis, random).check();
    if (testing::Test::HasFailure()) return;
  }
  RowTrial<T>(formula, {5, 1}, 1, random).check();
  // Several groups go across these rows.
  for (const Index length : {33, 41, 45, 48}) RowTrial<T>(formula, {length, 256}, 0, random).check();
}

TEST(Reductions, GiveARowTheSameBitsWhereverItLiesAndKeepTheBoundOfSums) {
  const int rounds = kBrief ? 60 : 150;
  check_generated_calls(RowFormula<float>::layer_norm(), rounds);
  check_generated_calls(RowFormula<float>::summary(), rounds);
  check_generated_calls(RowFormula<double>::summary(), rounds);
  check_generated_calls(RowFormula<Eigen::bfloat16>::layer_norm(), rounds / 2);
  check_generated_calls(RowFormula<Eigen::bfloat16>::summary(), rounds / 2);
}

// The results of RowFormula::summary for some rows, with t = 1 and the given dy for its row values.
struct Summary {
  Floats largest, log_sum, mean, shifted, dx;

  Summary(const Floats& x, Index rows, const Floats& dy = {0, 0, 0})
      : largest(rows, 7), log_sum(rows, 7), mean(rows, 7), shifted(x), dx(x) {
    const Shape shape{rows, Index(x.size()) / rows};
    const auto formula = RowFormula<float>::summary();
    const float one = 1, zero = 0;
    formula.forward(1, {{x.data(), shape}, one}, {largest, log_sum, mean, {shifted.data(), shape}}, {});
    formula.backward(1, {{x.data(), shape}, one}, {dy[0], dy[1], dy[2], zero},
                     {{dx.data(), shape}, Grad<float>(actmath::skip)}, {});
  }
};

TEST(Reductions, HaveTheBitsOfLogSumExpAndTheBoundOfSums) {
  Random random(5);
  for (const Index length : {1, 9, 32, 77, 5000, 300000}) {
    const Index rows = 1 + 3000 / length;
    const Floats x = random_rows<float>(random, rows, length);
    Floats y(rows), dx(x.size()), positive = random.mixed<float>(rows * length, true, 0);
    LogSumExpOp<float>{}.forward({x.data(), {rows, length}}, y);
    LogSumExpOp<float>{}.backward({x.data(), {rows, length}}, 3, {dx.data(), {rows, length}});
    const Summary summary(x, rows, {0, 3, 0});
    EXPECT_TRUE(same_bits(summary.log_sum, y)) << length;
    EXPECT_EQ(summary.dx, dx) << length;
    EXPECT_EQ(summary.largest[0], *std::max_element(x.begin(), x.begin() + length));
    const double mean = std::accumulate(positive.begin(), positive.begin() + length, 0.0) / static_cast<double>(length);
    EXPECT_NEAR(Summary(positive, rows).mean[0], mean, 1e-6 * mean) << length;
  }
}

TEST(Reductions, HaveTheirSpecialValues) {
  constexpr auto kBig = static_cast<float>(kInf), kNone = static_cast<float>(kNaN);
  for (const Index length : {4, 70}) {
    // The rows hold only -inf, one +inf, one NaN, a tie of three, and zeros of both signs.
    Floats x(5 * length, -1);
    std::fill_n(x.begin(), length, -kBig), std::fill_n(x.end() - length, length, -0.0F);
    x[length + 1] = kBig, x[2 * length + 2] = kNone, x[3 * length] = x[3 * length + 1] = x[4 * length - 1] = 2,
               x[4 * length + 1] = 0;
    const Summary of_maximum(x, 5, {3, 0, 0}), of_log_sum(x, 5, {0, 1, 0});
    EXPECT_TRUE(same_bits(of_maximum.largest, {-kBig, kBig, kNone, 2, 0}));
    EXPECT_TRUE(same_bits(Floats(of_maximum.log_sum.begin(), of_maximum.log_sum.begin() + 3), {-kBig, kBig, kNone}));
    for (Index j = 0; j < length; ++j) {
      EXPECT_EQ(of_maximum.dx[3 * length + j], x[3 * length + j] == 2 ? 1 : 0);
      EXPECT_EQ(of_log_sum.dx[j], 0);
      EXPECT_EQ(j == 1 ? std::isnan(of_log_sum.dx[length + j]) : of_log_sum.dx[length + j] == 0, true);
    }
  }
  const Summary empty({}, 2);
  EXPECT_TRUE(same_bits<float>({empty.largest[1], empty.log_sum[1], empty.mean[1]}, {-kBig, -kBig, kNone}));
}

TEST(Reductions, SumNoRowsToZeroAndAllocateOnlyLargeTotals) {
  for (const auto& [rows, longest_on_stack] : {std::pair<Index, Index>{0, 850}, {40, 850}, {400, 512}}) {
    for (const Index length : {longest_on_stack / 2, longest_on_stack, Index{4096}}) {
      Floats x(rows * length, 1), gain(length, 1), dgain(length, 7), dbias(length, 7);
      const View<float> all(x.data(), {rows, length});
      const RowFormula<float>::Inputs inputs{all, gain, gain}, dy{gain[0]};
      const RowFormula<float>::Outputs y{all}, dx{all, dgain, dbias};
      const std::size_t before = allocations();
      RowFormula<float>::layer_norm().forward(-1, inputs, y, {});
      RowFormula<float>::layer_norm().backward(-1, inputs, dy, dx, {});
      EXPECT_EQ(allocations() - before, rows > 0 && length > longest_on_stack ? 1U : 0U);
      EXPECT_EQ(dgain, Floats(length, 0));
      EXPECT_EQ(dbias, Floats(length, static_cast<float>(rows)));
    }
  }
}

TEST(Reductions, RefuseBeforeTheyWrite) {
  Floats x(6), y(6, 5), a(2, 5), b(2, 5), c(3, 5);
  const View<float> in(x.data(), {2, 3}), out(y.data(), {2, 3}), pair(c.data(), 2);
  const auto call = [&](Index axis, const View<float>& row_value, const View<float>& elements) {
    RowFormula<float>::summary().forward(axis, {in, in}, {a, b, row_value, elements}, {});
  };
  EXPECT_TRUE(refuses([&] { call(2, pair, out); }, {"formula", "axis 2", "[2, 3]"}));
  EXPECT_TRUE(refuses([&] { call(-3, pair, out); }, {"axis -3"}));
  EXPECT_TRUE(refuses([&] { call(1, c, out); }, {"y2 has shape [3]", "[2] or [2, 1]"}));
  EXPECT_TRUE(refuses([&] { call(1, actmath::sum_to(c), out); }, {"y2 has shape [3]", "broadcasts to"}));
  EXPECT_TRUE(refuses([&] { call(1, pair, {y.data(), 2}); }, {"y3 has shape [2]"}));
  EXPECT_TRUE(refuses([&] { call(1, {y.data(), 2}, out); }, {"y3", "y2"}));
  for (const Floats* values : {&y, &a, &b, &c}) EXPECT_EQ(*values, Floats(values->size(), 5));
}

}  // namespace test
