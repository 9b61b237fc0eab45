// An executor over one of Eigen's thread pools.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <unsupported/Eigen/CXX11/ThreadPool>

#include "../detail/base/first_exception.hpp"
#include "../executor.hpp"

ACTMATH_BEGIN_DETAIL

// The pieces of one call, which the caller and its helpers take in turn. The caller waits for the pieces, not for the
// helpers, so a pool whose threads are all busy, even with this very call, cannot hold it up. A helper that starts
// late finds nothing left, and by then is the only owner of this object.
class SharedPieces {
 public:
  SharedPieces(Index count, Task task) : count_(count), task_(task) {}

  static void run(Eigen::ThreadPoolInterface& pool, Index count, Task task) {
    // std::make_shared would bring a GNU_UNIQUE symbol (see ACTMATH_HIDDEN).
    const std::shared_ptr<SharedPieces> pieces(new SharedPieces(count, task));
    for (Index threads = 1; threads < count && threads < pool.NumThreads(); ++threads) {
      pieces->failure_.guard([&] { pool.Schedule([pieces] { pieces->work(); }); });
    }
    pieces->work();
    std::unique_lock<std::mutex> lock(pieces->mutex_);
    pieces->finished_.wait(lock, [&] { return pieces->done_ == count; });
    pieces->failure_.rethrow();
  }

 private:
  void work() {
    Index mine = 0;
    for (Index i = next_++; i < count_; i = next_++, ++mine) failure_.guard([&] { task_(i); });
    const std::lock_guard<std::mutex> lock(mutex_);
    done_ += mine;
    if (done_ == count_) finished_.notify_one();
  }

  const Index count_;
  const Task task_;
  std::atomic<Index> next_{0};
  FirstException failure_;
  std::mutex mutex_;
  std::condition_variable finished_;
  Index done_ = 0;
};

ACTMATH_END_DETAIL

ACTMATH_BEGIN

/// Shares a call among as many threads as the pool has, the calling thread being one of them.
/// It is safe to call from inside the pool. The pool must outlive the adapter.
/// An exception in a task reaches the caller after the other tasks have run.
class EigenThreadPool {
 public:
  ACTMATH_FORCE_INLINE explicit EigenThreadPool(Eigen::ThreadPoolInterface& pool) : pool_(&pool) {}

  ACTMATH_FORCE_INLINE void operator()(Index count, Task task) const { detail::SharedPieces::run(*pool_, count, task); }

 private:
  Eigen::ThreadPoolInterface* pool_;
};

ACTMATH_END
