"""How close one part of one result comes to what is expected.

Distances are measured against what a stub would return: zeros, an argument, or one number
throughout. An update that changes one entry of a table is not "near" because it left the rest.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Case
from gpikit_assignments.coursekit.compare import Flaw, as_numbers, difference, is_plain

# The error, as a share of that of zeros or of an argument.
NEAR, ROUGH = 0.02, 0.2
# The error, as a share of that of the best stub, which may be one number throughout.
BETTER_THAN_A_STUB = 0.5


class Closeness(IntEnum):
    WRONG_FORM = 0
    WRONG = 1
    PARTLY = 2  # many entries are right, or all are roughly so
    NEAR = 3
    RIGHT = 4


def closeness(expected: Any, actual: Any, case: Case) -> Closeness:
    """Return how close a value is."""
    fault = difference(expected, actual, case.tolerance, "")
    if fault is None:
        return Closeness.RIGHT
    if fault.kind in (Flaw.TYPE, Flaw.SHAPE):
        return Closeness.WRONG_FORM
    if fault.kind is not Flaw.VALUE or fault.expected is not expected:
        return Closeness.WRONG
    if expected.dtype.kind != "f" or (expected.size > 1 and is_plain(fault.actual, case)):
        return Closeness.WRONG  # whole numbers are often near by chance
    return _of_real_numbers(expected, fault.actual, case)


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

    error = _distance(wanted, got)
    stub_error = min(_distance(wanted, stub) for stub in stubs)
    has_the_infinities = np.array_equal(expected[~finite], actual[~finite])
    if error <= NEAR * stub_error and has_the_infinities:
        return Closeness.NEAR
    constant_error = _distance(wanted, np.median(wanted))
    if error <= max(ROUGH * stub_error, BETTER_THAN_A_STUB * min(stub_error, constant_error)):
        return Closeness.PARTLY

    needs_work = np.all([np.abs(wanted - stub) > case.tolerance for stub in stubs], axis=0)
    is_right = np.abs(wanted - got) <= case.tolerance
    if needs_work.any() and is_right[needs_work].mean() >= 0.5:
        return Closeness.PARTLY
    return Closeness.WRONG


def _distance(wanted: np.ndarray, got: Any) -> float:
    return float(np.nan_to_num(np.abs(wanted - got), nan=np.inf).sum())
