# A host project. WAY says how it gets actmath, and FROM says from where.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
set(host_flags "${CMAKE_CXX_FLAGS}")

if(WAY STREQUAL "find_package")
  find_package(actmath 0.2 REQUIRED)
elseif(WAY STREQUAL "add_subdirectory")
  # The host's own Eigen target has to do, since no package may be looked for.
  set(CMAKE_DISABLE_FIND_PACKAGE_Eigen3 ON)
  add_library(Eigen3::Eigen INTERFACE IMPORTED)
  target_include_directories(Eigen3::Eigen INTERFACE "${EIGEN}")
  add_subdirectory("${FROM}" actmath)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(actmath GIT_REPOSITORY "${FROM}" GIT_TAG main)
  FetchContent_MakeAvailable(actmath)
endif()

# Only Microsoft's compiler may be given flags.
foreach(property IN ITEMS INTERFACE_COMPILE_OPTIONS INTERFACE_COMPILE_DEFINITIONS INTERFACE_LINK_OPTIONS)
  get_target_property(flags actmath::actmath ${property})
  string(REGEX REPLACE "\\$<\\$<COMPILE_LANG_AND_ID:CXX,MSVC>:[^>]*>" "" flags "${flags}")
  if(flags)
    message(FATAL_ERROR "actmath exports ${flags}")
  endif()
endforeach()
if(TARGET actmath_checked OR NOT CMAKE_CXX_FLAGS STREQUAL host_flags)
  message(FATAL_ERROR "actmath builds its own programs, or sets flags, inside a host")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE actmath::actmath)
