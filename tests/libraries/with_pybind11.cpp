// A Python module for numpy_test.py.
#include <pybind11/numpy.h>

#include <actmath/cross_entropy.hpp>
#include <actmath/relu.hpp>

// NOLINTNEXTLINE: the macro is pybind11's
PYBIND11_MODULE(with_pybind11, python) {
  const pybind11::call_guard<pybind11::gil_scoped_release> without_gil;
  const auto relu = [](const auto& x, auto& y) { actmath::Relu<float>{}.forward(x, y); };
  python.def(
      "relu", [=](const pybind11::array& x, const pybind11::array& y) { relu(x, y); }, without_gil);
  python.def(
      "typed_relu", [=](const pybind11::array_t<float>& x, pybind11::array_t<float> y) { relu(x, y); }, pybind11::arg(),
      pybind11::arg().noconvert());
  python.def(
      "classes", [](const pybind11::array& target) { static_cast<void>(actmath::Classes(target)); }, without_gil);
}
