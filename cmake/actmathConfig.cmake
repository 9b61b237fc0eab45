include(CMakeFindDependencyMacro)

# Eigen 5 does not answer a request for 3.4, so the version is checked afterwards.
if(NOT TARGET Eigen3::Eigen)
  find_dependency(Eigen3 NO_MODULE)
  if(Eigen3_VERSION VERSION_LESS 3.4)
    set(actmath_FOUND FALSE)
    set(actmath_NOT_FOUND_MESSAGE "actmath needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
    return()
  endif()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/actmathTargets.cmake")
