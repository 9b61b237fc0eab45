if(ACTMATH_GOOGLETEST_SOURCE)
  set(BUILD_GMOCK OFF CACHE BOOL "")
  set(INSTALL_GTEST OFF CACHE BOOL "")
  add_subdirectory("${ACTMATH_GOOGLETEST_SOURCE}" googletest EXCLUDE_FROM_ALL)
  get_target_property(gtest_headers gtest INTERFACE_INCLUDE_DIRECTORIES)
  set_target_properties(gtest PROPERTIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "${gtest_headers}")
  if(NOT TARGET GTest::gtest)
    add_library(GTest::gtest ALIAS gtest)
    add_library(GTest::gtest_main ALIAS gtest_main)
  endif()
else()
  find_package(GTest REQUIRED)
endif()
find_package(Threads REQUIRED)
find_package(OpenMP QUIET COMPONENTS CXX)

# Every kernel, compiled once for all the programs below.
add_library(actmath_test_ops INTERFACE)
target_link_libraries(actmath_test_ops INTERFACE actmath_checked Threads::Threads)
target_include_directories(actmath_test_ops INTERFACE .)
foreach(type IN ITEMS float double Eigen::half Eigen::bfloat16)
  string(REPLACE "Eigen::" "" name "actmath_ops_${type}")
  add_library(${name} STATIC support/ops.cpp)
  target_compile_definitions(${name} PRIVATE ACTMATH_TEST_TYPE=${type})
  target_link_libraries(${name} PRIVATE actmath_checked)
  target_link_libraries(actmath_test_ops INTERFACE ${name})
endforeach()

# Two unity files, since most of a test's compile time is its headers.
add_executable(
  actmath_tests
  unit/activation_test.cpp
  unit/broadcast_test.cpp
  unit/gradient_test.cpp
  unit/huge_test.cpp
  unit/pow_test.cpp
  unit/properties_test.cpp
  unit/expression_test.cpp
  unit/matrix_power_test.cpp
  unit/mixed_types_test.cpp
  unit/view_test.cpp
  support/main.cpp)
target_link_libraries(actmath_tests PRIVATE actmath_test_ops GTest::gtest)
set_target_properties(actmath_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
# The tests index vectors with the library's signed, 64-bit Index.
set_target_properties(actmath_tests PROPERTIES ACTMATH_LOOSE_INDICES ON)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(arm|aarch64)")
  set(back_ends neon)
else()
  set(back_ends portable avx2 avx512) # the slowest starts first
endif()
foreach(back_end IN LISTS back_ends)
  add_test(NAME unit_${back_end} COMMAND actmath_tests --gtest_brief=1 ${back_end})
  set_tests_properties(unit_${back_end} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_executable(actmath_accuracy accuracy/sweep.cpp)
target_link_libraries(actmath_accuracy PRIVATE actmath_test_ops)
set(ACTMATH_TEST_STRIDE 2003 CACHE STRING "The tests sweep every Nth float")
math(EXPR samples "400000000 / ${ACTMATH_TEST_STRIDE}")
add_test(NAME accuracy COMMAND actmath_accuracy --stride ${ACTMATH_TEST_STRIDE} --samples ${samples})

add_executable(actmath_digest accuracy/digest.cpp)
target_link_libraries(actmath_digest PRIVATE actmath_test_ops)
add_test(NAME same_bits COMMAND actmath_digest)
set_tests_properties(same_bits PROPERTIES SKIP_RETURN_CODE 77)

if(NOT CMAKE_CROSSCOMPILING)
  add_executable(actmath_thread_tests threads_test.cpp)
  target_link_libraries(actmath_thread_tests PRIVATE actmath_checked GTest::gtest_main Threads::Threads
                                                     $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  add_test(NAME threads COMMAND actmath_thread_tests)
  set_tests_properties(threads PROPERTIES ENVIRONMENT OMP_NUM_THREADS=2)
endif()
