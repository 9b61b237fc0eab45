// Declares the intrinsics of AVX2 and AVX-512, whatever the compiler's flags are.
#pragma once

#include <immintrin.h>

// For the MSVC ABI, Clang's immintrin.h before version 19 holds only the parts that the flags turn on.
// clang-format off
#if defined(_MSC_VER) && __clang_major__ < 19
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <f16cintrin.h>
#include <fmaintrin.h>
#include <avx512fintrin.h>
#include <avx512bwintrin.h>
#include <avx512dqintrin.h>
#endif
// clang-format on
