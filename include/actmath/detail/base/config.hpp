// Namespaces, attributes and the set of back ends that this translation unit compiles.
#pragma once

#if __cplusplus < 201703L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 201703L)
#error "actmath needs C++17 or later: compile with -std=c++17"
#include "a missing file, which stops the compiler before thousands of further errors"
#endif

static_assert(sizeof(0.1) == sizeof(double),
              "actmath: -fsingle-precision-constant would round the library's constants; compile without it");

#include <cfloat>
#include <cstdint>

#include "../../version.hpp"

#ifndef ACTMATH_NAMESPACE
#define ACTMATH_NAMESPACE actmath
#endif

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define ACTMATH_EXCEPTIONS 1
#endif

// Microsoft's compiler has no macro for optimisation, so its debug runtime stands for the lack of it.
#if defined(__OPTIMIZE__) || (defined(_MSC_VER) && !defined(__clang__) && !defined(_DEBUG))
#define ACTMATH_OPTIMISED 1
#endif

// ACTMATH_PORTABLE leaves only standard C++. ACTMATH_NO_EXTENSIONS gives GCC and Clang the code that Microsoft's
// compiler gets. Clang for the MSVC ABI has the extensions of GCC, but does not define __GNUC__.
#if (defined(__GNUC__) || defined(__clang__)) && !defined(ACTMATH_PORTABLE) && !defined(ACTMATH_NO_EXTENSIONS)
#define ACTMATH_GNU 1
#define ACTMATH_ALWAYS_INLINE __attribute__((always_inline))
#define ACTMATH_FORCE_INLINE ACTMATH_ALWAYS_INLINE inline
#define ACTMATH_COLD __attribute__((cold, noinline)) inline
#define ACTMATH_NOINLINE __attribute__((noinline))
#define ACTMATH_LIKELY(condition) __builtin_expect(static_cast<long>(condition), 1)
#define ACTMATH_UNROLL _Pragma("GCC unroll 32")
#define ACTMATH_RESTRICT __restrict
#define ACTMATH_FLATTEN __attribute__((flatten, noinline))
#if defined(__x86_64__)
// These compilers treat registers of 512 bits as a feature of their own, evex512, which flags can turn off.
#if defined(__apple_build_version__) ? __clang_major__ >= 17 && __clang_major__ < 22 \
: defined(__clang__)                 ? __clang_major__ >= 18 && __clang_major__ < 22 \
                                     : __GNUC__ == 14 || __GNUC__ == 15
#define ACTMATH_KNOWS_EVEX512 1
#endif
#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__) && \
    (defined(__EVEX512__) || !defined(ACTMATH_KNOWS_EVEX512))
#define ACTMATH_FLAGS_GIVE_AVX512 1
#endif
#if !defined(ACTMATH_NO_AVX512) && (!defined(ACTMATH_NO_DISPATCH) || defined(ACTMATH_FLAGS_GIVE_AVX512))
#define ACTMATH_HAS_AVX512 1
#endif
#if !defined(ACTMATH_NO_DISPATCH) || defined(ACTMATH_HAS_AVX512) || \
    (defined(__AVX2__) && defined(__FMA__) && defined(__F16C__))
#define ACTMATH_HAS_AVX2 1
#endif
#if defined(ACTMATH_NO_DISPATCH) && defined(ACTMATH_HAS_AVX512)
#define ACTMATH_ALWAYS_AVX512 1
#endif
// The back ends that the file's own flags allow, whose code may be inlined anywhere.
#if defined(ACTMATH_HAS_AVX512) && defined(ACTMATH_FLAGS_GIVE_AVX512) && defined(__FMA__)
#define ACTMATH_AVX512_BY_FLAGS 1
#endif
#if defined(ACTMATH_HAS_AVX2) && defined(__AVX2__) && defined(__FMA__)
#define ACTMATH_AVX2_BY_FLAGS 1
#endif
#elif defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN)
#define ACTMATH_HAS_NEON 1
#endif
#if defined(ACTMATH_AVX512_BY_FLAGS) || defined(ACTMATH_AVX2_BY_FLAGS) || \
    (defined(ACTMATH_HAS_NEON) && defined(__aarch64__))
