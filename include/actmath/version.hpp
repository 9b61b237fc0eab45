// The library's version. CMake reads it from here.
#pragma once

#define ACTMATH_VERSION_MAJOR 0
#define ACTMATH_VERSION_MINOR 5
#define ACTMATH_VERSION_PATCH 0
