// A Python module for numpy_test.py.
#include <nanobind/ndarray.h>

#include <actmath/relu.hpp>

// NOLINTNEXTLINE: the macro is nanobind's
NB_MODULE(with_nanobind, python) {
  python.def("relu", [](const nanobind::ndarray<const float>& x, const nanobind::ndarray<float>& y) {
    actmath::Relu<float>{}.forward(x, y);
  });
}