#define ACTMATH_FMA_BY_FLAGS 1
#endif
#else  // without ACTMATH_GNU
// ACTMATH_PLAIN_INTRINSICS says that the compiler has the intrinsics of AVX2, and neither fuses nor regroups them.
#if defined(_MSC_VER) && !defined(__clang__) && !defined(ACTMATH_PORTABLE)
#define ACTMATH_FORCE_INLINE __forceinline
#define ACTMATH_NOINLINE __declspec(noinline)
#if __has_cpp_attribute(msvc::forceinline)
#define ACTMATH_ALWAYS_INLINE [[msvc::forceinline]]
#else
#define ACTMATH_ALWAYS_INLINE
#endif
// Nothing keeps this compiler from fusing or regrouping intrinsics where it may: under /fp:fast or /fp:contract, and
// before Visual Studio 2022.
#if defined(_M_X64) && !defined(_M_ARM64EC) && _MSC_VER >= 1930 && !defined(_M_FP_FAST) && !defined(_M_FP_CONTRACT)
#define ACTMATH_PLAIN_INTRINSICS 1
#endif
#elif defined(ACTMATH_NO_EXTENSIONS) && !defined(ACTMATH_PORTABLE)
#define ACTMATH_ALWAYS_INLINE __attribute__((always_inline))
#define ACTMATH_FORCE_INLINE ACTMATH_ALWAYS_INLINE inline
#define ACTMATH_NOINLINE __attribute__((noinline))
#define ACTMATH_PLAIN_INTRINSICS 1
#else
#define ACTMATH_ALWAYS_INLINE
#define ACTMATH_FORCE_INLINE inline
#define ACTMATH_NOINLINE
#endif
#if defined(ACTMATH_PLAIN_INTRINSICS) && (!defined(ACTMATH_NO_DISPATCH) || defined(__AVX2__))
#define ACTMATH_HAS_AVX2 1
// GCC and Clang need the flag for the intrinsics alone, so they choose at run time even with it.
#if defined(__AVX2__) && (defined(ACTMATH_NO_DISPATCH) || !defined(ACTMATH_NO_EXTENSIONS))
#define ACTMATH_AVX2_BY_FLAGS 1
#define ACTMATH_FMA_BY_FLAGS 1
#endif
#endif
#define ACTMATH_COLD ACTMATH_NOINLINE inline
#define ACTMATH_LIKELY(condition) (condition)
#define ACTMATH_UNROLL
#define ACTMATH_RESTRICT
#define ACTMATH_FLATTEN ACTMATH_NOINLINE
#endif

// GCC gives shared static data a GNU_UNIQUE symbol, which keeps a plug-in loaded after dlclose. So all data that has
// an address carries this attribute, on itself or on the class or function that holds it.
#if defined(__GNUC__) && defined(__ELF__)
#define ACTMATH_HIDDEN __attribute__((visibility("hidden")))
#else
#define ACTMATH_HIDDEN
#endif

// Whether the compiler may regroup arithmetic. Clang has no macro for the parts of -ffast-math, so it always might.
#if defined(__clang__) || defined(__FAST_MATH__) || defined(_M_FP_FAST) || \
    (defined(__GCC_IEC_559) && __GCC_IEC_559 == 0) || FLT_EVAL_METHOD == 2
#define ACTMATH_LOOSE_MATH 1
#endif

// Code on vectors is inlined into its kernel. Without optimisation that would take megabytes of stack. GCC flattens a
// kernel by itself, and does so faster than it inlines level by level, so it is forced only where such code may also
// stand in the caller's.
#if defined(ACTMATH_OPTIMISED) && \
    (defined(__clang__) || !defined(ACTMATH_GNU) || defined(ACTMATH_FMA_BY_FLAGS) || !defined(ACTMATH_HAS_AVX2))
#define ACTMATH_INLINE ACTMATH_FORCE_INLINE
#define ACTMATH_INLINE_LAMBDA ACTMATH_ALWAYS_INLINE
#else
#define ACTMATH_INLINE inline
#define ACTMATH_INLINE_LAMBDA
#endif

// For the front end of a call. Without optimisation, all its locals would add to the caller's frame. It is also for
// constructors in code on vectors, which GCC does not always flatten. Those must not compute on vectors, since GCC may
// then leave each operation a call. A static function does that in their place.
#ifdef ACTMATH_OPTIMISED
#define ACTMATH_CALL_INLINE ACTMATH_FORCE_INLINE
#else
#define ACTMATH_CALL_INLINE inline
#endif

