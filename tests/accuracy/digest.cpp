// Prints a digest of every op's results on fixed inputs, by every way of calling it. With a file as its argument, it
// fails unless each line, on each vector back end, stands in that file.
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <set>

#include "support/row_formulas.hpp"
#include "support/rows.hpp"
#include "support/targets.hpp"

namespace {

template <class T>
void mix(std::uint64_t& hash, const std::vector<T>& values) {
  for (const T value : values) hash = (hash ^ (hash >> 29) ^ test::bits_of(value)) * 0x9e3779b97f4a7c15U;
}

template <class T>
std::uint64_t digest(const test::Op<T>& op, bool other_ways) {
  constexpr test::Index kCount = 4096;
  test::Random random(14);
  std::uint64_t hash = 0;
  for (const int rarity : {0, 100, 1}) {
    const auto x = random.mixed<T>(kCount, op.wants_positive_x, rarity);
    const auto w = random.mixed<T>(kCount, false, rarity);
    const auto dy = random.mixed<T>(kCount, false, 0);
    std::vector<T> y(kCount), dx(dy), dw(dy), from_output(dy);
    op.forward(x, w, y, {});
    op.backward(x, w, dy, actmath::add_to(dx), dw, {});
    if (op.backward_from_output && op.inverts) op.backward_from_output(y, dy, from_output, {});
    for (const auto* values : {&y, &dx, &dw, &from_output}) mix(hash, *values);
    if (!other_ways) continue;
    for (const auto& way : op.ways) way.run(x, y), mix(hash, y);
    if (op.second_backward) op.second_backward(x, dy, dx), mix(hash, dx);
  }
  return hash;
}

// The gradient of the second input, summed over rows, over columns, over planes and over everything.
template <class T>
std::uint64_t digest_of_sums(const test::Op<T>& op) {
  test::Random random(25);
  std::uint64_t hash = 0;
  const test::Shape cases[][2] = {{{1000, 64}, {1, 64}}, {{90, 3}, {1, 3}},       {{37, 301}, {37, 1}},
                                  {{70, 5}, {70, 1}},    {{6, 7, 49}, {1, 7, 1}}, {{5003}, {1}}};
  for (const auto& [shape, summed] : cases) {
    const test::Index count = test::count_of(shape);
    const auto x = random.mixed<T>(count, op.wants_positive_x, 0), dy = random.mixed<T>(count, false, 0);
    auto w = random.mixed<T>(test::count_of(summed), false, 0), dw = w;
    op.backward({x.data(), shape}, {w.data(), summed}, {dy.data(), shape}, actmath::skip, {dw.data(), summed}, {});
    mix(hash, dw);
  }
  return hash;
}

// `run(x, dy, shape, random, hash)` mixes in the results for some rows.
template <class T, class Run>
std::uint64_t digest_of_rows(const Run& run) {
  test::Random random(22);
  std::uint64_t hash = 0;
  for (const test::Shape& shape : {test::Shape{70, 10}, {40, 77}, {2, 5000}}) {
    const auto x = test::random_rows<T>(random, shape[0], shape[1]);
    run(x, random.mixed<T>(shape[0] * shape[1], false, 0), shape, random, hash);
  }
  return hash;
}

template <class T>
std::uint64_t digest(const test::AxisOp<T>& op) {
  return digest_of_rows<T>([&](auto& x, const auto& dy, auto& shape, auto& /*random*/, auto& hash) {
    std::vector<T> y(x.size()), dx(x.size()), from_output(x.size());
    op.forward({x.data(), shape}, {y.data(), shape});
    op.backward({x.data(), shape}, {dy.data(), shape}, {dx.data(), shape});
    op.backward_from_output({y.data(), shape}, {dy.data(), shape}, {from_output.data(), shape});
    for (const auto* values : {&y, &dx, &from_output}) mix(hash, *values);
  });
}

template <class T>
std::uint64_t digest(const test::LogSumExpOp<T>& op) {
  return digest_of_rows<T>([&](auto& x, const auto& dy, auto& shape, auto& /*random*/, auto& hash) {
    std::vector<T> y(static_cast<std::size_t>(shape[0])), dx(x.size());
    op.forward({x.data(), shape}, y);
    op.backward({x.data(), shape}, {dy.data(), shape[0]}, {dx.data(), shape});
    mix(hash, y), mix(hash, dx);
  });
}

// A mean has class weights and finite logits.
template <class T>
std::uint64_t digest(const test::CrossEntropyOp<T>& op) {
  return digest_of_rows<T>([&](auto x, auto dx, auto& shape, auto& random, auto& hash) {
    std::vector<test::ComputeOf<T>> loss(static_cast<std::size_t>(shape[0]));
    const auto targets = test::random_targets(random, x, shape[1]);
    const auto weights =
        random.template mixed<test::ComputeOf<T>>(op.reduction == actmath::Reduction::kMean ? shape[1] : 0, true, 0);
    auto its = op;
    if (!weights.empty()) its.weights = weights, loss.resize(1), x = dx;
    its.forward_and_backward({x.data(), shape}, targets, 0.3, loss, {dx.data(), shape});
    mix(hash, loss), mix(hash, dx);
  });
}

template <class T>
std::uint64_t digest(const test::NormOp<T>& op) {
  return digest_of_rows<T>([&](auto& /*logits*/, auto dx, auto& shape, auto& random, auto& hash) {
    const auto x = test::random_norm_rows<T>(random, shape[0], shape[1]);
    const auto gain = random.template mixed<test::ComputeOf<T>>(shape[1], false, 0);
    auto y = x;
    auto dgain = gain, dbias = gain;
    op.forward({x.data(), shape}, gain, 0.3, {y.data(), shape});
    op.backward({x.data(), shape}, gain, {dx.data(), shape}, {dx.data(), shape}, dgain, dbias);
    mix(hash, y), mix(hash, dx), mix(hash, dgain), mix(hash, dbias);
  });
}

// Every input but the first is the same in all rows.
template <class T>
std::uint64_t digest(const test::RowFormula<T>& formula) {
  return digest_of_rows<T>([&](auto& /*extreme*/, auto x, auto& shape, auto& random, auto& hash) {
    std::vector<std::vector<T>> y(formula.outputs, x), dx(formula.inputs, x);
    const auto parameter = random.template mixed<T>(shape[1], false, 0);
    typename test::RowFormula<T>::Inputs inputs(formula.inputs, parameter);
    typename test::RowFormula<T>::Outputs outputs, gradients;
    inputs[0] = {x.data(), shape};
    for (auto& each : y)
      outputs.emplace_back(each.data(), formula.is_row_value(outputs.size()) ? test::Shape{shape[0]} : shape);
    for (auto& each : dx) gradients.emplace_back(each.data(), inputs[gradients.size()].shape());
    formula.forward(1, inputs, outputs, {});
    formula.backward(1, inputs, decltype(inputs)(outputs.begin(), outputs.end()), gradients, {});
    for (const auto* all : {&y, &dx}) {
      for (const auto& values : *all) mix(hash, values);
    }
  });
}

template <class T>
void add_lines(std::vector<std::string>& lines) {
  const auto add = [&](const std::string& name, std::uint64_t hash) {
    char text[17];
    std::snprintf(text, sizeof text, "%016" PRIx64, hash);
    lines.push_back(name + " " + test::type_name<T>() + " " + text);
  };
  for (const auto& op : test::ops_and_functions<T>()) {
    add(op.name, digest(op, false));
    if (op.second_backward || !op.ways.empty()) add(op.name + " in every way", digest(op, true));
    if (op.has_w() && op.second != test::Op<T>::Second::kUp) add(op.name + " summed", digest_of_sums(op));
  }
  if constexpr (test::kHasAxisOps<T>) {
    for (const test::AxisOp<T>& op : {test::AxisOp<T>{false}, {true, -1, 0.3}}) add(op.name(), digest(op));
    add("Softmax causal", digest(test::AxisOp<T>{false, -1, 1, actmath::Causal{3}}));
    for (const test::NormOp<T>& op : {test::NormOp<T>{true}, {false}}) add(op.name(), digest(op));
    add("LogSumExp", digest(test::LogSumExpOp<T>{}));
    add("CrossEntropy", digest(test::CrossEntropyOp<T>{}));
    add("CrossEntropy smoothed", digest(test::CrossEntropyOp<T>{-1, 0.1}));
    add("CrossEntropy weighted mean", digest(test::CrossEntropyOp<T>{-1, 0.1, -100, actmath::Reduction::kMean}));
  }
  if constexpr (!std::is_same_v<T, Eigen::half>) add("summary", digest(test::RowFormula<T>::summary()));
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, Eigen::bfloat16>)
    add("LayerNorm as a formula", digest(test::RowFormula<T>::layer_norm()));
}

std::vector<std::string> lines_of(test::Target target) {
  test::active_target() = target;
  std::vector<std::string> lines;
  add_lines<float>(lines), add_lines<double>(lines), add_lines<Eigen::half>(lines), add_lines<Eigen::bfloat16>(lines);
  return lines;
}

}  // namespace

int main(int argc, char** argv) {
  auto targets = test::runnable_targets();
  if (targets.back() == test::Target::kPortable) targets.pop_back();  // it is not part of the promise
  constexpr int kSkipped = 77;
  if (targets.empty() || test::kArmv7) return kSkipped;
  if (argc < 2) {
    for (const std::string& line : lines_of(targets[0])) std::puts(line.c_str());
    return EXIT_SUCCESS;
  }
  std::set<std::string> known;
  std::ifstream file(argv[1]);
  for (std::string line; std::getline(file, line);) known.insert(line);
  int differing = 0;
  for (const test::Target target : targets) {
    for (const std::string& line : lines_of(target)) {
      if (known.count(line) == 0) ++differing, std::printf("%s gives %s\n", name_of(target), line.c_str());
    }
  }
  return differing == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
