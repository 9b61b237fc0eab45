// GCC for Windows spills wide registers with aligned moves to a stack that it does not align, unless its packager has
// patched that. These macros have the assembler write the unaligned moves, which are as fast.
#pragma once

#include "../base/config.hpp"

#if defined(__MINGW64__) && !defined(__clang__) && (defined(ACTMATH_HAS_AVX2) || defined(ACTMATH_HAS_AVX512))
#define ACTMATH_MOVE_AS(aligned, unaligned) ".macro " aligned " all:vararg\n" unaligned " \\all\n.endm\n"
asm(".ifndef .Lactmath_moves\n.set .Lactmath_moves, 1\n" ACTMATH_MOVE_AS("vmovaps", "vmovups")
        ACTMATH_MOVE_AS("vmovapd", "vmovupd") ACTMATH_MOVE_AS("vmovdqa", "vmovdqu")
            ACTMATH_MOVE_AS("vmovdqa32", "vmovdqu32") ACTMATH_MOVE_AS("vmovdqa64", "vmovdqu64") ".endif");
#undef ACTMATH_MOVE_AS
#endif
