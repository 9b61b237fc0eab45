// Prints a digest of every op's results on fixed inputs, by every way of calling it. With a file as its argument, it
// fails unless each line, on each vector back end, stands in that file.
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <set>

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
    if (op.backward_from_output) op.backward_from_output(y, dy, from_output, {});
    for (const auto* values : {&y, &dx, &dw, &from_output}) mix(hash, *values);
    if (!other_ways) continue;
    for (const auto& way : op.ways) way.run(x, y), mix(hash, y);
    if (op.second_backward) op.second_backward(x, dy, dx), mix(hash, dx);
  }
  return hash;
}

template <class T>
std::uint64_t digest(const test::AxisOp<T>& op) {
  test::Random random(22);
  std::uint64_t hash = 0;
  for (const test::Shape& shape : {test::Shape{70, 10}, {40, 77}, {2, 5000}}) {
    const auto x = test::random_rows<T>(random, shape[0], shape[1]),
               dy = random.mixed<T>(shape[0] * shape[1], false, 0);
    std::vector<T> y(x.size()), dx(x.size()), from_output(x.size());
    op.forward({x.data(), shape}, {y.data(), shape});
    op.backward({x.data(), shape}, {dy.data(), shape}, {dx.data(), shape});
    op.backward_from_output({y.data(), shape}, {dy.data(), shape}, {from_output.data(), shape});
    for (const auto* values : {&y, &dx, &from_output}) mix(hash, *values);
  }
  return hash;
}

template <class T>
void add_lines(std::vector<std::string>& lines) {
  const auto add = [&](const std::string& name, std::uint64_t hash) {
    char text[17];
    std::snprintf(text, sizeof text, "%016" PRIx64, hash);
    lines.push_back(name + " " + test::type_name<T>() + " " + text);
  };
  for (const auto& op : test::Ops<T>::all()) {
    add(op.name, digest(op, false));
    if (!op.ways.empty()) add(op.name + " in every way", digest(op, true));
  }
  for (const test::AxisOp<T>& op : {test::AxisOp<T>{false}, {true, -1, 0.3}}) add(op.name(), digest(op));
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
