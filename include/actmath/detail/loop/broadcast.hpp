// NumPy's rule for the shape that operands broadcast to.
#pragma once

#include "../../shape.hpp"

ACTMATH_BEGIN_DETAIL

// The shape of one element, at a given rank.
inline Shape ones(int rank) {
  Shape shape;
  while (shape.rank() < rank) shape.push_back(1);
  return shape;
}

// Widens `full` so that `part` broadcasts to it, with its axis 0 along `first_axis`. Returns false if it cannot.
inline bool widen(Shape& full, const Shape& part, int first_axis) {
  for (int axis = 0; axis < part.rank(); ++axis) {
    Index& extent = full[first_axis + axis];
    if (extent != 1 && part[axis] != 1 && part[axis] != extent) return false;
    if (extent == 1) extent = part[axis];
  }
  return true;
}

ACTMATH_END_DETAIL
