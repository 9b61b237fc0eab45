"""NumPy's arrays through pybind11 and nanobind, strided and as outputs."""

import unittest

import numpy as np
import with_nanobind
import with_pybind11


class Arrays(unittest.TestCase):
    def test_only_the_given_elements_are_read_and_written(self) -> None:
        x = np.arange(-3, 13, dtype=np.float32).reshape(4, 4)
        for module in (with_pybind11, with_nanobind):
            for index in (np.s_[:, 0], np.s_[::-1, 1::2], np.s_[:]):
                y = np.full((4, 4), 99, dtype=np.float32, order="F")
                want = y.copy()
                want[index] = np.maximum(x[index], 0)
                module.relu(x[index], y[index])
                np.testing.assert_array_equal(y, want)

    def test_shapes_must_be_equal(self) -> None:
        for module in (with_pybind11, with_nanobind):
            with self.assertRaisesRegex(ValueError, r"y has shape \[3, 2\]"):
                module.relu(np.ones((2, 3), np.float32), np.ones((3, 2), np.float32))

    def test_a_read_only_array_is_no_output(self) -> None:
        x = np.ones(3, np.float32)
        x.flags.writeable = False
        with self.assertRaisesRegex(ValueError, "read-only"):
            with_pybind11.relu(x, x)


if __name__ == "__main__":
    unittest.main()
