// Includes the file named by ACTMATH_PER_TARGET, a path from this folder, once for each back end.

ACTMATH_BEGIN_DETAIL

#define ACTMATH_KERNEL
namespace portable {
#include ACTMATH_PER_TARGET
}
#ifdef ACTMATH_HAS_NEON
namespace neon {
#include ACTMATH_PER_TARGET
}
#endif
#undef ACTMATH_KERNEL

#ifdef ACTMATH_HAS_AVX2
#define ACTMATH_KERNEL ACTMATH_AVX2_KERNEL
namespace avx2 {
#include ACTMATH_PER_TARGET
}
#undef ACTMATH_KERNEL
#endif

#ifdef ACTMATH_HAS_AVX512
#define ACTMATH_KERNEL ACTMATH_AVX512_KERNEL
namespace avx512 {
#include ACTMATH_PER_TARGET
}
#undef ACTMATH_KERNEL
#endif

ACTMATH_END_DETAIL

#undef ACTMATH_PER_TARGET
