// libxsmm: a product that is generated for its size, in the chain of five that gives X^13.
#include <libxsmm.h>

#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

template <class T>
Call thirteenth_power(const Workload& job) {
  const auto m = static_cast<libxsmm_blasint>(job.shape[1]);
  const libxsmm_mmfunction<T> product(LIBXSMM_GEMM_FLAG_NONE, m, m, m, T(1), T(0), LIBXSMM_PREFETCH_NONE);
  if (!product) return {};
  const Index size = Index{m} * m;
  return [=, scratch = std::vector<T, Eigen::aligned_allocator<T>>(static_cast<std::size_t>(2 * size + 16))]() mutable {
    T* const a = scratch.data() + Eigen::internal::first_aligned<64>(scratch.data(), 16);
    T* const b = a + size;
    for (Index at = 0; at < count_of(job.shape); at += size) {
      const T* const x = static_cast<T*>(job.x) + at;
      product(x, x, a), product(a, x, b), product(b, b, a), product(a, a, b),
          product(b, x, static_cast<T*>(job.out) + at);
    }
  };
}

}  // namespace

Call with_xsmm(const Workload& job) {
  if (job.op != "matrix_power" || job.parameter != 13 || job.backward || job.is_strided() || job.shape[1] > 128)
    return {};
  return job.type == Type::kFloat ? thirteenth_power<float>(job) : thirteenth_power<double>(job);
}

}  // namespace bench
