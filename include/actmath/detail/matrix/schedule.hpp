// Chooses the form for a batch, provides scratch, and shares the chunks among workers.
#pragma once

#include <atomic>
#include <memory>

#include "along_rows.hpp"
#include "lanes.hpp"
#include "squarings.hpp"

ACTMATH_BEGIN_DETAIL

inline constexpr Index kScratchAlignment = 64;
inline constexpr Index kNoneSingular = INT64_MAX;

// The caller's memory, or none.
struct Scratch {
  Byte* data;
  Index bytes;
};

template <class T>
const MatrixKernels<T>& active_matrix_kernels() {
  return *dispatch<false>([](auto target) { return matrix_kernels(target, T{}); });
}

template <class T>
constexpr Index scratch_bytes(Index matrices, Index packed_size) {
  return matrices * packed_size * Index{sizeof(T)} + kScratchAlignment;
}

// What one worker needs at most, in either pass and either form.
template <class T>
Index worker_bytes(Index m) {
  if (m == 0) return 0;
  const MatrixKernels<T>& kernels = active_matrix_kernels<T>();
  const Index in_lanes = m <= InLanes<T>::kMaxSize ? InLanes<T>(kernels, m, INT32_MAX).packed_size() : 0;
  return scratch_bytes<T>(PowerCall::kMostScratchMatrices, larger(in_lanes, AlongRows<T>(kernels, m).packed_size()));
}

// A task is a worker with scratch of its own. It takes runs of chunks until none are left, so one that starts late
// costs nothing. Returns the first singular matrix, or kNoneSingular.
template <class T, class Form>
Index run_chunks(const PowerCall& call, const MatrixKernels<T>& kernels, const Form& form, Index batch, Scratch scratch,
                 Executor executor) {
  constexpr Index kMaxWorkers = 256;
  constexpr Index kWorthARun = 1 << 19;  // multiply-adds
  const Index bytes = scratch_bytes<T>(call.scratch_matrices(), form.packed_size());
  const Index work = form.packed_size() * call.x.size() * (call.exponent().top_bit + 1);
  const Index run = executor ? ceil_div(kWorthARun, work) * form.chunk() : batch;
  const Index workers =
      smaller(larger<Index>(batch / run, 1), scratch.data != nullptr ? scratch.bytes / bytes : kMaxWorkers);

  std::atomic<Index> next{0};
  std::atomic<Index> lowest{kNoneSingular};
  executor(workers, Task([&](Index worker) {
             Index first = next.fetch_add(run);
             if (first >= batch) return;
             const std::unique_ptr<Byte[]> own(scratch.data != nullptr ? nullptr
                                                                       : new Byte[static_cast<std::size_t>(bytes)]);
             Byte* memory = scratch.data != nullptr ? scratch.data + worker * bytes : own.get();
             memory += (0 - reinterpret_cast<std::uintptr_t>(memory)) % kScratchAlignment;
             Squarings<T, Form> squarings(call, kernels, form, reinterpret_cast<T*>(memory));
             for (; first < batch; first = next.fetch_add(run)) {
               for (Index at = first; at < smaller(first + run, batch); at += form.chunk()) {
                 const Index singular = squarings.run(at, smaller(form.chunk(), batch - at));
                 if (singular < 0) continue;
                 Index seen = lowest.load();
                 while (at + singular < seen && !lowest.compare_exchange_weak(seen, at + singular)) {
                 }
               }
             }
           }));
  return lowest.load();
}

template <class T>
Index run_power(const PowerCall& call, Index batch, Scratch scratch, Executor executor) {
  const MatrixKernels<T>& kernels = active_matrix_kernels<T>();
  const Index m = call.x.size();
  if (InLanes<T>::suits(kernels.lanes, m, batch)) {
    return run_chunks(call, kernels, InLanes<T>(kernels, m, batch), batch, scratch, executor);
  }
  // Few large matrices, or scratch for one worker, leave only the products to share.
  const bool shares_products =
      m >= 128 && (batch < 16 || (scratch.data != nullptr && scratch.bytes < 2 * worker_bytes<T>(m)));
  return run_chunks(call, kernels, AlongRows<T>(kernels, m, shares_products ? executor : Executor()), batch, scratch,
                    shares_products ? Executor() : executor);
}

ACTMATH_END_DETAIL
