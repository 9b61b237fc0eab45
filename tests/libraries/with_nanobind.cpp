// A Python module for numpy_test.py.
#include <nanobind/ndarray.h>

#include <actmath/cross_entropy.hpp>
#include <actmath/relu.hpp>

// NOLINTNEXTLINE: the macro is nanobind's
NB_MODULE(with_nanobind, python) {
  const auto relu = [](const auto& x, const auto& y) { actmath::Relu<float>{}.forward(x, y); };
  python.def("relu", [=](const nanobind::ndarray<nanobind::ro>& x, const nanobind::ndarray<>& y) { relu(x, y); });
  python.def(
      "typed_relu", [=](const nanobind::ndarray<const float>& x, const nanobind::ndarray<float>& y) { relu(x, y); },
      nanobind::arg(), nanobind::arg().noconvert());
  python.def("classes", [](const nanobind::ndarray<>& target) { static_cast<void>(actmath::Classes(target)); });
}
