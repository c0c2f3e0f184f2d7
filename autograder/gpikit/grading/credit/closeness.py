"""How close one part of one result comes to what is expected.

Distances are measured against what a stub would return: zeros, an argument, or one number
throughout. An update that changes one element of a table is not "near" because it left the rest.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Case, Followed
from gpikit_assignments.coursekit.compare import Flaw, as_numbers, difference, is_plain

# The error, as a share of that of zeros or of an argument.
NEAR = 0.02
ROUGH = 0.2
# The error, as a share of that of the best stub, which may be one number throughout.
BETTER_THAN_A_STUB = 0.5


class Closeness(IntEnum):
    """How close a value is to the expected one. A larger number is closer."""

    WRONG_FORM = 0
    WRONG = 1
    PARTLY = 2  # many elements are right, or all are roughly so
    NEAR = 3
    RIGHT = 4


def closeness(expected: Any, actual: Any, case: Case) -> Closeness:
    """Return how close a value is."""
    mismatch = difference(expected, actual, case.tolerance, "")
    if mismatch is None:
        return Closeness.RIGHT
    if mismatch.kind in (Flaw.TYPE, Flaw.SHAPE):
        return Closeness.WRONG_FORM
    if mismatch.kind is not Flaw.VALUE or mismatch.expected is not expected:
        return Closeness.WRONG
    if isinstance(case, Followed):
        return Closeness.WRONG  # the true values, which need no learning, are near too
    if expected.dtype.kind != "f":
        return Closeness.WRONG  # whole numbers are often near by chance
    if expected.size > 1 and is_plain(mismatch.actual, case):
        return Closeness.WRONG  # it is what a stub would return
    return _of_real_numbers(expected, mismatch.actual, case)


def _of_real_numbers(expected: np.ndarray, actual: np.ndarray, case: Case) -> Closeness:
    finite = np.isfinite(expected)
    wanted, got = expected[finite], actual[finite]
    if not wanted.size:
        return Closeness.WRONG
    stubs = [np.zeros(wanted.shape)]
    for argument in case.values or []:
        given = as_numbers(argument)
        if given is not None and given.shape == expected.shape:
            stubs.append(given[finite])

    error = _error(wanted, got)
    stub_error = min(_error(wanted, stub) for stub in stubs)
    has_the_infinities = np.array_equal(expected[~finite], actual[~finite])
    if error <= NEAR * stub_error and has_the_infinities:
        return Closeness.NEAR
    constant_error = _error(wanted, np.median(wanted))
    best_stub_error = min(stub_error, constant_error)
    if error <= max(ROUGH * stub_error, BETTER_THAN_A_STUB * best_stub_error):
        return Closeness.PARTLY

    needs_work = np.all([np.abs(wanted - stub) > case.tolerance for stub in stubs], axis=0)
    is_right = np.abs(wanted - got) <= case.tolerance
    if needs_work.any() and is_right[needs_work].mean() >= 0.5:
        return Closeness.PARTLY
    return Closeness.WRONG


def _error(wanted: np.ndarray, got: Any) -> float:
    return float(np.nan_to_num(np.abs(wanted - got), nan=np.inf).sum())


def distance(before: Any, after: Any) -> float:
    """Return how far apart two values are. Unless both are arrays, that is 0 or infinity."""
    first, second = as_numbers(before), as_numbers(after)
    if first is None or second is None or first.shape != second.shape:
        return 0 if repr(before) == repr(after) else np.inf
    differs = first != second
    return float(np.nan_to_num(np.abs(first[differs] - second[differs]), nan=np.inf).sum())
