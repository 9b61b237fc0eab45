find_package(Threads REQUIRED)
include(../cmake/libtorch.cmake)

function(actmath_example name)
  add_executable(actmath_${name} ${name}.cpp)
  target_link_libraries(actmath_${name} PRIVATE actmath_checked ${ARGN})
  add_test(NAME example_${name} COMMAND actmath_${name})
endfunction()

actmath_example(quick_start)
set_tests_properties(example_quick_start PROPERTIES PASS_REGULAR_EXPRESSION "0.731059 +1.76159.*0.927671? +1.09078.*1.59078 +(0.99999[0-9]*|1)")
actmath_example(demo)
actmath_example(lstm_filter)
actmath_example(recurrent_cell)
actmath_example(op_layer Threads::Threads)
if(TARGET actmath_libtorch)
  actmath_example(torch_function actmath_libtorch)
endif()

# Beside the tests, which cover every back end, one is enough for the longer examples.
if(ACTMATH_BUILD_TESTS)
  set_property(TARGET actmath_demo actmath_lstm_filter actmath_recurrent_cell actmath_op_layer APPEND PROPERTY COMPILE_DEFINITIONS ACTMATH_NO_DISPATCH)
endif()