// ACTMATH_BIT(M) is 1 where the macro M is defined as 1, and 0 where it is not defined.
#define ACTMATH_EXPAND(tokens) tokens
#define ACTMATH_SECOND(first, second, ...) second
#define ACTMATH_COMMA_IF_1 0,
#define ACTMATH_BIT_OF(maybe_comma) ACTMATH_EXPAND(ACTMATH_SECOND(maybe_comma 1, 0, 0))
#define ACTMATH_BIT_PASTE(value) ACTMATH_BIT_OF(ACTMATH_COMMA_IF_##value)
#define ACTMATH_BIT(macro) ACTMATH_BIT_PASTE(macro)
#define ACTMATH_PASTE(a, b, c, d, e, f) a##b##c##d##e##f
#define ACTMATH_JOIN(a, b, c, d, e, f) ACTMATH_PASTE(a, b, c, d, e, f)
#define ACTMATH_BITS(a, b, c, d, e, f) \
  ACTMATH_JOIN(ACTMATH_BIT(a), ACTMATH_BIT(b), ACTMATH_BIT(c), ACTMATH_BIT(d), ACTMATH_BIT(e), ACTMATH_BIT(f))

// The linker keeps one copy of each inline function. So that it cannot swap code between versions, or between files
// built with different flags, both are part of every name in `detail`. Public types carry the version alone, so they
// can cross such files, and their methods are ACTMATH_FORCE_INLINE, so they have no copy to keep.
#define ACTMATH_VERSION_TAG ACTMATH_JOIN(v, ACTMATH_VERSION_MAJOR, _, ACTMATH_VERSION_MINOR, _, ACTMATH_VERSION_PATCH)
#define ACTMATH_FLAGS_TAG \
  ACTMATH_JOIN(ACTMATH_TARGET_BITS, _, ACTMATH_BIT(ACTMATH_OPTIMISED), _, ACTMATH_BIT(__EVEX512__), _)
#define ACTMATH_TARGET_BITS                                                                                         \
  ACTMATH_JOIN(f, ACTMATH_BITS(__SSE3__, __SSSE3__, __SSE4_1__, __SSE4_2__, __POPCNT__, __LZCNT__),                 \
               ACTMATH_BITS(__AVX__, __AVX2__, __FMA__, __F16C__, __BMI__, __BMI2__),                               \
               ACTMATH_BITS(__AVX512F__, __AVX512VL__, __AVX512BW__, __AVX512DQ__, __AVX512VBMI__, __AVX512FP16__), \
               ACTMATH_BITS(__ARM_FEATURE_FMA, __ARM_FEATURE_ATOMICS, __ARM_FEATURE_SVE, __ARM_FEATURE_SVE2,        \
                            ACTMATH_LOOSE_MATH, __FINITE_MATH_ONLY__),                                              \
               ACTMATH_BITS(ACTMATH_EXCEPTIONS, ACTMATH_GNU, ACTMATH_NO_DISPATCH, ACTMATH_HAS_AVX512,               \
                            ACTMATH_HAS_AVX2, ACTMATH_HAS_NEON))

// nvcc warns of the pragmas that unroll, though it hands them on.
#ifdef __NVCC__
#define ACTMATH_QUIET _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 1675")
#define ACTMATH_END_QUIET _Pragma("nv_diagnostic pop")
#else
#define ACTMATH_QUIET
#define ACTMATH_END_QUIET
#endif

#define ACTMATH_BEGIN           \
  namespace ACTMATH_NAMESPACE { \
  inline namespace ACTMATH_VERSION_TAG {
#define ACTMATH_END \
  }                 \
  }
#define ACTMATH_BEGIN_DETAIL \
  ACTMATH_QUIET              \
  ACTMATH_BEGIN              \
  namespace detail {         \
  inline namespace ACTMATH_FLAGS_TAG {
#define ACTMATH_END_DETAIL \
  }                        \
  }                        \
  ACTMATH_END              \
  ACTMATH_END_QUIET

ACTMATH_BEGIN

/// The type of every extent, stride and count.
using Index = std::int64_t;

ACTMATH_END
