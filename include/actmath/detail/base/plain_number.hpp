// A number that a view holds a copy of.
#pragma once

#include "convert.hpp"

ACTMATH_BEGIN
// It is a member of a public type, so it stands outside the namespace of the build flags.
namespace detail {

// A call may compute in a wider type than the view's, and then reads the number as it was given.
struct PlainNumber {
  alignas(8) unsigned char element[8];  // in the view's type
  double unrounded;
};

// For the address of a PlainNumber's element.
ACTMATH_FORCE_INLINE double unrounded_number(const void* element) {
  return static_cast<const PlainNumber*>(element)->unrounded;
}

}  // namespace detail
ACTMATH_END
