find_package(benchmark REQUIRED)
find_package(dnnl QUIET CONFIG)
include(../cmake/libtorch.cmake)

# The Eigen peer gets the best flags there are. It is a shared library that binds its own symbols, so that its copies
# of Eigen's inline functions and everyone else's stay apart.
add_library(actmath_bench_eigen SHARED eigen.cpp)
target_link_libraries(actmath_bench_eigen PRIVATE actmath)
target_compile_options(actmath_bench_eigen PRIVATE -O3 -march=native -fvisibility-inlines-hidden)

add_executable(actmath_bench main.cpp actmath.cpp)
target_link_libraries(actmath_bench PRIVATE actmath_checked actmath_bench_eigen benchmark::benchmark)
if(dnnl_FOUND)
  target_sources(actmath_bench PRIVATE onednn.cpp)
  target_link_libraries(actmath_bench PRIVATE DNNL::dnnl)
  target_link_options(actmath_bench PRIVATE LINKER:--allow-shlib-undefined) # as for libtorch
  target_compile_definitions(actmath_bench PRIVATE ACTMATH_BENCH_ONEDNN)
endif()
if(TARGET actmath_libtorch)
  add_library(actmath_bench_torch STATIC torch.cpp)
  target_link_libraries(actmath_bench_torch PRIVATE actmath actmath_libtorch)
  target_link_libraries(actmath_bench PRIVATE actmath_bench_torch)
  target_compile_definitions(actmath_bench PRIVATE ACTMATH_BENCH_TORCH)
endif()
