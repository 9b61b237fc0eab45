// A Python module for numpy_test.py.
#include <pybind11/numpy.h>

#include <actmath/relu.hpp>

// NOLINTNEXTLINE: the macro is pybind11's
PYBIND11_MODULE(with_pybind11, python) {
  python.def("relu", [](const pybind11::array_t<float>& x, pybind11::array_t<float> y) {
    actmath::Relu<float>{}.forward(x, y);
  });
}
