// Raises the library's errors.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "../../error.hpp"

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

// A part of a message. Its type is erased, so that one function writes every message.
struct MessagePart {
  enum { kText, kInteger, kReal, kList } kind;
  int rank = 0;  // of a list
  union {
    const char* text;
    Index integer;
    double real;
    const Index* list;
  };

  ACTMATH_FORCE_INLINE MessagePart(const char* value) : kind(kText), text(value) {}
  ACTMATH_FORCE_INLINE MessagePart(Index value) : kind(kInteger), integer(value) {}
  ACTMATH_FORCE_INLINE MessagePart(double value) : kind(kReal), real(value) {}
  template <class List, class = decltype(&List::rank)>
  ACTMATH_FORCE_INLINE MessagePart(const List& value) : kind(kList), rank(value.rank()), list(value.begin()) {}
};

// Text that is put together without std::string, whose inline code is shared between differently built files.
class Message {
 public:
  ACTMATH_COLD Message(const char* op, std::initializer_list<MessagePart> parts) {
    append("actmath::%s: ", op);
    for (const MessagePart& part : parts) {
      if (part.kind == MessagePart::kText) append("%s", part.text);
      if (part.kind == MessagePart::kInteger) append("%lld", static_cast<long long>(part.integer));
      if (part.kind == MessagePart::kReal) append("%g", part.real);
      if (part.kind != MessagePart::kList) continue;
      append("%s", "[");
      for (int axis = 0; axis < part.rank; ++axis)
        append(axis > 0 ? ", %lld" : "%lld", static_cast<long long>(part.list[axis]));
      append("%s", "]");
    }
  }

  [[nodiscard]] const char* text() const { return text_; }

 private:
  template <class Value>
  void append(const char* format, Value value) {
    if (length_ < sizeof text_) {
      length_ += static_cast<std::size_t>(std::snprintf(text_ + length_, sizeof text_ - length_, format, value));
    }
  }

  char text_[1024] = {};
  std::size_t length_ = 0;
};

[[noreturn]] ACTMATH_COLD void refuse_with(const char* op, std::initializer_list<MessagePart> parts) {
  raise(Error(Message(op, parts).text()));
}

template <class... Parts>
[[noreturn]] ACTMATH_FORCE_INLINE void refuse(const char* op, const Parts&... parts) {
  refuse_with(op, {parts...});
}

ACTMATH_END_DETAIL
