// The checks of these programs, which link nothing but the library that they try.
#pragma once

#include <actmath/error.hpp>
#include <cstdio>
#include <cstring>

inline int failures = 0;

inline void expect(bool holds, const char* what) {
  if (holds) return;
  std::printf("%s failed\n", what);
  ++failures;
}

template <class Call>
void expect_refusal(const Call& call, const char* phrase) {
  try {
    call();
    expect(false, phrase);
  } catch (const actmath::Error& error) {
    expect(std::strstr(error.what(), phrase) != nullptr, error.what());
  }
}
