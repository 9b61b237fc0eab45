// How a call borrows the host's threads.
#pragma once

#include <type_traits>

#include "detail/base/detect.hpp"

ACTMATH_BEGIN_DETAIL

// As a template argument, puts the build flags into the name of a function that cannot be inlined.
struct BuildFlags;

template <class S>
using ScalarTest = typename S::Scalar;

// The operator() of a matrix takes any two arguments, but it is no executor.
template <class F>
inline constexpr bool kHoldsElements = kDetected<ScalarTest, Bare<F>> || kDetected<DataOf, F>;

ACTMATH_END_DETAIL

ACTMATH_BEGIN

/// A reference to the pieces of one call: `task(i)` runs piece i. It is cheap to copy, and may be called from
/// several threads at once.
class Task {
 public:
  template <class Body, std::enable_if_t<!std::is_same_v<Body, Task>, int> = 0>
  ACTMATH_FORCE_INLINE explicit Task(const Body& body) : body_(__builtin_addressof(body)), call_(&call<Body>) {}

  ACTMATH_FORCE_INLINE void operator()(Index i) const { call_(body_, i); }

 private:
  template <class Body>
  static void call(const void* body, Index i) {
    (*static_cast<const Body*>(body))(i);
  }

  const void* body_;
  void (*call_)(const void*, Index);
};

/// The optional last argument of every call. It refers to any callable `f(Index count, Task task)` that runs
/// `task(i)` for each i below `count`, in any order and on any threads, and then returns. Like std::string_view it is
/// a parameter type, not something to store. Results do not depend on it.
class Executor {
 public:
  /// The calling thread.
  Executor() = default;

  template <class F,
            std::enable_if_t<!std::is_same_v<std::decay_t<F>, Executor> && !detail::kHoldsElements<F>, int> = 0,
            std::enable_if_t<std::is_invocable_v<F&, Index, Task>, int> = 0>
  ACTMATH_FORCE_INLINE Executor(F&& f) : call_(&call<std::remove_reference_t<F>, detail::BuildFlags>) {
    if constexpr (std::is_function_v<std::remove_reference_t<F>>) {
      target_.function = reinterpret_cast<void (*)()>(&f);
    } else {
      target_.object = __builtin_addressof(f);
    }
  }

  /// Whether a callable was given.
  ACTMATH_FORCE_INLINE explicit operator bool() const { return call_ != nullptr; }

  /// Runs the pieces. A single one stays on the calling thread.
  ACTMATH_FORCE_INLINE void operator()(Index count, Task task) const {
    if (call_ != nullptr && count > 1) return call_(target_, count, task);
    for (Index i = 0; i < count; ++i) task(i);
  }

 private:
  union Target {
    const void* object;
    void (*function)();
  };

  template <class F, class Flags>
  static void call(Target target, Index count, Task task) {
    if constexpr (std::is_function_v<F>) {
      reinterpret_cast<F*>(target.function)(count, task);
    } else {
      (*static_cast<F*>(const_cast<void*>(target.object)))(count, task);
    }
  }

  Target target_{nullptr};
  void (*call_)(Target, Index, Task) = nullptr;
};

ACTMATH_END
