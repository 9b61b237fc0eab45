// Prints a digest of every op's results on fixed inputs. Builds that keep the same-bits promise print the same.
// Fails if this machine's vector back ends disagree.
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "support/numbers.hpp"
#include "support/targets.hpp"

namespace {

template <class T>
std::uint64_t digest(const test::Op<T>& op) {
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
    for (const auto* values : {&y, &dx, &dw, &from_output}) {
      for (const T value : *values) hash = (hash ^ (hash >> 29) ^ test::bits_of(value)) * 0x9e3779b97f4a7c15U;
    }
  }
  return hash;
}

template <class T>
bool print_digests(const std::vector<test::Target>& targets) {
  bool agree = true;
  for (const auto& op : test::Ops<T>::all()) {
    test::active_target() = targets[0];
    const std::uint64_t first = digest(op);
    std::printf("%s %s %016" PRIx64 "\n", op.name.c_str(), test::type_name<T>(), first);
    for (std::size_t i = 1; i < targets.size(); ++i) {
      test::active_target() = targets[i];
      if (digest(op) == first) continue;
      std::printf("  differs on %s\n", name_of(targets[i]));
      agree = false;
    }
  }
  return agree;
}

}  // namespace

int main() {
  auto targets = test::runnable_targets();
  targets.pop_back();  // the portable back end is not part of the promise
  constexpr int kSkipped = 77;
  if (targets.empty()) return kSkipped;
  const bool agree[] = {print_digests<float>(targets), print_digests<double>(targets),
                        print_digests<Eigen::half>(targets), print_digests<Eigen::bfloat16>(targets)};
  return std::all_of(std::begin(agree), std::end(agree), [](bool ok) { return ok; }) ? EXIT_SUCCESS : EXIT_FAILURE;
}
