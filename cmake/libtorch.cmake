# Defines actmath_libtorch where libtorch is on CMAKE_PREFIX_PATH. It looks for the CPU libraries themselves, since
# Torch's own package also wants the development files of everything that it was built with.
find_path(ACTMATH_TORCH_INCLUDE ATen/ATen.h)
find_library(ACTMATH_TORCH_CPU torch_cpu)
find_library(ACTMATH_TORCH_C10 c10)
if(ACTMATH_TORCH_INCLUDE AND ACTMATH_TORCH_CPU AND ACTMATH_TORCH_C10)
  add_library(actmath_libtorch INTERFACE IMPORTED)
  target_include_directories(actmath_libtorch INTERFACE ${ACTMATH_TORCH_INCLUDE})
  target_link_libraries(actmath_libtorch INTERFACE ${ACTMATH_TORCH_CPU} ${ACTMATH_TORCH_C10})
  # It may bring a newer C++ runtime than the compiler's, which it finds beside itself when it is loaded.
  target_link_options(actmath_libtorch INTERFACE LINKER:--allow-shlib-undefined)
  target_compile_features(actmath_libtorch INTERFACE cxx_std_20)
endif()
