// Measures the worst error of every op, in every type and on every back end, and fails past its bound.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <regex>
#include <thread>

#include "support/rows.hpp"
#include "support/targets.hpp"

namespace test {
namespace {

constexpr const char* kUsage = R"(usage: actmath_accuracy [OPTION VALUE]...
  --stride N     take every Nth float, for the ops of one input (default 1: all 2^32)
  --samples N    seeded samples for double, the ops along an axis, PRelu and Pow with a tensor (default 16777216)
  --only REGEX   lines such as "Gelu float" (default: all)
  --on REGEX     back ends (default: all that this machine runs)
  --curve N      print the worst float error in each of N intervals of x in [-110, 110], as CSV, and nothing else
)";

struct Options {
  std::uint64_t stride = 1;
  std::uint64_t samples = 1U << 24;
  std::uint64_t curve = 0;
  std::regex only{""};
  std::vector<Target> targets = runnable_targets();
};

struct Worst {
  double error = 0, x = 0, w = 0;
};
using WorstOfEach = std::array<Worst, 3>;  // y, dx, and dw or the second derivative

// One thread's share of a sweep.
template <class T>
class Batch {
 public:
  explicit Batch(const Op<T>& op) : op_(op) {}

  // `input(i, random)` gives x and w.
  template <class Input>
  void prepare(std::uint64_t first, std::uint64_t last, const Input& input) {
    const auto count = static_cast<std::size_t>(last - first);
    for (auto* values : {&x_, &w_, &got_[0], &got_[1], &got_[2]}) values->resize(count);
    ones_.resize(count, T(1));
    want_.resize(count);
    checked_[0].clear();
    Random random(first);
    for (std::size_t i = 0; i < count; ++i) {
      std::tie(x_[i], w_[i]) = input(first + i, random);
      want_[i] = op_.exact(static_cast<double>(x_[i]), static_cast<double>(w_[i]));
    }
  }

  // Runs the active back end. Results that were just checked for another are not checked again.
  void measure(WorstOfEach& worst) {
    op_.forward(x_, w_, got_[0], {});
    op_.backward(x_, w_, ones_, got_[1], got_[2], {});
    if (op_.second_backward) op_.second_backward(x_, ones_, got_[2]);
    const auto same = [](const auto& a, const auto& b) {
      return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
    };
    if (same(got_[0], checked_[0]) && same(got_[1], checked_[1]) && same(got_[2], checked_[2])) return;
    checked_ = got_;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      if (!in_domain(i)) continue;
      check(i, got_[0][i], want_[i].y, worst[0]);
      check(i, got_[1][i], want_[i].dx, worst[1]);
      if (op_.has_w()) check(i, got_[2][i], want_[i].dw, worst[2]);
      if (op_.second_backward) check(i, got_[2][i], want_[i].ddx, worst[2]);
    }
  }

 private:
  // The unit tests have the infinities and NaN.
  [[nodiscard]] bool in_domain(std::size_t i) const {
    const auto flushed = [](Wider<T> v) { return v != 0 && std::abs(v) < FLT_MIN; };
    const auto x = static_cast<double>(x_[i]);
    const bool flushes = kArmv7 && op_.second == Op<T>::Second::kSlope;
    return std::isfinite(x) &&
           !(flushes && (flushed(x) || flushed(want_[i].y.value) || flushed(static_cast<double>(w_[i]))));
  }

  void check(std::size_t i, T got, const Truth<Wider<T>>& want, Worst& worst) const {
    // The last place is worth more than this, so most results are seen to be no worse without being measured.
    constexpr auto kLeast = Wider<T>(1) / (std::uint64_t{1} << std::numeric_limits<T>::digits);
    const auto value = static_cast<double>(got);
    if (std::abs(value - want.value) <= worst.error * kLeast * want.scale) return;
    // So are a NaN and an overflow that are due, which make up most of Pow's results.
    if (std::isnan(value) && std::isnan(want.value)) return;
    if (std::isinf(value) &&
        want.value * std::copysign(0.5, value) > static_cast<double>(std::numeric_limits<T>::max()))
      return;
    const double error = ulp_error(got, want);
    if (error > worst.error) worst = {error, static_cast<double>(x_[i]), static_cast<double>(w_[i])};
  }

  const Op<T>& op_;
  std::vector<T> x_, w_, ones_;
  std::array<std::vector<T>, 3> got_, checked_;
  std::vector<Exact<Wider<T>>> want_;
};

