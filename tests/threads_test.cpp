// The adapters, on real threads.
#include <gtest/gtest.h>

#include <actmath/adapters/eigen_thread_pool.hpp>
#include <actmath/formula.hpp>
#include <actmath/matrix_power.hpp>
#include <actmath/prelu.hpp>
#include <actmath/softmax.hpp>
#include <future>
#include <set>
#include <thread>
#include <vector>

#ifdef _OPENMP
#include <actmath/adapters/openmp.hpp>
#endif

namespace {

using actmath::Executor;
using actmath::Index;

// Summed gradients, rows of Softmax, a shared batch with singular matrices in it, and a shared product.
std::vector<float> results(Executor executor) {
  std::vector<float> x(400000);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::sin(static_cast<float>(i * i % 10007));
  std::vector<float> out(5 * x.size() + 10081);
  const actmath::Shape rows{10000, 40};
  actmath::PRelu<float>{}.backward({x.data(), rows}, {x.data(), 40}, {x.data(), rows}, {out.data(), rows},
                                   {&out[5 * x.size()], 40}, executor);
  actmath::Softmax<float>{}.backward_from_output({x.data(), rows}, {x.data(), rows}, {&out[3 * x.size()], rows},
                                                 executor);
  float* const sums = &out[5 * x.size() + 40];
  actmath::formula<float>([](auto a, auto b, auto c, auto d) { return a * b * c * d; })
      .backward({x.data(), rows}, {x.data(), 40}, {x.data(), {10000, 1}}, 2, {x.data(), rows},
                {&out[4 * x.size()], rows}, {sums, 40}, {sums + 40, {10000, 1}}, sums[10040], executor);
  actmath::MatrixPower<float>{3}.forward({x.data(), {200, 200}}, {&out[x.size()], {200, 200}}, executor);
  for (const std::size_t singular : {9000U, 24000U}) std::fill_n(&x[16 * singular], 4, 0.0F);
  const actmath::Shape batch{25000, 4, 4};
  const auto status =
      actmath::MatrixPower<float>{-1}.try_forward({x.data(), batch}, {&out[2 * x.size()], batch}, executor);
  EXPECT_EQ(status.value().batch_index(), 9000);
  std::replace_if(
      out.begin(), out.end(), [](float value) { return std::isnan(value); }, -7.0F);
  return out;
}

// Each piece waits for the other, so they finish only if two threads take part.
void expect_two_threads(Executor executor) {
  std::promise<void> arrived[2];
  const std::future<void> seen[2] = {arrived[0].get_future(), arrived[1].get_future()};
  executor(2, actmath::Task([&](Index i) {
             arrived[i].set_value();
             EXPECT_EQ(seen[1 - i].wait_for(std::chrono::minutes(1)), std::future_status::ready);
           }));
}

void expect_exception_after_the_rest(Executor executor) {
  std::atomic<int> finished{0};
  const auto work = [&](Index i) {
    if (i % 7 == 0) throw std::bad_alloc();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ++finished;
  };
  EXPECT_THROW(executor(14, actmath::Task(work)), std::bad_alloc);
  EXPECT_EQ(finished, 12);
}

TEST(EigenThreadPool, PassesOnAnExceptionInATask) {
  Eigen::ThreadPool pool(3);
  expect_exception_after_the_rest(actmath::EigenThreadPool(pool));
}

TEST(EigenThreadPool, UsesThePoolAndKeepsTheBits) {
  Eigen::ThreadPool pool(3);
  expect_two_threads(actmath::EigenThreadPool(pool));
  EXPECT_EQ(results(actmath::EigenThreadPool(pool)), results({}));
}

TEST(EigenThreadPool, CallsFromEveryThreadOfThePoolFinish) {
  Eigen::ThreadPool pool(2);
  std::promise<std::vector<float>> done[2];
  for (auto& promise : done) pool.Schedule([&] { promise.set_value(results(actmath::EigenThreadPool(pool))); });
  for (auto& promise : done) EXPECT_EQ(promise.get_future().get(), results({}));
}

void on_new_threads(Index count, actmath::Task task) {
  std::vector<std::thread> threads;
  for (Index i = 0; i < count; ++i) threads.emplace_back(task, i);
  for (auto& thread : threads) thread.join();
}

TEST(Executor, MayBeAFunction) { EXPECT_EQ(results(on_new_threads), results({})); }

#ifdef _OPENMP
TEST(OpenMp, PassesOnAnExceptionInATask) { expect_exception_after_the_rest(actmath::OpenMp{}); }

TEST(OpenMp, UsesTheTeamAndKeepsTheBits) {
  expect_two_threads(actmath::OpenMp{});
  EXPECT_EQ(results(actmath::OpenMp{}), results({}));
}
#endif

}  // namespace
