// Runs the unit tests on the back end that the first argument names, or for "any" on the one that the library picks.
#include <atomic>
#include <cstdlib>
#include <new>

#include "fixtures.hpp"
#include "targets.hpp"

namespace {
std::atomic<std::size_t> allocation_count{0};
constexpr int kSkipped = 77;
}  // namespace

std::size_t test::allocations() { return allocation_count; }

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocation_count;
  if (void* memory = std::malloc(size + (size == 0 ? 1 : 0))) return memory;
  throw std::bad_alloc();
}
void* operator new[](std::size_t size) { return operator new(size); }
// Inlined, this pair would look to GCC like a mismatch of new and free.
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
#if defined(__arm__) || defined(__aarch64__)
  if (std::strcmp(actmath::instruction_set(), "neon") != 0) {
    std::printf("expected NEON, but the library picked %s\n", actmath::instruction_set());
    return EXIT_FAILURE;
  }
#endif
  if (argc > 1 && std::strcmp(argv[1], "any") != 0) {
    for (const test::Target target : test::runnable_targets()) {
      if (std::strcmp(name_of(target), argv[1]) == 0) test::active_target() = target;
    }
    if (std::strcmp(actmath::instruction_set(), argv[1]) != 0) return kSkipped;
  }
  std::printf("back end: %s\n", actmath::instruction_set());
  return RUN_ALL_TESTS();
}
