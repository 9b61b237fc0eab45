cmake_minimum_required(VERSION 3.21)

file(STRINGS include/actmath/version.hpp actmath_version REGEX "^#define ACTMATH_VERSION_")
string(REGEX MATCHALL "[0-9]+" actmath_version "${actmath_version}")
list(JOIN actmath_version . actmath_version)
project(
  actmath
  VERSION ${actmath_version}
  DESCRIPTION "Activation math on Eigen"
  LANGUAGES CXX)

option(ACTMATH_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ACTMATH_BUILD_EXAMPLES "Build the examples" OFF)
option(ACTMATH_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(ACTMATH_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

# Eigen 5 does not answer a request for 3.4, so the version is checked afterwards.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
  if(Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "actmath needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
  endif()
endif()

include(GNUInstallDirs)
add_library(actmath INTERFACE)
add_library(actmath::actmath ALIAS actmath)
target_include_directories(actmath INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(actmath INTERFACE cxx_std_17)
target_link_libraries(actmath INTERFACE Eigen3::Eigen)
# Microsoft's compiler has lower limits for a constant expression and an object file than a large formula may need.
target_compile_options(actmath INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/constexpr:steps10000000;/bigobj>")

if(ACTMATH_INSTALL)
  include(cmake/install.cmake)
endif()

if(ACTMATH_BUILD_TESTS OR ACTMATH_BUILD_EXAMPLES OR ACTMATH_BUILD_BENCHMARKS)
  # The library, with the warnings that the project's own programs are built under.
  add_library(actmath_checked INTERFACE)
  target_link_libraries(actmath_checked INTERFACE actmath)
  set(conversion $<$<NOT:$<BOOL:$<TARGET_PROPERTY:ACTMATH_LOOSE_INDICES>>>:-Wconversion>)
  target_compile_options(
    actmath_checked INTERFACE "$<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wall;-Wextra;-Wpedantic;-Wshadow;${conversion}>")
  enable_testing()
endif()
if(ACTMATH_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(ACTMATH_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(ACTMATH_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
