"""NumPy's arrays through pybind11 and nanobind, strided and as outputs."""

import unittest

import numpy as np
import with_nanobind
import with_pybind11


class Arrays(unittest.TestCase):
    def test_only_the_given_elements_are_read_and_written(self) -> None:
        x = np.arange(-3, 13, dtype=np.float32).reshape(4, 4)
        for relu in (with_pybind11.relu, with_pybind11.typed_relu, with_nanobind.relu, with_nanobind.typed_relu):
            for index in (np.s_[:, 0], np.s_[::-1, 1::2], np.s_[:]):
                y = np.full((4, 4), 99, dtype=np.float32, order="F")
                want = y.copy()
                want[index] = np.maximum(x[index], 0)
                relu(x[index], y[index])
                np.testing.assert_array_equal(y, want)

    def test_shapes_must_be_equal(self) -> None:
        for module in (with_pybind11, with_nanobind):
            with self.assertRaisesRegex(ValueError, r"y has shape \[3, 2\]"):
                module.relu(np.ones((2, 3), np.float32), np.ones((3, 2), np.float32))

    def test_an_output_of_another_type_is_refused(self) -> None:
        x = np.ones(3, np.float32)
        for module in (with_pybind11, with_nanobind):
            with self.assertRaisesRegex(ValueError, "type float64, but the op takes float32"):
                module.relu(x, np.ones(3))
            with self.assertRaises(TypeError):
                module.typed_relu(x, np.ones(3))
        with self.assertRaisesRegex(ValueError, "byte order"):
            with_pybind11.relu(x, x.astype(x.dtype.newbyteorder()))
        with self.assertRaisesRegex(ValueError, "not aligned"):
            with_pybind11.relu(x, np.frombuffer(bytearray(13), np.float32, offset=1))

    def test_classes_are_integers_of_32_or_64_bits(self) -> None:
        for module in (with_pybind11, with_nanobind):
            for dtype in (np.int32, np.uint32, np.int64, np.uint64):
                module.classes(np.ones(3, dtype))
            with self.assertRaisesRegex(ValueError, "type int16"):
                module.classes(np.ones(3, np.int16))

    def test_a_read_only_array_is_no_output(self) -> None:
        x = np.ones(3, np.float32)
        x.flags.writeable = False
        with self.assertRaisesRegex(ValueError, "read-only"):
            with_pybind11.relu(x, x)


if __name__ == "__main__":
    unittest.main()
