// Raises the library's errors.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "../error.hpp"

ACTMATH_BEGIN_DETAIL

template <class Exception>
[[noreturn]] ACTMATH_COLD void raise(const Exception& error) {
#ifdef ACTMATH_EXCEPTIONS
  throw error;
#else
  std::fprintf(stderr, "%s\n", error.what());
  std::abort();
#endif
}

// Text that is put together without std::string, whose inline code is shared between differently built files.
class Message {
 public:
  Message& operator<<(const char* text) { return append("%s", text); }
  Message& operator<<(Index number) { return append("%lld", static_cast<long long>(number)); }
  Message& operator<<(double number) { return append("%g", number); }
  template <class List, class = decltype(&List::rank)>
  Message& operator<<(const List& list) {
    *this << "[";
    for (int axis = 0; axis < list.rank(); ++axis) *this << (axis > 0 ? ", " : "") << list[axis];
    return *this << "]";
  }
  [[nodiscard]] const char* text() const { return text_; }

 private:
  template <class Value>
  Message& append(const char* format, Value value) {
    if (length_ < sizeof text_) {
      length_ += static_cast<std::size_t>(std::snprintf(text_ + length_, sizeof text_ - length_, format, value));
    }
    return *this;
  }

  char text_[1024] = {};
  std::size_t length_ = 0;
};

template <class... Parts>
[[noreturn]] ACTMATH_COLD void refuse(const char* op, const Parts&... parts) {
  Message message;
  ((message << "actmath::" << op << ": ") << ... << parts);
  raise(Error(message.text()));
}

ACTMATH_END_DETAIL
