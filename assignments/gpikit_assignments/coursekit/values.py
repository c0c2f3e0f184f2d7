"""What a test may use to look at values. A question file imports these from the kit."""

import math
import numbers
from typing import Any

import numpy as np

from .cases import Within

PRINTED_DIGITS = 1e-8  # NumPy prints an array's entries this precisely


def same_value(actual: Any, expected: Any) -> bool:
    """Return whether a result is what was written down, however it would be printed.

    So `np.True_` is `True`, and `np.float64(3)` is `3`. Real numbers may differ by rounding.
    """
    if isinstance(expected, bool):
        return isinstance(actual, bool | np.bool_) and bool(actual) == expected
    if isinstance(expected, int | float):
        return _is_the_number(actual, expected)
    if isinstance(expected, np.ndarray):
        return _is_the_array(actual, expected)
    if not isinstance(actual, type(expected)):
        return False
    if isinstance(expected, list | tuple):
        return len(actual) == len(expected) and all(map(same_value, actual, expected))
    if isinstance(expected, dict):
        if actual.keys() != expected.keys():
            return False
        return all(same_value(actual[key], expected[key]) for key in expected)
    return bool(expected == actual)


def _is_the_number(actual: Any, expected: float) -> bool:
    if isinstance(actual, bool) or not isinstance(actual, numbers.Real):
        return False
    if isinstance(actual, numbers.Integral) and isinstance(expected, int):
        return int(actual) == expected
    if math.isnan(expected):
        return math.isnan(actual)
    margin = 1e-12 if expected == 0 else 0
    is_near = math.isclose(actual, expected, rel_tol=1e-9, abs_tol=margin)
    return is_near and (not isinstance(expected, int) or round(float(actual)) == expected)


def _is_the_array(actual: Any, expected: np.ndarray) -> bool:
    if not isinstance(actual, np.ndarray) or actual.shape != expected.shape:
        return False
    if expected.dtype.kind != "f" or actual.dtype.kind not in "fiu":
        return bool(np.array_equal(actual, expected))
    # An array of tiny numbers is printed with exponents, and so loses no digits.
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    margin = PRINTED_DIGITS * (scale if 0 < scale < 1e-4 else 1)
    return bool(np.allclose(actual, expected, PRINTED_DIGITS, margin, equal_nan=True))


def same_text(actual: str, expected: str) -> bool:
    """Return whether two texts have the same words, whatever white space lies between them."""
    return isinstance(actual, str) and actual.split() == expected.split()


def assert_within(actual: Any, expected: Within) -> None:
    """Raise AssertionError unless a result is as near as an `estimate` says that it must be."""
    numbers = np.asarray(actual, dtype=float)
    has_the_shape = numbers.shape == expected.values.shape
    if not has_the_shape or not (abs(numbers - expected.values) <= expected.margins + 1e-9).all():
        due = f"{expected.values.round(4)}, give or take {expected.margins.round(4)}"
        raise AssertionError(f"A right estimate is {due}. Yours is {numbers.round(4)}.")


def hand_over(student: Any, name: str) -> None:
    """Put a file of `hidden/` beside the notebook, so that the student's code can open it."""
    with open(name, "rb") as file:
        student._keep_file(name, file.read())


class Names:
    """The notebook's names as a dict, for a test that asks whether one is defined."""

    def __init__(self, student: Any) -> None:
        self.student = student

    def __getitem__(self, name: str) -> Any:
        return getattr(self.student, name)

    def __contains__(self, name: str) -> bool:
        return self.get(name, ...) is not ...

    def get(self, name: str, default: Any = None) -> Any:
        """Return what the name stands for, or else the default."""
        try:
            return self[name]
        except NameError:
            return default
