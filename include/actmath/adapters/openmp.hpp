// An executor over the host's OpenMP threads.
#pragma once

#ifndef _OPENMP
#error "actmath: adapters/openmp.hpp needs OpenMP (-fopenmp)"
#endif

#include "../detail/base/first_exception.hpp"
#include "../executor.hpp"

ACTMATH_BEGIN

/// Shares a call among the threads of a parallel region. Inside another region, OpenMP's rules for nesting apply:
/// by default the call stays on its thread. An exception in a task reaches the caller after the other tasks have run.
struct OpenMp {
  // A static schedule gives each thread the same elements in one call after another, so they stay in its cache.
  template <class Flags = detail::BuildFlags>
  void operator()(Index count, Task task) const {
    detail::FirstException failure;
#pragma omp parallel for schedule(static)
    for (Index i = 0; i < count; ++i) failure.guard([&] { task(i); });
    failure.rethrow();
  }
};

ACTMATH_END
