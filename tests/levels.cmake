# The one table of the targets that leave the build's own level of optimisation, mostly to compile faster. Where several
# lines name a target, the last counts.

# options(CONDITION OPTIONS TARGET...), where CONDITION names a variable.
function(options condition list)
  foreach(target IN LISTS ARGN)
    if(${condition} AND TARGET actmath_${target})
      target_compile_options(actmath_${target} PRIVATE ${list})
    endif()
  endforeach()
endfunction()

# define(VARIABLE CONDITION...)
macro(define variable)
  if(${ARGN})
    set(${variable} ON)
  endif()
endmacro()

define(gcc CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
define(sanitised CMAKE_CXX_FLAGS_DEBUG MATCHES "-fsanitize")
define(gcc_release gcc AND CMAKE_BUILD_TYPE STREQUAL "Release")
define(native_gcc_release gcc_release AND NOT CMAKE_CROSSCOMPILING)
define(brief_native_gcc_release native_gcc_release AND ACTMATH_TEST_BRIEF)
define(aarch64_gcc_release gcc_release AND CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
define(one_back_end CMAKE_CXX_FLAGS_RELEASE MATCHES "ACTMATH_NO_DISPATCH")
define(unoptimised_mingw MINGW AND CMAKE_CXX_FLAGS_RELEASE STREQUAL "-O0")

# These reach the library only through the list of ops, so they hold no kernel that is worth optimising or sanitising.
options(gcc_release -Og through_the_list digest)
options(sanitised -fno-sanitize=all through_the_list digest)

# It tests what all back ends share, and spends its time on templates.
options(gcc -O0 on_one_back_end)
options(sanitised -fno-sanitize=null,alignment on_one_back_end)

# A file at -O0 cannot choose the back end of the optimised ops, which does no harm where there is only one.
options(one_back_end -O0 through_the_list digest on_one_back_end)

# The preset `clang` has every op in every type and way of calling, and optimises those in float.
options(one_back_end -O0 ops_double ops_half ops_bfloat16)

# This program is the slowest to compile. The program `optimised` keeps some formulas and MatrixPower at -O2.
options(native_gcc_release -Og with_own_kernels)
options(aarch64_gcc_release -O1 with_own_kernels)

# The built-in ops in float keep -O2.
options(brief_native_gcc_release -O1 ops_double ops_half ops_bfloat16 functions row_formulas accuracy thread_tests)

# The 16-bit types compute in float. Float and double keep -O2, at which GCC fuses products with sums.
options(aarch64_gcc_release -O1 ops_half ops_bfloat16)

# Without optimisation, the names in large formulas overflow the string table of a Windows object file.
options(MINGW -O1 on_one_back_end)
options(unoptimised_mingw -O1 with_own_kernels optimised row_formulas)
