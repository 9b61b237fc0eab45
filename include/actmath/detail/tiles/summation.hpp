// Runs a plan with sums. The order of the additions follows from the shapes and strides alone.
#pragma once

#include <memory>

#include "sums.hpp"

ACTMATH_BEGIN_DETAIL

// Few output tiles would leave threads idle, so the tiles that add to each are cut into slices. These are added up on
// their own, and then to each other. One thread does the same, slice after slice.
//
// Beside run(cursor), a Stage has begin_sums(sums, set) and end_sums(), between which it adds to a set of totals.
template <class T, class Stage, class Plan>
class Summation {
  using Cursor = Walk::Cursor;

 public:
  Summation(const Plan& plan, OperandSet outputs) : plan_(plan), walk_(plan.walk()), sums_(walk_, outputs) {
    constexpr Index kMaxSlices = 64;
    constexpr Index kTermsPerTotal = 32;  // a slice with fewer would spend too much of its time on its totals
    const Index elements = walk_.tiles_per_output() * walk_.tile().size();
    const Index least = larger(plan.grain(), sums_.count() * kTermsPerTotal);
    if (elements < 2 * least) return;
    slices_ = smaller(smaller(elements / least, walk_.tiles_per_output()), ceil_div(kMaxSlices, walk_.outputs()));
  }

  void run(Executor executor) const {
    double memory[2 * kMaxOperands];
    const Totals grand_totals = Sums<T>::set_at(memory, kMaxOperands);
    grand_totals.clear(sums_.grand_totals());
    const Index tasks = task_count(executor, count_of(*walk_.call().result), plan_.grain());
    if (tasks < 2 || walk_.outputs() * slices_ < 2) {
      run_alone(grand_totals);
    } else {
      run_in_tasks(executor, tasks, grand_totals);
    }
    sums_.write_grand_totals(grand_totals);
  }

 private:
  // Calls use(stage, first set, second set) with the memory of one task. That is on the stack if it fits.
  template <class Use>
  ACTMATH_NOINLINE void with_memory(Index sets, const Use& use) const {
    const Index set_bytes = round_up(sums_.count() * Sums<T>::kParts * Index{sizeof(double)}, kCacheLineBytes);
    const Index bytes = sets * set_bytes + plan_.buffer_bytes();
    alignas(kCacheLineBytes) Byte stack[Plan::kScratchBytes];
    auto room = static_cast<std::size_t>(bytes + kCacheLineBytes);
    const std::unique_ptr<Byte[]> heap(bytes > Plan::kScratchBytes ? new Byte[room] : nullptr);
    void* start = heap ? heap.get() : stack;
    auto* const memory = static_cast<Byte*>(std::align(kCacheLineBytes, static_cast<std::size_t>(bytes), start, room));
    const auto set = [&](Index k) {
      return Sums<T>::set_at(reinterpret_cast<double*>(memory + k * set_bytes), sums_.count());
    };
    Stage stage(plan_, memory + sets * set_bytes);
    use(stage, set(0), set(sets - 1));
  }

  // The number of a slice's first tile, among those of one output tile.
  [[nodiscard]] Index start_of(Index slice) const {
    return slices_ == 1 ? slice * walk_.tiles_per_output() : walk_.tiles_per_output() * slice / slices_;
  }

  // Adds up the slice that starts at the cursor, and leaves the cursor at its last tile.
  void add_up(Index slice, Stage& stage, Cursor& cursor, const Totals& set) const {
    set.clear(sums_.count());
    stage.begin_sums(sums_, set);
    stage.run(cursor);
    for (Index left = start_of(slice + 1) - start_of(slice); left > 1; --left) {
      cursor.advance();
      stage.run(cursor);
    }
    stage.end_sums();
  }

  void run_alone(const Totals& grand_totals) const {
    with_memory(smaller<Index>(slices_, 2), [&](Stage& stage, const Totals& set, const Totals& later_set) {
      Cursor cursor(walk_, 0);
      for (Index output = 0; output < walk_.outputs(); ++output) {
        for (Index slice = 0; slice < slices_; ++slice) {
          if (output + slice > 0) cursor.advance();
          add_up(slice, stage, cursor, slice == 0 ? set : later_set);
          if (slice > 0) set.add(later_set, sums_.count());
        }
        sums_.write(set, cursor);
        grand_totals.add(set, sums_.grand_totals());
      }
    });
  }

  // A task writes an output tile that is one slice. Whatever must still be added up waits on the heap.
  void run_in_tasks(Executor executor, Index tasks, const Totals& grand_totals) const {
    const Index all_slices = walk_.outputs() * slices_;
    const Index waiting = slices_ > 1 ? sums_.count() : sums_.grand_totals();
    const Index doubles = waiting * Sums<T>::kParts;
    const std::unique_ptr<double[]> heap(waiting > 0 ? new double[static_cast<std::size_t>(all_slices * doubles)]()
                                                     : nullptr);
    const auto stored = [&](Index number) { return Sums<T>::set_at(heap.get() + number * doubles, waiting); };
    const auto cursor_at = [&](Index number) {
      return Cursor(walk_, number / slices_ * walk_.tiles_per_output() + start_of(number % slices_));
    };
    share_out(executor, all_slices, tasks, [&](Index first, Index last) {
      with_memory(1, [&](Stage& stage, const Totals& set, const Totals& /*unused*/) {
        for (Index number = first; number < last; ++number) {
          Cursor cursor = cursor_at(number);
          add_up(number % slices_, stage, cursor, set);
          if (slices_ == 1) sums_.write(set, cursor);
          stored(number).add(set, waiting);
        }
      });
    });
    for (Index first = 0; first < all_slices; first += slices_) {
      for (Index slice = 1; slice < slices_; ++slice) stored(first).add(stored(first + slice), waiting);
      if (slices_ > 1) sums_.write(stored(first), cursor_at(first));
      grand_totals.add(stored(first), sums_.grand_totals());
    }
  }

  const Plan& plan_;
  const Walk& walk_;
  Sums<T> sums_;
  Index slices_ = 1;  // of each output tile
};

ACTMATH_END_DETAIL
