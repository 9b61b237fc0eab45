if(ACTMATH_GOOGLETEST_SOURCE)
  set(BUILD_GMOCK OFF CACHE BOOL "")
  set(INSTALL_GTEST OFF CACHE BOOL "")
  add_subdirectory("${ACTMATH_GOOGLETEST_SOURCE}" googletest EXCLUDE_FROM_ALL)
  target_compile_options(gtest PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Og>)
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

option(ACTMATH_TEST_BRIEF "Test only a few ops in the 16-bit types, and in every way of calling" OFF)
option(ACTMATH_TEST_BACK_END_ONLY "Leave out the unit tests of what all back ends share" OFF)
set(brief $<$<BOOL:${ACTMATH_TEST_BRIEF}>:ACTMATH_TEST_BRIEF>)

# Every kernel, compiled once for all the programs below.
add_library(actmath_test_ops INTERFACE)
target_link_libraries(actmath_test_ops INTERFACE actmath_checked Threads::Threads)
target_include_directories(actmath_test_ops INTERFACE .)
target_compile_definitions(actmath_test_ops INTERFACE ${brief})
foreach(type IN ITEMS float double Eigen::half Eigen::bfloat16)
  string(REPLACE "Eigen::" "" name "actmath_ops_${type}")
  add_library(${name} STATIC support/ops.cpp)
  if(NOT (ACTMATH_TEST_BRIEF AND type STREQUAL Eigen::half))
    target_sources(${name} PRIVATE support/axis_ops.cpp)
  endif()
  target_compile_definitions(${name} PRIVATE ACTMATH_TEST_TYPE=${type} ${brief})
  if(type MATCHES Eigen)
    target_compile_definitions(${name} PRIVATE ACTMATH_TEST_16_BIT)
  endif()
  target_link_libraries(${name} PRIVATE actmath_checked)
  target_link_libraries(actmath_test_ops INTERFACE ${name})
endforeach()

foreach(part IN ITEMS functions row_formulas)
  add_library(actmath_${part} STATIC support/${part}.cpp)
  target_link_libraries(actmath_${part} PRIVATE actmath_checked)
  target_link_libraries(actmath_test_ops INTERFACE actmath_${part})
endforeach()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(arm|aarch64)")
  set(back_ends neon)
elseif(EMSCRIPTEN)
  set(back_ends portable)
else()
  set(back_ends portable avx2 avx512) # the slowest starts first
endif()

add_library(actmath_test_main OBJECT support/main.cpp)
target_link_libraries(actmath_test_main PUBLIC actmath_test_ops GTest::gtest)

# The unit tests lie in folders by subject, and form programs by how they are compiled. A linker keeps one copy of each
# inline function, so within a program, one file's options would count for the others too. A program is one unity file,
# since most of a test's compile time is its headers.
add_custom_target(actmath_tests)
function(unit_program name)
  cmake_parse_arguments(PARSE_ARGV 1 unit "" "" "BACK_ENDS;FILES")
  list(TRANSFORM unit_FILES REPLACE ".+" "unit/\\0_test.cpp")
  add_executable(actmath_${name} ${unit_FILES})
  target_link_libraries(actmath_${name} PRIVATE actmath_test_main)
  # The tests index vectors with the library's signed, 64-bit Index.
  set_target_properties(actmath_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 ACTMATH_LOOSE_INDICES ON)
  add_dependencies(actmath_tests actmath_${name})
  foreach(back_end IN LISTS unit_BACK_ENDS)
    add_test(NAME unit_${back_end}_${name} COMMAND actmath_${name} --gtest_brief=1 ${back_end})
    set_tests_properties(unit_${back_end}_${name} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

unit_program(with_own_kernels BACK_ENDS ${back_ends} FILES
  formulas/formula formulas/look_alike internals/plan internals/staging internals/vec operands/mixed_types
  operands/small_call ops/matrix_power)
unit_program(through_the_list BACK_ENDS ${back_ends} FILES
  formulas/reduction operands/broadcast ops/activation ops/elu ops/flags ops/gradient ops/huge ops/losses ops/norm
  ops/pow ops/prelu ops/properties ops/softmax ops/swish)
unit_program(optimised BACK_ENDS ${back_ends} FILES internals/optimiser)
if(NOT ACTMATH_TEST_BACK_END_ONLY)
  unit_program(on_one_back_end BACK_ENDS any FILES
    formulas/derived_gradient formulas/formula_call formulas/ops_inside formulas/per_row formulas/row_formula
    operands/container operands/expression operands/plain_number operands/result_shape operands/view)
  target_compile_definitions(actmath_on_one_back_end PRIVATE ACTMATH_NO_DISPATCH)
endif()

add_executable(actmath_vector_tests EXCLUDE_FROM_ALL unit/internals/vec_test.cpp support/main.cpp)
target_include_directories(actmath_vector_tests PRIVATE .)
target_link_libraries(actmath_vector_tests PRIVATE actmath_checked GTest::gtest)
set_target_properties(actmath_vector_tests PROPERTIES UNITY_BUILD ON ACTMATH_LOOSE_INDICES ON)

add_executable(actmath_accuracy accuracy/sweep.cpp)
target_link_libraries(actmath_accuracy PRIVATE actmath_test_ops)
set(ACTMATH_TEST_STRIDE 2003 CACHE STRING "The tests sweep every Nth float")
math(EXPR samples "400000000 / ${ACTMATH_TEST_STRIDE}")
add_test(NAME accuracy COMMAND actmath_accuracy --stride ${ACTMATH_TEST_STRIDE} --samples ${samples})

add_test(NAME accuracy_needs_a_line COMMAND actmath_accuracy --only nothing)
set_tests_properties(accuracy_needs_a_line PROPERTIES WILL_FAIL ON)

add_executable(actmath_digest accuracy/digest.cpp)
target_link_libraries(actmath_digest PRIVATE actmath_test_ops)
add_test(NAME same_bits COMMAND actmath_digest ${CMAKE_CURRENT_SOURCE_DIR}/accuracy/digests.txt)
set_tests_properties(same_bits PROPERTIES SKIP_RETURN_CODE 77)

if(NOT CMAKE_CROSSCOMPILING)
  add_executable(actmath_documented_bounds accuracy/documented_bounds.cpp)
  target_link_libraries(actmath_documented_bounds PRIVATE actmath_test_ops)
  add_test(NAME documented_bounds COMMAND actmath_documented_bounds ${PROJECT_SOURCE_DIR}/docs/accuracy.md)

  add_executable(actmath_thread_tests threads_test.cpp)
  target_link_libraries(actmath_thread_tests PRIVATE actmath_checked GTest::gtest_main Threads::Threads
                                                     $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  target_compile_definitions(actmath_thread_tests PRIVATE ACTMATH_NO_DISPATCH)
  add_test(NAME threads COMMAND actmath_thread_tests)
  set_tests_properties(threads PROPERTIES ENVIRONMENT OMP_NUM_THREADS=2)
endif()

include(levels.cmake)
