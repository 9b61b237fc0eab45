// A page between two that fault.
#pragma once

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include "fixtures.hpp"

namespace test {

class GuardedPage {
 public:
#ifdef __wasm__
  static constexpr bool kFaults = false;
#else
  static constexpr bool kFaults = true;
#endif

#ifdef _WIN32
  GuardedPage() : base_(static_cast<char*>(VirtualAlloc(nullptr, 3 * kSize, MEM_RESERVE, PAGE_NOACCESS))) {
    EXPECT_NE(VirtualAlloc(base_ + kSize, kSize, MEM_COMMIT, PAGE_READWRITE), nullptr);
  }
  ~GuardedPage() { VirtualFree(base_, 0, MEM_RELEASE); }
#else
  GuardedPage() : base_(static_cast<char*>(mmap(nullptr, 3 * kSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    EXPECT_EQ(mprotect(base_ + kSize, kSize, PROT_READ | PROT_WRITE), 0);
  }
  ~GuardedPage() { munmap(base_, 3 * kSize); }
#endif
  GuardedPage(const GuardedPage&) = delete;
  GuardedPage& operator=(const GuardedPage&) = delete;

  template <class T>
  View<T> hold(const std::vector<T>& values, Index count, bool at_end) {
    T* const data = at_end ? reinterpret_cast<T*>(base_ + 2 * kSize) - count : reinterpret_cast<T*>(base_ + kSize);
    std::copy_n(values.begin(), count, data);
    return {data, count};
  }

 private:
  static constexpr std::size_t kSize = 65536;  // a multiple of every page size in use
  char* base_;
};

}  // namespace test