// The back end is one setting for the whole program, so the threads go through the back ends in step.
template <class T, class Input>
WorstOfEach sweep(const Op<T>& op, const Options& options, std::uint64_t count, const Input& input) {
  constexpr std::uint64_t kBatch = 1U << 15;
  const std::size_t threads = std::max(1U, std::thread::hardware_concurrency());
  std::vector<Batch<T>> batches(threads, Batch<T>(op));
  std::vector<WorstOfEach> worst(threads);
  const auto on_each_thread = [&](const auto& work) {
    std::vector<std::future<void>> running;
    for (std::size_t t = 1; t < threads; ++t) running.push_back(std::async(std::launch::async, work, t));
    work(0);
    for (auto& thread : running) thread.get();
  };
  for (std::uint64_t done = 0; done < count; done += threads * kBatch) {
    if (done / (threads * kBatch) % 1024 == 1023) std::fprintf(stderr, "%3d%%\r", static_cast<int>(100 * done / count));
    on_each_thread([&](std::size_t t) {
      batches[t].prepare(std::min(count, done + t * kBatch), std::min(count, done + (t + 1) * kBatch), input);
    });
    for (const Target target : options.targets) {
      active_target() = target;
      on_each_thread([&](std::size_t t) { batches[t].measure(worst[t]); });
    }
  }
  for (const WorstOfEach& found : worst) {
    for (std::size_t k = 0; k < 3; ++k) worst[0][k] = found[k].error > worst[0][k].error ? found[k] : worst[0][k];
  }
  return worst[0];
}

// Runs of one kind take the kernels' short paths, and mixed runs their long ones. Half of Pow's exponents carry the
// result anywhere from underflow to overflow, which for a base near 1 takes a huge one.
template <class T>
std::pair<T, T> sample(const Op<T>& op, std::uint64_t i, Random& random) {
  const int run = static_cast<int>(i / 256 % (Random::kKinds + 1));
  T x = random.finite<T>(run < Random::kKinds ? run : random.below(Random::kKinds));
  if (op.wants_positive_x && i / 2048 % 8 != 0) x = to<T>(std::abs(static_cast<double>(x)));
  if (op.second == Op<T>::Second::kNone || op.second == Op<T>::Second::kUp) return {x, T(-1)};
  const double range = 0.7 * (std::numeric_limits<T>::max_exponent + std::numeric_limits<T>::digits);
  const T aimed = to<T>(random.within(range) / std::log(std::abs(static_cast<double>(x))));
  const bool aims =
      op.second == Op<T>::Second::kExponent && i / 128 % 2 == 0 && std::isfinite(static_cast<double>(aimed));
  return {x, aims ? aimed : random.finite<T>(random.below(Random::kKinds))};
}

// How many lines were measured, and how many of those are over their bounds.
struct Tally {
  int lines = 0, over = 0;

  void count(bool holds) { ++lines, over += holds ? 0 : 1; }
};

// The samples are shared among rows of 2 elements to rows of a quarter of all.
template <template <class> class RowOp, class T>
void report_rows(const RowOp<T>& op, const Options& options, Tally& tally) {
  const std::string label = std::string(op.name()) + " " + type_name<T>();
  if (!std::regex_search(label, options.only) || !kHasWider<T>) return;
  const auto share = static_cast<Index>(options.samples / 4 + 1);
  RowErrors worst;
  for (const Target target : options.targets) {
    active_target() = target;
    Random random(23);
    for (const Index length : {Index{2}, Index{21}, Index{197}, share}) {
      const RowErrors found = row_errors(op, random, share / length, length);
      worst = {std::max(worst.value, found.value), std::max(worst.gradient, found.gradient)};
    }
  }
  const bool holds = worst.value <= op.bounds().value && worst.gradient <= op.bounds().derivative;
  std::printf("%-26s%11llu inputs  y %.3f of %g  dx %.3f of %g%s\n", label.c_str(),
              static_cast<unsigned long long>(options.samples), worst.value, op.bounds().value, worst.gradient,
              op.bounds().derivative, holds ? "" : " OVER");
  tally.count(holds);
}

