// The headers after the macros of windows.h, Qt, Unreal Engine, X11 and termios.h. Eigen comes first, since it refuses
// some of them.
#include <Eigen/Core>
#include <unsupported/Eigen/CXX11/ThreadPool>
// clang-format off
#ifdef _WIN32
#include <windows.h>
#include <rpcndr.h>
#else
#include <X11/Xlib.h>
#include <termios.h>
// NOLINTBEGIN(readability-identifier-naming)
#define near
#define far
#define pascal
#define small char
#define interface struct
#define IN
#define OUT
#define TEXT(text) u##text
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#endif
#define slots
#define signals public
#define emit
#define foreach for
#define forever for (;;)
#define check(expression) { if (!(expression)) std::abort(); }
#define checkf(expression, format, ...) check(expression)
#define verify(expression) check(expression)
#define ensure(expression) (!!(expression))
#define unimplemented() check(false)
#define LIKELY(condition) (!!(condition))
#define UNLIKELY(condition) (!!(condition))
#define RESTRICT __restrict
#define PI (3.14159265F)
#define DELTA (0.00001F)
// NOLINTEND(readability-identifier-naming)
// clang-format on

#include <actmath/actmath.hpp>
#include <actmath/adapters/eigen_thread_pool.hpp>
#ifdef _WIN32
#include <intrin.h>  // it clashes with <cpuid.h>
#endif
#ifdef __x86_64__
#include <immintrin.h>  // the library may have taken parts of it
static_assert(std::is_function_v<decltype(_pext_u32)>);
#endif

int main() {
  Eigen::Matrix2f x{{2, 0}, {0, 4}};
  if (actmath::MatrixPower<float>{-1}.try_forward(x, x)) return 1;
  return actmath::formula<float>([](auto v) { return minimum(v, 0.3); })(x)(0, 0) == 0.3F ? 0 : 1;
}
