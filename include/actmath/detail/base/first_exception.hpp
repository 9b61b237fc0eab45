// Carries an exception from a task to the caller.
#pragma once

#include <atomic>
#include <exception>
#include <utility>

#include "config.hpp"

ACTMATH_BEGIN_DETAIL

class FirstException {
 public:
  // Runs `work`, and keeps what it throws unless another thread was first.
  template <class Work>
  void guard(const Work& work) {
#ifdef ACTMATH_EXCEPTIONS
    try {
      work();
    } catch (...) {
      if (!taken_.exchange(true)) error_ = std::current_exception();
    }
#else
    work();
#endif
  }

  // For the caller, once all work has finished.
  void rethrow() {
    if (taken_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  std::atomic<bool> taken_{false};
  std::exception_ptr error_;
};

ACTMATH_END_DETAIL
