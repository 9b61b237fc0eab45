// A small framework's op layer over actmath: raw pointers, the framework's own thread pool, and gradients that
// accumulate, since a tensor may feed several ops.
#include <actmath/prelu.hpp>
#include <actmath/swish.hpp>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace framework {

struct Tensor {
  float* data;
  float* grad;  // null where no gradient is wanted
  std::vector<int> dims;
};

// Runs one loop at a time, on a helper thread and the caller.
class ThreadPool {
 public:
  ~ThreadPool() {
    post(nullptr, -1);
    helper_.join();
  }

  void parallel_for(long count, const std::function<void(long)>& body) {
    post(&body, count);
    work();
    std::unique_lock<std::mutex> lock(mutex_);
    changed_.wait(lock, [&] { return !busy_; });
  }

 private:
  void post(const std::function<void(long)>* body, long count) {
    const std::lock_guard<std::mutex> lock(mutex_);
    body_ = body, count_ = count, next_ = 0, busy_ = true;
    changed_.notify_all();
  }

  void work() {
    for (long i = next_++; i < count_; i = next_++) (*body_)(i);
  }

  void help() {
    for (std::unique_lock<std::mutex> lock(mutex_);; changed_.notify_all()) {
      changed_.wait(lock, [&] { return busy_; });
      if (count_ < 0) return;
      lock.unlock();
      work();
      lock.lock();
      busy_ = false;
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void(long)>* body_ = nullptr;
  long count_ = 0;
  std::atomic<long> next_{0};
  bool busy_ = false;
  std::thread helper_{[this] { help(); }};
};

// All that the framework needs to speak to actmath.
actmath::View<float> value(const Tensor& t) { return {t.data, t.dims}; }
actmath::View<float> incoming(const Tensor& t) { return {t.grad, t.dims}; }
actmath::Grad<float> outgoing(const Tensor& t) {
  return t.grad != nullptr ? actmath::add_to(incoming(t)) : actmath::skip;
}

class Graph {
 public:
  void swish(const Tensor& x, const Tensor& y) {
    const actmath::Swish<float> op;
    op.forward(value(x), value(y), *this);
    tape_.emplace_back([this, op, x, y] { op.backward(value(x), incoming(y), outgoing(x), *this); });
  }

  void prelu(const Tensor& x, const Tensor& slope, const Tensor& y) {
    const actmath::PRelu<float> op{actmath::Layout::NHWC};
    op.forward(value(x), value(slope), value(y), *this);
    tape_.emplace_back([this, op, x, slope, y] {
      op.backward(value(x), value(slope), incoming(y), outgoing(x), outgoing(slope), *this);
    });
  }

  void backward() {
    for (; !tape_.empty(); tape_.pop_back()) tape_.back()();
  }

  // This makes the graph an actmath::Executor.
  void operator()(actmath::Index count, actmath::Task task) { pool_.parallel_for(static_cast<long>(count), task); }

 private:
  ThreadPool pool_;
  std::vector<std::function<void()>> tape_;
};

}  // namespace framework

int main() {
  const std::vector<int> image{4, 64, 64, 16};
  const std::size_t size = std::size_t{4} * 64 * 64 * 16;
  std::vector<float> x(size, -1), dx(size), a(size), b(size), ones(size, 1), slope(16, 0.25F), dslope(16);

  // x feeds two ops, and the loss is the sum of both results.
  framework::Graph graph;
  const framework::Tensor input{x.data(), dx.data(), image};
  graph.swish(input, {a.data(), ones.data(), image});
  graph.prelu(input, {slope.data(), dslope.data(), {16}}, {b.data(), ones.data(), image});
  graph.backward();

  const double s = 1 / (1 + std::exp(1.0));
  std::printf("dx = %f, dslope = %.0f\n", dx.back(), dslope.back());
  return std::abs(dx.back() - (s * s + 0.25)) < 1e-6 && dslope.back() == -4 * 64 * 64 ? EXIT_SUCCESS : EXIT_FAILURE;
}