template <class T>
void report(const Options& options, Tally& tally) {
  if constexpr (kHasAxisOps<T>) {
    report_rows(AxisOp<T>{false}, options, tally);
    report_rows(AxisOp<T>{true}, options, tally);
    report_rows(LogSumExpOp<T>{}, options, tally);
    report_rows(CrossEntropyOp<T>{}, options, tally);
    report_rows(NormOp<T>{true}, options, tally);
    report_rows(NormOp<T>{false}, options, tally);
  }
  for (const Op<T>& op : ops_and_functions<T>()) {
    const std::string label = op.name + " " + type_name<T>();
    if (!std::regex_search(label, options.only)) continue;
    if (!kHasWider<T>) {
      std::printf("%-26sskipped: this platform has no wider type\n", label.c_str());
      continue;
    }
    const bool sampled = sizeof(T) == 8 || (op.has_w() && op.second != Op<T>::Second::kUp);
    const std::uint64_t stride = sizeof(T) == 2 ? 1 : options.stride;
    const std::uint64_t count = sampled ? options.samples : (sizeof(T) == 2 ? 0xffff : 0xffffffff) / stride + 1;
    const WorstOfEach worst = sweep(op, options, count, [&](std::uint64_t i, Random& random) {
      return sampled ? sample(op, i, random) : std::pair{from_bits<T>(i * stride), T(-1)};
    });
    std::printf("%-26s%11llu inputs", label.c_str(), static_cast<unsigned long long>(count));
    for (std::size_t k = 0; k < (op.has_w() || op.second_backward ? 3U : 2U); ++k) {
      const double bound = sizeof(T) == 2         ? 1
                           : k == 0               ? op.bounds.value
                           : k == 1 || op.has_w() ? op.bounds.derivative
                                                  : op.bounds.second_derivative;
      std::printf("  %s %.3f%s of %g at %.*g", std::array{"y", "dx", op.has_w() ? "dw" : "ddx"}[k], worst[k].error,
                  worst[k].error > bound ? " OVER" : "", bound, sizeof(T) == 8 ? 17 : 9, worst[k].x);
      if (sampled && op.has_w()) std::printf(", %.*g", sizeof(T) == 8 ? 17 : 9, worst[k].w);
      tally.count(worst[k].error <= bound);
    }
    std::printf("\n");
    std::fflush(stdout);
  }
}

void print_curves(const Options& options) {
  std::printf("op,x,y_error,dx_error\n");
  const double width = 220 / static_cast<double>(options.curve);
  auto ops = ops_and_functions<float>();
  const auto other = [&](const Op<float>& op) { return op.has_w() || !std::regex_search(op.name, options.only); };
  ops.erase(std::remove_if(ops.begin(), ops.end(), other), ops.end());
  if (ops.empty()) throw std::invalid_argument("--only matches no op of one input");
  for (const Op<float>& op : ops) {
    for (std::uint64_t interval = 0; interval < options.curve; ++interval) {
      const double middle = (static_cast<double>(interval) + 0.5) * width - 110;
      const WorstOfEach worst = sweep(op, options, 4096, [&](std::uint64_t /*i*/, Random& random) {
        return std::pair{to<float>(middle + random.within(width / 2)), 1.0F};
      });
      std::printf("%s,%g,%.3f,%.3f\n", op.name.c_str(), middle, worst[0].error, worst[1].error);
    }
  }
}

Options parse(const std::vector<std::string>& words) {
  Options options;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    if (i + 1 == words.size()) throw std::invalid_argument(words[i] + " needs a value");
    const std::string& value = words[i + 1];
    if (words[i] == "--stride") {
      options.stride = std::stoull(value);
    } else if (words[i] == "--samples") {
      options.samples = std::stoull(value);
    } else if (words[i] == "--curve") {
      options.curve = std::stoull(value);
    } else if (words[i] == "--only") {
      options.only = value;
    } else if (words[i] == "--on") {
      const auto other = [&](Target target) { return !std::regex_search(name_of(target), std::regex(value)); };
      options.targets.erase(std::remove_if(options.targets.begin(), options.targets.end(), other),
                            options.targets.end());
    } else {
      throw std::invalid_argument("unknown option " + words[i]);
    }
  }
  if (options.stride == 0 || options.samples == 0) throw std::invalid_argument("counts must be positive");
  if (options.targets.empty()) throw std::invalid_argument("this machine runs no such back end");
  return options;
}

}  // namespace
}  // namespace test

int main(int argc, char** argv) try {
  if (argc == 2 && std::strcmp(argv[1], "--help") == 0)
    return std::fputs(test::kUsage, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
  const test::Options options = test::parse({argv + 1, argv + argc});
  if (options.curve > 0) {
    test::print_curves(options);
    return EXIT_SUCCESS;
  }
  std::printf("Worst errors in ULP, over:");
  for (const test::Target target : options.targets) std::printf(" %s", name_of(target));
  std::printf("\n");
  test::Tally tally;
  test::report<float>(options, tally), test::report<double>(options, tally);
  test::report<Eigen::half>(options, tally), test::report<Eigen::bfloat16>(options, tally);
  if (tally.lines == 0) throw std::invalid_argument("--only matches no line");
  return tally.over == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n%s", error.what(), test::kUsage);
  return EXIT_FAILURE;
}
