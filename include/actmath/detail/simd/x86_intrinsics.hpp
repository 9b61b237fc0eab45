// Declares the intrinsics of AVX2 and AVX-512, whatever the compiler's flags are.
#pragma once

#if defined(ACTMATH_NO_EXTENSIONS) && !(defined(__AVX2__) && defined(__FMA__)) && \
    (defined(__GNUC__) || defined(__clang__))
#error "actmath: ACTMATH_NO_EXTENSIONS needs -march=haswell and -ffp-contract=off"
#endif

// clang-format off
#if defined(ACTMATH_GNU) && !defined(__clang__) && __GNUC__ >= 12 && __GNUC__ <= 14 && !defined(_IMMINTRIN_H_INCLUDED)
// The whole of immintrin.h takes 0.4 s longer to compile than the parts in use. They look for its guard, and it may
// still be included later.
#define _IMMINTRIN_H_INCLUDED
#define ACTMATH_INTRINSICS_BY_PARTS
typedef unsigned int __mmask32;
#else
#include <immintrin.h>
#endif

// For the MSVC ABI, Clang's immintrin.h before version 19 holds only the parts that the flags turn on.
#if defined(ACTMATH_INTRINSICS_BY_PARTS) || (defined(_MSC_VER) && defined(__clang__) && __clang_major__ < 19)
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <f16cintrin.h>
#include <fmaintrin.h>
#include <avx512fintrin.h>
#include <avx512bwintrin.h>
#endif
// clang-format on

#ifdef ACTMATH_INTRINSICS_BY_PARTS
#undef _IMMINTRIN_H_INCLUDED
#endif
