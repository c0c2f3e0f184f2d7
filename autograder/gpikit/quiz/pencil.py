"""Arithmetic as a person does it: exactly, with short numbers, and only so much of it.

This file is sent as source to the worker that runs a student's code, so it imports only numpy.
"""

from typing import Any

import numpy as np

MOST_OPERATIONS = 60  # on single numbers. At three seconds each, that is three minutes.
MOST_DIGITS = 4
EXACT = 12  # decimals. What lies beyond them is a computer's rounding.
SLACK = 1e-6  # a tolerance such as 1e-9 does not make a number long


class TooHard(BaseException):
    """Nobody could follow this by hand. A student's `except Exception` does not catch it."""


class Pencil:
    """It is handed each value that the code works out, and hands back the exact one."""

    def __init__(self) -> None:
        self.operations = 0

    def calculated(self, value: Any) -> Any:
        """Take the result of an operator, which costs an operation for each of its numbers."""
        return self.called(value, value.size if isinstance(value, np.ndarray) else 1)

    def called(self, value: Any, operations: int) -> Any:
        """Take the result of a call that costs so many operations."""
        self.operations += operations
        if self.operations > MOST_OPERATIONS:
            raise TooHard
        if _has_decimals(value) and not all(map(is_short, np.ravel(value))):
            raise TooHard
        return exact(value)


def exact(value: Any) -> Any:
    """Return it without a computer's rounding, such as 0.3 for 0.1 + 0.2."""
    if not _has_decimals(value):
        return value
    rounded = np.round(value, EXACT)
    if np.array_equal(rounded, value, equal_nan=True):
        return value  # not a copy, since the code may write into it
    return float(rounded) if type(value) is float else rounded


def is_short(number: float, slack: float = SLACK) -> bool:
    """Return whether it has few enough digits to calculate with."""
    return not np.isfinite(number) or abs(number - float(f"{number:.{MOST_DIGITS}g}")) <= slack


def _has_decimals(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")
